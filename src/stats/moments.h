// Sums over all the draws of one quantity, in memory that grows with neither draws nor chains.
#pragma once

#include "stats/reals.h"
#include "stats/spread.h"

enum { QUARTERS = 4 };

typedef struct {
    size_t chains, draws;
    size_t chains_per_superchain; // neighbours that share a starting point
} RunShape;

// One chain. Sums are of differences from its first draw, which keeps them accurate.
typedef struct {
    double first, latest;
    double sums[QUARTERS]; // over each quarter of the draws
    double squares;
    size_t moves; // draws that differ from the one before
    size_t non_finite;
} ChainSums;

// Adds draws `first` to `first + count - 1` of a chain of `draws`, which lie `stride` apart in
// `values`. Stretches come in order, and the first one resets the sums.
void chain_sums_add(ChainSums *sums, Reals values, size_t stride, size_t first, size_t count,
                    size_t draws);

// The least and the greatest of some figure of each chain.
typedef struct {
    double least, greatest;
    size_t least_chain, greatest_chain;
} Extremes;

// All chains. Zeroed, it is empty.
typedef struct {
    Spread chain_means;
    double within_squares; // deviations from each chain's own mean
    size_t moves, frozen_chains, non_finite;

    Spread chain_scales; // cube roots of the chains' sums of squares, which are nearly normal
    Extremes mean_extremes, scale_extremes;

    Spread open_superchain; // the means of its chains so far
    double open_within_squares;
    Spread superchain_means;
    double sibling_variances; // of chain means within a superchain, summed over the whole ones
    double sibling_within_squares;

    // Of the means of a chain's quarters, given at least four draws.
    Spread quarter_means;
    Spread drifts;       // the last minus the first
    Spread spans, steps; // that squared, and the mean squared difference between neighbours
    double span_step_products;
    double highest_floor, lowest_ceiling; // levels that some chain stays above, and below
} Moments;

// Chains come in order.
void moments_add_chain(Moments *moments, const ChainSums *sums, RunShape shape);

// The chain whose mean or scale lies farthest from the other chains'.
typedef struct {
    size_t chain;
    double distance; // in the others' sds; 0 if there is no telling
} Outlier;

Outlier outlying_chain(const Moments *moments);

// NaN where undefined, as they are when any draw is not finite.
double moments_mean(const Moments *moments);
double moments_sd(const Moments *moments, RunShape shape);

// Nested R-hat (Margossian, Hoffman, Sountsov, Riou-Durand, Vehtari and Gelman, 2024) is
// sqrt(1 + between / within).
typedef struct {
    double between;  // the variance of the superchains' means
    double within;   // the mean variance within a superchain
    double expected; // what `between` would be if chains had forgotten their starting points
} NestedVariances;

static inline bool has_superchains(RunShape shape) {
    return shape.chains_per_superchain > 1 && shape.chains / shape.chains_per_superchain > 1;
}

NestedVariances nested_variances(const Moments *moments, RunShape shape);
double nested_rhat(const Moments *moments, RunShape shape);
