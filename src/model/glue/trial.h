// Generated code for a trial model.
#pragma once

#include "model/model.h"

// bool simrun_stage(const Outcome *, global real *values, size_t room)
// Number k of the struct, counting through its fields, goes to values[k * room]. Unless
// `remainders` is 0, what a whole number loses by that goes to values[(remainders + k) * room].
// Returns false if a number is infinite, or NaN without the mark MISSING.
void glue_write_stage(const Layout *outcome, size_t remainders, Source *source);

// bool simrun_may_be_missing(size_t number)
void glue_write_missing(const Layout *outcome, Source *source);
