// How one row of genes is made from others. The host and breed.cl both read this file.
#ifndef SIMRUN_WORLD_RECIPE_H
#define SIMRUN_WORLD_RECIPE_H

enum {
    SIMRUN_COPY_FIRST,
    SIMRUN_ALONG_LINE, // first + share * (second - first), within the bounds
    SIMRUN_MIX_GENES,  // each from either, by one bit of the stream of mixing
    SIMRUN_UNIFORM,    // each is its word of the stream of noise, from 0 to 1
};

// The lanes of a member's streams. Gene k takes word k of the first, and bit k of the last.
enum { SIMRUN_LANE_OF_NOISE, SIMRUN_LANE_OF_CHOICES, SIMRUN_LANE_OF_MIXING };

// Then each gene mutates if its uniform number u is under `chance`. It gains `sigma` times the
// normal quantile of u / chance, and is kept within its bounds.
typedef struct {
    double share, sigma, chance;
    unsigned row, first, second; // the parents are rows that no recipe of the same batch writes
    unsigned base;
    unsigned purpose, generation, member; // of its streams
    unsigned has_mirror; // the next row gets the opposite mutations; needs a chance of 1
} simrun_recipe;

// Sums of noise take so many recipes in order, and then add those blocks in order.
enum { SIMRUN_RECIPES_IN_BLOCK = 256 };

// One number of a Genome, as src/engine/world/genes.h describes it.
typedef struct {
    double origin, width, lowest, highest;
    unsigned offset, bytes;
    unsigned is_real;
    int position; // its place in a row, or -1 if it is not searched
} simrun_gene;

#endif
