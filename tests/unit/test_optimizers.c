// Every entry of the table of optimizers passes the same tests.
#include "base/numbers.h"
#include "engine/world/finalists.h"
#include "engine/world/optimizers/eigen.h"
#include "engine/world/optimizers/optimizer.h"
#include "engine/world/optimizers/pareto.h"
#include "stats/spread.h"
#include "support.h"

enum { GENES = 6, POPULATION = 64, SEEDS = 3 };

// Each entry of the table as it comes, then its other forms.
static const struct {
    const Optimizer *optimizer;
    size_t islands;
    CovarianceKind covariance;
} other_forms[] = {{&ga_optimizer, 4, COVARIANCE_AUTO},
                   {&cmaes_optimizer, 1, COVARIANCE_SEPARABLE}};

// Those that keep many elites come last, and have tests of their own.
static size_t table_length(void) {
    size_t length = 0;
    while (optimizers[length] && !optimizers[length]->keeping)
        length++;
    return length;
}

static Config *configure(size_t form, size_t generations, uint64_t seed) {
    Config *config;
    assert_ok(NEW(arena, config, 1, err));
    config->path = "test.ini";
    config->run.seed = seed;
    config->evolve.population = POPULATION;
    config->evolve.generations = generations;
    config->evolve.sigma = config->evolve.learning_rate = config->evolve.line_sigma = NAN;
    config->evolve.mutation = config->evolve.crossover = NAN;
    config->evolve.islands = 1;
    config->evolve.migrate_every = 10;
    if (form < table_length()) {
        config->evolve.optimizer = optimizers[form]->name;
        return config;
    }
    form -= table_length();
    config->evolve.optimizer = other_forms[form].optimizer->name;
    config->evolve.islands = other_forms[form].islands;
    config->evolve.covariance = other_forms[form].covariance;
    return config;
}

static const double LOWER[GENES] = {0, 0, 0, 0, -INFINITY, -INFINITY};
static const double UPPER[GENES] = {1, 1, 1, INFINITY, 1, INFINITY};
static const Problem PROBLEM = {.genes = GENES, .lower = LOWER, .upper = UPPER};

static Search begin(Config *config, Problem problem) {
    Search search;
    assert_ok(optimizer_settle(config, problem.genes, err));
    assert_ok(search_start(arena, config, problem, &search, err));
    return search;
}

// Each is a cost whose least value is 0. Positions from 0 to 1 stand for -2 to 2.
typedef double Cost(const double *position);

static double sphere(const double *position) {
    double sum = 0;
    for (int k = 0; k < GENES; k++)
        sum += pow(4 * position[k] - 2 - (k % 2 ? 1.2 : -0.7), 2);
    return sum;
}

static double rosenbrock(const double *position) {
    double sum = 0;
    for (int k = 0; k + 1 < GENES; k++) {
        double x = 4 * position[k] - 2, next = 4 * position[k + 1] - 2;
        sum += 100 * pow(next - x * x, 2) + pow(1 - x, 2);
    }
    return sum;
}

// Pulls four genes against a bound, and two beyond the side of their range that has none.
static double at_bounds(const double *p) {
    return p[0] + (1 - p[1]) + p[2] + pow(p[3] - 1.5, 2) + (1 - p[4]) + pow(p[5] + 0.5, 2);
}

// The unfit values include the one that would win any plain comparison.
static double full_of_holes(const double *position) {
    return position[0] > 0.6 ? NAN : position[1] < 0.4 ? -INFINITY : sphere(position);
}

static double flat(const double *position) {
    return 0 * position[0];
}

// Returns the least cost among the last generation and the centre, as evolution's finalists have.
static double run(Search *search, Cost *cost, size_t generations, double noise) {
    double fitness[POPULATION], least = INFINITY;
    uint64_t state = 1;
    bool in_bounds = true;
    for (size_t generation = 0; generation < generations; generation++) {
        least = INFINITY;
        for (size_t i = 0; i < search->size; i++) {
            const double *member = search_member(search, i);
            for (int k = 0; k < GENES; k++)
                in_bounds &= isfinite(member[k]) && member[k] >= LOWER[k] && member[k] <= UPPER[k];
            double value = cost(member);
            least = isfinite(value) ? fmin(least, value) : least;
            fitness[i] = -value + noise * (next_uniform(&state) - 0.5);
        }
        if (!search_advance(search, fitness, err))
            ck_abort_msg("%s", err->message);
    }
    ck_assert_msg(in_bounds, "%s left the bounds", search->optimizer->name);
    const double *centre = search_centre(search);
    return centre ? fmin(least, cost(centre)) : least;
}

static void assert_reaches(size_t form, Cost *cost, size_t generations, double noise, double goal) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        Search search = begin(configure(form, generations, seed), PROBLEM);
        double least = run(&search, cost, generations, noise);
        ck_assert_msg(least < goal, "%s reached only %g", search.optimizer->name, least);
    }
}

START_TEST(solves_the_sphere) {
    assert_reaches(_i, sphere, 300, 0, 1e-4);
}
END_TEST

// The valley's floor starts at a cost of 5, and has a local minimum of 3.97.
START_TEST(solves_rosenbrock) {
    assert_reaches(_i, rosenbrock, 3000, 0, 0.1);
}
END_TEST

START_TEST(finds_an_optimum_on_its_bounds) {
    assert_reaches(_i, at_bounds, 300, 0, 1e-3);
}
END_TEST

START_TEST(ranks_non_finite_fitness_last) {
    assert_reaches(_i, full_of_holes, 300, 0, 1e-4);
}
END_TEST

START_TEST(sees_through_noise) {
    assert_reaches(_i, sphere, 300, 1, 0.1);
}
END_TEST

START_TEST(stays_finite_with_nothing_to_learn) {
    assert_reaches(_i, flat, 2000, 0, 1);
}
END_TEST

START_TEST(works_with_the_smallest_odd_population) {
    Config *config = configure(_i, 600, 1);
    config->evolve.population = 4 * config->evolve.islands + 1;
    Search search = begin(config, PROBLEM);
    ck_assert_double_lt(run(&search, sphere, 600, 0), 0.1);
}
END_TEST

START_TEST(begins_at_a_given_start) {
    static const double optimum[GENES] = {0.325, 0.8, 0.325, 0.8, 0.325, 0.8};
    Problem problem = PROBLEM;
    problem.starts = optimum;
    problem.start_count = 1;
    Search search = begin(configure(_i, 10, 1), problem);
    const double *centre = search_centre(&search);
    ck_assert_double_lt(sphere(centre ? centre : search_member(&search, 0)), 1e-20);
}
END_TEST

START_TEST(continues_from_a_copy_of_its_state) {
    Search first = begin(configure(_i, 40, 7), PROBLEM),
           copy = begin(configure(_i, 40, 7), PROBLEM);
    Search other = begin(configure(_i, 40, 8), PROBLEM);
    size_t bytes = sizeof(double) * POPULATION * GENES;
    run(&first, rosenbrock, 17, 0);
    copy.generation = first.generation;
    memcpy(search_member(&copy, 0), search_member(&first, 0), bytes);
    memcpy(copy.state, first.state, first.state_count * sizeof(double));
    run(&first, rosenbrock, 23, 0);
    run(&copy, rosenbrock, 23, 0);
    run(&other, rosenbrock, 40, 0);
    ck_assert_mem_eq(search_member(&first, 0), search_member(&copy, 0), bytes);
    ck_assert_mem_ne(search_member(&first, 0), search_member(&other, 0), bytes);
}
END_TEST

static bool has_member(const Search *search, size_t first, size_t count, const double *genome) {
    for (size_t i = first; i < first + count; i++)
        if (sphere(search_member(search, i)) == sphere(genome))
            return true;
    return false;
}

START_TEST(islands_keep_their_elites_and_meet_only_to_migrate) {
    enum { ISLAND = POPULATION / 4 };
    Config *config = configure(table_length(), 10, 1);
    config->evolve.migrate_every = 3;
    Search search = begin(config, PROBLEM);
    double fitness[POPULATION] = {[ISLAND + 5] = 1}, winner[GENES];
    memcpy(winner, search_member(&search, ISLAND + 5), sizeof winner);
    for (int generation = 1; generation <= 3; generation++) {
        assert_ok(search_advance(&search, fitness, err));
        ck_assert_mem_eq(search_member(&search, ISLAND), winner, sizeof winner);
        ck_assert(has_member(&search, 2 * ISLAND, ISLAND, winner) == (generation == 3));
        ck_assert(!has_member(&search, 0, ISLAND, winner));
        fitness[ISLAND] = 2;
    }
}
END_TEST

START_TEST(es_does_not_move_on_a_plateau) {
    Config *config = configure(0, 20, 1);
    config->evolve.optimizer = "es";
    Search search = begin(config, PROBLEM);
    run(&search, flat, 20, 0);
    for (int k = 0; k < GENES; k++)
        ck_assert_double_eq(search_centre(&search)[k], 0.5);
}
END_TEST

START_TEST(refuses_what_cannot_work) {
    Config *config = configure(0, 10, 1);
    config->evolve.optimizer = "cma";
    assert_refused(optimizer_settle(config, GENES, err), "did you mean");
    config->evolve.optimizer = "cmaes";
    config->evolve.covariance = COVARIANCE_FULL;
    assert_refused(optimizer_settle(config, 10000, err), "use separable");
    config = configure(0, 10, 1);
    config->evolve.elites = POPULATION;
    assert_refused(optimizer_settle(config, GENES, err), "no room for children");
    config->evolve.islands = POPULATION;
    assert_refused(optimizer_settle(config, GENES, err), "at least 256");
    config->evolve.population = 3;
    assert_refused(optimizer_settle(config, GENES, err), "at least 4");
}
END_TEST

START_TEST(eigenvectors_rebuild_the_matrix) {
    enum { N = 40 };
    double matrix[N][N] = {{0}}, vectors[N][N], values[N], *scratch;
    uint64_t state = 3;
    for (int i = 0; i < N; i++)
        for (int k = 0; k <= i; k++)
            matrix[i][k] = next_uniform(&state);
    memcpy(vectors, matrix, sizeof matrix);
    assert_ok(NEW(arena, scratch, eigen_scratch_count(N), err));
    assert_ok(eigen_decompose(&vectors[0][0], N, values, scratch, err));
    for (int i = 0; i < N; i++) {
        for (int k = 0; k <= i; k++) {
            double sum = 0;
            for (int axis = 0; axis < N; axis++)
                sum += values[axis] * vectors[axis][i] * vectors[axis][k];
            ck_assert_double_eq_tol(sum, matrix[i][k], 1e-12);
        }
    }
}
END_TEST

START_TEST(the_host_draws_from_philox) {
    Random zero = {0};
    ck_assert_double_eq(random_uniform(&zero), (0x6627e8d5 + 0.5) / 0x1p32);
    ck_assert_double_eq(random_uniform(&zero), (0xe169c58d + 0.5) / 0x1p32);
    Spread normals = {0};
    for (size_t i = 0; i < 40000; i++) {
        Random random = random_for_member(1, i / 200, i % 200);
        spread_add(&normals, random_normal(&random));
    }
    ck_assert_double_eq_tol(normals.mean, 0, 5 / sqrt(normals.count));
    ck_assert_double_eq_tol(spread_variance(normals), 1, 5 * sqrt(2 / normals.count));
}
END_TEST

START_TEST(batches_of_random_numbers_are_those_drawn_one_by_one) {
    enum { MOST = 700 };
    Random batched = random_for_member(3, 5, 7), single = batched;
    double values[MOST];
    for (size_t count = 1; count < MOST; count += 1 + count / 3) {
        random_uniforms(&batched, values, count);
        for (size_t i = 0; i < count; i++)
            ck_assert(values[i] == random_uniform(&single));
        random_normals(&batched, values, count);
        for (size_t i = 0; i < count; i++)
            ck_assert(values[i] == random_normal(&single));
    }
}
END_TEST

// Few levels make many ties. A row's front is one after the last of those that dominate it.
START_TEST(fronts_follow_their_definition) {
    enum { ROWS = 300, WIDTH = 5 };
    static const Criterion objectives[] = {
        {.figure = 3}, {.figure = 1}, {.figure = 4}, {.figure = 0}};
    Problem problem = {.metrics = WIDTH - 1, .criteria = objectives, .criterion_count = (size_t)_i};
    double means[ROWS][WIDTH];
    uint64_t state = 5;
    for (int i = 0; i < ROWS * WIDTH; i++)
        means[i / WIDTH][i % WIDTH] = floor(12 * next_uniform(&state));
    means[0][3] = NAN;
    Fronts fronts;
    assert_ok(pareto_sort(arena, &problem, &means[0][0], ROWS, &fronts, err));
    ck_assert_uint_eq(fronts.fronts[0], NO_ROW);
    for (int row = 1; row < ROWS; row++) {
        size_t front = 0;
        for (int other = 1; other < ROWS; other++) {
            bool is_higher = false, is_lower = false;
            for (const Criterion *one = objectives; one < objectives + _i; one++) {
                is_higher |= means[other][one->figure] > means[row][one->figure];
                is_lower |= means[other][one->figure] < means[row][one->figure];
            }
            front = is_higher && !is_lower ? max_size(front, fronts.fronts[other] + 1) : front;
        }
        ck_assert_uint_eq(fronts.fronts[row], front);
    }
}
END_TEST

START_TEST(each_stage_sends_its_highest_scorer_to_the_final) {
    static const double winners[] = {1, 5, 2, NAN, 0, INFINITY, 3, 3, 1};
    Finalists stages, finalists;
    assert_ok(finalists_open(arena, 1, MOST_STAGES, &stages, err));
    assert_ok(finalists_open(arena, 1, 4, &finalists, err));
    for (size_t i = 0; i < LENGTH(winners); i++)
        winners_offer(&stages, i, &"abcdefghi"[i], winners[i]);
    finalists_add_winners(&finalists, &stages, 3);
    finalists_add(&finalists, "z");
    ck_assert_mem_eq(finalists.genomes, "behz", 4);
    memcpy(finalists.fitness, (double[]){INFINITY, 2, 2, NAN}, 4 * sizeof(double));
    ck_assert_uint_eq(finalists_best(&finalists), 2);
}
END_TEST

START_TEST(joined_stages_keep_the_best_of_their_generations) {
    enum { GENERATIONS = 1000, LENGTH_AT_END = 16 };
    double fitness[GENERATIONS];
    uint64_t seed = 1;
    Finalists stages;
    assert_ok(finalists_open(arena, sizeof(size_t), MOST_STAGES, &stages, err));
    for (size_t i = 0; i < GENERATIONS; i++) {
        winners_offer(&stages, i, &i, fitness[i] = next_uniform(&seed));
        ck_assert_uint_eq(stages.count, winners_after(i + 1));
    }
    for (size_t i = 0; i < GENERATIONS; i++) {
        size_t winner = ((size_t *)stages.genomes)[i / LENGTH_AT_END];
        ck_assert_uint_eq(winner / LENGTH_AT_END, i / LENGTH_AT_END);
        ck_assert(fitness[winner] >= fitness[i]);
    }
}
END_TEST

void add_tests(TCase *tests) {
    const TTest *const of_every_form[] = {
        solves_the_sphere,
        solves_rosenbrock,
        finds_an_optimum_on_its_bounds,
        ranks_non_finite_fitness_last,
        sees_through_noise,
        stays_finite_with_nothing_to_learn,
        works_with_the_smallest_odd_population,
        begins_at_a_given_start,
        continues_from_a_copy_of_its_state,
    };
    for (size_t i = 0; i < LENGTH(of_every_form); i++)
        tcase_add_loop_test(tests, of_every_form[i], 0, table_length() + LENGTH(other_forms));
    tcase_add_test(tests, islands_keep_their_elites_and_meet_only_to_migrate);
    tcase_add_test(tests, es_does_not_move_on_a_plateau);
    tcase_add_test(tests, refuses_what_cannot_work);
    tcase_add_test(tests, eigenvectors_rebuild_the_matrix);
    tcase_add_test(tests, the_host_draws_from_philox);
    tcase_add_test(tests, batches_of_random_numbers_are_those_drawn_one_by_one);
    tcase_add_loop_test(tests, fronts_follow_their_definition, 1, 5);
    tcase_add_test(tests, each_stage_sends_its_highest_scorer_to_the_final);
    tcase_add_test(tests, joined_stages_keep_the_best_of_their_generations);
}
