// The chain kind: the author's own Markov kernel.
#pragma once

#include "engine/job.h"

MUST_USE bool chain_run(Job *job, Error *err);
