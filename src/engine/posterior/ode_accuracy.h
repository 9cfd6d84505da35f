#pragma once

#include "engine/posterior/tuner.h"

// Solves the model's differential equations more finely, on the host, and refuses the model if that
// moves the log density where the posterior has mass.
MUST_USE bool test_ode_accuracy(Tuner *tuner, Error *err);
