// HMC with a jittered trajectory that all chains share (Hoffman, Radul and Sountsov, 2021).
#include <engine/posterior/hamiltonian.h>

// Scratch vectors, kept while adapting.
enum { SIMRUN_FROM, SIMRUN_TO, SIMRUN_TO_MOMENTUM };

// From 1/2 to 3/2 by the golden ratio's sequence, which stays even under any thinning.
SIMRUN_INLINE real simrun_jitter(uint transition) {
    return 0.5f + (transition * 0x9e3779b9u >> 9) * 0x1p-23f;
}

// The slope, against the log of the length, of ChEES = (|z'|^2 - |z|^2)^2 / 4 over the length's
// square root. The division keeps trajectories from growing where that gains little.
SIMRUN_INLINE real simrun_length_slope(const simrun_worker *w) {
    real change = 0, outward = 0;
    simrun_whiten(w, simrun_vector(w->scratch, SIMRUN_FROM));
    SIMRUN_EACH(k) change -= w->x[k] * w->x[k];
    simrun_whiten(w, simrun_vector(w->scratch, SIMRUN_TO));
    SIMRUN_EACH(k) {
        change += w->x[k] * w->x[k];
        outward += w->x[k] * SIMRUN_ROW(simrun_vector(w->scratch, SIMRUN_TO_MOMENTUM), k);
    }
    real length = w->launch.trajectory_length * simrun_jitter(w->launch.first);
    return change * (length * outward - change / 8);
}
#define SIMRUN_LEARNS_LENGTH

SIMRUN_INLINE void simrun_keep_trajectory(const simrun_worker *w) {
    simrun_copy(simrun_vector(w->scratch, SIMRUN_FROM), w->position);
    simrun_store(simrun_vector(w->scratch, SIMRUN_TO), w->x);
    simrun_store(simrun_vector(w->scratch, SIMRUN_TO_MOMENTUM), w->r);
}

// Leaves the last step's half kick to simrun_arrive.
SIMRUN_INLINE simrun_density simrun_leapfrog(const simrun_worker *w, real step, int steps) {
    for (int taken = 0;; taken++) {
        if (w->leads) {
            simrun_kick(w, taken ? step : step / 2);
            simrun_drift(w, step);
        }
        if (taken + 1 == steps)
            return simrun_evaluate(w);
        simrun_evaluate_gradient(w);
        // Any force keeps the leapfrog exact, so a trajectory coasts where the model has none.
        SIMRUN_EACH(k) w->g[k] = isnan(w->g[k]) ? 0 : w->g[k];
    }
}

SIMRUN_INLINE void simrun_transition_chees(const simrun_worker *w, simrun_chain *chain,
                                           uint number) {
    float length = w->launch.trajectory_length * (float)simrun_jitter(number);
    float longest_step = w->launch.step_size * simrun_refinement(w, number);
    int steps = clamp(ceil(length / longest_step), 1.0f, (float)w->launch.limit);
    real step = simrun_step_size(chain, fmin(length / steps, longest_step));

    Rng rng = simrun_transition_stream(w, number);
    simrun_wide energy = w->leads ? simrun_set_out(w, chain, &rng) : simrun_widen(0);
    simrun_density density = simrun_leapfrog(w, step, steps);
    if (!w->leads)
        return;

    simrun_verdict end = simrun_arrive(w, chain, step, density, energy);
    if (w->launch.phase == SIMRUN_ADAPTING)
        simrun_keep_trajectory(w);
    real acceptance = simrun_acceptance(end.error);
    if (rng_uniform(&rng) < acceptance) {
        simrun_move_here(w);
        chain->density = density;
        energy = end.energy;
    }
    simrun_transition transition = {.acceptance = acceptance,
                                    .step_size = step,
                                    .energy = energy,
                                    .steps = steps,
                                    .diverged = end.diverged,
                                    .non_finite = end.non_finite,
                                    .at_limit = length > w->launch.limit * w->launch.step_size,
                                    .blocked = end.blocked};
    simrun_record(w, chain, &transition, number);
}

SIMRUN_KERNEL(simrun_advance) {
    SIMRUN_WORKER(w);
    if (simrun_is_idle(w))
        return;
    simrun_chain own = simrun_open_chain(w);
    for (uint made = 0; made < launch.count; made++)
        simrun_transition_chees(w, &own, launch.first + made);
    simrun_close_chain(w, &own);
}
