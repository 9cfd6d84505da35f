// Random draws whose parameters may be invalid. The library judges them as it draws, and a test on
// the device reads that verdict: see simrun/random/validity.h.
#pragma once

#include "passes/bounds/prover.h"

// Fills subject->draws.
void list_draws(Subject *subject);

// Whether the function, or one that it calls, makes a draw with parameters. `among` may narrow
// that to its keys.
bool makes_draws(const Function *function, const Map *among);

// Notes the call as unproved, if it is a draw and its arguments may be invalid.
void require_valid_draw(Prover *prover, const Expression *call, const Abstract *arguments);

// Of a whole draw, or of its stand-in.
Range draw_range(const Expression *call, const Abstract *arguments);

// A stand-in could keep such a loop from ever ending, so after a failure it is left early.
bool may_be_cut_short(const Subject *subject, const Statement *loop);
