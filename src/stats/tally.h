// What independent trials say of one number, in a form that lets parts be joined.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// A trial's term is its value times its likelihood ratio, which is 1 without importance sampling.
// A long double keeps the digits of 10^12 terms, and has room for the square of any double.
// Zeroed, a tally is empty.
//
// Under importance sampling, a number that may be missing is conditional: its figures are those of
// the true distribution, given that it has a value. Its mean is sum / ratio_sum, and its terms are
// the values' distances from that, each times its ratio. It counts only ratios above 0.
typedef struct {
    size_t count;             // of finite trials
    long double sum;          // of their terms
    long double ratio_sum;    // of their ratios
    long double squares;      // of the values' distances from sum / ratio_sum, each times its ratio
    long double pair_squares; // of the terms' distances from their mean; of pairs' means, if paired
    double minimum, maximum;  // of the values
    double minimum_term, maximum_term;
    bool is_conditional;
} Tally;

// `unit` is 2 for trials in antithetic pairs, and otherwise 1.
void tally_merge(Tally *all, const Tally *part, size_t unit);

// NaN without a finite trial.
double tally_mean(const Tally *tally);

// NaN until there are two finite trials, or pairs.
double tally_standard_error(const Tally *tally, size_t unit);

// The most that the chance can be, with 95% confidence, of what so many independent trials never
// showed. It is about 3 / trials.
double unseen_chance(size_t trials);

// What a target error is compared with. A number without spread may yet differ in a rare trial, so
// its error is infinite at first, and later that trial's chance times the number's range, or 1.
enum { FEWEST_TRIALS_WITHOUT_SPREAD = 1000000 };
double tally_error_for_target(const Tally *tally, size_t unit);

// Kish's (sum w)^2 / sum w^2, from the unweighted tally of the ratios w.
double tally_effective_trials(const Tally *ratios);

typedef enum {
    FIGURE_MEAN,
    FIGURE_STANDARD_ERROR,
    FIGURE_STANDARD_DEVIATION,
    FIGURE_MINIMUM,
    FIGURE_MAXIMUM,
    FIGURE_NON_FINITE,
    PLAIN_FIGURES, // without importance sampling, the rest follow from those above
    FIGURE_RATIO_SUM = PLAIN_FIGURES,
    FIGURE_MINIMUM_TERM,
    FIGURE_MAXIMUM_TERM,
    TALLY_FIGURES,
} TallyFigure;

// Their groups in a result.
extern const char *const tally_figure_names[TALLY_FIGURES];

// Where Sobol points, control variates or differences change the mean or its error, those take the
// first two groups. The tally's own then move aside, and one more group has the rounding in each
// error.
const char *tally_group(TallyFigure figure, bool is_refined);
#define ROUNDING_GROUP "rounding_error"

// `trials` counts those that were not finite too.
double tally_figure(const Tally *tally, size_t trials, size_t unit, TallyFigure figure);

// The tally that gave these figures, which number PLAIN_FIGURES or TALLY_FIGURES.
Tally tally_of_figures(const double *figures, size_t figure_count, size_t trials, size_t unit);

// For what tally_of_figures gives of a conditional number.
Tally tally_as_conditional(Tally tally);

// Fills in what follows from the rest when every ratio is 1.
Tally tally_with_unit_ratios(Tally tally);

// A tally, but for is_conditional, as doubles alone, which lose nothing and mean the same on every
// processor.
typedef struct {
    double count;
    double sums[4][4]; // each a power of 2, then three parts that add up to its factor
    double extremes[4];
} PackedTally;

PackedTally tally_pack(const Tally *tally);
Tally tally_unpack(const PackedTally *packed);
