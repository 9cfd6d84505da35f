#include "engine/trial/scramblings.h"

#include "stats/linear_algebra.h"

enum { ALL = SIMRUN_SCRAMBLINGS };

bool scramblings_open(const Batch *batch, Scramblings *scramblings, Error *err) {
    size_t numbers = batch->plan.numbers;
    *scramblings =
        (Scramblings){batch, .blocks = {.width = (size_t)ALL * SIMRUN_SUM_PAIR, .group = ALL}};
    return NEW(batch->job->arena, scramblings->errors, numbers, err) &&
           totals_open(batch, "scramblings", numbers * ALL * sizeof(ScramblingSums),
                       &scramblings->totals, err) &&
           block_results_open(batch, "simrun_sum_scramblings", &scramblings->blocks, err);
}

bool scramblings_measure(Scramblings *scramblings, const BlockResults *moments, Error *err) {
    const Argument arguments[] = {BUFFER_ARGUMENT(moments->buffer),
                                  BUFFER_ARGUMENT(scramblings->blocks.buffer)};
    return block_results_make(scramblings->batch, &scramblings->blocks, arguments,
                              LENGTH(arguments), err);
}

static ScramblingSums *sums_of(const Scramblings *scramblings, size_t number) {
    return (ScramblingSums *)scramblings->totals.now + number * ALL;
}

static long double whole(const double sum[2]) {
    return (long double)sum[0] + sum[1];
}

static void add_to(double sum[2], long double term) {
    long double total = whole(sum) + term;
    sum[0] = (double)total;
    sum[1] = (double)(total - sum[0]);
}

void scramblings_add_block(Scramblings *scramblings, const BlockResults *moments, size_t block) {
    const Batch *batch = scramblings->batch;
    size_t at = block * batch->plan.numbers * scramblings->blocks.width;
    totals_begin_block(&scramblings->totals, block);
    for (size_t number = 0; number < batch->plan.numbers; number++) {
        long double scale = block_scale(batch, moments, block, number);
        ScramblingSums *sums = sums_of(scramblings, number);
        for (size_t i = 0; i < ALL; i++, at += SIMRUN_SUM_PAIR) {
            add_to(sums[i].terms, scale * block_sum(batch, &scramblings->blocks, at));
            add_to(sums[i].weights, block_sum(batch, &scramblings->blocks, at + 2));
        }
    }
}

// Those that have had a trial.
static size_t in_use(const Scramblings *scramblings) {
    size_t unit = scramblings->batch->job->config.trial.antithetic ? 2 : 1;
    return min_size(scramblings->totals.trials / unit, ALL);
}

// Fills each scrambling's mean and its share of the weight.
static void find_means(const Scramblings *scramblings, size_t number, double *means,
                       double *shares) {
    const ScramblingSums *sums = sums_of(scramblings, number);
    long double weight = 0;
    for (size_t i = 0; i < ALL; i++)
        weight += whole(sums[i].weights);
    for (size_t i = 0; i < ALL; i++) {
        shares[i] = (double)(whole(sums[i].weights) / weight);
        means[i] = shares[i] > 0 ? (double)(whole(sums[i].terms) / whole(sums[i].weights)) : 0;
    }
}

// What the other scramblings say of how to correct one.
typedef struct {
    double misses[MOST_SOBOL_CONTROLS]; // of its controls' means
    // A number's coefficient for each control is these times its means, in all the scramblings.
    double weights[MOST_SOBOL_CONTROLS][ALL];
} Correction;

static void plan_correction(const Controls *controls, double means[][ALL], size_t left_out,
                            Correction *correction) {
    double distances[MOST_SOBOL_CONTROLS][ALL];
    ControlFit fit;
    for (size_t k = 0; k < controls->count; k++) {
        double centre = 0;
        for (size_t i = 0; i < ALL; i++)
            centre += i == left_out ? 0 : means[k][i] / (ALL - 1);
        for (size_t i = 0; i < ALL; i++)
            distances[k][i] = i == left_out ? 0 : means[k][i] - centre;
        for (size_t j = 0; j <= k; j++)
            fit.factor[k][j] = vector_dot(distances[k], distances[j], ALL);
        correction->misses[k] = means[k][left_out] - controls->means[k];
    }
    controls_factor(controls, ALL - 1, &fit);
    for (size_t i = 0; i < ALL; i++) {
        double column[MOST_SOBOL_CONTROLS];
        for (size_t k = 0; k < controls->count; k++)
            column[k] = distances[k][i];
        controls_solve(&fit, column);
        for (size_t k = 0; k < controls->count; k++)
            correction->weights[k][i] = column[k];
    }
}

// Returns the rounding that the controls bring. Each row of weights adds up to 0, so the means may
// be taken from any centre, and their own keeps their digits.
static double correct(const Controls *controls, const Correction *corrections, double centre,
                      double *means) {
    double distances[ALL], rounding = 0;
    for (size_t i = 0; i < ALL; i++)
        distances[i] = means[i] - centre;
    for (size_t i = 0; i < ALL; i++) {
        double coefficients[MOST_SOBOL_CONTROLS];
        for (size_t k = 0; k < controls->count; k++)
            coefficients[k] = vector_dot(corrections[i].weights[k], distances, ALL);
        means[i] -= vector_dot(coefficients, corrections[i].misses, controls->count);
        rounding += controls_rounding(controls, coefficients) / ALL;
    }
    return rounding;
}

void scramblings_estimate(Scramblings *scramblings, const Controls *controls, Estimate *estimates) {
    const TrialPlan *plan = &scramblings->batch->plan;
    double control_means[MOST_SOBOL_CONTROLS][ALL], means[ALL], shares[ALL];
    Correction corrections[ALL];
    bool can_correct = controls->count > 0 && in_use(scramblings) == ALL;
    for (size_t k = 0; k < controls->count; k++)
        find_means(scramblings, controls->numbers[k], control_means[k], shares);
    for (size_t i = 0; can_correct && i < ALL; i++)
        plan_correction(controls, control_means, i, &corrections[i]);
    for (size_t number = 0; number < plan->numbers; number++) {
        find_means(scramblings, number, means, shares);
        double rounding =
            can_correct && plan_is_controlled(plan, number)
                ? correct(controls, corrections, vector_dot(means, shares, ALL), means)
                : 0;
        double mean = vector_dot(means, shares, ALL);
        for (size_t i = 0; i < ALL; i++)
            scramblings->errors[number][i] = shares[i] * (means[i] - mean);
        estimates[number] =
            (Estimate){mean, sqrt(scramblings_covariance(scramblings, number, number)), rounding};
    }
}

// With so few scramblings, a mean's distance from the truth is Student's t times its usual error.
// This has the variance of that, so that intervals of 1.96 errors still cover 95%.
double scramblings_covariance(const Scramblings *scramblings, size_t first, size_t second) {
    double count = (double)in_use(scramblings);
    return vector_dot(scramblings->errors[first], scramblings->errors[second], ALL) * count /
           (count > 3 ? count - 3 : count - 1);
}
