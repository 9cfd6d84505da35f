// NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002). Parents and children compete by their front,
// and within a front by the room around them. Children come from simulated binary crossover and
// polynomial mutation. Under noise the parents are scored again now and then.
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "engine/world/optimizers/pareto.h"

enum { REVIEW_EVERY = 4 };

// The larger, the nearer a child stays to its parents.
static const double CROSSOVER_INDEX = 15, MUTATION_INDEX = 20;

// The parents are in order of merit.
typedef struct {
    double *count;     // of parents: 0, or the population
    double *is_review; // the members are the parents
    double *positions; // [size][genes]
    double *figures,
        *scorings; // [2 * size][figures] and [2 * size]: the parents', then the children's
    size_t state_count;
} Parents;

static Parents parents_of(const Search *search) {
    Parents parents;
    const StatePart parts[] = {
        {&parents.count, 1},
        {&parents.is_review, 1},
        {&parents.positions, search->size * search->problem.genes},
        {&parents.figures, 2 * search->size * problem_figures(&search->problem)},
        {&parents.scorings, 2 * search->size},
    };
    parents.state_count = search_divide_state(search, parts, LENGTH(parts));
    return parents;
}

static size_t state_count(const Search *search) {
    return parents_of(search).state_count;
}

static bool settle(Config *config, size_t genes, Error *err) {
    (void)err;
    setting_or(&config->evolve.mutation, fmin(0.5, 1 / (double)genes));
    setting_or(&config->evolve.crossover, 0.9);
    return true;
}

// Survival

static int by_merit(const void *left, const void *right, void *context) {
    const Fronts *fronts = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    if (fronts->fronts[a] != fronts->fronts[b])
        return fronts->fronts[a] < fronts->fronts[b] ? -1 : 1;
    if (fronts->crowding[a] != fronts->crowding[b])
        return fronts->crowding[a] > fronts->crowding[b] ? -1 : 1;
    return (a < b) - (a > b); // children first, so that the search drifts across a plateau
}

// Returns the rows that compete.
static size_t take_scores(const Search *search, Parents parents) {
    size_t width = problem_figures(&search->problem);
    size_t first = *parents.is_review != 0 ? 0 : (size_t)*parents.count;
    for (size_t i = 0; i < search->size; i++) {
        double *scorings = &parents.scorings[first + i];
        *scorings = *parents.is_review != 0 ? *scorings + 1 : 1;
        figures_rescore(&search->problem, parents.figures + (first + i) * width,
                        search->means + i * width, *scorings);
    }
    return first + search->size;
}

static bool survive(Arena *scratch, const Search *search, Error *err) {
    Parents parents = parents_of(search);
    size_t genes = search->problem.genes, width = problem_figures(&search->problem);
    size_t size = search->size, count = take_scores(search, parents), first_member = count - size;
    Fronts fronts;
    double *positions, *figures, *scorings;
    TRY(pareto_sort(scratch, &search->problem, parents.figures, count, &fronts, err));
    TRY(NEW(scratch, positions, size * genes, err) && NEW(scratch, figures, size * width, err) &&
        NEW(scratch, scorings, size, err));
    qsort_r(fronts.order, count, sizeof *fronts.order, by_merit, &fronts);
    for (size_t i = 0; i < size; i++) {
        size_t row = fronts.order[i];
        memcpy(positions + i * genes,
               row < first_member ? parents.positions + row * genes
                                  : search_member(search, row - first_member),
               genes * sizeof *positions);
        memcpy(figures + i * width, parents.figures + row * width, width * sizeof *figures);
        scorings[i] = parents.scorings[row];
    }
    memcpy(parents.positions, positions, size * genes * sizeof *positions);
    memcpy(parents.figures, figures, size * width * sizeof *figures);
    memcpy(parents.scorings, scorings, size * sizeof *scorings);
    *parents.count = (double)size;
    return true;
}

// Children

// How far a child lies from its parents' middle, in halves of their distance. The distribution is
// cut off at `most`, where a bound is.
static double spread_factor(double most, double uniform) {
    double mass = uniform * (2 - pow(most, -(CROSSOVER_INDEX + 1)));
    return pow(mass <= 1 ? mass : 1 / (2 - mass), 1 / (CROSSOVER_INDEX + 1));
}

// Each gene crosses with a chance of a half, and then lands beside either parent's.
static void cross(const Search *search, double *child, const double *mate, Random *random) {
    for (size_t k = 0; k < search->problem.genes; k++) {
        uint32_t bits = random_bits(random);
        double middle = (child[k] + mate[k]) / 2, half = fabs(child[k] - mate[k]) / 2;
        if (bits & 1 || half == 0)
            continue;
        double bound = bits & 2 ? search->problem.upper[k] : search->problem.lower[k];
        double step = half * spread_factor(fabs(bound - middle) / half, random_uniform(random));
        child[k] = search_clamp(search, k, middle + (bits & 2 ? step : -step));
    }
}

static void mutate(const Search *search, double *child, Random *random) {
    for (size_t k = 0; k < search->problem.genes; k++) {
        if (random_uniform(random) >= search->config->evolve.mutation)
            continue;
        bool rises = random_bits(random) & 1;
        double room =
            fabs((rises ? search->problem.upper[k] : search->problem.lower[k]) - child[k]);
        double uniform = random_uniform(random),
               beyond = pow(1 - fmin(room, 1), MUTATION_INDEX + 1);
        double step = 1 - pow(uniform + (1 - uniform) * beyond, 1 / (MUTATION_INDEX + 1));
        child[k] = search_clamp(search, k, child[k] + (rises ? step : -step));
    }
}

static const double *win_tournament(const Search *search, Parents parents, Random *random) {
    size_t one = random_index(random, search->size), other = random_index(random, search->size);
    return parents.positions + min_size(one, other) * search->problem.genes;
}

// A child that came out the same as its parent would waste its trials.
static void propose(const void *context, size_t member) {
    enum { ATTEMPTS = 8 };
    const Search *search = context;
    Parents parents = parents_of(search);
    size_t bytes = search->problem.genes * sizeof(double);
    double *child = search_member(search, member);
    Random random = search_random(search, member);
    if (*parents.is_review != 0) {
        memcpy(child, parents.positions + member * search->problem.genes, bytes);
        return;
    }
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const double *parent = win_tournament(search, parents, &random);
        memcpy(child, parent, bytes);
        if (random_uniform(&random) < search->config->evolve.crossover)
            cross(search, child, win_tournament(search, parents, &random), &random);
        mutate(search, child, &random);
        if (memcmp(child, parent, bytes) != 0)
            return;
    }
}

static bool advance(Search *search, Error *err) {
    Arena scratch = {0};
    bool has_survived = survive(&scratch, search, err);
    arena_free(&scratch);
    TRY(has_survived);
    *parents_of(search).is_review =
        search->is_noisy && search->generation % REVIEW_EVERY == REVIEW_EVERY - 1;
    for_each_index(search->size, RECIPE_NUMBERS * search->size * search->problem.genes, propose,
                   search);
    return true;
}

// The result

static size_t room(const Search *search) {
    return search->size;
}

static bool elite(const Search *search, size_t place, double *position, const double **figures,
                  Error *err) {
    (void)err;
    Parents parents = parents_of(search);
    size_t genes = search->problem.genes;
    *figures =
        *parents.count > 0 ? parents.figures + place * problem_figures(&search->problem) : NULL;
    memcpy(position, parents.positions + place * genes, genes * sizeof *position);
    return true;
}

static bool arrange(Arena *arena, const Problem *problem, const double *means, size_t count,
                    Arrangement *front, Error *err) {
    Fronts fronts;
    TRY(pareto_sort(arena, problem, means, count, &fronts, err));
    *front = (Arrangement){.rows = fronts.order};
    for (size_t i = 0; i < count; i++) {
        size_t row = fronts.order[i];
        if (fronts.fronts[row] == 0 && !fronts.repeats[row])
            front->rows[front->count++] = row;
    }
    return true;
}

static const Keeping keeping = {"front", room, false, elite, arrange};

const Optimizer nsga2_optimizer = {
    .name = "nsga2",
    .keys = "mutation crossover objectives",
    .settle = settle,
    .state_count = state_count,
    .start = search_scatter,
    .advance = advance,
    .keeping = &keeping,
};
