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

MUST_USE bool steps_describe(const Batch *batch, Error *err);
