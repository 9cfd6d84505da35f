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

// The derivatives of one field of Outcome by one of Data.
typedef struct {
    const Field *of, *by;
    size_t first_of;     // the first number of `of`
    size_t first_input;  // which is the first number of `by`
    size_t first_number; // of its own, after those of Outcome. They run [of][by]
    bool by_differences;
    bool is_contradicted; // the pilot found that the slopes of paths miss part of it
} DerivativeField;

// Each of these writes the derivatives by one input to values[number * room]. Unless `ratio` is
// NULL, they are those of the products with that field.
//
// void simrun_stage_tangents(const Outcome *, const Outcome *tangent, uint input,
//                            global real *values, size_t room)
// void simrun_add_differences(const Outcome *, const Outcome *moved, real weight, uint input,
//                             global real *values, size_t room)
void glue_write_derivatives(const DerivativeField *fields, size_t count, const Field *ratio,
                            Source *source);
