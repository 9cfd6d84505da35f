// Evaluations that differ only in seed. If they ran the same genomes, each genome has met every
// seed's trials, and is judged on all of them together.
#pragma once

#include "merge/plan.h"

// A genome that is the best on all the trials, but in no one run, so that no run holds its genes.
typedef struct {
    const Run *run; // the first of its point, or NULL if there is no such genome
    size_t genome;
} Overlooked;

bool evaluates_same_genomes(const Run *run);

// Whether the other seeds have other genomes and other trials too.
bool evaluates_apart(const Run *run);

// The first run, of the point that `layer` lies in, whose best genome beats the other runs'.
// `overlooked` keeps the first that it is given.
MUST_USE bool find_best_evaluation(const MergePlan *plan, size_t layer, const Run **best,
                                   Overlooked *overlooked, Error *err);

// Writes that genome's mean fitness and metrics on all the trials to /best.
MUST_USE bool pool_best_figures(const MergePlan *plan, const Run *best, Error *err);
