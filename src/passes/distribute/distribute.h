// A posterior's hooks for a work-group that holds one chain. Every work-item runs the scalar code,
// and they share out the iterations of each loop that allows it.
#pragma once

#include "base/source.h"
#include "passes/distribute/tables.h"

typedef struct Subject Subject;

// A loop, or a call of the library on long arrays, that one work-item runs alone.
typedef struct {
    Origin origin;
    const char *reason;
} SerialLoop;

typedef struct {
    size_t sums_bytes, coarse_bytes; // for adjoints that are scattered
    bool has_busy_sums;              // the terms of some go straight to their fine cells
    bool adds_shares;                // an array's copies are summed straight into common memory
    size_t work_bytes;               // for the hooks' own long arrays
    size_t scatters;                 // arrays of such adjoints, each with a scale of its own
    size_t carries;                  // the most reals that one scan passes on, or 0
    bool shares_observations;        // nothing long in log_likelihood is serial
    double distributed, serial;      // statements run for one gradient, roughly
    double longest;                  // trips of a distributed loop
    Tables tables;
    // Of global memory, for the long arrays of prepare and of predict.
    size_t prepare_bytes, predict_bytes;
    LIST(SerialLoop) serial_loops;
} Distribution;

// What a chain's group has.
typedef struct {
    bool has_local_adjoints, has_local_work; // or else they are in global memory
    size_t coarse_room;                      // bytes of local memory for coarse sums
    bool has_predictors;                     // from tensor cores: see passes/predictor
} Residence;

// Writes simrun_group_derive, _log_likelihood, _log_prior, _derive_grad, _prepare and _predict, as
// far as the model has those hooks: see kernels/engine/posterior/likelihood/distributed.h. The
// gradient must be derivable.
MUST_USE bool distribute_write(const Subject *subject, Residence residence,
                               Distribution *distribution, Source *source, Error *err);
