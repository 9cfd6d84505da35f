// A `prepare` that standardises a column would give new rows another centre and scale than the fit
// had, and so wrong predictions.
#pragma once

#include "engine/job.h"

// Refuses a model in which a real that `prepare` derives depends on distant rows of the `changed`
// fields of Data.
MUST_USE bool check_rows_stand_alone(const Job *job, const StringList *changed, Error *err);
