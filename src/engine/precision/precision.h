// `precision = auto`. A run starts in single. Whatever finds that too coarse fails with a reason in
// Error.against_single, and the run then starts again in double.
#pragma once

#include "engine/job.h"

// Settles "auto" as far as can be done before the run: by a stored run's choice, the data, and for
// all kinds but posteriors a pilot run on the host. The job may be loaded again, in double.
MUST_USE bool precision_choose(Job *job, Error *err);

// Fails with a finding that single precision is too coarse. The reason completes "double, since".
MUST_USE bool precision_demand(const Job *job, Error *err, const char *format, ...) PRINTF_LIKE(3);

// Says and keeps why the run stays in single.
void precision_confirm(Job *job, const char *reason);

// Whether the failure in `err` calls for another attempt in double. If the job cannot make one,
// the message gets the remedy.
bool precision_can_cure(const Job *job, Error *err);

// Loads the job again in double, for the reason in `err`.
MUST_USE bool precision_change(Job *job, Error *err);

// Whether a finished run of the job's request also has its precision, and its data to that
// precision. `request` and `identity` are the stored run's.
MUST_USE bool precision_matches(const Job *job, const char *request, const char *identity,
                                bool is_of_this_release, bool *matches, Error *err);
