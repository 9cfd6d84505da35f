#include "merge/refinements.h"

#include <math.h>

#include "base/numbers.h"

// Each run weighs by its share of the trials, so the pooled mean is as free of bias as theirs.
typedef struct {
    const PooledEstimates *pool;
    size_t numbers;
    double *means, *variances, *roundings; // by number; the variances are without the rounding
    double *of_trials, *of_means;          // [number][number], or NULL
} Sums;

// One group of a run, for all the numbers in turn.
static bool read_numbers(const Sums *sums, const Run *run, Reader *reader, const char *group,
                         Arena *scratch, double **all, Error *err) {
    StoredArrayList arrays;
    TRY(reader_list_arrays(reader, group, 0, &arrays, err) &&
        NEW(scratch, *all, sums->numbers, err));
    for (size_t i = 0, number = 0; i < sums->pool->fields.count; i++) {
        const PooledField *field = &sums->pool->fields.items[i];
        double *values;
        TRY(read_figures(run, &arrays, field->name, field->count, &values, err));
        for (size_t k = 0; k < field->count; k++)
            (*all)[number++] = values[k];
    }
    return true;
}

static bool add_estimates(Sums *sums, Run *run, Reader *reader, Arena *scratch, Error *err) {
    const char *const groups[] = {tally_figure_names[FIGURE_MEAN],
                                  tally_figure_names[FIGURE_STANDARD_ERROR], ROUNDING_GROUP,
                                  tally_figure_names[FIGURE_NON_FINITE]};
    enum { MEAN, ERROR, ROUNDING, NON_FINITE };
    double *own[LENGTH(groups)], trials = (double)attribute_named(&run->attributes, "trials").count;
    for (size_t k = 0; k < LENGTH(groups); k++)
        TRY(read_numbers(sums, run, reader, groups[k], scratch, &own[k], err));
    for (size_t i = 0, n = 0; i < sums->pool->fields.count; i++)
        for (size_t k = 0; k < sums->pool->fields.items[i].count; k++, n++) {
            double share = (trials - own[NON_FINITE][n]) /
                           (double)sums->pool->fields.items[i].tallies[k].count;
            if (share == 0)
                continue;
            sums->means[n] += share * own[MEAN][n];
            sums->variances[n] +=
                share * share * (pow(own[ERROR][n], 2) - pow(own[ROUNDING][n], 2));
            sums->roundings[n] += share * own[ROUNDING][n];
        }
    return true;
}

static bool add_covariances(Sums *sums, Run *run, Reader *reader, Arena *scratch, Error *err) {
    const PooledEstimates *pool = sums->pool;
    size_t numbers = sums->numbers;
    StoredArrayList arrays;
    double *of_trials, *of_means, *moves;
    TRY(reader_list_arrays(reader, "covariance", 0, &arrays, err) &&
        read_figures(run, &arrays, "trials", numbers * numbers, &of_trials, err) &&
        read_figures(run, &arrays, "means", numbers * numbers, &of_means, err) &&
        read_numbers(sums, run, reader, tally_group(FIGURE_MEAN, pool->is_refined), scratch, &moves,
                     err));
    for (size_t i = 0, number = 0; i < pool->fields.count; i++)
        for (size_t k = 0; k < pool->fields.items[i].count; k++)
            moves[number++] -= tally_mean(&pool->fields.items[i].tallies[k]);
    double units = (double)attribute_named(&run->attributes, "trials").count / (double)pool->unit;
    double all = (double)pool->trials / (double)pool->unit;
    for (size_t i = 0; i < numbers * numbers; i++) {
        double between = units * moves[i / numbers] * moves[i % numbers];
        sums->of_trials[i] += ((units - 1) * of_trials[i] + between) / (all - 1);
        sums->of_means[i] += pow(units / all, 2) * of_means[i];
    }
    return true;
}

static bool add_run(void *context, Run *run, Reader *reader, Arena *scratch, Error *err) {
    Sums *sums = context;
    return (!sums->pool->is_refined || add_estimates(sums, run, reader, scratch, err)) &&
           (!sums->of_trials || add_covariances(sums, run, reader, scratch, err));
}

// The runs share their rounding, so it does not fall with their number.
static bool write_estimates(const MergePlan *plan, size_t layer, Sums *sums, PooledEstimates *pool,
                            Error *err) {
    double *errors = sums->variances;
    for (size_t n = 0; n < sums->numbers; n++) {
        errors[n] = sqrt(sums->variances[n] + pow(sums->roundings[n], 2));
        if (sums->of_means && !isnan(sums->of_means[n * sums->numbers + n]))
            sums->of_means[n * sums->numbers + n] = errors[n] * errors[n];
    }
    for (size_t i = 0, first = 0; i < pool->fields.count; first += pool->fields.items[i++].count) {
        const char *name = pool->fields.items[i].name;
        pool->fields.items[i].errors = errors + first;
        TRY(merge_plan_write(plan, tally_figure_names[FIGURE_MEAN], name, layer,
                             sums->means + first, err) &&
            merge_plan_write(plan, tally_figure_names[FIGURE_STANDARD_ERROR], name, layer,
                             errors + first, err) &&
            merge_plan_write(plan, ROUNDING_GROUP, name, layer, sums->roundings + first, err));
    }
    return true;
}

bool pool_refinements(Arena *scratch, const MergePlan *plan, size_t layer, PooledEstimates *pool,
                      Error *err) {
    const Array *matrix = merge_plan_find(plan, "covariance", "trials");
    size_t shape[MAX_RANK];
    bool has_covariances = matrix && array_shape_in_layer(matrix, layer, shape) > 0;
    if (!pool->is_refined && !has_covariances)
        return true;
    Sums sums = {.pool = pool};
    for (size_t i = 0; i < pool->fields.count; i++)
        sums.numbers += pool->fields.items[i].count;
    size_t numbers = sums.numbers;
    TRY(NEW(scratch, sums.means, numbers, err) && NEW(scratch, sums.variances, numbers, err) &&
        NEW(scratch, sums.roundings, numbers, err));
    TRY(!has_covariances || (NEW(scratch, sums.of_trials, numbers * numbers, err) &&
                             NEW(scratch, sums.of_means, numbers * numbers, err)));
    TRY(runs_visit_layer(plan->runs, layer, add_run, &sums, err));
    TRY(!pool->is_refined || write_estimates(plan, layer, &sums, pool, err));
    return !has_covariances ||
           (merge_plan_write(plan, "covariance", "trials", layer, sums.of_trials, err) &&
            merge_plan_write(plan, "covariance", "means", layer, sums.of_means, err));
}
