#include "report/page/sample.h"

#include <math.h>

#include "base/numbers.h"
#include "diagnostics/scan.h"

enum { TILE_NUMBERS = 1 << 19 };

static double trouble_by_rhat(const Quantity *quantity) {
    return quantity->figures.rhat;
}

static double trouble_by_ess(const Quantity *quantity) {
    return -fmin(quantity->figures.ess_bulk, quantity->figures.ess_tail);
}

// Returns how many it has chosen: 0 or 1.
static size_t choose_worst(const Analysis *analysis, double (*trouble)(const Quantity *),
                           bool *is_chosen) {
    double most = -INFINITY;
    bool *worst = NULL;
    for (size_t i = 0; i < analysis->quantity_count; i++) {
        if (!is_chosen[i] && !analysis->quantities[i].is_fixed &&
            trouble(&analysis->quantities[i]) > most) {
            most = trouble(&analysis->quantities[i]);
            worst = &is_chosen[i];
        }
    }
    return worst && (*worst = true);
}

static bool choose_quantities(Arena *arena, const Analysis *analysis, size_t most, Sample *sample,
                              Error *err) {
    size_t count = analysis->quantity_count, chosen = 0;
    bool *is_chosen;
    TRY(NEW(arena, is_chosen, count, err) && NEW(arena, sample->quantities, most, err));
    for (size_t i = 0; i < most / 8; i++)
        chosen += choose_worst(analysis, trouble_by_rhat, is_chosen) +
                  choose_worst(analysis, trouble_by_ess, is_chosen);
    for (size_t index = 0; index < most; index++) {
        size_t first = 0;
        for (size_t i = 0; i < analysis->fields.count && chosen < most; i++) {
            size_t length = analysis->fields.items[i].field.count;
            if (index < length && !is_chosen[first + index] &&
                !analysis->quantities[first + index].is_fixed)
                chosen += is_chosen[first + index] = true;
            first += length;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_chosen[i])
            continue;
        SampledQuantity *taken = &sample->quantities[sample->count++];
        taken->quantity = &analysis->quantities[i];
        TRY(NEW(arena, taken->pool, sample->pool_size, err));
        TRY(NEW(arena, taken->draws, (sample->chains + 1) * sample->draws, err));
        TRY(NEW(arena, taken->divergent, MOST_DIVERGENCES, err));
    }
    return true;
}

// The divergent draws whose number among them is a multiple of `stride`, which doubles as needed.
typedef struct {
    DrawRange places[MOST_DIVERGENCES];
    size_t kept, seen, stride;
} Divergences;

static void note_divergence(Divergences *found, size_t chain, size_t draw) {
    if (found->seen++ % found->stride)
        return;
    if (found->kept == MOST_DIVERGENCES) {
        found->kept /= 2;
        found->stride *= 2;
        for (size_t i = 0; i < found->kept; i++)
            found->places[i] = found->places[2 * i];
    }
    found->places[found->kept++] = (DrawRange){chain, 1, 1, draw, 1};
}

// Steps through all the draws, as many at a time as a tile holds. `range` starts as zeros.
static bool next_tile(const StoredDraws *stored, DrawRange *range) {
    size_t room = max_size(TILE_NUMBERS / max_size(stored->field.count, 1), 1);
    size_t draws = clamp_size(min_size(stored->batch_length, stored->draws), 1, room);
    size_t chain = range->first_chain, draw = range->first_draw + range->draws;
    if (draw >= stored->draws) {
        chain += range->chains;
        draw = 0;
    }
    TRY(chain < stored->chains && stored->draws > 0);
    *range = (DrawRange){chain, min_size(room / draws, stored->chains - chain), 1, draw,
                         min_size(draws, stored->draws - draw)};
    return true;
}

static bool scan_divergences(const StoredDraws *flags, char *tile, Divergences *found, Error *err) {
    for (DrawRange range = {0}; next_tile(flags, &range);) {
        TRY(reader_read_draws(flags, range, SCALAR_CHAR, tile, err));
        for (size_t i = 0; i < range.chains * range.draws; i++)
            if (tile[i])
                note_divergence(found, range.first_chain + i / range.draws,
                                range.first_draw + i % range.draws);
    }
    return true;
}

static bool find_divergences(Reader *reader, RunShape shape, char *tile, Divergences *found,
                             Error *err) {
    StoredDraws flags;
    TRY(reader_find_draws(reader, "sample_stats", "diverging", &flags, err));
    flags.chains = min_size(flags.chains, shape.chains);
    flags.draws = min_size(flags.draws, shape.draws);
    return scan_divergences(&flags, tile, found, err);
}

// The sampled quantities of one field.
typedef struct {
    const StoredDraws *stored;
    SampledQuantity *first, *end;
    double *tile;
} FieldReading;

static bool read_chain(const FieldReading *field, const Sample *sample, size_t chain, Error *err) {
    size_t source = chain < sample->chains ? chain * sample->chain_stride : sample->stray_chain;
    size_t width = field->stored->field.count, stride = sample->draw_stride;
    size_t per_tile = max_size(TILE_NUMBERS / width / stride, 1);
    for (size_t draw = 0; draw < sample->draws; draw += per_tile) {
        size_t count = min_size(per_tile, sample->draws - draw);
        DrawRange range = {source, 1, 1, draw * stride, (count - 1) * stride + 1};
        TRY(reader_read_draws(field->stored, range, SCALAR_DOUBLE, field->tile, err));
        for (SampledQuantity *taken = field->first; taken < field->end; taken++)
            for (size_t i = 0; i < count; i++)
                taken->draws[chain * sample->draws + draw + i] =
                    field->tile[i * stride * width + taken->quantity->index];
    }
    return true;
}

// `row` holds `count` draws, which start at `from` among those of all chains.
static void pool_row(const FieldReading *field, const Sample *sample, const double *row,
                     size_t from, size_t count) {
    size_t width = field->stored->field.count;
    size_t end = min_size(divide_up(from + count, sample->stratum), sample->pool_size);
    for (size_t number = from / sample->stratum; number < end; number++) {
        size_t chosen = draw_of_stratum(number, sample->stratum);
        if (chosen < from || chosen >= from + count)
            continue;
        for (SampledQuantity *taken = field->first; taken < field->end; taken++)
            taken->pool[number] = row[(chosen - from) * width + taken->quantity->index];
    }
}

static bool read_pool(const FieldReading *field, const Sample *sample, Error *err) {
    const StoredDraws *stored = field->stored;
    for (DrawRange range = {0}; next_tile(stored, &range);) {
        TRY(reader_read_draws(stored, range, SCALAR_DOUBLE, field->tile, err));
        for (size_t i = 0; i < range.chains; i++)
            pool_row(field, sample, field->tile + i * range.draws * stored->field.count,
                     (range.first_chain + i) * stored->draws + range.first_draw, range.draws);
    }
    return true;
}

static bool read_field(const FieldReading *field, const Sample *sample,
                       const Divergences *divergences, Error *err) {
    TRY(read_pool(field, sample, err));
    for (size_t chain = 0; chain < sample->chains + sample->has_stray; chain++)
        TRY(read_chain(field, sample, chain, err));
    for (size_t i = 0; i < divergences->kept; i++) {
        TRY(reader_read_draws(field->stored, divergences->places[i], SCALAR_DOUBLE, field->tile,
                              err));
        for (SampledQuantity *taken = field->first; taken < field->end; taken++)
            taken->divergent[i] = field->tile[taken->quantity->index];
    }
    return true;
}

static Sample plan_sample(RunShape shape) {
    size_t wanted = max_size(MOST_SAMPLED_DRAWS / shape.draws, 2 * LEAST_SAMPLED_CHAINS);
    Sample sample = {.chain_stride = divide_up(shape.chains, wanted)};
    sample.chains = divide_up(shape.chains, sample.chain_stride);
    sample.draw_stride = divide_up(shape.draws, MOST_SAMPLED_DRAWS / sample.chains);
    sample.draws = divide_up(shape.draws, sample.draw_stride);
    sample.stratum = divide_up(shape.chains * shape.draws, MOST_SAMPLED_DRAWS);
    sample.pool_size = shape.chains * shape.draws / sample.stratum;
    return sample;
}

// Chance hardly puts a chain this many sds from the rest, even among a million.
static void find_stray(Sample *sample) {
    double farthest = 8;
    for (size_t i = 0; i < sample->count; i++) {
        Outlier outlier = outlying_chain(&sample->quantities[i].quantity->moments);
        if (outlier.distance > farthest) {
            farthest = outlier.distance;
            sample->has_stray = true;
            sample->stray_chain = outlier.chain;
        }
    }
}

bool sample_take(Arena *arena, Reader *reader, const Analysis *analysis, size_t most,
                 Sample *sample, Error *err) {
    *sample = plan_sample(analysis->shape);
    TRY(choose_quantities(arena, analysis, most, sample, err));
    if (analysis->shape.chains > LEAST_SAMPLED_CHAINS)
        find_stray(sample);
    size_t tile_numbers = TILE_NUMBERS;
    for (size_t i = 0; i < analysis->fields.count; i++)
        tile_numbers = max_size(tile_numbers, analysis->fields.items[i].field.count);
    FieldReading field = {.end = sample->quantities};
    TRY(NEW(arena, field.tile, tile_numbers, err));

    Divergences divergences = {.stride = 1};
    TRY(find_divergences(reader, analysis->shape, (char *)field.tile, &divergences, err));
    sample->divergences = divergences.kept;
    sample->all_divergences = divergences.seen;

    for (size_t i = 0; i < analysis->fields.count; i++) {
        field.stored = &analysis->fields.items[i];
        field.first = field.end;
        while (field.end < sample->quantities + sample->count &&
               field.end->quantity->field == &field.stored->field)
            field.end++;
        TRY(field.first == field.end || read_field(&field, sample, &divergences, err));
    }
    return true;
}
