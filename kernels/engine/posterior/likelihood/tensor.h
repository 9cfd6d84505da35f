// Products of small matrices on NVIDIA's tensor cores, which any other device imitates.
//
// The 32 chains of a slice are the rows of a block with 16 columns. Either a work-item holds its
// own row, as four quads, or the block is "spread": work-item 4 g + t holds quad t of the rows 4 g
// to 4 g + 3. Whatever takes `w` is called by the whole group together.
#ifndef SIMRUN_TENSOR_H
#define SIMRUN_TENSOR_H

#include <engine/posterior/likelihood/halves.h>
#include <engine/posterior/likelihood/slices.h>

_Static_assert(SIMRUN_GROUP_CHAINS == 32, "a slice must be a warp");

// A work-item's five quads of local memory, of which the last avoids bank conflicts.
SIMRUN_INLINE local float4 *simrun_shelf(const simrun_worker *w, int item) {
    return (local float4 *)w->exchange + item * (SIMRUN_SHELF_REALS / 4);
}

#if SIMRUN_HAS_TENSOR_CORES

SIMRUN_INLINE void simrun_meet_slice(void) {
    __asm__ volatile("bar.warp.sync -1;" ::: "memory");
}

#else

SIMRUN_INLINE void simrun_meet_slice(void) {
    simrun_meet();
}

// Work-items 4 g to 4 g + 3 hold rows g and g + 8 of A and C, and column g of B.
SIMRUN_INLINE float4 simrun_multiply_add(const simrun_worker *w, simrun_format format, uint4 a,
                                         uint2 b, float4 c) {
    const int item = get_local_id(0), rows = item & ~3, columns = (item & ~31) + item % 4 * 8;
    local float4 *own = simrun_shelf(w, item);
    own[0] = (float4)(simrun_unpack_pair(format, a.x), simrun_unpack_pair(format, a.z));
    own[1] = (float4)(simrun_unpack_pair(format, a.y), simrun_unpack_pair(format, a.w));
    own[2] = (float4)(simrun_unpack_pair(format, b.x), simrun_unpack_pair(format, b.y));
    simrun_meet();
    for (int t = 0; t < 4; t++) {
        local const float4 *row = simrun_shelf(w, rows + t);
        float4 even = simrun_shelf(w, columns + t)[2], odd = simrun_shelf(w, columns + 4 + t)[2];
        c += (float4)(dot(row[0], even), dot(row[0], odd), dot(row[1], even), dot(row[1], odd));
    }
    simrun_meet();
    return c;
}

#endif

// Spreads a block, or gathers a spread one.
SIMRUN_INLINE void simrun_transpose(const simrun_worker *w, float4 *block) {
    const int item = get_local_id(0);
    SIMRUN_EACH_OF(j, 4) simrun_shelf(w, item)[j] = block[j];
    simrun_meet_slice();
    SIMRUN_EACH_OF(j, 4) block[j] = simrun_shelf(w, (item & ~3) + j)[item & 3];
    simrun_meet_slice();
}

// The same for a block of four columns.
SIMRUN_INLINE float4 simrun_transpose_quad(const simrun_worker *w, float4 quad) {
    const int item = get_local_id(0);
    *simrun_shelf(w, item) = quad;
    simrun_meet_slice();
    SIMRUN_EACH_OF(j, 4) quad[j] = ((local float *)simrun_shelf(w, (item & ~3) + j))[item & 3];
    simrun_meet_slice();
    return quad;
}

// Four numbers as their rounded values, in .lo, and what the rounding lost, in .hi.
SIMRUN_INLINE uint4 simrun_in_two(simrun_format format, float4 x) {
    uint2 rounded = (uint2)(simrun_pack_pair(format, x.lo), simrun_pack_pair(format, x.hi));
    x -= (float4)(simrun_unpack_pair(format, rounded.x), simrun_unpack_pair(format, rounded.y));
    return (uint4)(rounded, simrun_pack_pair(format, x.lo), simrun_pack_pair(format, x.hi));
}

// A right factor is 16 x 16. Work-item 4 g + t holds rows 4 t to 4 t + 3 of two of its columns,
// which for j = 0 and 1 are these.
SIMRUN_INLINE int simrun_right_column(int item, int j) {
    return item / 8 * 4 + 2 * j + item / 4 % 2;
}

// Adds the product of a spread block and a right factor, both split, to the spread block `sums`.
// It is the sum of three, since that of the two losses is too small to matter.
SIMRUN_INLINE void simrun_multiply_blocks(const simrun_worker *w, simrun_format format,
                                          const uint4 *left, const uint4 *right, float4 *sums) {
    SIMRUN_EACH_OF(part, 3) SIMRUN_EACH_OF(k, 4) {
        const int m = k & 2, j = k & 1;
        uint2 upper = part == 0 ? left[m].hi : left[m].lo;
        uint2 lower = part == 0 ? left[m + 1].hi : left[m + 1].lo;
        float4 c = j ? (float4)(sums[m].hi, sums[m + 1].hi) : (float4)(sums[m].lo, sums[m + 1].lo);
        c = simrun_multiply_add(w, format, (uint4)(upper.x, lower.x, upper.y, lower.y),
                                part == 1 ? right[j].hi : right[j].lo, c);
        sums[m] = j ? (float4)(sums[m].lo, c.lo) : (float4)(c.lo, sums[m].hi);
        sums[m + 1] = j ? (float4)(sums[m + 1].lo, c.hi) : (float4)(c.hi, sums[m + 1].hi);
    }
}

#endif
