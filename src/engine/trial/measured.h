// What the ways of estimating a mean share.
#pragma once

#include <math.h>

#include "engine/trial/batch.h"
#include "engine/trial/protocol.h"

typedef struct {
    double mean, standard_error;
    double rounding; // the part of that error which more trials do not reduce
} Estimate;

// One of the moments of one number in one block of the batch.
static inline double block_moment(const Batch *batch, const BlockResults *moments, size_t block,
                                  size_t number, size_t moment) {
    return block_result(batch, moments,
                        (block * batch->plan.numbers + number) * moments->width + moment);
}

// What the device has divided that number's terms by.
static inline long double block_scale(const Batch *batch, const BlockResults *moments, size_t block,
                                      size_t number) {
    return ldexpl(1, (int)block_moment(batch, moments, block, number, SIMRUN_MOMENT_EXPONENT));
}

// A sum that the device keeps in two reals, the first of them at `index`.
static inline long double block_sum(const Batch *batch, const BlockResults *sums, size_t index) {
    return (long double)block_result(batch, sums, index) + block_result(batch, sums, index + 1);
}

// The rounding that a number's mean takes on from its controls, with these coefficients.
static inline double controls_rounding(const Controls *controls, const double *coefficients) {
    double rounding = 0;
    for (size_t k = 0; k < controls->count; k++)
        rounding += fabs(coefficients[k]) * controls->resolutions[k];
    return rounding;
}
