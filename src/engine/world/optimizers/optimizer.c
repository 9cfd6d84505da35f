#include "engine/world/optimizers/optimizer.h"

#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "base/spelling.h"
#include "engine/world/protocol.h"

enum { SMALLEST_POPULATION = 4, GENES_FOR_DEVICE = 1 << 20 };

const Optimizer *const optimizers[] = {
    &ga_optimizer,  &pso_optimizer,        &es_optimizer,    &cmaes_optimizer,
    &ars_optimizer, &map_elites_optimizer, &nsga2_optimizer, NULL,
};

bool optimizer_find(const Config *config, const Optimizer **found, Error *err) {
    const char *name = config->evolve.optimizer;
    Nearest nearest = {.wanted = strcmp(name, "auto") == 0 ? cmaes_optimizer.name : name};
    for (const Optimizer *const *each = optimizers; *each; each++) {
        nearest_offer(&nearest, (*each)->name);
        *found = *each;
        if (strcmp(nearest.wanted, (*each)->name) == 0)
            return true;
    }
    nearest_offer(&nearest, "none");
    return refuse(err, config_origin(config, "evolve.optimizer"),
                  "there is no optimizer '%s'; did you mean '%s'?", name, nearest.name);
}

// Only a warning, so that one configuration can serve to compare optimizers.
static void warn_of_unused_keys(const Config *config, const Optimizer *optimizer) {
    const struct {
        const char *key;
        bool is_set;
    } settings[] = {
        {"evolve.sigma", !isnan(config->evolve.sigma)},
        {"evolve.learning_rate", !isnan(config->evolve.learning_rate)},
        {"evolve.momentum", config->evolve.momentum > 0},
        {"evolve.elites", config->evolve.elites > 0},
        {"evolve.islands", config->evolve.islands > 1},
        {"evolve.mutation", !isnan(config->evolve.mutation)},
        {"evolve.crossover", !isnan(config->evolve.crossover)},
        {"evolve.covariance", config->evolve.covariance != COVARIANCE_AUTO},
        {"evolve.breeding", config->evolve.breeding == BREEDING_DEVICE},
        {"evolve.line_sigma", !isnan(config->evolve.line_sigma)},
        {"evolve.descriptors", config->evolve.descriptors.count > 0},
        {"evolve.cells", config->evolve.cells.count > 0},
        {"evolve.objectives", config->evolve.objectives.count > 0},
    };
    for (size_t i = 0; i < LENGTH(settings); i++) {
        const char *name = strchr(settings[i].key, '.') + 1;
        if (settings[i].is_set && !word_among(name, optimizer->keys))
            log_warning(config_origin(config, settings[i].key), "%s has no use for %s",
                        optimizer->name, name);
    }
}

bool optimizer_settle(Config *config, size_t genes, Error *err) {
    const Optimizer *optimizer;
    TRY(optimizer_find(config, &optimizer, err));
    config->evolve.optimizer = optimizer->name;
    if (config->evolve.population < SMALLEST_POPULATION)
        return refuse(err, config_origin(config, "evolve.population"),
                      "evolution needs a population of at least %d", SMALLEST_POPULATION);
    warn_of_unused_keys(config, optimizer);
    return optimizer->settle(config, genes, err);
}

static size_t rows_of(const Optimizer *optimizer, const Config *config, const Problem *problem) {
    return config->evolve.population +
           (optimizer->further_rows ? optimizer->further_rows(config, problem) : 0);
}

bool optimizer_breeds_on_device(const Config *config, const Problem *problem,
                                const DeviceInfo *device, bool *is_on_device, Error *err) {
    const Optimizer *optimizer;
    TRY(optimizer_find(config, &optimizer, err));
    double bytes =
        (double)rows_of(optimizer, config, problem) * (double)problem->genes * sizeof(double);
    bool repays = device->is_gpu && device->has_double && bytes <= (double)device->max_buffer / 2 &&
                  config->evolve.population * problem->genes >= GENES_FOR_DEVICE;
    *is_on_device = optimizer->further_rows && (config->evolve.breeding == BREEDING_AUTO
                                                    ? repays
                                                    : config->evolve.breeding == BREEDING_DEVICE);
    return !*is_on_device || device->has_double ||
           refuse(err, config_origin(config, "evolve.breeding"),
                  "breeding needs double precision, which this device lacks; use breeding = auto");
}

bool search_start(Arena *arena, const Config *config, Problem problem, Search *search, Error *err) {
    *search = (Search){.config = config, .problem = problem, .size = config->evolve.population};
    TRY(optimizer_find(config, &search->optimizer, err));
    search->state_count = search->optimizer->state_count(search);
    search->pool = (Pool){problem.genes,    rows_of(search->optimizer, config, &problem),
                          problem.lower,    problem.upper,
                          config->run.seed, .most_recipes = search->size};
    TRY(pool_open(arena, problem.device, config_origin(config, "evolve.population"), &search->pool,
                  err));
    TRY(NEW(arena, search->state, search->state_count, err));
    TRY(NEW(arena, search->ranking, search->size, err));
    TRY(NEW(arena, search->keys, search->size, err) &&
        NEW(arena, search->entries, 2 * search->size, err));
    TRY(NEW(arena, search->centre, problem.genes, err));
    return search->optimizer->start(search, err);
}

// The order of ranking_sort, by a radix sort, which is stable. A key is never -0, which it would
// put before 0.
static void rank_members(Search *search) {
    size_t width = problem_figures(&search->problem);
    for (size_t i = 0; i < search->size; i++)
        search->keys[i] =
            isfinite(search->means[i * width]) ? 0 - search->means[i * width] : INFINITY;
    Sorted sorted = sort_reals((Reals){search->keys, true}, search->size, search->entries);
    for (size_t rank = 0; rank < search->size; rank++) {
        size_t member = sorted.entries[rank].position;
        search->ranking[rank] = (Ranked){search->means[member * width], member};
    }
}

bool search_advance(Search *search, const double *means, Error *err) {
    search->means = means;
    rank_members(search);
    search->generation++;
    return search->optimizer->advance(search, err);
}

bool search_restart(Search *search, Error *err) {
    memset(search->state, 0, search->state_count * sizeof *search->state);
    return search->optimizer->start(search, err);
}

void search_rouse(Search *search) {
    if (search->optimizer->rouse)
        search->optimizer->rouse(search);
}

void figures_rescore(const Problem *problem, double *figures, const double *again,
                     double scorings) {
    for (size_t k = 0; k < problem_figures(problem); k++)
        figures[k] =
            scorings <= 2 ? again[k] : figures[k] + (again[k] - figures[k]) / (scorings - 1);
}

double search_cooling(const Search *search) {
    double parts = (double)search->optimizer->cooling_parts;
    double elapsed = (double)search->generation / (double)search->config->evolve.generations;
    return parts > 0 ? pow(0.03, fmax(parts * elapsed - (parts - 1), 0)) : 1;
}

const double *search_centre(Search *search) {
    if (!search->optimizer->centre)
        return NULL;
    search->optimizer->centre(search, search->centre);
    return search->centre;
}

size_t search_divide_state(const Search *search, const StatePart *parts, size_t count) {
    size_t taken = 0;
    for (size_t i = 0; i < count; taken += parts[i++].count)
        *parts[i].array = search->state ? search->state + taken : NULL;
    return taken;
}

Random search_choices(const Search *search, size_t member) {
    return random_stream(search->config->run.seed, SIMRUN_PURPOSE_SEARCH, member,
                         SIMRUN_LANE_OF_CHOICES, search->generation);
}

simrun_recipe search_recipe(const Search *search, size_t member, size_t parent) {
    return (simrun_recipe){.row = (unsigned)(search->first_member + member),
                           .first = (unsigned)parent,
                           .second = (unsigned)parent,
                           .base = SIMRUN_COPY_FIRST,
                           .purpose = SIMRUN_PURPOSE_SEARCH,
                           .generation = (unsigned)search->generation,
                           .member = (unsigned)member};
}

bool search_scatter(Search *search, Error *err) {
    size_t given = search->problem.start_count;
    for (size_t i = given; i < search->size; i++) {
        simrun_recipe *recipe = &search->pool.recipes[i - given];
        *recipe = search_recipe(search, i, 0);
        recipe->base = SIMRUN_UNIFORM;
        recipe->purpose = SIMRUN_PURPOSE_RANDOM_GENOME;
        recipe->generation = 0;
    }
    return pool_write(&search->pool, search->first_member, given, search->problem.starts, err) &&
           pool_breed(&search->pool, search->size - given, err);
}

void search_first_centre(const Search *search, double *point) {
    for (size_t k = 0; k < search->problem.genes; k++)
        point[k] = search->problem.start_count ? search->problem.starts[k] : 0.5;
}
