#pragma once

#include "engine/posterior/tuner.h"

// Starts the chains, and tunes them for [mcmc] warmup transitions, or until they agree.
MUST_USE bool warm_up(Tuner *tuner, Error *err);
