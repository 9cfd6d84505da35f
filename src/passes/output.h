// Prints what the passes make.
#pragma once

#include "lang/print.h"
#include "passes/subject.h"

Output output_for(const Subject *subject, Source *source);

// As print_body, for lowered code. There a pointer's qualifiers follow from what it points at.
void write_lowered(const Subject *subject, VariableList parameters, Block body,
                   const Expression *result, Source *source);
