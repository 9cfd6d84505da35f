// Evaluates the model at chosen points, with a program of its own that a sound run never builds.
#pragma once

#include "engine/posterior/chains.h"

typedef struct {
    Chains chains; // one for each point
    Kernel *kernel;
    Buffer *params;
} Inspector;

typedef struct {
    double log_density, plain_density, log_prior;
    int bad_observation; // the first whose term is not finite, or -1
    double bad_term;
    const double *gradient; // in free coordinates; NULL if the plan's move uses none
    const void *params;
} Finding;

MUST_USE bool inspector_open(Job *job, const Plan *plan, size_t points, Inspector *inspector,
                             Error *err);

// `positions` is [points][dimension].
MUST_USE bool inspector_evaluate(Inspector *inspector, const double *positions, Error *err);
MUST_USE bool inspector_finding(Inspector *inspector, Arena *arena, size_t point, Finding *finding,
                                Error *err);

// All of the above, for the place where one chain stands.
MUST_USE bool inspect_chain(Chains *chains, size_t chain, Finding *finding, Error *err);

// Appends "mu = 1.5, z = (0.1, -2, ...)" to a message.
void describe_params(const Model *model, const void *params, Error *err);
