// The marks LOWER, UPPER and BETWEEN on bound data.
#pragma once

#include "data/input.h"
#include "model/model.h"

// `input` is where the field was read from, for the line in a message, or NULL.
MUST_USE bool bounds_check(const Model *model, const Field *field, const void *data,
                           const Input *input, Error *err);
