// Affine-invariant moves. One half of the chains moves, guided by the other, which stands still.
#include <engine/posterior/samplers/proposals.h>

#define SIMRUN_STRETCH_SHARE 0.3f
#define SIMRUN_JUMP_SHARE 0.1f // of differential moves go the whole difference, to cross modes

SIMRUN_INLINE uint simrun_first_half(const simrun_worker *w) {
    return w->launch.all_chains / 2;
}

SIMRUN_INLINE int simrun_guide_count(const simrun_worker *w) {
    return w->launch.moving_half ? simrun_first_half(w)
                                 : w->launch.all_chains - simrun_first_half(w);
}

SIMRUN_INLINE global const real *simrun_guide(const simrun_worker *w, int number) {
    uint first = w->launch.moving_half ? 0 : simrun_first_half(w);
    return simrun_rows_of(w->guides, first + number, 2 * SIMRUN_DIMENSION);
}

// Goodman and Weare (2010): scale the distance from a guide by z, with density z^(-1/2) on [1/2,
// 2].
SIMRUN_INLINE real simrun_stretch(const simrun_worker *w, global const real *guide, Rng *rng) {
    real root = 1 + rng_uniform(rng), z = root * root / 2;
    SIMRUN_EACH(k) w->x[k] += (z - 1) * (w->x[k] - SIMRUN_ROW(guide, k));
    return (SIMRUN_DIMENSION - 1) * log(z);
}

// Ter Braak (2006): add a multiple of the difference between two guides, which has twice the
// posterior's covariance. The multiple varies, so that the chains keep to no lattice.
SIMRUN_INLINE void simrun_differential(const simrun_worker *w, global const real *from,
                                       global const real *to, Rng *rng) {
    real scale = w->launch.step_size * (0.5f + rng_uniform(rng)) * M_SQRT1_2_F;
    if (rng_uniform(rng) < SIMRUN_JUMP_SHARE)
        scale = 1;
    SIMRUN_EACH(k) w->x[k] += scale * (SIMRUN_ROW(to, k) - SIMRUN_ROW(from, k));
}

SIMRUN_INLINE real simrun_propose(const simrun_worker *w, real step, Rng *rng) {
    int guides = simrun_guide_count(w), first = rng_int(rng, guides);
    if (rng_uniform(rng) < SIMRUN_STRETCH_SHARE)
        return simrun_stretch(w, simrun_guide(w, first), rng);
    int second = (first + 1 + rng_int(rng, guides - 1)) % guides;
    simrun_differential(w, simrun_guide(w, first), simrun_guide(w, second), rng);
    return 0;
}

SIMRUN_INLINE bool simrun_moves(const simrun_worker *w) {
    return w->chain < w->launch.chains &&
           (simrun_world(w) >= simrun_first_half(w)) == w->launch.moving_half;
}
