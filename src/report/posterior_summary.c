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
        print_table(&summary, out);
    else if (options.format == SUMMARY_CSV)
        print_csv(&summary, out);
    else
        TRY(print_json(&summary, out, err));
    return summary_finish(&summary.warnings, out, err);
}
