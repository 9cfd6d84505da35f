// Writes a tree as indented OpenCL C, whether it is as the parser left it or lowered.
#pragma once

#include "base/source.h"
#include "lang/unit.h"

typedef struct {
    const Unit *unit;
    Source *source;
    // If not NULL, each of the author's functions takes this last, and passes it on.
    const char *hidden_parameter, *hidden_argument;
} Output;

// Structs, tables and functions.
void print_tree(Output output, const Tree *tree);

// Writes a function's body and closing brace. `parameters` keep their names; other variables get a
// number where theirs is taken. `result` is returned, unless it is NULL.
void print_body(Output output, VariableList parameters, Block body, const Expression *result);

// On one line, with the names that the author would use.
const char *expression_text(const Expression *expression);
