// Missing values in a dataset: NaN among reals, and among whole numbers the one that the attribute
// _FillValue names. xarray reads a dataset with that attribute as reals.
#pragma once

#include "store/result.h"

// netCDF's own fill values. A bool has that of a char.
double gap_value(ScalarType type);

// Counts the missing values in a group of draws, and leaves the attribute on just those datasets
// that have some. With `may_have_gaps` false it reads nothing.
MUST_USE bool result_settle_gaps(Result *result, const char *group, bool may_have_gaps,
                                 uint64_t *count, Error *err);
