#include "engine/trial/inputs.h"

#include <string.h>

#include "base/log.h"
#include "base/numbers.h"

static bool add_inputs(const Field *field, Origin origin, Inputs *inputs, Error *err) {
    if (!scalar_is_real(field->type) || field->marks.derived)
        return refuse(err, origin,
                      "there is no derivative by '%s', which is %s; name real fields that the "
                      "data give",
                      field->name, field->marks.derived ? "DERIVED" : scalar_name(field->type));
    if (inputs->count + field->count > MOST_INPUTS)
        return refuse(err, origin,
                      "'%s' is past the limit of %d numbers to differentiate by; take the rest in "
                      "another run",
                      field->name, MOST_INPUTS);
    for (size_t index = 0; index < field->count; index++)
        inputs->items[inputs->count++] = (Input){field, index};
    return true;
}

// The input's axes follow the outcome's, and no dataset may have two of one name.
static bool add_field(const Job *job, const DerivativeField *derivative, Layout *outcome,
                      Error *err) {
    const Field *of = derivative->of, *by = derivative->by;
    Field field = {.type = job->model.real,
                   .rank = of->rank,
                   .count = of->count * by->count,
                   .origin = of->origin};
    TRY(field.access = field.name = arena_printf(job->arena, err, "%s_by_%s", of->name, by->name));
    if (layout_field(outcome, field.name) || of->rank + by->rank >= MAX_RANK)
        return refuse(err, of->origin, "the derivative '%s' would have %s", field.name,
                      layout_field(outcome, field.name) ? "another field's name; rename that field"
                                                        : "too many axes");
    memcpy(field.axes, of->axes, sizeof field.axes);
    for (int k = 0; k < by->rank; k++) {
        Axis *axis = &field.axes[field.rank++];
        *axis = by->axes[k];
        for (int own = 0; own < of->rank; own++)
            if (strcmp(of->axes[own].name, axis->name) == 0)
                TRY(axis->name = arena_printf(job->arena, err, "by_%s", axis->name));
    }
    outcome->bytes += field.count * scalar_size(field.type);
    return LIST_PUSH(job->arena, &outcome->fields, field, err);
}

static bool add_derivatives(const Job *job, const Layout *written, Inputs *inputs, Layout *outcome,
                            Error *err) {
    size_t number = 0;
    for (const Field *of = written->fields.items; of != LIST_END(written->fields); of++) {
        TRY(LIST_PUSH(job->arena, &outcome->fields, *of, err));
        number += of->count;
    }
    TRY(NEW(job->arena, inputs->derivatives, written->fields.count * inputs->count, err));
    size_t first_of = 0;
    for (const Field *of = written->fields.items; of != LIST_END(written->fields);
         first_of += of++->count) {
        if (of->marks.missing)
            log_note("%s may be MISSING, so its mean is a ratio, and gets no derivative", of->name);
        for (size_t k = 0; !of->marks.missing && k < inputs->count;
             k += inputs->items[k].field->count) {
            DerivativeField *derivative = &inputs->derivatives[inputs->derivative_count++];
            *derivative =
                (DerivativeField){of, inputs->items[k].field, first_of, k, .first_number = number};
            TRY(add_field(job, derivative, outcome, err));
            number += of->count * derivative->by->count;
        }
    }
    return inputs->derivative_count > 0 ||
           refuse(err, config_origin(&job->config, "trial.derivatives"),
                  "every field of Outcome may be MISSING, so no mean has a derivative");
}

bool inputs_plan(const Job *job, Inputs *inputs, const Layout **outcome, Error *err) {
    const Layout *data = model_struct(&job->model, "Data");
    const Layout *written = *outcome = model_struct(&job->model, "Outcome");
    const StringList *names = &job->config.trial.derivatives;
    Origin origin = config_origin(&job->config, "trial.derivatives");
    if (!names->count)
        return true;
    if (!data->fields.count)
        return refuse(err, origin, "derivatives are by fields of Data, and the model has none");
    TRY(layouts_check_names(&data, 1, names, origin, "in Data", err));
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++)
        TRY(!field_is_chosen(names, field) || add_inputs(field, origin, inputs, err));
    Layout *longer;
    TRY(NEW(job->arena, longer, 1, err));
    *longer = (Layout){written->name, .bytes = written->bytes, .origin = written->origin};
    *outcome = longer;
    return add_derivatives(job, written, inputs, longer, err);
}

// The pass is asked about each derivative's outcome, and last about the ratio.
static bool follow_paths(const Job *job, const Inputs *inputs, const Field *ratio, Source *source,
                         Tangents *tangents, Error *err) {
    size_t *input_offsets, *outcome_offsets, count = inputs->derivative_count;
    TRY(NEW(job->arena, input_offsets, inputs->count, err) &&
        NEW(job->arena, outcome_offsets, count + 1, err));
    for (size_t k = 0; k < inputs->count; k++)
        input_offsets[k] = field_offset(inputs->items[k].field, inputs->items[k].index);
    for (size_t i = 0; i < count; i++)
        outcome_offsets[i] = inputs->derivatives[i].of->offset;
    outcome_offsets[count] = ratio ? ratio->offset : 0;
    *tangents = (Tangents){job->unprepared, inputs->count, count + (ratio != NULL), input_offsets,
                           .outcome_offsets = outcome_offsets};
    source_include(source, "engine/trial/slopes.h");
    return tangents_write(job->model.subject, tangents, source, err);
}

bool inputs_write_code(const Job *job, Inputs *inputs, const Field *ratio, Source *source,
                       Error *err) {
    Tangents tangents = {0};
    TRY(!inputs->count || follow_paths(job, inputs, ratio, source, &tangents, err));
    inputs->followed = tangents.followed;
    inputs->cause = tangents.cause;
    for (size_t i = 0; tangents.rough && i < inputs->derivative_count; i++) {
        DerivativeField *derivative = &inputs->derivatives[i];
        uint32_t own = UINT32_MAX >> (MOST_INPUTS - derivative->by->count)
                                         << derivative->first_input;
        uint32_t rough = tangents.rough[i] | (ratio ? tangents.rough[inputs->derivative_count] : 0);
        derivative->by_differences = (own & rough) || derivative->is_contradicted;
        if (derivative->is_contradicted && !inputs->cause)
            inputs->cause = "the slopes of paths disagreed with differences in the pilot";
        inputs->differenced |= derivative->by_differences ? own : 0;
    }
    const SourceMacro macros[] = {{"INPUTS", inputs->count},
                                  {"FOLLOWED", inputs->followed},
                                  {"DIFFERENCED", inputs->differenced},
                                  {"PREPARES", model_function(&job->model, "prepare") != NULL}};
    source_define(source, macros, LENGTH(macros));
    if (inputs->count)
        glue_write_derivatives(inputs->derivatives, inputs->derivative_count, ratio, source);
    return true;
}

bool inputs_describe(const Job *job, const Inputs *inputs, Error *err) {
    for (int by_differences = 0; by_differences < 2; by_differences++) {
        Text names = {.arena = job->arena};
        size_t count = 0;
        for (size_t i = 0; i < inputs->derivative_count; i++) {
            const DerivativeField *derivative = &inputs->derivatives[i];
            if (derivative->by_differences == by_differences)
                text_printf(&names, "%s%s_by_%s", count++ ? " " : "", derivative->of->name,
                            derivative->by->name);
        }
        TRY(!count ||
            (text_finish(&names, err) &&
             result_set_text(job->result, by_differences ? "differenced_fields" : "pathwise_fields",
                             names.chars, err)));
    }
    return !inputs->differenced || !inputs->cause ||
           result_set_text(job->result, "difference_cause", inputs->cause, err);
}
