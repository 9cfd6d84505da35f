// The sums behind split R-hat and effective sample sizes, taken as the halves of chains go by. Each
// lane is a series of its own. A fifth series, the folded score, needs only its R-hat.
#pragma once

#include "stats/effective_size.h"
#include "stats/spread.h"

enum { FOLDED_SERIES = LANES, ALL_SERIES };

// Autocorrelations are taken among points, each the mean of a batch of draws. The last batch of a
// half may be short.
typedef struct {
    size_t length, batch, points;
} HalfShape;

// Each draw is a point, unless the half is too long to hold.
HalfShape half_shape(size_t length);

typedef struct {
    HalfShape shape;
    Spread means[ALL_SERIES];   // of the halves
    double squares[ALL_SERIES]; // of deviations from those
    Power *power;
    Lanes *points; // [SHARING_SERIES][shape.points]: halves that wait for a transform
    size_t waiting;

    // The half at hand. Sums are of differences from the half's first draw, to keep them accurate.
    size_t filled;
    Lanes first;
    float first_folded;
    double open_sums[ALL_SERIES], open_squares[ALL_SERIES];
} HalfChains;

size_t half_chains_bytes(HalfShape shape);

// A half has at least two draws.
MUST_USE bool half_chains_create(Arena *arena, HalfShape shape, HalfChains *halves, Error *err);

// Takes the next few hundred draws at most, all of one half, and may change them. The transform
// suits the points.
void half_chains_add(HalfChains *halves, Lanes *draws, const float *folded, size_t count,
                     const Fourier *fourier);

// Transforms the halves that wait. It must follow the last.
void half_chains_finish(HalfChains *halves, const Fourier *fourier);

// NaN if the series is constant.
double half_chains_rhat(const HalfChains *halves, size_t series);

// `products` is room for a number at each point.
double half_chains_ess(const HalfChains *halves, size_t lane, const Fourier *fourier,
                       double *products);
