// Runs genomes through trials on the device.
#pragma once

#include "engine/pace.h"
#include "engine/progress.h"
#include "engine/world/plan.h"
#include "engine/world/protocol.h"

// The sets of trials. Each generation has its own, from TRIALS_OF_GENERATIONS on.
enum { TRIALS_FOR_TESTING, TRIALS_FOR_CHOOSING, TRIALS_OF_GENERATIONS };

// Genomes, and the trials that each of them meets.
typedef struct {
    const void *genomes; // plan.genome_bytes apart
    size_t first, count; // `first` is the number that c->world gives the first of them
    size_t trials, trial_set;
} Contest;

typedef struct {
    Job *job;
    WorldPlan plan;
    Program *program;
    Kernel *begin, *advance, *score;
    Buffer *genomes, *worlds, *courses, *scores, *news, *spill;

    size_t room; // worlds in a wave
    simrun_wave wave;
    simrun_course *fetched_courses; // [room]
    char *fetched_scores;           // [room] reals
    Pace opening;                   // of a wave's first launch, when all its worlds run
    size_t paced_worlds;            // in the largest wave so far

    Progress progress; // counts trials, once the caller has started it
    uint64_t trials_scored, non_finite, steps_run;
    double seconds; // from each wave's first launch until its last has finished
} Rollouts;

// The most worlds that run side by side.
size_t rollouts_largest_wave(const Job *job, const WorldPlan *plan);

// Builds `source`, and makes room for contests of `genomes` genomes and waves of `worlds` worlds.
// The caller has set `job` and `plan`.
MUST_USE bool rollouts_open(Rollouts *rollouts, Source *source, size_t genomes, size_t worlds,
                            Error *err);

// Sets fitness[genome] to its mean over the trials. scores[genome][trial], in the model's `real`,
// receives each trial's own unless it is NULL.
MUST_USE bool rollouts_score(Rollouts *rollouts, Contest contest, double *fitness, void *scores,
                             Error *err);

// For following one wave step by step: resets the contest's first `worlds` worlds, queues more of
// their steps, and fills `fetched_courses`.
MUST_USE bool rollouts_begin(Rollouts *rollouts, Contest contest, size_t worlds, Error *err);
MUST_USE bool rollouts_advance(Rollouts *rollouts, size_t steps, Error *err);
MUST_USE bool rollouts_fetch_courses(Rollouts *rollouts, Error *err);
