// What a world's result says beside its fitness: the best genome's metrics, and its elites.
#pragma once

#include "report/digest.h"

// Whether a dataset is a field of Metrics, by the result's attribute `metrics`.
MUST_USE bool is_metric(Reader *reader, const char *name, bool *is, Error *err);

// Sets digest->estimates, which start with `score`, and adds the rest to the footer and the head.
MUST_USE bool digest_world_figures(Arena *arena, Reader *reader, const char *name, double score,
                                   double error, Digest *digest, Error *err);
