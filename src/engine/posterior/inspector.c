#include "engine/posterior/inspector.h"

#include "base/numbers.h"
#include "engine/group_limit.h"
#include "engine/posterior/points.h"

enum { FIELDS_SHOWN = 12, VALUES_SHOWN = 4 };

static size_t params_bytes(const Job *job) {
    return model_struct(&job->model, "Params")->bytes;
}

static bool lay_out_and_build(Job *job, void *context, Error *err) {
    Inspector *inspector = context;
    Plan *own = &inspector->chains.plan;
    TRY(plan_layout(job, own, 1, err));

    Source source;
    TRY(plan_write_model(job, own, own->move->uses_gradient, &source, err));
    plan_write_macros(job, own, &source);
    source_include(&source, "engine/posterior/driver/inspect.cl");
    BufferRequest params = {&inspector->params, (double)(own->chains * params_bytes(job)),
                            "parameters"};
    return chains_open(&inspector->chains, &source,
                       (ChainsExtras){.others = &params, .other_count = 1}, err);
}

bool inspector_open(Job *job, const Plan *plan, size_t points, Inspector *inspector, Error *err) {
    *inspector =
        (Inspector){.chains = {.job = job, .plan = *plan, .share = {0, points, points, 1}}};
    Plan *own = &inspector->chains.plan;
    own->chains = points;
    own->uses_tensor_cores = own->by_group = own->in_packs = false;
    own->scratch_rows = SIMRUN_FOUND_GRADIENT + plan->space.dimension;
    TRY(job_fit_groups(job, lay_out_and_build, inspector, err));
    return program_kernel(inspector->chains.program, "simrun_inspect", &inspector->kernel, err);
}

bool inspector_evaluate(Inspector *inspector, const double *positions, Error *err) {
    Chains *chains = &inspector->chains;
    return points_write(chains, positions, err) &&
           chains_launch(chains, inspector->kernel, inspector->params, err);
}

bool inspector_finding(Inspector *inspector, Arena *arena, size_t point, Finding *finding,
                       Error *err) {
    Chains *chains = &inspector->chains;
    size_t rows = chains->plan.scratch_rows, bytes = params_bytes(chains->job);
    double *found;
    void *params = arena_alloc(arena, bytes, 1, err);
    TRY(params && NEW(arena, found, rows, err));
    TRY(chains_read_rows(chains, chains->scratch, rows, point, rows, found, err));
    TRY(buffer_read(inspector->params, point * bytes, bytes, params, err));
    *finding = (Finding){
        .log_density = found[SIMRUN_FOUND_LOG_DENSITY] + found[SIMRUN_FOUND_LOG_DENSITY_LOW],
        .plain_density = found[SIMRUN_FOUND_PLAIN_DENSITY],
        .log_prior = found[SIMRUN_FOUND_LOG_PRIOR],
        .bad_observation = (int)found[SIMRUN_FOUND_BAD_OBSERVATION],
        .bad_term = found[SIMRUN_FOUND_BAD_TERM],
        .gradient = chains->plan.move->uses_gradient ? found + SIMRUN_FOUND_GRADIENT : NULL,
        .params = params};
    return true;
}

bool inspect_chain(Chains *chains, size_t chain, Finding *finding, Error *err) {
    Job *job = chains->job;
    size_t dimension = chains->plan.space.dimension;
    double *position;
    TRY(NEW(job->arena, position, dimension, err));
    TRY(chains_read_rows(chains, chains->states, 2 * dimension, chain, dimension, position, err));
    Inspector inspector;
    TRY(inspector_open(job, &chains->plan, 1, &inspector, err));
    inspector.chains.launch.beta = chains->launch.beta;
    TRY(inspector_evaluate(&inspector, position, err));
    return inspector_finding(&inspector, job->arena, 0, finding, err);
}

void describe_params(const Model *model, const void *params, Error *err) {
    const Layout *layout = model_struct(model, "Params");
    for (size_t i = 0; i < min_size(layout->fields.count, FIELDS_SHOWN); i++) {
        const Field *field = &layout->fields.items[i];
        error_append(err, "%s%s = %s", i ? ", " : "", field->name, field->rank ? "(" : "");
        for (size_t k = 0; k < min_size(field->count, VALUES_SHOWN); k++)
            error_append(err, "%s%.6g", k ? ", " : "",
                         scalar_load(field->type, (const char *)params + field_offset(field, k)));
        error_append(err, "%s%s", field->count > VALUES_SHOWN ? ", ..." : "",
                     field->rank ? ")" : "");
    }
    if (layout->fields.count > FIELDS_SHOWN)
        error_append(err, ", ...");
}
