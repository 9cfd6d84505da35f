// A work-group for each chain. Every work-item runs the sampler, with the same scalars, and keeps
// the coordinates that SIMRUN_EACH gives it. The host puts each part of the chain's memory in local
// memory while there is room, and the rest in `spill`.
#ifndef SIMRUN_WORK_GROUP_H
#define SIMRUN_WORK_GROUP_H

#define SIMRUN_IN_STEP 0
#define SIMRUN_RECORDS SIMRUN_IS_LEADER
#define SIMRUN_FIRST_OWN SIMRUN_MEMBER
#define SIMRUN_OWN_STRIDE SIMRUN_GROUP
#define SIMRUN_UNROLL _Pragma("unroll 2")

#define SIMRUN_KERNEL SIMRUN_ENTRY
#define SIMRUN_ITEM get_group_id(0)
#define SIMRUN_ITEMS get_num_groups(0)

// Separate variables, so that the compiler knows that a sum changes no parameter.
#define SIMRUN_DECLARE_local(Type, name, count, offset) \
    local Type name[count] __attribute__((aligned(16)))
#define SIMRUN_DECLARE_global(Type, name, count, offset) \
    global Type *name = (global Type *)(spill + SIMRUN_ITEM * SIMRUN_STORAGE_BYTES + (offset))
#define SIMRUN_DECLARE_IN(space) SIMRUN_DECLARE_##space
#define SIMRUN_DECLARE(space, Type, name, count, offset) \
    SIMRUN_DECLARE_IN(space)(Type, name, count, offset)

#define SIMRUN_WORKER(w)                                                                          \
    local real exchange[SIMRUN_EXCHANGE_REALS];                                                   \
    SIMRUN_DECLARE(SIMRUN_SUMS, ulong, sums, SIMRUN_SUMS_BYTES / 8, SIMRUN_SUMS_OFFSET);          \
    SIMRUN_DECLARE(SIMRUN_PARAMS, Params, params, 1, SIMRUN_PARAMS_OFFSET);                       \
    SIMRUN_DECLARE(SIMRUN_ADJOINTS, Params, adjoints, 1, SIMRUN_ADJOINTS_OFFSET);                 \
    SIMRUN_DECLARE(SIMRUN_WORK, uchar, work, SIMRUN_WORK_BYTES, SIMRUN_WORK_OFFSET);              \
    SIMRUN_DECLARE(SIMRUN_COORDINATES, real, x, 3 * SIMRUN_DIMENSION, SIMRUN_COORDINATES_OFFSET); \
    simrun_work_group group = {exchange, sums, work, tiles};                                      \
    simrun_fault fault = {0};                                                                     \
    const simrun_worker worker = {SIMRUN_CHAIN_AT(SIMRUN_ITEM),                                   \
                                  .shares = 1,                                                    \
                                  .leads = true,                                                  \
                                  .group = &group,                                                \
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
    return busy;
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
    SIMRUN_EACH_IN_TURN(k) vector[k] = rng_normal(&own);
}

#endif
