// All that the result keeps of one fit, as one block of memory, and the datasets that it goes to.
#pragma once

#include "engine/posterior/draws.h"

enum { NOTE_BYTES = 1000 };

// A record starts with this.
typedef struct {
    bool converged, failed, retries;
    int rows, warmup, thin, rungs;
    double divergences, least_ess, greatest_rhat, log_marginal_likelihood;
    uint64_t tallies[SIMRUN_TALLIES], transitions, restarted_chains;
    bool has_invalid_draws;
    char note[NOTE_BYTES]; // why it has failed or not converged; else a warning, or empty
} FitOutcome;

typedef enum { PART_OUTCOME, PART_DRAWS, PART_DATA, PART_TRUTH, PART_RANKS } PartKind;

// The numbers of one dataset, side by side.
typedef struct {
    PartKind kind;
    const char *group;
    Field field;  // of one draw, for PART_DRAWS
    size_t start; // bytes into the record
    bool in_two_floats;
    Variable *variable;
} Part;

typedef struct {
    LIST(Part) parts;
    size_t chains, draws;
    size_t batch_start, batch_bytes; // of the draws, which lie as the device has them
    size_t bytes;
} RecordPlan;

MUST_USE bool record_plan(const Job *job, const Draws *draws, RecordPlan *plan, Error *err);

// How often a part has its field.
static inline size_t part_items(const RecordPlan *plan, const Part *part) {
    return part->kind == PART_DRAWS ? plan->chains * plan->draws : 1;
}

// NULL if there is none.
const Part *record_part(const RecordPlan *plan, PartKind kind, const char *name);

// Marks `count` numbers of each item as missing, from number `first` on.
void record_leave_gaps(const RecordPlan *plan, const Part *part, size_t first, size_t count,
                       char *record);

// Adds the datasets, which are written `together` fits at a time, and stores the data that all
// share.
MUST_USE bool record_declare(Job *job, RecordPlan *plan, size_t together, Error *err);

// `records` has those of `count` fits, from number `first` on.
MUST_USE bool record_write(const RecordPlan *plan, const char *records, size_t first, size_t count,
                           Error *err);
