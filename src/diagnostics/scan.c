#include "diagnostics/scan.h"

#include <math.h>

#include "base/numbers.h"
#include "base/parallel.h"

enum {
    TILE_BYTES = 1 << 19,     // one read; it stays in the processor's cache
    MAX_TILE_BYTES = 1 << 23, // for a very wide field
    MIN_TILE_DRAWS = 16,      // enough to repay fetching a chain's sums
    MIN_SKIP_BYTES = 1 << 12, // a shorter gap is quicker to read than to skip
    LINE = 64,                // bytes, in the cache
    SLOTS_AHEAD = 16,
    ROUND_SUMS = 1 << 17,
};

bool any_needs_doubles(const Analysis *analysis) {
    for (size_t i = 0; i < analysis->fields.count; i++)
        if (needs_doubles(&analysis->fields.items[i].field))
            return true;
    return false;
}

bool slots_create(Arena *arena, const Analysis *analysis, size_t count, size_t draws, Slots *slots,
                  Error *err) {
    // An odd number of lines keeps the slots from sharing a few sets of the processor's cache.
    slots->slot_bytes =
        (divide_up(draws * real_size(any_needs_doubles(analysis)), LINE) | 1) * LINE;
    return (slots->items = arena_alloc(arena, count, slots->slot_bytes, err)) != NULL;
}

// Over one field. Chains go in rounds, to bound the memory for their sums. Within a round each task
// takes a few chains and reads them in tiles.
typedef struct {
    const Scan *scan;
    const StoredDraws *stored;
    Quantity *quantities; // the field's that are wanted
    size_t count;
    Slots slots;
    Slab slab;             // its own axes say what is read of each draw
    size_t width, skipped; // numbers read of each draw, and those of them before the wanted ones
    bool wide, may_have_gaps;
    size_t threads, tile_chains, tile_draws;
    size_t stretch; // whole batches of draws, whose ends no tile crosses
    void *tiles[MAX_THREADS];
    DrawRange round;
    ChainSums *sums; // [round.chains][count]
} Pass;

static void copy_strided(Reals to, Reals from, size_t stride, size_t count) {
    if (from.wide)
        for (size_t i = 0; i < count; i++)
            ((double *)to.items)[i] = ((const double *)from.items)[i * stride];
    else
        for (size_t i = 0; i < count; i++)
            ((float *)to.items)[i] = ((const float *)from.items)[i * stride];
}

// Copies `count` draws of a row to a place in every slot.
static void copy_draws(const Pass *pass, Reals row, size_t count, size_t place) {
    Reals to = reals_from(slot_of(pass->slots, 0, pass->quantities), place);
    size_t apart = pass->slots.slot_bytes, bytes = count * real_size(to.wide);
    for (size_t k = 0; k < pass->count; k++, to.items = (char *)to.items + apart) {
        if (k + SLOTS_AHEAD < pass->count) {
            __builtin_prefetch((char *)to.items + SLOTS_AHEAD * apart, 1);
            __builtin_prefetch((char *)to.items + SLOTS_AHEAD * apart + bytes - 1, 1);
        }
        copy_strided(to, reals_from(row, k), pass->width, count);
    }
}

// SplitMix64's output function. A fixed place could fall in with a period of the chains.
size_t draw_of_stratum(size_t number, size_t stratum) {
    uint64_t bits = (number + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return number * stratum + (bits ^ bits >> 31) % stratum;
}

// `row` holds the tile's draws of one chain.
static void gather_row(const Pass *pass, size_t chain, DrawRange tile, Reals row) {
    DrawRange range = pass->scan->range;
    size_t stratum = pass->scan->stratum;
    size_t from = (chain - range.first_chain) * range.draws + (tile.first_draw - range.first_draw);
    if (stratum == 1) {
        copy_draws(pass, row, tile.draws, from);
        return;
    }
    size_t end =
        min_size(divide_up(from + tile.draws, stratum), range.chains * range.draws / stratum);
    for (size_t number = from / stratum; number < end; number++) {
        size_t chosen = draw_of_stratum(number, stratum);
        if (chosen >= from && chosen < from + tile.draws)
            copy_draws(pass, reals_from(row, (chosen - from) * pass->width), 1, number);
    }
}

static void take_tile(const Pass *pass, DrawRange tile, Reals values, size_t first_in_round) {
    for (size_t i = 0; i < tile.chains; i++) {
        Reals row = reals_from(values, i * tile.draws * pass->width + pass->skipped);
        for (size_t k = 0; pass->sums && k < pass->count; k++)
            chain_sums_add(&pass->sums[(first_in_round + i) * pass->count + k], reals_from(row, k),
                           pass->width, tile.first_draw, tile.draws, pass->stored->draws);
        gather_row(pass, tile.first_chain + i, tile, row);
    }
}

static void mark_missing(Reals values, size_t count, double fill) {
    for (size_t i = 0; i < count; i++) {
        if (real_at(values, i) != fill)
            continue;
        if (values.wide)
            ((double *)values.items)[i] = NAN;
        else
            ((float *)values.items)[i] = NAN;
    }
}

static bool read_tile(const Pass *pass, DrawRange tile, void *values, Error *err) {
    Slab slab = pass->slab;
    slab.start[0] = tile.first_chain;
    slab.shape[0] = tile.chains;
    slab.start[1] = tile.first_draw;
    slab.shape[1] = tile.draws;
    TRY(reader_read_tile(pass->stored, &slab, pass->wide ? SCALAR_DOUBLE : SCALAR_FLOAT, values,
                         err));
    double fill = pass->stored->array->fill;
    if (pass->may_have_gaps && !isnan(fill))
        mark_missing((Reals){values, pass->wide}, tile.chains * tile.draws * pass->width, fill);
    return true;
}

static bool read_chains(void *context, size_t thread, size_t task, Error *err) {
    const Pass *pass = context;
    size_t first_in_round = task * pass->tile_chains;
    DrawRange tile = pass->round;
    tile.first_chain += first_in_round;
    tile.chains = min_size(pass->tile_chains, pass->round.chains - first_in_round);
    for (size_t end = tile.first_draw + tile.draws; tile.first_draw < end;
         tile.first_draw += tile.draws) {
        size_t stretch_end = min_size(round_up(tile.first_draw + 1, pass->stretch), end);
        tile.draws = min_size(pass->tile_draws, stretch_end - tile.first_draw);
        TRY(read_tile(pass, tile, pass->tiles[thread], err));
        take_tile(pass, tile, (Reals){pass->tiles[thread], pass->wide}, first_in_round);
    }
    return true;
}

// In the order of the chains, so that the threads leave no trace in the rounding.
static void fold_round(const Pass *pass) {
    for (size_t i = 0; i < pass->round.chains; i++)
        for (size_t k = 0; k < pass->count; k++)
            moments_add_chain(&pass->quantities[k].moments, &pass->sums[i * pass->count + k],
                              pass->scan->analysis->shape);
}

// Of a wide field, only the stretch of its first axis that holds the wanted numbers.
static void choose_numbers(Pass *pass) {
    const Field *field = &pass->stored->field;
    size_t first = pass->quantities->index;
    size_t inner = field->rank ? field->count / field->axes[0].length : 1;
    size_t from = first / inner, to = divide_up(first + pass->count, inner);
    stored_array_shape(pass->stored->array, pass->slab.shape);
    pass->width = field->count;
    pass->skipped = first;
    if ((field->count - (to - from) * inner) * scalar_size(field->type) < MIN_SKIP_BYTES)
        return;
    pass->slab.start[2] = from;
    pass->slab.shape[2] = to - from;
    pass->width = (to - from) * inner;
    pass->skipped = first - from * inner;
}

static bool run_pass(Arena *scratch, Pass *pass, Error *err) {
    DrawRange range = pass->scan->range;
    size_t draw_bytes = pass->width * real_size(pass->wide);
    size_t least_draws = clamp_size(MAX_TILE_BYTES / draw_bytes, 1, MIN_TILE_DRAWS);
    // Batches that are shorter than that are read several at a time.
    pass->stretch = round_up(least_draws, pass->stored->batch_length);
    pass->tile_draws = clamp_size(max_size(least_draws, TILE_BYTES / draw_bytes), 1,
                                  min_size(pass->stretch, range.draws));
    size_t row_bytes = pass->tile_draws * draw_bytes;
    size_t tiles = range.chains * range.draws * draw_bytes / TILE_BYTES;
    pass->threads = clamp_size(min_size(pass->scan->threads, tiles), 1, range.chains);
    size_t round_chains = pass->scan->sums_moments
                              ? clamp_size(ROUND_SUMS / pass->count, pass->threads, range.chains)
                              : range.chains;
    pass->tile_chains = clamp_size(TILE_BYTES / row_bytes, 1, round_chains / pass->threads);

    for (size_t i = 0; i < pass->threads; i++)
        TRY(pass->tiles[i] = arena_alloc(scratch, pass->tile_chains, row_bytes, err));
    TRY(!pass->scan->sums_moments || NEW(scratch, pass->sums, round_chains * pass->count, err));
    for (size_t first = 0; first < range.chains; first += round_chains) {
        pass->round = range;
        pass->round.first_chain += first;
        pass->round.chains = min_size(round_chains, range.chains - first);
        size_t tasks = divide_up(pass->round.chains, pass->tile_chains);
        TRY(parallel_for(pass->threads, tasks, read_chains, pass, err));
        if (pass->sums)
            fold_round(pass);
    }
    return true;
}

static bool scan_field(const Scan *scan, const StoredDraws *stored, size_t from, size_t to,
                       Error *err) {
    Pass pass = {.scan = scan,
                 .stored = stored,
                 .quantities = &scan->analysis->quantities[from],
                 .count = to - from,
                 .slots = scan->slots,
                 .wide = needs_doubles(&stored->field),
                 .may_have_gaps = from >= scan->analysis->parameter_count ||
                                  (scan->analysis->each && *scan->analysis->each)};
    pass.slots.items += (from - scan->first) * pass.slots.slot_bytes;
    choose_numbers(&pass);
    Arena scratch = {0};
    bool ok = run_pass(&scratch, &pass, err);
    arena_free(&scratch);
    return ok;
}

bool scan_quantities(const Scan *scan, Error *err) {
    const StoredDrawsList *fields = &scan->analysis->fields;
    for (size_t i = 0, first = 0; i < fields->count; first += fields->items[i++].field.count) {
        size_t from = max_size(first, scan->first);
        size_t to = min_size(first + fields->items[i].field.count, scan->first + scan->count);
        TRY(from >= to || scan_field(scan, &fields->items[i], from, to, err));
    }
    return true;
}
