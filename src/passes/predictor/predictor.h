// The linear predictor of a regression: a sum, within log_likelihood, of data times parameters.
// Over many chains and observations it is a product of matrices, which tensor cores can take.
#pragma once

#include "base/source.h"

typedef struct Subject Subject;
typedef struct Derivative Derivative;

// Finds the longest such sum that every observation takes, and writes the functions that
// kernels/engine/posterior/likelihood/predictors.h calls, or `by_group` wide_predictor.h. `columns`
// is the number of its terms, or 0 if there is none.
MUST_USE bool predictor_write(const Subject *subject, bool by_group, size_t *columns,
                              Source *source, Error *err);

// Makes a lowered likelihood that has such a sum read its value, as wide_predictor.h leaves it.
void predictor_take_as_found(Derivative *term);
