// `prepare` is run on the host, with the last row of a field moved far up and far down. That may
// change what is derived for the last rows, as a difference or a running sum would, and no more.
#include "engine/posterior/pooled_rows.h"

#include <math.h>
#include <string.h>

#include "base/log.h"
#include "engine/precision/replica.h"

enum { LAST_ROWS = 2 };

static bool prepare(const Job *job, const Field *field, Arena *scratch, const char **wide,
                    Error *err) {
    Replica replica;
    TRY(replica_open(job, scratch, (Rounded){.field = field}, &replica, err) &&
        replica_prepare(&replica, err));
    *wide = replica.data.bytes;
    return true;
}

// A whole number may be a subscript, so it stays among the values that the field has.
static void move_last_row(const Field *field, double sign, char *data) {
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = 0; i < field->count; i++) {
        least = fmin(least, scalar_load(field->type, data + field_offset(field, i)));
        greatest = fmax(greatest, scalar_load(field->type, data + field_offset(field, i)));
    }
    double beyond = scalar_is_real(field->type) ? greatest - least + 1 : 0;
    for (size_t i = field->count - field->count / field->axes[0].length; i < field->count; i++)
        scalar_store(field->type, data + field_offset(field, i),
                     (sign > 0 ? greatest : least) + sign * beyond);
}

static bool is_in_last_rows(const Field *derived, size_t index, const Axis *rows) {
    size_t indices[MAX_RANK];
    field_split_index(derived, index, indices);
    for (int k = 0; k < derived->rank; k++) {
        size_t length = derived->axes[k].length;
        bool is_along = axes_alike(&derived->axes[k], rows) || length + 1 == rows->length;
        if (is_along && indices[k] + LAST_ROWS >= length)
            return true;
    }
    return false;
}

static const Field *find_change(const Layout *data, const Field *moved, const char *before,
                                const char *after) {
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++) {
        for (size_t i = 0; field->marks.derived && scalar_is_real(field->type) && i < field->count;
             i++) {
            double a = wide_load(field->type, before, field_offset(field, i)),
                   b = wide_load(field->type, after, field_offset(field, i));
            if (a != b && !(isnan(a) && isnan(b)) && !is_in_last_rows(field, i, &moved->axes[0]))
                return field;
        }
    }
    return NULL;
}

static bool find_pooled(const Job *job, const Field *field, Arena *scratch, const Field **pooled,
                        Error *err) {
    const Layout *data = model_struct(&job->model, "Data");
    Job moved = *job;
    const char *before, *after;
    char *bytes;
    TRY(NEW(scratch, bytes, data->bytes, err));
    moved.unprepared = memcpy(bytes, job->unprepared, data->bytes);
    moved.precision.residuals = NULL;
    TRY(prepare(&moved, field, scratch, &before, err));
    for (int sign = 1; sign >= -1 && !*pooled; sign -= 2) {
        move_last_row(field, sign, bytes);
        TRY(prepare(&moved, field, scratch, &after, err));
        *pooled = find_change(data, field, before, after);
    }
    return true;
}

// Very few new rows would show nothing, so the fit's own are tried if the model can read them.
static const Job *job_with_rows(const Job *job, const Field *field, Job *fitted) {
    Error ignored;
    if (field->axes[0].length > LAST_ROWS)
        return job;
    fitted->config.model.data = (StringList){(const char **)&job->fit.path, 1, 0};
    fitted->config.data.count = 0;
    return job_reload(fitted, &ignored) ? fitted : job;
}

static bool check_field(const Job *job, const char *name, Arena *scratch, Error *err) {
    const Field *field = layout_field(model_struct(&job->model, "Data"), name), *pooled = NULL;
    if (field->rank == 0 || field->count == 0)
        return true;
    Job fitted = {.arena = scratch, .config = job->config};
    const Job *tried = job_with_rows(job, field, &fitted);
    field = layout_field(model_struct(&tried->model, "Data"), name);
    if (field->count > 0 && !find_pooled(tried, field, scratch, &pooled, err)) {
        TRY(is_inconclusive(err));
        log_warning(field->origin,
                    "the host cannot run prepare, so see that it does not centre or scale %s by "
                    "the new rows",
                    name);
    }
    return !pooled || refuse(err, pooled->origin,
                             "prepare derives %s from all rows of %s, so with new rows it would "
                             "not mean what it did in the fit. Give the fit's centre and scale as "
                             "data, or write them into prepare",
                             pooled->name, name);
}

bool check_rows_stand_alone(const Job *job, const StringList *changed, Error *err) {
    for (size_t i = 0; model_function(&job->model, "prepare") && i < changed->count; i++) {
        Arena scratch = {0};
        bool ok = check_field(job, changed->items[i], &scratch, err);
        arena_free(&scratch);
        TRY(ok);
    }
    return true;
}
