// A calibration's data sets: the job's own, with a draw of `predict` in place of what is observed.
#include <math.h>
#include <string.h>

#include "engine/posterior/each/sets.h"
#include "engine/posterior/stored_fit.h"
#include "store/identity.h"

static const Field *prediction_for(const Model *model, const Field *field) {
    const Layout *predicted = model_struct(model, "Predicted");
    return predicted ? layout_field(predicted, field->name) : NULL;
}

bool sets_check_can_simulate(const Model *model, Error *err) {
    Origin file = {.file = model->files.items[0].path};
    if (model->kind != KIND_POSTERIOR || !model_function(model, "log_likelihood"))
        return refuse(err, file, "only a posterior model with a log_likelihood can be calibrated");
    const Layout *data = model_struct(model, "Data");
    bool has_any = false;
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++) {
        const Field *predicted = prediction_for(model, field);
        if (field->marks.observed && !predicted)
            return refuse(
                err, field->origin,
                "calibrate simulates %s by predict, so Predicted needs a field of that name",
                field->name);
        if (predicted && (predicted->count != field->count || field->marks.derived ||
                          (scalar_is_real(predicted->type) && !scalar_is_real(field->type))))
            return refuse(err, predicted->origin,
                          "calibrate puts %s in place of the data's, so give the two the same type "
                          "and shape, and leave out DERIVED",
                          field->name);
        has_any |= predicted != NULL;
    }
    return has_any || refuse(err, file,
                             "calibrate simulates the data by predict, so Predicted needs a field "
                             "with the name of the observed one in Data");
}

// The structs that receive a field.
typedef struct {
    char *first;
    size_t bytes;
    float *residuals; // or NULL
} Structs;

static bool take_value(const Job *job, const Field *field, double value, char *place, Error *err) {
    if (isnan(value) && !field->marks.missing)
        return refuse(err, (Origin){.file = job->prior_path},
                      "some draws from the prior leave %s missing, so they cannot be fitted. Its "
                      "summary names the cause; a narrower prior may avoid it",
                      field->name);
    scalar_store(field->type, place,
                 isnan(value) && field->type == SCALAR_INT ? MISSING_INT : value);
    return true;
}

static bool take_last_draws(const Job *job, const StoredDrawsList *list, const Field *field,
                            Structs to, Error *err) {
    const StoredDraws *stored = stored_draws_named(list, field->name);
    double *values;
    if (!stored || stored->field.count != field->count || stored->chains != job->sets->count)
        return field->count == 0 ||
               refuse(err, (Origin){.file = job->prior_path},
                      "this result has no draws of %s that suit the model", field->name);
    TRY(NEW(job->arena, values, field->count, err));
    for (size_t set = 0; set < stored->chains; set++) {
        TRY(reader_read_draws(stored, (DrawRange){set, 1, 1, stored->draws - 1, 1}, SCALAR_DOUBLE,
                              values, err));
        for (size_t i = 0; i < field->count; i++) {
            size_t at = set * to.bytes + field_offset(field, i);
            TRY(take_value(job, field, values[i] == stored->array->fill ? NAN : values[i],
                           to.first + at, err));
            if (to.residuals && field->type == SCALAR_FLOAT)
                to.residuals[at / sizeof(float)] = 0;
        }
    }
    return true;
}

static bool take_draws(Job *job, Reader *reader, Error *err) {
    const Layout *data = model_struct(&job->model, "Data"),
                 *params = model_struct(&job->model, "Params");
    DataSets *sets = job->sets;
    StoredDrawsList truths, predictions;
    TRY(reader_list_draws(reader, PRIOR_GROUP, &truths, err) &&
        reader_list_draws(reader, PRIOR_PREDICTIVE_GROUP, &predictions, err));
    TRY(sets->truths = arena_alloc(job->arena, sets->count, params->bytes, err));
    for (const Field *field = params->fields.items; field != LIST_END(params->fields); field++)
        TRY(field->marks.derived ||
            take_last_draws(job, &truths, field, (Structs){sets->truths, params->bytes, NULL},
                            err));
    for (size_t i = 0; i < data->fields.count; i++) {
        const Field *field = &data->fields.items[i];
        if (!prediction_for(&job->model, field))
            continue;
        sets->is_own[i] = true;
        TRY(take_last_draws(job, &predictions, field,
                            (Structs){sets->data, data->bytes, sets->residuals}, err));
    }
    return true;
}

bool sets_simulate(Job *job, Error *err) {
    TRY(sets_check_can_simulate(&job->model, err) &&
        sets_new(job, "simulation", job->config.mcmc.simulations, err));
    DataSets *sets = job->sets;
    sets->whole = job->model;
    size_t bytes = model_struct(&job->model, "Data")->bytes;
    for (size_t set = 0; set < sets->count; set++) {
        memcpy(sets->data + set * bytes, job->data, bytes);
        if (sets->residuals)
            memcpy(sets->residuals + set * bytes / sizeof(float), job->precision.residuals,
                   bytes / sizeof(float) * sizeof(float));
    }
    Reader *reader = NULL;
    bool is_read =
        reader_open(job->arena, job->prior_path, &reader, err) && take_draws(job, reader, err);
    reader_close(reader);
    TRY(is_read && model_check_sets(&job->model, sets->data, sets->count, err));
    const char *lines = identity_of_inputs(job->arena, &job->model, job->data, err);
    lines = identity_with(job->arena, lines, "true values", sets->truths,
                          sets->count * model_struct(&job->model, "Params")->bytes, err);
    return (job->inputs = identity_with(job->arena, lines, "simulated data", sets->data,
                                        sets->count * bytes, err));
}
