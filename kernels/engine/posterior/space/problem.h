// The problem that a chain belongs to, and its tuning.
#ifndef SIMRUN_PROBLEM_H
#define SIMRUN_PROBLEM_H

#include <engine/posterior/protocol.h>
#include <simrun/core.h>

// Each has whole blocks and whole work-groups of chains. The number is a constant so that, with
// one, the compiler knows that all chains take the same steps.
#ifndef SIMRUN_PROBLEMS
#define SIMRUN_PROBLEMS 1
#endif

// `chain` counts on this device. Those that pad the last group go with the last problem.
SIMRUN_INLINE uint simrun_problem_of(simrun_launch launch, uint chain) {
    if (SIMRUN_PROBLEMS == 1)
        return 0;
    uint problem = (launch.first_chain + chain) / (launch.all_chains / SIMRUN_PROBLEMS);
    return min(problem, (uint)SIMRUN_PROBLEMS - 1);
}

// The launch as one chain sees it. The host chooses the tunings, since a choice here costs a small
// model a fifth more registers on NVIDIA.
SIMRUN_INLINE simrun_launch simrun_tuned(simrun_launch launch, global const simrun_tuning *tunings,
                                         uint chain) {
    global const simrun_tuning *own = tunings + simrun_problem_of(launch, chain);
    launch.step_size = own->step_size;
    launch.trajectory_length = own->trajectory_length * launch.reach;
    return launch;
}

#endif
