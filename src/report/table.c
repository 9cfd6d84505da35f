// The summary for people to read.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "report/rows.h"

// A row's estimates share a last decimal place, set by the spread of its draws.
static ShortText cell_text(const Row *row, size_t column) {
    double value = row->values[column];
    ShortText text;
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
        if (is_quantile && row->values[COLUMN_Q5] > 0 && strtod(text.chars, NULL) == 0)
            snprintf(text.chars, sizeof text.chars, "%.1e", value); // it is positive, however small
    }
    return text;
}

static void write_omissions(const Analysis *analysis, Text *out) {
    size_t fixed = 0, missing = 0;
    for (size_t i = 0; i < analysis->quantity_count; i++) {
        fixed += analysis->quantities[i].is_fixed;
        missing += analysis->quantities[i].missing;
    }
    if (fixed)
        text_printf(out, "Left out: %zu constant element%s.\n", fixed, plural(fixed));
    if (missing)
        text_printf(out, "Left out: %zu missing prediction%s.\n", missing, plural(missing));
}

static void write_footer(const Digest *digest, Text *out) {
    const Analysis *analysis = digest->analysis;
    RunShape shape = analysis->shape;
    text_printf(out, "%zu chain%s of %zu draw%s", shape.chains, plural(shape.chains), shape.draws,
                plural(shape.draws));
    if (has_superchains(shape))
        text_printf(out, ", in superchains of %zu", shape.chains_per_superchain);
    if (*analysis->sampler)
        text_printf(out, "; %" PRIu64 " divergence%s", analysis->counts.divergences,
                    plural(analysis->counts.divergences));
    text_printf(out, ".\n");
    if (isfinite(analysis->log_evidence))
        text_printf(out, "Log marginal likelihood: %.3f\n", analysis->log_evidence);
    write_omissions(analysis, out);
}

void describe_draws(Digest *digest) {
    digest->cell_text = cell_text;
    digest->table_columns = has_superchains(digest->analysis->shape) ? COLUMNS : COLUMN_NESTED_RHAT;
    write_footer(digest, &digest->footer);
}
