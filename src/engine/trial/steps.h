// The steps of derivatives by differences. A long step has a bias, and a short one is noisy where
// the outcome jumps. So a pilot halves each until the means are nearly straight across it.
#pragma once

#include "engine/trial/batch.h"

// What such a step leaves, as a share of the derivative. It is that of a normal distribution
// function, at the longest step that the pilot accepts.
#define STEP_BIAS 2.5e-5

// Overwrites the batch. The pilot has random numbers of its own, so it comes out the same for every
// seed, rank and resumption.
MUST_USE bool steps_choose(Batch *batch, Error *err);

// The same pilot compares each derivative along a path with a difference. It marks those that miss
// what the source does not show: a jump through a pole, or a kink on which every trial lies.
MUST_USE bool steps_check_paths(Batch *batch, bool *is_contradicted, Error *err);

MUST_USE bool steps_describe(const Batch *batch, Error *err);
