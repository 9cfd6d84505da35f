// Calls the model's rigid hooks, between `act` and `interact`.
#ifndef SIMRUN_RIGID_PHASE_H
#define SIMRUN_RIGID_PHASE_H

#include <engine/world/rigid/step.h>

#if SIMRUN_BUSY_IS_LOCAL
#define SIMRUN_PLACE_BUSY(r) \
    local simrun_busy busy;  \
    r->busy = &busy
#else
#define SIMRUN_PLACE_BUSY(r) r->busy = &r->work->busy
#endif

// Declares `r`, for the kernel's whole launch.
#if SIMRUN_LANES > 1
#define SIMRUN_RIGID(r, k, workspaces)                                  \
    local uint ballots[3];                                              \
    simrun_rigid rigid = simrun_open_rigid(k, workspaces), *r = &rigid; \
    SIMRUN_PLACE_BUSY(r);                                               \
    r->ballots = ballots;                                               \
    if ((k)->lane == 0)                                                 \
    ballots[0] = 0
#else
#define SIMRUN_RIGID(r, k, workspaces)                                  \
    simrun_rigid rigid = simrun_open_rigid(k, workspaces), *r = &rigid; \
    SIMRUN_PLACE_BUSY(r)
#endif

SIMRUN_INLINE simrun_rigid simrun_open_rigid(const simrun_worker *k, global uchar *workspaces) {
    size_t bytes = SIMRUN_WORKSPACE_BYTES(SIMRUN_BODIES, sizeof(real));
    return (simrun_rigid){(global simrun_memory *)(k->stored_world + 1),
                          (global simrun_workspace *)(workspaces + k->index * bytes),
                          .lane = k->lane};
}

// Reports a failure of the engine's or of a hook's checks, as one of the model's.
SIMRUN_INLINE void simrun_heed_rigid(const simrun_worker *k, simrun_rigid *r, simrun_fault found,
                                     simrun_verdict verdict) {
    SIMRUN_CONTEXT(c, k, SIMRUN_PURPOSE_ACT, r->step, 0);
    c.simrun_failure = r->failure;
    if (simrun_heed(k, &c, found, 0))
        simrun_lose(verdict);
    r->failure = 0;
}

SIMRUN_INLINE void simrun_read_bodies(const simrun_worker *k, simrun_rigid *r, bool runs,
                                      real2 gravity, simrun_verdict verdict) {
    SIMRUN_SHARE(r, i, SIMRUN_BODIES) {
        simrun_fault fault = {0};
        Body body = runs ? rigid_body(&k->world->fields, k->data, i, &fault) : (Body){0};
        r->work->movers[i] = simrun_new_mover(body, gravity);
        r->busy->speeds[i] = (simrun_speed){body.velocity, body.spin};
        simrun_recall_position(&r->work->movers[i], &r->memory->loads[i]);
        r->failure = simrun_flaw_of(body, i);
        simrun_heed_rigid(k, r, fault, verdict);
    }
}

// The grid that bodies_near searches in the next phase.
SIMRUN_INLINE global simrun_grid *simrun_map_bodies(const simrun_worker *k, simrun_rigid *r,
                                                    bool runs, int at, simrun_verdict verdict) {
#if SIMRUN_SEARCHES
    r->step = at;
    simrun_read_bodies(k, r, runs, 0, verdict);
    simrun_fill_grid(r);
    return &r->work->grid;
#else
    return 0;
#endif
}

#if SIMRUN_HAS_rigid_motion

SIMRUN_INLINE void simrun_report_motion(const simrun_worker *k, simrun_rigid *r,
                                        simrun_verdict verdict) {
    SIMRUN_SHARE(r, i, SIMRUN_AGENTS) {
        global const simrun_mover *mover = &r->work->movers[i];
        Motion motion = {simrun_round_position(mover, &r->memory->loads[i]), mover->turned,
                         r->busy->speeds[i].velocity, r->busy->speeds[i].spin, mover->contacts};
        Agent me = k->world->fields.agents[i];
        SIMRUN_CONTEXT(c, k, SIMRUN_PURPOSE_ACT, r->step, i);
        rigid_motion(&me, &motion, &fault);
        // simrun_heed would read the whole world, which other lanes are changing.
        if (SIMRUN_CHECKS && fault.check && isnan(motion.position.x + motion.position.y))
            simrun_lose(verdict);
        else
            simrun_announce(k, &c, fault);
        if (!SIMRUN_HAS_interact && simrun_has_nan_Agent(&me))
            simrun_lose(verdict);
        k->world->fields.agents[i] = me;
    }
}

SIMRUN_INLINE void simrun_move_bodies(const simrun_worker *k, simrun_rigid *r, bool runs, int at,
                                      simrun_verdict verdict) {
    runs = simrun_agree(r, runs); // some lanes may have heard already that the trial is lost
    simrun_fault fault = {0};
    Scene scene = runs ? rigid_scene(&k->world->fields, k->data, &fault) : (Scene){1};
    r->step = at;
    if (!(scene.dt > 0 && scene.dt < INFINITY))
        r->failure = "rigid_scene must give a dt above 0: the seconds in a step";
    if (scene.substeps > SIMRUN_MOST_SUBSTEPS)
        r->failure = "rigid_scene asks for over 1,024 substeps; shorten its dt instead";
    runs = runs && !r->failure;
    simrun_heed_rigid(k, r, fault, verdict);
    simrun_read_bodies(k, r, runs, scene.gravity, verdict);
    simrun_step_bodies(r, scene, runs);
    simrun_heed_rigid(k, r, (simrun_fault){0}, verdict);
    if (runs)
        simrun_report_motion(k, r, verdict);
    simrun_meet();
}

#else
#define simrun_move_bodies(k, r, runs, at, verdict)
#endif

#endif
