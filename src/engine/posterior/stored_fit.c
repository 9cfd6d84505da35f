#include "engine/posterior/stored_fit.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "engine/posterior/pooled_rows.h"
#include "store/disk.h"
#include "store/identity.h"
#include "store/pieces.h"
#include "store/stack.h"

const StoredDraws *stored_draws_named(const StoredDrawsList *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].field.name, name) == 0)
            return &list->items[i];
    return NULL;
}

static Origin origin_of(const Job *job) {
    return (Origin){.file = job->fit.path};
}

static bool check_is_one_fit(const Job *job, Reader *reader, Error *err) {
    const char *kind = "", *each = NULL;
    TRY(reader_get_text(reader, "kind", &kind, err) && reader_get_text(reader, "each", &each, err));
    if (job->model.kind != KIND_POSTERIOR)
        return refuse(err, (Origin){.file = job->config.model.file},
                      "only a posterior model can predict");
    if (job->config.model.each)
        return refuse(err, config_origin(&job->config, "model.each"),
                      "predict takes one fit, so leave each out");
    if (strcmp(kind, "posterior") != 0)
        return refuse(err, origin_of(job), "this is not the result of a posterior model");
    return (!each && reader_stack(reader)->rank == 0) ||
           refuse(err, origin_of(job),
                  "this result holds many fits; predict from a run of one of them");
}

static bool offer_coding(Job *job, Reader *reader, const Field *field, Error *err) {
    const char *key = arena_printf(job->arena, err, LABELS_ATTRIBUTE, field->name), *text = NULL;
    TRY(key && reader_get_text(reader, key, &text, err));
    json_t *list = text ? json_loads(text, 0, NULL) : NULL;
    StringList labels = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        const char *stored = json_string_value(json_array_get(list, i));
        const char *label = arena_printf(job->arena, err, "%s", stored ? stored : "");
        ok = label && LIST_PUSH(job->arena, &labels, label, err);
    }
    json_decref(list);
    Size size = {
        field->marks.category, true, labels.count, labels.items, "the number of labels in the fit",
        origin_of(job)};
    return ok && (!labels.count || model_offer_size(&job->model, size, err));
}

// A category's field may have been renamed since, but its size then tells of it.
static bool offer_axis(Job *job, const Axis *own, const Axis *stored, const char *reason,
                       Error *err) {
    bool is_coded = stored->labels && stored->label_kind == LABELS_OF_CATEGORY &&
                    model_size(&job->model, own->name);
    Size size = {own->name, true, stored->length, stored->labels, reason, origin_of(job)};
    return is_coded
               ? model_offer_size(&job->model, size, err)
               : model_offer_length(&job->model, own, stored->length, reason, origin_of(job), err);
}

static bool offer_shape(Job *job, const Field *field, const StoredDraws *stored, Error *err) {
    if (stored->field.rank != field->rank)
        return refuse(err, field->origin,
                      "%s has %d axes here, but %d in '%s'; the sampled fields must be those that "
                      "were fitted",
                      field->name, field->rank, stored->field.rank, job->fit.path);
    const char *reason = arena_printf(job->arena, err, "the length of %s in the fit", field->name);
    for (int k = 0; k < field->rank; k++)
        TRY(reason && offer_axis(job, &field->axes[k], &stored->field.axes[k], reason, err));
    return true;
}

static bool advise(Job *job, Reader *reader, Error *err) {
    Model *model = &job->model;
    Config *config = &job->config;
    StoredDrawsList draws;
    TRY(check_is_one_fit(job, reader, err) && reader_list_draws(reader, "posterior", &draws, err));
    if (draws.count == 0)
        return refuse(
            err, origin_of(job),
            "this result has no draws of the parameters; fit again without [output] save");
    config->mcmc.chains = draws.items[0].chains;
    config->mcmc.draws = draws.items[0].draws;
    config->mcmc.thin = 1;
    model->omits_likelihood = config->mcmc.prior_only = reader_holds_prior(reader);
    model->only_predicts = true;
    if (!config_has(config, "output.log_likelihood"))
        config->output.log_likelihood = model_function(model, "log_likelihood") != NULL;
    const Layout *data = model_struct(model, "Data"), *params = model_struct(model, "Params");
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++)
        TRY(!field->marks.category || offer_coding(job, reader, field, err));
    for (const Field *field = params->fields.items; field != LIST_END(params->fields); field++) {
        const StoredDraws *stored = stored_draws_named(&draws, field->name);
        TRY(field->marks.derived || !stored || offer_shape(job, field, stored, err));
    }
    return true;
}

// Columns may have new names, but not each other's.
static bool check_columns(const Job *job, const Axis *own, const Axis *stored, Error *err) {
    bool are_named = own->labels && stored->labels && own->label_kind == LABELS_OF_COLUMNS;
    for (size_t i = 0; are_named && i < own->length; i++)
        for (size_t j = 0; j < stored->length; j++)
            if (i != j && strcmp(own->labels[i], stored->labels[j]) == 0)
                return refuse(err, origin_of(job),
                              "%s was column %zu of this fit, but is column %zu now; name the "
                              "columns in the fit's order",
                              own->labels[i], j + 1, i + 1);
    return true;
}

static bool check_parameters(const Job *job, Reader *reader, Error *err) {
    const Layout *params = model_struct(&job->model, "Params");
    StoredDrawsList draws;
    TRY(reader_list_draws(reader, "posterior", &draws, err));
    for (const Field *field = params->fields.items; field != LIST_END(params->fields); field++) {
        const StoredDraws *stored = stored_draws_named(&draws, field->name);
        if (field->marks.derived || field->count == 0)
            continue;
        if (!stored || stored->field.count != field->count)
            return refuse(err, field->origin,
                          "'%s' has no draws of %s; the sampled fields must be those that were "
                          "fitted, and [output] save must have kept them",
                          job->fit.path, field->name);
        for (int k = 0; k < field->rank; k++)
            TRY(check_columns(job, &field->axes[k], &stored->field.axes[k], err));
    }
    return true;
}

// One of the two may have been rounded to single precision.
static bool has_values_of(const Job *job, const Field *field, const StoredArray *stored,
                          bool *is_same, Error *err) {
    size_t shape[MAX_READ_RANK], at = 0;
    *is_same = stored_array_shape(stored, shape) == field->count;
    if (!*is_same || field->count == 0)
        return true;
    bool is_rounded = field->type == SCALAR_FLOAT || stored->field.type == SCALAR_FLOAT;
    Arena scratch = {0};
    Pieces pieces = pieces_of(stored->field.rank, shape);
    double *values;
    bool ok = NEW(&scratch, values, pieces.count, err);
    for (; ok && *is_same && pieces.count; pieces_advance(&pieces)) {
        ok = reader_read_slab(stored, &pieces.slab, SCALAR_DOUBLE, values, err);
        for (size_t i = 0; ok && i < pieces.count; i++) {
            double own = scalar_load(field->type, job->unprepared + field_offset(field, at++));
            *is_same &= own == values[i] || (is_rounded && (float)own == (float)values[i]) ||
                        (isnan(own) && isnan(values[i]));
        }
    }
    arena_free(&scratch);
    return ok;
}

// Lists the fields of Data that differ from the fit's.
static bool compare(Job *job, Reader *reader, StringList *changed, Error *err) {
    const Layout *data = model_struct(&job->model, "Data");
    StoredArrayList fitted;

    TRY(check_parameters(job, reader, err) &&
        reader_list_arrays(reader, "constant_data", 0, &fitted, err));
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++) {
        const StoredArray *stored = stored_array_named(&fitted, field->name);
        bool is_same = true;
        TRY(!stored || field->marks.derived || field->is_absent ||
            has_values_of(job, field, stored, &is_same, err));
        TRY(is_same || LIST_PUSH(job->arena, changed, field->name, err));
    }
    return true;
}

bool stored_fit_advise(Job *job, Error *err) {
    Reader *reader = NULL;
    bool ok = reader_open(job->arena, job->fit.path, &reader, err) && advise(job, reader, err);
    reader_close(reader);
    return ok;
}

bool stored_fit_compare(Job *job, Error *err) {
    Reader *reader = NULL;
    StringList changed = {0};
    const char *checksums = "";
    bool ok = reader_open(job->arena, job->fit.path, &reader, err) &&
              compare(job, reader, &changed, err) &&
              reader_get_text(reader, "checksums", &checksums, err);
    reader_close(reader);
    uint64_t hash = 0;
    if (ok && !*checksums && !hash_file(job->fit.path, SIZE_MAX, &hash))
        return refuse(err, origin_of(job), "cannot read this file to its end");
    job->fit.has_new_data = changed.count || job->model.absent.count;
    return ok &&
           (job->inputs = identity_with(job->arena, job->inputs, "fit",
                                        *checksums ? (const void *)checksums : &hash,
                                        *checksums ? strlen(checksums) : sizeof hash, err)) &&
           check_rows_stand_alone(job, &changed, err);
}
