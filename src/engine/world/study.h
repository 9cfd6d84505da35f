// What evaluation and evolution share: the model on the device, its genes, and the result.
#pragma once

#include "engine/world/columns.h"
#include "engine/world/genome_file.h"
#include "engine/world/trajectory.h"

typedef struct {
    Job *job;
    Rollouts rollouts;
    Genes genes;
    Layout figures; // a row of means, which are doubles
    Genomes given;  // by [world] genomes
    Trajectory trajectory;
} Study;

// Lays the worlds out, and reads the genomes that were given.
MUST_USE bool study_plan(Job *job, Study *study, Error *err);

// Builds the kernels and creates the result.
MUST_USE bool study_open(Study *study, Demand demand, double result_bytes, Error *err);

// The trials of a genome in an evaluation, or in the first generation.
size_t study_first_trials(const Study *study);

// Stores /best/NAME.
MUST_USE bool study_save_score(Study *study, const char *name, double score, Error *err);

// Stores /best/fitness and the metrics, from a row of means.
MUST_USE bool study_save_figures(Study *study, const double *figures, Error *err);

// Records the trials of the contest's one genome, concludes the job, and stores it as the best.
MUST_USE bool study_conclude(Study *study, Contest best, Error *err);

// "agents_x after step 12", or "" if no World has held a NaN.
MUST_USE bool study_name_first_nan(const Study *study, const char **text, Error *err);

// Their parts of a Keeper's work.
MUST_USE bool study_keep(Study *study, Snapshot *snapshot, Error *err);
MUST_USE bool study_describe(const Study *study, Error *err);
MUST_USE bool study_flush(Study *study, Error *err);

// Goes back to when the counts were these, and drops any contest or recording begun since.
void study_rewind(Study *study, RolloutCounts counts);

// Shows progress towards `trials` in all.
void study_start_progress(Study *study, const char *stage, double trials);

// Sets that total to so many beyond those that have been scored.
void study_expect_trials(Study *study, double trials);

// The two kinds of study. Each is settled first, which refuses what it cannot do and replaces every
// "auto" in its settings, but for the trials of an evolution, which it finds as it goes.
MUST_USE bool study_settle_evaluation(Study *study, Error *err);
MUST_USE bool study_evaluate(Study *study, Error *err);
MUST_USE bool study_settle_evolution(Study *study, Error *err);
MUST_USE bool study_evolve(Study *study, Error *err);

// Writes genome `number` of an evolution's first generation.
MUST_USE bool study_first_member(Study *study, size_t number, void *genome, Error *err);

// Writes genome `number` of an evaluation: a given one, or a random one. `positions` is scratch
// for genes.count numbers.
void study_genome(const Study *study, size_t number, double *positions, void *genome);
