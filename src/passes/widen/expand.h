// Brings out in lowered code the subscripts that a variable or a call hides.
#pragma once

#include "passes/derivative/derivative.h"

// Turns the library's products and log_sum_exp_array into loops. After `row = d->X[i]`, `row[k]`
// becomes `d->X[i][k]`, and after `t = i + 1`, `d->y[t]` becomes `d->y[i + 1]`.
void expand_subscripts(const Subject *subject, Derivative *lowered);
