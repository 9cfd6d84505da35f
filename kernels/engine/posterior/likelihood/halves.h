// The 16-bit numbers that tensor cores multiply, and the scales that bring a design matrix into
// their range.
#ifndef SIMRUN_HALVES_H
#define SIMRUN_HALVES_H

#include <engine/posterior/space/worker.h>

// Each barrier of the imitation that is unrolled adds to the time of a build.
#if SIMRUN_HAS_TENSOR_CORES
#define SIMRUN_EACH_OF(i, count) _Pragma("unroll") for (int i = 0; i < count; i++)
#else
#define SIMRUN_EACH_OF(i, count) _Pragma("unroll 1") for (int i = 0; i < count; i++)
#endif

// The two kinds of 16-bit number. A half has 11 significant bits and must be under 2^16; a bfloat
// has 8, and the range of a float.
typedef enum { SIMRUN_HALVES, SIMRUN_BFLOATS } simrun_format;

SIMRUN_INLINE float2 simrun_unpack_pair(simrun_format format, uint pair) {
    if (format == SIMRUN_HALVES)
        return vload_half2(0, (const half *)&pair);
    return as_float2((uint2)(pair << 16, pair & 0xffff0000));
}

#if SIMRUN_HAS_TENSOR_CORES

SIMRUN_INLINE uint simrun_pack_pair(simrun_format format, float2 x) {
    uint pair;
    if (format == SIMRUN_HALVES)
        __asm__("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(x.x), "f"(x.y));
    else
        __asm__("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(x.x), "f"(x.y));
    return pair;
}

#define SIMRUN_MMA(types)                                                               \
    __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32." types ".f32"              \
                     " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
                     : "+f"(x), "+f"(y), "+f"(z), "+f"(t)                               \
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y))

// A B + C, for A of 16 x 16 and B of 16 x 8, laid out as the PTX manual's "matrix fragments".
SIMRUN_INLINE float4 simrun_multiply_add(const simrun_worker *w, simrun_format format, uint4 a,
                                         uint2 b, float4 c) {
    float x = c.x, y = c.y, z = c.z, t = c.w;
    if (format == SIMRUN_HALVES)
        SIMRUN_MMA("f16.f16");
    else
        SIMRUN_MMA("bf16.bf16");
    return (float4)(x, y, z, t);
}

#else

SIMRUN_INLINE uint simrun_pack_pair(simrun_format format, float2 x) {
    uint2 bits = as_uint2(x), rounded = x == x ? (bits + 0x7fff + (bits >> 16 & 1)) >> 16 : 0x7fff;
    uint pair = rounded.x | rounded.y << 16;
    if (format == SIMRUN_HALVES)
        vstore_half2(x, 0, (half *)&pair);
    return pair;
}

#endif

// A number of any magnitude is scaled to this one, the most that halves allow.
#define SIMRUN_SCALED 0x1p14f

// The power of 2 at or below a size, kept from underflowing later.
SIMRUN_INLINE float simrun_magnitude(float size) {
    return as_float(as_uint(fmax(size, 0x1p-80f)) & 0x7f800000);
}

// SIMRUN_SCALED / magnitude, exactly.
SIMRUN_INLINE float simrun_scale_for(float magnitude) {
    return as_float(as_uint(SIMRUN_SCALED) + as_uint(1.0f) - as_uint(magnitude));
}

SIMRUN_INLINE float simrun_padded_entry(global const Data *d, int i, int k) {
    return i < SIMRUN_OBSERVATIONS && k < SIMRUN_COLUMNS ? simrun_entry(d, i, k) : 0;
}

// A row with a gap in it has no slope, which must not meet a NaN.
SIMRUN_INLINE float simrun_finite_entry(global const Data *d, int i, int k) {
    float entry = simrun_padded_entry(d, i, k);
    return isfinite(entry) ? entry : 0;
}

// A work-group takes a column.
kernel __attribute__((reqd_work_group_size(SIMRUN_GROUP, 1, 1))) void
simrun_measure_design(global const Data *d, global uchar *tiles, ulong offset) {
    global simrun_column *columns = (global simrun_column *)(tiles + offset);
    local float sizes[SIMRUN_GROUP];
    const int item = get_local_id(0), k = get_group_id(0);
    float largest = 0;
#pragma unroll 1
    for (int i = item; i < SIMRUN_OBSERVATIONS; i += SIMRUN_GROUP)
        largest = fmax(largest, fabs(simrun_finite_entry(d, i, k)));
    sizes[item] = largest;
    SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
    for (int other = 0; other < SIMRUN_GROUP; other++)
        largest = fmax(largest, sizes[other]);

    const float magnitude = simrun_magnitude(largest);
    uint zeros = 0, coarse = 0, middling = 0;
#pragma unroll 1
    for (int i = item; i < SIMRUN_OBSERVATIONS; i += SIMRUN_GROUP) {
        float size = fabs(simrun_finite_entry(d, i, k));
        zeros += size == 0;
        coarse += size > 0 && size * (1 << SIMRUN_HALVES_RANGE) < magnitude;
        middling += size * (1 << SIMRUN_HALVES_RANGE) >= magnitude && size * 16 < magnitude;
    }
    atomic_add(&columns[k].zeros, zeros);
    atomic_add(&columns[k].coarse, coarse);
    atomic_add(&columns[k].middling, middling);
    if (item == 0)
        columns[k].magnitude = magnitude;
}

#endif
