// The transformation. Each statement gives a piece of a forward sweep, which does its work and
// saves what it overwrites, and a piece of a backward sweep, which restores that and passes
// adjoints from its outputs to its inputs. Everything is saved; pruning drops what goes unused.
#pragma once

#include "passes/derivative/activity.h"

typedef struct {
    const Subject *subject;
    Expression *value; // takes the deferred terms; NULL if the function returns nothing
} Reversal;

typedef struct {
    Block forward, backward;
} Sweeps;

// The backward sweep expects the variables as the forward sweep left them, and leaves them as
// that one found them.
Sweeps reverse_block(const Reversal *reversal, Block block);

Sweeps reverse_loop(const Reversal *reversal, Statement *loop);

// In deferred.c.

// Marks the terms that loops add into `result`, by whatever chain of sums. The backward sweep
// evaluates them anyway, so the forward sweep can leave them out.
void defer_terms(Block block, const Variable *result);

// The chain rule, in chain_rule.c.

// Moves calls and long operands into temporaries, so that the backward sweep can use their values.
Expression *name_subexpressions(Expression *expression, Block *forward);

typedef struct {
    Expression *value;
    bool is_tested; // known not to be zero
} Seed;

// Opens a block that is skipped if the seed is zero, where an infinite slope would give NaN.
Block *unless_zero(Seed *seed, Block *out);

// Adds the seed times each partial derivative into the adjoints of what the expression reads.
void propagate(const Subject *subject, Expression *expression, Seed seed, Block *out);

// A call to NAME_partials or NAME_adjoint. The arguments follow the original ones.
Expression *companion_call(const Expression *call, const char *suffix, ExpressionList arguments);
