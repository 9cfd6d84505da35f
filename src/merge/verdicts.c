#include "merge/verdicts.h"

#include "base/parallel.h"
#include "diagnostics/verdict.h"
#include "store/stacked_array.h"

static bool judge_draws(Arena *scratch, Reader *reader, Value *converged, Error *err) {
    Analysis analysis;
    Diagnosis diagnosis;
    TRY(analysis_open(scratch, reader, &analysis, err));
    if (analysis.is_search || analysis.quantity_count == 0)
        return true;
    TRY(analysis_measure(&analysis, available_threads(), NULL, err));
    TRY(diagnose(scratch, &analysis, &diagnosis, err));
    *converged = (Value){VALUE_COUNT, .count = diagnosis.convergence == CONVERGED};
    return true;
}

// Runs that have each converged may still disagree, so a pool is judged anew.
static bool judge_layer(const Runs *runs, size_t layer, const Result *result, Value *converged,
                        Error *err) {
    if (runs_in_layer(runs, layer) == 1)
        *converged = attribute_named(&runs_of_layer(runs, layer)->attributes, "converged");
    if (converged->type || runs_in_layer(runs, layer) == 0)
        return true;
    Arena scratch = {0};
    Reader *reader = NULL;
    bool ok = reader_open_result(&scratch, result, &reader, err);
    if (ok)
        reader_select(reader, layer);
    ok = ok && judge_draws(&scratch, reader, converged, err);
    reader_close(reader);
    arena_free(&scratch);
    return ok;
}

bool write_verdicts(Arena *arena, const Runs *runs, Result *result, Error *err) {
    if (runs->kind != KIND_POSTERIOR && runs->kind != KIND_CHAIN)
        return true;
    Value *layers;
    size_t judged = 0, converged = 0;
    TRY(NEW(arena, layers, runs_layers(runs), err));
    for (size_t layer = 0; layer < runs_layers(runs); layer++) {
        TRY(judge_layer(runs, layer, result, &layers[layer], err));
        judged += layers[layer].type != VALUE_NONE;
        converged += layers[layer].count;
    }
    if (judged == 0)
        return true;
    TRY(runs->stack.rank == 0 ||
        stacked_put_table(result, STACK_GROUP, &runs->stack, "converged", layers, err));
    return result_set_count(result, "converged", converged == judged, err);
}
