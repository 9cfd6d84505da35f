// The summary for people to read.
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "report/rows.h"
#include "stats/convergence.h"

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
    }
    return text;
}

static bool has_excused_rhat(const Digest *digest) {
    if (!is_judged_by_superchains(digest->analysis->shape))
        return false;
    for (size_t i = 0; i < digest->sheet.row_count; i++)
        if (digest->sheet.rows[i].values[COLUMN_RHAT] > RHAT_LIMIT)
            return true;
    return false;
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
    if (has_excused_rhat(digest))
        text_printf(out,
                    "Short chains have R-hat above 1.01 even once converged, so the warnings go by "
                    "nested R-hat.\n");
}

void describe_draws(Digest *digest) {
    digest->cell_text = cell_text;
    digest->table_columns = has_superchains(digest->analysis->shape) ? COLUMNS : COLUMN_NESTED_RHAT;
    write_footer(digest, &digest->footer);
}
