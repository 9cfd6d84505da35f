#include "engine/posterior/failed_solves.h"

#include "engine/fault.h"
#include "passes/bounds/bounds.h"
#include "simrun/ode/outcome.h"

static size_t offset_of(bool while_sampling) {
    return offsetof(simrun_chain_fault, failed_solves) + while_sampling * sizeof(uint32_t);
}

// Of all ranks.
static bool read_failure(Chains *chains, bool while_sampling, uint32_t *failure, Error *err) {
    TRY(buffer_read(chains->report, offset_of(while_sampling), sizeof *failure, failure, err));
    double greatest = *failure;
    TRY(cluster_maximum(&greatest, 1, err));
    *failure = (uint32_t)greatest;
    return true;
}

bool failed_solves_keep(Chains *chains, Snapshot *snapshot, Error *err) {
    uint32_t failure;
    bool has = model_solves(&chains->job->model);
    TRY(!has || snapshot_has(snapshot, "failed_solves", &has, err));
    if (!has)
        return true;
    TRY(snapshot->is_loading || read_failure(chains, true, &failure, err));
    TRY(KEEP(snapshot, "failed_solves", failure, err));
    return !snapshot->is_loading ||
           buffer_write(chains->report, offset_of(true), sizeof failure, &failure, err);
}

const char *failed_solves_name(Chains *chains, bool while_sampling, Error *err) {
    const Job *job = chains->job;
    uint32_t failure;
    if (!model_solves(&job->model))
        return "";
    if (!read_failure(chains, while_sampling, &failure, err))
        return NULL;
    size_t check = failure / SIMRUN_ODE_OUTCOMES;
    if (check == 0 || check > model_check_count(&job->model))
        return "";
    Origin origin = model_check_origin(&job->model, check - 1);
    return arena_printf(job->arena, err, "%s:%d: %s", origin.file, origin.line,
                        failed_solve_text((int)(failure % SIMRUN_ODE_OUTCOMES)));
}

bool failed_solves_describe(Chains *chains, Error *err) {
    if (!model_solves(&chains->job->model))
        return true;
    const char *line = failed_solves_name(chains, true, err);
    return line && result_set_text(chains->job->result, "failed_solves", line, err);
}

bool failed_solves_append(Chains *chains, Error *err) {
    const char *line = failed_solves_name(chains, false, err);
    if (line && *line)
        error_append(err, "\nAt %s", line);
    return line;
}
