#include "stats/tally.h"

#include <math.h>

const char *const tally_figure_names[TALLY_FIGURES] = {
    "mean", "standard_error", "standard_deviation", "minimum", "maximum", "non_finite"};

// By the rule of Chan, Golub and LeVeque.
void tally_merge(Tally *all, const Tally *part, size_t unit) {
    if (!part->count)
        return;
    if (!all->count) {
        *all = *part;
        return;
    }
    long double before = all->count, added = part->count;
    long double step = part->sum / added - all->sum / before;
    long double between = step * step * before * added / (before + added);
    all->count += part->count;
    all->sum += part->sum;
    all->squares += part->squares + between;
    all->pair_squares += part->pair_squares + between / unit;
    all->minimum = fmin(all->minimum, part->minimum);
    all->maximum = fmax(all->maximum, part->maximum);
}

// Equal values have no spread, whatever rounding has left in their squares.
static long double spread(const Tally *tally, long double squares, size_t count) {
    if (count < 2)
        return NAN;
    return tally->minimum == tally->maximum || squares < 0 ? 0 : sqrtl(squares / (count - 1));
}

double tally_standard_error(const Tally *tally, size_t unit) {
    size_t units = tally->count / unit;
    return (double)(spread(tally, tally->pair_squares, units) / sqrtl(units));
}

double tally_figure(const Tally *tally, size_t trials, size_t unit, TallyFigure figure) {
    if (figure == FIGURE_NON_FINITE)
        return (double)(trials - tally->count);
    if (!tally->count)
        return NAN;
    switch (figure) {
    case FIGURE_MEAN:
        return fmin(fmax((double)(tally->sum / tally->count), tally->minimum), tally->maximum);
    case FIGURE_STANDARD_ERROR:
        return tally_standard_error(tally, unit);
    case FIGURE_STANDARD_DEVIATION:
        return (double)spread(tally, tally->squares, tally->count);
    default:
        return figure == FIGURE_MINIMUM ? tally->minimum : tally->maximum;
    }
}

Tally tally_of_figures(const double figures[TALLY_FIGURES], size_t trials, size_t unit) {
    size_t count = trials - (size_t)figures[FIGURE_NON_FINITE], units = count / unit;
    long double sd = figures[FIGURE_STANDARD_DEVIATION], error = figures[FIGURE_STANDARD_ERROR];
    return (Tally){
        .count = count,
        .sum = (long double)figures[FIGURE_MEAN] * count,
        .squares = count > 1 ? sd * sd * (count - 1) : 0,
        .pair_squares = units > 1 ? error * error * units * (units - 1) : 0,
        .minimum = figures[FIGURE_MINIMUM],
        .maximum = figures[FIGURE_MAXIMUM],
    };
}
