// Runs genomes through trials on the device.
#pragma once

#include "engine/checkpoints.h"
#include "engine/progress.h"
#include "engine/world/backlog.h"
#include "engine/world/plan.h"
#include "engine/world/scores.h"

// The sets of trials. Each generation has its own, from TRIALS_OF_GENERATIONS on. Those for
// choosing are the same for every seed, so that a merge can compare champions.
enum { TRIALS_FOR_TESTING, TRIALS_FOR_CHOOSING, TRIALS_OF_GENERATIONS = SIMRUN_FIRST_TRAINING_SET };

// Genomes, and the trials that each of them meets.
typedef struct {
    const void *genomes; // plan.genome_bytes apart; NULL if they are on the device already
    size_t first, count; // `first` is the number that c->world gives the first of them
    size_t trials, trial_set;
    size_t steps;      // the most in a trial
    bool pairs_differ; // genomes 2i and 2i + 1 meet trials of their own
    bool skips_voids;  // the trials in which every genome fails
} Contest;

// Over the contests that have ended.
typedef struct {
    uint64_t trials, non_finite, steps;
} RolloutCounts;

// The first trial whose World held a NaN.
typedef struct {
    uint64_t field; // its number in World, plus 1; 0 if there has been none
    uint64_t steps_run, trial_set;
} FirstNan;

// What a study asks of the device.
typedef struct {
    size_t genomes;              // the most in one contest
    size_t worlds, usual_worlds; // the most, and as many as most contests have
    size_t trials;               // the most of one genome
} Demand;

typedef struct {
    Job *job;
    WorldPlan plan;
    Program *program;
    Kernel *begin, *advance, *score;
    Buffer *genomes, *worlds, *episodes, *scores, *news, *spill, *workspaces;

    size_t room; // worlds in a wave, on each rank
    simrun_wave wave;
    simrun_episode *fetched_episodes; // [room]
    Pace opening;                     // of a wave's first launch, when all its worlds run
    size_t paced_worlds;              // in the largest wave so far

    // The contest under way. Its worlds are the trials in a row, genome by genome.
    Contest contest;
    char *all_scores; // [demand.worlds][plan.figures] reals
    char *tallies;    // of the first SIMRUN_OBSERVED_WORLDS, if the model observes
    size_t scored;
    uint64_t contest_steps;
    bool is_running; // some rank is within a wave
    Share share;     // of that wave
    size_t reached;  // by this rank's part
    Backlog backlog; // from a checkpoint, and not yet taken up

    Scores last; // of the contest that ended last
    FirstNan first_nan;
    Progress progress; // counts trials, once the caller has started it
    RolloutCounts counts;
} Rollouts;

// The most worlds that run side by side on one rank.
size_t rollouts_largest_wave(const Job *job, const WorldPlan *plan);

// Builds `source`, and makes room for the contests. The caller has set `job` and `plan`.
MUST_USE bool rollouts_open(Rollouts *rollouts, Source *source, Demand demand, Error *err);

// Sets means[genome][figure] over the trials, and leaves each trial's own in `last`.
// It pauses within the contest; the caller pauses after it.
MUST_USE bool rollouts_score(Rollouts *rollouts, Contest contest, double *means, Error *err);

// Runs one trial of the contest's first genome, by itself.
MUST_USE bool rollouts_score_one(Rollouts *rollouts, Contest contest, size_t trial, double *fitness,
                                 Error *err);

// Keeps the counts, and the contest under way.
MUST_USE bool rollouts_keep(Rollouts *rollouts, Snapshot *snapshot, Error *err);

// For following one wave step by step: takes up the contest's first `worlds` worlds at `step`, and
// resets them if that is 0; queues more of their steps; and fills `fetched_episodes`.
MUST_USE bool rollouts_begin(Rollouts *rollouts, Contest contest, size_t worlds, size_t step,
                             Error *err);
MUST_USE bool rollouts_advance(Rollouts *rollouts, size_t steps, Error *err);
MUST_USE bool rollouts_fetch_episodes(Rollouts *rollouts, Error *err);
