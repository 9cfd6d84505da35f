// The evolution strategy of Salimans, Ho, Chen, Sidor and Sutskever (2017): mirrored samples around
// a centre, centred ranks in place of fitness, and Adam (Kingma and Ba, 2015) up their slope.
// Members 2i and 2i + 1 mirror each other, and an odd one out is the centre itself.
#include <string.h>

#include "base/numbers.h"
#include "engine/world/optimizers/optimizer.h"

static const double SLOPE_MEMORY = 0.9, SQUARE_MEMORY = 0.99, TINY = 1e-8;

typedef struct {
    double *centre, *slope, *mean_slope, *mean_square; // [genes]
    size_t state_count;
} Strategy;

static Strategy es_of(const Search *search) {
    size_t genes = search->problem.genes;
    Strategy es;
    const StatePart parts[] = {
        {&es.centre, genes},
        {&es.slope, genes},
        {&es.mean_slope, genes},
        {&es.mean_square, genes},
    };
    es.state_count = search_divide_state(search, parts, LENGTH(parts));
    return es;
}

static size_t state_count(const Search *search) {
    return es_of(search).state_count;
}

static bool settle(Config *config, size_t genes, Error *err) {
    (void)genes, (void)err;
    setting_or(&config->evolve.sigma, 0.05);
    setting_or(&config->evolve.learning_rate, 0.4 * config->evolve.sigma);
    return true;
}

// The centre is the row after the members.
static size_t further_rows(const Config *config, const Problem *problem) {
    (void)config, (void)problem;
    return 1;
}

static bool sample(Search *search, Strategy es, Error *err) {
    size_t pairs = search->size / 2;
    double sigma = search->config->evolve.sigma * search_cooling(search);
    for (size_t pair = 0; pair < pairs; pair++) {
        simrun_recipe *recipe = &search->pool.recipes[pair];
        *recipe = search_recipe(search, pair, search->size);
        recipe->row = (unsigned)(2 * pair);
        recipe->sigma = sigma;
        recipe->chance = recipe->has_mirror = 1;
    }
    search->pool.recipes[pairs] = search_recipe(search, search->size - 1, search->size);
    return pool_write(&search->pool, search->size, 1, es.centre, err) &&
           pool_breed(&search->pool, pairs + search->size % 2, err);
}

static bool start(Search *search, Error *err) {
    Strategy es = es_of(search);
    search_first_centre(search, es.centre);
    return sample(search, es, err);
}

// Each pair's noise is drawn again, and weighed by the difference of its utilities. Those go from
// 1/2 for the fittest to -1/2. Equals share their mean, so a plateau has no slope.
static bool estimate_slope(Search *search, Strategy es, Error *err) {
    size_t pairs = search->size / 2;
    simrun_recipe *recipes = search->pool.recipes;
    for (size_t pair = 0; pair < pairs; pair++) {
        recipes[pair] = search_recipe(search, pair, 0);
        recipes[pair].generation--;
    }
    for (size_t first = 0, end; first < search->size; first = end) {
        end = ranking_end_of_tie(search->ranking, search->size, first);
        double utility = 0.5 - (double)(first + end - 1) / 2 / (double)(search->size - 1);
        for (const Ranked *one = search->ranking + first; one < search->ranking + end; one++)
            if (one->index / 2 < pairs)
                recipes[one->index / 2].sigma += one->index % 2 ? -utility : utility;
    }
    for (size_t pair = 0; pair < pairs; pair++)
        recipes[pair].sigma /= (double)search->size;
    return pool_sum_noise(&search->pool, pairs, es.slope, err);
}

static void climb(const Search *search, Strategy es) {
    double updates = (double)search->generation;
    double rate = search->config->evolve.learning_rate * search_cooling(search) *
                  sqrt(1 - pow(SQUARE_MEMORY, updates)) / (1 - pow(SLOPE_MEMORY, updates));
    for (size_t k = 0; k < search->problem.genes; k++) {
        es.mean_slope[k] += (1 - SLOPE_MEMORY) * (es.slope[k] - es.mean_slope[k]);
        es.mean_square[k] += (1 - SQUARE_MEMORY) * (es.slope[k] * es.slope[k] - es.mean_square[k]);
        double step = rate * es.mean_slope[k] / (sqrt(es.mean_square[k]) + TINY);
        es.centre[k] = search_clamp(search, k, es.centre[k] + step);
    }
}

static bool advance(Search *search, Error *err) {
    Strategy es = es_of(search);
    TRY(estimate_slope(search, es, err));
    climb(search, es);
    return sample(search, es, err);
}

static void centre(const Search *search, double *point) {
    memcpy(point, es_of(search).centre, search->problem.genes * sizeof *point);
}

const Optimizer es_optimizer = {
    .name = "es",
    .keys = "sigma learning_rate breeding",
    .cooling_parts = 2, // a fixed sigma would find the best of a blurred landscape
    .settle = settle,
    .state_count = state_count,
    .further_rows = further_rows,
    .start = start,
    .advance = advance,
    .centre = centre,
};
