// The summary of independent trials: a row for each number of Outcome.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/spelling.h"
#include "base/text.h"
#include "report/digest.h"
#include "report/trial_methods.h"
#include "report/trial_weight.h"
#include "stats/tally.h"

// Any quantiles follow these.
enum { MEAN, STANDARD_ERROR, SD, MINIMUM, MAXIMUM, NON_FINITE, FIGURES };

static const char *const groups[FIGURES] = {"mean",    "standard_error", "standard_deviation",
                                            "minimum", "maximum",        "non_finite"};
static const char *const figure_names[FIGURES] = {"mean",    "standard_error", "sd",
                                                  "minimum", "maximum",        "non_finite"};

typedef struct {
    double size;      // the largest, or 0 if no row has this trouble
    const char *rows; // "x[3]", or "x[3] (and 2 more)"
} Trouble;

typedef struct {
    Arena *arena;
    Reader *reader;
    StoredArrayList fields;
    Sheet sheet;
    double *values; // [row][column]
    uint64_t trials, antithetic, target_met;
    double target_error;                                       // NaN without one
    const char *target_fields, *event_fields, *missing_fields; // separated by spaces, or NULL
    const char **field_of;                                     // each row's
    const char *importance, *weight; // the fields of those names in [trial], or NULL
    double effective_trials;
    const double *ratios;   // the row of `importance`, or NULL
    double *farthest_terms; // by row, from the mean; only with `importance`
    double quantile_error;  // of a merge, as a share of the quantile; NaN otherwise
    uint64_t quantiles_left_out;
    TrialMethods methods;
    double *plain_errors; // by row: those of independent trials without controls
    Trouble unseen;       // see chance_of_unseen
    Trouble faint;        // see is_faint_edge
    double *field_peaks;  // by row: the largest mean in its field
    Digest *digest;
} TrialSummary;

// A row's columns come after one more value, for its cells to read: the bound on the chance of an
// event that never happened or always did, or 0.
enum { EVENT_BOUND = -1 };

static size_t row_pitch(const TrialSummary *self) {
    return self->sheet.columns + 1;
}

static size_t row_of(const TrialSummary *self, const double *values) {
    return (size_t)(values - self->values) / row_pitch(self);
}

static bool is_among(const TrialSummary *self, const double *values, const char *fields) {
    return fields && word_among(self->field_of[row_of(self, values)], fields);
}

// A group has `width` values for each number, which go to rows that are `pitch` apart.
static bool read_group(TrialSummary *self, const char *group, size_t width, double *row,
                       size_t pitch, Error *err) {
    StoredArrayList arrays;
    TRY(reader_list_arrays(self->reader, group, 0, &arrays, err));
    for (size_t i = 0; i < self->fields.count; i++) {
        const Field *field = &self->fields.items[i].field;
        const StoredArray *array = stored_array_named(&arrays, field->name);
        double *values;
        if (!array || array->field.count != field->count * width)
            return refuse(err, (Origin){0}, "the result's /%s/%s is missing or has the wrong shape",
                          group, field->name);
        TRY(reader_read_all(array, &values, err));
        for (size_t k = 0; k < field->count; k++, row += pitch)
            for (size_t j = 0; j < width; j++)
                row[j] = values[k * width + j];
    }
    return true;
}

static bool read_columns(TrialSummary *self, const char *group, size_t column, size_t width,
                         Error *err) {
    return read_group(self, group, width, self->values + column, row_pitch(self), err);
}

// The quantile of 0.05 is "q5", as in the other kinds.
static bool name_columns(TrialSummary *self, Error *err) {
    StoredArrayList quantiles;
    TRY(reader_list_arrays(self->reader, "quantiles", 0, &quantiles, err));
    const Field *field = quantiles.count ? &quantiles.items[0].field : NULL;
    const Axis *axis = field && field->rank ? &field->axes[field->rank - 1] : NULL;
    size_t columns = FIGURES + (axis && axis->labels ? axis->length : 0);
    const char **names;
    TRY(NEW(self->arena, names, columns, err));
    for (size_t column = 0; column < columns; column++)
        TRY(names[column] = column < FIGURES
                                ? figure_names[column]
                                : arena_printf(self->arena, err, "q%.12g",
                                               100 * strtod(axis->labels[column - FIGURES], NULL)));
    self->sheet.column_names = names;
    self->sheet.columns = columns;
    return true;
}

static bool name_rows(TrialSummary *self, Error *err) {
    Sheet *sheet = &self->sheet;
    size_t rows = 0;
    for (size_t i = 0; i < self->fields.count; i++)
        rows += self->fields.items[i].field.count;
    TRY(NEW(self->arena, sheet->rows, rows, err) && NEW(self->arena, self->field_of, rows, err));
    TRY(NEW(self->arena, self->values, rows * row_pitch(self) + 1, err));
    self->values++;
    for (size_t i = 0; i < self->fields.count; i++) {
        const Field *field = &self->fields.items[i].field;
        for (size_t k = 0; k < field->count; k++, sheet->row_count++) {
            Row *row = &sheet->rows[sheet->row_count];
            row->values = self->values + sheet->row_count * row_pitch(self);
            self->field_of[sheet->row_count] = field->name;
            TRY(row->name = field_element_name(self->arena, field, k, err));
        }
    }
    return true;
}

static bool read_result(TrialSummary *self, Error *err) {
    Reader *reader = self->reader;
    TRY(reader_get_count(reader, "trials", &self->trials, err));
    TRY(reader_get_count(reader, "antithetic", &self->antithetic, err));
    TRY(reader_get_count(reader, "target_met", &self->target_met, err));
    TRY(reader_get_text(reader, "target_fields", &self->target_fields, err));
    TRY(reader_get_text(reader, "event_fields", &self->event_fields, err));
    TRY(reader_get_text(reader, "missing_fields", &self->missing_fields, err));
    TRY(reader_get_number(reader, "target_error", &self->target_error, err));
    TRY(reader_list_arrays(reader, groups[MEAN], 0, &self->fields, err));
    if (!self->fields.count)
        return refuse(err, (Origin){0}, "the result has nothing in /mean");
    TRY(name_columns(self, err) && name_rows(self, err));
    for (size_t column = 0; column < FIGURES; column++)
        TRY(read_columns(self, groups[column], column, 1, err));
    return self->sheet.columns == FIGURES ||
           read_columns(self, "quantiles", FIGURES, self->sheet.columns - FIGURES, err);
}

static bool read_plain_errors(TrialSummary *self, Error *err) {
    TRY(trial_methods_read(self->reader, &self->methods, err));
    bool is_refined =
        self->methods.scramblings || self->methods.controls || self->methods.differenced;
    return NEW(self->arena, self->plain_errors, self->sheet.row_count, err) &&
           read_group(self, tally_group(FIGURE_STANDARD_ERROR, is_refined), 1, self->plain_errors,
                      1, err);
}

static bool read_importance(TrialSummary *self, Error *err) {
    size_t rows = self->sheet.row_count;
    double *least;
    TRY(reader_get_text(self->reader, "importance", &self->importance, err));
    if (!self->importance)
        return true;
    TRY(reader_get_number(self->reader, "effective_trials", &self->effective_trials, err));
    TRY(NEW(self->arena, least, rows, err) && NEW(self->arena, self->farthest_terms, rows, err));
    TRY(read_group(self, "minimum_term", 1, least, 1, err));
    TRY(read_group(self, "maximum_term", 1, self->farthest_terms, 1, err));
    for (size_t i = 0; i < rows; i++) {
        double mean = self->sheet.rows[i].values[MEAN];
        self->farthest_terms[i] = fmax(self->farthest_terms[i] - mean, mean - least[i]);
    }
    for (size_t i = 0, row = 0; i < self->fields.count; row += self->fields.items[i++].field.count)
        if (strcmp(self->fields.items[i].field.name, self->importance) == 0)
            self->ratios = self->sheet.rows[row].values;
    return true;
}

// A merge bounds the error of each quantile. The largest share of a quantile stands for them all.
static bool read_quantile_error(TrialSummary *self, Error *err) {
    size_t width = self->sheet.columns - FIGURES;
    StoredArrayList arrays;
    double *errors;
    TRY(reader_get_count(self->reader, "quantiles_left_out", &self->quantiles_left_out, err));
    TRY(reader_list_arrays(self->reader, "quantile_error", 0, &arrays, err));
    if (!arrays.count || !width)
        return true;
    TRY(NEW(self->arena, errors, self->sheet.row_count * width, err));
    TRY(read_group(self, "quantile_error", width, errors, width, err));
    self->quantile_error = 0;
    for (size_t i = 0; i < self->sheet.row_count * width; i++) {
        double quantile = self->sheet.rows[i / width].values[FIGURES + i % width];
        self->quantile_error = fmax(self->quantile_error, errors[i] / fabs(quantile));
    }
    return true;
}

// Only a run that an earlier release began leaves out what is not marked MISSING.
static double non_finite_trials(const TrialSummary *self, const double *values) {
    return is_among(self, values, self->missing_fields) ? 0 : values[NON_FINITE];
}

// For a number that was 0 in every trial, or a bool that was always true: the most that the chance
// of anything else can be. Otherwise 0.
static double chance_of_unseen(const TrialSummary *self, const double *values) {
    size_t units = (self->trials - (size_t)values[NON_FINITE]) / (self->antithetic ? 2 : 1);
    bool is_constant = units > 0 && values[MINIMUM] == values[MAXIMUM];
    return is_constant && (values[MAXIMUM] == 0 || is_among(self, values, self->event_fields))
               ? unseen_chance(units)
               : 0;
}

// Under importance sampling the trials say nothing of the true chance of what they never show.
static void bound_events(TrialSummary *self) {
    for (size_t i = 0; !self->importance && i < self->sheet.row_count; i++) {
        double *values = self->values + i * row_pitch(self);
        if (is_among(self, values, self->event_fields))
            values[EVENT_BOUND] = chance_of_unseen(self, values);
    }
}

// The share of the variance that the farthest trial makes, where that is alarming. It is so for
// fewer than ten events, and for tails too heavy for a standard error.
static double excessive_share(const TrialSummary *self, const double *values) {
    enum { FEWEST_TRIALS = 10000 };
    double count = (double)self->trials - values[NON_FINITE];
    double farthest = fmax(values[MAXIMUM] - values[MEAN], values[MEAN] - values[MINIMUM]);
    double share = pow(farthest / values[SD], 2) / count;
    if (self->importance) {
        farthest = self->farthest_terms[row_of(self, values)];
        double error = self->plain_errors[row_of(self, values)];
        bool counts = values != self->ratios && error > 0;
        share = counts ? fmin(pow(farthest / error / count, 2), 1) : 0;
    }
    return count >= FEWEST_TRIALS && share > 0.1 ? share : 0;
}

// An array of events that is mostly well known, such as a map of chances, always has a faint edge.
static bool is_faint_edge(const TrialSummary *self, const double *values) {
    enum { PLENTY = 1000 };
    return !self->importance && is_among(self, values, self->event_fields) && values[MEAN] < 0.5 &&
           self->field_peaks[row_of(self, values)] * (double)self->trials >= PLENTY;
}

static double share_at_edge(const TrialSummary *self, const double *values) {
    return is_faint_edge(self, values) ? excessive_share(self, values) : 0;
}

static double share_elsewhere(const TrialSummary *self, const double *values) {
    return is_faint_edge(self, values) ? 0 : excessive_share(self, values);
}

static bool find_peaks(TrialSummary *self, Error *err) {
    TRY(NEW(self->arena, self->field_peaks, self->sheet.row_count, err));
    for (size_t i = 0, first = 0; i < self->fields.count;
         first += self->fields.items[i++].field.count) {
        size_t end = first + self->fields.items[i].field.count;
        double peak = 0;
        for (size_t row = first; row < end; row++)
            peak = fmax(peak, self->sheet.rows[row].values[MEAN]);
        for (size_t row = first; row < end; row++)
            self->field_peaks[row] = peak;
    }
    return true;
}

static bool find_trouble(const TrialSummary *self,
                         double (*measure)(const TrialSummary *, const double *), Trouble *trouble,
                         Error *err) {
    size_t count = 0;
    *trouble = (Trouble){0};
    for (size_t i = 0; i < self->sheet.row_count; i++) {
        double size = measure(self, self->sheet.rows[i].values);
        count += size > 0;
        if (size > trouble->size)
            *trouble = (Trouble){size, self->sheet.rows[i].name};
    }
    return count < 2 || (trouble->rows = arena_printf(self->arena, err, "%s (and %zu more)",
                                                      trouble->rows, count - 1));
}

// Whether a row without spread has had enough trials for the target.
static bool is_bounded(const TrialSummary *self, const double *values) {
    Tally tally = {.count = self->trials - (size_t)values[NON_FINITE],
                   .minimum = values[MINIMUM],
                   .maximum = values[MAXIMUM]};
    return tally_error_for_target(&tally, self->antithetic ? 2 : 1) <= self->target_error;
}

// Of the rows that miss the target: the one with the largest error, and the first with none.
static void find_laggards(const TrialSummary *self, const Row **worst, const Row **errorless) {
    const Row *row = self->sheet.rows;
    *worst = *errorless = NULL;
    for (size_t i = 0; i < self->fields.count; i++) {
        const Field *field = &self->fields.items[i].field;
        bool is_chosen = !self->target_fields || word_among(field->name, self->target_fields);
        for (size_t k = 0; k < field->count; k++, row++) {
            double error = row->values[STANDARD_ERROR];
            if (is_chosen &&
                error > (*worst ? (*worst)->values[STANDARD_ERROR] : self->target_error))
                *worst = row;
            if (is_chosen && !(error > 0) && !*errorless && !is_bounded(self, row->values))
                *errorless = row;
        }
    }
}

static bool warn_of_missed_target(TrialSummary *self, Error *err) {
    const Row *worst, *errorless;
    find_laggards(self, &worst, &errorless);
    Text text = {.arena = self->arena};
    text_printf(&text, "the target error of %g was not reached in %" PRIu64 " trial%s",
                self->target_error, self->trials, plural(self->trials));
    if (worst)
        text_printf(&text, ". The worst is %s, with a standard error of %.3g; raise trials",
                    worst->name, worst->values[STANDARD_ERROR]);
    if (errorless && isnan(errorless->values[STANDARD_ERROR]))
        text_printf(&text, ". Too few trials give %s a value", errorless->name);
    else if (errorless)
        text_printf(&text,
                    ". The standard error of %s is 0%s, which so few trials cannot confirm; "
                    "leave it out of target_fields if it cannot vary, or else set more trials",
                    errorless->name,
                    self->antithetic && errorless->values[SD] > 0 ? " through antithetic pairing"
                                                                  : "");
    return digest_warn(self->digest, text_finish(&text, err), err);
}

// True ratios have the mean 1. Their errors are often too small, hence the wide margin.
static bool warn_of_ratios(TrialSummary *self, Error *err) {
    enum { ERRORS = 6 };
    const double *ratios = self->ratios, rounding = 1e-3;
    if (!ratios || !(fabs(ratios[MEAN] - 1) > ERRORS * ratios[STANDARD_ERROR] + rounding))
        return true;
    const char *cause =
        ratios[MEAN] > 1
            ? "Every weighted figure is too large by that factor; look for a missing constant in it"
            : "Either it lacks a constant, or the trials miss much of the true distribution, and "
              "only figures of the part that they reach are right";
    return digest_warn(self->digest,
                       arena_printf(self->arena, err,
                                    "the likelihood ratio %s has the mean %.3g, not 1. %s",
                                    self->importance, ratios[MEAN], cause),
                       err);
}

static bool find_warnings(TrialSummary *self, Error *err) {
    Arena *arena = self->arena;
    Trouble trouble;
    TRY(find_trouble(self, non_finite_trials, &trouble, err));
    if (trouble.size > 0)
        TRY(digest_warn(
            self->digest,
            arena_printf(arena, err,
                         "%s is NaN or infinite in %.0f of %" PRIu64
                         " trials%s. The estimates leave those out, which may bias them",
                         trouble.rows, trouble.size, self->trials,
                         self->antithetic ? ", counting their twins" : ""),
            err));
    TRY(find_peaks(self, err) && find_trouble(self, share_at_edge, &self->faint, err));
    TRY(find_trouble(self, share_elsewhere, &trouble, err));
    if (trouble.size > 0)
        TRY(digest_warn(
            self->digest,
            arena_printf(arena, err,
                         "one trial makes %.0f%% of the variance of %s, so its standard error is "
                         "unreliable; run more trials, or %s",
                         100 * trouble.size, trouble.rows,
                         self->importance ? "draw more of them where the likelihood ratio is large"
                                          : "weight the sampling towards the rare outcomes"),
            err));
    TRY(warn_of_ratios(self, err));
    return isnan(self->target_error) || self->target_met || warn_of_missed_target(self, err);
}

// With more than `max_rows` (unless 0), the largest fields lose their last rows.
static bool shorten(TrialSummary *self, size_t max_rows, Error *err) {
    Sheet *sheet = &self->sheet;
    if (!max_rows || sheet->row_count <= max_rows)
        return true;
    size_t *field_rows, kept = 0;
    TRY(NEW(self->arena, field_rows, self->fields.count, err));
    for (size_t i = 0; i < self->fields.count; i++)
        field_rows[i] = self->fields.items[i].field.count;
    size_t per_field = rows_per_field(field_rows, self->fields.count, max_rows);
    for (size_t i = 0, first = 0; i < self->fields.count; first += field_rows[i++])
        for (size_t k = 0; k < min_size(field_rows[i], per_field) && kept < max_rows; k++)
            sheet->rows[kept++] = sheet->rows[first + k];
    sheet->row_count = kept;
    return true;
}

// To two digits.
static double rounded_up(double bound) {
    double step = pow(10, floor(log10(bound)) - 1);
    return step * ceil(bound / step);
}

// The mean ends at about the second digit of its standard error.
static ShortText cell_text(const Row *row, size_t column) {
    double value = row->values[column];
    ShortText text;
    double bound = row->values[EVENT_BOUND];
    if (column == MEAN && bound > 0)
        snprintf(text.chars, sizeof text.chars, value > 0 ? "> 1 - %.2g" : "< %.2g",
                 rounded_up(bound));
    else if (column == STANDARD_ERROR && value == 0 && (bound > 0 || row->values[MEAN] == 0) &&
             row->values[SD] == 0)
        snprintf(text.chars, sizeof text.chars, "-");
    else if (column == STANDARD_ERROR)
        snprintf(text.chars, sizeof text.chars, value > 0 ? "%#.2g" : "%g", value);
    else if (column == NON_FINITE)
        snprintf(text.chars, sizeof text.chars, "%.0f", value);
    else
        text = estimate_text(value,
                             column == MEAN ? 30 * row->values[STANDARD_ERROR] : row->values[SD]);
    return text;
}

static void describe_weighting(const TrialSummary *self, Text *out) {
    if (self->importance)
        text_printf(out,
                    "All figures but its own are weighted by the likelihood ratio %s, which leaves "
                    "%.*f effective trials.\n",
                    self->importance, self->effective_trials < 100, self->effective_trials);
    if (self->weight && self->importance && strcmp(self->weight, self->importance) != 0)
        text_printf(out, "The histograms alone are weighted by %s as well.\n", self->weight);
    if (self->weight && !self->importance)
        text_printf(out,
                    "These figures are unweighted; only the histograms are weighted by %s. If that "
                    "is a likelihood ratio, set importance = %s.\n",
                    self->weight, self->weight);
}

static void describe_quantiles(const TrialSummary *self, Text *out) {
    if (self->quantiles_left_out)
        text_printf(out, "There are no quantiles: a merged run was too old to have a sketch.\n");
    if (self->quantile_error > 0)
        text_printf(out, "The quantiles are within %.2g%% of those of all the trials together.\n",
                    100 * rounded_up(self->quantile_error));
}

static void describe_unseen(const TrialSummary *self, Text *out) {
    if (self->unseen.size > 0 && self->importance)
        text_printf(out, "%s never varied, so its error is unknown; draw trials that reach it.\n",
                    self->unseen.rows);
    else if (self->unseen.size > 0)
        text_printf(out,
                    "%s never varied. With 95%% confidence, another value has a chance below "
                    "%.2g.\n",
                    self->unseen.rows, rounded_up(self->unseen.size));
}

static void write_footer(const TrialSummary *self, Text *out) {
    text_printf(out, "%" PRIu64 " trial%s%s", self->trials, plural(self->trials),
                self->antithetic ? " in antithetic pairs" : "");
    if (self->target_met)
        text_printf(out, ", which met the target error of %g", self->target_error);
    text_printf(out, ".\n");
    trial_methods_describe(&self->methods, out);
    describe_unseen(self, out);
    if (self->faint.size > 0)
        text_printf(out, "%s happened in fewer than ten trials, so its error is rough.\n",
                    self->faint.rows);
    describe_weighting(self, out);
    describe_quantiles(self, out);
}

static json_t *number_or_null(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *run_json(const TrialSummary *self) {
    bool has_target = !isnan(self->target_error);
    return json_pack(
        "{s{sI sb so so ss? ss? so so so}}", "run", "trials", (json_int_t)self->trials,
        "antithetic", self->antithetic != 0, "target_error", number_or_null(self->target_error),
        "target_met", has_target ? json_boolean(self->target_met) : json_null(), "importance",
        self->importance, "histogram_weight", self->weight, "effective_trials",
        number_or_null(self->effective_trials), "quantile_error",
        number_or_null(self->quantile_error), "unseen_upper_bound",
        number_or_null(self->unseen.size > 0 && !self->importance ? self->unseen.size : NAN));
}

bool digest_trial(Arena *arena, Reader *reader, size_t max_rows, Digest *digest, Error *err) {
    TrialSummary self = {.arena = arena,
                         .reader = reader,
                         .target_error = NAN,
                         .effective_trials = NAN,
                         .quantile_error = NAN,
                         .digest = digest};
    TRY(read_result(&self, err) && read_importance(&self, err) && read_quantile_error(&self, err));
    TRY(read_plain_errors(&self, err));
    TRY(read_histogram_weight(arena, reader, &self.weight, err) && find_warnings(&self, err));
    TRY(find_trouble(&self, chance_of_unseen, &self.unseen, err));
    bound_events(&self);
    digest->all_rows = self.sheet.row_count;
    TRY(shorten(&self, max_rows, err));
    digest->sheet = self.sheet;
    digest->table_columns = self.sheet.columns;
    digest->cell_text = cell_text;
    write_footer(&self, &digest->footer);
    digest->head = run_json(&self);
    return trial_methods_add_json(&self.methods, json_object_get(digest->head, "run"), err);
}
