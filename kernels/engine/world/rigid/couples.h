// A pair as the solver sees it: its place in a bundle, and copies of its facts and its bodies'
// speeds.
#ifndef SIMRUN_RIGID_COUPLES_H
#define SIMRUN_RIGID_COUPLES_H

#include <engine/world/rigid/state.h>

typedef struct {
    global simrun_bundle *bundle;
    uint place;
    simrun_facts facts;
    uint a, b; // the rest comes with simrun_fetch_bodies
    simrun_speed of_a, of_b;
} simrun_couple;

#define SIMRUN_OF(c, field) ((c)->facts.field)
#define SIMRUN_SET(c, field, value) ((c)->bundle->field[(c)->place] = (c)->facts.field = (value))

#define SIMRUN_BOTH_POINTS(k) _Pragma("unroll") for (int k = 0; k < 2; k++)
#define SIMRUN_EACH_POINT(c, k) SIMRUN_BOTH_POINTS(k) if (k < SIMRUN_OF(c, points))

// All the facts that are used are loaded here, so that a lane waits for memory only once.
SIMRUN_INLINE simrun_couple simrun_couple_at(const simrun_rigid *r, uint at) {
    global simrun_bundle *from = &r->work->bundles[at / SIMRUN_BUNDLE];
    uint i = at % SIMRUN_BUNDLE;
    simrun_couple c = {from,
                       i,
                       {from->slot[i],
                        from->other[i],
                        from->touched[i],
                        {from->along[0][i], from->along[1][i]},
                        {from->push[0][i], from->push[1][i]},
                        from->rub[i],
                        from->linear_a[i],
                        from->linear_b[i],
                        from->angular_a[i],
                        from->angular_b[i],
                        from->friction[i],
                        from->restitution[i],
                        from->size[i],
                        from->grip[i],
                        from->own_acceleration[i],
                        from->points[i],
                        {from->normal[0][i], from->normal[1][i]},
                        {from->offset[0][i], from->offset[1][i]},
                        from->height[i],
                        {from->gap[0][i], from->gap[1][i]},
                        from->pull[i],
                        {from->parting[0][i], from->parting[1][i]},
                        {from->blow[0][i], from->blow[1][i], from->blow[2][i]}}};
#ifdef __NV_CL_C_VERSION // which would move each load down to its use
    __asm__ volatile("" ::: "memory");
#endif
    return c;
}

SIMRUN_INLINE void simrun_fetch_bodies(const simrun_rigid *r, simrun_couple *c) {
    c->a = (uint)SIMRUN_OF(c, slot) / SIMRUN_PAIRS_EACH, c->b = SIMRUN_OF(c, other);
    c->of_a = r->busy->speeds[c->a], c->of_b = r->busy->speeds[c->b];
}

// Other pairs of the colour may be reading a body that nothing moves.
SIMRUN_INLINE void simrun_store_bodies(const simrun_rigid *r, const simrun_couple *c) {
    if (SIMRUN_OF(c, linear_a) > 0)
        r->busy->speeds[c->a] = c->of_a;
    if (SIMRUN_OF(c, linear_b) > 0)
        r->busy->speeds[c->b] = c->of_b;
}

SIMRUN_INLINE real2 simrun_normal_of(const simrun_couple *c) {
    return (real2)(SIMRUN_OF(c, normal[0]), SIMRUN_OF(c, normal[1]));
}

// Makes the pair in `slot` the solver's number `at`.
SIMRUN_INLINE void simrun_take_up_pair(const simrun_rigid *r, int slot, uint at) {
    simrun_couple couple = {&r->work->bundles[at / SIMRUN_BUNDLE], at % SIMRUN_BUNDLE},
                  *c = &couple;
    simrun_pair pair = *simrun_pair_at(r, slot);
    global const simrun_mover *a = &r->work->movers[slot / SIMRUN_PAIRS_EACH];
    global const simrun_mover *b = &r->work->movers[pair.other];
    SIMRUN_SET(c, slot, slot);
    SIMRUN_SET(c, other, pair.other);
    SIMRUN_SET(c, touched, pair.touched);
    SIMRUN_SET(c, along[0], pair.along[0]), SIMRUN_SET(c, along[1], pair.along[1]);
    SIMRUN_SET(c, push[0], pair.push[0]), SIMRUN_SET(c, push[1], pair.push[1]);
    SIMRUN_SET(c, rub, pair.rub);
    SIMRUN_SET(c, linear_a, a->linear), SIMRUN_SET(c, angular_a, a->angular);
    SIMRUN_SET(c, linear_b, b->linear), SIMRUN_SET(c, angular_b, b->angular);
    SIMRUN_SET(c, friction, sqrt(a->body.friction * b->body.friction));
    SIMRUN_SET(c, restitution, simrun_greater(a->body.restitution, b->body.restitution));
    SIMRUN_SET(c, size, simrun_lesser(a->size, b->size));
    SIMRUN_SET(c, grip, a->linear * a->body.grip + b->linear * b->body.grip);
    SIMRUN_SET(c, own_acceleration, simrun_greater(a->linear * a->effort, b->linear * b->effort));
}

// For the same list as before. Returns whether a body has gained or lost its mass, which calls for
// other colours.
SIMRUN_OUT_OF_LINE bool simrun_take_up_again(const simrun_rigid *r) {
    bool has_changed = false;
    SIMRUN_SHARE(r, at, r->pairs) {
        simrun_couple couple = simrun_couple_at(r, at), *c = &couple;
        bool a_moved = SIMRUN_OF(c, linear_a) > 0, b_moved = SIMRUN_OF(c, linear_b) > 0;
        simrun_take_up_pair(r, SIMRUN_OF(c, slot), at);
        couple = simrun_couple_at(r, at);
        has_changed |=
            a_moved != (SIMRUN_OF(c, linear_a) > 0) || b_moved != (SIMRUN_OF(c, linear_b) > 0);
    }
    return has_changed;
}

SIMRUN_OUT_OF_LINE void simrun_put_back_pairs(const simrun_rigid *r) {
    SIMRUN_SHARE(r, at, r->pairs) {
        simrun_couple couple = simrun_couple_at(r, at), *c = &couple;
        *simrun_pair_at(r, SIMRUN_OF(c, slot)) =
            (simrun_pair){SIMRUN_OF(c, other),
                          SIMRUN_OF(c, touched),
                          {SIMRUN_OF(c, along[0]), SIMRUN_OF(c, along[1])},
                          {SIMRUN_OF(c, push[0]), SIMRUN_OF(c, push[1])},
                          SIMRUN_OF(c, rub)};
    }
}

#endif
