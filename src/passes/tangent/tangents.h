// Derivatives of a trial's outcomes by numbers of Data, along the trial's path.
#pragma once

#include <stdint.h>

#include "base/source.h"

typedef struct Subject Subject;

enum { MOST_INPUTS = 32 };

// The caller sets the first five members. Sets of inputs have a bit for each.
typedef struct {
    const void *data; // the bound Data struct, before `prepare`
    size_t inputs, outcomes;
    const size_t *input_offsets, *outcome_offsets; // in Data and in Outcome

    uint32_t *rough;   // by outcome: the inputs for which the path's derivative may be wrong
    uint32_t followed; // those for which it is right for some outcome
    const char *cause; // of some roughness, or NULL
} Tangents;

// Unless no input is followed, writes
//   void simrun_trial_tangents(Outcome *out, global const Data *d, Context *c, Outcome *by,
//                              global const Data *seeds, simrun_fault *)
// which runs `trial`. Where seeds[k] is the derivative of *d by input k, it leaves that of *out in
// the zeroed by[k]. For a model with `prepare` it also writes
//   void simrun_prepare_tangents(global Data *d, global Data *seeds, simrun_fault *)
// Code that it cannot follow makes every outcome rough.
MUST_USE bool tangents_write(const Subject *subject, Tangents *tangents, Source *source,
                             Error *err);
