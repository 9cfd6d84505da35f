// Moves a world's rigid bodies through one step.
#ifndef SIMRUN_RIGID_STEP_H
#define SIMRUN_RIGID_STEP_H

#include <engine/world/rigid/colours.h>
#include <engine/world/rigid/islands.h>
#include <engine/world/rigid/movers.h>
#include <engine/world/rigid/pairs.h>
#include <engine/world/rigid/survey.h>

#define SIMRUN_FEWEST_SUBSTEPS 4

// A light body passes on only its share of a heavy one's momentum in each pass, so a wave takes
// about seven passes for each unit of the ratio of their masses.
#define SIMRUN_MOST_PASSES 16384

// A wave that these passes have not settled runs along chains, so later ones over-relax.
#define SIMRUN_PLAIN_PASSES 3
#define SIMRUN_HASTE 1.6

// What is still closing after these does not bounce.
#define SIMRUN_MOST_WAVES 512

enum { SIMRUN_COLLIDE, SIMRUN_GRAZE, SIMRUN_WARM_START, SIMRUN_SOLVE, SIMRUN_RELAX };

SIMRUN_INLINE bool simrun_takes_part(const simrun_couple *c, int pass) {
    if (pass == SIMRUN_COLLIDE)
        return simrun_parting_of(c) != -INFINITY;
    if (pass == SIMRUN_GRAZE)
        return simrun_blow_of(c) > 0;
    return pass == SIMRUN_SOLVE || simrun_load_of(c) != 0;
}

// Returns whether an impact changed much.
SIMRUN_OUT_OF_LINE bool simrun_solve_colour(const simrun_rigid *r, int colour, int pass) {
    bool has_changed = false;
    SIMRUN_EACH_OF_COLOUR(r, colour, at) {
        simrun_couple c = simrun_couple_at(r, at);
        if (!simrun_takes_part(&c, pass))
            continue;
        simrun_fetch_bodies(r, &c);
        // That is an impact, for the next substep.
        if (pass == SIMRUN_RELAX && simrun_is_sudden(r, &c, simrun_closing_of(&c)))
            continue;
        if (pass == SIMRUN_COLLIDE)
            has_changed |= simrun_collide(r, &c);
        else if (pass == SIMRUN_GRAZE)
            has_changed |= simrun_graze(r, &c);
        else if (pass == SIMRUN_WARM_START)
            simrun_warm_start(r, &c);
        else
            simrun_solve_pair(r, &c, pass == SIMRUN_SOLVE);
        if (pass == SIMRUN_SOLVE && simrun_load_of(&c) != 0) {
            simrun_note_touch(r, &c);
            c.of_a.is_pressed = c.of_b.is_pressed = true;
        }
        simrun_store_bodies(r, &c);
    }
    return has_changed;
}

SIMRUN_INLINE bool simrun_pass(const simrun_rigid *r, int pass) {
    bool has_changed = false;
    for (int colour = 0; colour < r->colours; colour++) {
        has_changed |= simrun_solve_colour(r, colour, pass);
        simrun_regroup();
    }
    return has_changed;
}

SIMRUN_OUT_OF_LINE void simrun_relax_stage(const simrun_rigid *r, int stage, int calm_stages) {
    if (stage < calm_stages)
        simrun_calm_stage(r, stage);
    else
        simrun_solve_colour(r, stage - calm_stages, SIMRUN_RELAX);
}

// The islands' correction shares the pass's barrier. With one more, PoCL never finishes compiling.
SIMRUN_INLINE void simrun_relax(const simrun_rigid *r, int calm_stages) {
    for (int stage = 0; stage < calm_stages + r->colours; stage++) {
        simrun_relax_stage(r, stage, calm_stages);
        simrun_regroup();
    }
}

SIMRUN_OUT_OF_LINE bool simrun_aim_pairs(const simrun_rigid *r) {
    bool is_hit = false;
    SIMRUN_SHARE(r, at, r->pairs) {
        simrun_couple c = simrun_couple_at(r, at);
        simrun_fetch_bodies(r, &c);
        is_hit |= simrun_aim(r, &c);
    }
    return is_hit;
}

// Each wave repeats its pass along the normals, and then its friction, until little changes.
// Returns false if a wave has no end.
SIMRUN_INLINE bool simrun_collide_pairs(simrun_rigid *r) {
    int passes = 0;
    for (int waves = r->impact > 0 ? SIMRUN_MOST_WAVES : 0;
         waves > 0 && passes < SIMRUN_MOST_PASSES && simrun_agree(r, simrun_aim_pairs(r));
         waves--) {
        passes = 0;
        for (int pass = SIMRUN_COLLIDE; pass <= SIMRUN_GRAZE && passes < SIMRUN_MOST_PASSES;
             passes++) {
            r->haste = passes < SIMRUN_PLAIN_PASSES ? 1 : SIMRUN_HASTE;
            pass += !simrun_agree(r, simrun_pass(r, pass));
            // A wave that only converges slowly must not count as endless.
            r->impact *= passes == SIMRUN_MOST_PASSES / 2 ? 10 : 1;
        }
    }
    return passes < SIMRUN_MOST_PASSES;
}

// Learns what holds for the whole step.
SIMRUN_INLINE void simrun_take_stock(simrun_rigid *r) {
    real effort = 0, fineness = 0;
    bool has_piston = false;
    SIMRUN_SHARE(r, i, SIMRUN_BODIES) {
        global const simrun_mover *mover = &r->work->movers[i];
        effort = simrun_at_least(effort, mover->effort);
        fineness = simrun_at_least(fineness, 1 / mover->size);
        has_piston |= mover->linear == 0 && simrun_speed_of(r, i) > 0;
    }
    r->effort = SIMRUN_AGENTS * simrun_greatest(r, effort);
    r->size = 1 / simrun_greatest(r, fineness);
    r->has_piston = simrun_agree(r, has_piston);
}

// Lists the pairs anew. Returns how far, in m, any body may move before a pair could be missing.
SIMRUN_INLINE real simrun_relist(simrun_rigid *r, real fastest, real time_left) {
    real leeway =
        simrun_lesser(0.4 * r->size, 0.1 * r->size + fastest * time_left) + 2 * fastest * r->h;
    simrun_fill_grid(r);
    uint list = simrun_agree(r, simrun_list_pairs(r, 2 * leeway));
    if (list != SIMRUN_SAME_LIST || r->pairs == 0 || simrun_agree(r, simrun_take_up_again(r)))
        simrun_colour_pairs(r);
    return list == SIMRUN_CUT_LIST ? 0 : leeway;
}

// With room to spare, so that the number seldom changes: each change stirs a stack at rest.
SIMRUN_INLINE real simrun_ample_substeps(real needed) {
    return simrun_lesser(ceil(1.25 * needed), SIMRUN_MOST_SUBSTEPS);
}

// A substep begins with its impacts, and ends with the relaxing pass of the loop's next turn, which
// shares the narrow phase with the next substep.
SIMRUN_INLINE void simrun_step_bodies(simrun_rigid *r, Scene scene, bool runs) {
    real fewest = max(scene.substeps, SIMRUN_FEWEST_SUBSTEPS), most_needed = 0, leeway = 0;
    real substeps = simrun_greater(r->memory->substeps, fewest);
    int left = runs ? (int)substeps : -1;
    r->h = scene.dt / substeps;
    simrun_take_stock(r);
    real fastest = simrun_greatest(r, simrun_fastest(r));
    for (bool has_moved = false; left >= 0; has_moved = true, left--) {
        // A bounce can double a speed.
        if (!has_moved || (left > 0 && !(2 * fastest * r->h < leeway))) {
            if (has_moved)
                simrun_put_back_pairs(r);
            leeway = simrun_relist(r, fastest, left * r->h);
        }
        simrun_needs needs = simrun_survey(r, scene.dt);
        real needed = scene.dt * simrun_greatest(r, needs.rate);
        most_needed = simrun_greater(most_needed, needed);
        if (has_moved) {
            simrun_relax(r, left % SIMRUN_CALM_EVERY == 0 ? simrun_calm_stages(r) : 0);
            simrun_grip_floors(r);
            simrun_regroup();
        }
        if (left == 0)
            break;
        if (needed > substeps && substeps < SIMRUN_MOST_SUBSTEPS) {
            real time_left = left * r->h;
            left = (int)ceil(left * simrun_ample_substeps(needed) / substeps);
            substeps = simrun_ample_substeps(needed);
            r->h = time_left / left;
        }
        // Tolerances follow this, and must stay above the rounding of the velocities.
        r->impact = simrun_greatest(r, needs.impact);
        r->impact = r->impact > 0 ? simrun_greater(r->impact, fastest / 10) : 0;
        if (!simrun_collide_pairs(r)) {
            r->failure = SIMRUN_CRUSHED;
            break;
        }
        simrun_kick(r);
        simrun_regroup();
        for (int pass = SIMRUN_WARM_START; pass <= SIMRUN_SOLVE; pass++)
            simrun_pass(r, pass);
        fastest = simrun_greatest(r, simrun_drift(r));
        leeway -= fastest * r->h;
    }
    simrun_put_back_pairs(r);
    if (runs && r->lane == 0)
        r->memory->substeps =
            most_needed > 0.6 * substeps
                ? substeps
                : simrun_greater(simrun_ample_substeps(most_needed), floor(0.75 * substeps));
}

#endif
