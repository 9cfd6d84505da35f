#include "engine/world/optimizers/optimizer.h"

#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "base/spelling.h"

enum { SMALLEST_POPULATION = 4 };

const Optimizer *const optimizers[] = {
    &ga_optimizer, &pso_optimizer, &es_optimizer, &cmaes_optimizer, &ars_optimizer, NULL,
};

static bool find_optimizer(const Config *config, const Optimizer **found, Error *err) {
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
        {"evolve.learning_rate", !isnan(config->evolve.learning_rate)},
        {"evolve.momentum", config->evolve.momentum > 0},
        {"evolve.elites", config->evolve.elites > 0},
        {"evolve.islands", config->evolve.islands > 1},
        {"evolve.mutation", !isnan(config->evolve.mutation)},
        {"evolve.crossover", !isnan(config->evolve.crossover)},
        {"evolve.covariance", config->evolve.covariance != COVARIANCE_AUTO},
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
    TRY(find_optimizer(config, &optimizer, err));
    config->evolve.optimizer = optimizer->name;
    if (config->evolve.population < SMALLEST_POPULATION)
        return refuse(err, config_origin(config, "evolve.population"),
                      "evolution needs a population of at least %d", SMALLEST_POPULATION);
    warn_of_unused_keys(config, optimizer);
    return optimizer->settle(config, genes, err);
}

bool search_start(Arena *arena, const Config *config, Problem problem, Search *search, Error *err) {
    *search = (Search){.config = config, .problem = problem, .size = config->evolve.population};
    TRY(find_optimizer(config, &search->optimizer, err));
    search->state_count = search->optimizer->state_count(search);
    TRY(NEW(arena, search->members, search->size * problem.genes, err));
    TRY(NEW(arena, search->state, search->state_count, err));
    TRY(NEW(arena, search->ranking, search->size, err));
    TRY(NEW(arena, search->centre, problem.genes, err));
    search->optimizer->start(search);
    return true;
}

bool search_advance(Search *search, const double *fitness, Error *err) {
    for (size_t i = 0; i < search->size; i++)
        search->ranking[i] = (Ranked){fitness[i], i};
    ranking_sort(search->ranking, search->size);
    search->generation++;
    return search->optimizer->advance(search, err);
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

void search_scatter(Search *search) {
    const Problem *problem = &search->problem;
    for (size_t i = 0; i < search->size; i++) {
        double *member = search_member(search, i);
        if (i < problem->start_count)
            memcpy(member, problem->starts + i * problem->genes, problem->genes * sizeof *member);
        else
            random_genome(search->config->run.seed, i, member, problem->genes);
    }
}

void search_first_centre(const Search *search, double *point) {
    for (size_t k = 0; k < search->problem.genes; k++)
        point[k] = search->problem.start_count ? search->problem.starts[k] : 0.5;
}
