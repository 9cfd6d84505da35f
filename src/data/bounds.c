#include "data/bounds.h"

#include <math.h>

#include "base/parse.h"

// A float's bound is rounded as its values were, so that 0.1 passes LOWER(0.1).
static double as_stored(const Field *field, double bound) {
    return field->type == SCALAR_FLOAT ? (float)bound : bound;
}

// With no more digits than the field's type holds.
static ShortText stored_text(const Field *field, double value) {
    ShortText text;
    snprintf(text.chars, sizeof text.chars, "%.7g", value);
    return field->type == SCALAR_FLOAT ? text : number_text(value);
}

typedef struct {
    const Field *field;
    size_t index;
} Offender;

// Ends the scan with the start of the message.
static bool refuse_at_offender(void *context, const Array *array, size_t index, const Cell *cell,
                               Error *err) {
    const Offender *offender = context;
    if (array->field != offender->field || index != offender->index)
        return true;
    cell_refuse(cell, offender->field, index, err);
    return false;
}

static void refuse_value(const Field *field, size_t index, double value, const Input *input,
                         Error *err) {
    if (input && !input_scan(input, refuse_at_offender, &(Offender){field, index}, err))
        return;
    ShortText text = stored_text(field, value);
    cell_refuse(&(Cell){.text = text.chars, .origin = field->origin}, field, index, err);
    error_append(err, field->marks.derived ? " after prepare" : " by DEFAULT");
}

bool bounds_check(const Model *model, const Field *field, const void *data, const Input *input,
                  Error *err) {
    const Marks *marks = &field->marks;
    double lower = -INFINITY, upper = INFINITY;
    if (!marks->lower && !marks->upper)
        return true;
    for (size_t i = 0; i < field->count; i++) {
        if (marks->lower && (i == 0 || marks->lower_varies))
            TRY(model_evaluate_at(model, marks->lower, data, &i, &lower, err));
        if (marks->upper && (i == 0 || marks->upper_varies))
            TRY(model_evaluate_at(model, marks->upper, data, &i, &upper, err));
        lower = as_stored(field, lower);
        upper = as_stored(field, upper);
        double value = scalar_load(field->type, (const char *)data + field_offset(field, i));
        if ((value >= lower && value <= upper) || field_lacks(field, value))
            continue;
        bool is_low = marks->lower && !(value >= lower);
        refuse_value(field, i, value, input, err);
        error_append(err, ", but it must be at %s %s (%s:%d)", is_low ? "least" : "most",
                     stored_text(field, is_low ? lower : upper).chars, field->origin.file,
                     field->origin.line);
        return false;
    }
    return true;
}
