// Augmented random search (Mania, Guy and Recht, 2018): mirrored samples around a centre, which
// moves along the best of their directions, in units of the spread of their fitness.
#include <string.h>

#include "base/numbers.h"
#include "base/parallel.h"
#include "engine/world/optimizers/optimizer.h"
#include "stats/spread.h"

// The step keeps its length however near the optimum is. So in the last quarter of the run, it and
// sigma fall geometrically to this share.
static const double LAST_SHARE = 0.03;

typedef struct {
    double *centre; // [genes]
    double *scores; // [size]: scratch
    double *chosen; // [size / 2]: scratch, 1 for a direction that counts
    size_t state_count;
} Walker;

static Walker ars_of(const Search *search) {
    Walker ars;
    const StatePart parts[] = {
        {&ars.centre, search->problem.genes},
        {&ars.scores, search->size},
        {&ars.chosen, search->size / 2},
    };
    ars.state_count = search_divide_state(search, parts, LENGTH(parts));
    return ars;
}

static size_t state_count(const Search *search) {
    return ars_of(search).state_count;
}

static bool settle(Config *config, size_t genes, Error *err) {
    (void)genes;
    size_t directions = config->evolve.population / 2;
    setting_or(&config->evolve.sigma, 0.015);
    setting_or(&config->evolve.learning_rate, config->evolve.sigma);
    if (config->evolve.elites == 0)
        config->evolve.elites = directions / 2;
    return config->evolve.elites <= directions ||
           refuse(err, config_origin(config, "evolve.elites"),
                  "a population of %zu has only %zu directions for ars to keep; lower elites",
                  config->evolve.population, directions);
}

static double cooling(const Search *search) {
    double elapsed = (double)search->generation / (double)search->config->evolve.generations;
    return pow(LAST_SHARE, fmax(4 * elapsed - 3, 0));
}

static void sample_pair(const Search *search, size_t pair) {
    size_t genes = search->problem.genes;
    const double *centre = ars_of(search).centre;
    double sigma = search->config->evolve.sigma * cooling(search);
    double *plus = search_member(search, 2 * pair);
    Random random = search_random(search, pair);
    for (size_t k = 0; k < genes; k++) {
        double change = sigma * random_normal(&random);
        plus[k] = search_clamp(search, k, centre[k] + change);
        plus[genes + k] = search_clamp(search, k, centre[k] - change);
    }
}

static bool sample_task(void *search, size_t thread, size_t pair, Error *err) {
    (void)thread, (void)err;
    sample_pair(search, pair);
    return true;
}

// Members 2i and 2i + 1 mirror each other. An odd one out is the centre itself.
static void fill_odd_member(const Search *search) {
    if (search->size % 2)
        memcpy(search_member(search, search->size - 1), ars_of(search).centre,
               search->problem.genes * sizeof(double));
}

static void start(Search *search) {
    search_first_centre(search, ars_of(search).centre);
    for (size_t pair = 0; pair < search->size / 2; pair++)
        sample_pair(search, pair);
    fill_odd_member(search);
}

// A fitness that is not finite counts as the worst that is.
static void take_scores(const Search *search, Walker ars) {
    double worst = 0;
    for (const Ranked *next = search->ranking; next < search->ranking + search->size; next++)
        ars.scores[next->index] = worst = isfinite(next->score) ? next->score : worst;
}

// A direction ranks by its better end. Returns the standard deviation of the chosen scores.
static double choose_directions(const Search *search, Walker ars) {
    size_t directions = search->size / 2, left = search->config->evolve.elites;
    Spread spread = {0};
    memset(ars.chosen, 0, directions * sizeof *ars.chosen);
    for (const Ranked *next = search->ranking; left > 0; next++) {
        size_t pair = next->index / 2;
        if (pair == directions || ars.chosen[pair] != 0)
            continue;
        ars.chosen[pair] = 1;
        left--;
        spread_add(&spread, ars.scores[2 * pair]);
        spread_add(&spread, ars.scores[2 * pair + 1]);
    }
    return sqrt(spread_variance(spread) * (spread.count - 1) / spread.count);
}

// The two ends of a direction are 2 sigma apart, so the step cools as sigma does.
static void climb(const Search *search, Walker ars, double deviation) {
    const Config *config = search->config;
    size_t genes = search->problem.genes;
    double rate =
        config->evolve.learning_rate / (2 * config->evolve.sigma * (double)config->evolve.elites);
    for (size_t pair = 0; pair < search->size / 2; pair++) {
        const double *plus = search_member(search, 2 * pair);
        double gain = (ars.scores[2 * pair] - ars.scores[2 * pair + 1]) / deviation;
        for (size_t k = 0; ars.chosen[pair] != 0 && k < genes; k++)
            ars.centre[k] += rate * gain * (plus[k] - plus[genes + k]);
    }
    for (size_t k = 0; k < genes; k++)
        ars.centre[k] = search_clamp(search, k, ars.centre[k]);
}

static bool advance(Search *search, Error *err) {
    Walker ars = ars_of(search);
    take_scores(search, ars);
    double deviation = choose_directions(search, ars);
    if (deviation > 0 && isfinite(deviation))
        climb(search, ars, deviation);
    fill_odd_member(search);
    return parallel_for(threads_for_pass(search->size * search->problem.genes), search->size / 2,
                        sample_task, search, err);
}

static void centre(const Search *search, double *point) {
    memcpy(point, ars_of(search).centre, search->problem.genes * sizeof *point);
}

const Optimizer ars_optimizer = {
    .name = "ars",
    .keys = "learning_rate elites",
    .settle = settle,
    .state_count = state_count,
    .start = start,
    .advance = advance,
    .centre = centre,
};
