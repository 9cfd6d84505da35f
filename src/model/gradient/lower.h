// Reduces C to the core: expressions without side effects, and blocks that are left only at their
// end. Jumps become flags, and what follows a jump is guarded by them.
#pragma once

#include "model/gradient/parser.h"

// Appends the body of an author's function, as it runs for these lowered arguments. `result`
// takes what it returns, and may be NULL.
void lower_function(const Program *program, const Callee *function, Expression *const *arguments,
                    Expression *result, Block *out);

// Appends the expression's side effects, and returns what remains: NULL for a void call.
Expression *lower_expression(Expression *expression, Block *out);

// The same where the value is not wanted.
void lower_effects(Expression *expression, Block *out);

// Lowers statements that hold no jump out of them.
void lower_statements(Block statements, Block *out);
