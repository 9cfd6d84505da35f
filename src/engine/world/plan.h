// How worlds lie on the device. The layout follows from the model and the type of device, never
// from the number of genomes or trials, so a genome's score does not depend on its company.
#pragma once

#include "engine/job.h"

typedef struct {
    size_t lanes;        // work-items for each world
    size_t group_worlds; // a work-group has lanes * group_worlds work-items
    AddressSpace shared;
    bool in_registers;                // a world and its genome are small and private
    bool busy_is_local;               // the busiest arrays of its rigid bodies are in local memory
    size_t spill_bytes;               // for each world, if its agents' copies wait in global memory
    size_t workspace_bytes;           // for each world, for its rigid bodies or its robot
    const Field *observed;            // of Agent, if the Genome holds its statistics
    size_t tally_bytes;               // of that field; they end the state
    size_t state_bytes;               // the World, what its rigid bodies keep, and any tally
    size_t figures;                   // of a trial: its fitness, then each number of Metrics
    size_t world_bytes, genome_bytes; // that state and the Genome, in whole words
} WorldPlan;

// By [world] layout and [device] shared, whose "auto" it replaces in job->config.
MUST_USE bool world_plan(Job *job, WorldPlan *plan, Error *err);

// Writes the model and the rollout kernels.
MUST_USE bool world_plan_write(const Model *model, const WorldPlan *plan, Source *source,
                               Error *err);
