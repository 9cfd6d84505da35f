// What the trials have shown of a task's noise.
//
// Selection by rank follows the median of a generation's score, not its mean. The two differ where
// rare events are large. For events of chance p and size J, a mean of n trials has a median that is
// off by about min(p J, J / 6n). The cumulants give both: J = k3 / k2, and p J = k2^2 / k3.
#pragma once

#include <stdint.h>

#include "engine/world/scores.h"

// Zeroed, it has seen nothing. A checkpoint holds it whole.
typedef struct {
    uint64_t has_range;
    double lowest, highest; // of the genomes' typical scores

    // The mean size of the better genomes' scores in the last contest, and the lesser of that and
    // the one before, which a rare event does not inflate.
    double last_size, size;

    // Fading sums over those genomes: of trials, and of trials times k2 and k3, in units of
    // `size`.
    double weight, second, third;

    double largest;    // of their trials' distances from their mean
    uint64_t compared; // different trials, in contests of more than one
    uint64_t has_varied;
} Noise;

void noise_observe(Noise *noise, const Scores *scores);

// The difference in fitness that does not matter, for a genome whose scores have this mean size.
double noise_tolerance(const Noise *noise, double size);

// J, or 0 if the noise does not come from rare events.
double noise_rare_event(const Noise *noise);

// The trials at which ranking by the mean is off by no more than the tolerance; 0 if any will do.
double noise_trials_needed(const Noise *noise);

// Whether a model that draws random numbers has yet to show either noise or its absence.
bool noise_is_unknown(const Noise *noise);
