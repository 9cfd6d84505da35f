// A Genome as a row of numbers. Optimizers see each gene on a scale where its range is 0 to 1.
#pragma once

#include "model/model.h"

// One number of the Genome. Its value is origin + width * position. One that is marked MEAN_OF or
// SCALE_OF is not searched: it has no position, and its value is its origin.
typedef struct {
    const Field *field;
    size_t element, offset; // in the field, and in bytes from the genome's start
    double lowest, highest; // of its values
    double origin, width;
} Gene;

typedef struct {
    const Layout *layout;
    size_t count, searched;
    size_t bytes; // from one genome to the next
    Gene *items;
    double *lower, *upper; // [searched] bounds of the positions: 0 and 1, or infinite
} Genes;

MUST_USE bool genes_describe(const Model *model, size_t genome_bytes, Genes *genes, Error *err);

// Whatever the positions, the values keep to the bounds.
void genes_to_genome(const Genes *genes, const double *positions, void *genome);
void genes_from_genome(const Genes *genes, const void *genome, double *positions);
