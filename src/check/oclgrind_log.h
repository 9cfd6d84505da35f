// Oclgrind's log, in the author's terms.
#pragma once

#include "model/model.h"

// Refuses the model with the findings that lie in its files. `log` is cut up.
MUST_USE bool oclgrind_log_check(const Model *model, char *log, Error *err);
