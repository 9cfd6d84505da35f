// Runs a few trials, worlds or chains on the host, in both precisions with the same random numbers.
#pragma once

#include "engine/job.h"

// Demands double if what they report differs by enough to matter, and otherwise confirms single.
MUST_USE bool pilot_compare(Job *job, Error *err);

// For a trial that has failed on the device. Marks `err` if the trial goes otherwise in double.
void pilot_retry_failure(const Job *job, size_t trial, Error *err);
