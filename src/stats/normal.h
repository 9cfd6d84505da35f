// The standard normal distribution.
#pragma once

// The inverse of the distribution function, for 0 < p < 1, with a relative error below 2e-9.
double normal_quantile(double p);

double normal_cdf(double z);
