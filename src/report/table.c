// The summary for people to read.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "report/rows.h"
#include "stats/convergence.h"

// Rounds to a place that shows `scale` as a number from 300 to 2999. Scales near 1 are common,
// and so do not straddle a change of place.
static ShortText estimate_text(double value, double scale) {
    ShortText text;
    if (!(scale > 0) || isinf(scale)) {
        snprintf(text.chars, sizeof text.chars, "%.7g", value);
        return text;
    }
    int last_place = (int)floor(log10(scale / 3)) - 2;
    if (fabs(value) < pow(10, last_place) / 2)
        value = 0; // not -0.000
    int first_place = (int)floor(log10(fmax(fabs(value), scale)));
    int digits = first_place - last_place < 16 ? first_place - last_place : 16;
    if (first_place < -4 || last_place > 4 || digits == 16)
        snprintf(text.chars, sizeof text.chars, "%.*e", digits, value);
    else
        snprintf(text.chars, sizeof text.chars, "%.*f", last_place < 0 ? -last_place : 0, value);
    return text;
}

// A row's estimates share a last decimal place, set by the spread of its draws.
static ShortText cell_text(const Row *row, Column column) {
    double value = row->values[column];
    ShortText text = {"-"};
    if (isnan(value))
        return text;
    if (column == COLUMN_MCSE_MEAN)
        snprintf(text.chars, sizeof text.chars, "%#.2g", value);
    else if (column == COLUMN_ESS_BULK || column == COLUMN_ESS_TAIL)
        snprintf(text.chars, sizeof text.chars, "%.0f", value);
    else if (column == COLUMN_RHAT || column == COLUMN_NESTED_RHAT)
        snprintf(text.chars, sizeof text.chars, value < 1000 ? "%.3f" : "%.3g", value);
    else {
        // Heavy tails inflate the sd far beyond the quantiles.
        double width = row->values[COLUMN_Q95] - row->values[COLUMN_Q5],
               sd = row->values[COLUMN_SD];
        bool is_quantile = column != COLUMN_MEAN && column != COLUMN_SD;
        text = estimate_text(value, is_quantile && width > 0 ? fmin(sd, width) : sd);
    }
    return text;
}

// In characters of UTF-8.
static int text_width(const char *text) {
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xC0) != 0x80;
    return width;
}

static void print_rows(const Summary *summary, FILE *out) {
    Column columns = has_superchains(summary->analysis->shape) ? COLUMNS : COLUMN_NESTED_RHAT;
    size_t name_width = 0, widths[COLUMNS];
    for (Column column = 0; column < columns; column++)
        widths[column] = strlen(column_names[column]);
    for (size_t i = 0; i < summary->row_count; i++) {
        const Row *row = &summary->rows[i];
        name_width = max_size(name_width, (size_t)text_width(row->name));
        for (Column column = 0; column < columns; column++)
            widths[column] = max_size(widths[column], strlen(cell_text(row, column).chars));
    }
    fprintf(out, "%*s", (int)name_width, "");
    for (Column column = 0; column < columns; column++)
        fprintf(out, "  %*s", (int)widths[column], column_names[column]);
    fputc('\n', out);
    for (size_t i = 0; i < summary->row_count; i++) {
        const Row *row = &summary->rows[i];
        fprintf(out, "%s%*s", row->name, (int)name_width - text_width(row->name), "");
        for (Column column = 0; column < columns; column++)
            fprintf(out, "  %*s", (int)widths[column], cell_text(row, column).chars);
        fputc('\n', out);
    }
}

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static void print_subset(const Analysis *analysis, FILE *out) {
    DrawRange subset = analysis->subset;
    fputs("Quantiles, ESS and R-hat use ", out);
    if (subset.draws < analysis->shape.draws)
        fprintf(out, "the last %zu draws of ", subset.draws);
    if (subset.chain_stride > 1)
        fprintf(out, "one chain in %zu (%zu chains)", subset.chain_stride, subset.chains);
    else
        fputs("each chain", out);
    fputs("; ESS is scaled to the whole run.\n", out);
}

static bool has_excused_rhat(const Summary *summary) {
    if (!is_judged_by_superchains(summary->analysis->shape))
        return false;
    for (size_t i = 0; i < summary->row_count; i++)
        if (summary->rows[i].values[COLUMN_RHAT] > RHAT_LIMIT)
            return true;
    return false;
}

static void print_footer(const Summary *summary, FILE *out) {
    const Analysis *analysis = summary->analysis;
    RunShape shape = analysis->shape;
    size_t left_out = analysis->quantity_count - summary->row_count;
    if (left_out)
        fprintf(out, "... and %zu more; `simrun summary` lists them all\n", left_out);
    fprintf(out, "\n%zu chain%s of %zu draw%s", shape.chains, plural(shape.chains), shape.draws,
            plural(shape.draws));
    if (has_superchains(shape))
        fprintf(out, ", in superchains of %zu", shape.chains_per_superchain);
    fprintf(out, "; %" PRIu64 " divergence%s.\n", analysis->counts.divergences,
            plural(analysis->counts.divergences));
    if (!uses_all_draws(analysis))
        print_subset(analysis, out);
    if (has_excused_rhat(summary))
        fputs("Short chains have R-hat above 1.01 even once converged, so the warnings go by "
              "nested R-hat.\n",
              out);
}

void print_table(const Summary *summary, FILE *out) {
    print_rows(summary, out);
    print_footer(summary, out);
}
