// The impulses of one pair. The solver is Catto's soft step (Solver2D, 2024): in each substep an
// overlap acts as a stiff, damped spring, and after the move a rigid pass takes back the speed that
// the spring gave.
#ifndef SIMRUN_RIGID_CONTACTS_H
#define SIMRUN_RIGID_CONTACTS_H

#include <engine/world/rigid/state.h>

// The spring turns a quarter of its period in a substep, and has a damping ratio of 10.
#define SIMRUN_STIFFNESS (SIMRUN_PI / 2) // omega h
#define SIMRUN_DAMPING (20 + SIMRUN_STIFFNESS)
#define SIMRUN_SOFTNESS (1 / (1 + SIMRUN_STIFFNESS * SIMRUN_DAMPING))

// As a share of the thinner body's size. A deeper overlap is undone no faster.
#define SIMRUN_DEEPEST 0.25

// A pair that is being solved, with copies of its bodies' velocities.
typedef struct {
    global simrun_pair *pair;
    global simrun_manifold *manifold;
    global simrun_mover *a, *b;
    real2 velocity_a, velocity_b;
    real spin_a, spin_b;
    real linear_a, linear_b, angular_a, angular_b;
} simrun_couple;

// A direction in which an impulse acts on a, with its lever on each body in m.
typedef struct {
    real2 direction;
    real arm_a, arm_b;
} simrun_row;

SIMRUN_INLINE simrun_couple simrun_couple_at(const simrun_rigid *r, uint slot) {
    global simrun_pair *pair = simrun_pair_at(r, slot);
    global simrun_mover *a = &r->work->movers[slot / SIMRUN_PAIRS_EACH];
    global simrun_mover *b = &r->work->movers[pair->other];
    return (simrun_couple){pair,
                           &r->work->manifolds[slot],
                           a,
                           b,
                           a->body.velocity,
                           b->body.velocity,
                           a->body.spin,
                           b->body.spin,
                           a->linear,
                           b->linear,
                           a->angular,
                           b->angular};
}

// Other pairs of the colour may be reading a body that nothing moves.
SIMRUN_INLINE void simrun_store_couple(const simrun_couple *c) {
    if (c->linear_a > 0)
        c->a->body.velocity = c->velocity_a, c->a->body.spin = c->spin_a;
    if (c->linear_b > 0)
        c->b->body.velocity = c->velocity_b, c->b->body.spin = c->spin_b;
}

SIMRUN_INLINE simrun_row simrun_normal_row(const simrun_couple *c, int point) {
    real along = c->pair->along[point];
    return (simrun_row){c->manifold->normal, -along, c->manifold->offset.y - along};
}

SIMRUN_INLINE simrun_row simrun_tangent_row(const simrun_couple *c) {
    real height = c->manifold->height;
    return (simrun_row){perpendicular(c->manifold->normal), height, height - c->manifold->offset.x};
}

// In m/s, of a's surface past b's.
SIMRUN_INLINE real simrun_speed_along(const simrun_couple *c, simrun_row row) {
    return simrun_dot_2d(c->velocity_a - c->velocity_b, row.direction) + row.arm_a * c->spin_a -
           row.arm_b * c->spin_b;
}

// The speed that a unit impulse along one row gives along a parallel one, in 1 / kg.
SIMRUN_INLINE real simrun_mobility(const simrun_couple *c, simrun_row row, simrun_row other) {
    return c->linear_a + c->linear_b + c->angular_a * row.arm_a * other.arm_a +
           c->angular_b * row.arm_b * other.arm_b;
}

SIMRUN_INLINE void simrun_strike(simrun_couple *c, simrun_row row, real impulse) {
    c->velocity_a += c->linear_a * impulse * row.direction;
    c->velocity_b -= c->linear_b * impulse * row.direction;
    c->spin_a += c->angular_a * impulse * row.arm_a;
    c->spin_b -= c->angular_b * impulse * row.arm_b;
}

SIMRUN_INLINE real simrun_friction_of(const simrun_couple *c) {
    return sqrt(c->a->body.friction * c->b->body.friction);
}

SIMRUN_INLINE real simrun_restitution_of(const simrun_couple *c) {
    return simrun_greater(c->a->body.restitution, c->b->body.restitution);
}

SIMRUN_INLINE real simrun_size_of(const simrun_couple *c) {
    return simrun_lesser(c->a->size, c->b->size);
}

SIMRUN_INLINE real simrun_load_of(const simrun_couple *c) {
    return c->pair->push[0] + c->pair->push[1];
}

SIMRUN_INLINE void simrun_note_touch(const simrun_rigid *r, const simrun_couple *c) {
    if (c->pair->touched == r->step + 1)
        return;
    c->pair->touched = r->step + 1;
    simrun_count_up(&c->a->contacts);
    simrun_count_up(&c->b->contacts);
}

// Applies the last substep's loads, so that a pass has only their change to find.
SIMRUN_INLINE void simrun_warm_start(const simrun_rigid *r, simrun_couple *c) {
    for (int k = 0; k < c->manifold->points; k++)
        simrun_strike(c, simrun_normal_row(c, k), r->h * c->pair->push[k]);
    simrun_strike(c, simrun_tangent_row(c), r->h * c->pair->rub);
}

// A point that is still apart may close its gap in this substep, and no more.
SIMRUN_INLINE void simrun_solve_pair(const simrun_rigid *r, simrun_couple *c, bool is_soft) {
    global simrun_pair *pair = c->pair;
    real h = r->h, rate = 1 / h;
    for (int k = 0; k < c->manifold->points; k++) {
        simrun_row row = simrun_normal_row(c, k);
        real gap = c->manifold->gap[k], old = pair->push[k];
        // A point that has left, as over an edge, has another normal than the one that it pushed
        // along.
        if (!is_soft && gap > 0)
            continue;
        real softness = is_soft && gap <= 0 ? SIMRUN_SOFTNESS : 0;
        real depth = simrun_lesser(-gap, SIMRUN_DEEPEST * simrun_size_of(c));
        real allowed = gap > 0 ? gap : is_soft ? -SIMRUN_STIFFNESS / SIMRUN_DAMPING * depth : 0;
        real excess = simrun_speed_along(c, row) + allowed * rate;
        real push = (1 - softness) * (old - excess * rate / simrun_mobility(c, row, row));
        pair->push[k] = push = simrun_at_least(0, push);
        simrun_strike(c, row, h * (push - old));
    }
    real most = simrun_friction_of(c) * simrun_load_of(c), old = pair->rub;
    if (most == 0 && old == 0)
        return;
    simrun_row row = simrun_tangent_row(c);
    real rub = old - simrun_speed_along(c, row) * rate / simrun_mobility(c, row, row);
    pair->rub = rub = simrun_limited(rub, most);
    simrun_strike(c, row, h * (rub - old));
}

#endif
