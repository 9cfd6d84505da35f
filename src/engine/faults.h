// A check that failed on the device.
#pragma once

#include "engine/fault.h"
#include "engine/job.h"

// Always false. `place` and what follows say where in the run it was, as in "in trial %zu".
bool report_fault(const Job *job, simrun_fault fault, Error *err, const char *place, ...)
    PRINTF_LIKE(4);
