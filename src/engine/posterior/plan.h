// The choices that shape a run. They follow from the configuration, the model and the type of
// device alone, since they change the numbers.
#pragma once

#include "engine/job.h"
#include "engine/posterior/sampler.h"
#include "engine/posterior/work_group.h"
#include "model/glue/posterior.h"

enum { WARP = 32 };

// With tempering or not, with retries or not, and whole or only the move.
enum { KERNEL_VARIANTS = 8 };

struct Plan {
    FreeSpace space;
    void *given; // a Params with the values of [init]
    const Sampler *sampler;
    const Move *move;
    const char *why_no_gradient; // if the move had to do without
    bool is_automatic;           // the user named no sampler
    bool is_tempered, retries;   // warm-up may change these two: see kernels.h
    bool dense, low_rank;        // the metric, if it is not diagonal
    LikelihoodForms forms;

    size_t chains, superchain_length;
    size_t fits;        // that run side by side, each with so many chains; 0 for a run of one
    Program **variants; // that those share, by KERNEL_VARIANTS
    size_t group_chains, slices; // a work-group is their product
    size_t slice_groups;         // work-groups that share each chain's observations
    bool is_paired;              // each work-item serves two chains
    bool uses_tensor_cores;
    size_t exchange_rows; // of local memory, for the slices
    size_t scratch_rows;  // per chain
    AddressSpace shared;
    size_t storage_bytes; // per worker, in the `shared` space

    bool in_packs;   // a work-group is a pack of chains: see pack.h
    bool by_group;   // each chain has a work-group of `slices`, which counts as one worker
    WorkGroup group; // if so
};

// Sets `space` and `given`.
MUST_USE bool plan_parameters(Job *job, Plan *plan, Error *err);

// Chooses the sampler and all the rest, and writes the choices of "auto" into job->config.
// `source` receives the model, with gradients if the sampler uses them.
MUST_USE bool plan_run(Job *job, Plan *plan, Source *source, Error *err);

// The model, as glue_write_posterior writes it for this device.
MUST_USE bool plan_write_model(const Job *job, Plan *plan, bool gradients, Source *source,
                               Error *err);

// Lays plan->chains out on the device; `slices` 0 is automatic.
MUST_USE bool plan_layout(const Job *job, Plan *plan, size_t slices, Error *err);

// Call once the model has compiled, since the compiler explains a plain mistake better.
void plan_explain_fallback(const Plan *plan);

// The work-items that share one copy of a chain's storage.
size_t plan_worker_items(const Plan *plan);

size_t plan_padded_chains(const Plan *plan);

// Where the device keeps entry (i, j) of the metric's factor, and the length of that buffer.
size_t plan_metric_place(const Plan *plan, size_t i, size_t j);
size_t plan_metric_reals(const Plan *plan);

// The macros that kernels/engine/posterior expects.
void plan_write_macros(const Job *job, const Plan *plan, Source *source);
