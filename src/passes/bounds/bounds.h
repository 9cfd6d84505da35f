// Every subscript is proved to be in range, or tested on the device. So is every length that the
// library is given, and every real that must be whole, and the parameters of every draw.
#pragma once

#include "base/source.h"
#include "base/text.h"

typedef struct Subject Subject;

// Runs the lints, whose counts it must prove, and refuses what is sure to fail with `data`, the
// bound Data struct. Fills subject->checks, and points subject->tree at a tree that makes them.
// `hooks` are the functions that the engine calls.
MUST_USE bool add_checks(Subject *subject, StringList hooks, const void *data, Error *err);

// Sets `err` from the device's report that a check failed: see engine/checks.h.
void explain_fault(const Subject *subject, int check, int value, int limit, Error *err);

// Why ode_solve has failed, and the remedy.
const char *failed_solve_text(int outcome);

// As explain_fault, for one of subject->draws, with the values that the library reported of it.
enum { DRAW_VALUES = 3 };
void explain_invalid_draw(const Subject *subject, size_t draw, const double *values, Error *err);

// Appends the place of one of subject->draws, and what it needs.
void describe_draw(const Subject *subject, size_t draw, Text *text);
