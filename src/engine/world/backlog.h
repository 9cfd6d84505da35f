// Trials that a stopped run had begun: some scored, and after them some under way. They are kept
// world by world, so that any device and any number of ranks can finish them, in waves of any size.
#pragma once

#include "engine/snapshot.h"
#include "engine/world/protocol.h"

// The worlds of a set are the trials of all its genomes in a row, genome by genome.
typedef struct {
    size_t trials, trial_set;
    size_t first; // world of the set
    size_t scored, running;
    size_t steps_run; // by the scored
} BacklogExtent;

typedef struct {
    BacklogExtent extent;
    size_t score_bytes, world_bytes;
    char *scores;             // [scored]
    uint32_t *steps;          // [running]: the step that each goes on with
    char *worlds;             // [running], on the root alone
    simrun_episode *episodes; // likewise
} Backlog;

// Makes room for its extent.
MUST_USE bool backlog_allocate(Arena *arena, Backlog *backlog, Error *err);

// Fills the backlog's last places with those of `rest`.
void backlog_end_with(Backlog *backlog, const Backlog *rest);

// Loading allocates from `arena`.
MUST_USE bool backlog_keep(Arena *arena, Backlog *backlog, Snapshot *snapshot, Error *err);

// Moves up to `most` scores out, and says how many.
size_t backlog_take_scores(Backlog *backlog, size_t most, char *scores);

// Up to `most` of the next worlds that have reached the same step, and so can run as one wave.
size_t backlog_next_wave(const Backlog *backlog, size_t most);

void backlog_drop_worlds(Backlog *backlog, size_t count);
