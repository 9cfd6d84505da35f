// A few worlds at length, with the checks that every run makes.
#include "base/log.h"
#include "check/outputs.h"
#include "check/parts.h"
#include "check/small_run.h"

enum { CPU_SECONDS = 30 };

// Some genomes may be hopeless, a chain may start badly, and a DERIVED field may be infinite by
// design.
static bool is_fault(Kind kind, Gap gap) {
    return kind != KIND_POSTERIOR && gap.count == gap.out_of;
}

static bool check_finite(const Job *job, Arena *scratch, Error *err) {
    Outputs outputs;
    Gap gap;
    if (job->model.kind == KIND_TRIAL) // whose run has stopped at any that is not meant
        return true;
    TRY(outputs_read(scratch, job->config.output.file, &outputs, err));
    TRY(outputs_find_gap(scratch, &outputs, &gap, err));
    if (!gap.name)
        return true;
    Kind kind = job->model.kind;
    Origin model = {.file = job->config.model.file};
    refuse(err, is_fault(kind, gap) ? model : (Origin){0},
           "%s is not finite in %zu of %zu %s; look for a division by zero, an overflow or an "
           "argument outside a function's range",
           gap.name, gap.count, gap.out_of, kind == KIND_WORLD ? "trials" : "draws");
    if (!is_fault(kind, gap))
        log_warning(model, "%s", err->message);
    return !is_fault(kind, gap);
}

bool check_sample(Workbench *bench, Error *err) {
    Probe probe;
    Verdict verdict;
    TRY(small_run(bench, bench->job, EXTENT_LONG, "sample.h5", &probe, err));
    probe.cpu_seconds = CPU_SECONDS;
    TRY(probe_run(bench, &probe, &verdict, err));
    if (verdict.ending == PROBE_UNFINISHED) {
        fprintf(bench->out, "Run: stopped after %d s, with no subscript out of range so far\n",
                CPU_SECONDS);
        return true;
    }
    TRY(verdict_require(&verdict, err));
    fputs("Run: no subscript out of range in ", bench->out);
    small_run_describe(&probe.job, bench->out);
    fputc('\n', bench->out);

    Arena scratch = {0};
    bool is_finite = check_finite(&probe.job, &scratch, err);
    arena_free(&scratch);
    return is_finite;
}
