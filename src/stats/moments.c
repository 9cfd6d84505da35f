#include "stats/moments.h"

#include <math.h>

#include "base/numbers.h"

static size_t quarter_start(size_t quarter, size_t draws) {
    return quarter * draws / QUARTERS;
}

static void add_stretch(ChainSums *sums, size_t quarter, Reals values, size_t stride,
                        size_t count) {
    double sum = sums->sums[quarter], squares = sums->squares, latest = sums->latest;
    size_t moves = 0;
    for (size_t i = 0; i < count; i++) {
        double value = real_at(values, i * stride), difference = value - sums->first;
        sum += difference;
        squares += difference * difference;
        moves += islessgreater(value, latest);
        latest = value;
    }
    sums->sums[quarter] = sum;
    sums->squares = squares;
    sums->latest = latest;
    sums->moves += moves;
    for (size_t i = 0; !isfinite(sum) && i < count; i++)
        sums->non_finite += !isfinite(real_at(values, i * stride));
}

void chain_sums_add(ChainSums *sums, Reals values, size_t stride, size_t first, size_t count,
                    size_t draws) {
    if (first == 0)
        *sums = (ChainSums){.first = real_at(values, 0), .latest = real_at(values, 0)};
    for (size_t quarter = 0; quarter < QUARTERS; quarter++) {
        size_t from = max_size(first, quarter_start(quarter, draws));
        size_t to = min_size(first + count, quarter_start(quarter + 1, draws));
        if (from < to)
            add_stretch(sums, quarter, reals_from(values, (from - first) * stride), stride,
                        to - from);
    }
}

static void add_to_superchain(Moments *moments, double mean, double squares, RunShape shape) {
    spread_add(&moments->open_superchain, mean);
    moments->open_within_squares += squares;
    if (moments->open_superchain.count < (double)shape.chains_per_superchain)
        return;
    spread_add(&moments->superchain_means, moments->open_superchain.mean);
    moments->sibling_variances += spread_variance(moments->open_superchain);
    moments->sibling_within_squares += moments->open_within_squares;
    moments->open_superchain = (Spread){0};
    moments->open_within_squares = 0;
}

static void add_quarters(Moments *moments, const ChainSums *sums, size_t draws) {
    double means[QUARTERS], least = INFINITY, greatest = -INFINITY, step = 0;
    for (size_t k = 0; k < QUARTERS; k++) {
        size_t length = quarter_start(k + 1, draws) - quarter_start(k, draws);
        means[k] = sums->first + sums->sums[k] / (double)length;
        spread_add(&moments->quarter_means, means[k]);
        least = fmin(least, means[k]);
        greatest = fmax(greatest, means[k]);
        if (k > 0)
            step += (means[k] - means[k - 1]) * (means[k] - means[k - 1]) / (QUARTERS - 1);
    }
    double drift = means[QUARTERS - 1] - means[0];
    spread_add(&moments->drifts, drift);
    spread_add(&moments->spans, drift * drift);
    spread_add(&moments->steps, step);
    moments->span_step_products += drift * drift * step;
    if (moments->drifts.count == 1 || least > moments->highest_floor)
        moments->highest_floor = least;
    if (moments->drifts.count == 1 || greatest < moments->lowest_ceiling)
        moments->lowest_ceiling = greatest;
}

static void add_figure(Spread *spread, Extremes *extremes, double value) {
    size_t chain = (size_t)spread->count;
    if (chain == 0 || value < extremes->least) {
        extremes->least = value;
        extremes->least_chain = chain;
    }
    if (chain == 0 || value > extremes->greatest) {
        extremes->greatest = value;
        extremes->greatest_chain = chain;
    }
    spread_add(spread, value);
}

void moments_add_chain(Moments *moments, const ChainSums *sums, RunShape shape) {
    double sum = (sums->sums[0] + sums->sums[1]) + (sums->sums[2] + sums->sums[3]);
    double offset = sum / (double)shape.draws;
    double mean = sums->first + offset, squares = sums->squares - sum * offset;
    add_figure(&moments->chain_means, &moments->mean_extremes, mean);
    add_figure(&moments->chain_scales, &moments->scale_extremes, cbrt(squares));
    moments->within_squares += squares;
    moments->moves += sums->moves;
    moments->frozen_chains += sums->moves == 0;
    moments->non_finite += sums->non_finite;
    if (has_superchains(shape))
        add_to_superchain(moments, mean, squares, shape);
    if (shape.draws >= QUARTERS)
        add_quarters(moments, sums, shape.draws);
}

// The chain is taken out of the spread, which it would otherwise widen.
static void offer_outlier(Outlier *outlier, Spread spread, double value, size_t chain) {
    double gap = (value - spread.mean) * spread.count / (spread.count - 1);
    double others = fmax(spread.squares - gap * (value - spread.mean), 0) / (spread.count - 2);
    double distance = fabs(gap) / sqrt(others);
    if (distance > outlier->distance)
        *outlier = (Outlier){chain, distance};
}

Outlier outlying_chain(const Moments *moments) {
    Outlier outlier = {0};
    Extremes means = moments->mean_extremes, scales = moments->scale_extremes;
    if (moments->non_finite || moments->chain_means.count < 3)
        return outlier;
    offer_outlier(&outlier, moments->chain_means, means.least, means.least_chain);
    offer_outlier(&outlier, moments->chain_means, means.greatest, means.greatest_chain);
    offer_outlier(&outlier, moments->chain_scales, scales.least, scales.least_chain);
    offer_outlier(&outlier, moments->chain_scales, scales.greatest, scales.greatest_chain);
    return outlier;
}

double moments_mean(const Moments *moments) {
    return moments->non_finite ? NAN : moments->chain_means.mean;
}

double moments_sd(const Moments *moments, RunShape shape) {
    double draws = (double)shape.draws, count = draws * (double)shape.chains;
    if (moments->non_finite || count < 2)
        return NAN;
    return sqrt((moments->within_squares + draws * moments->chain_means.squares) / (count - 1));
}

NestedVariances nested_variances(const Moments *moments, RunShape shape) {
    if (moments->non_finite || !has_superchains(shape))
        return (NestedVariances){NAN, NAN, NAN};
    double superchains = moments->superchain_means.count;
    double siblings = (double)shape.chains_per_superchain;
    double between_chains = moments->sibling_variances / superchains;
    double within_chains = moments->sibling_within_squares /
                           (superchains * siblings * (double)max_size(shape.draws - 1, 1));
    return (NestedVariances){
        .between = spread_variance(moments->superchain_means),
        .within = between_chains + within_chains,
        .expected = between_chains / siblings,
    };
}

double nested_rhat(const Moments *moments, RunShape shape) {
    NestedVariances variances = nested_variances(moments, shape);
    return sqrt(1 + variances.between / variances.within);
}
