// `simrun check --world`: one world by itself, to read what it prints.
#pragma once

#include "check/workbench.h"

MUST_USE bool run_alone(Workbench *bench, size_t world, Error *err);
