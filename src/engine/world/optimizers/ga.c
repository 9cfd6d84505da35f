// A genetic algorithm on real numbers: tournaments, crossover, mutation, elites, and a ring of
// islands. Elites are scored again in every generation, so luck does not keep them.
#include <string.h>

#include "base/numbers.h"
#include "engine/world/optimizers/optimizer.h"

enum {
    TOURNAMENT = 4,
    MUTATION_OCTAVES = 8, // a child's mutations have a size between sigma and sigma / 2^8
    MEMBERS_PER_MIGRANT = 10,
    MEMBERS_PER_ELITE = 20,
    SMALLEST_ISLAND = 4,
};

typedef struct {
    size_t first, size;
} Island;

static Island island_of(const Search *search, size_t number) {
    size_t islands = search->config->evolve.islands;
    size_t first = number * search->size / islands;
    return (Island){first, (number + 1) * search->size / islands - first};
}

static bool settle(Config *config, size_t genes, Error *err) {
    size_t smallest = config->evolve.population / config->evolve.islands;
    if (smallest < SMALLEST_ISLAND)
        return refuse(err, config_origin(config, "evolve.islands"),
                      "%zu islands need a population of at least %zu", config->evolve.islands,
                      SMALLEST_ISLAND * config->evolve.islands);
    if (config->evolve.elites >= smallest)
        return refuse(err, config_origin(config, "evolve.elites"),
                      "%zu elites leave no room for children among %zu genomes",
                      config->evolve.elites, smallest);
    if (config->evolve.elites == 0)
        config->evolve.elites = divide_up(smallest, MEMBERS_PER_ELITE);
    setting_or(&config->evolve.sigma, 0.3);
    setting_or(&config->evolve.mutation, fmax(0.2, 1 / (double)genes));
    setting_or(&config->evolve.crossover, 0.7);
    return true;
}

// The state is the parents: island by island, and in each the fittest first.
static size_t state_count(const Search *search) {
    return search->size * search->problem.genes;
}

static double *parent(const Search *search, Island island, size_t rank) {
    return search->state + (island.first + rank) * search->problem.genes;
}

static void copy_genomes(const Search *search, double *to, const double *from, size_t count) {
    memcpy(to, from, count * search->problem.genes * sizeof *to);
}

static void line_up_parents(Search *search, Island island) {
    for (size_t i = 0, rank = 0; i < search->size; i++) {
        size_t index = search->ranking[i].index;
        if (index >= island.first && index < island.first + island.size)
            copy_genomes(search, parent(search, island, rank++), search_member(search, index), 1);
    }
}

static const double *win_tournament(const Search *search, Island island, Random *random) {
    size_t rank = island.size;
    for (int i = 0; i < TOURNAMENT; i++)
        rank = min_size(rank, random_index(random, island.size));
    return parent(search, island, rank);
}

// Half of all crossings take each gene from either parent. The others move along the line through
// both, and past them, which follows a valley that no single gene can.
static void cross(const Search *search, double *child, const double *mate, Random *random) {
    bool along_line = random_uniform(random) < 0.5;
    double share = 3 * random_uniform(random) - 1;
    for (size_t k = 0; k < search->problem.genes; k++) {
        if (along_line)
            child[k] = search_clamp(search, k, child[k] + share * (mate[k] - child[k]));
        else if (random_uniform(random) < 0.5)
            child[k] = mate[k];
    }
}

// Sizes spread over many scales serve both the first search and the last refinement.
static void mutate(const Search *search, double *child, Random *random) {
    const Config *config = search->config;
    double size = ldexp(config->evolve.sigma, -(int)random_index(random, MUTATION_OCTAVES + 1));
    for (size_t k = 0; k < search->problem.genes; k++)
        if (random_uniform(random) < config->evolve.mutation)
            child[k] = search_clamp(search, k, child[k] + size * random_normal(random));
}

static void breed(Search *search, Island island) {
    size_t elites = search->config->evolve.elites;
    copy_genomes(search, search_member(search, island.first), parent(search, island, 0), elites);
    for (size_t i = island.first + elites; i < island.first + island.size; i++) {
        Random random = search_random(search, i);
        double *child = search_member(search, i);
        copy_genomes(search, child, win_tournament(search, island, &random), 1);
        if (random_uniform(&random) < search->config->evolve.crossover)
            cross(search, child, win_tournament(search, island, &random), &random);
        mutate(search, child, &random);
    }
}

// An island's fittest take the places of the next one's last children.
static void migrate(Search *search, Island from, Island to) {
    size_t count =
        min_size(divide_up(to.size, MEMBERS_PER_MIGRANT), to.size - search->config->evolve.elites);
    copy_genomes(search, search_member(search, to.first + to.size - count), parent(search, from, 0),
                 count);
}

static bool advance(Search *search, Error *err) {
    (void)err;
    size_t islands = search->config->evolve.islands;
    for (size_t i = 0; i < islands; i++) {
        line_up_parents(search, island_of(search, i));
        breed(search, island_of(search, i));
    }
    if (islands > 1 && search->generation % search->config->evolve.migrate_every == 0)
        for (size_t i = 0; i < islands; i++)
            migrate(search, island_of(search, i), island_of(search, (i + 1) % islands));
    return true;
}

const Optimizer ga_optimizer = {
    .name = "ga",
    .keys = "elites islands mutation crossover",
    .settle = settle,
    .state_count = state_count,
    .start = search_scatter,
    .advance = advance,
};
