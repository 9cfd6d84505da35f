// The one evaluator of constant expressions: for #if, lengths, enumerators, marks and the passes.
// Integers follow C. Reals are doubles, whatever the model's precision.
#pragma once

#include "lang/tree.h"

typedef struct Evaluation Evaluation;

// The caller sets the first three members and zeroes the rest. It needs no workspace.
struct Evaluation {
    // Gives the value of a size that has none yet, or of a variable, an element or a member. It may
    // evaluate other expressions. If it is NULL, those have no value.
    bool (*read)(Evaluation *evaluation, const Expression *leaf, Number *value);
    void *context;
    Error *err;
    bool is_afresh; // `read` gives even the sizes that are measured

    int terms;
};

MUST_USE bool evaluate(Evaluation *evaluation, const Expression *expression, Number *value);

// Refuses a name or a call that no values of the leaves would let `evaluate` work out.
MUST_USE bool check_evaluable(const Expression *node, Error *err);

// `whole` is cut to an integer type, as a conversion would.
Number whole_number(const Type *type, int64_t whole);
Number real_number(double real);

// These three need a workspace. The first is NaN if the expression is not constant.
double constant_value(const Expression *expression);

// Gives up unless the expression is a constant integer.
double whole_constant(const Expression *expression);

// A string's characters, without quotes and escapes.
const char *string_value(const Expression *string);
