// The running mean and scale of a field of Agent, which MEAN_OF and SCALE_OF put into every genome.
//
// A *tally* is a count, then each number's mean, then each one's sum of squared deviations. The
// device keeps one in reals for each of a generation's first worlds, and the host adds those to its
// own in doubles, in the order of the worlds.
#pragma once

#include "engine/world/genes.h"

// Finds the field that the marks name, or NULL if there are none. Refuses marks that do not fit it.
MUST_USE bool observed_field(const Model *model, const Field **field, Error *err);

static inline size_t tally_length(const Field *observed) {
    return observed ? 1 + 2 * observed->count : 0;
}

// Adds one of the device's, unless it holds something that is not finite.
void tally_add(double *tally, const Field *observed, ScalarType real, const char *more);

// Sets what genes_to_genome will write into the marked fields.
void genes_take_tally(Genes *genes, const double *tally);
void genes_take_statistics(Genes *genes, const char *genome);
