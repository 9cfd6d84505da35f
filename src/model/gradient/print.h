// Writes the core as indented OpenCL C.
#pragma once

#include "model/gradient/parser.h"

typedef LIST(Variable *) VariableList;

// Writes a function's body and closing brace. `parameters` keep their names; other variables get a
// number where theirs is taken. `result` is returned, unless it is NULL.
void print_body(const Program *program, VariableList parameters, Block body,
                const Expression *result, Source *source);
