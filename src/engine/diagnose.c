#include "engine/diagnose.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "diagnostics/verdict.h"

// The job keeps the figures only, and in the same memory at every look.
static bool keep_figures(Job *job, const Analysis *analysis, Error *err) {
    size_t count = analysis->quantity_count;
    if (!job->analysis)
        TRY(NEW(job->arena, job->analysis, 1, err) &&
            NEW(job->arena, job->analysis->quantities, count, err));
    job->analysis->quantity_count = count;
    for (size_t i = 0; i < count; i++) {
        job->analysis->quantities[i] = analysis->quantities[i];
        job->analysis->quantities[i].field = NULL;
    }
    return true;
}

bool job_measure_draws(Job *job, Arena *scratch, size_t chains_per_superchain, Goal goal,
                       Analysis *analysis, Error *err) {
    Reader *reader = NULL;
    bool ok = reader_open_result(scratch, job->result, &reader, err) &&
              analysis_open(scratch, reader, analysis, err);
    analysis->shape.chains_per_superchain = chains_per_superchain;
    if (goal.ess > 0 && job->analysis)
        goal_name_suspects(&goal, job->analysis);
    analysis->goal = goal;
    ok = ok && analysis_measure(analysis, available_threads(), NULL, err) &&
         keep_figures(job, analysis, err);
    reader_close(reader);
    return ok;
}

static bool judge(Job *job, Arena *scratch, Reader *reader, Error *err) {
    Analysis analysis;
    Diagnosis diagnosis;
    TRY(analysis_open(scratch, reader, &analysis, err));
    if (analysis.is_search || analysis.quantity_count == 0)
        return true;
    analysis.is_chain = job->model.kind == KIND_CHAIN; // which the result does not say yet
    TRY(analysis_measure(&analysis, available_threads(), job->analysis, err));
    TRY(keep_figures(job, &analysis, err) && diagnose(scratch, &analysis, &diagnosis, err));
    return result_set_count(job->result, "converged", diagnosis.convergence == CONVERGED, err);
}

bool job_judge(Job *job, Error *err) {
    if (!cluster_is_root() || job_has_many_fits(job) ||
        (job->model.kind != KIND_POSTERIOR && job->model.kind != KIND_CHAIN))
        return true;
    double start = clock_seconds();
    Arena scratch = {0};
    Reader *reader = NULL;
    bool ok = reader_open_result(&scratch, job->result, &reader, err) &&
              judge(job, &scratch, reader, err);
    reader_close(reader);
    arena_free(&scratch);
    job->seconds.diagnostics += clock_seconds() - start;
    return ok;
}
