// Covariances between the numbers of Outcome, and the control variates of independent trials. The
// units, which are trials or antithetic pairs, fall into two halves. Each fits the other's
// coefficients.
#pragma once

#include "engine/trial/measured.h"
#include "engine/trial/totals.h"

enum { HALVES = 2 };

typedef struct {
    const Batch *batch;
    size_t columns; // the numbers that each is multiplied by: all, or only the controls
    uint32_t *column_numbers;
    Buffer *column_buffer;
    BlockResults blocks;
    // Doubles [half][number][part]: the mean, and then sums of products about the means.
    Totals totals;
    double *moves;        // [number], of the means by one block
    double *coefficients; // [half][number][control]
} Products;

MUST_USE bool products_open(const Batch *batch, Products *products, Error *err);
MUST_USE bool products_measure(Products *products, const BlockResults *moments, Error *err);
void products_add_block(Products *products, const BlockResults *moments, size_t block);

// Fills estimates[number].
void products_estimate(Products *products, const Controls *controls, Estimate *estimates);

// Of two of those estimates, and of two numbers in one unit. Unless the plan has covariances, the
// two must be the same.
double products_covariance_of_means(const Products *products, size_t first, size_t second);
double products_covariance_of_units(const Products *products, size_t first, size_t second);
