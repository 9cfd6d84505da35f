// HMC with a jittered trajectory that all chains share (Hoffman, Radul and Sountsov, 2021).
#include <engine/posterior/samplers/hamiltonian.h>

// Scratch vectors, kept while adapting.
enum { SIMRUN_FROM, SIMRUN_TO, SIMRUN_TO_MOMENTUM };

// From 1/2 to 3/2 by the golden ratio's sequence, which stays even under any thinning.
SIMRUN_INLINE real simrun_jitter(uint transition) {
    return 0.5f + (transition * 0x9e3779b9u >> 9) * 0x1p-23f;
}

// The slope, against the log of the length, of ChEES = (|z'|^2 - |z|^2)^2 / 4 over the length's
// square root. The division keeps trajectories from growing where that gains little.
SIMRUN_INLINE real simrun_length_slope(const simrun_worker *w) {
    real change = 0, outward = 0;
    simrun_whiten(w, simrun_vector(w->scratch, SIMRUN_FROM));
    SIMRUN_EACH(k) change -= w->x[k] * w->x[k];
    simrun_whiten(w, simrun_vector(w->scratch, SIMRUN_TO));
    SIMRUN_EACH(k) {
        change += w->x[k] * w->x[k];
        outward += w->x[k] * SIMRUN_ROW(simrun_vector(w->scratch, SIMRUN_TO_MOMENTUM), k);
    }
    real length = w->launch.trajectory_length * simrun_jitter(w->launch.first);
    return change * (length * outward - change / 8);
}
#define SIMRUN_LEARNS_LENGTH

SIMRUN_INLINE void simrun_keep_end(const simrun_worker *w) {
    simrun_store(simrun_vector(w->scratch, SIMRUN_TO), w->x);
    simrun_store(simrun_vector(w->scratch, SIMRUN_TO_MOMENTUM), w->r);
}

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
    float length = w->launch.trajectory_length * (float)simrun_jitter(number);
    float longest_step = w->launch.step_size * simrun_refinement(w, number);
    float steps = clamp(ceil(length * (1 / longest_step)), 1.0f, (float)w->launch.limit);
    real step = simrun_step_size(chain, fmin(length * (1 / steps), longest_step));
    *trajectory = (simrun_trajectory){{.step_size = step,
                                       .steps = steps,
                                       .at_limit = length > w->launch.limit * w->launch.step_size},
                                      .kick = step / 2};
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

// Any force keeps the leapfrog exact, so a trajectory coasts where the model has none.
SIMRUN_INLINE void simrun_find_force(const simrun_worker *w) {
#if SIMRUN_SMALL_METRIC
    // Every slope adds to the first force, so one test serves them all. The second use of the
    // metric also persuades NVIDIA's assembler to keep it in a warp's uniform registers.
    real adjoints[SIMRUN_DIMENSION];
    SIMRUN_EACH(k) adjoints[k] = w->g[k];
    simrun_whiten_gradient(w);
    if (__builtin_expect(w->g[0] == w->g[0], true))
        return;
    SIMRUN_EACH(k) w->g[k] = isnan(adjoints[k]) ? 0 : adjoints[k];
#else
    bool any_nan = false;
    SIMRUN_EACH(k)
    if (k % 2 == 0) // one comparison tests two numbers
        any_nan |= __builtin_isunordered(w->g[k], w->g[(k + 1) % SIMRUN_DIMENSION]);
    if (__builtin_expect(any_nan, false))
        SIMRUN_EACH(k) w->g[k] = isnan(w->g[k]) ? 0 : w->g[k];
#endif
    simrun_whiten_gradient(w);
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
    if (trajectory->threshold < transition->acceptance) {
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
    if (goes_on)
        simrun_find_force(w);
    else
        simrun_judge(w, chain, trajectory, density);
    return goes_on;
}

#if SIMRUN_SLICE_GROUPS == 1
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
                simrun_find_force(w);
        }
        simrun_density density = simrun_evaluate(w);
        if (w->leads) {
            simrun_judge(w, &own, &trajectory, density);
            simrun_record(w, &own, &trajectory.transition);
        }
    }
    simrun_close_chain(w, &own);
}
#endif
