#include "report/page/distribution.h"

#include <math.h>

#include "base/numbers.h"

bool sorter_create(Arena *arena, size_t count, Sorter *sorter, Error *err) {
    return NEW(arena, sorter->finite, count, err) && NEW(arena, sorter->entries, 2 * count, err);
}

Sorted sort_finite(const Sorter *sorter, const double *values, size_t count, size_t stride) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i * stride]))
            sorter->finite[kept++] = values[i * stride];
    return kept ? sort_reals((Reals){sorter->finite, true}, kept, sorter->entries) : (Sorted){0};
}

double quantile_or_nan(Sorted sorted, double probability) {
    return sorted.count ? sorted_quantile(sorted, probability) : NAN;
}

static bool are_whole(Sorted sorted) {
    for (size_t i = 0; i < sorted.count; i++)
        TRY(sorted.values[i] == floor(sorted.values[i]) && fabs(sorted.values[i]) < 0x1p50);
    return true;
}

// Below Silverman's rule, which is made for one mode and blurs several.
static double bandwidth(Sorted sorted) {
    double spread = (sorted_quantile(sorted, 0.75) - sorted_quantile(sorted, 0.25)) / 1.34;
    return 0.7 * spread * pow((double)sorted.count, -0.2);
}

void write_density(Page *page, const char *key, Sorted sorted) {
    if (!sorted.count)
        return;
    double low = sorted_quantile(sorted, 0.01), high = sorted_quantile(sorted, 0.99);
    double margin = high > low ? (high - low) / 3 : INFINITY;
    low = fmax(low - margin, sorted.values[0]);
    high = fmin(high + margin, sorted.values[sorted.count - 1]);
    size_t bins = DENSITY_BINS;
    bool is_whole = are_whole(sorted);
    if (is_whole) { // every bin holds equally many whole numbers
        double numbers = floor(high) - ceil(low) + 1, width = ceil(numbers / DENSITY_BINS);
        bins = (size_t)ceil(numbers / width);
        low = ceil(low) - 0.5;
        high = low + width * (double)bins;
    }
    double counts[DENSITY_BINS] = {0};
    for (size_t i = 0; i < sorted.count; i++) {
        double value = sorted.values[i];
        double share = high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0;
        if (share >= 0 && share <= 1)
            counts[min_size((size_t)(share * (double)bins), bins - 1)]++;
    }
    page_open(page, key, '{');
    page_series(page, "range", (double[]){low, high}, 2);
    page_numbers(page, "counts", counts, high > low ? bins : 1);
    page_number(page, "total", (double)sorted.count);
    page_number(page, "is_whole", is_whole);
    page_number(page, "bandwidth", is_whole ? 0 : bandwidth(sorted));
    page_close(page, '}');
}
