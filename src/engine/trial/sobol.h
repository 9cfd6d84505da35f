// The tables from which the device makes scrambled Sobol points: see simrun/random/sobol.h.
#pragma once

#include "engine/job.h"

enum { SOBOL_DIMENSIONS = 1024 };

MUST_USE bool sobol_send_tables(const Job *job, Buffer **tables, Error *err);
