#include "engine/trial/datasets.h"

bool datasets_declare(const Batch *batch, const char *group, const char *suffix, const Axis *last,
                      Datasets *datasets, Error *err) {
    Job *job = batch->job;
    const Layout *outcome = batch->plan.outcome;
    *datasets = (Datasets){.outcome = outcome, .width = last ? last->length : 1};
    TRY(NEW(job->arena, datasets->variables, outcome->fields.count, err));
    for (size_t i = 0; i < outcome->fields.count; i++) {
        Field field = outcome->fields.items[i];
        field.type = SCALAR_DOUBLE;
        if (last)
            field.axes[field.rank++] = *last;
        TRY(field.name = arena_printf(job->arena, err, "%s%s", field.name, suffix));
        TRY(result_add(job->result, group, NULL, &field, &datasets->variables[i], err));
    }
    return true;
}

bool datasets_write(const Datasets *datasets, const double *values, Error *err) {
    for (size_t i = 0; i < datasets->outcome->fields.count; i++) {
        TRY(result_write(datasets->variables[i], 0, 1, values, err));
        values += datasets->outcome->fields.items[i].count * datasets->width;
    }
    return true;
}
