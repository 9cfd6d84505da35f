// Runs genomes through trials on the device.
#pragma once

#include "engine/checkpoints.h"
#include "engine/progress.h"
#include "engine/world/backlog.h"
#include "engine/world/plan.h"

// The sets of trials. Each generation has its own, from TRIALS_OF_GENERATIONS on.
enum { TRIALS_FOR_TESTING, TRIALS_FOR_CHOOSING, TRIALS_OF_GENERATIONS = SIMRUN_FIRST_TRAINING_SET };

// Genomes, and the trials that each of them meets.
typedef struct {
    const void *genomes; // plan.genome_bytes apart
    size_t first, count; // `first` is the number that c->world gives the first of them
    size_t trials, trial_set;
    size_t steps;      // the most in a trial
    bool pairs_differ; // genomes 2i and 2i + 1 meet trials of their own
} Contest;

// Over the contests that have ended.
typedef struct {
    uint64_t trials, non_finite, steps;
} RolloutCounts;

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
    char *all_scores; // [contest_room] reals
    char *tallies;    // of the first SIMRUN_OBSERVED_WORLDS, if the model observes
    size_t contest_room, scored;
    uint64_t contest_steps;
    bool is_running; // some rank is within a wave
    Share share;     // of that wave
    size_t reached;  // by this rank's part
    Backlog backlog; // from a checkpoint, and not yet taken up

    Progress progress; // counts trials, once the caller has started it
    RolloutCounts counts;
} Rollouts;

// The most worlds that run side by side on one rank.
size_t rollouts_largest_wave(const Job *job, const WorldPlan *plan);

// Builds `source`, and makes room for contests of `genomes` genomes and `worlds` worlds.
// The caller has set `job` and `plan`.
MUST_USE bool rollouts_open(Rollouts *rollouts, Source *source, size_t genomes, size_t worlds,
                            Error *err);

// Sets fitness[genome] to its mean over the trials. Leaves each trial's own in
// all_scores[genome][trial]. It pauses within the contest; the caller pauses after it.
MUST_USE bool rollouts_score(Rollouts *rollouts, Contest contest, double *fitness, Error *err);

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
