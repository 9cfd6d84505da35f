// A posterior's gradient: against finite differences, or as source.
#pragma once

#include "engine/job.h"

// Reports field by field. The job is loaded, and its device is open.
MUST_USE bool gradients_compare(Job *job, FILE *out, Error *err);

// Prints the gradients that simrun derives. The job is loaded.
MUST_USE bool gradients_show(Job *job, FILE *out, Error *err);
