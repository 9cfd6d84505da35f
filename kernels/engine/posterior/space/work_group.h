// A work-group for each chain. Every work-item runs the sampler, with the same scalars, and keeps
// the coordinates that SIMRUN_EACH gives it. The host puts each part of the chain's memory in local
// memory while there is room, and the rest in `spill`. The chains of a team evaluate together.
#ifndef SIMRUN_WORK_GROUP_H
#define SIMRUN_WORK_GROUP_H

#define SIMRUN_IN_STEP (SIMRUN_TEAM > 1)
#define SIMRUN_RECORDS SIMRUN_IS_LEADER
#define SIMRUN_FIRST_OWN SIMRUN_MEMBER
#define SIMRUN_OWN_STRIDE SIMRUN_GROUP
#define SIMRUN_EVERY(k) _Pragma("unroll 1") for (int k = 0; k < SIMRUN_DIMENSION; k++)
#define SIMRUN_EACH_IN_TURN(k) SIMRUN_EACH_SHARE(k, SIMRUN_DIMENSION)

#if SIMRUN_GPU && SIMRUN_DIMENSION <= 16 * SIMRUN_GROUP
#define SIMRUN_UNROLL _Pragma("unroll")
#else
#define SIMRUN_UNROLL _Pragma("unroll 4")
#endif

#define SIMRUN_KERNEL SIMRUN_ENTRY
#define SIMRUN_ITEM (get_group_id(0) * SIMRUN_TEAM + SIMRUN_PLACE_IN_TEAM)
#define SIMRUN_ITEMS (get_num_groups(0) * SIMRUN_TEAM)

// Separate variables, so that the compiler knows that a sum changes no parameter.
#define SIMRUN_DECLARE_local(Type, name, count, offset)                         \
    local Type team_##name[SIMRUN_TEAM * (count)] __attribute__((aligned(16))); \
    local Type *const name = team_##name + SIMRUN_PLACE_IN_TEAM * (count)
#define SIMRUN_DECLARE_global(Type, name, count, offset) \
    global Type *name = (global Type *)(spill + SIMRUN_ITEM * SIMRUN_STORAGE_BYTES + (offset))
#define SIMRUN_DECLARE_IN(space) SIMRUN_DECLARE_##space
#define SIMRUN_DECLARE(space, Type, name, count, offset) \
    SIMRUN_DECLARE_IN(space)(Type, name, count, offset)

// What another chain of the team has in place of `own`, which was declared so.
#define SIMRUN_STRIDE_local(bytes) (bytes)
#define SIMRUN_STRIDE_global(bytes) SIMRUN_STORAGE_BYTES
#define SIMRUN_STRIDE_IN(space) SIMRUN_STRIDE_##space
#define SIMRUN_OF_TEAMMATE(space, Type, own, count, place) \
    ((space Type *)((space uchar *)(own) +                 \
                    ((place)-SIMRUN_PLACE_IN_TEAM) *       \
                        (int)SIMRUN_STRIDE_IN(space)((count) * sizeof(Type))))

#define SIMRUN_WORKER(w)                                                                          \
    SIMRUN_DECLARE(local, real, exchange, SIMRUN_EXCHANGE_REALS, 0);                              \
    SIMRUN_DECLARE(local, int, coarse_sums, SIMRUN_COARSE_SUMS_BYTES / 4, 0);                     \
    SIMRUN_DECLARE(SIMRUN_SUMS, ulong, sums, SIMRUN_SUMS_BYTES / 8, SIMRUN_SUMS_OFFSET);          \
    SIMRUN_DECLARE(SIMRUN_PARAMS, Params, params, 1, SIMRUN_PARAMS_OFFSET);                       \
    SIMRUN_DECLARE(SIMRUN_ADJOINTS, Params, adjoints, 1, SIMRUN_ADJOINTS_OFFSET);                 \
    SIMRUN_DECLARE(SIMRUN_WORK, uchar, work, SIMRUN_WORK_BYTES, SIMRUN_WORK_OFFSET);              \
    SIMRUN_DECLARE(SIMRUN_COORDINATES, real, x, 3 * SIMRUN_DIMENSION, SIMRUN_COORDINATES_OFFSET); \
    SIMRUN_DECLARE(SIMRUN_PREDICTORS, real, predictors, SIMRUN_COLUMNS ? SIMRUN_OBSERVATIONS : 1, \
                   SIMRUN_PREDICTORS_OFFSET);                                                     \
    local float4 slopes[SIMRUN_SLOPE_QUADS];                                                      \
    simrun_work_group group = {exchange, coarse_sums, sums, work, predictors, tiles};             \
    simrun_recall_exponents(&group, spill + (SIMRUN_ITEM + 1) * SIMRUN_STORAGE_BYTES);            \
    simrun_fault fault = {0};                                                                     \
    const simrun_worker worker = {SIMRUN_CHAIN_AT(SIMRUN_ITEM),                                   \
                                  .shares = 1,                                                    \
                                  .leads = true,                                                  \
                                  .group = &group,                                                \
                                  .slopes = slopes,                                               \
                                  .params = params,                                               \
                                  .adjoints = adjoints,                                           \
                                  .x = x,                                                         \
                                  .g = x + SIMRUN_DIMENSION,                                      \
                                  .r = x + 2 * SIMRUN_DIMENSION},                                 \
                        *const w = &worker

SIMRUN_INLINE bool simrun_is_idle(const simrun_worker *w) {
    return false;
}

SIMRUN_INLINE bool simrun_any_busy(const simrun_worker *w, bool busy) {
#if SIMRUN_TEAM > 1
    int any = busy;
    __asm__ volatile("{ .reg .pred p; setp.ne.s32 p, %0, 0; bar.red.or.pred p, 0, p;"
                     " selp.s32 %0, 1, 0, p; }"
                     : "+r"(any)::"memory");
    return any;
#else
    return busy;
#endif
}

SIMRUN_INLINE void simrun_sum_coordinates(const simrun_worker *w, real *sums, int count) {
    simrun_sum_group(w->group, sums, count);
}

SIMRUN_INLINE simrun_wide simrun_total_of_coordinates(const simrun_worker *w, simrun_wide total) {
    simrun_sum_wides(w->group, &total, 1);
    return total;
}

// Floats of one sign are ordered as their bits are, and a logarithm always fits a float.
SIMRUN_INLINE real simrun_greatest_of_coordinates(const simrun_worker *w, real above_one) {
    return exp((real)as_float(simrun_group_max(w->group, as_int((float)log(above_one)))));
}

// Each work-item draws from a stretch of its own, in the upper half of the transition's stream.
SIMRUN_INLINE void simrun_draw_normals(SIMRUN_COORDINATES real *vector, Rng *rng) {
    Rng own = {rng->counter, rng->key};
    own.counter.v[0] = 1U << 31 | SIMRUN_MEMBER << 21;
#pragma unroll 1
    SIMRUN_EACH_IN_TURN(k) vector[k] = rng_normal(&own);
}

#endif
