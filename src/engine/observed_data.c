#include "engine/observed_data.h"

static bool put_field(const Job *job, const Field *field, Arena *scratch, Error *err) {
    const RowChoice *rows = &job->observed_rows;
    Field left = row_choice_field(rows, field);
    char *whole = arena_alloc(scratch, field->count, 2 * scalar_size(field->type), err),
         *values = whole;
    Variable *variable;
    TRY(whole && result_add(job->result, "observed_data", NULL, &left, &variable, err));
    field_gather(field, job->data, whole);
    if (row_choice_cuts(rows, field))
        row_choice_copy(rows, field, 1, whole, values += field->count * scalar_size(field->type));
    return result_write(variable, 0, 1, values, err);
}

bool observed_data_put(const Job *job, Error *err) {
    const Layout *data = model_struct(&job->model, "Data");
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++) {
        Arena scratch = {0};
        bool ok = !model_observes(&job->model, field) || put_field(job, field, &scratch, err);
        arena_free(&scratch);
        TRY(ok);
    }
    return true;
}
