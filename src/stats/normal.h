// The standard normal distribution.
#pragma once

#include <stddef.h>

// The inverse of the distribution function, for 0 < p < 1, with a relative error below 2e-9.
double normal_quantile(double p);
void normal_quantiles(const double *restrict p, double *restrict quantiles, size_t count);

double normal_cdf(double z);
