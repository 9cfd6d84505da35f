#include "stats/tally.h"

#include <math.h>

const char *const tally_figure_names[TALLY_FIGURES] = {
    "mean",       "standard_error", "standard_deviation", "minimum",     "maximum",
    "non_finite", "ratio_sum",      "minimum_term",       "maximum_term"};

const char *tally_group(TallyFigure figure, bool is_refined) {
    if (!is_refined || figure > FIGURE_STANDARD_ERROR)
        return tally_figure_names[figure];
    return figure == FIGURE_MEAN ? "plain_mean" : "plain_standard_error";
}

// What the distance between two parts' means adds to their squares (Chan, Golub and LeVeque).
static long double squares_between(long double sum, long double weight, long double other_sum,
                                   long double other_weight) {
    if (weight == 0 || other_weight == 0)
        return 0;
    long double step = other_sum / other_weight - sum / weight;
    return step * step * weight * other_weight / (weight + other_weight);
}

// What moving to the joint mean adds to a conditional tally's squares. It takes the ratios within
// each part to be equal, which is exact where it matters most: in parts of one value.
static long double conditional_squares_between(const Tally *a, const Tally *b) {
    long double step = (a->sum / a->ratio_sum - b->sum / b->ratio_sum) * a->ratio_sum *
                       b->ratio_sum / (a->ratio_sum + b->ratio_sum);
    return step * step * (1.0L / a->count + 1.0L / b->count);
}

// A conditional number's figures are those that it would have if its ratios had the mean 1.
static long double ratio_scale(const Tally *tally) {
    return tally->is_conditional ? tally->count / tally->ratio_sum : 1;
}

void tally_merge(Tally *all, const Tally *part, size_t unit) {
    if (!part->count)
        return;
    if (!all->count) {
        *all = *part;
        return;
    }
    long double of_values = squares_between(all->sum, all->ratio_sum, part->sum, part->ratio_sum);
    long double of_terms = all->is_conditional ? conditional_squares_between(all, part)
                           : all->ratio_sum == all->count && part->ratio_sum == part->count
                               ? of_values
                               : squares_between(all->sum, all->count, part->sum, part->count);
    all->count += part->count;
    all->sum += part->sum;
    all->ratio_sum += part->ratio_sum;
    all->squares += part->squares + of_values;
    all->pair_squares += part->pair_squares + of_terms / unit;
    all->minimum = fmin(all->minimum, part->minimum);
    all->maximum = fmax(all->maximum, part->maximum);
    all->minimum_term = fmin(all->minimum_term, part->minimum_term);
    all->maximum_term = fmax(all->maximum_term, part->maximum_term);
}

double tally_mean(const Tally *tally) {
    if (!tally->count)
        return NAN;
    if (tally->is_conditional)
        return fmin(fmax((double)(tally->sum / tally->ratio_sum), tally->minimum), tally->maximum);
    double mean = (double)(tally->sum / tally->count);
    return fmin(fmax(mean, tally->minimum_term), tally->maximum_term);
}

// Equal values have no spread, whatever rounding has left in their squares.
static long double spread(long double squares, size_t count, double least, double greatest) {
    if (count < 2)
        return NAN;
    return least == greatest || squares < 0 ? 0 : sqrtl(squares / (count - 1));
}

double tally_standard_error(const Tally *tally, size_t unit) {
    size_t units = tally->count / unit;
    long double sd =
        tally->is_conditional
            ? spread(tally->pair_squares, units, tally->minimum, tally->maximum) *
                  ratio_scale(tally)
            : spread(tally->pair_squares, units, tally->minimum_term, tally->maximum_term);
    return (double)(sd / sqrtl(units));
}

double unseen_chance(size_t trials) {
    return -expm1(log(0.05) / (double)trials);
}

double tally_error_for_target(const Tally *tally, size_t unit) {
    double error = tally_standard_error(tally, unit);
    if (error > 0)
        return error;
    if (tally->count < FEWEST_TRIALS_WITHOUT_SPREAD)
        return INFINITY;
    return unseen_chance(tally->count / unit) * fmax(tally->maximum - tally->minimum, 1);
}

double tally_effective_trials(const Tally *ratios) {
    long double square = ratios->sum * ratios->sum;
    long double about_mean = ratios->minimum == ratios->maximum ? 0 : ratios->squares;
    return square > 0 ? (double)(square / (about_mean + square / ratios->count)) : 0;
}

// So that every number's mean is that of its stored terms.
static double stored_term(const Tally *tally, double term) {
    return tally->is_conditional ? tally_mean(tally) + (double)(term * ratio_scale(tally)) : term;
}

double tally_figure(const Tally *tally, size_t trials, size_t unit, TallyFigure figure) {
    if (figure == FIGURE_NON_FINITE)
        return (double)(trials - tally->count);
    if (!tally->count)
        return NAN;
    switch (figure) {
    case FIGURE_MEAN:
        return tally_mean(tally);
    case FIGURE_STANDARD_ERROR:
        return tally_standard_error(tally, unit);
    case FIGURE_STANDARD_DEVIATION:
        return (double)spread(tally->squares * ratio_scale(tally), tally->count, tally->minimum,
                              tally->maximum);
    case FIGURE_MINIMUM:
        return tally->ratio_sum > 0 ? tally->minimum : NAN;
    case FIGURE_MAXIMUM:
        return tally->ratio_sum > 0 ? tally->maximum : NAN;
    case FIGURE_RATIO_SUM:
        return (double)tally->ratio_sum;
    default:
        return stored_term(tally, figure == FIGURE_MINIMUM_TERM ? tally->minimum_term
                                                                : tally->maximum_term);
    }
}

Tally tally_with_unit_ratios(Tally tally) {
    tally.ratio_sum = tally.count;
    tally.minimum_term = tally.minimum;
    tally.maximum_term = tally.maximum;
    return tally;
}

Tally tally_of_figures(const double *figures, size_t figure_count, size_t trials, size_t unit) {
    size_t count = trials - (size_t)figures[FIGURE_NON_FINITE], units = count / unit;
    long double sd = figures[FIGURE_STANDARD_DEVIATION], error = figures[FIGURE_STANDARD_ERROR];
    Tally tally = {
        .count = count,
        .sum = (long double)figures[FIGURE_MEAN] * count,
        .squares = count > 1 ? sd * sd * (count - 1) : 0,
        .pair_squares = units > 1 ? error * error * units * (units - 1) : 0,
        .minimum = figures[FIGURE_MINIMUM],
        .maximum = figures[FIGURE_MAXIMUM],
    };
    if (figure_count == PLAIN_FIGURES)
        return tally_with_unit_ratios(tally);
    tally.ratio_sum = figures[FIGURE_RATIO_SUM];
    tally.minimum_term = figures[FIGURE_MINIMUM_TERM];
    tally.maximum_term = figures[FIGURE_MAXIMUM_TERM];
    return tally;
}

Tally tally_as_conditional(Tally tally) {
    tally.is_conditional = true;
    long double scale = ratio_scale(&tally), mean = tally.sum / tally.count;
    tally.sum /= scale;
    tally.squares /= scale;
    tally.pair_squares /= scale * scale;
    tally.minimum_term = (double)((tally.minimum_term - mean) / scale);
    tally.maximum_term = (double)((tally.maximum_term - mean) / scale);
    return tally;
}

// Three doubles hold the 113 bits of the longest long double.
static void pack_sum(long double sum, double packed[4]) {
    int exponent;
    long double rest = frexpl(sum, &exponent);
    packed[0] = exponent;
    for (int k = 1; k < 4; k++) {
        packed[k] = (double)rest;
        rest -= packed[k];
    }
}

static long double unpack_sum(const double packed[4]) {
    return ldexpl((long double)packed[3] + packed[2] + packed[1], (int)packed[0]);
}

PackedTally tally_pack(const Tally *tally) {
    PackedTally packed = {
        .count = (double)tally->count,
        .extremes = {tally->minimum, tally->maximum, tally->minimum_term, tally->maximum_term}};
    pack_sum(tally->sum, packed.sums[0]);
    pack_sum(tally->ratio_sum, packed.sums[1]);
    pack_sum(tally->squares, packed.sums[2]);
    pack_sum(tally->pair_squares, packed.sums[3]);
    return packed;
}

Tally tally_unpack(const PackedTally *packed) {
    return (Tally){
        .count = (size_t)packed->count,
        .sum = unpack_sum(packed->sums[0]),
        .ratio_sum = unpack_sum(packed->sums[1]),
        .squares = unpack_sum(packed->sums[2]),
        .pair_squares = unpack_sum(packed->sums[3]),
        .minimum = packed->extremes[0],
        .maximum = packed->extremes[1],
        .minimum_term = packed->extremes[2],
        .maximum_term = packed->extremes[3],
    };
}
