// HMC with a jittered trajectory that all chains share (Hoffman, Radul and Sountsov, 2021).
#include <engine/posterior/samplers/jittered.h>

typedef struct {
    simrun_transition transition; // until the end, with the kinetic energy at the start
    real threshold;               // that the acceptance must pass
    real kick;                    // the next one's time
    int taken;                    // steps
} simrun_trajectory;

#define SIMRUN_SKIPS_DENSITIES 1

SIMRUN_INLINE bool simrun_moves(const simrun_worker *w) {
    return true;
}

// Every slice may call this, to learn the number of steps.
SIMRUN_INLINE void simrun_begin_transition(const simrun_worker *w, const simrun_chain *chain,
                                           simrun_trajectory *trajectory, uint number) {
    simrun_transition planned = simrun_plan_steps(w, chain, number, simrun_refinement(w, number));
    *trajectory = (simrun_trajectory){planned, .kick = planned.step_size / 2};
    if (w->leads) {
        Rng rng = simrun_transition_stream(w, number);
        trajectory->transition.kinetic = simrun_set_out(w, &rng);
        trajectory->threshold = rng_uniform(&rng);
        if (w->launch.phase == SIMRUN_ADAPTING)
            simrun_store(simrun_vector(w->scratch, SIMRUN_FROM), w->x);
    }
}

// A step's closing half kick joins the next one's opening, or is left to simrun_judge.
SIMRUN_INLINE void simrun_begin_step(const simrun_worker *w, simrun_trajectory *trajectory) {
    real step = trajectory->transition.step_size;
    if (w->leads) {
        simrun_kick(w, trajectory->kick);
        simrun_drift(w, step);
    }
    trajectory->kick = step;
    trajectory->taken++;
}

SIMRUN_INLINE bool simrun_wants_density(const simrun_trajectory *trajectory) {
    return trajectory->taken == trajectory->transition.steps;
}

// Hides from NVIDIA's compiler which rows these are. It would otherwise keep a copy of the chain's
// state in registers, which leaves room for fewer chains at once.
SIMRUN_INLINE global real *simrun_out_of_sight(global real *rows) {
    int offset = 0;
#ifdef __NV_CL_C_VERSION
    __asm__ volatile("" : "+r"(offset));
#endif
    return rows + offset;
}

SIMRUN_INLINE void simrun_judge(const simrun_worker *w, simrun_chain *chain,
                                simrun_trajectory *trajectory, simrun_density density) {
    simrun_transition *transition = &trajectory->transition;
    simrun_verdict end = simrun_arrive(w, chain, transition->step_size, density,
                                       transition->kinetic, chain->density.total);
    if (w->launch.phase == SIMRUN_ADAPTING) {
        simrun_kick(w, transition->step_size / 2);
        simrun_keep_end(w);
    }
    transition->acceptance = simrun_acceptance(end.error);
    transition->diverged = end.diverged;
    transition->non_finite = end.non_finite;
    transition->blocked = end.blocked;
    if (trajectory->threshold < transition->acceptance || simrun_is_refreshing(w)) {
        global real *state = simrun_out_of_sight(w->position);
        simrun_store(state, w->x);
        simrun_store(simrun_vector(state, 1), w->g);
        chain->density = density;
        transition->kinetic = end.kinetic;
    }
}

// Says whether the transition goes on.
SIMRUN_INLINE bool simrun_end_step(const simrun_worker *w, simrun_chain *chain,
                                   simrun_trajectory *trajectory, simrun_density density) {
    bool goes_on = !simrun_wants_density(trajectory);
    simrun_find_force(w, goes_on);
    if (!goes_on)
        simrun_judge(w, chain, trajectory, density);
    return goes_on;
}

// The loop below is faster than ticks, but would have a wide predictor or scans compiled twice.
#if SIMRUN_BY_GROUP && (SIMRUN_COLUMNS || SIMRUN_CARRIES)
#include <engine/posterior/driver/ticks.cl>
#elif SIMRUN_SLICE_GROUPS == 1
SIMRUN_KERNEL(simrun_advance) {
    SIMRUN_WORKER(w);
    if (simrun_is_idle(w))
        return;
    simrun_chain own = simrun_open_chain(w);
    for (uint made = 0; made < launch.count; made++) {
        simrun_trajectory trajectory;
        simrun_begin_transition(w, &own, &trajectory, launch.first + made);
        for (;;) {
            simrun_begin_step(w, &trajectory);
            if (simrun_wants_density(&trajectory))
                break;
            simrun_evaluate_gradient(w);
            if (w->leads)
                simrun_find_force(w, true);
        }
        simrun_density density = simrun_evaluate(w);
        if (w->leads) {
            simrun_find_force(w, false);
            simrun_judge(w, &own, &trajectory, density);
            simrun_record(w, &own, &trajectory.transition);
        }
    }
    simrun_close_chain(w, &own);
}
#endif
