// The impulses of one pair. The solver is Catto's soft step (Solver2D, 2024): in each substep an
// overlap acts as a stiff, damped spring, and after the move a rigid pass takes back the speed that
// the spring gave.
#ifndef SIMRUN_RIGID_CONTACTS_H
#define SIMRUN_RIGID_CONTACTS_H

#include <engine/world/rigid/couples.h>

// The spring turns a quarter of its period in a substep, and has a damping ratio of 10.
#define SIMRUN_STIFFNESS (SIMRUN_PI / 2) // omega h
#define SIMRUN_DAMPING (20 + SIMRUN_STIFFNESS)
#define SIMRUN_SOFTNESS (1 / (1 + SIMRUN_STIFFNESS * SIMRUN_DAMPING))

// As a share of the thinner body's size. A deeper overlap is undone no faster.
#define SIMRUN_DEEPEST 0.25

// A direction in which an impulse acts on a, with its lever on each body in m.
typedef struct {
    real2 direction;
    real arm_a, arm_b;
} simrun_row;

SIMRUN_INLINE simrun_row simrun_normal_row(const simrun_couple *c, int point) {
    real along = SIMRUN_OF(c, along[point]);
    return (simrun_row){simrun_normal_of(c), -along, SIMRUN_OF(c, offset[1]) - along};
}

SIMRUN_INLINE simrun_row simrun_tangent_row(const simrun_couple *c) {
    real height = SIMRUN_OF(c, height);
    return (simrun_row){perpendicular(simrun_normal_of(c)), height,
                        height - SIMRUN_OF(c, offset[0])};
}

// In m/s, of a's surface past b's.
SIMRUN_INLINE real simrun_speed_along(const simrun_couple *c, simrun_row row) {
    return simrun_dot_2d(c->of_a.velocity - c->of_b.velocity, row.direction) +
           row.arm_a * c->of_a.spin - row.arm_b * c->of_b.spin;
}

// The speed that a unit impulse along one row gives along a parallel one, in 1 / kg.
SIMRUN_INLINE real simrun_mobility(const simrun_couple *c, simrun_row row, simrun_row other) {
    return SIMRUN_OF(c, linear_a) + SIMRUN_OF(c, linear_b) +
           SIMRUN_OF(c, angular_a) * row.arm_a * other.arm_a +
           SIMRUN_OF(c, angular_b) * row.arm_b * other.arm_b;
}

SIMRUN_INLINE void simrun_strike(simrun_couple *c, simrun_row row, real impulse) {
    c->of_a.velocity += SIMRUN_OF(c, linear_a) * impulse * row.direction;
    c->of_b.velocity -= SIMRUN_OF(c, linear_b) * impulse * row.direction;
    c->of_a.spin += SIMRUN_OF(c, angular_a) * impulse * row.arm_a;
    c->of_b.spin -= SIMRUN_OF(c, angular_b) * impulse * row.arm_b;
}

SIMRUN_INLINE real simrun_load_of(const simrun_couple *c) {
    return SIMRUN_OF(c, push[0]) + SIMRUN_OF(c, push[1]);
}

SIMRUN_INLINE void simrun_note_touch(const simrun_rigid *r, simrun_couple *c) {
    if (SIMRUN_OF(c, touched) == r->step + 1)
        return;
    SIMRUN_SET(c, touched, r->step + 1);
    simrun_count_up(&r->work->movers[c->a].contacts);
    simrun_count_up(&r->work->movers[c->b].contacts);
}

// Applies the last substep's loads, so that a pass has only their change to find.
SIMRUN_INLINE void simrun_warm_start(const simrun_rigid *r, simrun_couple *c) {
    SIMRUN_EACH_POINT(c, k) {
        simrun_strike(c, simrun_normal_row(c, k), r->h * SIMRUN_OF(c, push[k]));
    }
    simrun_strike(c, simrun_tangent_row(c), r->h * SIMRUN_OF(c, rub));
}

// A point that is still apart may close its gap in this substep, and no more.
SIMRUN_INLINE void simrun_solve_pair(const simrun_rigid *r, simrun_couple *c, bool is_soft) {
    real h = r->h, rate = 1 / h;
    SIMRUN_EACH_POINT(c, k) {
        simrun_row row = simrun_normal_row(c, k);
        real gap = SIMRUN_OF(c, gap[k]), old = SIMRUN_OF(c, push[k]);
        // A point that has left, as over an edge, has another normal than the one that it pushed
        // along.
        if (!is_soft && gap > 0)
            continue;
        real softness = is_soft && gap <= 0 ? SIMRUN_SOFTNESS : 0;
        real depth = simrun_lesser(-gap, SIMRUN_DEEPEST * SIMRUN_OF(c, size));
        real allowed = gap > 0 ? gap : is_soft ? -SIMRUN_STIFFNESS / SIMRUN_DAMPING * depth : 0;
        real excess = simrun_speed_along(c, row) + allowed * rate;
        real push = (1 - softness) * (old - excess * rate / simrun_mobility(c, row, row));
        push = SIMRUN_SET(c, push[k], simrun_at_least(0, push));
        simrun_strike(c, row, h * (push - old));
    }
    real most = SIMRUN_OF(c, friction) * simrun_load_of(c), old = SIMRUN_OF(c, rub);
    if (most == 0 && old == 0)
        return;
    simrun_row row = simrun_tangent_row(c);
    real rub = old - simrun_speed_along(c, row) * rate / simrun_mobility(c, row, row);
    rub = SIMRUN_SET(c, rub, simrun_limited(rub, most));
    simrun_strike(c, row, h * (rub - old));
}

#endif
