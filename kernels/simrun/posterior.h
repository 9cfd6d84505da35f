// MCMC on a density: the header that a posterior model includes first.
#ifndef SIMRUN_POSTERIOR_H
#define SIMRUN_POSTERIOR_H

#include <simrun/context.h>
#include <simrun/library.h>
#include <simrun/math/builtins.h>

// In predict, `world` is the chain and `step` the draw, of `steps` kept.
typedef struct {
    SIMRUN_CONTEXT_MEMBERS;
} Context;

#endif
