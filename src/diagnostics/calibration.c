#include "diagnostics/calibration.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/text.h"
#include "stats/normal.h"

// The chance of blaming a right model, which all tests of all quantities share.
static const double FALSE_ALARM = 1e-3;
enum { TESTS = 3, NAMED = 3 };

// With more fits than this share in doubt, uniform ranks prove too little.
static const double MOST_IN_DOUBT = 0.02;

static int rising(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

// The sum of squares is chi-squared, and so its cube root nearly normal (Wilson and Hilferty,
// 1931). The bound on the largest gap from uniform is that of Dvoretzky, Kiefer and Wolfowitz.
static const char *fault_of(const RankedQuantity *quantity, double mean_square, double gap,
                            double level) {
    double n = (double)quantity->count, limit = -normal_quantile(level / 2), variance = 2 / (9 * n);
    double excess = (cbrt(mean_square) - 1 + variance) / sqrt(variance),
           shift = quantity->shift * sqrt(n);
    if (fabs(shift) > limit &&
        (fabs(excess) <= limit || fabs(quantity->shift) > fabs(quantity->spread - 1)))
        return shift > 0 ? "too low" : "too high";
    if (fabs(excess) > limit)
        return excess > 0 ? "too narrow" : "too wide";
    return 2 * exp(-2 * n * gap * gap) < level ? "misshapen" : NULL;
}

static void measure(double *ranks, double level, RankedQuantity *quantity) {
    double n = (double)quantity->count, mean_square = 0, gap = 0;
    qsort(ranks, quantity->count, sizeof *ranks, rising);
    for (size_t i = 0; i < quantity->count; i++) {
        double rank = ranks[i], score = normal_quantile(rank);
        quantity->bins[min_size((size_t)(rank * CALIBRATION_BINS), CALIBRATION_BINS - 1)]++;
        quantity->coverage_50 += (fabs(rank - 0.5) < 0.25) / n;
        quantity->coverage_90 += (fabs(rank - 0.5) < 0.45) / n;
        quantity->shift += score / n;
        mean_square += score * score / n;
        gap = fmax(gap, fmax(rank - (double)i / n, (double)(i + 1) / n - rank));
    }
    quantity->spread = sqrt(fmax(mean_square - quantity->shift * quantity->shift, 0));
    quantity->fault = fault_of(quantity, mean_square, gap, level);
}

// A fit that failed, and a quantity that is constant, have no rank.
static bool add_field(Arena *arena, const StoredArray *stored, double level,
                      Calibration *calibration, Error *err) {
    const Field *field = &stored->field;
    double *all, *ranks;
    TRY(reader_read_all(stored, &all, err) && NEW(arena, ranks, stored->leading[0], err));
    for (size_t k = 0; k < field->count; k++) {
        RankedQuantity quantity = {.name = field_element_name(arena, field, k, err)};
        TRY(quantity.name);
        for (size_t i = 0; i < stored->leading[0]; i++)
            if (all[i * field->count + k] > 0 && all[i * field->count + k] < 1)
                ranks[quantity.count++] = all[i * field->count + k];
        if (quantity.count == 0)
            continue;
        measure(ranks, level, &quantity);
        TRY(LIST_PUSH(arena, &calibration->quantities, quantity, err));
    }
    return true;
}

static bool write_verdict(Arena *arena, size_t fits, size_t in_doubt, Calibration *calibration,
                          Error *err) {
    Text text = {.arena = arena};
    size_t faults = 0;
    for (const RankedQuantity *one = calibration->quantities.items;
         one != LIST_END(calibration->quantities); one++)
        if (one->fault && faults++ < NAMED)
            text_printf(&text, "%s%s (%s)",
                        faults == 1 ? "Not calibrated, as the fits miss the true values of " : ", ",
                        one->name, one->fault);
    if (faults > NAMED)
        text_printf(&text, " and %zu more", faults - NAMED);
    calibration->is_calibrated = !faults && calibration->quantities.count &&
                                 (double)in_doubt <= MOST_IN_DOUBT * (double)fits;
    if (calibration->is_calibrated)
        text_printf(
            &text, "Calibrated: in %zu simulations, the ranks of every quantity are uniform", fits);
    else if (!faults)
        text_printf(&text, "Not shown to be calibrated, as too few of the %zu fits have converged",
                    fits);
    text_printf(&text, ".");
    return (calibration->verdict = text_finish(&text, err));
}

bool calibration_judge(Arena *arena, Reader *reader, Calibration *calibration, Error *err) {
    StoredArrayList ranks;
    uint64_t fits = 0, converged = 0;
    size_t count = 0;
    *calibration = (Calibration){0};
    TRY(reader_list_arrays(reader, RANKS_GROUP, 1, &ranks, err));
    TRY(reader_get_count(reader, "fits", &fits, err) &&
        reader_get_count(reader, "converged_fits", &converged, err));
    for (size_t i = 0; i < ranks.count; i++)
        count += ranks.items[i].field.count;
    for (size_t i = 0; i < ranks.count; i++)
        TRY(add_field(arena, &ranks.items[i], FALSE_ALARM / (double)(TESTS * count), calibration,
                      err));
    return write_verdict(arena, fits, fits - converged, calibration, err);
}
