// JSON as pandas writes it by default. A Series is an object from index to value, and a DataFrame
// is an object of those. What these functions return is the caller's to release, or NULL.
#pragma once

#include <jansson.h>

#include "data/input.h"

// What the input's reference asks of `root`: one Series, or an array of several.
MUST_USE json_t *pandas_columns(const Input *input, json_t *root, Error *err);

// The values of one Series as an array, or those of several as an array of rows.
MUST_USE json_t *pandas_rows(const Array *array, json_t *columns, Error *err);

// Refuses two Series whose rows do not line up.
MUST_USE bool pandas_check_index(const Array *array, json_t *first, json_t *other, Error *err);
