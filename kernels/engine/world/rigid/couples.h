// A pair as the solver sees it: its place in a bundle, and copies of its bodies' speeds.
#ifndef SIMRUN_RIGID_COUPLES_H
#define SIMRUN_RIGID_COUPLES_H

#include <engine/world/rigid/state.h>

typedef struct {
    global simrun_bundle *bundle;
    uint place;
    uint a, b; // the rest comes with simrun_fetch_bodies
    simrun_speed of_a, of_b;
    real linear_a, linear_b, angular_a, angular_b;
} simrun_couple;

#define SIMRUN_OF(c, field) ((c)->bundle->field[(c)->place])

SIMRUN_INLINE simrun_couple simrun_couple_at(const simrun_rigid *r, uint at) {
    return (simrun_couple){&r->work->bundles[at / SIMRUN_BUNDLE], at % SIMRUN_BUNDLE};
}

SIMRUN_INLINE void simrun_fetch_bodies(const simrun_rigid *r, simrun_couple *c) {
    c->a = (uint)SIMRUN_OF(c, slot) / SIMRUN_PAIRS_EACH, c->b = SIMRUN_OF(c, other);
    c->of_a = r->busy->speeds[c->a], c->of_b = r->busy->speeds[c->b];
    c->linear_a = SIMRUN_OF(c, linear_a), c->angular_a = SIMRUN_OF(c, angular_a);
    c->linear_b = SIMRUN_OF(c, linear_b), c->angular_b = SIMRUN_OF(c, angular_b);
}

// Other pairs of the colour may be reading a body that nothing moves.
SIMRUN_INLINE void simrun_store_bodies(const simrun_rigid *r, const simrun_couple *c) {
    if (c->linear_a > 0)
        r->busy->speeds[c->a] = c->of_a;
    if (c->linear_b > 0)
        r->busy->speeds[c->b] = c->of_b;
}

SIMRUN_INLINE real2 simrun_normal_of(const simrun_couple *c) {
    return (real2)(SIMRUN_OF(c, normal[0]), SIMRUN_OF(c, normal[1]));
}

// Makes the pair in `slot` the solver's number `at`.
SIMRUN_INLINE void simrun_take_up_pair(const simrun_rigid *r, int slot, uint at) {
    const simrun_couple couple = simrun_couple_at(r, at), *c = &couple;
    simrun_pair pair = *simrun_pair_at(r, slot);
    global const simrun_mover *a = &r->work->movers[slot / SIMRUN_PAIRS_EACH];
    global const simrun_mover *b = &r->work->movers[pair.other];
    SIMRUN_OF(c, slot) = slot;
    SIMRUN_OF(c, other) = pair.other;
    SIMRUN_OF(c, touched) = pair.touched;
    SIMRUN_OF(c, along[0]) = pair.along[0], SIMRUN_OF(c, along[1]) = pair.along[1];
    SIMRUN_OF(c, push[0]) = pair.push[0], SIMRUN_OF(c, push[1]) = pair.push[1];
    SIMRUN_OF(c, rub) = pair.rub;
    SIMRUN_OF(c, linear_a) = a->linear, SIMRUN_OF(c, angular_a) = a->angular;
    SIMRUN_OF(c, linear_b) = b->linear, SIMRUN_OF(c, angular_b) = b->angular;
    SIMRUN_OF(c, friction) = sqrt(a->body.friction * b->body.friction);
    SIMRUN_OF(c, restitution) = simrun_greater(a->body.restitution, b->body.restitution);
    SIMRUN_OF(c, size) = simrun_lesser(a->size, b->size);
    SIMRUN_OF(c, grip) = a->linear * a->body.grip + b->linear * b->body.grip;
    SIMRUN_OF(c, own_acceleration) = simrun_greater(a->linear * a->effort, b->linear * b->effort);
}

// For the same list as before. Returns whether a body has gained or lost its mass, which calls for
// other colours.
SIMRUN_OUT_OF_LINE bool simrun_take_up_again(const simrun_rigid *r) {
    bool has_changed = false;
    SIMRUN_SHARE(r, at, r->pairs) {
        const simrun_couple couple = simrun_couple_at(r, at), *c = &couple;
        bool a_moved = SIMRUN_OF(c, linear_a) > 0, b_moved = SIMRUN_OF(c, linear_b) > 0;
        simrun_take_up_pair(r, SIMRUN_OF(c, slot), at);
        has_changed |=
            a_moved != (SIMRUN_OF(c, linear_a) > 0) || b_moved != (SIMRUN_OF(c, linear_b) > 0);
    }
    return has_changed;
}

SIMRUN_OUT_OF_LINE void simrun_put_back_pairs(const simrun_rigid *r) {
    SIMRUN_SHARE(r, at, r->pairs) {
        const simrun_couple couple = simrun_couple_at(r, at), *c = &couple;
        *simrun_pair_at(r, SIMRUN_OF(c, slot)) =
            (simrun_pair){SIMRUN_OF(c, other),
                          SIMRUN_OF(c, touched),
                          {SIMRUN_OF(c, along[0]), SIMRUN_OF(c, along[1])},
                          {SIMRUN_OF(c, push[0]), SIMRUN_OF(c, push[1])},
                          SIMRUN_OF(c, rub)};
    }
}

#endif
