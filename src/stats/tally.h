// What independent trials say of one number, in a form that lets parts be joined.
#pragma once

#include <stddef.h>

// A long double keeps the digits of 10^12 terms, and has room for the square of any double.
// Zeroed, a tally is empty.
typedef struct {
    size_t count; // of finite trials
    long double sum;
    long double squares;      // of the trials' distances from their mean
    long double pair_squares; // likewise of antithetic pairs' means, or equal to `squares`
    double minimum, maximum;
} Tally;

// `unit` is 2 for trials in antithetic pairs, and otherwise 1.
void tally_merge(Tally *all, const Tally *part, size_t unit);

// NaN until there are two finite trials, or pairs.
double tally_standard_error(const Tally *tally, size_t unit);

typedef enum {
    FIGURE_MEAN,
    FIGURE_STANDARD_ERROR,
    FIGURE_STANDARD_DEVIATION,
    FIGURE_MINIMUM,
    FIGURE_MAXIMUM,
    FIGURE_NON_FINITE,
    TALLY_FIGURES,
} TallyFigure;

// Their groups in a result.
extern const char *const tally_figure_names[TALLY_FIGURES];

// `trials` counts those that were not finite too.
double tally_figure(const Tally *tally, size_t trials, size_t unit, TallyFigure figure);

// The tally that gave these figures.
Tally tally_of_figures(const double figures[TALLY_FIGURES], size_t trials, size_t unit);
