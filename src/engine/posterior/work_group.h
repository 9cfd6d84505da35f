// The layout that gives each chain a work-group, which shares out its coordinates and the model's
// loops.
#pragma once

#include "engine/job.h"
#include "passes/distribute/distribute.h"

typedef struct Plan Plan;

// The parts of a chain's memory, in the order in which they are offered local memory.
typedef enum {
    SEGMENT_COARSE_SUMS,
    SEGMENT_SUMS, // last of all, if they are seldom used
    SEGMENT_PARAMS,
    SEGMENT_ADJOINTS,
    SEGMENT_WORK,
    SEGMENT_COORDINATES,
    SEGMENT_PREDICTORS,
    SEGMENTS
} Segment;

typedef struct {
    Residence residence;
    Distribution distribution;
    size_t exchange_reals;
    struct {
        bool is_local;
        size_t bytes, offset; // the offset is into the chain's global storage
    } segments[SEGMENTS];
} WorkGroup;

// Sets plan->by_group and, if that is so, the whole layout. It may lower an automatic number of
// chains. The sampler, the chains and the tensor cores must have been chosen.
MUST_USE bool work_group_choose(const Job *job, Plan *plan, Error *err);

// Writes the model, and before it the macros that its code needs.
MUST_USE bool work_group_write_model(const Job *job, Plan *plan, Source *source, Error *err);

// The room that distribution.tables take, before any design matrix.
size_t work_group_tables_bytes(const Plan *plan);

// Lists the loops that one work-item runs alone.
void work_group_explain(const Plan *plan);
