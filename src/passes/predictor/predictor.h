// The linear predictor of a regression: a sum, within log_likelihood, of data times parameters.
// Over many chains and observations it is a product of matrices, which tensor cores can take.
#pragma once

#include "passes/subject.h"

// Finds the longest such sum that every observation takes, and writes the functions that
// kernels/engine/posterior/likelihood/predictors.h calls. `columns` is the number of its terms, or
// 0 if there is none.
MUST_USE bool predictor_write(const Subject *subject, size_t *columns, Source *source, Error *err);
