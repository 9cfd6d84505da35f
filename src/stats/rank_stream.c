#include "stats/rank_stream.h"

#include <math.h>

#include "base/numbers.h"

// Draws that go through each step together; few enough to sum in float.
enum { PIECE = 256 };

static const double probabilities[STREAMED_QUANTILES] = {0.05, 0.5, 0.95};

static HalfShape half_of(const StreamPlan *plan) {
    return half_shape(max_size(plan->shape.draws, MIN_DIAGNOSED_DRAWS) / 2);
}

static size_t capacity_for(const StreamPlan *plan, double probability) {
    return selection_capacity(probability, plan->shape.chains * plan->shape.draws,
                              plan->sample_size);
}

size_t rank_stream_bytes(const StreamPlan *plan) {
    size_t bytes = sizeof(RankStream) + half_chains_bytes(half_of(plan));
    for (size_t i = 0; i < STREAMED_QUANTILES; i++)
        bytes += capacity_for(plan, probabilities[i]) * real_size(plan->wide);
    return bytes;
}

bool stream_scratch_create(Arena *arena, const StreamPlan *plan, StreamScratch *scratch,
                           Error *err) {
    size_t points = half_of(plan).points;
    size_t sorted = max_size(plan->sample_size, capacity_for(plan, 0.5));
    return NEW(arena, scratch->entries, 2 * sorted, err) &&
           NEW(arena, scratch->products, points, err) &&
           fourier_create(arena, points, &scratch->fourier, err);
}

bool rank_stream_create(Arena *arena, const StreamPlan *plan, RankStream *stream, Error *err) {
    RunShape shape = plan->shape;
    *stream = (RankStream){.figures = undefined_rank_figures, .shape = shape};
    for (size_t i = 0; i < STREAMED_QUANTILES; i++)
        TRY(selection_create(arena, probabilities[i], shape.chains * shape.draws, plan->sample_size,
                             plan->wide, &stream->selections[i], err));
    return half_chains_create(arena, half_of(plan), &stream->halves, err);
}

// Draws are standardised, so that floats serve whatever their offset and scale.
void rank_stream_start(RankStream *stream, const Moments *moments, Sorted sample) {
    double sd = moments_sd(moments, stream->shape);
    stream->mean = moments_mean(moments);
    stream->scale = sd > 0 ? 1 / sd : 0;
    score_table_fill(&stream->table, sample);
    shortcut_fill(&stream->shortcut, &stream->table, sample);
    for (size_t i = 0; i < STREAMED_QUANTILES; i++) {
        selection_start(&stream->selections[i], sample);
        shortcut_exclude(&stream->shortcut, stream->selections[i].bounds);
    }
}

static void select_among(RankStream *stream, const double *values, size_t count) {
    for (size_t i = 0; i < STREAMED_QUANTILES; i++)
        if (isnan(stream->selections[i].quantile))
            selection_add(&stream->selections[i], values, count);
}

// Also gives the selections what they need to see.
static void find_bins(RankStream *stream, const double *values, size_t count, uint16_t *bins) {
    uint16_t places[PIECE], found[PIECE];
    double others[PIECE];
    size_t mixed = shortcut_take(&stream->shortcut, values, count, bins, places);
    if (mixed == 0)
        return;
    for (size_t i = 0; i < mixed; i++)
        others[i] = values[places[i]];
    select_among(stream, others, mixed);
    score_table_search(&stream->table, others, mixed, found);
    for (size_t i = 0; i < mixed; i++)
        bins[places[i]] = found[i];
}

static void add_scores(RankStream *stream, const double *values, const uint16_t *bins, size_t count,
                       const Fourier *fourier) {
    Lanes scores[PIECE];
    float folded[PIECE];
    double mean = stream->mean, scale = stream->scale;
    for (size_t i = 0; i < count; i++) {
        scores[i] = stream->table.scores[bins[i]];
        scores[i][LANE_MEAN] = (float)((values[i] - mean) * scale);
        folded[i] = stream->table.folded[bins[i]];
    }
    half_chains_add(&stream->halves, scores, folded, count, fourier);
}

static void add_piece(RankStream *stream, Reals draws, size_t count, bool is_in_half,
                      const Fourier *fourier) {
    double widened[PIECE];
    uint16_t bins[PIECE];
    for (size_t i = 0; !draws.wide && i < count; i++)
        widened[i] = ((const float *)draws.items)[i];
    const double *values = draws.wide ? draws.items : widened;
    if (stream->is_repeat) {
        select_among(stream, values, count);
        return;
    }
    find_bins(stream, values, count, bins);
    if (is_in_half && stream->shape.draws >= MIN_DIAGNOSED_DRAWS)
        add_scores(stream, values, bins, count, fourier);
}

// The middle draw of an odd number belongs to neither half.
void rank_stream_add(RankStream *stream, Reals draws, size_t count, const StreamScratch *scratch) {
    size_t length = stream->shape.draws, half = length / 2;
    for (size_t done = 0, piece; done < count; done += piece) {
        size_t draw = stream->draw;
        bool is_middle = draw == half && length % 2;
        size_t end = draw < half ? half : is_middle ? half + 1 : length;
        piece = min_size(min_size(count - done, end - draw), PIECE);
        add_piece(stream, reals_from(draws, done), piece, !is_middle, &scratch->fourier);
        stream->draw = draw + piece < length ? draw + piece : 0;
    }
}

static double ess_of(const RankStream *stream, Lane lane, const StreamScratch *scratch) {
    return half_chains_ess(&stream->halves, lane, &scratch->fourier, scratch->products);
}

static void find_mixing(RankStream *stream, const StreamScratch *scratch) {
    RankFigures *figures = &stream->figures;
    half_chains_finish(&stream->halves, &scratch->fourier);
    double rhat = half_chains_rhat(&stream->halves, LANE_BULK);
    if (isnan(rhat))
        return;
    figures->ess_bulk = ess_of(stream, LANE_BULK, scratch);
    figures->ess_tail =
        fmin(ess_of(stream, LANE_LOW_TAIL, scratch), ess_of(stream, LANE_HIGH_TAIL, scratch));
    figures->ess_mean = stream->scale > 0 ? ess_of(stream, LANE_MEAN, scratch) : NAN;
    if (stream->shape.chains > 1)
        figures->rhat = fmax(rhat, half_chains_rhat(&stream->halves, FOLDED_SERIES));
}

bool rank_stream_end_pass(RankStream *stream, const StreamScratch *scratch) {
    if (!stream->is_repeat && stream->shape.draws >= MIN_DIAGNOSED_DRAWS)
        find_mixing(stream, scratch);
    double *quantiles[] = {&stream->figures.q5, &stream->figures.q50, &stream->figures.q95};
    bool is_complete = true;
    for (size_t i = 0; i < STREAMED_QUANTILES; i++) {
        Selection *selection = &stream->selections[i];
        if (!stream->is_repeat)
            selection->below += shortcut_count_below(&stream->shortcut, selection->bounds);
        if (isnan(selection->quantile))
            selection_end_pass(selection, scratch->entries);
        *quantiles[i] = selection->quantile;
        is_complete &= !isnan(selection->quantile);
    }
    stream->is_repeat = true;
    return is_complete;
}
