// The effective sample size of several chains, as Stan and ArviZ estimate it (Vehtari, Gelman,
// Simpson, Carpenter and Bürkner, 2021).
#pragma once

#include "stats/autocovariance.h"

typedef struct {
    double ess;  // the number of values, if they are all equal
    double rhat; // a by-product; infinite if only the chains' means differ
} Mixing;

// Chains have at least two values, and are left centred. The spectrum suits their length.
Mixing series_mixing(Series series, Spectrum *spectrum);

// From the sums of products at every lag, each chain about its own mean, and the variance of those
// means.
double ess_of_products(const double *products, size_t chains, size_t length, double between);

// From the mean variance within chains of `length` values, and the variance of their means.
double rhat_from_variances(double within, double between, size_t length);
