#include "engine/precision/replica.h"

#include <string.h>

#include "engine/precision/precision.h"

// The work that `prepare` may take, and more for each byte of Data.
enum { PREPARE_WORK = 1000000, PREPARE_WORK_PER_BYTE = 20 };

// A sum of n like terms loses about n / 10^8 of them, so this is passed near 30,000 terms.
static const double TOLERATED_LOSS = 3e-4;

static const Layout *data_of(const Job *job) {
    return model_struct(&job->model, "Data");
}

static double written_value(const Job *job, const Field *field, size_t index) {
    return wide_load(field->type, job->precision.written, field_offset(field, index));
}

bool field_is_inexact(const Job *job, const Field *field) {
    for (size_t i = 0; field->type == SCALAR_FLOAT && i < field->count; i++) {
        double written = written_value(job, field, i);
        if (written != (float)written && written == written)
            return true;
    }
    return false;
}

bool replica_open(const Job *job, Arena *arena, Rounded rounded, Replica *replica, Error *err) {
    *replica = (Replica){job, arena, .rounds = rounded.everything};
    char *data = job->precision.written;
    if (rounded.field || model_function(&job->model, "prepare")) {
        TRY(NEW(arena, data, 2 * data_of(job)->bytes, err));
        memcpy(data, job->precision.written, 2 * data_of(job)->bytes);
    }
    TRY(interpreter_new(arena, job->model.subject, rounded.everything, &replica->code, err));
    TRY(interpreter_object(replica->code, "Data", data, &replica->data, err));
    for (size_t i = 0; rounded.field && i < rounded.field->count; i++)
        wide_store(SCALAR_FLOAT, replica->data.bytes, field_offset(rounded.field, i),
                   (float)written_value(job, rounded.field, i));
    return true;
}

bool replica_prepare(Replica *replica, Error *err) {
    const Job *job = replica->job;
    interpreter_allow(replica->code, PREPARE_WORK + PREPARE_WORK_PER_BYTE * data_of(job)->bytes);
    return !model_function(&job->model, "prepare") ||
           REPLICA_CALL(replica, "prepare", NULL, err, replica->data.pointer);
}

// What the device has left as it was keeps its digits.
void replica_take_prepared(Replica *replica) {
    const Job *job = replica->job;
    const Layout *data = data_of(job);
    if (!model_function(&job->model, "prepare"))
        return;
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++)
        for (size_t i = 0; i < field->count; i++) {
            size_t offset = field_offset(field, i);
            double prepared = scalar_load(field->type, (const char *)job->data + offset);
            if (prepared != (float)wide_load(field->type, replica->data.bytes, offset))
                wide_store(field->type, replica->data.bytes, offset, prepared);
        }
}

void replica_set_context(const Replica *replica, Object context, const char *member, Word value) {
    size_t offset = interpreter_offset(replica->code, "Context", member);
    if (offset != SIZE_MAX)
        memcpy(object_part(context, offset).bytes, &value, sizeof value);
}

bool replica_give_stream(Replica *replica, Object context, size_t purpose, size_t world,
                         size_t lane, size_t step, Error *err) {
    Word rng;
    TRY(REPLICA_CALL(replica, "simrun_stream", &rng, err, whole_word(replica->job->config.run.seed),
                     whole_word(purpose), whole_word(world), whole_word(lane), whole_word(step)));
    replica_set_context(replica, context, "rng", rng);
    replica_set_context(replica, context, "step", whole_word(step));
    return true;
}

bool replica_judge_sums(const Replica *replica, Error *err) {
    LossySum sum = interpreter_lossiest_sum(replica->code);
    return sum.share <= TOLERATED_LOSS ||
           precision_demand(replica->job, err, "the long sum at %s:%d loses digits in single",
                            sum.origin.file, sum.origin.line);
}
