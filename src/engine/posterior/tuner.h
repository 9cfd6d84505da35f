// Learns the step size, the trajectory's length and the metric from all chains together.
#pragma once

#include "engine/block_sums.h"
#include "engine/posterior/chains.h"
#include "stats/metric.h"

struct Tuner {
    Chains *chains;
    Kernel *observe;
    Buffer *terms; // the caller allocates tuner_terms_bytes
    BlockSums scalars, moments;
    Metric metric;

    double target_rejection;     // 1 less the acceptance that the step size aims for
    bool heeds_divergences;      // and lowers that target when it sees them
    double log_step, log_length; // in whitened coordinates
    double slope_power;          // the running mean square of the length's slope
    size_t updates;              // since the metric last changed
    struct {
        double log_step, log_length, count;
    } settling; // sums over the transitions whose mean is kept

    size_t warmed;  // transitions of the present warm-up
    bool is_redone; // the chains had warmed up, but their tuning was lost

    size_t restarted_chains;
    size_t moves;        // of tempering, made so far
    size_t stages;       // likewise begun
    double log_evidence; // the sum over those
};

double tuner_terms_bytes(const Chains *chains);
MUST_USE bool tuner_open(Tuner *tuner, Error *err);

// Makes one transition in the phase that chains->launch names, and learns from it.
MUST_USE bool tuner_transition(Tuner *tuner, Error *err);

// Changes the metric, by the transitions since it last changed.
MUST_USE bool tuner_update_metric(Tuner *tuner, Error *err);

// Has each chain guess a step size of its own from its gradient.
MUST_USE bool tuner_reset_own_steps(Tuner *tuner, Error *err);

// Counts the present values towards the final ones, which tuner_freeze hands to the chains.
void tuner_settle(Tuner *tuner);
MUST_USE bool tuner_freeze(Tuner *tuner, Error *err);

// What has been learnt from all chains together.
MUST_USE bool tuner_keep(Tuner *tuner, Snapshot *snapshot, Error *err);
