// The choices that shape a run of chains. Only their number changes the result.
#pragma once

#include "engine/job.h"

typedef struct {
    const Layout *state, *draw;
    bool is_scored, is_tempered, is_unoptimised;
    size_t chains, lanes;
    size_t group_chains; // a work-group holds these, each with its lanes
    AddressSpace shared;
    size_t slot_bytes;    // a State and its padding
    size_t sweeps;        // of each chain, unless a search stops early
    size_t anneal_sweeps; // 0 if beta is constant
} ChainPlan;

// Refuses what cannot run, and writes the choices of "auto" into job->config.
MUST_USE bool chain_plan(Job *job, ChainPlan *plan, Error *err);

// The macros that kernels/simrun/chain.h and kernels/engine/chain expect.
void chain_plan_write_macros(const ChainPlan *plan, Source *source);
