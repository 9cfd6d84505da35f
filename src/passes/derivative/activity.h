// Finds what depends on the parameters, and readies lowered code for differentiation.
#pragma once

#include "passes/flow.h"
#include "passes/subject.h"

typedef struct {
    bool is_active;         // depends on the parameters, or points at what does
    bool is_suspect;        // may be infinite or NaN, or point at what may
    Variable *adjoint;      // of a pointer: the pointer to the adjoint
    const Member *field;    // of Params, if the variable stands for it or for its adjoint
    Expression *definition; // of a temporary that stands for a subexpression
    Expression **partials;  // if that is a library call: one for each argument
} Activity;

Activity *activity_of(const Variable *variable);

// For a pointer or an array, these ask about what it points at.
bool is_active(const Expression *expression);
bool is_suspect(const Expression *expression);

// Whether a variable holds reals that have adjoints.
bool carries_derivative(const Variable *variable);

// Sets targets, is_active and is_suspect for the variables that the block declares.
void find_activity(Block block);

// Inlines each function that meets the parameters and has no derivative of its own, and finds
// activity.
void inline_active_calls(const Subject *subject, Block *block);

// Gives up where an analysis of the code could miss what it reads or writes.
void check_traceable(Block block);

// Gives up on that too, and on whatever else the reversal could get wrong.
void check_differentiable(Block block);

// Declares an adjoint beside each active variable. A pointer's adjoint is a second pointer, kept
// at the same offset in the adjoint of its target, so aliases need no further care.
void add_adjoints(Block *block);

// The adjoint of an active place, or the pointer to that of an active pointer's target.
Expression *adjoint_of(const Expression *expression);

// In derive, moves each derived field that is written into a local variable, whose adjoint is
// that field of the gradient. The parameters can then stay const.
void localize_derived_fields(Variable *parameters, Block *block);

// Where the backward sweep of derive reads a long field only as the forward sweep left it, makes it
// read the field itself, so that the forward sweep need not be repeated. True if it changed any.
bool read_finished_fields(Variable *parameters, Block whole, Block backward);
