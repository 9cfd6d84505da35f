// An optimizer is a source file and an entry in the table of optimizer.c. It maximises over plain
// arrays, on a scale where each gene's range is 0 to 1.
#pragma once

#include "config/config.h"
#include "engine/ranking.h"
#include "engine/world/optimizers/random.h"

typedef struct {
    size_t genes;
    const double *lower, *upper; // [genes]: 0 and 1, or infinite where a gene may leave its range
    const double *starts;        // [start_count][genes], at most a population
    size_t start_count;
} Problem;

// `generation`, `members` and `state` are all that a search carries from one generation to the
// next.
typedef struct {
    const struct Optimizer *optimizer;
    const Config *config;
    Problem problem;
    size_t size; // of the population

    size_t generation;
    double *members; // [size][genes], within the bounds
    double *state;
    size_t state_count;

    Ranked *ranking; // [size], of the generation last scored
    double *centre;  // [genes], for search_centre
} Search;

typedef struct Optimizer {
    const char *name;
    const char *keys; // those of [evolve] that are its own

    // Its steps shrink in the last of this many equal parts of the run; 0 if they never do.
    size_t cooling_parts;

    // Replaces "auto" in its keys, and refuses what it cannot do.
    bool (*settle)(Config *config, size_t genes, Error *err);

    size_t (*state_count)(const Search *search);

    // Fills the zeroed state, and proposes generation 0.
    void (*start)(Search *search);

    // Learns from the ranking of the members, and replaces them by search->generation.
    bool (*advance)(Search *search, Error *err);

    // The point that the members are spread around; NULL if there is none.
    void (*centre)(const Search *search, double *point);
} Optimizer;

extern const Optimizer ga_optimizer, pso_optimizer, es_optimizer, cmaes_optimizer, ars_optimizer;

// Ends with NULL.
extern const Optimizer *const optimizers[];

// Settles [evolve] optimizer and its keys, once the population is known.
MUST_USE bool optimizer_settle(Config *config, size_t genes, Error *err);

// Proposes generation 0, by the settled configuration.
MUST_USE bool search_start(Arena *arena, const Config *config, Problem problem, Search *search,
                           Error *err);

// Ranks the members by fitness[size], and proposes the next generation.
MUST_USE bool search_advance(Search *search, const double *fitness, Error *err);

// A factor for the size of the present generation's steps. It is 1 until the cooling begins, and
// then falls geometrically to 0.03.
double search_cooling(const Search *search);

// A guess at the optimum that need not be a member, or NULL.
const double *search_centre(Search *search);

static inline double *search_member(const Search *search, size_t index) {
    return search->members + index * search->problem.genes;
}

// For the optimizers.

typedef struct {
    double **array;
    size_t count;
} StatePart;

// Points the arrays at consecutive parts of the state, if it exists yet. Returns their total count.
size_t search_divide_state(const Search *search, const StatePart *parts, size_t count);

static inline void setting_or(double *setting, double usual) {
    if (isnan(*setting))
        *setting = usual;
}

static inline Random search_random(const Search *search, size_t member) {
    return random_for_member(search->config->run.seed, search->generation, member);
}

// The nearest position within the bounds of gene k.
static inline double search_clamp(const Search *search, size_t k, double position) {
    double lower = search->problem.lower[k], upper = search->problem.upper[k];
    return position < lower ? lower : position > upper ? upper : position;
}

// Makes the members the given starts, then random genomes.
void search_scatter(Search *search);

// The first start, or else the middle of every range.
void search_first_centre(const Search *search, double *point);
