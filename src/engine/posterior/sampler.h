// A sampler is a kernel file, a source file and an entry in the table of samplers.c.
#pragma once

#include "config/config.h"

typedef struct Chains Chains;
typedef struct Tuner Tuner;

// A Markov kernel.
typedef struct {
    const char *kernel_file;   // defines simrun_advance
    const char *retrying_file; // the same with SIMRUN_RETRIES, for a move that has divergences
    bool uses_gradient;
    bool learns_length;   // of trajectories
    bool branches;        // chains side by side do different things at the same time
    bool is_ensemble;     // chains guide each other: they need distinct starts, and no metric
    bool can_refresh;     // in the phase SIMRUN_REFRESHING, where a chain has a work-group
    double target_accept; // of the step size; 0 leaves it alone

    // Scratch vectors for each chain; NULL for none.
    size_t (*scratch_vectors)(const Config *config);

    // The most steps, doublings or proposals in a transition.
    size_t (*limit)(const Config *config, size_t dimension, bool approaching);

    // Queues the transitions that chains->launch describes; NULL for one plain launch.
    bool (*advance)(Chains *chains, Error *err);
} Move;

typedef struct {
    const char *name;
    const Move *move;
    const Move *move_without_gradient; // for a model that has none; NULL if that is an error
    bool has_particles;                // which are weighed and resampled
    bool has_ladder;                   // whatever warm-up finds

    // Brings the chains from their starts to the posterior.
    bool (*warm_up)(Tuner *tuner, Error *err);

    // May refuse the model whenever warm-up has changed the metric; or NULL.
    bool (*check_metric)(Tuner *tuner, Error *err);
} Sampler;

extern const Move chees_move, nuts_move, metropolis_move, ensemble_move;
extern const Sampler chees_sampler, nuts_sampler, metropolis_sampler, ensemble_sampler,
    tempering_sampler, smc_sampler;

// The sampler that [mcmc] names, or NULL for auto.
MUST_USE bool sampler_named(const Config *config, const Sampler **sampler, Error *err);

const Sampler *sampler_automatic(size_t chains, bool has_gradient);

// Proposals in one transition of a sampler without gradients.
size_t sampler_proposals(const Config *config, size_t dimension, bool approaching);
