#include "engine/diagnose.h"

#include "diagnostics/parallel.h"

// The job keeps the figures only, and in the same memory at every look.
static bool keep_figures(Job *job, const Analysis *analysis, Error *err) {
    size_t count = analysis->quantity_count;
    if (!job->analysis)
        TRY(NEW(job->arena, job->analysis, 1, err) &&
            NEW(job->arena, job->analysis->quantities, count, err));
    job->analysis->shape = analysis->shape;
    job->analysis->quantity_count = count;
    for (size_t i = 0; i < count; i++) {
        job->analysis->quantities[i] = analysis->quantities[i];
        job->analysis->quantities[i].field = NULL;
    }
    return true;
}

bool job_measure_draws(Job *job, size_t chains_per_superchain, Error *err) {
    Arena scratch = {0};
    Reader *reader = NULL;
    Analysis analysis;
    bool ok = reader_open_result(&scratch, job->result, &reader, err) &&
              analysis_open(&scratch, reader, &analysis, err);
    analysis.shape.chains_per_superchain = chains_per_superchain;
    ok = ok && analysis_measure(&analysis, available_threads(), NULL, err) &&
         keep_figures(job, &analysis, err);
    reader_close(reader);
    arena_free(&scratch);
    return ok;
}
