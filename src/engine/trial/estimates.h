// Means and standard errors: the device describes each block, and the host merges them in order.
#pragma once

#include "engine/trial/running.h"

// One number over the trials so far. A long double keeps the digits of 10^12 terms, and has room
// for the square of any double.
typedef struct {
    size_t count; // of finite trials
    long double sum;
    long double squares;      // of the trials' distances from their mean
    long double pair_squares; // likewise of antithetic pairs' means, or equal to `squares`
    double minimum, maximum;
} Tally;

typedef struct {
    const Batch *batch;
    BlockResults blocks;
    size_t trials;
    Tally *tallies; // by number
    Tally *pilot;   // by number, over the first block alone
    Running running;
} Estimates;

MUST_USE bool estimates_open(const Batch *batch, Estimates *estimates, Error *err);

// Adds the trials that the batch now holds.
MUST_USE bool estimates_add(Estimates *estimates, Error *err);

// NaN until there are two finite trials, or pairs.
double estimates_standard_error(const Estimates *estimates, size_t number);

MUST_USE bool estimates_write(const Estimates *estimates, Error *err);
