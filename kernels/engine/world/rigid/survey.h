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
SIMRUN_INLINE bool simrun_brushes(const simrun_couple *c, simrun_patch patch, real slop) {
    Shape a = c->a->body.shape, b = c->b->body.shape;
    if (a.is_disc == b.is_disc || (a.is_disc ? c->linear_b : c->linear_a) > 0)
        return false;
    real2 side = turn_back(patch.normal, a.is_disc ? b.axis : a.axis);
    real2 way = turn_back(c->velocity_a - c->velocity_b, patch.normal);
    real radii = a.radius + b.radius;
    return simrun_abs(side.x * side.y) > 1e-4 && way.x < 0 && simrun_load_of(c) == 0 &&
           (radii + patch.gap[0]) * simrun_abs(way.y) > (radii - slop) * sqrt(squared_length(way));
}

// Each load moves to the nearer of the new points.
SIMRUN_INLINE void simrun_update_manifold(const simrun_couple *c) {
    global simrun_manifold *manifold = c->manifold;
    global simrun_pair *pair = c->pair;
    Shape b = simrun_shape_from(c->a, c->b);
    simrun_patch patch =
        simrun_find_patch(simrun_shape_from(c->a, c->a), b, SIMRUN_SLOP * simrun_size_of(c));
    if (simrun_brushes(c, patch, SIMRUN_SLOP * simrun_size_of(c)))
        patch.points = 0;
    real2 first = turn_back(patch.point[0], patch.normal);
    real2 second = turn_back(patch.point[1], patch.normal), push = 0;
    for (int k = 0; k < 2 && patch.points; k++)
        push += simrun_abs(pair->along[k] - first.y) <= simrun_abs(pair->along[k] - second.y)
                    ? (real2)(pair->push[k], 0)
                    : (real2)(0, pair->push[k]);
    pair->along[0] = first.y, pair->along[1] = second.y;
    pair->push[0] = push.x, pair->push[1] = push.y;
    pair->rub = push.x + push.y > 0 ? pair->rub : 0;
    manifold->normal = patch.normal;
    manifold->offset = turn_back(b.centre, patch.normal);
    manifold->height = patch.gap[0] <= patch.gap[1] ? first.x : second.x;
    manifold->gap[0] = patch.gap[0], manifold->gap[1] = patch.gap[1];
    manifold->points = patch.points;
}

// A load that would give the pair `acceleration` sinks acceleration / omega^2 deep.
SIMRUN_INLINE real simrun_rate_for(const simrun_couple *c, real acceleration) {
    real sinking = c->manifold->points == 2 ? SIMRUN_EDGE_SINKING : SIMRUN_POINT_SINKING;
    return sqrt(acceleration / (sinking * simrun_size_of(c))) / SIMRUN_STIFFNESS;
}

// A body that is squeezed between two that nothing moves would meet ever more force, so none counts
// beyond all the forces of the world.
SIMRUN_INLINE real simrun_rate_for_load(const simrun_rigid *r, const simrun_couple *c) {
    return simrun_rate_for(c, simrun_lesser(simrun_load_of(c), r->effort) *
                                  (c->linear_a + c->linear_b));
}

// A heavy body's load takes many substeps to build up, so it is foreseen. But only up to a limit,
// since a grain that lies on a crate does not carry it.
SIMRUN_INLINE real simrun_rate_for_efforts(const simrun_couple *c) {
    real borne = simrun_greater(c->a->effort, c->b->effort) * (c->linear_a + c->linear_b);
    return simrun_rate_for(c, simrun_lesser(borne, 128 * simrun_own_acceleration(c)));
}

SIMRUN_INLINE real simrun_rate_for_impact(const simrun_couple *c, real closing) {
    real travel = simrun_restitution_of(c) > 0 ? SIMRUN_BOUNCE_TRAVEL : SIMRUN_IMPACT_TRAVEL;
    return closing / (travel * simrun_size_of(c));
}

// Whether a piston may be pressing a body deep into itself, or into a fixture.
SIMRUN_INLINE bool simrun_is_crushed(const simrun_rigid *r, const simrun_couple *c, real gap,
                                     real closing) {
    return r->has_piston && (c->linear_a == 0 || c->linear_b == 0) && closing > 0 &&
           simrun_load_of(c) > 0 && gap < -2 * SIMRUN_DEEPEST * simrun_size_of(c);
}

// Of one lane's pairs.
typedef struct {
    real rate;   // the substeps per second that they need
    real impact; // m/s: the fastest that may come in the next substep, or 0
} simrun_needs;

SIMRUN_OUT_OF_LINE simrun_needs simrun_survey(simrun_rigid *r, real dt) {
    simrun_needs needs = {0};
    SIMRUN_SHARE(r, at, r->pairs) {
        simrun_couple c = simrun_couple_at(r, r->work->order[at]);
        simrun_update_manifold(&c);
        real gap = simrun_lesser(c.manifold->gap[0], c.manifold->gap[1]);
        real closing = simrun_closing_of(&c), pull = simrun_pull_of(&c);
        if (!c.manifold->points || gap > 2 * r->h * (closing + r->h * pull))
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
        needs.rate = simrun_at_least(needs.rate, simrun_rate_for_efforts(&c));
        needs.rate = simrun_at_least(needs.rate, simrun_rate_for_impact(&c, closing));
        if (closing > r->h * simrun_greater(4 * pull, simrun_own_acceleration(&c) / 2) ||
            simrun_restitution_of(&c) > 0)
            needs.impact = simrun_at_least(needs.impact, closing);
    }
    return needs;
}

#endif
