// A rollout is simrun_begin, then simrun_advance until the steps are spent, then simrun_score.
#include <engine/world/tally.h>
#include <engine/world/worker.h>

#if SIMRUN_BODIES
#include <engine/world/rigid/phase.h>
#else
typedef void simrun_rigid;
#define SIMRUN_RIGID(r, k, workspaces) simrun_rigid *r = 0
#define simrun_map_bodies(k, r, runs, at, verdict) ((global simrun_grid *)0)
#define simrun_move_bodies(k, r, runs, at, verdict)
#endif

// A lane takes agents lane, lane + SIMRUN_LANES and so on, one in each turn. Lanes that share the
// joints of a robot all run its one agent, and so arrive at its steps together.
#define SIMRUN_TURNS ((SIMRUN_AGENTS + SIMRUN_LANES - 1) / SIMRUN_LANES)
#define SIMRUN_EACH_AGENT(lane, turn, agent)                                                  \
    for (int turn = 0, agent = (lane);                                                        \
         turn < SIMRUN_TURNS && (SIMRUN_AGENTS % SIMRUN_LANES == 0 || agent < SIMRUN_AGENTS); \
         turn++, agent += SIMRUN_LANES)

// The agents' copies wait here until all have seen the world as the phase began.
#if SIMRUN_SPILLS
#define SIMRUN_WAITING(waiting) global Agent *waiting = spill + get_global_id(0) * SIMRUN_TURNS
#else
#define SIMRUN_WAITING(waiting) Agent waiting[SIMRUN_TURNS]
#endif

// The last phase of a step looks for NaN in the agents' copies. To read a private world back at the
// end of the step made NVIDIA's compiler leave some of it undefined in the first.
#define SIMRUN_PHASE(name, hook, purpose, is_last)                                              \
    SIMRUN_INLINE void name(const simrun_worker *k, simrun_rigid *r, bool runs, int at,         \
                            global Agent *spill, simrun_verdict verdict) {                      \
        global simrun_grid *grid = simrun_map_bodies(k, r, runs, at, verdict);                  \
        SIMRUN_WAITING(waiting);                                                                \
        if (runs)                                                                               \
            SIMRUN_EACH_AGENT(SIMRUN_SHARES_JOINTS ? 0 : k->lane, turn, agent) {                \
                Agent me = k->world->fields.agents[agent];                                      \
                SIMRUN_CONTEXT(c, k, purpose, at, agent);                                       \
                c.simrun_grid = grid;                                                           \
                hook(&me, SIMRUN_INPUTS(k));                                                    \
                if (simrun_heed(k, &c, fault, &me) || ((is_last) && simrun_has_nan_Agent(&me))) \
                    simrun_lose(verdict);                                                       \
                waiting[turn] = me;                                                             \
            }                                                                                   \
        simrun_meet();                                                                          \
        if (runs)                                                                               \
            SIMRUN_EACH_AGENT(k->lane, turn, agent)                                             \
        k->world->fields.agents[agent] = waiting[turn];                                         \
        simrun_meet();                                                                          \
    }

SIMRUN_PHASE(simrun_act, act, SIMRUN_PURPOSE_ACT, !SIMRUN_HAS_interact && !SIMRUN_HAS_rigid_motion)
#if SIMRUN_HAS_interact
SIMRUN_PHASE(simrun_interact, interact, SIMRUN_PURPOSE_INTERACT, true)
#else
#define simrun_interact(k, r, runs, at, spill, verdict)
#endif

// The end of a step, on lane 0. Returns whether the world is done, or SIMRUN_LOST.
SIMRUN_INLINE int simrun_conclude(const simrun_worker *k, int at) {
    if (!SIMRUN_SHARES_JOINTS)
        simrun_tally_observed(k, at, 0, 1);
#if SIMRUN_HAS_advance
    {
        SIMRUN_CONTEXT(c, k, SIMRUN_PURPOSE_ADVANCE, at, 0);
#if SIMRUN_ADVANCE_TESTS_DRAWS
        // The stand-in for an invalid draw may overwrite the very NaN that caused it.
        bool had_nan = simrun_has_nan_World(&k->world->fields);
#else
        bool had_nan = false;
#endif
        advance(SIMRUN_INPUTS(k));
        if ((had_nan && fault.check) || simrun_heed(k, &c, fault, 0))
            return SIMRUN_LOST;
    }
    if (simrun_has_nan_beside_agents(&k->world->fields, at))
        return SIMRUN_LOST;
#endif
#if SIMRUN_HAS_done
    SIMRUN_CONTEXT(c, k, SIMRUN_PURPOSE_DONE, at, 0);
    bool is_done = done(SIMRUN_INPUTS(k));
    return simrun_heed(k, &c, fault, 0) ? SIMRUN_LOST : is_done;
#else
    return false;
#endif
}

// The host has zeroed the worlds.
SIMRUN_KERNEL(simrun_begin) {
    SIMRUN_WORKER(k);
    if (k->exists)
        simrun_load(k);
    simrun_meet();
    if (k->exists && k->lane == 0) {
        SIMRUN_CONTEXT(c, k, SIMRUN_PURPOSE_RESET, 0, 0);
        reset(SIMRUN_INPUTS(k));
        episodes[k->index] =
            (simrun_episode){0, simrun_heed(k, &c, fault, 0) ? SIMRUN_LOST : false};
    }
    simrun_meet();
    if (k->exists)
        simrun_store(k);
}

#if SIMRUN_LANES == 1

SIMRUN_KERNEL(simrun_advance) {
    SIMRUN_WORKER(k);
    if (!k->exists || episodes[k->index].is_done)
        return;
    simrun_load(k);
    SIMRUN_RIGID(r, k, workspaces);
    int at = wave.first_step;
    int is_done = false;
    for (; at < (int)wave.end_step && !is_done; at++) {
        simrun_act(k, r, true, at, spill, &is_done);
        simrun_move_bodies(k, r, true, at, &is_done);
        simrun_interact(k, r, true, at, spill, &is_done);
        is_done = is_done ? is_done : simrun_conclude(k, at);
    }
    simrun_store(k);
    episodes[k->index] = (simrun_episode){at, is_done};
    if (!is_done)
        news->reached = wave.end_step;
}

#else

// A world that is done keeps meeting the others, until none in the group runs.
SIMRUN_KERNEL(simrun_advance) {
    SIMRUN_WORKER(k);
    SIMRUN_RIGID(r, k, workspaces);
    local int runs[SIMRUN_GROUP_WORLDS];
    local int last_run; // the latest step that some world of the group will take
    const bool ran = k->exists && !episodes[k->index].is_done;
    if (ran)
        simrun_load(k);
    if (k->lane == 0)
        runs[k->slot] = ran;
    if (get_local_id(0) == 0)
        last_run = wave.first_step;
#if SIMRUN_SHARES_JOINTS
    if (!ran)
        return;
    simrun_open_room(simrun_room_of_group(),
                     workspaces + (size_t)k->index * SIMRUN_ROBOT_WORKSPACE_BYTES);
#endif
    simrun_meet();

    for (int at = wave.first_step; at < (int)wave.end_step; at++) {
        const bool is_running = runs[k->slot];
        simrun_act(k, r, is_running, at, spill, &runs[k->slot]);
        simrun_move_bodies(k, r, is_running, at, &runs[k->slot]);
        simrun_interact(k, r, is_running, at, spill, &runs[k->slot]);
#if SIMRUN_SHARES_JOINTS
        if (runs[k->slot] != SIMRUN_LOST)
            simrun_tally_observed(k, at, k->lane, SIMRUN_LANES);
        simrun_meet();
#endif
        if (is_running && k->lane == 0) {
            int is_done = runs[k->slot] == SIMRUN_LOST ? SIMRUN_LOST : simrun_conclude(k, at);
            if (is_done) {
                runs[k->slot] = false;
                episodes[k->index] = (simrun_episode){at + 1, is_done};
            } else {
                last_run = at + 1;
            }
        }
        simrun_meet();
        // Otherwise only NaN ends a world, which is too rare to repay a way out of the loop.
#if SIMRUN_HAS_advance || SIMRUN_HAS_done || SIMRUN_CHECKS || SIMRUN_OBSERVED
        if (last_run == at)
            break;
#endif
    }

    if (ran)
        simrun_store(k);
    if (k->lane == 0 && runs[k->slot]) {
        episodes[k->index].steps_run = wave.end_step;
        news->reached = wave.end_step;
    }
}

#endif

// Writes the fitness, and after it each number of Metrics. Returns whether the trial is lost.
SIMRUN_INLINE bool simrun_take_figures(const simrun_worker *k, int steps_run,
                                       global real *figures) {
    {
        SIMRUN_CONTEXT(c, k, SIMRUN_PURPOSE_FITNESS, steps_run, 0);
        figures[0] = fitness(SIMRUN_INPUTS(k));
        if (simrun_heed(k, &c, fault, 0))
            return true;
    }
#if SIMRUN_HAS_measure
    Metrics metrics;
    simrun_clear_Metrics(&metrics);
    SIMRUN_CONTEXT(c, k, SIMRUN_PURPOSE_MEASURE, steps_run, 0);
    measure(&metrics, SIMRUN_INPUTS(k));
    simrun_flatten_Metrics(&metrics, figures + 1);
    return simrun_heed(k, &c, fault, 0);
#else
    return false;
#endif
}

// It also follows simrun_begin, only to look for NaN.
SIMRUN_KERNEL(simrun_score) {
    SIMRUN_WORKER(k);
    int field = k->exists && k->lane == 0 ? simrun_first_nan(&k->stored_world->fields) : -1;
    if (field >= 0)
        episodes[k->index].is_done = SIMRUN_LOST + 1 + field;
    const bool scores_it = k->exists && wave.end_step > 0;
    if (scores_it)
        simrun_load(k);
    simrun_meet();
    if (scores_it && k->lane == 0) {
        global simrun_episode *episode = &episodes[k->index];
        global real *figures = scores + (size_t)k->index * SIMRUN_FIGURES;
        if (episode->is_done >= SIMRUN_LOST || simrun_take_figures(k, episode->steps_run, figures))
            for (int i = 0; i < SIMRUN_FIGURES; i++)
                figures[i] = NAN;
    }
}
