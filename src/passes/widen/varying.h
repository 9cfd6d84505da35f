// What differs between the observations of a strip, or the chains of a pack.
// The rest is uniform, and is done once for all.
#pragma once

#include "passes/derivative/derivative.h"
#include "passes/flow.h"

typedef struct {
    const Derivative *term;
    Set declared;   // all of the body's variables but those that only count a loop
    Set addressed;  // declared, and used as a whole or through a pointer
    Set varying;    // with `i`, the seed, the gradient and the term's value
    bool is_seeded; // the gradient is derived, and multiplied by the seed
    bool is_pack;
} Variation;

// Also moves uniform loops, and additions at scattered places, out of the branches that vary.
// For a pack, `of_chain` has what each chain brings, and the term's own variables go unused.
Variation find_variation(Derivative *term, Set of_chain);

// Whether a statement must run once for each observation. If not, those within it still may.
bool varies(const Variation *variation, Statement *statement);

// Whether the statement holds nothing that keeps a compiler from vectorising a loop around it.
bool is_straight(const Variation *variation, Statement *statement);

// What the statements read, write, name or declare.
Set block_mentions(Block block);

// If a place is an element of an array of numbers, that array; a number is its own. Else NULL.
Expression *array_around(Expression *place);

// The field F if the place is a number d->F[i][...], with at least one more subscript; else NULL.
const Member *row_field(const Variation *variation, Expression *place);

// The field F if the statement adds to grad->F[...] at a place that no observation chooses.
const Member *common_slope(const Variation *variation, const Statement *statement);
