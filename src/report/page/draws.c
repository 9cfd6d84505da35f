// Densities, traces, ranks and pairs, for posteriors and chain models.
#include <math.h>

#include "base/numbers.h"
#include "report/page/distribution.h"
#include "report/page/plots.h"
#include "report/page/sample.h"

enum {
    MOST_QUANTITIES = 64,
    SHOWN_CHAINS = LEAST_SAMPLED_CHAINS,
    TRACE_POINTS = 400,
    LEAST_BAND_CHAINS = 20,
    RANK_BINS = 20,
    LEAST_RANKED_DRAWS = 200, // in a row of a rank plot
    PAIR_POINTS = 1500,
    QUANTITY_BYTES =
        2000 + (DENSITY_BINS + SHOWN_CHAINS * RANK_BINS) * 6 +
        ((SHOWN_CHAINS + 2) * TRACE_POINTS + PAIR_POINTS + MOST_DIVERGENCES) * CODE_BYTES,
};

typedef struct {
    Page *page;
    Sample sample;
    Sorter sorter;
    size_t rows;                 // of a rank plot; also the chains that are traced
    size_t trace_stride, points; // among the sample's draws
    size_t chains_per_rank_row;  // short chains share a row with their neighbours
    size_t pairs;
} DrawPlots;

static size_t spaced_chain(const DrawPlots *self, size_t row) {
    return row * self->sample.chains / self->rows;
}

// A stray chain takes the row of the last spaced chain that does not come after it.
static bool shows_stray(const DrawPlots *self, size_t row) {
    size_t place = self->sample.stray_chain / self->sample.chain_stride;
    return self->sample.has_stray && spaced_chain(self, row) <= place &&
           place < spaced_chain(self, row + 1);
}

// Among the sample's.
static size_t chain_of_row(const DrawPlots *self, size_t row) {
    return shows_stray(self, row) ? self->sample.chains : spaced_chain(self, row);
}

// How many of the sorted values are below `value`.
static size_t count_below(Sorted sorted, double value) {
    size_t low = 0, high = sorted.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sorted.values[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Tied draws are spread over all the ranks that they share, so that whole numbers look uniform too.
static void count_ranks(Sorted sorted, const double *draws, size_t count, double *bins) {
    double scale = RANK_BINS / (double)sorted.count;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(draws[i]) || sorted.count == 0)
            continue;
        double from = scale * (double)count_below(sorted, draws[i]);
        double to = scale * (double)count_below(sorted, nextafter(draws[i], INFINITY));
        if (from == to) // the pool lacks this draw
            bins[min_size((size_t)from, RANK_BINS - 1)]++;
        for (size_t bin = (size_t)from; from < to && bin < RANK_BINS && (double)bin < to; bin++)
            bins[bin] += (fmin(to, (double)bin + 1) - fmax(from, (double)bin)) / (to - from);
    }
}

static void write_ranks(const DrawPlots *self, const double *draws, Sorted sorted) {
    size_t length = self->sample.draws;
    double bins[SHOWN_CHAINS * RANK_BINS] = {0};
    for (size_t row = 0; row < self->rows; row++) {
        // A stray chain stands for its whole row, where neighbours would hide it.
        for (size_t i = 0; i < self->chains_per_rank_row; i++) {
            size_t chain = chain_of_row(self, row) + (shows_stray(self, row) ? 0 : i);
            count_ranks(sorted, draws + chain * length, length, bins + row * RANK_BINS);
        }
    }
    page_series(self->page, "ranks", bins, self->rows * RANK_BINS);
}

static void write_traces(const DrawPlots *self, const double *draws) {
    const Sample *sample = &self->sample;
    double values[SHOWN_CHAINS * TRACE_POINTS];
    for (size_t row = 0; row < self->rows; row++)
        for (size_t i = 0; i < self->points; i++)
            values[row * self->points + i] =
                draws[chain_of_row(self, row) * sample->draws + i * self->trace_stride];
    page_series(self->page, "traces", values, self->rows * self->points);
    if (sample->chains < LEAST_BAND_CHAINS)
        return;
    for (size_t i = 0; i < self->points; i++) {
        Sorted across = sort_finite(&self->sorter, draws + i * self->trace_stride, sample->chains,
                                    sample->draws);
        values[i] = quantile_or_nan(across, 0.05);
        values[self->points + i] = quantile_or_nan(across, 0.95);
    }
    page_series(self->page, "band", values, 2 * self->points);
}

// One draw from each of equal stretches. A fixed place in them could be the same draw of every
// chain.
static void write_pairs(const DrawPlots *self, const double *draws) {
    size_t all = self->sample.pool_size;
    double values[PAIR_POINTS];
    for (size_t i = 0; i < self->pairs; i++) {
        size_t first = i * all / self->pairs, length = (i + 1) * all / self->pairs - first;
        values[i] = draws[first + golden_index(i, length)];
    }
    page_series(self->page, "points", values, self->pairs);
}

static bool write_quantity(Arena *arena, const DrawPlots *self, const SampledQuantity *taken,
                           Error *err) {
    Page *page = self->page;
    const char *name = quantity_name(arena, taken->quantity, err);
    TRY(name);
    page_open(page, NULL, '{');
    page_text(page, "name", name, NAME_BYTES);
    page_number(page, "rhat", taken->quantity->figures.rhat);
    page_number(page, "ess", taken->quantity->figures.ess_bulk);
    Sorted sorted = sort_finite(&self->sorter, taken->pool, self->sample.pool_size, 1);
    write_density(page, "density", sorted);
    write_ranks(self, taken->draws, sorted);
    write_traces(self, taken->draws);
    write_pairs(self, taken->pool);
    page_series(page, "divergent", taken->divergent, self->sample.divergences);
    page_close(page, '}');
    return true;
}

static void write_extent(const DrawPlots *self, const Analysis *analysis) {
    const Sample *sample = &self->sample;
    const struct {
        const char *key;
        size_t count;
    } counts[] = {
        {"all_quantities", analysis->quantity_count},
        {"all_chains", analysis->shape.chains},
        {"all_draws", analysis->shape.draws},
        {"all_divergences", sample->all_divergences},
        {"pool", sample->pool_size},
        {"chains", sample->chains},
        {"draws", sample->draws},
        {"trace_stride", self->trace_stride * sample->draw_stride},
        {"chains_per_rank_row", self->chains_per_rank_row},
    };
    for (size_t i = 0; i < LENGTH(counts); i++)
        page_number(self->page, counts[i].key, (double)counts[i].count);
    page_open(self->page, "traced", '[');
    for (size_t row = 0; row < self->rows; row++)
        page_number(self->page, NULL,
                    (double)(shows_stray(self, row)
                                 ? sample->stray_chain
                                 : spaced_chain(self, row) * sample->chain_stride));
    page_close(self->page, ']');
    if (sample->has_stray)
        page_number(self->page, "stray", (double)sample->stray_chain);
}

bool plot_draws(Arena *arena, Reader *reader, const Digest *digest, Page *page, Error *err) {
    DrawPlots self = {.page = page};
    const Sample *sample = &self.sample;
    size_t most = clamp_size(page_room(page) / QUANTITY_BYTES, 1, MOST_QUANTITIES);
    Analysis analysis = analysis_to_judge(digest->analysis);
    TRY(sample_take(arena, reader, &analysis, most, &self.sample, err));
    TRY(sorter_create(arena, max_size(sample->pool_size, sample->chains), &self.sorter, err));
    self.rows = min_size(sample->chains, SHOWN_CHAINS);
    self.trace_stride = divide_up(sample->draws, TRACE_POINTS);
    self.points = divide_up(sample->draws, self.trace_stride);
    self.chains_per_rank_row =
        min_size(divide_up(LEAST_RANKED_DRAWS, sample->draws), sample->chains / self.rows);
    self.pairs = min_size(sample->pool_size, PAIR_POINTS);

    page_open(page, "draws", '{');
    write_extent(&self, &analysis);
    page_open(page, "quantities", '[');
    for (size_t i = 0; i < sample->count; i++)
        TRY(write_quantity(arena, &self, &sample->quantities[i], err));
    page_close(page, ']');
    page_close(page, '}');
    return true;
}
