#include "data/shape.h"

#include <math.h>

static void append_shape(const size_t *shape, int rank, Error *err) {
    for (int k = 0; k < rank; k++)
        error_append(err, "%s%zu", k ? " by " : "", shape[k]);
}

// As "y[N][K]", or with the lengths once they are known.
static void append_declaration(const Field *field, Error *err) {
    Arena scratch = {0};
    Error ignored;
    error_append(err, "%s", field->name);
    for (int k = 0; k < field->rank; k++) {
        const char *text = axis_text(&scratch, &field->axes[k], &ignored);
        if (field->axes[k].length || !text)
            error_append(err, "[%zu]", field->axes[k].length);
        else
            error_append(err, "[%s]", text);
    }
    arena_free(&scratch);
}

static bool refuse_shape(const Array *array, Error *err) {
    const Field *field = array->field;
    bool is_column = array->shape_kind == SHAPE_TABLE && array->shape[1] == 1;
    refuse(err, array->origin, "%s has ", array->name);
    if (array->rank == 0)
        error_append(err, "1");
    append_shape(array->shape, is_column ? 1 : array->rank, err);
    error_append(err, " value%s, but the model declares ", array->count == 1 ? "" : "s");
    if (field->rank == 0)
        error_append(err, "one number");
    else
        append_declaration(field, err);
    if (field->rank == 0 && array->shape_kind == SHAPE_FLAT && array->count == 2)
        error_append(err, "; write a decimal with a point");
    if (field->rank == 1 && array->shape_kind == SHAPE_TABLE && array->shape[1] == 2 &&
        !array->part)
        error_append(err, "; for one column, even with decimal commas, write @FILE:COLUMN");
    return false;
}

bool shape_fit_rank(Array *array, Error *err) {
    int rank = array->field->rank;
    if (array->count == 0 && array->rank < rank) {
        array->shape_kind = SHAPE_EMPTY;
        return true;
    }
    if (array->shape_kind == SHAPE_FLAT && rank > 1)
        return true;
    bool is_vector =
        array->rank == 2 &&
        (array->shape[1] == 1 || (array->shape_kind == SHAPE_TABLE && array->shape[0] == 1));
    if (array->count == 1 || (rank == 1 && is_vector)) {
        for (int k = 0; k < rank; k++)
            array->shape[k] = array->count;
        array->rank = rank;
    }
    TRY(array->rank == rank || refuse_shape(array, err));
    array->shape_kind = SHAPE_EXACT;
    return true;
}

bool shape_offer(Arena *arena, const Array *array, Model *model, Error *err) {
    int rank = array->field->rank;
    for (int k = 0; array->shape_kind != SHAPE_FLAT && k < array->rank; k++) {
        const char *reason = rank == 1 ? arena_printf(arena, err, "the length of %s", array->name)
                             : rank == 2
                                 ? arena_printf(arena, err, "the number of %s of %s",
                                                k ? "columns" : "rows", array->name)
                                 : arena_printf(arena, err, "axis %d of %s", k + 1, array->name);
        TRY(reason && model_offer_length(model, &array->field->axes[k], array->shape[k], reason,
                                         array->origin, err));
    }
    return true;
}

size_t shape_known_length(const Model *model, const Axis *axis, bool with_defaults) {
    if (!with_defaults && axis_awaits_size(model, axis))
        return 0;
    Error ignored;
    double length;
    bool is_known = model_evaluate(model, axis->expression, NULL, &length, &ignored);
    return is_known && length >= 1 && length <= MAX_VALUES ? (size_t)length : 0;
}

// The unknown axes must share one expression, as in X[N][3] or covariance[K][K].
bool shape_solve(Arena *arena, Array *array, Model *model, bool with_defaults, Error *err) {
    const Field *field = array->field;
    const Axis *unknown = NULL;
    size_t lengths[MAX_RANK] = {0};
    double known = 1, power = 0;
    for (int k = 0; k < field->rank; k++) {
        lengths[k] = shape_known_length(model, &field->axes[k], with_defaults);
        if (lengths[k]) {
            known *= (double)lengths[k];
            continue;
        }
        if (unknown && !axes_alike(unknown, &field->axes[k]))
            return true;
        unknown = &field->axes[k];
        power++;
    }
    double root = unknown ? round(pow((double)array->count / known, 1 / power)) : 1;
    if (known * pow(root, power) != (double)array->count) {
        refuse_shape(array, err);
        if (known > 1)
            error_append(err, ", which holds %s%.0f", unknown ? "a multiple of " : "", known);
        return false;
    }
    for (int k = 0; k < field->rank; k++)
        array->shape[k] = lengths[k] ? lengths[k] : (size_t)root;
    array->rank = field->rank;
    array->shape_kind = SHAPE_EXACT;
    return shape_offer(arena, array, model, err);
}

bool shape_check(const Array *array, Error *err) {
    bool fits = array->count == array->field->count;
    for (int k = 0; array->shape_kind != SHAPE_FLAT && k < array->rank; k++)
        fits &= array->shape[k] == array->field->axes[k].length;
    return fits || refuse_shape(array, err);
}
