// Sorts the pairs into colours, within which no two can move the same body. A colour is then solved
// at once, and gives the same numbers on any number of lanes.
//
// In each round, a pair that has the highest priority at both its bodies takes the first colour
// that they have free (Jones and Plassmann, 1993). The last colour takes what is left, for one
// lane.
#ifndef SIMRUN_RIGID_COLOURS_H
#define SIMRUN_RIGID_COLOURS_H

#include <engine/world/rigid/couples.h>

#define SIMRUN_LAST_COLOUR (SIMRUN_COLOURS - 1)
#define SIMRUN_NO_COLOUR (-1)

#define SIMRUN_EACH_OWN_SLOT(r, i, slot)                                                  \
    SIMRUN_SHARE(r, i, SIMRUN_BODIES)                                                     \
    for (int slot = i * SIMRUN_PAIRS_EACH, end = slot + (r)->memory->loads[i].pair_count; \
         slot < end; slot++)

// Each step of the mixing can be undone, so no two pairs tie, and none has 0.
SIMRUN_INLINE uint simrun_priority(uint a, uint b) {
    uint mixed = (a << 16 | b) * 0x9e3779b1u;
    return (mixed ^ mixed >> 15) * 0x85ebca6bu;
}

SIMRUN_OUT_OF_LINE void simrun_clear_colours(const simrun_rigid *r) {
    SIMRUN_SHARE(r, i, SIMRUN_BODIES)
    r->work->movers[i].colours = r->busy->claims[i] = 0;
    SIMRUN_EACH_OWN_SLOT(r, i, slot) r->work->slot_colours[slot] = SIMRUN_NO_COLOUR;
    SIMRUN_SHARE(r, colour, SIMRUN_COLOURS) r->busy->ends[colour] = 0;
}

// Returns whether any pair has no colour yet.
SIMRUN_OUT_OF_LINE bool simrun_claim_bodies(const simrun_rigid *r) {
    bool has_any = false;
    SIMRUN_EACH_OWN_SLOT(r, i, slot) {
        if (r->work->slot_colours[slot] != SIMRUN_NO_COLOUR)
            continue;
        int j = simrun_pair_at(r, slot)->other;
        global simrun_mover *a = &r->work->movers[i], *b = &r->work->movers[j];
        if (a->linear > 0)
            simrun_raise(&r->busy->claims[i], simrun_priority(i, j));
        if (b->linear > 0)
            simrun_raise(&r->busy->claims[j], simrun_priority(i, j));
        has_any = true;
    }
    return has_any;
}

// It reads by an atomic, since the winner may be giving up its claim.
SIMRUN_INLINE bool simrun_has_won(const simrun_rigid *r, int body, uint priority) {
    return r->work->movers[body].linear == 0 ||
           simrun_replace(&r->busy->claims[body], 0, 0) == priority;
}

SIMRUN_INLINE void simrun_take_colour(const simrun_rigid *r, int body, int colour, uint priority) {
    if (r->work->movers[body].linear == 0)
        return;
    r->work->movers[body].colours |= 1ul << colour;
    simrun_replace(&r->busy->claims[body], priority, 0);
}

// Returns one more than the highest colour that it gave.
SIMRUN_OUT_OF_LINE int simrun_colour_winners(const simrun_rigid *r) {
    int colours = 0;
    SIMRUN_EACH_OWN_SLOT(r, i, slot) {
        int j = simrun_pair_at(r, slot)->other, colour = 0;
        global simrun_mover *a = &r->work->movers[i], *b = &r->work->movers[j];
        uint priority = simrun_priority(i, j);
        if (r->work->slot_colours[slot] != SIMRUN_NO_COLOUR || !simrun_has_won(r, i, priority) ||
            !simrun_has_won(r, j, priority))
            continue;
        for (ulong taken = a->colours | b->colours; taken & 1 && colour < SIMRUN_LAST_COLOUR;
             taken >>= 1)
            colour++;
        simrun_take_colour(r, i, colour, priority);
        simrun_take_colour(r, j, colour, priority);
        r->work->slot_colours[slot] = colour;
        simrun_count_up(&r->busy->ends[colour]);
        colours = colour < colours ? colours : colour + 1;
    }
    return colours;
}

// Turns each colour's count into its start, and lists the last colour, whose order matters.
SIMRUN_OUT_OF_LINE void simrun_start_colours(const simrun_rigid *r) {
    if (r->lane != 0)
        return;
    uint start = 0;
    for (int colour = 0; colour < r->colours; colour++) {
        uint count = r->busy->ends[colour];
        r->busy->ends[colour] = start;
        start += count;
    }
    for (int slot = 0; r->colours == SIMRUN_COLOURS && slot < SIMRUN_SLOTS; slot++)
        if (slot % SIMRUN_PAIRS_EACH < r->memory->loads[slot / SIMRUN_PAIRS_EACH].pair_count &&
            r->work->slot_colours[slot] == SIMRUN_LAST_COLOUR)
            simrun_take_up_pair(r, slot, r->busy->ends[SIMRUN_LAST_COLOUR]++);
}

SIMRUN_OUT_OF_LINE void simrun_fill_colours(const simrun_rigid *r) {
    SIMRUN_EACH_OWN_SLOT(r, i, slot) {
        int colour = r->work->slot_colours[slot];
        if (colour != SIMRUN_LAST_COLOUR)
            simrun_take_up_pair(r, slot, simrun_count_up(&r->busy->ends[colour]));
    }
}

SIMRUN_INLINE void simrun_colour_pairs(simrun_rigid *r) {
    int colours = 0;
    simrun_clear_colours(r);
    simrun_regroup();
    while (simrun_agree(r, simrun_claim_bodies(r))) {
        colours = max(colours, simrun_colour_winners(r));
        simrun_regroup();
    }
    r->colours = simrun_agree(r, colours);
    simrun_start_colours(r);
    simrun_regroup();
    simrun_fill_colours(r);
    simrun_regroup();
    r->pairs = r->colours ? r->busy->ends[r->colours - 1] : 0;
}

// A lane's share of one colour.
#define SIMRUN_EACH_OF_COLOUR(r, colour, at)                                          \
    for (int end = (r)->busy->ends[colour], is_shared = colour != SIMRUN_LAST_COLOUR, \
             at = is_shared || (r)->lane == 0                                         \
                      ? (colour ? (r)->busy->ends[colour - 1] : 0) + (r)->lane        \
                      : end;                                                          \
         at < end; at += is_shared ? SIMRUN_LANES : 1)

#endif
