// Which of the runs of a world that differ only in seed has the best genome.
#pragma once

#include "merge/runs.h"

// A score that is not finite ranks last.
bool is_higher(double score, double other);

// Among the runs of the point that `layer` lies in. Sets `were_apart` if some champions had met no
// common trials, as those of earlier releases have not.
MUST_USE bool find_best_run(const Runs *runs, size_t layer, const Run **best, bool *were_apart,
                            Error *err);
