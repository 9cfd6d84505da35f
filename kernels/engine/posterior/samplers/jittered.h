// What the two forms of chees share: the length of a trajectory, and how it is learnt.
#ifndef SIMRUN_JITTERED_H
#define SIMRUN_JITTERED_H

#include <engine/posterior/samplers/hamiltonian.h>

// Scratch vectors: the two ends of a trajectory.
enum { SIMRUN_FROM, SIMRUN_TO, SIMRUN_TO_MOMENTUM, SIMRUN_TO_FORCE };

// From 1/2 to 3/2 by the golden ratio's sequence, which stays even under any thinning.
SIMRUN_INLINE real simrun_jitter(uint transition) {
    return 0.5f + (transition * 0x9e3779b9u >> 9) * 0x1p-23f;
}

// The slope, against the log of the length, of ChEES = (|z'|^2 - |z|^2)^2 / 4 over the length's
// square root. The division keeps trajectories from growing where that gains little.
SIMRUN_INLINE real simrun_length_slope(const simrun_worker *w) {
    real change = 0, outward = 0;
#pragma unroll 1
    for (int end = SIMRUN_FROM; end <= SIMRUN_TO; end++) {
        simrun_whiten(w, simrun_vector(w->scratch, end));
        real sign = end == SIMRUN_TO ? 1 : -1;
        SIMRUN_EACH(k) change += sign * w->x[k] * w->x[k];
    }
    SIMRUN_EACH(k)
    outward += w->x[k] * SIMRUN_ROW(simrun_vector(w->scratch, SIMRUN_TO_MOMENTUM), k);
    real sums[] = {change, outward};
    simrun_sum_coordinates(w, sums, 2);
    real length = w->launch.trajectory_length * simrun_jitter(w->launch.first);
    return sums[0] * (length * sums[1] - sums[0] / 8);
}
#define SIMRUN_LEARNS_LENGTH

SIMRUN_INLINE void simrun_keep_end(const simrun_worker *w) {
    simrun_store(simrun_vector(w->scratch, SIMRUN_TO), w->x);
    simrun_store(simrun_vector(w->scratch, SIMRUN_TO_MOMENTUM), w->r);
}

// The number and size of the steps, which are at most `share` of the usual size.
SIMRUN_INLINE simrun_transition simrun_plan_steps(const simrun_worker *w, const simrun_chain *chain,
                                                  uint number, float share) {
    if (simrun_is_refreshing(w))
        return (simrun_transition){.step_size = 0, .steps = 1};
    float length = w->launch.trajectory_length * (float)simrun_jitter(number);
    float longest_step = w->launch.step_size * share;
    float steps = clamp(ceil(length * (1 / longest_step)), 1.0f, (float)w->launch.limit);
    return (simrun_transition){
        .step_size = simrun_step_size(chain, fmin(length * (1 / steps), longest_step)),
        .steps = steps,
        .at_limit = length > w->launch.limit * w->launch.step_size};
}

// Any force keeps the leapfrog exact, so a trajectory that goes on coasts where the model has none.
SIMRUN_INLINE void simrun_find_force(const simrun_worker *w, bool goes_on) {
#if SIMRUN_SMALL_METRIC
    // Every slope adds to the first force, so one test serves them all. The second use of the
    // metric also persuades NVIDIA's assembler to keep it in a warp's uniform registers.
    real adjoints[SIMRUN_DIMENSION];
    SIMRUN_EACH(k) adjoints[k] = w->g[k];
    simrun_whiten_gradient(w);
    if (__builtin_expect(!goes_on || w->g[0] == w->g[0], true))
        return;
    SIMRUN_EACH(k) w->g[k] = isnan(adjoints[k]) ? 0 : adjoints[k];
#elif SIMRUN_BY_GROUP
    if (goes_on)
        SIMRUN_EACH(k) if (isnan(w->g[k])) w->g[k] = 0;
#elif !SIMRUN_GPU && SIMRUN_DIMENSION > SIMRUN_MOST_UNROLLED // in vectors
    if (goes_on)
        SIMRUN_EACH(k) w->g[k] = w->g[k] == w->g[k] ? w->g[k] : 0;
#else
    bool any_nan = false;
    SIMRUN_EACH(k)
    if (k % 2 == 0) // one comparison tests two numbers
        any_nan |= __builtin_isunordered(w->g[k], w->g[(k + 1) % SIMRUN_DIMENSION]);
    if (__builtin_expect(goes_on && any_nan, false))
        SIMRUN_EACH(k) w->g[k] = isnan(w->g[k]) ? 0 : w->g[k];
#endif
    simrun_whiten_gradient(w);
}

#endif
