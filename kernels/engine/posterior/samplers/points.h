// The points of a trajectory that nuts keeps. Each is written once, to a free place, and is known
// by that place's number from then on, so that choosing a point copies nothing.
#ifndef SIMRUN_POINTS_H
#define SIMRUN_POINTS_H

#include <engine/posterior/samplers/hamiltonian.h>

// The scratch vectors are in global memory, or where beats.cl puts them.
#if SIMRUN_IN_BEATS
typedef struct __attribute__((aligned(16))) {
    real at[4];
} simrun_four;
typedef local simrun_four *simrun_kept;

#define SIMRUN_KEPT_FOURS ((SIMRUN_DIMENSION + 3) / 4 * SIMRUN_GROUP_CHAINS)
#define SIMRUN_KEPT(vector, k) (vector)[(k) / 4 * SIMRUN_GROUP_CHAINS].at[(k) % 4]

SIMRUN_INLINE simrun_kept simrun_kept_vector(const simrun_worker *w, int number) {
    return (simrun_kept)w->exchange + number * SIMRUN_KEPT_FOURS;
}
#else
typedef global real *simrun_kept;

#define SIMRUN_KEPT SIMRUN_ROW

SIMRUN_INLINE simrun_kept simrun_kept_vector(const simrun_worker *w, int number) {
    return simrun_vector(w->scratch, number);
}
#endif

// A tree holds at most four places at once, and a step arrives at the fifth. The last is for a
// point that is only passed through.
enum { SIMRUN_NOWHERE = -1, SIMRUN_PLACES = 5, SIMRUN_PASSING_PLACE = SIMRUN_PLACES };

typedef struct {
    simrun_kept x, g, r;
} simrun_point;

// One leapfrog step.
typedef struct {
    int from, to;
    int held; // the place whose point the worker has
    real size;
    bool goes_on; // so the point that it reaches is wanted by the next leap alone
} simrun_leap;

SIMRUN_INLINE simrun_point simrun_point_at(const simrun_worker *w, int place) {
    return (simrun_point){simrun_kept_vector(w, 3 * place), simrun_kept_vector(w, 3 * place + 1),
                          simrun_kept_vector(w, 3 * place + 2)};
}

// `taken` has a bit for each place.
SIMRUN_INLINE int simrun_free_place(uint taken) {
    return 31 - clz(~taken & ((1U << SIMRUN_PLACES) - 1));
}

SIMRUN_INLINE void simrun_keep(simrun_kept to, SIMRUN_COORDINATES const real *from) {
    SIMRUN_EACH(k) SIMRUN_KEPT(to, k) = from[k];
}

SIMRUN_INLINE void simrun_recall(SIMRUN_COORDINATES real *to, simrun_kept from) {
    SIMRUN_EACH(k) to[k] = SIMRUN_KEPT(from, k);
}

// In beats the worker holds nothing from one tick to the next, which spares registers and branches.
SIMRUN_INLINE void simrun_go_to(const simrun_worker *w, simrun_leap *leap, int place) {
    if (!SIMRUN_IN_BEATS && leap->held == place)
        return;
    simrun_point point = simrun_point_at(w, place);
    simrun_recall(w->x, point.x);
    simrun_recall(w->g, point.g);
    simrun_recall(w->r, point.r);
    leap->held = place;
}

// Moves the worker to where the density is to be evaluated.
SIMRUN_INLINE void simrun_take_off(const simrun_worker *w, simrun_leap *leap, real size) {
    simrun_go_to(w, leap, leap->from);
    simrun_kick(w, size / 2);
    simrun_drift(w, size);
}

// Follows simrun_arrive. The next leap starts here, unless it is aimed again.
SIMRUN_INLINE void simrun_land(const simrun_worker *w, simrun_leap *leap) {
    simrun_kick(w, leap->size / 2);
    leap->from = leap->held = leap->to;
    if (!SIMRUN_IN_BEATS && leap->goes_on)
        return;
    simrun_point point = simrun_point_at(w, leap->to);
    simrun_keep(point.x, w->x);
    simrun_keep(point.g, w->g);
    simrun_keep(point.r, w->r);
}

#endif
