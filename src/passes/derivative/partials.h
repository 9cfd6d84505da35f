// The derivatives of OpenCL's own functions.
#pragma once

#include "passes/subject.h"

// Whether the call has a derivative, by a rule here or in the library.
bool has_partials(const Expression *call);

// As floor is.
bool is_step_function(const Expression *expression);

// The derivative of a built-in call by one of its arguments, or NULL where it is zero. `value`
// holds the call's result.
Expression *builtin_partial(const Subject *subject, const Expression *call, size_t argument,
                            Expression *value);
