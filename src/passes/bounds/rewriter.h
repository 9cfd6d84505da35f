// Copies the tree, with a check wherever the prover has none.
//
// Most pointers stay as they are. One through which an unproved access goes becomes a fat pointer:
// a struct of the start of its array, its place in that array, and the array's length. Which these
// are is learnt by rewriting: a round that meets a thin pointer where it needs a fat one notes
// that, and the rewriting starts again.
#pragma once

#include "passes/bounds/prover.h"

typedef struct {
    Subject *subject;
    const Unproved *unproved;
    Map hooks, counts;
    Map tested_draws; // each call's Draw

    Map fat;            // the variables, and the functions whose results, are fat
    bool is_memory_fat; // so are all pointers within arrays and structs, or behind other pointers
    bool has_null;      // some fat pointer may point at nothing
    bool is_all_fat, needs_another_round;

    // Of one round:
    Tree *tree;
    Map copies; // of variables, functions and struct types
    LIST(const Type *) fat_types;
    const Function *function;
    bool meets_lanes;   // that function does, so no lane may leave it early
    bool cuts_loops;    // it tests draws
    Block *temporaries; // the block that declares them, before the statement in hand
} Rewriter;

// A pointer taken apart. `at` and `length` count its elements. None has side effects.
typedef struct {
    Expression *start, *at, *length;
} Parts;

// In bounds.c.

// A call of one of the checks in engine/checks.h, whose last argument is its number.
Expression *check_call(Rewriter *rewriter, const char *name, const Type *result, Check check,
                       ExpressionList arguments);

// In fat_pointers.c. `first` gets the statements that must run before the parts are used.

const Type *stored_type(Rewriter *rewriter, const Type *type);
const Type *held_type(Rewriter *rewriter, const void *holder, const Type *type);
Parts parts_of(Rewriter *rewriter, const Expression *pointer, Block *first);
Parts parts_as(Rewriter *rewriter, const Expression *pointer, const Type *element, Block *first);
Expression *joined_parts(const Type *fat, Parts parts);
Expression *thin_pointer(Parts parts);

// A fat pointer to nothing, as the value of a variable.
Expression *null_list(Rewriter *rewriter);

// A null pointer has no element to stand in, so the function returns once a check on it has failed.
bool may_be_null(const Rewriter *rewriter, Parts parts);
void return_if(const Rewriter *rewriter, Expression *condition, Block *first);

// A temporary that holds the value, unless the value is as cheap to use again.
Expression *settled(Rewriter *rewriter, Expression *value, Block *first);
Expression *temporary(Rewriter *rewriter, Expression *value, Block *first);

// In rewrite.c.

// A pointer comes out thin, and a place with the type that it is stored as.
Expression *rewrite_value(Rewriter *rewriter, const Expression *expression);
Expression *rewrite_place(Rewriter *rewriter, const Expression *place);

// For what is stored as `type`, which may be fat.
Expression *rewrite_as(Rewriter *rewriter, const Expression *value, const Type *type);
Expression *rewrite_initializer(Rewriter *rewriter, const Type *type,
                                const Expression *initializer);
Expression *rewrite_call(Rewriter *rewriter, const Expression *call);

// In bounds.c.
Block rewrite_statements(Rewriter *rewriter, Block block);
