#include "stats/score_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "stats/normal.h"

// So many knots are evenly spaced in the plain score. The rest lie in pairs about the median,
// evenly spaced in the negative folded scores; the tails serve the positive ones.
enum { PLAIN_KNOTS = 153, FOLDED_PAIRS = (KNOTS - PLAIN_KNOTS - 2) / 2 };

static double value_at_share(Sorted sample, double share) {
    return sample.values[min_size((size_t)(share * (double)sample.count), sample.count - 1)];
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void choose_knots(ScoreTable *table, Sorted sample) {
    double lowest = normal_quantile(0.5 / (double)sample.count), *knot = table->knots;
    for (int k = 0; k < PLAIN_KNOTS; k++)
        *knot++ = value_at_share(sample, normal_cdf(lowest * (1 - 2.0 * k / (PLAIN_KNOTS - 1))));
    for (int k = 1; k <= FOLDED_PAIRS; k++) {
        double share = normal_cdf(lowest * k / FOLDED_PAIRS);
        *knot++ = value_at_share(sample, 0.5 - share / 2);
        *knot++ = value_at_share(sample, 0.5 + share / 2);
    }
    *knot++ = value_at_share(sample, 0.05);
    *knot++ = value_at_share(sample, 0.95);
    *knot = INFINITY;
    qsort(table->knots, KNOTS, sizeof *table->knots, compare_doubles);
}

// Of the sample's differences from `centre`, how many are below `bound`, or at most that.
static double count_to(Sorted sample, double centre, double bound, bool is_inclusive) {
    size_t low = 0, high = sample.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        double difference = sample.values[middle] - centre;
        if (difference < bound || (is_inclusive && difference == bound))
            low = middle + 1;
        else
            high = middle;
    }
    return (double)low;
}

// Blom's score, for a number with `from` to `to` of the sample below it.
static float score_between(Sorted sample, double from, double to) {
    return (float)normal_quantile(((from + to) / 2 + 0.125) / ((double)sample.count + 0.25));
}

static float folded_score(Sorted sample, double value) {
    double median = sorted_quantile(sample, 0.5), distance = fabs(value - median);
    double nearer =
        count_to(sample, median, distance, false) - count_to(sample, median, -distance, true);
    double no_farther =
        count_to(sample, median, distance, true) - count_to(sample, median, -distance, false);
    return score_between(sample, fmax(nearer, 0), no_farther);
}

// Bin 2k holds what lies between knots k - 1 and k, and bin 2k + 1 holds knot k.
static void fill_bin(ScoreTable *table, Sorted sample, size_t bin) {
    bool is_knot = bin % 2;
    double high = table->knots[bin / 2];
    double low = is_knot ? high : bin > 0 ? table->knots[bin / 2 - 1] : -INFINITY;
    double from = count_to(sample, 0, low, !is_knot), to = count_to(sample, 0, high, is_knot);
    double middle = from < to ? sample.values[(size_t)((from + to) / 2)] : low / 2 + high / 2;
    table->scores[bin] =
        (Lanes){score_between(sample, from, to), (float)(high <= value_at_share(sample, 0.05)),
                (float)(high <= value_at_share(sample, 0.95)), 0};
    table->folded[bin] = folded_score(sample, middle);
}

void score_table_fill(ScoreTable *table, Sorted sample) {
    choose_knots(table, sample);
    for (size_t bin = 0; bin < SCORE_BINS; bin++)
        fill_bin(table, sample, bin);
}

// Bisection without branches. Several searches go in step, to hide each one's wait for its loads.
void score_table_search(const ScoreTable *table, const double *values, size_t count,
                        uint16_t *bins) {
    enum { SEARCHES = 8 };
    const double *knots = table->knots;
    for (size_t first = 0; first < count; first += SEARCHES) {
        size_t below[SEARCHES] = {0}, searches = min_size(SEARCHES, count - first);
        double wanted[SEARCHES] = {0};
        memcpy(wanted, values + first, searches * sizeof *values);
#pragma GCC unroll 8
        for (size_t step = (KNOTS + 1) / 2; step > 0; step /= 2)
#pragma GCC unroll 8
            for (size_t i = 0; i < SEARCHES; i++)
                below[i] += step * (knots[below[i] + step - 1] < wanted[i]);
        for (size_t i = 0; i < searches; i++)
            bins[first + i] = (uint16_t)(2 * below[i] + (knots[below[i]] <= wanted[i]));
    }
}
