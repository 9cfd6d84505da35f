// How a call of ode_solve ends. Both compilers read this.
#ifndef SIMRUN_ODE_OUTCOME_H
#define SIMRUN_ODE_OUTCOME_H

enum {
    SIMRUN_ODE_SOLVED,
    SIMRUN_ODE_TOO_LONG,
    SIMRUN_ODE_STALLED, // no step was short enough
    SIMRUN_ODE_RUNNING,
    SIMRUN_ODE_OUTCOMES,
};

enum { SIMRUN_ODE_MOST_STEPS = 10000 }; // the rejected ones too

#endif
