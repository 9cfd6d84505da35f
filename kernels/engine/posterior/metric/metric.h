// The map x = centre + L z from whitened coordinates z, in which the posterior is near a standard
// normal. The buffer holds the centre, then L.
#ifndef SIMRUN_METRIC_H
#define SIMRUN_METRIC_H

#include <engine/posterior/space/worker.h>
#include <simrun/rng.h>

// A dense metric either fits a GPU's registers or is too large for them.
#define SIMRUN_SMALL_METRIC (SIMRUN_DENSE && SIMRUN_DIMENSION <= 12 && !SIMRUN_BY_GROUP)
#define SIMRUN_LARGE_METRIC (SIMRUN_GPU && SIMRUN_DENSE && !SIMRUN_SMALL_METRIC)

// simrun_drift is x += time L r. simrun_whiten_gradient turns g into the force L' g, which is what
// a chain keeps, so the kicks on either side of a point share one product.
// simrun_whiten sets x to the whitened form of a stored position.
#if SIMRUN_LOW_RANK
#include <engine/posterior/metric/low_rank.h>
#elif SIMRUN_DENSE && SIMRUN_BY_GROUP
#include <engine/posterior/metric/spread.h>
#elif SIMRUN_DENSE && SIMRUN_DIMENSION > SIMRUN_MOST_UNROLLED
#include <engine/posterior/metric/blocks.h>
#else
#include <engine/posterior/metric/rows.h>
#endif

SIMRUN_INLINE void simrun_kick(const simrun_worker *w, real time) {
    SIMRUN_EACH(k) w->r[k] += time * w->g[k];
}

SIMRUN_INLINE void simrun_draw_momentum(const simrun_worker *w, Rng *rng) {
    simrun_draw_normals(w->r, rng);
}

// Of the momentum as it is, or as a kick of `time` would leave it.
SIMRUN_INLINE simrun_wide simrun_half_square(const simrun_worker *w, bool kicked, real time) {
    simrun_wide total = simrun_widen(0);
    real run = 0;
    SIMRUN_EACH(k) {
        if (k >= SIMRUN_OWN_STRIDE && k / SIMRUN_OWN_STRIDE % 32 == 0) {
            total = simrun_wide_add(total, run / 2);
            run = 0;
        }
        real momentum = kicked ? w->r[k] + time * w->g[k] : w->r[k];
        run += momentum * momentum;
    }
    return simrun_total_of_coordinates(w, SIMRUN_DIMENSION > 32 ? simrun_wide_add(total, run / 2)
                                                                : simrun_widen(run / 2));
}

SIMRUN_INLINE simrun_wide simrun_kinetic_energy(const simrun_worker *w) {
    return simrun_half_square(w, false, 0);
}

#endif
