// The narrow phase: finds where each pair touches now, and how short a substep it needs.
#ifndef SIMRUN_RIGID_SURVEY_H
#define SIMRUN_RIGID_SURVEY_H

#include <engine/world/rigid/impacts.h>
#include <engine/world/rigid/manifold.h>

#define SIMRUN_MOST_SUBSTEPS 1024

#define SIMRUN_CRUSHED                                                                             \
    "a body is crushed, by one that nothing moves or by one of thousands of times its mass; give " \
    "what presses on it a smaller mass, and a grip and a drive"

// Shares of the thinner body's size.
#define SIMRUN_SLOP 0.02
#define SIMRUN_POINT_SINKING 0.02 // the overlap that carries a load at one point
#define SIMRUN_EDGE_SINKING 0.005 // and at two, which must also keep a stack from buckling
#define SIMRUN_IMPACT_TRAVEL 0.25 // how far a pair closes in a substep
#define SIMRUN_BOUNCE_TRAVEL 0.02 // how early a bounce may come

// Whether a disc will only brush a corner of a body that nothing moves, as at the seam of a floor.
SIMRUN_INLINE bool simrun_brushes(const simrun_couple *c, Shape a, Shape b, simrun_patch patch,
                                  real slop) {
    if (a.is_disc == b.is_disc || (a.is_disc ? SIMRUN_OF(c, linear_b) : SIMRUN_OF(c, linear_a)) > 0)
        return false;
    real2 side = turn_back(patch.normal, a.is_disc ? b.axis : a.axis);
    real2 way = turn_back(c->of_a.velocity - c->of_b.velocity, patch.normal);
    real radii = a.radius + b.radius;
    return simrun_abs(side.x * side.y) > 1e-4 && way.x < 0 && simrun_load_of(c) == 0 &&
           (radii + patch.gap[0]) * simrun_abs(way.y) > (radii - slop) * sqrt(squared_length(way));
}

// Each load moves to the nearer of the new points.
SIMRUN_INLINE void simrun_update_manifold(const simrun_rigid *r, simrun_couple *c) {
    global const simrun_mover *first_mover = &r->work->movers[c->a];
    global const simrun_mover *second_mover = &r->work->movers[c->b];
    Shape a = simrun_shape_from(first_mover, first_mover);
    Shape b = simrun_shape_from(first_mover, second_mover);
    real slop = SIMRUN_SLOP * SIMRUN_OF(c, size);
    simrun_patch patch = simrun_find_patch(a, b, slop);
    if (simrun_brushes(c, a, b, patch, slop))
        patch.points = 0;
    real2 first = turn_back(patch.point[0], patch.normal);
    real2 second = turn_back(patch.point[1], patch.normal), push = 0;
    SIMRUN_BOTH_POINTS(k) {
        if (patch.points)
            push += simrun_abs(SIMRUN_OF(c, along[k]) - first.y) <=
                            simrun_abs(SIMRUN_OF(c, along[k]) - second.y)
                        ? (real2)(SIMRUN_OF(c, push[k]), 0)
                        : (real2)(0, SIMRUN_OF(c, push[k]));
    }
    SIMRUN_SET(c, along[0], first.y), SIMRUN_SET(c, along[1], second.y);
    SIMRUN_SET(c, push[0], push.x), SIMRUN_SET(c, push[1], push.y);
    SIMRUN_SET(c, rub, push.x + push.y > 0 ? SIMRUN_OF(c, rub) : 0);
    real2 offset = turn_back(b.centre, patch.normal);
    real2 acceleration = first_mover->acceleration - second_mover->acceleration;
    SIMRUN_SET(c, normal[0], patch.normal.x), SIMRUN_SET(c, normal[1], patch.normal.y);
    SIMRUN_SET(c, offset[0], offset.x), SIMRUN_SET(c, offset[1], offset.y);
    SIMRUN_SET(c, pull, SIMRUN_OF(c, grip) + simrun_abs(simrun_dot_2d(acceleration, patch.normal)));
    SIMRUN_SET(c, height, patch.gap[0] <= patch.gap[1] ? first.x : second.x);
    SIMRUN_SET(c, gap[0], patch.gap[0]), SIMRUN_SET(c, gap[1], patch.gap[1]);
    SIMRUN_SET(c, points, patch.points);
}

// A load that would give the pair `acceleration` sinks acceleration / omega^2 deep.
SIMRUN_INLINE real simrun_rate_for(const simrun_couple *c, real acceleration) {
    real sinking = SIMRUN_OF(c, points) == 2 ? SIMRUN_EDGE_SINKING : SIMRUN_POINT_SINKING;
    return sqrt(acceleration / (sinking * SIMRUN_OF(c, size))) / SIMRUN_STIFFNESS;
}

// A body that is squeezed between two that nothing moves would meet ever more force, so none counts
// beyond all the forces of the world.
SIMRUN_INLINE real simrun_rate_for_load(const simrun_rigid *r, const simrun_couple *c) {
    return simrun_rate_for(c, simrun_lesser(simrun_load_of(c), r->effort) *
                                  (SIMRUN_OF(c, linear_a) + SIMRUN_OF(c, linear_b)));
}

// A heavy body's load takes many substeps to build up, so it is foreseen. But only up to a limit,
// since a grain that lies on a crate does not carry it.
SIMRUN_INLINE real simrun_rate_for_efforts(const simrun_rigid *r, const simrun_couple *c) {
    global const simrun_mover *movers = r->work->movers;
    real borne = simrun_greater(movers[c->a].effort, movers[c->b].effort) *
                 (SIMRUN_OF(c, linear_a) + SIMRUN_OF(c, linear_b));
    return simrun_rate_for(c, simrun_lesser(borne, 128 * SIMRUN_OF(c, own_acceleration)));
}

SIMRUN_INLINE real simrun_rate_for_impact(const simrun_couple *c, real closing) {
    real travel = SIMRUN_OF(c, restitution) > 0 ? SIMRUN_BOUNCE_TRAVEL : SIMRUN_IMPACT_TRAVEL;
    return closing / (travel * SIMRUN_OF(c, size));
}

// Whether a piston may be pressing a body deep into itself, or into a fixture.
SIMRUN_INLINE bool simrun_is_crushed(const simrun_rigid *r, const simrun_couple *c, real gap,
                                     real closing) {
    return r->has_piston && (SIMRUN_OF(c, linear_a) == 0 || SIMRUN_OF(c, linear_b) == 0) &&
           closing > 0 && simrun_load_of(c) > 0 && gap < -2 * SIMRUN_DEEPEST * SIMRUN_OF(c, size);
}

// Of one lane's pairs.
typedef struct {
    real rate;   // the substeps per second that they need
    real impact; // m/s: the fastest that may come in the next substep, or 0
} simrun_needs;

SIMRUN_OUT_OF_LINE simrun_needs simrun_survey(simrun_rigid *r, real dt) {
    simrun_needs needs = {0};
    SIMRUN_SHARE(r, at, r->pairs) {
        simrun_couple c = simrun_couple_at(r, at);
        simrun_fetch_bodies(r, &c);
        simrun_update_manifold(r, &c);
        real gap = simrun_lesser(SIMRUN_OF(&c, gap[0]), SIMRUN_OF(&c, gap[1]));
        real closing = simrun_closing_of(&c), pull = SIMRUN_OF(&c, pull);
        if (!SIMRUN_OF(&c, points) || gap > 2 * r->h * (closing + r->h * pull))
            continue;
        if (gap <= 0)
            simrun_note_touch(r, &c);
        if (simrun_is_crushed(r, &c, gap, closing))
            r->failure = SIMRUN_CRUSHED;
        real for_load = simrun_rate_for_load(r, &c);
        if (for_load * dt > SIMRUN_MOST_SUBSTEPS)
            r->failure =
                "the forces on a contact need over 1,024 substeps; shorten the Scene's dt, "
                "or make the bodies thicker or more alike in mass";
        needs.rate = simrun_at_least(needs.rate, for_load);
        needs.rate = simrun_at_least(needs.rate, simrun_rate_for_efforts(r, &c));
        needs.rate = simrun_at_least(needs.rate, simrun_rate_for_impact(&c, closing));
        if (closing > r->h * simrun_greater(4 * pull, SIMRUN_OF(&c, own_acceleration) / 2) ||
            SIMRUN_OF(&c, restitution) > 0)
            needs.impact = simrun_at_least(needs.impact, closing);
    }
    return needs;
}

#endif
