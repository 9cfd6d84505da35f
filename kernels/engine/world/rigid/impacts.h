// Pairs that meet at speed collide at the start of the substep in which they would touch. Left to
// the solver, an impact would come back in the next warm start, and throw apart bodies that should
// not bounce.
//
// They collide in waves (Smith, Kaufman, Vouga, Tamstorf and Grinspun, 2012). All the points that
// are closing get their restitution together, and that may set others closing. So a symmetric blow
// stays symmetric, Newton's cradle works, and a restitution of 1 keeps the energy.
#ifndef SIMRUN_RIGID_IMPACTS_H
#define SIMRUN_RIGID_IMPACTS_H

#include <engine/world/rigid/contacts.h>

// Shares of the fastest impact in the world.
#define SIMRUN_NEGLIGIBLE_IMPACT 1e-3
#define SIMRUN_NEGLIGIBLE_BOUNCE 1e-4

// Whether a pair closes faster than a few substeps of its forces and its load could cause.
SIMRUN_INLINE bool simrun_is_sudden(const simrun_rigid *r, const simrun_couple *c, real closing) {
    return closing > 4 * r->h *
                         (SIMRUN_OF(c, pull) +
                          simrun_load_of(c) * (SIMRUN_OF(c, linear_a) + SIMRUN_OF(c, linear_b)));
}

// In m/s, at the faster point.
SIMRUN_INLINE real simrun_closing_of(const simrun_couple *c) {
    real closing = 0;
    SIMRUN_EACH_POINT(c, k) {
        closing = simrun_at_least(closing, -simrun_speed_along(c, simrun_normal_row(c, k)));
    }
    return closing;
}

// The speed in m/s under which a pair's impacts count as done. The floor, or the bodies' own
// forces, do as much in a part of a substep.
SIMRUN_INLINE real simrun_negligible(const simrun_rigid *r, const simrun_couple *c) {
    return simrun_greater(
        SIMRUN_NEGLIGIBLE_IMPACT * r->impact,
        r->h * simrun_greater(SIMRUN_OF(c, own_acceleration) / 4, SIMRUN_OF(c, grip) / 2));
}

// Sets the speed at which each point must part after this wave. One that rests without restitution
// takes part too, so that a chain of them stops as one. Returns whether any point calls for a wave.
SIMRUN_INLINE bool simrun_aim(const simrun_rigid *r, simrun_couple *c) {
    real h = r->h, pull = SIMRUN_OF(c, pull), restitution = SIMRUN_OF(c, restitution);
    real negligible = simrun_negligible(r, c);
    bool is_hit = false;
    SIMRUN_BOTH_POINTS(k) {
        real gap = SIMRUN_OF(c, gap[k]), closing = -simrun_speed_along(c, simrun_normal_row(c, k));
        real allowed = simrun_greater(gap, 0) / h;
        bool exists = k < SIMRUN_OF(c, points);
        bool bounces = exists && restitution > 0 && simrun_is_sudden(r, c, closing) &&
                       closing > SIMRUN_NEGLIGIBLE_BOUNCE * r->impact &&
                       gap < h * (closing + h * pull);
        bool stops = exists && closing - allowed > (restitution > 0 ? negligible : -negligible);
        SIMRUN_SET(c, parting[k], bounces ? restitution * closing : stops ? -allowed : -INFINITY);
        SIMRUN_SET(c, blow[k], 0);
        is_hit |=
            bounces || (stops && closing - allowed > 2 * negligible && closing > 4 * h * pull);
    }
    SIMRUN_SET(c, blow[2], 0);
    return is_hit;
}

// The impulses at two points that give each at least its `wanted` speed, and do not pull. They are
// found together, so that a box that lands flat rises flat.
SIMRUN_INLINE real2 simrun_share_blow(real2 wanted, real2 own, real mutual) {
    real determinant = own.x * own.y - mutual * mutual;
    real2 both = own.yx * wanted - mutual * wanted.yx;
    if (isfinite(wanted.x + wanted.y) && determinant > 1e-4 * own.x * own.y && both.x > 0 &&
        both.y > 0)
        return both / determinant;
    real2 alone = (real2)(simrun_at_least(0, wanted.x), simrun_at_least(0, wanted.y)) / own;
    return alone.x * alone.x * own.x >= alone.y * alone.y * own.y ? (real2)(alone.x, 0)
                                                                  : (real2)(0, alone.y);
}

SIMRUN_INLINE real simrun_parting_of(const simrun_couple *c) {
    return simrun_greater(SIMRUN_OF(c, parting[0]), SIMRUN_OF(c, parting[1]));
}

SIMRUN_INLINE real simrun_blow_of(const simrun_couple *c) {
    return SIMRUN_OF(c, blow[0]) + SIMRUN_OF(c, blow[1]);
}

// One pass of a wave along the normal. Returns whether it changed much.
SIMRUN_INLINE bool simrun_collide(const simrun_rigid *r, simrun_couple *c) {
    real2 parting = (real2)(SIMRUN_OF(c, parting[0]), SIMRUN_OF(c, parting[1]));
    simrun_row first = simrun_normal_row(c, 0), second = simrun_normal_row(c, 1);
    real2 own = (real2)(simrun_mobility(c, first, first), simrun_mobility(c, second, second));
    real mutual = simrun_mobility(c, first, second);
    real2 old = (real2)(SIMRUN_OF(c, blow[0]), SIMRUN_OF(c, blow[1]));
    real2 speed = (real2)(simrun_speed_along(c, first), simrun_speed_along(c, second));
    // What overshoots at two points would tilt a box, and set a tall stack swaying.
    real haste = SIMRUN_OF(c, points) == 1 ? r->haste : 1;
    real2 blow =
        simrun_share_blow(haste * (parting - speed) + own * old + mutual * old.yx, own, mutual);
    SIMRUN_SET(c, blow[0], blow.x), SIMRUN_SET(c, blow[1], blow.y);
    simrun_strike(c, first, blow.x - old.x);
    simrun_strike(c, second, blow.y - old.y);
    real2 change = own * (blow - old) + mutual * (blow - old).yx;
    real least =
        simrun_parting_of(c) > 0 ? SIMRUN_NEGLIGIBLE_BOUNCE * r->impact : simrun_negligible(r, c);
    return squared_length(change) > least * least;
}

// Coulomb's friction against the slip that a wave leaves. Coming after it, it cannot add energy.
SIMRUN_INLINE bool simrun_graze(const simrun_rigid *r, simrun_couple *c) {
    real blow = simrun_blow_of(c), old = SIMRUN_OF(c, blow[2]);
    simrun_note_touch(r, c);
    simrun_row row = simrun_tangent_row(c);
    real mobility = simrun_mobility(c, row, row);
    real rub =
        simrun_limited(old - simrun_speed_along(c, row) / mobility, SIMRUN_OF(c, friction) * blow);
    SIMRUN_SET(c, blow[2], rub);
    simrun_strike(c, row, rub - old);
    return simrun_abs(rub - old) * mobility > simrun_negligible(r, c);
}

#endif
