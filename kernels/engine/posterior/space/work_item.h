// A work-item for each chain. A group holds SIMRUN_GROUP_CHAINS chains side by side, each with
// SIMRUN_SLICES work-items that share its observations. Slice 0, the leader, runs the sampler.
// With SIMRUN_SLICE_GROUPS over 1, that many groups each evaluate a part: see relay.cl.
#ifndef SIMRUN_WORK_ITEM_H
#define SIMRUN_WORK_ITEM_H

#define SIMRUN_GROUP (SIMRUN_GROUP_CHAINS * SIMRUN_SLICES)
#define SIMRUN_RECORDS true
#define SIMRUN_FIRST_OWN 0
#define SIMRUN_OWN_STRIDE 1
#define SIMRUN_EVERY SIMRUN_EACH
#define SIMRUN_EACH_IN_TURN(k) for (int k = 0; k < SIMRUN_DIMENSION; k++)

// Whether all of a group's work-items must evaluate together, as they must on tensor cores and in
// packs too.
#define SIMRUN_IN_STEP (SIMRUN_SLICES > 1 || SIMRUN_COLUMNS > 0 || SIMRUN_IN_PACKS)

#if SIMRUN_DIMENSION <= SIMRUN_MOST_UNROLLED
#define SIMRUN_UNROLL SIMRUN_GPU_UNROLL
#else
#define SIMRUN_UNROLL SIMRUN_GPU_UNROLL_PARTLY
#endif

// The storage that `shared` points to: the parameters and their adjoints, and the position,
// gradient and momentum in free coordinates.
typedef struct {
    Params params, adjoints;
    real x[SIMRUN_DIMENSION], g[SIMRUN_DIMENSION], r[SIMRUN_DIMENSION];
} simrun_storage;

_Static_assert(sizeof(simrun_storage) <= SIMRUN_STORAGE_BYTES, "the host's estimate is too small");

// Separate private variables, so that one dynamic index does not push them all out of registers.
#ifdef SIMRUN_SHARED_IS_private
#define SIMRUN_STORAGE       \
    Params params, adjoints; \
    real x[SIMRUN_DIMENSION], g[SIMRUN_DIMENSION], r[SIMRUN_DIMENSION]
#define SIMRUN_STORED(name) name
#elif defined(SIMRUN_SHARED_IS_local)
#define SIMRUN_STORAGE local simrun_storage storage[SIMRUN_GROUP]
#define SIMRUN_STORED(name) storage[get_local_id(0)].name
#else
#define SIMRUN_STORAGE
#define SIMRUN_STORED(name) ((global simrun_storage *)spill)[SIMRUN_ITEM].name
#endif

// A row of the slices' exchange; the padding avoids bank conflicts.
#define SIMRUN_EXCHANGE_ROW (SIMRUN_GROUP + SIMRUN_GROUP_CHAINS)

#if SIMRUN_GPU || SIMRUN_GROUP > 1 || defined(SIMRUN_SHARED_IS_local)
#define SIMRUN_KERNEL SIMRUN_ENTRY
#define SIMRUN_ITEM get_global_id(0)
#define SIMRUN_ITEMS get_global_size(0)
#define SIMRUN_IN_GROUP get_local_id(0)
#define SIMRUN_GROUP_NUMBER get_group_id(0)
#define SIMRUN_OPENING                                                                   \
    SIMRUN_TAKE_PARAMETERS;                                                              \
    local real exchange[SIMRUN_IN_STEP ? SIMRUN_EXCHANGE_ROWS * SIMRUN_EXCHANGE_ROW : 1] \
        __attribute__((aligned(16)))
#else
#define SIMRUN_KERNEL(name)                                                                      \
    SIMRUN_OUT_OF_LINE void name##_body(SIMRUN_PARAMETERS, size_t item, size_t items);           \
    SIMRUN_ENTRY(name) {                                                                         \
        SIMRUN_TAKE_PARAMETERS;                                                                  \
        name##_body(launch, data, metric, states, status, scratch, draws, tallies, spill, extra, \
                    tiles, pauses, report, tunings, get_global_id(0), get_global_size(0));       \
    }                                                                                            \
    SIMRUN_OUT_OF_LINE void name##_body(SIMRUN_PARAMETERS, size_t item, size_t items)
#define SIMRUN_ITEM item
#define SIMRUN_ITEMS items
#define SIMRUN_IN_GROUP 0
#define SIMRUN_GROUP_NUMBER item
#define SIMRUN_OPENING local real *exchange = 0
#endif

// Opens a kernel: declares the storage, and `w` for this work-item. Buffers are padded to whole
// groups, since every work-item of a split group must reach its barriers.
#define SIMRUN_WORKER(w) SIMRUN_WORKER_OF_PART(w, 0, 1)
#define SIMRUN_WORKER_OF_PART(w, part, parts)                                                      \
    SIMRUN_OPENING;                                                                                \
    SIMRUN_STORAGE;                                                                                \
    uint slice = SIMRUN_SLICES > 1 ? SIMRUN_IN_GROUP / SIMRUN_GROUP_CHAINS : 0;                    \
    uint chain =                                                                                   \
        SIMRUN_GROUP_NUMBER / (parts)*SIMRUN_GROUP_CHAINS + SIMRUN_IN_GROUP % SIMRUN_GROUP_CHAINS; \
    simrun_fault fault = {0};                                                                      \
    const simrun_worker worker = {SIMRUN_CHAIN_AT(chain),                                          \
                                  .slice = slice,                                                  \
                                  .share = (part)*SIMRUN_SLICES + slice,                           \
                                  .shares = (parts)*SIMRUN_SLICES,                                 \
                                  .leads = slice == 0,                                             \
                                  .params = &SIMRUN_STORED(params),                                \
                                  .adjoints = &SIMRUN_STORED(adjoints),                            \
                                  .x = SIMRUN_STORED(x),                                           \
                                  .g = SIMRUN_STORED(g),                                           \
                                  .r = SIMRUN_STORED(r)},                                          \
                        *const w = &worker

// Without barriers to reach, padding need not run.
SIMRUN_INLINE bool simrun_is_idle(const simrun_worker *w) {
    return !SIMRUN_IN_STEP && w->chain >= w->launch.chains;
}

SIMRUN_INLINE void simrun_sum_coordinates(const simrun_worker *w, real *sums, int count) {}

SIMRUN_INLINE simrun_wide simrun_total_of_coordinates(const simrun_worker *w, simrun_wide total) {
    return total;
}

SIMRUN_INLINE real simrun_greatest_of_coordinates(const simrun_worker *w, real above_one) {
    return above_one;
}

// A stream gives one number after another. So for a long vector, a CPU takes whole blocks from the
// upper half of the stream, side by side, and makes four normals of each by Box and Muller's
// method.
SIMRUN_INLINE void simrun_draw_normals(shared real *vector, Rng *rng) {
#if !SIMRUN_GPU && !SIMRUN_DOUBLE && SIMRUN_DIMENSION >= 128
    const int blocks = SIMRUN_DIMENSION / 4;
    const philox4x32_key_t key = rng->key;
    const philox4x32_ctr_t start = rng->counter;
#pragma clang loop vectorize(enable)
    for (int b = 0; b < blocks; b++) {
        philox4x32_ctr_t counter = {{1U << 31 | b, start.v[1], start.v[2], start.v[3]}};
        philox4x32_ctr_t block = philox4x32(counter, key);
#pragma unroll
        for (int half_of = 0; half_of < 4; half_of += 2) {
            real u = (real)block.v[half_of] * 0x1.fffffep-33f + 0x1p-33f;
            real2 point =
                simrun_on_circle(as_int(block.v[half_of + 1]) * (real)(SIMRUN_PI * 0x1p-31));
            real radius = sqrt(-2 * simrun_log(u));
            vector[half_of * blocks + b] = radius * point.x;
            vector[(half_of + 1) * blocks + b] = radius * point.y;
        }
    }
    for (int k = 4 * blocks; k < SIMRUN_DIMENSION; k++)
        vector[k] = rng_normal(rng);
#else
    SIMRUN_EACH(k) vector[k] = rng_normal(rng);
#endif
}

#endif
