// CMA-ES with negative weights, after Hansen's tutorial (arXiv:1604.00772), or its separable form
// (Ros and Hansen, 2008), which learns only the diagonal. Members are mean + sigma y, where
// y = C^(1/2) z and z is standard normal. Bounds act as mirrors, which the search does not see.
#include <string.h>

#include "base/numbers.h"
#include "engine/world/optimizers/eigen.h"
#include "engine/world/optimizers/optimizer.h"

enum { LARGEST_AUTO_FULL = 200, LARGEST_FULL = 2000 };

static const double WORST_CONDITION = 1e14;

// Wider steps would only fold over a bounded gene's range; the second limit keeps numbers finite.
static const double WIDEST_BOUNDED = 1.0 / 3, WIDEST = 1e12;

typedef struct {
    size_t n;
    bool is_full;
    double *sigma;
    double *mean, *sigma_path, *shape_path; // [n]
    double *covariance;                     // [n][n], lower triangle; or the diagonal [n]
    double *axes, *lengths;                 // its eigenvectors in rows, and roots of eigenvalues
    double *weights;                        // [size], by rank
    double *normals, *steps;                // [size][n]: z along the axes, and y
    double *mean_normal, *mean_step, *scratch;
    size_t state_count;
} Cma;

// The tutorial's mu_eff, c_sigma, d_sigma, c_c, c_1 and c_mu.
typedef struct {
    double parents, sigma_path, damping, shape_path, rank_one, rank_many;
} Rates;

static Cma cma_of(const Search *search) {
    size_t n = search->problem.genes;
    Cma cma = {.n = n, .is_full = search->config->evolve.covariance == COVARIANCE_FULL};
    const StatePart parts[] = {
        {&cma.sigma, 1},
        {&cma.mean, n},
        {&cma.sigma_path, n},
        {&cma.shape_path, n},
        {&cma.covariance, cma.is_full ? n * n : n},
        {&cma.axes, cma.is_full ? n * n : 0},
        {&cma.lengths, n},
        {&cma.weights, search->size},
        {&cma.normals, search->size * n},
        {&cma.steps, search->size * n},
        {&cma.mean_normal, n},
        {&cma.mean_step, n},
        {&cma.scratch, cma.is_full ? eigen_scratch_count(n) : 0},
    };
    cma.state_count = search_divide_state(search, parts, LENGTH(parts));
    return cma;
}

static size_t state_count(const Search *search) {
    return cma_of(search).state_count;
}

static bool settle(Config *config, size_t genes, Error *err) {
    setting_or(&config->evolve.sigma, 0.2);
    if (config->evolve.covariance == COVARIANCE_AUTO)
        config->evolve.covariance =
            genes <= LARGEST_AUTO_FULL ? COVARIANCE_FULL : COVARIANCE_SEPARABLE;
    return config->evolve.covariance != COVARIANCE_FULL || genes <= LARGEST_FULL ||
           refuse(err, config_origin(config, "evolve.covariance"),
                  "a full covariance allows %d genes and the Genome has %zu; use separable",
                  LARGEST_FULL, genes);
}

// Weights and rates

static double raw_weight(size_t size, size_t rank) {
    return log(((double)size + 1) / 2) - log((double)rank + 1);
}

typedef struct {
    double total, effective_count;
} WeightSums;

static WeightSums sum_raw_weights(size_t size, size_t first, size_t end) {
    double total = 0, squares = 0;
    for (size_t rank = first; rank < end; rank++) {
        double weight = raw_weight(size, rank);
        total += fabs(weight);
        squares += weight * weight;
    }
    return (WeightSums){total, total * total / squares};
}

static Rates rates_of(size_t size, const Cma *cma) {
    double n = (double)cma->n, mu = sum_raw_weights(size, 0, size / 2).effective_count;
    double haste = cma->is_full ? 1 : (n + 2) / 3; // a diagonal has less to learn
    Rates rates = {.parents = mu,
                   .sigma_path = (mu + 2) / (n + mu + 5),
                   .shape_path = (4 + mu / n) / (n + 4 + 2 * mu / n),
                   .rank_one = haste * 2 / ((n + 1.3) * (n + 1.3) + mu)};
    rates.damping = 1 + 2 * fmax(0, sqrt((mu - 1) / (n + 1)) - 1) + rates.sigma_path;
    rates.rank_many =
        fmin(1 - rates.rank_one, haste * 2 * (mu - 1.75 + 1 / mu) / ((n + 2) * (n + 2) + mu));
    return rates;
}

// The better half sums to 1. The worse half is negative, as far as keeps C positive definite.
static void set_weights(size_t size, const Cma *cma) {
    Rates rates = rates_of(size, cma);
    WeightSums better = sum_raw_weights(size, 0, size / 2);
    WeightSums worse = sum_raw_weights(size, size / 2, size);
    double negative = fmin(1 + rates.rank_one / rates.rank_many,
                           1 + 2 * worse.effective_count / (rates.parents + 2));
    negative =
        fmin(negative, (1 - rates.rank_one - rates.rank_many) / ((double)cma->n * rates.rank_many));
    for (size_t rank = 0; rank < size; rank++)
        cma->weights[rank] =
            raw_weight(size, rank) * (rank < size / 2 ? 1 / better.total : negative / worse.total);
}

// Sampling

static void add_scaled(double *restrict sum, double factor, const double *restrict terms,
                       size_t n) {
    for (size_t k = 0; k < n; k++)
        sum[k] += factor * terms[k];
}

static double square_norm(const double *vector, size_t n) {
    double sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += vector[k] * vector[k];
    return sum;
}

static double *variance(const Cma *cma, size_t k) {
    return &cma->covariance[cma->is_full ? k * cma->n + k : k];
}

static void add_along_axis(const Cma *cma, double *sum, size_t axis, double distance) {
    if (cma->is_full)
        add_scaled(sum, distance, cma->axes + axis * cma->n, cma->n);
    else
        sum[axis] += distance;
}

static double reflect(const Problem *problem, size_t k, double position) {
    bool has_lower = isfinite(problem->lower[k]), has_upper = isfinite(problem->upper[k]);
    if (has_lower && has_upper)
        return position >= 0 && position <= 1 ? position : fabs(remainder(position, 2));
    return has_lower ? fabs(position) : has_upper ? 1 - fabs(1 - position) : position;
}

static void sample(Search *search, const Cma *cma) {
    memset(cma->steps, 0, search->size * cma->n * sizeof *cma->steps);
    for (size_t i = 0; i < search->size; i++) {
        Random random = search_random(search, i);
        double *normal = cma->normals + i * cma->n, *step = cma->steps + i * cma->n;
        for (size_t axis = 0; axis < cma->n; axis++) {
            normal[axis] = random_normal(&random);
            add_along_axis(cma, step, axis, cma->lengths[axis] * normal[axis]);
        }
        double *member = search_member(search, i);
        for (size_t k = 0; k < cma->n; k++)
            member[k] = reflect(&search->problem, k, cma->mean[k] + *cma->sigma * step[k]);
    }
}

static void spread_around_mean(Search *search) {
    Cma cma = cma_of(search);
    *cma.sigma = search->config->evolve.sigma;
    size_t entries = cma.is_full ? cma.n * cma.n : cma.n;
    memset(cma.covariance, 0, entries * sizeof(double));
    memset(cma.axes, 0, (cma.is_full ? entries : 0) * sizeof(double));
    for (size_t k = 0; k < cma.n; k++) {
        cma.sigma_path[k] = cma.shape_path[k] = 0;
        *variance(&cma, k) = cma.lengths[k] = 1;
        if (cma.is_full)
            cma.axes[k * cma.n + k] = 1;
    }
    sample(search, &cma);
}

static bool start(Search *search, Error *err) {
    (void)err;
    Cma cma = cma_of(search);
    search_first_centre(search, cma.mean);
    set_weights(search->size, &cma);
    spread_around_mean(search);
    return true;
}

// Learning

static void move_mean(const Search *search, const Cma *cma) {
    size_t n = cma->n;
    memset(cma->mean_normal, 0, n * sizeof(double));
    memset(cma->mean_step, 0, n * sizeof(double));
    for (size_t rank = 0; rank < search->size / 2; rank++) {
        size_t i = search->ranking[rank].index;
        add_scaled(cma->mean_normal, cma->weights[rank], cma->normals + i * n, n);
        add_scaled(cma->mean_step, cma->weights[rank], cma->steps + i * n, n);
    }
    add_scaled(cma->mean, *cma->sigma, cma->mean_step, n);
}

// Fades a path, and returns the weight of a new step that keeps its variance.
static double fade_path(double *path, size_t n, double rate, double parents) {
    for (size_t k = 0; k < n; k++)
        path[k] *= 1 - rate;
    return sqrt(rate * (2 - rate) * parents);
}

// The length of sigma's path, over what it would be if selection were blind.
static double extend_sigma_path(const Cma *cma, Rates rates) {
    double weight = fade_path(cma->sigma_path, cma->n, rates.sigma_path, rates.parents);
    for (size_t axis = 0; axis < cma->n; axis++)
        add_along_axis(cma, cma->sigma_path, axis, weight * cma->mean_normal[axis]);
    double n = (double)cma->n, expected = sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n));
    return sqrt(square_norm(cma->sigma_path, cma->n)) / expected;
}

static void add_outer_product(const Cma *cma, double weight, const double *vector) {
    for (size_t k = 0; k < cma->n; k++) {
        if (cma->is_full)
            add_scaled(cma->covariance + k * cma->n, weight * vector[k], vector, k + 1);
        else
            cma->covariance[k] += weight * vector[k] * vector[k];
    }
}

static void scale_covariance(const Cma *cma, double factor) {
    for (size_t i = 0; i < (cma->is_full ? cma->n * cma->n : cma->n); i++)
        cma->covariance[i] *= factor;
}

// While sigma is still catching up with a long path, the shape's path stalls.
static void adapt_covariance(const Search *search, const Cma *cma, Rates rates, bool stalls) {
    size_t n = cma->n;
    double weight = fade_path(cma->shape_path, n, rates.shape_path, rates.parents);
    add_scaled(cma->shape_path, stalls ? 0 : weight, cma->mean_step, n);

    double kept = 1 - rates.rank_one * (stalls ? 1 - rates.shape_path * (2 - rates.shape_path) : 1);
    for (size_t rank = 0; rank < search->size; rank++)
        kept -= rates.rank_many * cma->weights[rank];
    scale_covariance(cma, kept);
    add_outer_product(cma, rates.rank_one, cma->shape_path);
    for (size_t rank = 0; rank < search->size; rank++) {
        size_t i = search->ranking[rank].index;
        double share = cma->weights[rank];
        if (share < 0)
            share *= (double)n / square_norm(cma->normals + i * n, n);
        add_outer_product(cma, rates.rank_many * share, cma->steps + i * n);
    }
}

// Hands C's overall size to sigma, so that neither drifts out of range in a long run.
static void normalise(const Cma *cma) {
    double largest = 0;
    for (size_t k = 0; k < cma->n; k++)
        largest = fmax(largest, *variance(cma, k));
    scale_covariance(cma, 1 / largest);
    *cma->sigma *= sqrt(largest);
    for (size_t k = 0; k < cma->n; k++)
        cma->shape_path[k] /= sqrt(largest);
}

static bool decompose(const Cma *cma, Error *err) {
    size_t n = cma->n;
    normalise(cma);
    if (cma->is_full) {
        memcpy(cma->axes, cma->covariance, n * n * sizeof(double));
        TRY(eigen_decompose(cma->axes, n, cma->lengths, cma->scratch, err));
    } else {
        memcpy(cma->lengths, cma->covariance, n * sizeof(double));
    }
    double smallest = INFINITY;
    for (size_t k = 0; k < n; k++)
        smallest = fmin(smallest, cma->lengths[k]);
    double ridge = fmax(1 / WORST_CONDITION - smallest, 0);
    for (size_t k = 0; k < n; k++) {
        *variance(cma, k) += ridge;
        cma->lengths[k] = sqrt(cma->lengths[k] + ridge);
    }
    return true;
}

static void limit_sigma(const Problem *problem, const Cma *cma) {
    for (size_t k = 0; k < cma->n; k++) {
        double widest = isfinite(problem->upper[k] - problem->lower[k]) ? WIDEST_BOUNDED : WIDEST;
        *cma->sigma = fmin(*cma->sigma, widest / sqrt(*variance(cma, k)));
    }
}

static bool advance(Search *search, Error *err) {
    Cma cma = cma_of(search);
    Rates rates = rates_of(search->size, &cma);
    double n = (double)cma.n;
    move_mean(search, &cma);

    double path = extend_sigma_path(&cma, rates);
    double grown = sqrt(1 - pow(1 - rates.sigma_path, 2 * (double)search->generation));
    adapt_covariance(search, &cma, rates, path / grown >= 1.4 + 2 / (n + 1));
    *cma.sigma *= exp(fmin(rates.sigma_path / rates.damping * (path - 1), 1));

    // A large C changes slowly, and its decomposition can wait.
    size_t wait = cma.is_full ? (size_t)(0.5 / (n * (rates.rank_one + rates.rank_many))) : 0;
    if (search->generation % (wait + 1) == 0)
        TRY(decompose(&cma, err));
    limit_sigma(&search->problem, &cma);
    sample(search, &cma);
    return true;
}

static void centre(const Search *search, double *point) {
    Cma cma = cma_of(search);
    for (size_t k = 0; k < cma.n; k++)
        point[k] = reflect(&search->problem, k, cma.mean[k]);
}

const Optimizer cmaes_optimizer = {
    .name = "cmaes",
    .keys = "sigma covariance",
    .settle = settle,
    .state_count = state_count,
    .start = start,
    .advance = advance,
    .centre = centre,
    .rouse = spread_around_mean,
};
