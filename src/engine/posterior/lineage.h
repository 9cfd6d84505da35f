// Which of smc's first particles each present one descends from.
#pragma once

#include "engine/posterior/chains.h"
#include "engine/snapshot.h"

typedef struct {
    uint32_t *founders; // [chain], of all ranks; NULL until it is needed
} Lineage;

// Follows the resampling that chains->parents describes.
MUST_USE bool lineage_follow(Lineage *lineage, Chains *chains, Error *err);

// The chance that two particles have the same founder. That is about the variance of the log
// evidence.
MUST_USE bool lineage_kinship(Lineage *lineage, Chains *chains, double *kinship, Error *err);

MUST_USE bool lineage_keep(Lineage *lineage, Chains *chains, Snapshot *snapshot, Error *err);
