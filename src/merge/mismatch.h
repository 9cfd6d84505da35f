// Refuses two runs that differ in more than they may, naming both and what differs.
#pragma once

#include "merge/runs.h"

// They may differ in seed, in the keys that both sweep, and in what follows from those.
MUST_USE bool check_same_sweep(const Run *first, const Run *other, Error *err);

// They may differ in seed alone.
MUST_USE bool check_same_point(const Run *first, const Run *other, Error *err);
