// A pass moves a load by about one body, so a long chain of contacts rings like a spring after its
// load changes, and rebounds. That motion has nearly the shape of the loads themselves. So each
// island of bodies that press on each other scales all its loads at once, by the factor that leaves
// the least kinetic energy: a correction on a coarse grid of one unknown.
#ifndef SIMRUN_RIGID_ISLANDS_H
#define SIMRUN_RIGID_ISLANDS_H

#include <engine/world/rigid/colours.h>
#include <engine/world/rigid/contacts.h>

// Substeps from one correction to the next. A chain that rings faster is damped by the passes.
#define SIMRUN_CALM_EVERY 4

// An island's sums are of whole numbers, so their order does not matter. Its largest term is this.
#define SIMRUN_LARGEST_TERM (0x40000000 / SIMRUN_MOST_AGENTS)

// It reads by atomics, since other lanes may be joining islands.
SIMRUN_INLINE uint simrun_root_of(const simrun_rigid *r, uint body) {
    for (uint parent; (parent = simrun_replace(&r->busy->burdens[body].parent, 0, 0));)
        body = parent - 1;
    return body;
}

// Priorities keep the trees shallow, however the bodies are numbered.
SIMRUN_INLINE void simrun_join(const simrun_rigid *r, uint a, uint b) {
    while ((a = simrun_root_of(r, a)) != (b = simrun_root_of(r, b))) {
        bool a_leads = simrun_priority(a, 1) > simrun_priority(b, 1);
        if (!simrun_replace(&r->busy->burdens[a_leads ? b : a].parent, 0, (a_leads ? a : b) + 1))
            return;
    }
}

SIMRUN_INLINE void simrun_add_burden(SIMRUN_BUSY simrun_burden *burden, simrun_speed change,
                                     real work) {
    burden->velocity += change.velocity, burden->spin += change.spin;
    burden->work += work;
}

SIMRUN_INLINE void simrun_weigh_colour(const simrun_rigid *r, int colour) {
    SIMRUN_EACH_OF_COLOUR(r, colour, at) {
        simrun_couple c = simrun_couple_at(r, at);
        if (simrun_load_of(&c) == 0)
            continue;
        simrun_fetch_bodies(r, &c);
        simrun_couple change = c;
        change.of_a = change.of_b = (simrun_speed){0};
        real work = 0;
        SIMRUN_EACH_POINT(&c, k) {
            simrun_row row = simrun_normal_row(&c, k);
            work += r->h * SIMRUN_OF(&c, push[k]) * simrun_speed_along(&c, row);
            simrun_strike(&change, row, r->h * SIMRUN_OF(&c, push[k]));
        }
        if (SIMRUN_OF(&c, linear_a) > 0)
            simrun_add_burden(&r->busy->burdens[c.a], change.of_a, work);
        if (SIMRUN_OF(&c, linear_b) > 0)
            simrun_add_burden(&r->busy->burdens[c.b], change.of_b,
                              SIMRUN_OF(&c, linear_a) > 0 ? 0 : work);
        if (SIMRUN_OF(&c, linear_a) > 0 && SIMRUN_OF(&c, linear_b) > 0)
            simrun_join(r, c.a, c.b);
    }
}

// In J: twice the kinetic energy that a substep of its loads would give the body from rest.
SIMRUN_INLINE real simrun_energy_of(const simrun_rigid *r, int i) {
    global const simrun_mover *mover = &r->work->movers[i];
    SIMRUN_BUSY const simrun_burden *burden = &r->busy->burdens[i];
    return (mover->linear > 0 ? squared_length(burden->velocity) / mover->linear : 0) +
           (mover->angular > 0 ? burden->spin * burden->spin / mover->angular : 0);
}

SIMRUN_INLINE void simrun_find_largest_terms(const simrun_rigid *r) {
    SIMRUN_SHARE(r, i, SIMRUN_AGENTS) {
        SIMRUN_BUSY simrun_burden *burden = &r->busy->burdens[i];
        float size = simrun_greater(simrun_energy_of(r, i), simrun_abs(burden->work));
        burden->island = simrun_root_of(r, i);
        if (size > 0)
            simrun_raise(&r->busy->burdens[burden->island].largest, as_uint(size));
    }
}

SIMRUN_INLINE void simrun_sum_islands(const simrun_rigid *r) {
    SIMRUN_SHARE(r, i, SIMRUN_AGENTS) {
        SIMRUN_BUSY const simrun_burden *burden = &r->busy->burdens[i];
        SIMRUN_BUSY simrun_burden *root = &r->busy->burdens[burden->island];
        real largest = as_float(root->largest);
        real work = burden->work / largest, energy = simrun_energy_of(r, i) / largest;
        if (!(simrun_abs(work) + energy < 3)) // no load, or NaN
            continue;
        simrun_count_up(&root->bodies);
        simrun_add_whole(&root->all_work, (int)(SIMRUN_LARGEST_TERM * work));
        simrun_add_whole(&root->all_energy, (int)(SIMRUN_LARGEST_TERM * energy) + 1);
    }
}

// The substeps' worth of its loads that a body's island lacks. It can give back no more than it has
// had since the last correction. The passes serve for an island of one body or two.
SIMRUN_INLINE real simrun_shortfall(const simrun_rigid *r, int body) {
    SIMRUN_BUSY const simrun_burden *root = &r->busy->burdens[r->busy->burdens[body].island];
    return root->bodies > 2
               ? simrun_limited(-(real)root->all_work / root->all_energy, SIMRUN_CALM_EVERY)
               : 0;
}

// The speeds get it all now. The loads spread half of it over the substeps to come; with all, a
// tall stack would sway.
SIMRUN_INLINE void simrun_scale_islands(const simrun_rigid *r) {
    SIMRUN_SHARE(r, i, SIMRUN_AGENTS) {
        real shortfall = simrun_shortfall(r, i);
        r->busy->speeds[i].velocity += shortfall * r->busy->burdens[i].velocity;
        r->busy->speeds[i].spin += shortfall * r->busy->burdens[i].spin;
    }
    SIMRUN_SHARE(r, at, r->pairs) {
        simrun_couple couple = simrun_couple_at(r, at), *c = &couple;
        int body = SIMRUN_OF(c, linear_a) > 0 ? (uint)SIMRUN_OF(c, slot) / SIMRUN_PAIRS_EACH
                                              : SIMRUN_OF(c, other);
        real share = simrun_shortfall(r, body) / (2 * SIMRUN_CALM_EVERY);
        SIMRUN_BOTH_POINTS(k) {
            SIMRUN_SET(c, push[k], SIMRUN_OF(c, push[k]) * (1 + share));
        }
    }
}

// The stages of a correction, between which the lanes meet.
SIMRUN_INLINE int simrun_calm_stages(const simrun_rigid *r) {
    return r->pairs > 2 ? r->colours + 4 : 0;
}

SIMRUN_INLINE void simrun_calm_stage(const simrun_rigid *r, int stage) {
    if (stage == 0) {
        SIMRUN_SHARE(r, i, SIMRUN_AGENTS) r->busy->burdens[i] = (simrun_burden){0};
    } else if (stage <= r->colours) {
        simrun_weigh_colour(r, stage - 1);
    } else if (stage == r->colours + 1) {
        simrun_find_largest_terms(r);
    } else if (stage == r->colours + 2) {
        simrun_sum_islands(r);
    } else {
        simrun_scale_islands(r);
    }
}

#endif
