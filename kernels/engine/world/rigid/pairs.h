// The broad phase: lists the pairs of bodies that may touch before the next listing.
#ifndef SIMRUN_RIGID_PAIRS_H
#define SIMRUN_RIGID_PAIRS_H

#include <engine/world/rigid/state.h>

// With no more bodies than this, every search looks at them all.
#define SIMRUN_FEW_BODIES 24

SIMRUN_OUT_OF_LINE void simrun_place_bodies(const simrun_rigid *r) {
    global simrun_grid *grid = &r->work->grid;
    SIMRUN_SHARE(r, i, SIMRUN_BODIES) {
        global const simrun_mover *mover = &r->work->movers[i];
        Shape shape = mover->body.shape;
        shape.centre += mover->moved;
        int level = simrun_level_of(shape);
        *simrun_place_of(grid, i) =
            (simrun_place){shape, level, simrun_cell_of(shape.centre.x, level),
                           simrun_cell_of(shape.centre.y, level)};
    }
    if (r->lane == 0) {
        grid->bodies = SIMRUN_BODIES;
        grid->levels = SIMRUN_BODIES <= SIMRUN_FEW_BODIES ? SIMRUN_SCAN : 0;
    }
}

SIMRUN_OUT_OF_LINE void simrun_link_bodies(const simrun_rigid *r) {
    global simrun_grid *grid = &r->work->grid;
    uint levels = 0;
    SIMRUN_SHARE(r, i, SIMRUN_BODIES) {
        global simrun_place *place = simrun_place_of(grid, i);
        uint bucket = simrun_bucket_of(grid, place->level, place->x, place->y);
        place->next = simrun_exchange(&simrun_bucket(grid, bucket), i + 1);
        levels |= 1u << place->level;
    }
    simrun_set_bits(&grid->levels, levels);
}

SIMRUN_INLINE void simrun_fill_grid(const simrun_rigid *r) {
    simrun_place_bodies(r);
    simrun_regroup();
#if SIMRUN_BODIES > SIMRUN_FEW_BODIES
    simrun_link_bodies(r);
    simrun_regroup();
#endif
}

// Few larger bodies can touch one body. Equals take turns, so that each keeps about half.
SIMRUN_INLINE bool simrun_keeps_pair(int a, real bound_a, int b, real bound_b) {
    return bound_a != bound_b ? bound_a < bound_b : a != b && ((a + b) & 1) == (a < b);
}

// A body's candidates, in the order of the gaps that they would have after a substep.
typedef struct {
    int count;
    struct {
        real gap;
        int other;
    } items[SIMRUN_PAIRS_EACH + 1]; // the last is the nearest that found no slot
} simrun_shortlist;

SIMRUN_INLINE void simrun_offer(simrun_shortlist *list, int other, real gap) {
    int at = list->count;
    if (at > SIMRUN_PAIRS_EACH && gap >= list->items[--at].gap)
        return;
    list->count = at + 1;
    for (; at > 0 && gap < list->items[at - 1].gap; at--)
        list->items[at] = list->items[at - 1];
    list->items[at].gap = gap, list->items[at].other = other;
}

SIMRUN_INLINE void simrun_gather(const simrun_rigid *r, int i, real margin,
                                 simrun_shortlist *list) {
    global simrun_grid *grid = &r->work->grid;
    global const simrun_mover *a = &r->work->movers[i];
    global const simrun_place *place = simrun_place_of(grid, i);
    Shape own = simrun_shape_from(a, a);
    real bound = simrun_bound(own);
    real2 at = place->shape.centre;
    real rounding = 2 * REAL_EPSILON * (simrun_abs(at.x) + simrun_abs(at.y));
    Nearby near = simrun_search(grid, at, bound + margin + rounding, place->level);
    while (simrun_find_next(grid, &near)) {
        global const simrun_mover *b = &r->work->movers[near.body];
        Shape other = simrun_shape_from(a, b);
        if (a->linear + b->linear == 0 ||
            !simrun_keeps_pair(i, bound, near.body, simrun_bound(other)))
            continue;
        Contact contact = find_contact(own, other);
        SIMRUN_BUSY const simrun_speed *speeds = r->busy->speeds;
        real parting =
            simrun_dot_2d(speeds[i].velocity - speeds[near.body].velocity, contact.normal);
        if (contact.gap < margin)
            simrun_offer(list, near.body, contact.gap + r->h * simrun_lesser(parting, 0));
    }
}

// A pair that stays keeps its slot and its loads, unless the last pair moves into a freed slot.
// Returns whether any pair came or went.
SIMRUN_INLINE bool simrun_renew_pairs(global simrun_loads *loads, simrun_shortlist *list) {
    int count = loads->pair_count, wanted = min(list->count, (int)SIMRUN_PAIRS_EACH);
    for (int k = count - 1; k >= 0; k--) {
        int at = 0;
        while (at < wanted && list->items[at].other != loads->pairs[k].other)
            at++;
        if (at < wanted)
            list->items[at].other = -1;
        else
            loads->pairs[k] = loads->pairs[--count];
    }
    bool has_changed = count != loads->pair_count || count != wanted;
    for (int at = 0; at < wanted; at++)
        if (list->items[at].other >= 0)
            loads->pairs[count++] = (simrun_pair){list->items[at].other};
    loads->pair_count = count;
    return has_changed;
}

enum { SIMRUN_SAME_LIST, SIMRUN_NEW_LIST, SIMRUN_CUT_LIST }; // in the last, some found no slot

// Lists the pairs whose gap is under `margin` m.
SIMRUN_OUT_OF_LINE uint simrun_list_pairs(simrun_rigid *r, real margin) {
    bool has_changed = false, is_cut = false;
    SIMRUN_SHARE(r, i, SIMRUN_BODIES) {
        simrun_shortlist list;
        list.count = 0;
        simrun_gather(r, i, margin, &list);
        has_changed |= simrun_renew_pairs(&r->memory->loads[i], &list);
        if (list.count <= SIMRUN_PAIRS_EACH)
            continue;
        is_cut = true;
        global const simrun_mover *a = &r->work->movers[i];
        global const simrun_mover *b = &r->work->movers[list.items[SIMRUN_PAIRS_EACH].other];
        if (shapes_overlap(simrun_shape_from(a, a), simrun_shape_from(a, b)))
            r->failure = "a body touches more than 12 others of its size or larger; "
                         "place the bodies apart in reset, as place_apart does";
    }
    return is_cut ? SIMRUN_CUT_LIST : has_changed ? SIMRUN_NEW_LIST : SIMRUN_SAME_LIST;
}

#endif
