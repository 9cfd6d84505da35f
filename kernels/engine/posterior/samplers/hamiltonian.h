// The two ends of a Hamiltonian trajectory.
#ifndef SIMRUN_HAMILTONIAN_H
#define SIMRUN_HAMILTONIAN_H

#include <engine/posterior/samplers/chain.h>

// An energy error past this is a divergence, as in Stan.
#define SIMRUN_DIVERGENT_ERROR 1000

typedef struct {
    simrun_wide kinetic;
    real error; // against the start; infinite where the point cannot be taken
    int diverged, blocked, non_finite; // with bools, NVIDIA's compiler copies a verdict by bytes
} simrun_verdict;

// A chain can stick for long where the posterior is too stiff for the usual step. So while
// sampling, one transition in 16 takes steps a third the size, and one in 256 a ninth.
//
// Where `thin` is even, the count skips a number at each draw. The kept transitions are then an odd
// number apart, so they have the same shares as all do. A division or a branch here would slow a
// small model by a twentieth.
SIMRUN_INLINE float simrun_refinement(const simrun_worker *w, uint transition) {
    uint count =
        transition + mul_hi((ulong)(transition - w->launch.sampling_start), w->launch.skip_rate);
    bool refines = !SIMRUN_RETRIES & (w->launch.phase == SIMRUN_SAMPLING) & (count % 16 == 15);
    return !refines ? 1 : count % 256 == 255 ? 1.0f / 9 : 1.0f / 3;
}

// Puts the worker at the chain's position with a new momentum, and returns the kinetic energy.
SIMRUN_INLINE simrun_wide simrun_set_out(const simrun_worker *w, Rng *rng) {
    simrun_load(w->x, w->position);
    simrun_load(w->g, w->gradient);
    simrun_draw_momentum(w, rng);
    return simrun_kinetic_energy(w);
}

// A chain that falls towards the bulk from far away gains so much speed that even rounding would
// have it rejected. It need not be exact yet, so it may err by a share of that gain.
SIMRUN_INLINE real simrun_allowance(simrun_wide kinetic) {
    return 0.3f * fmax(kinetic.high - (SIMRUN_DIMENSION + 20), (real)0);
}

// Judges the step as its closing half kick will leave it, given the force. A density or
// gradient that is not finite is the model's own wall if the trajectory was calm until then, and
// otherwise the overflow of a divergence.
SIMRUN_INLINE simrun_verdict simrun_arrive(const simrun_worker *w, const simrun_chain *chain,
                                           real step, simrun_density density,
                                           simrun_wide start_kinetic, simrun_wide start_density) {
    simrun_verdict verdict = {0};
    verdict.kinetic = simrun_half_square(w, true, step / 2);
    real error = simrun_wide_difference(verdict.kinetic, start_kinetic) -
                 simrun_wide_difference(density.total, start_density);
    if (chain->uses_own_step)
        error -= simrun_allowance(verdict.kinetic);
    verdict.error = error;
    if (__builtin_expect(simrun_abs(error) <= SIMRUN_DIVERGENT_ERROR, true))
        return verdict;
    real square = 0; // a plain sum compiles sooner than simrun_kinetic_energy, and is near enough
    SIMRUN_EACH(k) square += w->r[k] * w->r[k];
    simrun_sum_coordinates(w, &square, 1);
    bool calm = square / 2 < SIMRUN_DIMENSION + SIMRUN_DIVERGENT_ERROR;
    verdict.error = isfinite(error) ? error : INFINITY;
    verdict.blocked = calm && !isfinite(error);
    verdict.non_finite =
        verdict.blocked && (simrun_is_broken(density) || isfinite(density.total.high));
    verdict.diverged = verdict.error > SIMRUN_DIVERGENT_ERROR && !verdict.blocked;
    return verdict;
}

#endif
