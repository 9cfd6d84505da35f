// An earlier result whose draws a job takes in place of sampling: job->fit.
#pragma once

#include "engine/job.h"
#include "store/reader.h"

// Gives a model that has just been read the fit's sizes and codes, and the job the fit's shape.
MUST_USE bool stored_fit_advise(Job *job, Error *err);

// Follows the binding. Refuses data that would change what the draws mean, and adds the fit to
// job->inputs.
MUST_USE bool stored_fit_compare(Job *job, Error *err);

// NULL if the list has none of that name.
const StoredDraws *stored_draws_named(const StoredDrawsList *list, const char *name);
