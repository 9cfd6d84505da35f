// What is valid C, but in a model nearly always a slip.
#pragma once

#include "passes/lints/conversions.h"

// All of these need a workspace, and give up at the first slip.

// Runs every lint, and gives what find_counts does.
Map run_lints(const Subject *subject);

// A whole-number division that loses its fraction on the way to a real, and ^ for a power.
void lint_arithmetic(const Subject *subject, ConversionList conversions);

// Labels that are put in order, or used as a quantity, although nobody has stated their order.
void lint_categories(const Subject *subject, ConversionList conversions);

// Whole numbers that may be missing, and that a hook reads but never tests.
void lint_gaps(const Subject *subject);

// The reals that become counts without a cast, and so must be whole: a Conversion for each, whose
// `call` takes the count.
Map find_counts(const Subject *subject, ConversionList conversions);

// The member of Data that a place lies in, or NULL.
const Member *data_member(const Subject *subject, const Expression *place);

// As the author wrote it.
const char *quoted(const Expression *expression);
