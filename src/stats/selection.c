#include "stats/selection.h"

#include <math.h>

#include "base/numbers.h"

enum { LEAST_CAPACITY = 1 << 10, MOST_CAPACITY = 1 << 18 };

// In places of the sample: four standard errors of a binomial count, and more for a small one.
static double margin_of(double probability, size_t sample_size) {
    return 4 * sqrt((double)sample_size * probability * (1 - probability)) + 10;
}

size_t selection_capacity(double probability, size_t count, size_t sample_size) {
    double expected = 2 * margin_of(probability, sample_size) * (double)count / (double)sample_size;
    return round_up(clamp_size((size_t)(1.3 * expected), LEAST_CAPACITY, MOST_CAPACITY), 2);
}

bool selection_create(Arena *arena, double probability, size_t count, size_t sample_size, bool wide,
                      Selection *selection, Error *err) {
    *selection = (Selection){.quantile = NAN,
                             .place = probability * (double)(count - 1),
                             .count = count,
                             .bounds = {-INFINITY, INFINITY},
                             .kept.wide = wide,
                             .capacity = selection_capacity(probability, count, sample_size)};
    selection->kept.items = arena_alloc(arena, selection->capacity, real_size(wide), err);
    return selection->kept.items != NULL;
}

static void start_pass(Selection *selection, Bounds bounds) {
    selection->bounds = bounds;
    selection->below = selection->at_low = selection->between = selection->at_high = 0;
    selection->kept_count = 0;
    selection->stride = 1;
}

// The bounds enclose the quantile, which lies about `share` of the way through the sample.
static void narrow(Selection *selection, Sorted sample, double share) {
    Bounds bounds = selection->known = selection->bounds;
    double place = share * (double)sample.count, margin = margin_of(share, sample.count);
    if (place - margin >= 0)
        bounds.low = sample.values[(size_t)(place - margin)];
    if (place + margin < (double)sample.count)
        bounds.high = sample.values[(size_t)(place + margin)];
    start_pass(selection, bounds);
}

void selection_start(Selection *selection, Sorted sample) {
    narrow(selection, sample, selection->place / (double)selection->count);
}

// The stride is a power of two.
static void keep(Selection *selection, double value) {
    if (selection->between++ & (selection->stride - 1))
        return;
    if (selection->kept_count == selection->capacity) {
        selection->kept_count /= 2;
        selection->stride *= 2;
        for (size_t i = 0; i < selection->kept_count; i++)
            real_set(selection->kept, i, real_at(selection->kept, 2 * i));
    }
    real_set(selection->kept, selection->kept_count++, value);
}

void selection_add(Selection *selection, const double *values, size_t count) {
    Bounds bounds = selection->bounds;
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        // One rare branch, where two in turn would be mispredicted.
        size_t is_below = values[i] < bounds.low, is_not_above = values[i] <= bounds.high;
        below += is_below;
        if (is_below == is_not_above)
            continue;
        if (values[i] == bounds.low)
            selection->at_low++;
        else if (values[i] == bounds.high)
            selection->at_high++;
        else
            keep(selection, values[i]);
    }
    selection->below += below;
}

// For a place within the bounds. NaN if that number was not kept.
static double value_at(const Selection *selection, Sorted kept, size_t place) {
    size_t start = selection->below + selection->at_low;
    if (place < start)
        return selection->bounds.low;
    if (place >= start + selection->between)
        return selection->bounds.high;
    return selection->stride == 1 ? kept.values[place - start] : NAN;
}

void selection_end_pass(Selection *selection, SortEntry *memory) {
    size_t first = (size_t)selection->place, second = min_size(first + 1, selection->count - 1);
    size_t start = selection->below + selection->at_low;
    if (first < selection->below) {
        start_pass(selection, (Bounds){selection->known.low, selection->bounds.low});
        return;
    }
    if (second >= start + selection->between + selection->at_high) {
        start_pass(selection, (Bounds){selection->bounds.high, selection->known.high});
        return;
    }
    Sorted kept = sort_reals(selection->kept, selection->kept_count, memory);
    double lower = value_at(selection, kept, first), upper = value_at(selection, kept, second);
    if (isnan(lower) || isnan(upper))
        narrow(selection, kept,
               fmax(selection->place - (double)start, 0) / (double)selection->between);
    else // the difference may overflow, and 0 times that would be NaN
        selection->quantile = selection->place == (double)first
                                  ? lower
                                  : lower + (selection->place - (double)first) * (upper - lower);
}
