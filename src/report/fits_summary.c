// The summary of a result with many fits, and of a calibration.
#include "report/fits_summary.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "report/rows.h"

// Where the table is cut short too.
enum { FEW_NOTES = 10 };

typedef struct {
    const char *axis;
    uint64_t count, converged;
    json_t *notes;
} Fits;

static bool read_fits(Reader *reader, Fits *fits, Error *err) {
    const char *notes = "[]";
    TRY(reader_get_text(reader, "each", &fits->axis, err) &&
        reader_get_text(reader, "fit_notes", &notes, err));
    TRY(reader_get_count(reader, "fits", &fits->count, err) &&
        reader_get_count(reader, "converged_fits", &fits->converged, err));
    fits->notes = json_loads(notes, 0, NULL);
    return json_is_array(fits->notes) || refuse(err, (Origin){.file = reader_path(reader)},
                                                "the attribute fit_notes is not a JSON list");
}

static const char *text_of(const json_t *note, const char *key) {
    const char *text = json_string_value(json_object_get(note, key));
    return text ? text : "";
}

static void write_note(const Fits *fits, const json_t *note, Text *out) {
    const json_t *label = json_object_get(note, "fit");
    if (json_is_string(label))
        text_printf(out, "%s %s", fits->axis, json_string_value(label));
    else
        text_printf(out, "%s %lld", fits->axis, (long long)json_integer_value(label));
    text_printf(out, "%s: %s", strcmp(text_of(note, "state"), "failed") == 0 ? " failed" : "",
                text_of(note, "note"));
}

// Those that failed come first.
static void list_bad_fits(const Fits *fits, size_t most, Text *out) {
    static const char *const states[] = {"failed", "not converged"};
    size_t count = 0;
    for (size_t k = 0; k < LENGTH(states); k++) {
        for (size_t i = 0; i < json_array_size(fits->notes); i++) {
            const json_t *note = json_array_get(fits->notes, i);
            if (strcmp(text_of(note, "state"), states[k]) != 0 || count++ >= most)
                continue;
            text_printf(out, "\n  ");
            write_note(fits, note, out);
        }
    }
    if (count > most)
        text_printf(out, "\n  ... and %zu more; `simrun summary` lists them all", count - most);
}

static bool warn_of_fits(Arena *arena, const Fits *fits, size_t most, Digest *digest, Error *err) {
    size_t count = 0;
    digest->warnings = (StringList){0};
    TRY(fits->converged == fits->count ||
        digest_warn(digest,
                    arena_printf(arena, err,
                                 "%ju of the %ju fits have failed or not converged, so their draws "
                                 "cannot be trusted; /fits/converged marks the others",
                                 (uintmax_t)(fits->count - fits->converged),
                                 (uintmax_t)fits->count),
                    err));
    for (size_t i = 0; i < json_array_size(fits->notes); i++) {
        const json_t *note = json_array_get(fits->notes, i);
        Text text = {.arena = arena};
        if (strcmp(text_of(note, "state"), "converged") != 0 || count++ >= most)
            continue;
        write_note(fits, note, &text);
        TRY(digest_warn(digest, text_finish(&text, err), err));
    }
    return count <= most ||
           digest_warn(digest,
                       arena_printf(arena, err,
                                    "%zu more fits have warnings; `simrun summary` lists them all",
                                    count - most),
                       err);
}

static bool tell_of_fits(Arena *arena, const Fits *fits, const char *opening, size_t max_rows,
                         Digest *digest, Error *err) {
    size_t most = max_rows ? FEW_NOTES : SIZE_MAX;
    Text verdict = {.arena = arena};
    text_printf(&verdict, "%s", opening);
    if (fits->converged < fits->count)
        text_printf(&verdict, "%sNot converged in %ju of %ju fits:", *opening ? "\n" : "",
                    (uintmax_t)(fits->count - fits->converged), (uintmax_t)fits->count);
    else if (!*opening)
        text_printf(&verdict, "Converged in all %ju fits.", (uintmax_t)fits->count);
    list_bad_fits(fits, most, &verdict);
    return (digest->verdict = text_finish(&verdict, err)) &&
           warn_of_fits(arena, fits, most, digest, err);
}

static ShortText figure_text(const Row *row, size_t column) {
    ShortText text;
    snprintf(text.chars, sizeof text.chars, column == 0 ? "%.0f" : "%.3f", row->values[column]);
    return text;
}

static bool tabulate_ranks(Arena *arena, const Calibration *calibration, size_t max_rows,
                           Digest *digest, Error *err) {
    static const char *const names[] = {"fits", "coverage_50", "coverage_90", "shift", "spread"};
    size_t count = calibration->quantities.count,
           room = max_rows ? min_size(max_rows, count) : count;
    Sheet *sheet = &digest->sheet;
    double *values;
    *sheet = (Sheet){.column_names = names, .columns = LENGTH(names)};
    TRY(NEW(arena, sheet->rows, room, err) && NEW(arena, values, room * LENGTH(names), err));
    // The quantities at fault come first.
    for (size_t i = 0; i < 2 * count && sheet->row_count < room; i++) {
        const RankedQuantity *one = &calibration->quantities.items[i < count ? i : i - count];
        const double figures[] = {(double)one->count, one->coverage_50, one->coverage_90,
                                  one->shift, one->spread};
        if (!one->fault == (i < count))
            continue;
        sheet->rows[sheet->row_count++] = (Row){one->name, memcpy(values, figures, sizeof figures)};
        values += LENGTH(names);
    }
    digest->all_rows = count;
    digest->table_columns = LENGTH(names);
    digest->cell_text = figure_text;
    text_printf(&digest->footer, "Coverage is the share of true values inside the central 50%% and "
                                 "90%% intervals.\nShift and spread are the mean and sd of the "
                                 "ranks' normal scores: 0 and 1 if the fits are right.\n");
    return true;
}

static bool digest_calibration(Arena *arena, Reader *reader, const Fits *fits, size_t max_rows,
                               Digest *digest, Error *err) {
    Calibration *calibration;
    TRY(NEW(arena, calibration, 1, err) && calibration_judge(arena, reader, calibration, err));
    TRY(tabulate_ranks(arena, calibration, max_rows, digest, err) &&
        tell_of_fits(arena, fits, calibration->verdict, max_rows, digest, err));
    digest->calibration = calibration;
    digest->convergence = calibration->is_calibrated ? CONVERGED : NOT_CONVERGED;
    digest->head = json_pack("{sb sb ss sO}", "calibrated", calibration->is_calibrated, "converged",
                             fits->converged == fits->count, "verdict", digest->verdict,
                             "fit_notes", fits->notes);
    for (const RankedQuantity *one = calibration->quantities.items;
         one != LIST_END(calibration->quantities); one++)
        if (one->fault)
            return digest_warn(digest,
                               fits->converged * 10 < fits->count * 9
                                   ? "the model is not calibrated; the likeliest cause is the fits "
                                     "that have not converged"
                                   : "the model is not calibrated; the likeliest cause is that "
                                     "predict draws from another distribution than log_likelihood "
                                     "describes, or that log_prior reads the observations",
                               err);
    return true;
}

static bool digest_each(Arena *arena, Reader *reader, const Fits *fits, size_t max_rows,
                        Digest *digest, Error *err) {
    TRY(digest_draws(arena, reader, max_rows, digest, err) &&
        tell_of_fits(arena, fits, "", max_rows, digest, err));
    digest->convergence = fits->converged == fits->count ? CONVERGED : NOT_CONVERGED;
    digest->head = draws_head(arena, digest, posterior_run_json(digest->analysis), err);
    return !digest->head || json_object_set(digest->head, "fit_notes", fits->notes) == 0 ||
           fail(err, "out of memory");
}

bool digest_fits(Arena *arena, Reader *reader, size_t max_rows, Digest *digest, Error *err) {
    Fits fits = {0};
    StoredArrayList ranks;
    bool ok = read_fits(reader, &fits, err) &&
              reader_list_arrays(reader, RANKS_GROUP, 1, &ranks, err) &&
              (ranks.count ? digest_calibration : digest_each)(arena, reader, &fits, max_rows,
                                                               digest, err);
    json_decref(fits.notes);
    return ok;
}
