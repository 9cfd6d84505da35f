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
    for (size_t i = 0; i < summary->sheet.row_count; i++)
        if (summary->sheet.rows[i].values[COLUMN_RHAT] > RHAT_LIMIT)
            return true;
    return false;
}

static void print_footer(const Summary *summary, FILE *out) {
    const Analysis *analysis = summary->analysis;
    RunShape shape = analysis->shape;
    print_rows_left_out(analysis->quantity_count - summary->sheet.row_count, out);
    fprintf(out, "\n%zu chain%s of %zu draw%s", shape.chains, plural(shape.chains), shape.draws,
            plural(shape.draws));
    if (has_superchains(shape))
        fprintf(out, ", in superchains of %zu", shape.chains_per_superchain);
    if (*analysis->sampler)
        fprintf(out, "; %" PRIu64 " divergence%s", analysis->counts.divergences,
                plural(analysis->counts.divergences));
    fputs(".\n", out);
    if (isfinite(analysis->log_evidence))
        fprintf(out, "Log marginal likelihood: %.3f\n", analysis->log_evidence);
    if (!uses_all_draws(analysis))
        print_subset(analysis, out);
    if (has_excused_rhat(summary))
        fputs("Short chains have R-hat above 1.01 even once converged, so the warnings go by "
              "nested R-hat.\n",
              out);
}

bool print_table(Arena *arena, const Summary *summary, FILE *out, Error *err) {
    Sheet sheet = summary->sheet;
    sheet.columns = has_superchains(summary->analysis->shape) ? COLUMNS : COLUMN_NESTED_RHAT;
    TRY(sheet_print_table(arena, &sheet, cell_text, out, err));
    print_footer(summary, out);
    return true;
}
