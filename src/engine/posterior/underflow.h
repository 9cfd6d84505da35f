// Recognises a posterior with mass nearer to a bound than any double, which no sampler can reach.
#pragma once

#include "engine/posterior/chains.h"

// Fails with that cause if the chains' present positions show it.
MUST_USE bool check_underflow(Chains *chains, Error *err);
