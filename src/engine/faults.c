#include "engine/faults.h"

#include <stdio.h>

#include "passes/bounds/bounds.h"

_Static_assert((int)DRAW_VALUES == SIMRUN_DRAW_VALUES, "the device reports other values");

static void explain(const Model *model, simrun_fault fault, Error *err) {
    if (fault.check >= 0) {
        explain_fault(model->subject, fault.check, fault.value, fault.limit, err);
        if (fault.is_of_solve)
            error_blame_single(err, "ode_solve fails in single");
        return;
    }
    double values[DRAW_VALUES];
    for (size_t i = 0; i < DRAW_VALUES; i++)
        values[i] = scalar_load(model->real, &fault.reals[i]);
    explain_invalid_draw(model->subject, (size_t)(-1 - fault.check), values, err);
}

bool report_fault(const Job *job, simrun_fault fault, Error *err, const char *place, ...) {
    char words[128];
    va_list arguments;
    va_start(arguments, place);
    vsnprintf(words, sizeof words, place, arguments);
    va_end(arguments);
    explain(&job->model, fault, err);
    error_append(err, " (%s)", words);
    return false;
}
