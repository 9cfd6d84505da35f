// The variants of Data on the device that derivatives take: see kernels/engine/trial/protocol.h.
#pragma once

#include "engine/trial/inputs.h"
#include "engine/trial/protocol.h"

typedef struct {
    const Job *job;
    const Inputs *inputs;
    Buffer *data, *weights;
    Buffer *failure;                   // the batch's
    Kernel *prepare;                   // or NULL
    char *scratch;                     // one Data
    double longest_steps[MOST_INPUTS]; // 0 for an input that cannot move
    double steps[MOST_INPUTS];
    double moves[MOST_INPUTS][SIMRUN_MOVES]; // as rounding leaves them, the nearest two first
} Variants;

// The caller has set `job`, `inputs` and `failure`. Each differenced input gets its longest step.
MUST_USE bool variants_open(Variants *variants, Program *program, Error *err);

// Moves an input by multiples of `step`. `is_sound` says whether `prepare` could run there.
MUST_USE bool variants_move(Variants *variants, size_t input, double step, bool *is_sound,
                            Error *err);

// The place of the first of those copies.
uint32_t variants_first_moved(const Variants *variants, size_t input);

double variants_input_value(const Variants *variants, size_t input);

// The derivative at 0 of the polynomial through 0 and the first `count` moves is the sum of the
// changes there, times these weights.
void difference_weights(const double *moves, size_t count, double *weights);
