// Constant expressions, with C's arithmetic: for #if, array lengths and the arguments of marks.
#pragma once

#include "model/token.h"

// Ordered as C's conversions go. An unsigned number counts as long.
typedef enum { VALUE_INT, VALUE_LONG, VALUE_REAL } ValueType;

typedef struct {
    ValueType type;
    int64_t whole; // unless the type is VALUE_REAL
    double real;   // always set
} Value;

static inline Value whole_value(ValueType type, int64_t whole) {
    return (Value){type, whole, (double)whole};
}

static inline Value real_value(double real) {
    return (Value){.type = VALUE_REAL, .real = real};
}

typedef struct Evaluator Evaluator;

// The caller sets the first four members and zeroes the rest.
struct Evaluator {
    // Gives the value of the name just read. It may read on, and may evaluate other expressions.
    bool (*read_name)(Evaluator *evaluator, const Token *name, Value *value);
    void *context;
    ValueType literal; // the type of a plain whole number: long in #if
    Error *err;

    TokenRange tokens;
    size_t next;
    bool skipping; // in an operand whose value is not needed, as after `0 &&`
    int depth, terms;
};

// `tokens` must not be empty.
MUST_USE bool expression_evaluate(Evaluator *evaluator, TokenRange tokens, Value *value);

// Refuses an expression that is too long to go through once for every field that shares it.
MUST_USE bool expression_check_length(TokenRange tokens, Error *err);

// Whether the token is a number such as 12, 0xff or 3u.
bool token_is_whole_number(const Token *token);
