// What the fits that are done come to, for the result's attributes.
#pragma once

#include "base/text.h"
#include "engine/posterior/each/record.h"
#include "engine/snapshot.h"

// Only the root's is filled in, apart from `done`.
typedef struct {
    struct {
        uint64_t done, converged, failed, with_invalid_draws;
        uint64_t tallies[SIMRUN_TALLIES], transitions, restarted_chains;
    } counts;
    Text notes; // JSON objects, each after a comma
} FitTally;

MUST_USE bool tally_add_fit(FitTally *tally, const Job *job, size_t number,
                            const FitOutcome *outcome, Error *err);
MUST_USE bool tally_keep_fits(FitTally *tally, Snapshot *snapshot, Error *err);
MUST_USE bool tally_describe_fits(const FitTally *tally, const Job *job, const Plan *plan,
                                  Error *err);
