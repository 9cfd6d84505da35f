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

bool field_is_inexact(const Job *job, const Field *field) {
    for (size_t i = 0; field->type == SCALAR_FLOAT && i < field->count; i++)
        if (job->precision.residuals[field_offset(field, i) / sizeof(float)] != 0)
            return true;
    return false;
}

static bool take_data(Replica *replica, const char *bytes, Error *err) {
    const Job *job = replica->job;
    const Field *field = replica->rounded.field;
    DataImage image = {bytes, job->unprepared, job->precision.residuals};
    TRY(interpreter_data(replica->code, image, field != NULL, &replica->data, err));
    for (size_t i = 0; field && i < field->count; i++) {
        size_t offset = field_offset(field, i);
        wide_store(field->type, replica->data.bytes, offset,
                   scalar_load(field->type, bytes + offset));
    }
    return true;
}

bool replica_open(const Job *job, Arena *arena, Rounded rounded, Replica *replica, Error *err) {
    *replica = (Replica){job, arena, .rounded = rounded};
    return interpreter_new(arena, job->model.subject, rounded.everything, &replica->code, err) &&
           take_data(replica, job->unprepared, err);
}

bool replica_prepare(Replica *replica, Error *err) {
    const Job *job = replica->job;
    interpreter_allow(replica->code, PREPARE_WORK + PREPARE_WORK_PER_BYTE * data_of(job)->bytes);
    return !model_function(&job->model, "prepare") ||
           REPLICA_CALL(replica, "prepare", NULL, err, replica->data.pointer);
}

bool replica_take_prepared(Replica *replica, Error *err) {
    const Job *job = replica->job;
    return !model_function(&job->model, "prepare") || take_data(replica, job->data, err);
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
