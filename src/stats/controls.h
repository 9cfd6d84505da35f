// Control variates: numbers whose means are known. The errors in their sample means predict those
// of other numbers, and are taken off them. No sample is corrected with coefficients that it helped
// to fit, so the estimates have no bias.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_CONTROLS = 64, MOST_SOBOL_CONTROLS = 8 };

typedef struct {
    size_t count;
    uint32_t numbers[MOST_CONTROLS];
    double means[MOST_CONTROLS];
    double resolutions[MOST_CONTROLS]; // a spread below this is only rounding
} Controls;

// The Cholesky factor of the controls' sums of products. A control that the earlier ones determine
// has a diagonal of 0, and gets no coefficient.
typedef struct {
    size_t count;
    double factor[MOST_CONTROLS][MOST_CONTROLS];
} ControlFit;

// The caller has put those sums, over `samples` samples and about their means, in the lower half of
// fit->factor.
void controls_factor(const Controls *controls, double samples, ControlFit *fit);

// Turns a number's sums of products with the controls into its coefficients.
void controls_solve(const ControlFit *fit, double *products);
