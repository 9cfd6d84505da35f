// The model and its data on the host, in one arithmetic, so that two can be compared.
#pragma once

#include "engine/job.h"
#include "passes/interpreter/interpreter.h"

// What is rounded to single precision. Zeroed, nothing is.
typedef struct {
    bool everything;
    const Field *field; // of Data
} Rounded;

typedef struct {
    const Job *job;
    Arena *arena;
    Interpreter *code;
    Object data;
    Rounded rounded;
} Replica;

// Has the data as they were written. `prepare` has not run.
MUST_USE bool replica_open(const Job *job, Arena *arena, Rounded rounded, Replica *replica,
                           Error *err);

// Runs `prepare`, if the model has it, with as much work as the size of the data warrants.
MUST_USE bool replica_prepare(Replica *replica, Error *err);

// In its place, takes what `prepare` has computed on the device.
MUST_USE bool replica_take_prepared(Replica *replica, Error *err);

// Sets a member of a Context, if this kind's has it.
void replica_set_context(const Replica *replica, Object context, const char *member, Word value);

// Sets its `step`, and its `rng` to the stream at that address.
MUST_USE bool replica_give_stream(Replica *replica, Object context, size_t purpose, size_t world,
                                  size_t lane, size_t step, Error *err);

// Whether rounding changes any of a field of Data.
bool field_is_inexact(const Job *job, const Field *field);

// Whether `err` only says that the interpreter could not finish.
static inline bool is_inconclusive(const Error *err) {
    return err->status == STATUS_BAD_INPUT;
}

#define UNTESTED_REASON "it holds the data; the host cannot run this model to test it further"

// Demands double if a long sum has been losing its terms. It is the evidence that remains when
// code is too long to be run to its end.
MUST_USE bool replica_judge_sums(const Replica *replica, Error *err);

#define REPLICA_CALL(replica, name, result, err, ...)              \
    interpreter_call((replica)->code, name, (Word[]){__VA_ARGS__}, \
                     sizeof((Word[]){__VA_ARGS__}) / sizeof(Word), result, err)

static inline Word whole_word(size_t whole) {
    return (Word){.whole = (int64_t)whole};
}
