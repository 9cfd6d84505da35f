// The summary of a posterior's result that has the attribute `each`.
#pragma once

#include "diagnostics/calibration.h"
#include "report/digest.h"

Digester digest_fits;

// The member `run` of any posterior's JSON summary.
json_t *posterior_run_json(const Analysis *analysis);
