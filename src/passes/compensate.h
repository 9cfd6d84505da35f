// Makes the long sums of a prior keep their digits. A plain float sum of 10^5 terms is off by 0.7.
#pragma once

#include "passes/subject.h"

// In each long loop, a local real that is only added to also collects what rounding drops, and gets
// that back after the loop. The code may be as parsed or lowered. Double precision is left alone.
void compensate_sums(Block *block);

// The tree, with that done to a copy of log_prior, of log_prior_grad and of all that they call.
const Tree *with_compensated_priors(const Tree *tree);
