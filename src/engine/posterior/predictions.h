// What becomes of invalid draws in `predict`: the values that depend on them are stored as missing.
#pragma once

#include "engine/posterior/chains.h"
#include "engine/recorder.h"
#include "engine/snapshot.h"

// For new data, and for rows whose observation is missing.
#define UNOBSERVED_GROUP "predictions"

// Adds Predicted to the outputs, and writes the glue that emit.cl calls.
MUST_USE bool predictions_plan(const Chains *chains, Recorder *recorder, const Layout *predicted,
                               Source *source, Error *err);

// Which draws have been invalid so far.
MUST_USE bool predictions_keep(Chains *chains, Snapshot *snapshot, Error *err);

// Their lines, or an empty text.
MUST_USE bool predictions_name_invalid(Chains *chains, const char **lines, Error *err);

// Names their lines in job->result. A finished result also gets the count of missing values.
MUST_USE bool predictions_describe(Chains *chains, bool is_finished, Error *err);

// What each worker needs past the end of a batch.
size_t predictions_worker_bytes(const Plan *plan, const Layout *predicted);
