// A posterior's hooks for a work-group that holds one chain. Every work-item runs the scalar code,
// and they share out the iterations of each loop that allows it.
#pragma once

#include "passes/widen/strips.h"

// A loop, or a call of the library on long arrays, that one work-item runs alone.
typedef struct {
    Origin origin;
    const char *reason;
} SerialLoop;

typedef struct {
    size_t sums_bytes;          // for adjoints that are scattered
    size_t work_bytes;          // for the hooks' own long arrays
    size_t scatters;            // arrays of such adjoints, each with a scale of its own
    size_t carries;             // the most reals that one scan passes on, or 0
    bool shares_observations;   // nothing long in log_likelihood is serial
    double distributed, serial; // statements run for one gradient, roughly
    double longest;             // trips of a distributed loop
    Strips tables;              // transposed copies of the data, as one strip
    LIST(SerialLoop) serial_loops;
} Distribution;

// Where the group keeps these: in local memory, or else in global.
typedef struct {
    bool has_local_adjoints, has_local_work;
} Residence;

// Writes simrun_group_derive, _log_likelihood, _log_prior and _derive_grad, as far as the model has
// those hooks, for kernels/engine/posterior/likelihood/distributed.h. The gradient must be
// derivable.
MUST_USE bool distribute_write(const Subject *subject, Residence residence,
                               Distribution *distribution, Source *source, Error *err);
