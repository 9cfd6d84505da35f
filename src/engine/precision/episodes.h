// One trial, world or chain on the host. Agents and lanes take turns, so lanes that wait for each
// other do not compute what a device does; but they do the same sort of arithmetic.
#pragma once

#include "engine/precision/replica.h"
#include "engine/world/genes.h"

typedef struct {
    Replica replica;
    size_t number, step;
    size_t steps; // that the real run has
    Object context;
    Object state;  // World or State
    Object report; // Outcome or Draw; for a world, its figures
    Layout report_layout;
    Object genome, agents, motion, metrics;
    bool lacks_metrics; // the interpreter could not finish a world's `measure`
    Genes genes;
    double remoteness; // the most that a rigid body has lain from the origin, over its size
} Episode;

// The fields of `state`; NULL for a trial.
const Layout *episode_state_layout(const Model *model);

// Runs `prepare` too.
MUST_USE bool episode_open(const Job *job, Arena *arena, Rounded rounded, Episode *episode,
                           Error *err);

// A trial is whole once it has begun.
MUST_USE bool episode_begin(Episode *episode, size_t number, Error *err);
MUST_USE bool episode_step(Episode *episode, bool *is_done, Error *err);

// Fills `report`.
MUST_USE bool episode_end(Episode *episode, Error *err);
