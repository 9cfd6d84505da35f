// Pairs that meet at speed collide one at a time, at the start of the substep in which they would
// touch, and round after round until none does. No such collision adds energy. Left to the solver,
// an impact would come back in the next warm start, and throw apart bodies that should not bounce.
#ifndef SIMRUN_RIGID_IMPACTS_H
#define SIMRUN_RIGID_IMPACTS_H

#include <engine/world/rigid/contacts.h>

// The most, in m/s^2, that the bodies' own forces do to close a pair.
SIMRUN_INLINE real simrun_pull_of(const simrun_couple *c) {
    return c->linear_a * c->a->body.grip + c->linear_b * c->b->body.grip +
           simrun_abs(simrun_dot_2d(c->a->acceleration - c->b->acceleration, c->manifold->normal));
}

// Whether a pair closes faster than a few substeps of its forces and its load could cause.
SIMRUN_INLINE bool simrun_is_sudden(const simrun_rigid *r, const simrun_couple *c, real closing) {
    return closing >
           4 * r->h * (simrun_pull_of(c) + simrun_load_of(c) * (c->linear_a + c->linear_b));
}

// In m/s, at the faster point.
SIMRUN_INLINE real simrun_closing_of(const simrun_couple *c) {
    real closing = 0;
    for (int k = 0; k < c->manifold->points; k++)
        closing = simrun_at_least(closing, -simrun_speed_along(c, simrun_normal_row(c, k)));
    return closing;
}

// The speed in m/s that an impact adds to a point's parting, or 0 if it has none.
SIMRUN_INLINE real simrun_rebound(const simrun_rigid *r, const simrun_couple *c, int point) {
    real h = r->h, gap = c->manifold->gap[point], pull = simrun_pull_of(c);
    real closing = -simrun_speed_along(c, simrun_normal_row(c, point));
    if (point >= c->manifold->points || !(closing > 4 * h * pull && gap < h * (closing + h * pull)))
        return 0;
    if (simrun_restitution_of(c) > 0 && simrun_is_sudden(r, c, closing))
        return (1 + simrun_restitution_of(c)) * closing;
    real excess = closing - simrun_greater(gap, 0) / h;
    return excess > r->negligible ? excess : 0;
}

// Newton's impact along the normal, then Coulomb's friction against the slip that remains. Returns
// whether there was one.
SIMRUN_INLINE bool simrun_collide(const simrun_rigid *r, simrun_couple *c) {
    real2 wanted = (real2)(simrun_rebound(r, c, 0), simrun_rebound(r, c, 1));
    if (wanted.x + wanted.y == 0)
        return false;
    simrun_row first = simrun_normal_row(c, 0), second = simrun_normal_row(c, 1);
    real2 own = (real2)(simrun_mobility(c, first, first), simrun_mobility(c, second, second));

    // Two points act as one if both would push, so that a box that lands flat rises flat.
    real mutual = simrun_mobility(c, first, second);
    real determinant = own.x * own.y - mutual * mutual;
    real2 both = own.yx * wanted - mutual * wanted.yx;
    bool are_both =
        wanted.x * wanted.y > 0 && determinant > 1e-4 * own.x * own.y && both.x > 0 && both.y > 0;
    real2 push = are_both               ? both / determinant
                 : wanted.x >= wanted.y ? (real2)(wanted.x / own.x, 0)
                                        : (real2)(0, wanted.y / own.y);
    simrun_strike(c, first, push.x);
    simrun_strike(c, second, push.y);
    simrun_row row = simrun_tangent_row(c);
    real rub = -simrun_speed_along(c, row) / simrun_mobility(c, row, row);
    simrun_strike(c, row, simrun_limited(rub, simrun_friction_of(c) * (push.x + push.y)));
    simrun_note_touch(r, c);
    return true;
}

#endif
