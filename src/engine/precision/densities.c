#include "engine/precision/densities.h"

#include <math.h>
#include <string.h>

// Only to end an endless loop: a device has been through the same code.
static const size_t MOST_WORK = 4000000000;

static ScalarType real_of(const HostDensity *density) {
    return density->replica.job->model.real;
}

static size_t real_bytes(const HostDensity *density) {
    return scalar_size(real_of(density));
}

bool density_open(const Job *job, Arena *arena, const FreeSpace *space, Rounded rounded,
                  bool prepares, HostDensity *density, Error *err) {
    Replica *replica = &density->replica;
    density->space = space;
    TRY(replica_open(job, arena, rounded, replica, err));
    if (!prepares || !replica_prepare(replica, err)) {
        TRY(!prepares || (is_inconclusive(err) && replica_judge_sums(replica, err)));
        TRY(replica_take_prepared(replica, err));
    }
    return interpreter_include(replica->code, "engine/wide.h", err) &&
           interpreter_include(replica->code, "engine/posterior/space/constraints.h", err) &&
           interpreter_reals(replica->code, space->dimension, &density->position, err) &&
           interpreter_object(replica->code, "simrun_wide", &density->log_jacobian, err) &&
           interpreter_object(replica->code, "Params", &density->params, err);
}

static bool find_bound(HostDensity *density, const char *side, const Field *field, bool varies,
                       size_t element, Word *bound, Error *err) {
    Replica *replica = &density->replica;
    char name[64];
    if (element > 0 && !varies)
        return true;
    snprintf(name, sizeof name, "simrun_%s_%td", side,
             field - model_struct(&replica->job->model, "Params")->fields.items);
    Word arguments[] = {density->params.pointer, replica->data.pointer, whole_word(element)};
    return interpreter_call(replica->code, name, arguments, 2 + varies, bound, err);
}

static bool place_bounded(HostDensity *density, const Coordinates *own, Error *err) {
    const Field *field = own->field;
    Word lower = {-INFINITY}, upper = {INFINITY};
    const Marks *marks = &field->marks;
    for (size_t i = 0; i < own->count; i++) {
        TRY(!marks->lower ||
            find_bound(density, "lower", field, marks->lower_varies, i, &lower, err));
        TRY(!marks->upper ||
            find_bound(density, "upper", field, marks->upper_varies, i, &upper, err));
        size_t offset = (own->first + i) * real_bytes(density);
        Word value = {wide_load(real_of(density), density->position.bytes, offset)};
        if (field->marks.lower || field->marks.upper)
            TRY(REPLICA_CALL(&density->replica, "simrun_bounded", &value, err, value, lower, upper,
                             density->log_jacobian.pointer));
        wide_store(field->type, density->params.bytes, field_offset(field, i), value.real);
    }
    return true;
}

// The calls that model/glue/posterior.c writes for the device.
static bool place_structure(HostDensity *density, const Coordinates *own, Error *err) {
    const Field *field = own->field;
    Structure structure = field->marks.structure;
    const Axis *last = &field->axes[field->rank - 1];
    bool is_matrix = is_cholesky_factor(structure);
    size_t numbers = is_matrix ? last[-1].length * last->length : last->length;
    size_t calls = field->count / numbers;
    for (size_t i = 0; i < calls; i++) {
        size_t first = own->first + i * (own->count / calls), count = 4;
        Word arguments[7] = {object_part(density->position, first * real_bytes(density)).pointer,
                             object_part(density->params, field_offset(field, i * numbers)).pointer,
                             whole_word(last->length),
                             whole_word(last->stride / real_bytes(density))};
        if (is_matrix)
            arguments[count++] = whole_word(last[-1].stride / real_bytes(density));
        if (structure == STRUCTURE_CHOLESKY_COV)
            arguments[count++] = whole_word(last[-1].length);
        if (structure == STRUCTURE_ORDERED || structure == STRUCTURE_POSITIVE_ORDERED)
            arguments[count++] = (Word){structure == STRUCTURE_ORDERED ? -INFINITY : 0};
        arguments[count++] = density->log_jacobian.pointer;
        TRY(interpreter_call(density->replica.code, glue_constraint_function(structure), arguments,
                             count, NULL, err));
    }
    return true;
}

static bool call_hook(HostDensity *density, const char *hook, Word *result, Error *err) {
    Replica *replica = &density->replica;
    return !model_function(&replica->job->model, hook) ||
           REPLICA_CALL(replica, hook, result, err, density->params.pointer, replica->data.pointer);
}

bool density_move(HostDensity *density, const double *position, double *log_prior, Error *err) {
    const FreeSpace *space = density->space;
    Replica *replica = &density->replica;
    interpreter_allow(replica->code, MOST_WORK);
    memset(density->params.bytes, 0, density->params.size);
    memset(density->log_jacobian.bytes, 0, density->log_jacobian.size);
    for (size_t k = 0; k < space->dimension; k++)
        wide_store(real_of(density), density->position.bytes, k * real_bytes(density),
                   replica->rounded.everything ? (float)position[k] : position[k]);
    for (const Coordinates *own = space->fields.items; own != LIST_END(space->fields); own++)
        TRY(own->field->marks.structure ? place_structure(density, own, err)
                                        : place_bounded(density, own, err));
    Word prior = {0};
    TRY(call_hook(density, "derive", NULL, err));
    interpreter_compensate(replica->code, true);
    bool has_prior = call_hook(density, "log_prior", &prior, err);
    interpreter_compensate(replica->code, false);
    *log_prior = prior.real + wide_load(real_of(density), density->log_jacobian.bytes, 0) +
                 wide_load(real_of(density), density->log_jacobian.bytes, real_bytes(density));
    return has_prior;
}

bool density_observe(HostDensity *density, size_t observation, double *term, Error *err) {
    Replica *replica = &density->replica;
    Word result;
    TRY(REPLICA_CALL(replica, "log_likelihood", &result, err, density->params.pointer,
                     replica->data.pointer, whole_word(observation)));
    *term = result.real;
    return true;
}

bool density_at(HostDensity *density, const double *position, double *log_density, Error *err) {
    TRY(density_move(density, position, log_density, err));
    size_t observations = density->replica.job->model.observations;
    for (size_t i = 0; i < observations && *log_density != -INFINITY; i++) {
        double term;
        TRY(density_observe(density, i, &term, err));
        *log_density += term;
    }
    return true;
}
