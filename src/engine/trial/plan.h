// The shape of a run of trials. The block and the groups that reduce it fix the order of every
// sum; the room and the wave never change a number.
#pragma once

#include "engine/job.h"
#include "engine/trial/inputs.h"
#include "stats/controls.h"
#include "stats/counter.h"

enum { LONGEST_BLOCK = 1 << 14 };

#define MOST_TRIALS ((size_t)1000000000000)

typedef struct {
    const Layout *written;           // Outcome, as the model has it
    const Layout *outcome;           // the same, and then a field for each derivative
    size_t numbers, written_numbers; // in each of those
    uint32_t *field_of;              // by number
    int ratio, weight;               // the numbers that `importance` and `weight` name, or -1
    size_t rows;            // reals for each trial in a batch: its numbers, and any remainders
    CounterFormat counters; // of the sketches and the quantiles
    size_t block;           // trials that the device reduces together
    size_t room;            // trials in a batch: whole blocks
    size_t wave;            // trials in one step of a launch: enough to occupy the device
    bool is_sobol, has_covariances;
    Controls controls;                                 // only their numbers
    Inputs inputs;                                     // of the derivatives
    size_t trial_group, moment_group, histogram_group; // work-items
} TrialPlan;

// Checks the settings against each other, and writes back those left at auto.
MUST_USE bool trial_plan(Job *job, TrialPlan *plan, Error *err);

static inline const Field *plan_field(const TrialPlan *plan, size_t number) {
    return &plan->outcome->fields.items[plan->field_of[number]];
}

// The likelihood ratio weighs neither itself nor the derivatives, which are those of the products.
static inline bool plan_is_weighted(const TrialPlan *plan, size_t number) {
    return plan->ratio >= 0 && number != (size_t)plan->ratio && number < plan->written_numbers;
}

// See stats/tally.h.
static inline bool plan_is_conditional(const TrialPlan *plan, size_t number) {
    return plan_is_weighted(plan, number) && plan_field(plan, number)->marks.missing;
}

// Whether the means and errors are other than the plain ones.
static inline bool plan_is_refined(const TrialPlan *plan) {
    return plan->is_sobol || plan->controls.count > 0 || plan->inputs.differenced;
}

static inline bool plan_is_controlled(const TrialPlan *plan, size_t number) {
    const Marks *marks = &plan_field(plan, number)->marks;
    return plan->controls.count > 0 && !marks->control && !marks->missing;
}

// NULL unless the number is a derivative by differences.
static inline const DerivativeField *plan_differenced(const TrialPlan *plan, size_t number) {
    if (number < plan->written_numbers)
        return NULL;
    size_t place = plan->field_of[number] - plan->written->fields.count;
    return plan->inputs.derivatives[place].by_differences ? &plan->inputs.derivatives[place] : NULL;
}

// The numbers by which the device multiplies each number, for covariances.
static inline size_t plan_columns(const TrialPlan *plan) {
    return plan->has_covariances ? plan->numbers : plan->is_sobol ? 0 : plan->controls.count;
}

// As in "price[2]".
MUST_USE const char *plan_number_name(Arena *arena, const TrialPlan *plan, size_t number,
                                      Error *err);

// Refuses a name that no field of Outcome has.
MUST_USE bool plan_check_name(const TrialPlan *plan, const char *name, Origin origin, Error *err);
