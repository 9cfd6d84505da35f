// The posterior kind: MCMC on a density.
#pragma once

#include "engine/job.h"

MUST_USE bool posterior_run(Job *job, Error *err);
