// How ode_solve chooses its steps and its method. Times are shares of the interval.
#ifndef SIMRUN_ODE_CONTROL_H
#define SIMRUN_ODE_CONTROL_H

#include <simrun/ode/methods.h>
#include <simrun/ode/outcome.h>

typedef struct {
    real relative, absolute; // tolerances
    real longest_step;
} simrun_ode_goal;

typedef struct {
    real done, lost; // `lost` is what rounding has taken from `done`
    real step;
    int steps, outcome;
    int votes; // for the other method
    bool is_accepted, is_last, is_stiff;
} simrun_ode_pace;

SIMRUN_INLINE real simrun_ode_usual_tolerance(void) {
    return simrun_ode_is_in_double() ? 1e-8 : 1e-5;
}

// The greater size, or NaN if either is.
SIMRUN_INLINE real simrun_ode_larger(real size, real x) {
    return simrun_abs(x) > size || x != x ? simrun_abs(x) : size;
}

SIMRUN_INLINE simrun_ode_goal simrun_ode_aim(real relative, real absolute, int refinement) {
    return (simrun_ode_goal){simrun_ode_larger(16 * REAL_EPSILON, relative / refinement),
                             simrun_ode_larger(1e-30, absolute / refinement), (real)1 / refinement};
}

SIMRUN_INLINE simrun_ode_pace simrun_ode_begin(simrun_ode_goal goal) {
    return (simrun_ode_pace){.step = goal.longest_step / 4, .outcome = SIMRUN_ODE_RUNNING};
}

// One over the error that a state may have. The states' units are unknown, so each is measured by
// its own size, down to a millionth of its `peak` so far. The `largest` of all the peaks serves
// for a state that has yet to leave 0. It also ends a long struggle with a state that is only the
// rounding error of others.
SIMRUN_INLINE real simrun_ode_weight(simrun_ode_goal goal, int steps, real y, real change,
                                     real peak, real largest) {
    const int long_struggle = 256;
    real size = simrun_ode_larger(simrun_abs(y), y + change) + 1e-6 * (peak > 0 ? peak : largest);
    real noise = steps > long_struggle ? 0.1 * REAL_EPSILON * largest : 0;
    return size < INFINITY ? 1 / (goal.absolute + goal.relative * size + noise) : NAN;
}

// The explicit method is stable while `stiffness` is under 3.3, and is far the cheaper.
SIMRUN_INLINE simrun_ode_pace simrun_ode_vote(simrun_ode_pace pace, real stiffness) {
    const int enough = 5;
    bool suits_other =
        pace.is_stiff ? stiffness < 1.5 : stiffness > 1.5 && 20 * pace.step < 1 - pace.done;
    pace.votes += suits_other ? 1 : pace.votes > 0 ? -1 : 0;
    pace.is_stiff = pace.is_stiff != (pace.votes == enough);
    pace.votes = pace.votes == enough ? 0 : pace.votes;
    return pace;
}

// Takes the step if its weighted `error` is at most 1, and chooses the next.
SIMRUN_INLINE simrun_ode_pace simrun_ode_judge(simrun_ode_goal goal, simrun_ode_pace pace,
                                               real error, real stiffness) {
    real order = pace.is_stiff ? simrun_ode_runs() : 5;
    real factor = 0.85 * simrun_exp(-simrun_log(error) / order);
    real most = pace.is_accepted || pace.steps == 0 ? 5 : 1;
    // Rounding in a very stiff step's matrix can freeze the slow states, with no error to show.
    real stiffest = 100 / REAL_EPSILON;
    most = pace.is_stiff && most * stiffness > stiffest ? stiffest / stiffness : most;
    pace.is_accepted = error <= 1 && !(pace.is_stiff && stiffness > 2 * stiffest);
    if (pace.is_accepted) {
        real moved = pace.step + pace.lost, done = pace.done + moved;
        pace.lost = moved - (done - pace.done);
        pace.done = done;
        pace = simrun_ode_vote(pace, stiffness);
    }
    factor = factor > most ? most : factor;
    pace.step *= factor > 0.1 ? factor : 0.1;
    pace.step = pace.step < goal.longest_step ? pace.step : goal.longest_step;
    pace.outcome = pace.is_accepted && pace.is_last        ? SIMRUN_ODE_SOLVED
                   : ++pace.steps == SIMRUN_ODE_MOST_STEPS ? SIMRUN_ODE_TOO_LONG
                   : pace.step < 1e-36                     ? SIMRUN_ODE_STALLED
                                                           : SIMRUN_ODE_RUNNING;
    real left = (1 - pace.done) - pace.lost;
    pace.is_last = 1.05 * pace.step >= left;
    pace.step = pace.is_last ? left : pace.step;
    return pace;
}

// src/passes/bounds puts a test around each call of this.
SIMRUN_INLINE int simrun_ode_outcome(int outcome) {
    return outcome;
}

#endif
