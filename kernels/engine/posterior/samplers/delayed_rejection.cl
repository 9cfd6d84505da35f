// chees for a posterior with stiff regions. A rejected trajectory is tried again with smaller steps
// (Modi, Barnett and Carpenter, 2023).
//
// With a(x) the chance of accepting a trajectory from x, it is retried with the chance (1 - a)^2.
// A retry that reaches y must be as likely from there. So the coarser trajectories are run back
// from y, as ghosts, and y is taken with the product of their (1 - a(y))^2 / (1 - a(x))^2.
#include <engine/posterior/samplers/jittered.h>

// Each retry divides the step by 4, at most this often.
#define SIMRUN_MOST_RETRIES 5

typedef struct {
    simrun_transition transition; // with the first trajectory's step size and acceptance
    uint number;
    int first_steps, steps_left;
    int retries; // so far
    int ghost;   // the retries of the ghost that is running, or -1
    real step, kick;
    real odds; // of the ghosts' retries over the real ones
    simrun_wide end_kinetic;
    simrun_density end;
    Rng rng; // as the momentum leaves it
} simrun_trajectory;

// Chains that share a warp end their trajectories at different ticks.
#define SIMRUN_SKIPS_DENSITIES SIMRUN_BY_GROUP

SIMRUN_INLINE bool simrun_moves(const simrun_worker *w) {
    return true;
}

SIMRUN_INLINE bool simrun_wants_density(const simrun_trajectory *trajectory) {
    return !SIMRUN_SKIPS_DENSITIES || trajectory->steps_left == 1;
}

// All chains wait for the slowest, and what needs tiny steps is soon crossed. So the first
// retry has twice the steps of the first try, and later ones four times. In warm-up, which waits at
// every transition, all have as many.
SIMRUN_INLINE void simrun_set_steps(const simrun_worker *w, simrun_trajectory *trajectory,
                                    int retries) {
    trajectory->step = trajectory->transition.step_size / (1 << 2 * retries);
    trajectory->kick = trajectory->step / 2;
    int longer = w->launch.phase == SIMRUN_SAMPLING ? 1 << min(retries, 2) : 1;
    trajectory->steps_left = min((long)trajectory->first_steps * longer, (long)w->launch.limit);
}

SIMRUN_INLINE void simrun_begin_transition(const simrun_worker *w, const simrun_chain *chain,
                                           simrun_trajectory *trajectory, uint number) {
    simrun_transition planned = simrun_plan_steps(w, chain, number, 1);
    *trajectory =
        (simrun_trajectory){planned,     number,    planned.steps,
                            .ghost = -1, .odds = 1, .rng = simrun_transition_stream(w, number)};
    trajectory->transition.steps = 0;
    trajectory->transition.kinetic = simrun_set_out(w, &trajectory->rng);
    simrun_store(simrun_vector(w->scratch, SIMRUN_FROM), w->x);
    simrun_set_steps(w, trajectory, 0);
}

SIMRUN_INLINE void simrun_begin_step(const simrun_worker *w, simrun_trajectory *trajectory) {
    simrun_kick(w, trajectory->kick);
    simrun_drift(w, trajectory->step);
    trajectory->kick = trajectory->step;
    trajectory->transition.steps++;
}

// No smaller step gets through the model's own wall.
SIMRUN_INLINE real simrun_retry_chance(simrun_verdict end) {
    real rejection = 1 - simrun_acceptance(end.error);
    return end.blocked ? 0 : rejection * rejection;
}

SIMRUN_INLINE void simrun_go_to_end(const simrun_worker *w) {
    simrun_load(w->x, simrun_vector(w->scratch, SIMRUN_TO));
    simrun_load(w->g, simrun_vector(w->scratch, SIMRUN_TO_FORCE));
}

// Starts the next ghost, or after the last takes the retry's end by the odds.
SIMRUN_INLINE bool simrun_next_ghost(const simrun_worker *w, simrun_chain *chain,
                                     simrun_trajectory *trajectory) {
    simrun_go_to_end(w);
    if (++trajectory->ghost < trajectory->retries && trajectory->odds > 0) {
        SIMRUN_EACH(k) w->r[k] = -SIMRUN_ROW(simrun_vector(w->scratch, SIMRUN_TO_MOMENTUM), k);
        simrun_set_steps(w, trajectory, trajectory->ghost);
        return true;
    }
    if (rng_uniform(&trajectory->rng) < trajectory->odds) {
        simrun_move_here(w);
        chain->density = trajectory->end;
        trajectory->transition.kinetic = trajectory->end_kinetic;
    }
    return false;
}

SIMRUN_INLINE bool simrun_judge(const simrun_worker *w, simrun_chain *chain,
                                simrun_trajectory *trajectory, simrun_verdict end) {
    simrun_transition *transition = &trajectory->transition;
    real acceptance = simrun_acceptance(end.error), retry = simrun_retry_chance(end);
    real threshold = rng_uniform(&trajectory->rng);
    if (trajectory->retries == 0) {
        transition->acceptance = acceptance;
        transition->blocked = end.blocked;
    }
    transition->diverged = end.diverged;
    transition->non_finite = end.non_finite;
    trajectory->end_kinetic = end.kinetic;
    simrun_kick(w, trajectory->step / 2);
    simrun_keep_end(w);
    simrun_store(simrun_vector(w->scratch, SIMRUN_TO_FORCE), w->g);
    if (threshold < acceptance || simrun_is_refreshing(w))
        return simrun_next_ghost(w, chain, trajectory);
    if (threshold < 1 - retry || trajectory->retries == SIMRUN_MOST_RETRIES || chain->uses_own_step)
        return false;
    Rng again = simrun_transition_stream(w, trajectory->number);
    simrun_set_out(w, &again);
    trajectory->odds /= retry;
    simrun_set_steps(w, trajectory, ++trajectory->retries);
    return true;
}

// Says whether the transition goes on.
SIMRUN_INLINE bool simrun_end_step(const simrun_worker *w, simrun_chain *chain,
                                   simrun_trajectory *trajectory, simrun_density density) {
    bool goes_on = --trajectory->steps_left > 0;
    simrun_find_force(w, goes_on);
    if (goes_on)
        return true;
    bool is_ghost = trajectory->ghost >= 0;
    simrun_verdict end =
        simrun_arrive(w, chain, trajectory->step, density,
                      is_ghost ? trajectory->end_kinetic : trajectory->transition.kinetic,
                      is_ghost ? trajectory->end.total : chain->density.total);
    if (!is_ghost) {
        trajectory->end = density;
        return simrun_judge(w, chain, trajectory, end);
    }
    trajectory->odds *= simrun_retry_chance(end);
    return simrun_next_ghost(w, chain, trajectory);
}

#include <engine/posterior/driver/ticks.cl>
