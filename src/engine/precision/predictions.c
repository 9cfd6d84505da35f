#include "engine/precision/predictions.h"

#include <math.h>

#include "engine/precision/precision.h"

enum { POINTS = 4, WORK_PER_POINT = 100000 };

// Of the range of a number's values.
static const double TOLERATED_ERROR = 0.02;

static bool predict_at(HostDensity *density, const double *position, size_t draw, Object *out,
                       Error *err) {
    Replica *replica = &density->replica;
    Object context;
    double unused;
    TRY(density_move(density, position, &unused, err) &&
        interpreter_object(replica->code, "Predicted", out, err) &&
        interpreter_object(replica->code, "Context", &context, err));
    TRY(replica_give_stream(replica, context, 0, 0, 0, draw, err));
    replica_set_context(replica, context, "steps", whole_word(POINTS));
    interpreter_allow(replica->code, WORK_PER_POINT);
    return REPLICA_CALL(replica, "predict", NULL, err, out->pointer, density->params.pointer,
                        replica->data.pointer, context.pointer);
}

// Rounding may tip a decision in one draw. A constant varies far less than single's error in it.
static bool number_differs(const Object *single, const Object *exact, size_t offset) {
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = 0; i < POINTS; i++) {
        least = fmin(least, wide_load(SCALAR_FLOAT, exact[i].bytes, offset));
        greatest = fmax(greatest, wide_load(SCALAR_FLOAT, exact[i].bytes, offset));
    }
    size_t differing = 0;
    for (size_t i = 0; i < POINTS; i++) {
        double value = wide_load(SCALAR_FLOAT, exact[i].bytes, offset);
        double error = fabs(wide_load(SCALAR_FLOAT, single[i].bytes, offset) - value);
        if (isfinite(value) && !isfinite(error))
            return true;
        differing +=
            error > TOLERATED_ERROR * (greatest - least) && error < 1e6 * (greatest - least);
    }
    return 2 * differing > POINTS;
}

bool compare_predictions(const TypicalPoints *points, HostDensity *single, HostDensity *exact,
                         Error *err) {
    const Job *job = exact->replica.job;
    Object of_single[POINTS], of_exact[POINTS];
    if (!model_function(&job->model, "predict") || points->count < POINTS)
        return true;
    for (size_t i = 0; i < POINTS; i++) {
        const double *position = points->positions + i * points->space->dimension;
        if (!predict_at(exact, position, i, &of_exact[i], err) ||
            !predict_at(single, position, i, &of_single[i], err))
            return is_inconclusive(err);
    }
    const Layout *layout = model_struct(&job->model, "Predicted");
    for (const Field *field = layout->fields.items; field != LIST_END(layout->fields); field++)
        for (size_t i = 0; field->type == SCALAR_FLOAT && i < field->count; i++)
            if (number_differs(of_single, of_exact, field_offset(field, i)))
                return precision_demand(job, err, "single changes the prediction %s", field->name);
    return true;
}
