// The rigid bodies near a point, for sensors. A world's Context is declared before this.
#ifndef SIMRUN_NEIGHBOURS_H
#define SIMRUN_NEIGHBOURS_H

#include <simrun/failure.h>
#include <simrun/physics/grid.h>

#ifdef SIMRUN_HOST

// The pilot that chooses the precision has no grid, and sees an agent as alone.
SIMRUN_INLINE Nearby bodies_near(Context *c, real2 point, real range) {
    return (Nearby){-1};
}

SIMRUN_INLINE bool next_body(Context *c, Nearby *nearby) {
    nearby->body = c->agent;
    return !nearby->simrun_last++;
}

#else

// Starts a search for the bodies whose shapes come within `range` m of the point.
SIMRUN_INLINE Nearby bodies_near(Context *c, real2 point, real range) {
    if (c->simrun_grid)
        return simrun_search(c->simrun_grid, point, range, 0);
    fail_run(c, "bodies_near serves only act and interact; elsewhere, loop over all the agents");
    return (Nearby){-1};
}

// Sets nearby->body to another of them, or returns false.
SIMRUN_INLINE bool next_body(Context *c, Nearby *nearby) {
    return c->simrun_grid && simrun_find_next(c->simrun_grid, nearby);
}

#endif

#endif
