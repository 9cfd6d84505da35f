// The shape of a run of trials. The block and the groups that reduce it fix the order of every
// sum; the room and the wave never change a number.
#pragma once

#include "engine/job.h"
#include "stats/counter.h"

enum { LONGEST_BLOCK = 1 << 14 };

#define MOST_TRIALS ((size_t)1000000000000)

typedef struct {
    const Layout *outcome;
    size_t numbers;         // in one Outcome
    uint32_t *field_of;     // by number
    int ratio, weight;      // the numbers that `importance` and `weight` name, or -1
    size_t rows;            // reals for each trial in a batch: its numbers, and any remainders
    CounterFormat counters; // of the sketches and the quantiles
    size_t block;           // trials that the device reduces together
    size_t room;            // trials in a batch: whole blocks
    size_t wave;            // trials in one step of a launch: enough to occupy the device
    size_t trial_group, moment_group, histogram_group; // work-items
} TrialPlan;

// Checks the settings against each other, and writes back those left at auto.
MUST_USE bool trial_plan(Job *job, TrialPlan *plan, Error *err);

static inline const Field *plan_field(const TrialPlan *plan, size_t number) {
    return &plan->outcome->fields.items[plan->field_of[number]];
}

// See stats/tally.h.
static inline bool plan_is_conditional(const TrialPlan *plan, size_t number) {
    return plan->ratio >= 0 && number != (size_t)plan->ratio &&
           plan_field(plan, number)->marks.missing;
}

// Refuses a name that no field of Outcome has.
MUST_USE bool plan_check_name(const TrialPlan *plan, const char *name, Origin origin, Error *err);
