// One of many fits. It is an ordinary posterior with a job of its own, which runs as a member of a
// squad.
#pragma once

#include "base/parallel.h"
#include "engine/posterior/each/record.h"
#include "engine/posterior/posterior.h"
#include "engine/precision/posteriors.h"

// What all fits share.
typedef struct {
    Job *job;
    Posterior planned; // of which only the plan and the outputs are filled in
    Source source;
    RecordPlan records;
    size_t target_ess;
    size_t threads;
    struct Subject
        *subjects[MAX_THREADS]; // the host's interpreter adds to a tree, so each thread has its own
} FitPattern;

typedef enum { FIT_FRESH, FIT_TUNED, FIT_SAMPLED, FIT_DONE } FitStage;

typedef struct {
    const FitPattern *pattern;
    size_t number;
    FitStage stage;
    Arena arena;
    Job job;
    Posterior run;
    TypicalPoints untested; // where single precision is still to be compared with double
    bool needs_retries;
    size_t first_thin;  // that warm-up chose
    double evaluations; // in all attempts at sampling
    const char *invalid_draws;
    const char *failed_solves; // where ode_solve has failed while sampling, or ""
    char *record;              // zeroed by the caller
    Error *error;              // NULL unless it has failed
} Fit;

static inline FitOutcome *fit_outcome(const Fit *fit) {
    return (FitOutcome *)fit->record;
}

// Each takes a fit on from one stage. The first two use the device, and the last may run on any
// thread. It sends a fit back if that needs retries, or more thinning.
MUST_USE bool fit_warm_up(Fit *fit, Error *err);
MUST_USE bool fit_sample(Fit *fit, Error *err);
MUST_USE bool fit_judge(Fit *fit, size_t thread, Error *err);

// Completes the record of a fit that is done.
MUST_USE bool fit_finish(Fit *fit, Error *err);
