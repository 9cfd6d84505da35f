// An optimizer is a source file and an entry in the table of optimizer.c. It maximises over plain
// arrays, on a scale where each gene's range is 0 to 1.
#pragma once

#include "config/config.h"
#include "engine/ranking.h"
#include "engine/world/optimizers/pool.h"
#include "engine/world/optimizers/random.h"
#include "stats/sort.h"

// A descriptor or an objective.
typedef struct {
    const char *name;
    size_t figure;    // its place in a row of figures, which starts with the fitness
    double low, high; // the ends of a descriptor's axis
    size_t cells;     // along that; 0 for an objective
} Criterion;

typedef struct {
    size_t genes;
    const double *lower, *upper; // [genes]: 0 and 1, or infinite where a gene may leave its range
    const double *starts;        // [start_count][genes], at most a population
    size_t start_count;
    size_t metrics; // the figures after the fitness
    const Criterion *criteria;
    size_t criterion_count;
    Device *device; // on which to breed, or NULL
} Problem;

// `generation`, the members, any elites and `state` are all that a search carries from one
// generation to the next.
typedef struct {
    const struct Optimizer *optimizer;
    const Config *config;
    Problem problem;
    size_t size; // of the population

    size_t generation;
    Pool pool;           // the members, within the bounds, and the optimizer's further rows
    size_t first_member; // their first row
    double *state;
    size_t state_count;

    bool is_noisy;       // a genome's figures may differ when it is scored again
    const double *means; // [size][figures], of the generation last scored
    double *keys;
    SortEntry *entries; // scratch for sorting
    Ranked *ranking;    // [size], by its fitness
    double *centre;     // [genes], for search_centre
} Search;

// The row for each place of an archive or a front, or NO_ROW.
typedef struct {
    size_t *rows, count;
} Arrangement;

// Of an optimizer whose result is many genomes.
typedef struct {
    const char *group; // in the result
    size_t (*room)(const Search *search);
    bool is_in_pool; // the elites are the rows after the members

    // Fills position[genes] and points at the figures, or sets those to NULL if the place is empty.
    bool (*elite)(const Search *search, size_t place, double *position, const double **figures,
                  Error *err);

    // Chooses among means[count][figures].
    bool (*arrange)(Arena *arena, const Problem *problem, const double *means, size_t count,
                    Arrangement *arrangement, Error *err);
} Keeping;

typedef struct Optimizer {
    const char *name;
    const char *keys; // those of [evolve] that are its own

    // Its steps shrink in the last of this many equal parts of the run; 0 if they never do.
    size_t cooling_parts;

    // Replaces "auto" in its keys, and refuses what it cannot do.
    bool (*settle)(Config *config, size_t genes, Error *err);

    size_t (*state_count)(const Search *search);

    // The rows beside its members, if it breeds by recipes alone, which the device can follow; or
    // NULL.
    size_t (*further_rows)(const Config *config, const Problem *problem);

    // Fills the zeroed state, and proposes generation 0.
    bool (*start)(Search *search, Error *err);

    // Learns from the ranking of the members, and replaces them by search->generation.
    bool (*advance)(Search *search, Error *err);

    // The point that the members are spread around; NULL if there is none.
    void (*centre)(const Search *search, double *point);

    // Makes a search that has converged range widely again; NULL if it never stops doing so.
    void (*rouse)(Search *search);

    const Keeping *keeping; // or NULL
} Optimizer;

extern const Optimizer ga_optimizer, pso_optimizer, es_optimizer, cmaes_optimizer, ars_optimizer,
    map_elites_optimizer, nsga2_optimizer;

// Ends with NULL.
extern const Optimizer *const optimizers[];

MUST_USE bool optimizer_find(const Config *config, const Optimizer **found, Error *err);

// Settles [evolve] optimizer and its keys, once the population is known.
MUST_USE bool optimizer_settle(Config *config, size_t genes, Error *err);

// By [evolve] breeding. "auto" looks only at the sizes and the type of device.
MUST_USE bool optimizer_breeds_on_device(const Config *config, const Problem *problem,
                                         const DeviceInfo *device, bool *is_on_device, Error *err);

// Proposes generation 0, by the settled configuration.
MUST_USE bool search_start(Arena *arena, const Config *config, Problem problem, Search *search,
                           Error *err);

// Ranks the members by means[size][figures], and proposes the next generation.
MUST_USE bool search_advance(Search *search, const double *means, Error *err);

// Forgets all that it has learnt, and proposes the first members again.
MUST_USE bool search_restart(Search *search, Error *err);

void search_rouse(Search *search);

// A factor for the size of the present generation's steps. It is 1 until the cooling begins, and
// then falls geometrically to 0.03.
double search_cooling(const Search *search);

// A guess at the optimum that need not be a member, or NULL.
const double *search_centre(Search *search);

// Only where the pool is on the host.
static inline double *search_member(const Search *search, size_t index) {
    return search->pool.values + (search->first_member + index) * search->problem.genes;
}

// For the optimizers.

static inline size_t problem_figures(const Problem *problem) {
    return 1 + problem->metrics;
}

// Makes `figures` the mean of `scorings` rows, the last of which is `again`. The first was selected
// for being high, so it is left out once there is a second.
void figures_rescore(const Problem *problem, double *figures, const double *again, double scorings);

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

// To write a recipe takes about as long as a pass over so many numbers.
enum { RECIPE_NUMBERS = 32 };

// For a recipe's own choices, such as that of its parents.
Random search_choices(const Search *search, size_t member);

// One that makes the member a plain copy of a row, and has the member's streams.
simrun_recipe search_recipe(const Search *search, size_t member, size_t parent);

// The nearest position within the bounds of gene k.
static inline double search_clamp(const Search *search, size_t k, double position) {
    double lower = search->problem.lower[k], upper = search->problem.upper[k];
    position = position < lower ? lower : position;
    return position > upper ? upper : position;
}

// Makes the members the given starts, then random genomes.
MUST_USE bool search_scatter(Search *search, Error *err);

// The first start, or else the middle of every range.
void search_first_centre(const Search *search, double *point);
