// Reduces C to the core: expressions without side effects, and blocks that are left only at their
// end. Jumps become flags, and what follows a jump is guarded by them.
#pragma once

#include "passes/subject.h"

// Whether a function has a body, and no derivative of its own that would serve better.
bool can_inline(const Function *function);

// Appends a clone of the callee's body, as it runs for the call's lowered arguments. `result` takes
// what it returns, and may be NULL.
void lower_call_inline(const Unit *unit, const Expression *call, Expression *result, Block *out);

// Gives each member of a fat pointer a variable of its own, so that pointers stand alone again.
void split_fat_pointers(Block *block);

// The rest is shared by the pass's own files.

// What stands for an inlined function's parameter, or NULL.
Expression **alias_of(const Variable *parameter);

// Appends the expression's side effects, and returns what remains: NULL for a void call.
Expression *lower_expression(Expression *expression, Block *out);

// The same where the value is not wanted.
void lower_effects(Expression *expression, Block *out);

// Lowers statements that hold no jump out of them.
void lower_statements(Block statements, Block *out);

// The same where there must be a value.
Expression *lower_value(Expression *expression, Block *out);

void lower_initializer(Expression *whole, Expression *initializer, Block *out);

// In the core, a vector of reals is only a place, which is copied whole or used by its components.
bool is_vector_operation(const Expression *expression);

// Takes such an operation with lowered operands, and returns what holds its value.
Expression *lower_vector(Expression *operation, Block *out);

// An assignment that may spread a number over a vector, or a vector over chosen components.
void store(Block *out, Expression *target, Expression *value);
