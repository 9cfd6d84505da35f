// Learns the step size, the trajectory's length and the metric from all chains together.
#pragma once

#include "engine/block_sums.h"
#include "engine/posterior/chains.h"
#include "engine/posterior/ladder.h"
#include "engine/posterior/lengthening.h"
#include "engine/posterior/lineage.h"
#include "engine/posterior/recent_points.h"
#include "engine/posterior/reference.h"
#include "engine/posterior/rescaling.h"
#include "engine/posterior/tuning.h"
#include "stats/metric.h"

enum { MOST_SUSPECTS = 8 };

// The longest trajectory that a nearly normal posterior needs, in whitened coordinates.
static const double NEARLY_NORMAL_LENGTH = 2.5;

// What warm-up has found and decided so far.
typedef struct {
    size_t round, earlier_transitions; // those before the round, or before its latest approach
    double level;                      // the median log density in the last window
    bool is_climbing;                  // that was clearly above the one before
    bool is_revised;                   // the moves have changed since the last review

    double diverged, heeded; // transitions since stiffness was last judged
    double probed_log_step;  // the step size when a jump was last looked for
    bool has_jump;

    bool may_temper; // if there are several modes
    struct {
        size_t count, chains[MOST_SUSPECTS];
    } suspects;   // one from each region that seemed to be a mode at the last review
    size_t modes; // 0 until they have been searched for
    bool may_lack_modes;
    double log_prior_constant; // by smc
    bool has_few_survivors;    // the likelihood was zero at nearly all its particles
    bool has_missed_peak;      // that no ladder leads to
    bool has_few_founders;     // of smc's first particles, from which the last descend
} Course;

struct Tuner {
    Chains *chains;
    Kernel *observe, *extend_window, *tune;
    Buffer *terms; // the caller allocates tuner_terms_bytes
    BlockSums scalars, moments;
    Metric metric;
    RecentPoints recent;
    Reference reference;
    Ladder ladder;
    Funnels funnels;
    Lineage lineage;
    Course course;

    simrun_tuning tuning;
    Lengthening lengthening;
    bool heeds_divergences; // by counting them

    size_t rounds_without_retries; // if warm-up has turned them on, and else 0
    size_t warmed;                 // transitions of the present round
    bool is_redone;                // the chains had warmed up, but their tuning was lost

    size_t restarted_chains;
    size_t moves;        // of smc, made so far
    size_t stages;       // likewise begun
    double log_evidence; // the sum over those
};

double tuner_terms_bytes(const Chains *chains);
MUST_USE bool tuner_open(Tuner *tuner, Error *err);

// Makes transitions in the phase that chains->launch names, and learns from them. How they are
// divided between calls changes nothing.
MUST_USE bool tuner_advance(Tuner *tuner, size_t count, Error *err);

// The same, and counts the tuning after each towards the final one.
MUST_USE bool tuner_settle(Tuner *tuner, size_t count, Error *err);

// How many of `wanted` transitions can be queued before the host must look at the tuning.
size_t tuner_stretch(const Tuner *tuner, size_t wanted);

// Changes the metric, by the transitions since it last changed.
MUST_USE bool tuner_update_metric(Tuner *tuner, Error *err);

MUST_USE bool tuner_send_metric(Tuner *tuner, Error *err);

// Whether the gradient tells the density's shape, which it does not where that jumps.
bool tuner_trusts_gradients(const Tuner *tuner);

// Whether the next change of the metric will set the directions of a low-rank one.
bool tuner_learns_directions(const Tuner *tuner);

// Leaves a low-rank metric its diagonal, until it next changes.
MUST_USE bool tuner_forget_directions(Tuner *tuner, Error *err);

// From now on, learns as for a density that jumps.
MUST_USE bool tuner_expect_jumps(Tuner *tuner, Error *err);

// Returns the step size and the length to those that suit a standard normal.
void tuner_forget_steps(Tuner *tuner);

// Has each chain guess a step size of its own from its gradient.
MUST_USE bool tuner_reset_own_steps(Tuner *tuner, Error *err);

// Hands the final tuning to the chains, for sampling.
MUST_USE bool tuner_freeze(Tuner *tuner, Error *err);

// What has been learnt from all chains together.
MUST_USE bool tuner_keep(Tuner *tuner, Snapshot *snapshot, Error *err);
