// Sums of lagged products, x[t] x[t + lag], within each of several chains.
#pragma once

#include "stats/spectrum.h"

typedef struct {
    float *values; // [chains][length]
    size_t chains, length;
} Series;

// Subtracts each chain's mean. Returns the variance of those means, or 0 for one chain.
double series_centre(Series series);

// One lag, directly.
double lagged_products(Series series, size_t lag);

// Room for the Fourier transforms of chains of one length.
typedef struct {
    Fourier fourier;
    Power *power;
    double *products;
} Spectrum;

MUST_USE bool spectrum_create(Arena *arena, size_t length, Spectrum *spectrum, Error *err);

// Every lag at once. The `length` sums live in the spectrum until its next use.
const double *all_lagged_products(Series series, Spectrum *spectrum);
