// Tests of subscripts on the device, which model_write adds if model->is_guarded is set.
#pragma once

#include "model/model.h"

// What a subscript applies to: `s->spin[i]` for the second one in `s->spin[i][k]`.
typedef struct {
    TokenRange array; // empty if the subscript cannot be guarded
    bool is_address;  // the element's address is taken
} Guard;

// The guard for the token at `site`, if that opens a subscript in a function.
Guard guard_at(const Model *model, size_t site);

// The site of the bracket that the one at `close` closes.
size_t guard_opening(const Model *model, size_t close);

// If a line that the device has printed is a guard's report, fills `err` and returns false.
MUST_USE bool guard_check_line(const Model *model, const char *line, Error *err);

// An empty array has room for one element on the device, so its guard is given this for a length.
enum { GUARD_EMPTY = -1 };
bool guard_is_of_empty_axis(const Model *model, Guard guard);
