#include "engine/posterior/pointwise.h"

#include <math.h>
#include <string.h>

#include "base/log.h"
#include "engine/precision/densities.h"

// A term that is exactly 0 at so many unrelated points is taken to be 0 everywhere.
enum { PROBES = 4 };

static bool has_row_for_each_term(const Model *model, const Field *field) {
    const Size *size = model_observed_size(model);
    return field->rank > 0 && (size ? strcmp(field->axes[0].name, size->name) == 0
                                    : field->axes[0].length == model->observations);
}

// NULL unless there is just one.
static const Field *observed_field(const Model *model) {
    const Layout *data = model_struct(model, "Data");
    const Field *found = NULL;
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++) {
        if (!model_observes(model, field) || !has_row_for_each_term(model, field))
            continue;
        if (found)
            return NULL;
        found = field;
    }
    return found;
}

Field pointwise_field(const Job *job) {
    const Model *model = &job->model;
    const Size *size = model_observed_size(model);
    const Field *observed = observed_field(model);
    Field field = {.name = "observations",
                   .type = model->real,
                   .rank = 1,
                   .axes = {{.name = "observations_dim_0", .length = model->observations}},
                   .count = model->observations};
    if (job->config.output.pointwise == POINTWISE_ALL)
        return field;
    if (observed) {
        field.name = observed->name;
        field.axes[0] = observed->axes[0];
    } else if (size) {
        field.axes[0].name = size->name;
        field.axes[0].labels = size->labels;
    }
    return field;
}

static bool flag_gaps(const Job *job, bool *flags) {
    const Model *model = &job->model;
    const Layout *data = model_struct(model, "Data");
    bool has_any = false;
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++) {
        bool has_rows = field->rank > 0 && field->axes[0].length == model->observations;
        for (size_t i = 0; field->marks.missing && i < field->count; i++) {
            if (!field_lacks(field,
                             scalar_load(field->type, job->unprepared + field_offset(field, i))))
                continue;
            has_any = true;
            // Without a row for each term, the gap may be in any of them.
            if (!has_rows)
                return memset(flags, true, model->observations);
            flags[i / (field->count / model->observations)] = true;
        }
    }
    return has_any;
}

static bool unflag_terms(const Job *job, const Plan *plan, Arena *scratch, bool *flags,
                         Error *err) {
    HostDensity density;
    double *position, term;
    TRY(NEW(scratch, position, plan->space.dimension, err) &&
        density_open(job, scratch, &plan->space, (Rounded){0}, true, &density, err));
    for (size_t probe = 1; probe <= PROBES; probe++) {
        for (size_t k = 0; k < plan->space.dimension; k++)
            position[k] = sin((double)(probe * (k + 2))) / (double)(probe * probe);
        TRY(density_move(&density, position, &term, err));
        for (size_t i = 0; i < job->model.observations; i++) {
            TRY(!flags[i] || density_observe(&density, i, &term, err));
            flags[i] = flags[i] && term == 0;
        }
    }
    return true;
}

bool pointwise_find_missing(const Job *job, const Plan *plan, const bool **missing, Error *err) {
    bool *flags;
    *missing = NULL;
    TRY(NEW(job->arena, flags, job->model.observations, err));
    if (job->config.output.pointwise == POINTWISE_ALL || !flag_gaps(job, flags))
        return true;
    Arena scratch = {0};
    bool is_known = unflag_terms(job, plan, &scratch, flags, err);
    arena_free(&scratch);
    if (!is_known && is_inconclusive(err))
        log_warning((Origin){.file = job->config.model.file},
                    "the host cannot run this model, so /log_likelihood keeps a term for every "
                    "missing observation");
    if (is_known && memchr(flags, true, job->model.observations))
        *missing = flags;
    return is_known || is_inconclusive(err);
}
