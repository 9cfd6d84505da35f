// What the process must have set before any driver loads.
#pragma once

#include "base/error.h"

// Comes before each job's first call of OpenCL, while no other thread reads the environment.
MUST_USE bool drivers_prepare(Error *err);
