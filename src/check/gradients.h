// A posterior's gradient as source. parts.h has its comparison with finite differences.
#pragma once

#include "engine/job.h"

// Prints the gradients that simrun derives.
MUST_USE bool gradients_show(Job *job, FILE *out, Error *err);
