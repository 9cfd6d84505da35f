#include "engine/trial/products.h"

// With fewer units than this for each control, a half fits no coefficients: they would add more
// noise than they remove.
enum { FEWEST_UNITS_PER_CONTROL = 8 };

static size_t parts(const Products *products) {
    return SIMRUN_BY_COLUMN + products->columns;
}

bool products_open(const Batch *batch, Products *products, Error *err) {
    const TrialPlan *plan = &batch->plan;
    Job *job = batch->job;
    *products = (Products){batch, .columns = plan_columns(plan)};
    products->blocks = (BlockResults){.width = parts(products) * SIMRUN_SUM_PAIR,
                                      .group = plan->moment_group,
                                      .more_groups = parts(products) - 1};
    TRY(NEW(job->arena, products->column_numbers, products->columns, err) &&
        NEW(job->arena, products->moves, plan->numbers, err) &&
        NEW(job->arena, products->coefficients, HALVES * plan->numbers * plan->controls.count + 1,
            err));
    for (uint32_t k = 0; k < products->columns; k++)
        products->column_numbers[k] = plan->has_covariances ? k : plan->controls.numbers[k];
    size_t bytes = products->columns * sizeof(uint32_t);
    BufferRequest request = {&products->column_buffer, (double)bytes, "the list of outcomes"};
    return device_allocate(job->device, &request, 1, plan->outcome->origin, err) &&
           buffer_write(products->column_buffer, 0, bytes, products->column_numbers, err) &&
           totals_open(batch, "products", HALVES * plan->numbers * parts(products) * sizeof(double),
                       &products->totals, err) &&
           block_results_open(batch, "simrun_sum_products", &products->blocks, err);
}

bool products_measure(Products *products, const BlockResults *moments, Error *err) {
    uint32_t count = (uint32_t)parts(products);
    const Argument arguments[] = {BUFFER_ARGUMENT(moments->buffer),
                                  BUFFER_ARGUMENT(products->column_buffer), VALUE_ARGUMENT(count),
                                  BUFFER_ARGUMENT(products->blocks.buffer)};
    return block_results_make(products->batch, &products->blocks, arguments, LENGTH(arguments),
                              err);
}

static double *row_of(const Products *products, size_t half, size_t number) {
    return (double *)products->totals.now +
           (half * products->batch->plan.numbers + number) * parts(products);
}

// So far.
static double units_in(const Products *products, size_t half) {
    size_t units =
        products->totals.trials / (products->batch->job->config.trial.antithetic ? 2 : 1);
    size_t in_half = (units + 1 - half) / HALVES;
    return (double)in_half;
}

// One half of one block.
typedef struct {
    const BlockResults *moments;
    size_t block, half;
    double earlier, units; // in the totals' half before it, and in itself
} HalfBlock;

static double read_sum(const Products *products, const HalfBlock *own, size_t number, size_t part) {
    size_t index = (own->block * products->batch->plan.numbers + number) * parts(products) + part;
    return (double)block_sum(products->batch, &products->blocks,
                             index * SIMRUN_SUM_PAIR + 2 * own->half);
}

static double scale_of(const Products *products, const HalfBlock *own, size_t number) {
    return (double)block_scale(products->batch, own->moments, own->block, number);
}

// As Chan, Golub and LeVeque join variances.
static void add_half(Products *products, const HalfBlock *own) {
    const Batch *batch = products->batch;
    double share = own->units / (own->earlier + own->units);
    for (size_t number = 0; number < batch->plan.numbers; number++) {
        double mean = block_moment(batch, own->moments, own->block, number, SIMRUN_MOMENT_CENTRE) +
                      read_sum(products, own, number, SIMRUN_BY_ONE) / own->units;
        double *row = row_of(products, own->half, number);
        products->moves[number] = mean * scale_of(products, own, number) - row[SIMRUN_BY_ONE];
        row[SIMRUN_BY_ONE] += share * products->moves[number];
    }
    for (size_t number = 0; number < batch->plan.numbers; number++)
        for (size_t part = SIMRUN_BY_ITSELF; part < parts(products); part++) {
            size_t other = part == SIMRUN_BY_ITSELF
                               ? number
                               : products->column_numbers[part - SIMRUN_BY_COLUMN];
            double within = read_sum(products, own, number, part) -
                            read_sum(products, own, number, SIMRUN_BY_ONE) *
                                read_sum(products, own, other, SIMRUN_BY_ONE) / own->units;
            row_of(products, own->half, number)[part] +=
                within * scale_of(products, own, number) * scale_of(products, own, other) +
                products->moves[number] * products->moves[other] * own->earlier * share;
        }
}

void products_add_block(Products *products, const BlockResults *moments, size_t block) {
    double earlier[HALVES] = {units_in(products, 0), units_in(products, 1)};
    totals_begin_block(&products->totals, block);
    for (size_t half = 0; half < HALVES; half++) {
        HalfBlock own = {moments, block, half, earlier[half],
                         units_in(products, half) - earlier[half]};
        if (own.units > 0)
            add_half(products, &own);
    }
}

static double with_control(const Products *products, size_t half, size_t number, size_t control) {
    const TrialPlan *plan = &products->batch->plan;
    size_t column = plan->has_covariances ? plan->controls.numbers[control] : control;
    return row_of(products, half, number)[SIMRUN_BY_COLUMN + column];
}

static double with_number(const Products *products, size_t half, size_t number, size_t other) {
    return row_of(products, half,
                  number)[number == other ? SIMRUN_BY_ITSELF : SIMRUN_BY_COLUMN + other];
}

static double *coefficients_of(const Products *products, size_t half, size_t number) {
    const TrialPlan *plan = &products->batch->plan;
    return products->coefficients + (half * plan->numbers + number) * plan->controls.count;
}

static void fit_by_other_half(Products *products, const Controls *controls, size_t half) {
    const TrialPlan *plan = &products->batch->plan;
    size_t other = 1 - half;
    double units = units_in(products, other);
    ControlFit fit;
    for (size_t k = 0; k < controls->count; k++)
        for (size_t j = 0; j <= k; j++)
            fit.factor[k][j] = with_control(products, other, controls->numbers[k], j);
    controls_factor(controls, units, &fit);
    for (size_t number = 0; number < plan->numbers; number++) {
        double *coefficients = coefficients_of(products, half, number);
        bool is_fitted = plan_is_controlled(plan, number) &&
                         units >= (double)(FEWEST_UNITS_PER_CONTROL * controls->count);
        for (size_t k = 0; k < controls->count; k++)
            coefficients[k] = is_fitted ? with_control(products, other, number, k) : 0;
        controls_solve(&fit, coefficients);
    }
}

void products_estimate(Products *products, const Controls *controls, Estimate *estimates) {
    for (size_t half = 0; half < HALVES; half++)
        fit_by_other_half(products, controls, half);
    for (size_t number = 0; number < products->batch->plan.numbers; number++) {
        double variance = products_covariance_of_means(products, number, number);
        Estimate *estimate = &estimates[number];
        *estimate = (Estimate){.standard_error = variance < 0 ? 0 : sqrt(variance)};
        for (size_t half = 0; half < HALVES; half++) {
            const double *coefficients = coefficients_of(products, half, number);
            double mean = row_of(products, half, number)[SIMRUN_BY_ONE];
            for (size_t k = 0; k < controls->count; k++)
                mean -=
                    coefficients[k] * (row_of(products, half, controls->numbers[k])[SIMRUN_BY_ONE] -
                                       controls->means[k]);
            double share =
                units_in(products, half) / (units_in(products, 0) + units_in(products, 1));
            estimate->mean += share * mean;
            estimate->rounding += share * controls_rounding(controls, coefficients);
        }
    }
}

// The sum of products of what the controls leave of two numbers.
static double residual_product(const Products *products, size_t half, size_t first, size_t second) {
    const Controls *controls = &products->batch->plan.controls;
    const double *a = coefficients_of(products, half, first),
                 *b = coefficients_of(products, half, second);
    double sum = with_number(products, half, first, second);
    for (size_t k = 0; k < controls->count; k++) {
        sum -= a[k] * with_control(products, half, second, k) +
               b[k] * with_control(products, half, first, k);
        for (size_t j = 0; j < controls->count; j++)
            sum += a[k] * b[j] * with_control(products, half, controls->numbers[k], j);
    }
    return sum;
}

double products_covariance_of_means(const Products *products, size_t first, size_t second) {
    double sum = 0, all = 0;
    for (size_t half = 0; half < HALVES; half++) {
        double units = units_in(products, half);
        sum +=
            units > 1 ? residual_product(products, half, first, second) * units / (units - 1) : NAN;
        all += units;
    }
    return sum / (all * all);
}

double products_covariance_of_units(const Products *products, size_t first, size_t second) {
    double even = units_in(products, 0), odd = units_in(products, 1);
    double sum = even * odd / (even + odd);
    const size_t numbers[] = {first, second};
    for (size_t k = 0; k < LENGTH(numbers); k++)
        sum *= row_of(products, 0, numbers[k])[SIMRUN_BY_ONE] -
               row_of(products, 1, numbers[k])[SIMRUN_BY_ONE];
    for (size_t half = 0; half < HALVES; half++)
        sum += with_number(products, half, first, second);
    return sum / (even + odd - 1);
}
