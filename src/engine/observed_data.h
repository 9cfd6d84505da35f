// The group /observed_data of a posterior's result.
#pragma once

#include "engine/job.h"

// Stores job->observed_rows of each observed field.
MUST_USE bool observed_data_put(const Job *job, Error *err);
