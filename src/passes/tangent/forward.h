// Makes lowered code carry derivatives forward: each variable that changes smoothly with an input
// gets a twin, its tangent. That needs no tape however long a trial is, and serves all outcomes at
// once. Within a statement, the partial derivatives come from one backward sweep.
#pragma once

#include "passes/subject.h"
#include "passes/tangent/locations.h"

// The tangents of what `pointer` points at, by input k, are at `tangents + k`.
void give_tangents(const Variable *pointer, Variable *tangents, InputSet inputs);

// The influences must have been spread.
void add_tangents(const Subject *subject, Block *body, InputSet inputs);
