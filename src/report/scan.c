#include "report/scan.h"

#include "base/numbers.h"
#include "report/parallel.h"

enum {
    TILE_BYTES = 1 << 19,     // one read; it stays in the processor's cache
    MAX_TILE_BYTES = 1 << 23, // for a very wide field
    MIN_TILE_DRAWS = 16,      // enough to repay fetching a chain's sums
    MIN_SKIP_BYTES = 1 << 16, // a shorter gap is quicker to read than to skip
    ROUND_SUMS = 1 << 17,
    MAX_READERS = 8, // reads take turns, so more threads would only wait
};

// Chains go in rounds, to bound the memory for their sums. Within a round each task takes a few
// chains and reads them in tiles.
typedef struct {
    const Scan *scan;
    bool wide;
    size_t threads, tile_chains, tile_draws;
    void *tiles[MAX_READERS];
    DrawRange round;
    ChainSums *sums; // [round.chains][field.count]
} Pass;

static void copy_strided(Reals to, Reals from, size_t stride, size_t count) {
    if (from.wide)
        for (size_t i = 0; i < count; i++)
            ((double *)to.items)[i] = ((const double *)from.items)[i * stride];
    else
        for (size_t i = 0; i < count; i++)
            ((float *)to.items)[i] = ((const float *)from.items)[i * stride];
}

// `row` holds the tile's draws of one chain.
static void gather_row(const Scan *scan, size_t chain, DrawRange tile, Reals row) {
    DrawRange subset = scan->subset;
    size_t from = max_size(tile.first_draw, subset.first_draw), to = tile.first_draw + tile.draws;
    if (chain % subset.chain_stride || from >= to)
        return;
    size_t width = scan->stored->field.count;
    size_t place = chain / subset.chain_stride * subset.draws + (from - subset.first_draw);
    for (size_t k = 0; k < scan->count; k++) {
        Reals slot = {scan->slots + k * scan->slot_bytes, row.wide};
        copy_strided(reals_from(slot, place),
                     reals_from(row, (from - tile.first_draw) * width + scan->first + k), width,
                     to - from);
    }
}

static void take_tile(const Pass *pass, DrawRange tile, Reals values, size_t first_in_round) {
    const Scan *scan = pass->scan;
    size_t width = scan->stored->field.count;
    for (size_t i = 0; i < tile.chains; i++) {
        Reals row = reals_from(values, i * tile.draws * width);
        for (size_t k = 0; pass->sums && k < width; k++)
            chain_sums_add(&pass->sums[(first_in_round + i) * width + k], reals_from(row, k), width,
                           tile.first_draw, tile.draws, scan->shape.draws);
        gather_row(scan, tile.first_chain + i * tile.chain_stride, tile, row);
    }
}

static bool read_chains(void *context, size_t thread, size_t task, Error *err) {
    const Pass *pass = context;
    const StoredDraws *stored = pass->scan->stored;
    size_t first_in_round = task * pass->tile_chains;
    DrawRange tile = pass->round;
    tile.first_chain += first_in_round * tile.chain_stride;
    tile.chains = min_size(pass->tile_chains, pass->round.chains - first_in_round);
    for (; tile.first_draw < stored->draws; tile.first_draw += tile.draws) {
        size_t batch_end =
            min_size(round_up(tile.first_draw + 1, stored->batch_length), stored->draws);
        tile.draws = min_size(pass->tile_draws, batch_end - tile.first_draw);
        TRY(reader_read_draws(stored, tile, pass->wide ? SCALAR_DOUBLE : SCALAR_FLOAT,
                              pass->tiles[thread], err));
        take_tile(pass, tile, (Reals){pass->tiles[thread], pass->wide}, first_in_round);
    }
    return true;
}

// In the order of the chains, so that the threads leave no trace in the rounding.
static void fold_round(const Pass *pass) {
    const Scan *scan = pass->scan;
    size_t width = scan->stored->field.count;
    for (size_t i = 0; i < pass->round.chains; i++)
        for (size_t k = 0; k < width; k++)
            moments_add_chain(&scan->quantities[k].moments, &pass->sums[i * width + k],
                              scan->shape);
}

static DrawRange range_to_read(const Scan *scan, size_t row_bytes) {
    DrawRange range = scan->subset;
    if (scan->quantities)
        return (DrawRange){0, scan->shape.chains, 1, 0, scan->shape.draws};
    if ((range.chain_stride - 1) * row_bytes < MIN_SKIP_BYTES)
        return (DrawRange){0, scan->shape.chains, 1, range.first_draw, range.draws};
    return range;
}

static bool run_pass(Arena *scratch, const Scan *scan, Error *err) {
    Pass pass = {.scan = scan, .wide = needs_doubles(&scan->stored->field)};
    size_t width = scan->stored->field.count, draw_bytes = width * real_size(pass.wide);
    size_t least_draws = clamp_size(MAX_TILE_BYTES / draw_bytes, 1, MIN_TILE_DRAWS);
    pass.tile_draws =
        clamp_size(max_size(least_draws, TILE_BYTES / draw_bytes), 1, scan->stored->batch_length);
    size_t row_bytes = pass.tile_draws * draw_bytes;
    DrawRange range = range_to_read(scan, row_bytes);
    pass.threads = clamp_size(scan->threads, 1, min_size(MAX_READERS, range.chains));
    size_t round_chains = clamp_size(ROUND_SUMS / width, pass.threads, range.chains);
    pass.tile_chains = clamp_size(TILE_BYTES / row_bytes, 1, round_chains / pass.threads);

    for (size_t i = 0; i < pass.threads; i++)
        TRY(pass.tiles[i] = arena_alloc(scratch, pass.tile_chains, row_bytes, err));
    TRY(!scan->quantities || NEW(scratch, pass.sums, round_chains * width, err));
    for (size_t first = 0; first < range.chains; first += round_chains) {
        pass.round = range;
        pass.round.first_chain = first * range.chain_stride;
        pass.round.chains = min_size(round_chains, range.chains - first);
        size_t tasks = divide_up(pass.round.chains, pass.tile_chains);
        TRY(parallel_for(pass.threads, tasks, read_chains, &pass, err));
        if (pass.sums)
            fold_round(&pass);
    }
    return true;
}

bool scan_field(const Scan *scan, Error *err) {
    Arena scratch = {0};
    bool ok = run_pass(&scratch, scan, err);
    arena_free(&scratch);
    return ok;
}
