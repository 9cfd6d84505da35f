// What a result says of how it was made.
#pragma once

#include "engine/job.h"

// The job's identity, by its settings as they now stand.
MUST_USE const char *job_identity(const Job *job, Error *err);

MUST_USE bool write_provenance(Job *job, Error *err);
