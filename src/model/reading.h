// The reader's own state, and its stages after parsing. A model is read twice: once to learn its
// declarations, and again when the data has settled the sizes that #if may test.
#pragma once

#include "model/includes.h"
#include "model/kind.h"
#include "model/preprocess.h"
#include "model/reader_limits.h"
#include "model/sizes.h"
#include "model/syntax.h"

typedef struct Reading {
    bool final; // the second pass
    Library library;
    LIST(SourceFile *) files; // in step with the model's
    LIST(Size) evidence;      // from the configuration and the data
    LIST(Equation) equations;

    // Each pass makes these anew.
    Preprocessed preprocessed;
    Syntax syntax;
    NameTable definitions; // of sizes: SizeDefinition
    TokenRange count;      // the kind's; empty unless the model has it and has a use for it
} Reading;

// Fills model->structs; in the final pass with lengths and offsets.
MUST_USE bool fields_describe(Model *model, Error *err);

// Checks the hooks' signatures and, as far as this pass can, that nothing needed is missing.
MUST_USE bool hooks_check(const Model *model, Error *err);
