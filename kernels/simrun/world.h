// Agents, physics and fitness: the header that a world model includes first.
#ifndef SIMRUN_WORLD_H
#define SIMRUN_WORLD_H

#include <simrun/context.h>
#include <simrun/library.h>
#include <simrun/math/builtins.h>
#include <simrun/physics.h>
#include <simrun/physics/grid.h>

// `step` counts the steps of one trial, and `trial` the trials of one genome.
typedef struct {
    SIMRUN_CONTEXT_MEMBERS;
    int agent;
    int trial, trials;
    bool training; // the trial belongs to a generation of an evolution
    constant char *simrun_failure;
#ifndef SIMRUN_HOST
    global simrun_grid *simrun_grid; // in act and interact, if the model searches
#endif
} Context;

#include <simrun/failure.h>
#include <simrun/physics/neighbours.h>

#endif
