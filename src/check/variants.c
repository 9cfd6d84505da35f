// The same few worlds in each address space and in each precision.
#include "base/log.h"
#include "check/outputs.h"
#include "check/parts.h"
#include "check/small_run.h"

enum { CPU_SECONDS = 120 };

static const char *const space_names[] = {
    [SPACE_PRIVATE] = "private", [SPACE_LOCAL] = "local", [SPACE_GLOBAL] = "global"};
static const char *const precision_names[] = {
    [PRECISION_SINGLE] = "single", [PRECISION_DOUBLE] = "double"};

// A compiler may fuse other operations in each space, and a long trial would magnify that.
static void forbid_fusing(const Model *model, const char *line, Source *source) {
    (void)model, (void)line;
    if (source->lines.count == 0)
        source_printf(source, "#pragma OPENCL FP_CONTRACT OFF\n");
}

// Both precisions draw the same random numbers here. `outputs` is filled if the run passes.
static bool run_variant(Workbench *bench, Probe *probe, Verdict *verdict, Outputs *outputs,
                        Error *err) {
    probe->annotate = forbid_fusing;
    probe->options = "-DSIMRUN_DRAWS_AS_SINGLE";
    probe->cpu_seconds = CPU_SECONDS;
    TRY(probe_run(bench, probe, verdict, err));
    return verdict->ending != PROBE_PASSED ||
           outputs_read(bench->arena, probe->job.config.output.file, outputs, err);
}

static bool run_in_space(Workbench *bench, AddressSpace space, Verdict *verdict, Outputs *outputs,
                         Error *err) {
    Probe probe;
    TRY(small_run(bench, bench->job, EXTENT_BRIEF, "variant.h5", &probe, err));
    small_run_place(&probe.job, space);
    TRY(run_variant(bench, &probe, verdict, outputs, err));
    bool does_not_fit = verdict->ending == PROBE_NOT_PLANNED && space != SPACE_GLOBAL &&
                        verdict->error.status == STATUS_BAD_INPUT;
    if (does_not_fit || verdict_require(verdict, err))
        return true;
    error_append(err, "\nThis was with shared = %s", space_names[space]);
    if (verdict->ending == PROBE_NOT_BUILT)
        error_append(err, ". A helper must take a pointer into a `shared` struct as `shared` too");
    return false;
}

// Rounding may still tip a decision in the odd world.
static bool check_same(Workbench *bench, const Outputs *outputs, AddressSpace first,
                       AddressSpace second, Error *err) {
    Difference worst;
    TRY(outputs_compare(bench->arena, &outputs[first], &outputs[second], &worst, err));
    return worst.differing <= worst.worlds / 4 ||
           refuse(err, (Origin){.file = bench->job->config.model.file},
                  "%s is %.6g with shared = %s, but %.6g with shared = %s, and differs in %zu of "
                  "%zu worlds; look for an overrun, a race, or a variable that is read before it "
                  "is set",
                  worst.name, worst.first, space_names[first], worst.second, space_names[second],
                  worst.differing, worst.worlds);
}

bool check_spaces(Workbench *bench, Error *err) {
    if (bench->job->model.kind == KIND_TRIAL)
        return workbench_pass_over(
            bench, "Address spaces: none to compare, since a trial model shares nothing\n");
    Outputs outputs[SPACE_GLOBAL + 1];
    AddressSpace first = SPACE_AUTO;
    fputs("Address spaces:\n", bench->out);
    for (AddressSpace space = SPACE_PRIVATE; space <= SPACE_GLOBAL; space++) {
        Verdict verdict;
        TRY(run_in_space(bench, space, &verdict, &outputs[space], err));
        if (verdict.ending != PROBE_PASSED) {
            fprintf(bench->out, "  %s: cannot hold this model\n", space_names[space]);
        } else if (first == SPACE_AUTO) {
            first = space;
            fprintf(bench->out, "  %s: runs\n", space_names[space]);
        } else {
            TRY(check_same(bench, outputs, first, space, err));
            fprintf(bench->out, "  %s: agrees with %s\n", space_names[space], space_names[first]);
        }
    }
    return true;
}

// In global memory, which holds any model in either precision. Its program is in the driver's
// cache by now.
static bool run_in_precision(Workbench *bench, const Job *job, Verdict *verdict, Outputs *outputs,
                             Error *err) {
    Probe probe;
    TRY(small_run(bench, job, EXTENT_BRIEF, "variant.h5", &probe, err));
    small_run_place(&probe.job, SPACE_GLOBAL);
    return run_variant(bench, &probe, verdict, outputs, err);
}

// Only the author can tell lost digits from chaos, or from a value that should be 0, so this warns.
static bool compare_precisions(Workbench *bench, const Outputs *outputs, Error *err) {
    const Config *config = &bench->job->config;
    Difference worst;
    TRY(outputs_compare(bench->arena, &outputs[PRECISION_DOUBLE], &outputs[PRECISION_SINGLE],
                        &worst, err));
    if (worst.differing <= worst.worlds / 2) {
        fputs("Precision: single agrees with double\n", bench->out);
        return true;
    }
    fprintf(
        bench->out,
        "Precision: %s is %.6g in single but %.6g in double, and differs in %zu of %zu worlds\n",
        worst.name, worst.second, worst.first, worst.differing, worst.worlds);
    fflush(bench->out);
    if (config->device.precision == PRECISION_SINGLE && !bench->job->precision.is_auto)
        log_warning((Origin){.file = config->model.file},
                    "single precision changes %s; unless the model is chaotic or that value is "
                    "only rounding, leave [device] precision at auto",
                    worst.name);
    return true;
}

bool check_precision(Workbench *bench, Error *err) {
    Precision own = bench->job->config.device.precision;
    Precision other = own == PRECISION_SINGLE ? PRECISION_DOUBLE : PRECISION_SINGLE;
    Outputs outputs[PRECISION_DOUBLE + 1];
    Verdict verdict;
    TRY(run_in_precision(bench, bench->job, &verdict, &outputs[own], err));
    TRY(verdict_require(&verdict, err));

    const Job *job = workbench_job(bench, other);
    TRY(!job || run_in_precision(bench, job, &verdict, &outputs[other], err));
    if (job && verdict.ending == PROBE_PASSED)
        return compare_precisions(bench, outputs, err);
    return workbench_pass_over(bench, "Precision: not compared, since in %s %s%s\n",
                               precision_names[other],
                               job ? "the run fails: " : "the model or its data are refused",
                               job ? verdict.error.message : "");
}
