#include "report/kinds.h"
#include "report/parallel.h"
#include "report/rows.h"
#include "report/warnings.h"

bool summarise_posterior(Arena *arena, Reader *reader, SummaryOptions options, FILE *out,
                         Error *err) {
    Analysis analysis;
    Summary summary = {.analysis = &analysis};
    TRY(analyse_posterior(arena, reader, available_threads(), &analysis, err));
    TRY(find_warnings(arena, &analysis, &summary.warnings, err));
    TRY(choose_rows(arena, options.max_rows, &summary, err));
    if (options.format == SUMMARY_TABLE)
        TRY(print_table(arena, &summary, out, err));
    else if (options.format == SUMMARY_CSV)
        sheet_print_csv(&summary.sheet, out);
    else
        TRY(print_json(&summary, out, err));
    return summary_finish(&summary.warnings, out, err);
}
