#include "diagnostics/analysis.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/parallel.h"
#include "diagnostics/measure.h"

// Counts of draws: of one quantity, and of all.
enum { ALWAYS_SORTED = 1 << 17, MOST_SORTED = 1 << 20, ALL_SORTED = 1 << 27 };

// Sorting gives ArviZ's figures to the last digits, but takes more time and memory for each draw.
static bool is_worth_sorting(const Analysis *analysis) {
    return analysis->shape.chains * analysis->shape.draws <=
           clamp_size(ALL_SORTED / max_size(analysis->quantity_count, 1), ALWAYS_SORTED,
                      MOST_SORTED);
}

// Without a score, annealing that ends in warm-up only helps a sampler to start.
static bool read_is_search(Reader *reader, bool *is_search, Error *err) {
    uint64_t patience = 0, anneal_sweeps = 0, warmup = 0;
    double best_score = NAN;
    TRY(reader_get_count(reader, "patience", &patience, err) &&
        reader_get_count(reader, "anneal_sweeps", &anneal_sweeps, err) &&
        reader_get_count(reader, "warmup", &warmup, err) &&
        reader_get_number(reader, "best_score", &best_score, err));
    *is_search = patience || anneal_sweeps > (isnan(best_score) ? warmup + 1 : 0);
    return true;
}

// A merge has no request.
static bool read_settings(Reader *reader, Analysis *analysis, Error *err) {
    const char *kind = "", *request = "";
    TRY(reader_get_text(reader, "kind", &kind, err));
    TRY(reader_get_text(reader, "request", &request, err));
    analysis->is_chain = strcmp(kind, "chain") == 0;
    analysis->sampler_is_given = *request && !strstr(request, "\nmcmc.sampler\tauto\n");
    analysis->single_is_given = strstr(request, "\ndevice.precision\tsingle\n") != NULL;
    return read_is_search(reader, &analysis->is_search, err);
}

static bool read_attributes(Reader *reader, Analysis *analysis, Error *err) {
    SamplerCounts *counts = &analysis->counts;
    uint64_t siblings = 1;
    TRY(reader_get_text(reader, "sampler", &analysis->sampler, err));
    TRY(reader_get_text(reader, "failed_solves", &analysis->failed_solves, err));
    TRY(reader_get_text(reader, "invalid_draws", &analysis->invalid_draws, err));
    TRY(reader_get_text(reader, "each", &analysis->each, err));
    TRY(reader_get_text(reader, "doubt", &analysis->doubt, err));
    TRY(reader_get_number(reader, "log_marginal_likelihood", &analysis->log_evidence, err));
    TRY(reader_get_count(reader, "chains_per_superchain", &siblings, err));
    analysis->shape.chains_per_superchain = siblings;
    return reader_get_count(reader, "sampling_transitions", &counts->transitions, err) &&
           reader_get_count(reader, "sampling_divergences", &counts->divergences, err) &&
           reader_get_count(reader, "sampling_non_finite", &counts->non_finite, err) &&
           reader_get_count(reader, "sampling_at_limit", &counts->at_limit, err) &&
           reader_get_count(reader, "restarted_chains", &counts->restarted_chains, err);
}

bool analysis_list_quantities(Arena *arena, Analysis *analysis, Error *err) {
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

static bool has_field(const Analysis *analysis, const char *name) {
    for (size_t i = 0; i < analysis->fields.count; i++)
        if (strcmp(analysis->fields.items[i].field.name, name) == 0)
            return true;
    return false;
}

static bool list_fields(Arena *arena, Reader *reader, Analysis *analysis, Error *err) {
    StoredDrawsList predictions;
    TRY(reader_list_draws(reader, "posterior", &analysis->fields, err));
    TRY(reader_list_draws(reader, "posterior_predictive", &predictions, err));
    TRY(predictions.count || reader_list_draws(reader, "predictions", &predictions, err));
    if (*analysis->each)
        predictions.count = 0;
    analysis->parameter_fields = analysis->fields.count;
    for (size_t i = 0; i < analysis->fields.count; i++)
        analysis->parameter_count += analysis->fields.items[i].field.count;
    for (StoredDraws *one = predictions.items; one != LIST_END(predictions); one++) {
        const StoredDraws *first = analysis->fields.count ? analysis->fields.items : one;
        if (one->chains != first->chains || one->draws != first->draws)
            continue; // another program has put them there
        if (has_field(analysis, one->field.name))
            TRY(one->field.name = arena_printf(arena, err, "predicted.%s", one->field.name));
        TRY(LIST_PUSH(arena, &analysis->fields, *one, err));
    }
    return true;
}

bool analysis_open(Arena *arena, Reader *reader, Analysis *analysis, Error *err) {
    *analysis = (Analysis){
        .sampler = "", .doubt = "", .invalid_draws = "", .each = "", .log_evidence = NAN};
    TRY(read_settings(reader, analysis, err) && read_attributes(reader, analysis, err));
    TRY(list_fields(arena, reader, analysis, err) &&
        analysis_list_quantities(arena, analysis, err));
    if (analysis->fields.count) {
        analysis->shape.chains = analysis->fields.items[0].chains;
        analysis->shape.draws = analysis->fields.items[0].draws;
    }
    return true;
}

// The diagonal of a correlation matrix is 1 only up to rounding.
static bool is_constant(const Quantity *quantity, RunShape shape) {
    double sd = moments_sd(&quantity->moments, shape);
    double rounding = 4 * (quantity->field->type == SCALAR_FLOAT ? FLT_EPSILON : DBL_EPSILON);
    return sd == 0 || (sd < rounding && fabs(moments_mean(&quantity->moments) - 1) < rounding);
}

static double lesser_ess(const Quantity *quantity) {
    return fmin(quantity->figures.ess_bulk, quantity->figures.ess_tail);
}

bool misses_goal(const Analysis *analysis, const Quantity *quantity) {
    Goal goal = analysis->goal;
    return goal.ess > 0 &&
           (lesser_ess(quantity) < goal.ess || quantity->figures.rhat >= goal.rhat) &&
           !is_constant(quantity, analysis->shape);
}

void goal_name_suspects(Goal *goal, const Analysis *earlier) {
    double ess = analysis_least_ess(earlier), rhat = analysis_greatest_rhat(earlier);
    goal->suspect_count = 0;
    for (size_t i = 0; i < earlier->quantity_count; i++) {
        const Quantity *quantity = &earlier->quantities[i];
        if ((lesser_ess(quantity) == ess || quantity->figures.rhat == rhat) &&
            goal->suspect_count < LENGTH(goal->suspects))
            goal->suspects[goal->suspect_count++] = i;
    }
}

// A constant among continuous parameters is the model's doing. An event that never happened, or a
// field that is constant as a whole, is a result.
static void mark_fixed(Quantity *elements, RunShape shape) {
    size_t count = elements->field->count;
    bool is_continuous = false;
    for (size_t i = 0; i < count; i++) {
        RankFigures figures = elements[i].figures;
        is_continuous |= figures.q5 < figures.q50 && figures.q50 < figures.q95 &&
                         !is_constant(&elements[i], shape);
    }
    for (size_t i = 0; is_continuous && scalar_is_real(elements->field->type) && i < count; i++)
        elements[i].is_fixed = is_constant(&elements[i], shape);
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
    Arena scratch = {0};
    bool ok = is_worth_sorting(analysis) ? measure_by_sorting(&scratch, analysis, threads, err)
                                         : measure_by_streaming(analysis, threads, err);
    arena_free(&scratch);
    ok = ok && measure_present(&scratch, analysis, threads, err);
    arena_free(&scratch);
    for (size_t i = 0; !analysis->is_chain && i < analysis->parameter_count;
         i += analysis->quantities[i].field->count)
        mark_fixed(&analysis->quantities[i], analysis->shape);
    return ok;
}

Analysis analysis_to_judge(const Analysis *analysis) {
    Analysis part = *analysis;
    if (analysis->parameter_count) {
        part.fields.count = analysis->parameter_fields;
        part.quantity_count = analysis->parameter_count;
    }
    return part;
}

double analysis_least_ess(const Analysis *analysis) {
    double least = INFINITY;
    for (size_t i = 0; i < analysis->quantity_count; i++) {
        const Quantity *quantity = &analysis->quantities[i];
        if (!quantity->is_fixed)
            least = fmin(least, lesser_ess(quantity));
    }
    return least;
}

double analysis_greatest_rhat(const Analysis *analysis) {
    double greatest = 0;
    for (size_t i = 0; i < analysis->quantity_count; i++)
        if (!analysis->quantities[i].is_fixed)
            greatest = fmax(greatest, analysis->quantities[i].figures.rhat);
    return greatest;
}
