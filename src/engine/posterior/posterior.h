// The posterior kind: MCMC on a density.
#pragma once

#include "engine/job.h"

MUST_USE bool posterior_run(Job *job, Error *err);

// Compares the gradients with finite differences, field by field.
MUST_USE bool posterior_check(Job *job, FILE *out, Error *err);

// Prints the gradients that simrun derives.
MUST_USE bool posterior_show_source(Job *job, FILE *out, Error *err);
