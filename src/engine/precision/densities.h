// A posterior's log density on the host, at points in free coordinates.
#pragma once

#include "engine/precision/replica.h"
#include "model/glue/posterior.h"

typedef struct {
    Replica replica;
    const FreeSpace *space;
    Object position, params, log_jacobian;
} HostDensity;

// With `prepares`, it runs `prepare` itself if it can, and otherwise takes the device's results.
MUST_USE bool density_open(const Job *job, Arena *arena, const FreeSpace *space, Rounded rounded,
                           bool prepares, HostDensity *density, Error *err);

// Sets `params`, and gives the log prior with the Jacobian.
MUST_USE bool density_move(HostDensity *density, const double *position, double *log_prior,
                           Error *err);

// One term of the likelihood there.
MUST_USE bool density_observe(HostDensity *density, size_t observation, double *term, Error *err);

// Both, with all terms.
MUST_USE bool density_at(HostDensity *density, const double *position, double *log_density,
                         Error *err);
