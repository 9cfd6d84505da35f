// What the work-items of one chain do together. All of the group must call each of these, and each
// gives them all the same bits.
#ifndef SIMRUN_COLLECTIVES_H
#define SIMRUN_COLLECTIVES_H

#include <engine/posterior/protocol.h>
#include <engine/wide.h>

// A work-group is a team of SIMRUN_TEAM chains, each with SIMRUN_GROUP work-items. There are
// several only where each is a warp of NVIDIA's, which can meet apart from the others.
#define SIMRUN_MEMBER ((int)(SIMRUN_TEAM > 1 ? get_local_id(0) % SIMRUN_GROUP : get_local_id(0)))
#define SIMRUN_IS_LEADER (SIMRUN_MEMBER == 0)
#define SIMRUN_PLACE_IN_TEAM ((int)(SIMRUN_TEAM > 1 ? get_local_id(0) / SIMRUN_GROUP : 0))

// This work-item's share of a constant count. All make the same number of trips, which leaves a
// compiler no remainder to handle, and lets it start all the loads of a short loop at once.
#define SIMRUN_EACH_SHARE(k, count)                                                      \
    for (int simrun_round = 0, k = SIMRUN_MEMBER; simrun_round * SIMRUN_GROUP < (count); \
         simrun_round++, k += SIMRUN_GROUP)                                              \
        if (simrun_round < (count) / SIMRUN_GROUP || k < (count))

typedef struct {
    local real *exchange;
    local int *coarse_sums; // this and the next: see likelihood/scatter.h
    SIMRUN_SUMS ulong *sums;
    SIMRUN_WORK uchar *work;            // for the hooks' long arrays
    SIMRUN_PREDICTORS real *predictors; // see likelihood/wide_predictor.h
    global const void *tables;          // the data's rows, rearranged
    global int *last_exponents;         // those that an earlier launch ended with
    int exponents[SIMRUN_SCATTERS + 1];
} simrun_work_group;

#define SIMRUN_TABLES (*(global const simrun_tile *)simrun_group->tables)
#define SIMRUN_WORK_AT(offset) (simrun_group->work + (offset))
#define SIMRUN_PREDICTOR_AT(i) (simrun_group->predictors[i])

SIMRUN_INLINE void simrun_meet_team(void) {
    SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

SIMRUN_INLINE void simrun_meet_group(void) {
#if SIMRUN_TEAM > 1
    __asm__ volatile("bar.warp.sync -1;" ::: "memory");
#else
    simrun_meet_team();
#endif
}

#define SIMRUN_EACH_SUM(k, count) \
    SIMRUN_GPU_UNROLL for (int k = 0; k < SIMRUN_SUMS_AT_ONCE; k++) if (k < (count))

#if SIMRUN_HAS_SHUFFLES

#define SIMRUN_SUMS_AT_ONCE SIMRUN_SHUFFLED_SUMS
#define SIMRUN_WARPS (SIMRUN_GROUP / 32)

SIMRUN_INLINE uint simrun_shuffle_word(uint word, int distance) {
    __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(distance));
    return word;
}

// What the lane has whose number differs from this one's by the bit `distance`.
SIMRUN_INLINE real simrun_shuffle(real x, int distance) {
#if SIMRUN_DOUBLE
    uint2 words = as_uint2(x);
    return as_double(
        (uint2)(simrun_shuffle_word(words.x, distance), simrun_shuffle_word(words.y, distance)));
#else
    return as_float(simrun_shuffle_word(as_uint(x), distance));
#endif
}

// The sum over each `width` neighbours in a warp.
SIMRUN_INLINE real simrun_sum_lanes(real x, int width) {
#pragma unroll
    for (int distance = 1; distance < width; distance *= 2)
        x += simrun_shuffle(x, distance);
    return x;
}

SIMRUN_INLINE void simrun_sum_some(local real *exchange, real *sums, int count) {
    SIMRUN_EACH_SUM(k, count) sums[k] = simrun_sum_lanes(sums[k], 32);
    simrun_meet_group();
    if (SIMRUN_WARPS == 1)
        return;
    if (SIMRUN_MEMBER % 32 == 0)
        SIMRUN_EACH_SUM(k, count) exchange[k * SIMRUN_WARPS + SIMRUN_MEMBER / 32] = sums[k];
    simrun_meet_group();
    SIMRUN_EACH_SUM(k, count)
    sums[k] =
        simrun_sum_lanes(exchange[k * SIMRUN_WARPS + SIMRUN_MEMBER % SIMRUN_WARPS], SIMRUN_WARPS);
}

#else

#define SIMRUN_SUMS_AT_ONCE SIMRUN_EXCHANGED_SUMS
#define SIMRUN_FOLDED (SIMRUN_GROUP < 8 ? SIMRUN_GROUP : 8)

SIMRUN_INLINE real simrun_sum_from(local const real *terms, int count, int stride) {
    real sum = 0;
    for (int i = 0; i < count; i++)
        sum += terms[i * stride];
    return sum;
}

// The first few work-items each fold a share of a row onto their own entry.
SIMRUN_INLINE void simrun_sum_some(local real *exchange, real *sums, int count) {
    simrun_meet_group();
    SIMRUN_EACH_SUM(k, count) exchange[k * SIMRUN_GROUP + SIMRUN_MEMBER] = sums[k];
    simrun_meet_group();
    for (int at = SIMRUN_MEMBER; at < count * SIMRUN_FOLDED; at += SIMRUN_GROUP) {
        local real *own = exchange + at / SIMRUN_FOLDED * SIMRUN_GROUP + at % SIMRUN_FOLDED;
        *own = simrun_sum_from(own, SIMRUN_GROUP / SIMRUN_FOLDED, SIMRUN_FOLDED);
    }
    simrun_meet_group();
    SIMRUN_EACH_SUM(k, count)
    sums[k] = simrun_sum_from(exchange + k * SIMRUN_GROUP, SIMRUN_FOLDED, 1);
}

#endif

// Replaces each of `count` reals by its sum over the group.
SIMRUN_INLINE void simrun_sum_group(simrun_work_group *group, real *sums, int count) {
    if (count <= SIMRUN_SUMS_AT_ONCE) {
        simrun_sum_some(group->exchange, sums, count);
        return;
    }
    for (int first = 0; first < count; first += SIMRUN_SUMS_AT_ONCE)
        simrun_sum_some(group->exchange, sums + first, min(count - first, SIMRUN_SUMS_AT_ONCE));
}

// Adding and subtracting a power of 2 past the sum of the magnitudes leaves of each high part only
// digits whose sum is exact (Rump, Ogita and Oishi, 2008). What is cut off joins the low parts.
SIMRUN_INLINE void simrun_sum_wides(simrun_work_group *group, simrun_wide *totals, int count) {
#pragma OPENCL FP_CONTRACT OFF
    real sizes[2], parts[4];
    for (int k = 0; k < count; k++)
        sizes[k] = fabs(totals[k].high);
    simrun_sum_group(group, sizes, count);
    for (int k = 0; k < count; k++) {
        bool splits = sizes[k] > 0 && sizes[k] < REAL_MAX / 8;
        real shift = splits ? simrun_power_of_two(simrun_exponent_of(sizes[k]) + 2) : 0,
             high = totals[k].high;
        parts[2 * k] = (high + shift) - shift;
        parts[2 * k + 1] = splits ? (high - parts[2 * k]) + totals[k].low : 0;
    }
    simrun_sum_group(group, parts, 2 * count);
    for (int k = 0; k < count; k++)
        totals[k] = simrun_wide_add(simrun_widen(parts[2 * k]), parts[2 * k + 1]);
}

SIMRUN_INLINE int simrun_group_max(simrun_work_group *group, int value) {
    volatile local int *greatest = (local int *)group->exchange;
    simrun_meet_group();
    if (SIMRUN_IS_LEADER)
        *greatest = INT_MIN;
    simrun_meet_group();
    atomic_max(greatest, value);
    simrun_meet_group();
    return *greatest;
}

// Gives every work-item the leader's bytes.
SIMRUN_INLINE void simrun_broadcast(simrun_work_group *group, void *own, int bytes) {
    simrun_meet_group();
    for (int k = 0; k < (SIMRUN_IS_LEADER ? bytes : 0); k++)
        ((local uchar *)group->exchange)[k] = ((uchar *)own)[k];
    simrun_meet_group();
    for (int k = 0; k < bytes; k++)
        ((uchar *)own)[k] = ((local uchar *)group->exchange)[k];
}

#define SIMRUN_SCAN_BLOCK 16
#define SIMRUN_MOST_CARRIES (SIMRUN_CARRIES > 1 ? SIMRUN_CARRIES : 1)

// An affine map of n reals has n rows, each of n slopes and an offset.
#define SIMRUN_EACH_BELOW(k, n) _Pragma("unroll") for (int k = 0; k < (n); k++)

// Applies the map whose entries lie `stride` apart, with or without its offsets. A 0 stays out of
// the products, where a slope that has overflowed would make it NaN.
SIMRUN_INLINE void simrun_apply(local const real *map, int stride, int n, bool offsets, real *x) {
    real y[SIMRUN_MOST_CARRIES];
    SIMRUN_EACH_BELOW(i, n) {
        y[i] = offsets ? map[(i * (n + 1) + n) * stride] : 0;
        SIMRUN_EACH_BELOW(j, n) y[i] += x[j] == 0 ? 0 : map[(i * (n + 1) + j) * stride] * x[j];
    }
    SIMRUN_EACH_BELOW(i, n) x[i] = y[i];
}

// Replaces each of `count` maps, which lie `step` apart, by what it and those before it do.
SIMRUN_INLINE void simrun_compose(local real *maps, int stride, int n, int count, int step) {
    real columns[SIMRUN_MOST_CARRIES + 1][SIMRUN_MOST_CARRIES];
    SIMRUN_EACH_BELOW(j, n + 1) SIMRUN_EACH_BELOW(i, n) columns[j][i] = i == j;
    for (local real *map = maps; map < maps + count * step; map += step) {
        SIMRUN_EACH_BELOW(j, n + 1) simrun_apply(map, stride, n, j == n, columns[j]);
        SIMRUN_EACH_BELOW(j, n + 1)
        SIMRUN_EACH_BELOW(i, n) map[(i * (n + 1) + j) * stride] = columns[j][i];
    }
}

// Each work-item gives a map. `all` goes through all of them, and `own` gets it as the maps of the
// work-items before this one leave it. Blocks of maps are composed first. Map j of block b lies at
// j * blocks + b, so that composing meets no bank conflicts.
SIMRUN_INLINE void simrun_scan(simrun_work_group *group, const real *map, int n, real *own,
                               real *all) {
    const int side = SIMRUN_GROUP < SIMRUN_SCAN_BLOCK ? SIMRUN_GROUP : SIMRUN_SCAN_BLOCK;
    const int blocks = SIMRUN_GROUP / side, block = SIMRUN_MEMBER / side;
    local real *maps = group->exchange, *place = maps + SIMRUN_MEMBER % side * blocks + block;
    simrun_meet_group();
    SIMRUN_EACH_BELOW(k, n * (n + 1)) place[k * SIMRUN_GROUP] = map[k];
    simrun_meet_group();
    if (SIMRUN_MEMBER < blocks)
        simrun_compose(maps + SIMRUN_MEMBER, SIMRUN_GROUP, n, side, blocks);
    simrun_meet_group();
    for (int b = 0; b < blocks; b++) {
        SIMRUN_EACH_BELOW(i, n) own[i] = b == 0 || b == block ? all[i] : own[i];
        simrun_apply(maps + (side - 1) * blocks + b, SIMRUN_GROUP, n, true, all);
    }
    if (SIMRUN_MEMBER % side)
        simrun_apply(place - blocks, SIMRUN_GROUP, n, true, own);
}

#endif
