// A genetic algorithm on real numbers: tournaments, crossover, mutation, elites, and a ring of
// islands. Elites are scored again in every generation, so luck does not keep them.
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

static size_t state_count(const Search *search) {
    (void)search;
    return 0;
}

// Parents and children take turns in the two halves of the pool.
static size_t further_rows(const Config *config, const Problem *problem) {
    (void)problem;
    return config->evolve.population;
}

typedef struct {
    const Search *search;
    size_t *parents; // [size] rows: island by island, and in each the fittest first
} Brood;

static size_t parent(const Brood *brood, Island island, size_t rank) {
    return brood->parents[island.first + rank];
}

static size_t island_of_member(const Search *search, size_t member) {
    return ((member + 1) * search->config->evolve.islands - 1) / search->size;
}

static void line_up_parents(const Brood *brood, size_t *ranks) {
    const Search *search = brood->search;
    for (size_t i = 0; i < search->size; i++) {
        size_t member = search->ranking[i].index, island = island_of_member(search, member);
        brood->parents[island_of(search, island).first + ranks[island]++] =
            search->first_member + member;
    }
}

static size_t win_tournament(const Brood *brood, Island island, Random *random) {
    size_t rank = island.size;
    for (int i = 0; i < TOURNAMENT; i++)
        rank = min_size(rank, random_index(random, island.size));
    return parent(brood, island, rank);
}

// Half of all crossings take each gene from either parent. The others move along the line through
// both, and past them, which follows a valley that no single gene can. Mutations of many sizes
// serve both the first search and the last refinement.
static simrun_recipe new_child(const Brood *brood, Island island, size_t member) {
    const Config *config = brood->search->config;
    Random random = search_choices(brood->search, member);
    simrun_recipe child =
        search_recipe(brood->search, member, win_tournament(brood, island, &random));
    if (random_uniform(&random) < config->evolve.crossover) {
        child.second = (unsigned)win_tournament(brood, island, &random);
        child.base = random_uniform(&random) < 0.5 ? SIMRUN_ALONG_LINE : SIMRUN_MIX_GENES;
        child.share = 3 * random_uniform(&random) - 1;
    }
    child.sigma = ldexp(config->evolve.sigma, -(int)random_index(&random, MUTATION_OCTAVES + 1));
    child.chance = config->evolve.mutation;
    return child;
}

static void plan_member(const void *context, size_t member) {
    const Brood *brood = context;
    const Search *search = brood->search;
    Island island = island_of(search, island_of_member(search, member));
    size_t rank = member - island.first;
    search->pool.recipes[member] = rank < search->config->evolve.elites
                                       ? search_recipe(search, member, parent(brood, island, rank))
                                       : new_child(brood, island, member);
}

// An island's fittest take the places of the next one's last children.
static void migrate(const Brood *brood, Island from, Island to) {
    const Search *search = brood->search;
    size_t count =
        min_size(divide_up(to.size, MEMBERS_PER_MIGRANT), to.size - search->config->evolve.elites);
    for (size_t rank = 0, member = to.first + to.size - count; rank < count; rank++, member++)
        search->pool.recipes[member] = search_recipe(search, member, parent(brood, from, rank));
}

static bool renew(Arena *scratch, Search *search, Error *err) {
    size_t islands = search->config->evolve.islands, *ranks;
    Brood brood = {.search = search};
    TRY(NEW(scratch, brood.parents, search->size, err) && NEW(scratch, ranks, islands, err));
    line_up_parents(&brood, ranks);
    search->first_member = search->size - search->first_member;
    for_each_index(search->size, RECIPE_NUMBERS * search->size, plan_member, &brood);
    if (islands > 1 && search->generation % search->config->evolve.migrate_every == 0)
        for (size_t i = 0; i < islands; i++)
            migrate(&brood, island_of(search, i), island_of(search, (i + 1) % islands));
    return pool_breed(&search->pool, search->size, err);
}

static bool advance(Search *search, Error *err) {
    Arena scratch = {0};
    bool is_renewed = renew(&scratch, search, err);
    arena_free(&scratch);
    return is_renewed;
}

const Optimizer ga_optimizer = {
    .name = "ga",
    .keys = "sigma elites islands mutation crossover breeding",
    .settle = settle,
    .state_count = state_count,
    .further_rows = further_rows,
    .start = search_scatter,
    .advance = advance,
};
