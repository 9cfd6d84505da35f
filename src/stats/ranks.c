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

// Ties are few, so all ranks are first scored as if there were none.
static Mixing bulk_mixing(Sorted sorted, RankScratch *scratch) {
    float *series = scratch->series;
    const float *scores = scratch->plan->scores;
    for (size_t i = 0; i < sorted.count; i++) {
        size_t ahead = min_size(i + PREFETCH_DISTANCE, sorted.count - 1);
        __builtin_prefetch(&series[sorted.entries[ahead].position], 1);
        series[sorted.entries[i].position] = scores[i];
    }
    for (size_t end = 1; end < sorted.count; end++) {
        size_t first = end - 1;
        if (sorted.values[end] != sorted.values[first])
            continue;
        while (end < sorted.count && sorted.values[end] == sorted.values[first])
            end++;
        float score = tied_score(scratch->plan, first, end - first);
        for (size_t i = first; i < end; i++)
            series[sorted.entries[i].position] = score;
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

// `scores` has those of untied ranks already.
static inline void share_score(const RankPlan *plan, size_t first, size_t end, float *scores) {
    if (end - first < 2)
        return;
    float score = tied_score(plan, first, end - first);
    for (size_t rank = first; rank < end; rank++)
        scores[rank] = score;
}

// A distance's bits are in the same order as its size, and are quicker to compare.
static inline uint64_t distance_bits(const double *distances, size_t i) {
    uint64_t bits;
    memcpy(&bits, &distances[i], sizeof bits);
    return bits;
}

// Takes the farther of the two ends of the stretch from `low` to `high`, without a branch that
// would be mispredicted half the time.
static inline size_t take_farther(const double *distances, size_t *low, size_t *high) {
    size_t is_low = distance_bits(distances, *low) > distance_bits(distances, *high);
    size_t taken = *high ^ ((*high ^ *low) & -is_low);
    *low += is_low;
    *high += is_low - 1;
    return taken;
}

// Ranks the draws by their distances from the median, which replace the values. Distances shrink
// from both ends of the sorted order, so merging those needs no second sort. For each rank, the
// spent key gets the draw's position, and `scores` its normal score.
static void rank_by_distance(Sorted sorted, const RankPlan *plan, float *scores) {
    double *distances = sorted.values, median = sorted_quantile(sorted, 0.5);
    for (size_t i = 0; i < sorted.count; i++)
        distances[i] = fabs(distances[i] - median);
    memcpy(scores, plan->scores, sorted.count * sizeof *scores);
    uint64_t tied = 0;
    size_t low = 0, high = sorted.count - 1, end = sorted.count;
    for (size_t rank = sorted.count; rank-- > 0;) {
        size_t taken = take_farther(distances, &low, &high);
        sorted.entries[rank].key = sorted.entries[taken].position;
        if (distance_bits(distances, taken) == tied)
            continue;
        share_score(plan, rank + 1, end, scores);
        tied = distance_bits(distances, taken);
        end = rank + 1;
    }
    share_score(plan, 0, end, scores);
}

// Sums the scores of those ranks over each half chain, and returns the sum of their squares.
static double sum_folded_scores(Sorted sorted, RankScratch *scratch) {
    uint32_t length = (uint32_t)(scratch->plan->draws / 2);
    double squares = 0;
    rank_by_distance(sorted, scratch->plan, scratch->series);
    for (size_t rank = 0; rank < sorted.count; rank++) {
        double score = scratch->series[rank];
        scratch->half_sums[sorted.entries[rank].key / length] += score;
        squares += score * score;
    }
    return squares;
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
