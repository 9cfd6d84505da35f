// OpenCL's own functions and constants.
#pragma once

#include "model/gradient/parser.h"

// Of kind CALLEE_UNKNOWN if nothing is known of the name.
const Callee *builtin_function(const char *name);

// A name that the model does not declare, such as INFINITY. NULL if the library has none such.
Expression *builtin_constant(const char *name);

// The derivative of a built-in call by one of its arguments, or NULL where it is zero. `value`
// holds the call's result.
Expression *builtin_partial(const Program *program, const Expression *call, size_t argument,
                            Expression *value);
