#include "stats/ranks.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "stats/normal.h"
#include "stats/spread.h"

// Scattering scores by rank misses the cache, unless each place is fetched this far ahead.
enum { PREFETCH_DISTANCE = 48 };

const RankFigures undefined_rank_figures = {NAN, NAN, NAN, NAN, NAN, NAN, NAN};

// Chains are split in two, and the middle draw of an odd number is left out.
static size_t split_count(const RankPlan *plan) {
    return plan->chains * (plan->draws / 2 * 2);
}

// Blom's score for a rank that counts from 0.
static float normal_score(double rank, size_t count) {
    return (float)normal_quantile((rank + 0.625) / ((double)count + 0.25));
}

bool rank_plan_create(Arena *arena, size_t chains, size_t draws, RankPlan *plan, Error *err) {
    *plan = (RankPlan){.chains = chains, .draws = draws};
    size_t count = split_count(plan);
    float *scores;
    TRY(NEW(arena, scores, count, err));
    for (size_t rank = 0; rank < count / 2; rank++) {
        scores[rank] = normal_score((double)rank, count);
        scores[count - 1 - rank] = -scores[rank];
    }
    plan->scores = scores;
    return true;
}

bool rank_scratch_create(Arena *arena, const RankPlan *plan, RankScratch *scratch, Error *err) {
    scratch->plan = plan;
    return NEW(arena, scratch->entries, 2 * plan->chains * plan->draws, err) &&
           NEW(arena, scratch->series, split_count(plan), err) &&
           NEW(arena, scratch->half_sums, 2 * plan->chains, err) &&
           spectrum_create(arena, plan->draws / 2, &scratch->spectrum, err);
}

// Ranks `first` to `first + ties - 1` share the score of their mean.
static inline float tied_score(const RankPlan *plan, size_t first, size_t ties) {
    return ties % 2 ? plan->scores[first + ties / 2]
                    : normal_score((double)first + (double)(ties - 1) / 2, split_count(plan));
}

// Closes up the draws around each chain's middle one, and drops those from the sorted order.
static void drop_middle_draws(const RankPlan *plan, Reals draws, Sorted *sorted) {
    uint32_t length = (uint32_t)plan->draws, half = length / 2;
    for (size_t chain = 0; chain < plan->chains; chain++)
        for (size_t side = 0; side < 2; side++)
            memmove(reals_from(draws, (2 * chain + side) * half).items,
                    reals_from(draws, chain * length + side * (half + 1)).items,
                    half * real_size(draws.wide));
    size_t kept = 0;
    for (size_t i = 0; i < sorted->count; i++) {
        uint32_t position = sorted->entries[i].position;
        uint32_t chain = position / length, draw = position % length;
        if (draw == half)
            continue;
        sorted->entries[kept].position = position - chain - (draw > half);
        sorted->values[kept++] = sorted->values[i];
    }
    sorted->count = kept;
}

static Mixing mixing_of_series(RankScratch *scratch) {
    Series halves = {scratch->series, 2 * scratch->plan->chains, scratch->plan->draws / 2};
    return series_mixing(halves, &scratch->spectrum);
}

static Mixing bulk_mixing(Sorted sorted, RankScratch *scratch) {
    for (size_t first = 0, end; first < sorted.count; first = end) {
        for (end = first + 1; end < sorted.count && sorted.values[end] == sorted.values[first];)
            end++;
        float score = tied_score(scratch->plan, first, end - first);
        for (size_t i = first; i < end; i++) {
            size_t ahead = min_size(i + PREFETCH_DISTANCE, sorted.count - 1);
            __builtin_prefetch(&scratch->series[sorted.entries[ahead].position], 1);
            scratch->series[sorted.entries[i].position] = score;
        }
    }
    return mixing_of_series(scratch);
}

// Of the indicator that a draw is at most the quantile.
static double quantile_ess(Reals draws, size_t count, double quantile, RankScratch *scratch) {
    float limit = (float)quantile;
    limit = limit > quantile ? nextafterf(limit, -INFINITY) : limit;
    size_t i = 0;
    for (; !draws.wide && i + LANES <= count; i += LANES) {
        Lanes values = *(const Lanes *)reals_from(draws, i).items;
        *(Lanes *)&scratch->series[i] = __builtin_convertvector(-(values <= limit), Lanes);
    }
    for (; i < count; i++)
        scratch->series[i] = (float)(real_at(draws, i) <= quantile);
    return mixing_of_series(scratch).ess;
}

// Standardised first, so that floats serve whatever the draws' offset and scale.
static double mean_ess(Reals draws, Sorted sorted, RankScratch *scratch) {
    double centre = sorted.values[sorted.count / 2];
    double scale = 1 / (sorted.values[sorted.count - 1] - sorted.values[0]);
    for (size_t i = 0; i < sorted.count; i++)
        scratch->series[i] = (float)((real_at(draws, i) - centre) * scale);
    return mixing_of_series(scratch).ess;
}

// Adds the score of tied ranks to their half chains' sums, and returns their sum of squares.
static inline double add_folded_scores(const SortEntry *entries, size_t first, size_t end,
                                       RankScratch *scratch) {
    double score = tied_score(scratch->plan, first, end - first);
    for (size_t rank = first; rank < end; rank++)
        scratch->half_sums[entries[rank].key] += score;
    return (double)(end - first) * score * score;
}

// Sums the normal scores of the draws' distances from the median over each half chain, and returns
// the sum of their squares. Distances grow outwards from the middle of the sorted order, so
// merging its two sides ranks them without a second sort. The spent keys note each rank's half.
static double sum_folded_scores(Sorted sorted, RankScratch *scratch) {
    const double *values = sorted.values;
    double median = sorted_quantile(sorted, 0.5), tied_distance = 0, squares = 0;
    uint32_t length = (uint32_t)(scratch->plan->draws / 2);
    size_t low = sorted.count / 2, high = low, first_tied = 0;
    for (size_t rank = 0; rank < sorted.count; rank++) {
        // Arithmetic in place of a branch that would be mispredicted half the time.
        size_t from_below =
            low > 0 && (high == sorted.count || median - values[low - 1] < values[high] - median);
        size_t next = high - from_below * (rank + 1);
        low -= from_below;
        high += 1 - from_below;
        double distance = fabs(values[next] - median);
        if (rank > 0 && distance > tied_distance) {
            squares += add_folded_scores(sorted.entries, first_tied, rank, scratch);
            first_tied = rank;
        }
        tied_distance = distance;
        sorted.entries[rank].key = sorted.entries[next].position / length;
    }
    return squares + add_folded_scores(sorted.entries, first_tied, sorted.count, scratch);
}

// Sees chains that agree in location but not in scale.
static double folded_rhat(Sorted sorted, RankScratch *scratch) {
    size_t halves = 2 * scratch->plan->chains, length = scratch->plan->draws / 2;
    memset(scratch->half_sums, 0, halves * sizeof *scratch->half_sums);
    double squares = sum_folded_scores(sorted, scratch);
    Spread means = {0};
    for (size_t i = 0; i < halves; i++)
        spread_add(&means, scratch->half_sums[i] / (double)length);
    double within = fmax(0, squares / (double)sorted.count - spread_mean_square(means)) *
                    (double)length / (double)(length - 1);
    return rhat_from_variances(within, spread_variance(means), length);
}

RankFigures rank_figures(Reals draws, RankScratch *scratch) {
    const RankPlan *plan = scratch->plan;
    Sorted sorted = sort_reals(draws, plan->chains * plan->draws, scratch->entries);
    RankFigures figures = undefined_rank_figures;
    figures.q5 = sorted_quantile(sorted, 0.05);
    figures.q50 = sorted_quantile(sorted, 0.5);
    figures.q95 = sorted_quantile(sorted, 0.95);
    if (plan->draws < MIN_DIAGNOSED_DRAWS)
        return figures;
    if (plan->draws % 2)
        drop_middle_draws(plan, draws, &sorted);
    if (sorted.values[0] == sorted.values[sorted.count - 1])
        return figures;

    Mixing bulk = bulk_mixing(sorted, scratch);
    figures.ess_bulk = bulk.ess;
    figures.ess_tail = fmin(quantile_ess(draws, sorted.count, figures.q5, scratch),
                            quantile_ess(draws, sorted.count, figures.q95, scratch));
    figures.ess_mean = mean_ess(draws, sorted, scratch);
    if (plan->chains > 1)
        figures.rhat = fmax(bulk.rhat, folded_rhat(sorted, scratch));
    return figures;
}
