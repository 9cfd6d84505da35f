// A world's summary: a row for each genome or generation, and the best genome's scores.
#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "report/world_figures.h"
#include "stats/spread.h"

enum { COLUMNS = 4, SHORT_TABLE_ROWS = 11, STRETCH_VALUES = 1 << 16 };

// Selection goes astray with this many times fewer trials than the noise asks for.
enum { FAR_TOO_FEW = 64 };

typedef struct {
    bool evolved, is_unfinished;
    const char *optimizer, *first_nan;
    uint64_t most_trials, last_trials, trials_needed; // of a generation
    uint64_t training_voids, test_voids, final_was_cut;
    uint64_t trials, test_trials, best_genome, scored_trials, steps, non_finite;
    double fitness, test_fitness, test_error;
    StoredArray scores; // (genome, trial) or (generation, genome)
    Sheet sheet;
} WorldSummary;

static bool read_score(const StoredArrayList *best, const char *name, double *score, Error *err) {
    const StoredArray *stored = stored_array_named(best, name);
    double *values = NULL;
    TRY(!stored || stored->field.count != 1 || reader_read_all(stored, &values, err));
    *score = values ? *values : NAN;
    return true;
}

// Results of earlier releases have the same trials in every generation.
static bool read_trials(const StoredArray *stored, WorldSummary *summary, Error *err) {
    enum { STRETCH = 1024 };
    summary->most_trials = summary->last_trials = summary->trials;
    for (size_t first = 0; stored && stored->field.rank == 0 && first < stored->leading[0];
         first += STRETCH) {
        double trials[STRETCH];
        size_t count = min_size(stored->leading[0] - first, STRETCH);
        TRY(reader_read_stretch(stored, first, count, trials, err));
        for (size_t i = 0; i < count; i++) {
            summary->last_trials = (uint64_t)fmin(fmax(trials[i], 0), UINT32_MAX);
            summary->most_trials = max_size(summary->most_trials, summary->last_trials);
        }
    }
    return true;
}

static bool read_run(Reader *reader, WorldSummary *summary, Error *err) {
    const struct {
        const char *name;
        uint64_t *count;
    } counts[] = {
        {"trials", &summary->trials},
        {"test_trials", &summary->test_trials},
        {"best_genome", &summary->best_genome},
        {"sampling_trials", &summary->scored_trials},
        {"sampling_steps", &summary->steps},
        {"sampling_non_finite", &summary->non_finite},
        {"trials_needed", &summary->trials_needed},
        {"training_void_trials", &summary->training_voids},
        {"test_void_trials", &summary->test_voids},
        {"final_was_cut", &summary->final_was_cut},
    };
    for (size_t i = 0; i < LENGTH(counts); i++)
        TRY(reader_get_count(reader, counts[i].name, counts[i].count, err));
    TRY(reader_get_text(reader, "optimizer", &summary->optimizer, err));
    TRY(reader_get_text(reader, "first_nan", &summary->first_nan, err));
    summary->evolved = summary->optimizer != NULL;
    summary->is_unfinished = reader_is_unfinished(reader);

    StoredArrayList best = {0}, scores = {0};
    const char *group = summary->evolved ? "evolution" : "evaluation";
    TRY(reader_list_arrays(reader, group, 1, &scores, err));
    const StoredArray *fitness = stored_array_named(&scores, "fitness");
    if (!fitness || fitness->field.rank != 1 || !fitness->field.count || !fitness->leading[0])
        return refuse(err, (Origin){0}, "the result has no table /%s/fitness", group);
    summary->scores = *fitness;
    TRY(read_trials(stored_array_named(&scores, "trials"), summary, err));
    TRY(reader_list_arrays(reader, "best", 0, &best, err));
    return read_score(&best, "fitness", &summary->fitness, err) &&
           read_score(&best, "test_fitness", &summary->test_fitness, err) &&
           read_score(&best, "test_standard_error", &summary->test_error, err);
}

// A generation's figures pass over genomes that are not finite. One such trial spoils a genome.
static void describe_row(bool evolved, const double *scores, size_t count, double *values) {
    Spread finite = {0};
    double lowest = NAN, highest = NAN;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(scores[i]))
            continue;
        spread_add(&finite, scores[i]);
        lowest = fmin(lowest, scores[i]);
        highest = fmax(highest, scores[i]);
    }
    bool has_mean = evolved ? finite.count > 0 : finite.count == (double)count;
    double variance = has_mean && finite.count > 1 ? spread_variance(finite) : NAN;
    values[0] = has_mean ? finite.mean : NAN;
    values[1] = sqrt(evolved ? variance : variance / finite.count);
    values[2] = lowest;
    values[3] = highest;
}

// A short table has the first genomes and the best, or evenly spaced generations.
static size_t source_of_row(const WorldSummary *summary, size_t row) {
    size_t all = summary->scores.leading[0], last = summary->sheet.row_count - 1;
    if (summary->evolved)
        return last ? row * (all - 1) / last : all - 1;
    return row == last ? clamp_size(summary->best_genome, row, all - 1) : row;
}

static bool fill_rows(Arena *arena, WorldSummary *summary, Error *err) {
    const Sheet *sheet = &summary->sheet;
    size_t width = summary->scores.field.count, all = summary->scores.leading[0];
    size_t stretch = max_size(STRETCH_VALUES / width, 1), first = 0, end = 0;
    double *scores, *values;
    TRY(NEW(arena, scores, stretch * width, err));
    TRY(NEW(arena, values, sheet->row_count * COLUMNS, err));
    for (size_t row = 0; row < sheet->row_count; row++, values += COLUMNS) {
        size_t source = source_of_row(summary, row);
        if (source >= end) {
            first = source;
            end = min_size(first + stretch, all);
            TRY(reader_read_stretch(&summary->scores, first, end - first, scores, err));
        }
        describe_row(summary->evolved, scores + (source - first) * width, width, values);
        const char *name =
            arena_printf(arena, err, "%s[%zu]", summary->evolved ? "generation" : "genome", source);
        TRY(name);
        sheet->rows[row] = (Row){name, values};
    }
    return true;
}

static bool make_sheet(Arena *arena, size_t max_rows, WorldSummary *summary, Error *err) {
    static const char *const of_genomes[COLUMNS] = {"mean", "standard_error", "worst", "best"};
    static const char *const of_generations[COLUMNS] = {"mean", "sd", "worst", "best"};
    size_t rows = summary->scores.leading[0];
    if (max_rows)
        rows = min_size(rows, min_size(max_rows, SHORT_TABLE_ROWS));
    summary->sheet = (Sheet){summary->evolved ? of_generations : of_genomes, COLUMNS, NULL, rows};
    return NEW(arena, summary->sheet.rows, rows, err) && fill_rows(arena, summary, err);
}

static bool warn_of_champion(Arena *arena, const WorldSummary *summary, Digest *digest,
                             Error *err) {
    bool was_chosen = isfinite(summary->fitness), was_tested = isfinite(summary->test_fitness);
    if (!summary->evolved || summary->is_unfinished || (was_chosen && was_tested))
        return true;
    const char *warning = arena_printf(
        arena, err, "the champion's fitness is not finite on %s, so do not rely on this genome",
        was_chosen   ? "the unseen trials"
        : was_tested ? "the trials that chose it"
                     : "the trials that chose it or on the unseen ones");
    return digest_warn(digest, warning, err);
}

static bool warn_of_trials(Arena *arena, const WorldSummary *summary, Digest *digest, Error *err) {
    if (summary->non_finite == 0)
        return true;
    Text text = {.arena = arena};
    text_printf(&text,
                "fitness was not finite in %" PRIu64 " of %" PRIu64 " trials, and those genomes "
                "ranked last. ",
                summary->non_finite, summary->scored_trials);
    if (summary->training_voids || summary->test_voids)
        text_printf(&text,
                    "Trials that failed for every genome were left out: %" PRIu64 " in training, "
                    "and %" PRIu64 " in the test. ",
                    summary->training_voids, summary->test_voids);
    if (summary->first_nan)
        text_printf(&text,
                    "A NaN in World fails its trial, and the first was in %s; if that field may "
                    "be NaN, mark it MISSING. ",
                    summary->first_nan);
    text_printf(&text,
                "Look for a division by zero or an unstable step; [world] record shows a trial");
    return digest_warn(digest, text_finish(&text, err), err);
}

static bool warn_of_rare_events(Arena *arena, const WorldSummary *summary, Digest *digest,
                                Error *err) {
    if (summary->trials_needed / FAR_TOO_FEW < max_size(summary->last_trials, 1))
        return true;
    const char *warning = arena_printf(
        arena, err,
        "rare trials have a large part in the mean fitness, so selection on %" PRIu64 " trials "
        "favours what usually wins over what is best on average; it would need about [world] "
        "trials = %" PRIu64,
        summary->last_trials, summary->trials_needed);
    return digest_warn(digest, warning, err);
}

static ShortText cell_text(const Row *row, size_t column) {
    ShortText text;
    snprintf(text.chars, sizeof text.chars, column == 1 ? "%.3g" : "%.6g", row->values[column]);
    return text;
}

static void write_footer(const WorldSummary *summary, Text *out) {
    size_t rows = summary->scores.leading[0], width = summary->scores.field.count;
    if (!summary->evolved) {
        text_printf(out, "%zu genome%s, %zu trial%s each.\n", rows, plural(rows), width,
                    plural(width));
        text_printf(out, "Best: genome %" PRIu64 ", with fitness %.6g\n", summary->best_genome,
                    summary->fitness);
        return;
    }
    text_printf(out, "%zu generation%s of %s: %zu genomes, ", rows, plural(rows),
                summary->optimizer, width);
    if (summary->most_trials > summary->trials)
        text_printf(out, "%" PRIu64 " to ", summary->trials);
    text_printf(out, "%" PRIu64 " trial%s each.\n", summary->most_trials,
                plural(summary->most_trials));
    if (summary->is_unfinished)
        return;
    text_printf(out, "Champion's fitness on the trials that chose it: %.6g\n", summary->fitness);
    text_printf(out, "Champion's fitness on %" PRIu64 " unseen trial%s: %.6g", summary->test_trials,
                plural(summary->test_trials), summary->test_fitness);
    if (isfinite(summary->test_error))
        text_printf(out, " (standard error %.2g)", summary->test_error);
    text_printf(out, "\n");
    if (summary->final_was_cut)
        text_printf(out, "The final reached its limit before it was precise to 1%%; [evolve] "
                         "test_trials can give it more.\n");
}

static json_t *number_json(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *head_json(const WorldSummary *summary) {
    json_int_t rows = (json_int_t)summary->scores.leading[0];
    json_int_t trials = (json_int_t)summary->trials, steps = (json_int_t)summary->steps;
    json_int_t non_finite = (json_int_t)summary->non_finite;
    if (!summary->evolved)
        return json_pack("{s{sI sI sI sI} s{sI so}}", "run", "population", rows, "trials", trials,
                         "steps", steps, "non_finite", non_finite, "best", "genome",
                         (json_int_t)summary->best_genome, "fitness",
                         number_json(summary->fitness));
    return json_pack("{s{ss sI sI sI sI sI sI} s{so so so}}", "run", "optimizer",
                     summary->optimizer, "generations", rows, "population",
                     (json_int_t)summary->scores.field.count, "trials", trials, "test_trials",
                     (json_int_t)summary->test_trials, "steps", steps, "non_finite", non_finite,
                     "best", "fitness", number_json(summary->fitness), "test_fitness",
                     number_json(summary->test_fitness), "test_standard_error",
                     number_json(summary->test_error));
}

static double error_of_best(const WorldSummary *summary) {
    for (size_t row = 0; !summary->evolved && row < summary->sheet.row_count; row++)
        if (source_of_row(summary, row) == summary->best_genome)
            return summary->sheet.rows[row].values[1];
    return NAN;
}

bool digest_world(Arena *arena, Reader *reader, size_t max_rows, Digest *digest, Error *err) {
    WorldSummary summary = {0};
    TRY(read_run(reader, &summary, err));
    TRY(make_sheet(arena, max_rows, &summary, err));
    digest->sheet = summary.sheet;
    digest->all_rows = summary.scores.leading[0];
    digest->table_columns = COLUMNS;
    digest->cell_text = cell_text;
    write_footer(&summary, &digest->footer);
    digest->head = head_json(&summary);
    bool is_tested = summary.evolved && !summary.is_unfinished;
    TRY(digest_world_figures(arena, reader, is_tested ? "test_fitness" : "fitness",
                             is_tested ? summary.test_fitness : summary.fitness,
                             is_tested ? summary.test_error : error_of_best(&summary), digest,
                             err));
    return warn_of_trials(arena, &summary, digest, err) &&
           warn_of_rare_events(arena, &summary, digest, err) &&
           warn_of_champion(arena, &summary, digest, err);
}
