#include "diagnostics/analysis.h"

#include <math.h>

#include "base/numbers.h"
#include "diagnostics/measure.h"
#include "diagnostics/parallel.h"

// Counts of draws: of one quantity, and of all.
enum { ALWAYS_SORTED = 1 << 17, MOST_SORTED = 1 << 20, ALL_SORTED = 1 << 27 };

// Sorting gives ArviZ's figures to the last digits, but takes more time and memory for each draw.
static bool is_worth_sorting(const Analysis *analysis) {
    return analysis->shape.chains * analysis->shape.draws <=
           clamp_size(ALL_SORTED / max_size(analysis->quantity_count, 1), ALWAYS_SORTED,
                      MOST_SORTED);
}

static bool read_attributes(Reader *reader, Analysis *analysis, Error *err) {
    SamplerCounts *counts = &analysis->counts;
    uint64_t siblings = 1;
    TRY(reader_get_text(reader, "sampler", &analysis->sampler, err));
    TRY(reader_get_text(reader, "precision", &analysis->precision, err));
    TRY(reader_get_number(reader, "log_marginal_likelihood", &analysis->log_evidence, err));
    TRY(reader_get_count(reader, "chains_per_superchain", &siblings, err));
    analysis->shape.chains_per_superchain = siblings;
    return reader_get_count(reader, "sampling_transitions", &counts->transitions, err) &&
           reader_get_count(reader, "sampling_divergences", &counts->divergences, err) &&
           reader_get_count(reader, "sampling_non_finite", &counts->non_finite, err) &&
           reader_get_count(reader, "sampling_at_limit", &counts->at_limit, err) &&
           reader_get_count(reader, "restarted_chains", &counts->restarted_chains, err);
}

static bool list_quantities(Arena *arena, Analysis *analysis, Error *err) {
    const StoredDrawsList *fields = &analysis->fields;
    size_t count = 0;
    for (size_t i = 0; i < fields->count; i++)
        count += fields->items[i].field.count;
    TRY(NEW(arena, analysis->quantities, count, err));
    for (size_t i = 0; i < fields->count; i++)
        for (size_t index = 0; index < fields->items[i].field.count; index++)
            analysis->quantities[analysis->quantity_count++] =
                (Quantity){.field = &fields->items[i].field,
                           .index = index,
                           .figures = undefined_rank_figures};
    return true;
}

bool analysis_open(Arena *arena, Reader *reader, Analysis *analysis, Error *err) {
    *analysis = (Analysis){.sampler = "", .precision = "", .log_evidence = NAN};
    TRY(read_attributes(reader, analysis, err));
    TRY(reader_list_draws(reader, "posterior", &analysis->fields, err));
    TRY(list_quantities(arena, analysis, err));
    analysis->shape.chains = analysis->fields.items[0].chains;
    analysis->shape.draws = analysis->fields.items[0].draws;
    return true;
}

static void copy_figures(Analysis *analysis, const Analysis *known) {
    for (size_t i = 0; i < analysis->quantity_count; i++) {
        const Field *field = analysis->quantities[i].field;
        analysis->quantities[i] = known->quantities[i];
        analysis->quantities[i].field = field;
    }
}

bool analysis_measure(Analysis *analysis, size_t threads, const Analysis *known, Error *err) {
    if (known || analysis->quantity_count == 0) {
        copy_figures(analysis, known);
        return true;
    }
    threads = clamp_size(threads, 1, MAX_THREADS);
    if (!is_worth_sorting(analysis))
        return measure_by_streaming(analysis, threads, err);
    Arena scratch = {0};
    bool ok = measure_by_sorting(&scratch, analysis, threads, err);
    arena_free(&scratch);
    return ok;
}
