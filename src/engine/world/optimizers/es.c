// The evolution strategy of Salimans, Ho, Chen, Sidor and Sutskever (2017): mirrored samples around
// a centre, centred ranks in place of fitness, and Adam (Kingma and Ba, 2015) up their slope.
#include <string.h>

#include "base/numbers.h"
#include "engine/world/optimizers/mirrored.h"

static const double SLOPE_MEMORY = 0.9, SQUARE_MEMORY = 0.99, TINY = 1e-8;

typedef struct {
    double *centre, *slope, *mean_slope, *mean_square; // [genes]
    double *noise;                                     // [size / 2][genes]
    double *utilities;                                 // [size]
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
        {&es.noise, search->size / 2 * genes},
        {&es.utilities, search->size},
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

static void sample(Search *search, Strategy es) {
    double sigma = search->config->evolve.sigma * search_cooling(search);
    for (size_t pair = 0; pair < search->size / 2; pair++)
        mirrored_sample(search, pair, es.centre, sigma, es.noise + pair * search->problem.genes);
    mirrored_fill_odd(search, es.centre);
}

static void start(Search *search) {
    Strategy es = es_of(search);
    search_first_centre(search, es.centre);
    sample(search, es);
}

// From 1/2 for the fittest to -1/2. Equals share their mean, so a plateau has no slope.
static void shape_ranks(const Search *search, Strategy es) {
    for (size_t first = 0, end; first < search->size; first = end) {
        end = ranking_end_of_tie(search->ranking, search->size, first);
        double utility = 0.5 - (double)(first + end - 1) / 2 / (double)(search->size - 1);
        for (size_t rank = first; rank < end; rank++)
            es.utilities[search->ranking[rank].index] = utility;
    }
}

static void estimate_slope(const Search *search, Strategy es) {
    size_t genes = search->problem.genes;
    memset(es.slope, 0, genes * sizeof *es.slope);
    for (size_t pair = 0; pair < search->size / 2; pair++) {
        double gain = (es.utilities[2 * pair] - es.utilities[2 * pair + 1]) / (double)search->size;
        for (size_t k = 0; k < genes; k++)
            es.slope[k] += gain * es.noise[pair * genes + k];
    }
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
    (void)err;
    Strategy es = es_of(search);
    shape_ranks(search, es);
    estimate_slope(search, es);
    climb(search, es);
    sample(search, es);
    return true;
}

static void centre(const Search *search, double *point) {
    memcpy(point, es_of(search).centre, search->problem.genes * sizeof *point);
}

const Optimizer es_optimizer = {
    .name = "es",
    .keys = "learning_rate",
    .cooling_parts = 2, // a fixed sigma would find the best of a blurred landscape
    .settle = settle,
    .state_count = state_count,
    .start = start,
    .advance = advance,
    .centre = centre,
};
