// Augmented random search (Mania, Guy and Recht, 2018): mirrored samples around a centre, which
// moves along the best of their directions, in units of the spread of their fitness.
#include <string.h>

#include "base/numbers.h"
#include "base/parallel.h"
#include "engine/world/optimizers/mirrored.h"
#include "stats/spread.h"

typedef struct {
    double *centre; // [genes]
    double *step;   // [genes]: the centre's last
    double *scores; // [size]: scratch
    double *chosen; // [size / 2]: scratch, 1 for a direction that counts
    size_t state_count;
} Walker;

static Walker ars_of(const Search *search) {
    Walker ars;
    const StatePart parts[] = {
        {&ars.centre, search->problem.genes},
        {&ars.step, search->problem.genes},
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
    if (config->evolve.momentum == 1)
        return refuse(err, config_origin(config, "evolve.momentum"),
                      "with a momentum of 1 the steps would never shrink; try 0.9");
    if (config->evolve.elites == 0)
        config->evolve.elites = directions / 2;
    return config->evolve.elites <= directions ||
           refuse(err, config_origin(config, "evolve.elites"),
                  "a population of %zu has only %zu directions for ars to keep; lower elites",
                  config->evolve.population, directions);
}

static void sample_pair(const Search *search, size_t pair) {
    double sigma = search->config->evolve.sigma * search_cooling(search);
    mirrored_sample(search, pair, ars_of(search).centre, sigma);
}

static bool sample_task(void *search, size_t thread, size_t pair, Error *err) {
    (void)thread, (void)err;
    sample_pair(search, pair);
    return true;
}

static bool start(Search *search, Error *err) {
    (void)err;
    search_first_centre(search, ars_of(search).centre);
    for (size_t pair = 0; pair < search->size / 2; pair++)
        sample_pair(search, pair);
    mirrored_fill_odd(search, ars_of(search).centre);
    return true;
}

// A fitness that is not finite counts as the worst that is.
static void take_scores(const Search *search, Walker ars) {
    double worst = 0;
    for (const Ranked *next = search->ranking; next < search->ranking + search->size; next++)
        ars.scores[next->index] = worst = isfinite(next->score) ? next->score : worst;
}

// A small elite explores well, but pays no heed to directions in which both ends fail, and so keeps
// the centre at the edge of failure. The cooling then follows them all. The usual half stays, since
// it is quicker along a narrow valley.
static size_t followed_directions(const Search *search) {
    size_t directions = search->size / 2, elites = search->config->evolve.elites;
    return search_cooling(search) < 1 && elites < directions / 2 ? directions : elites;
}

// A direction ranks by its better end. Returns the standard deviation of the chosen scores.
static double choose_directions(const Search *search, Walker ars) {
    size_t directions = search->size / 2, left = followed_directions(search);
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

enum { GENES_AT_ONCE = 256 };

typedef struct {
    const Search *search;
    double deviation;
} Climb;

// The two ends of a direction are 2 sigma apart, so the step cools as sigma does.
static bool climb_task(void *context, size_t thread, size_t block, Error *err) {
    (void)thread, (void)err;
    const Climb *climb = context;
    const Search *search = climb->search;
    const Config *config = search->config;
    Walker ars = ars_of(search);
    size_t genes = search->problem.genes, first = block * GENES_AT_ONCE;
    size_t end = min_size(first + GENES_AT_ONCE, genes);
    double rate = config->evolve.learning_rate /
                  (2 * config->evolve.sigma * (double)followed_directions(search));
    for (size_t k = first; k < end; k++)
        ars.step[k] *= config->evolve.momentum;
    for (size_t pair = 0; pair < search->size / 2; pair++) {
        const double *plus = search_member(search, 2 * pair);
        double gain = (ars.scores[2 * pair] - ars.scores[2 * pair + 1]) / climb->deviation;
        for (size_t k = first; ars.chosen[pair] != 0 && k < end; k++)
            ars.step[k] += rate * gain * (plus[k] - plus[genes + k]);
    }
    for (size_t k = first; k < end; k++)
        ars.centre[k] = search_clamp(search, k, ars.centre[k] + ars.step[k]);
    return true;
}

static bool advance(Search *search, Error *err) {
    Walker ars = ars_of(search);
    take_scores(search, ars);
    size_t genes = search->problem.genes, threads = threads_for_pass(search->size * genes);
    Climb climb = {search, choose_directions(search, ars)};
    if (climb.deviation > 0 && isfinite(climb.deviation))
        TRY(parallel_for(threads, divide_up(genes, GENES_AT_ONCE), climb_task, &climb, err));
    mirrored_fill_odd(search, ars.centre);
    return parallel_for(threads, search->size / 2, sample_task, search, err);
}

static void centre(const Search *search, double *point) {
    memcpy(point, ars_of(search).centre, search->problem.genes * sizeof *point);
}

const Optimizer ars_optimizer = {
    .name = "ars",
    .keys = "sigma learning_rate momentum elites",
    .cooling_parts = 4, // the step would keep its length however near the optimum is
    .settle = settle,
    .state_count = state_count,
    .start = start,
    .advance = advance,
    .centre = centre,
};
