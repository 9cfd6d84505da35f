// How long the chains run, and how beta changes on the way.
#pragma once

#include "engine/chain/plan.h"

// Sets the plan's `sweeps` and `anneal_sweeps`, and writes [anneal]'s choices into job->config.
MUST_USE bool schedule_settle(Job *job, ChainPlan *plan, Error *err);
