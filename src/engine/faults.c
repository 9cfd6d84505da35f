#include "engine/faults.h"

#include <stdio.h>

#include "passes/bounds/bounds.h"

bool report_fault(const Job *job, simrun_fault fault, Error *err, const char *place, ...) {
    char words[128];
    va_list arguments;
    va_start(arguments, place);
    vsnprintf(words, sizeof words, place, arguments);
    va_end(arguments);
    explain_fault(job->model.subject, fault.check, fault.value, fault.limit, err);
    error_append(err, " (%s)", words);
    return false;
}
