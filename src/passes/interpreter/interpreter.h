// Runs a model's functions on the host, in single or in double arithmetic, with no program to
// build. It is about a hundred times slower than a CPU device, so it is for small samples of a run.
//
// The model may have been read for single precision. To give each real room for a double all the
// same, memory is *wide*: every offset and size is twice that of the model's layouts.
#pragma once

#include "base/arena.h"
#include "base/scalar.h"

typedef struct Subject Subject;
typedef struct Interpreter Interpreter;

// A real, or else a whole number or a pointer.
typedef union {
    double real;
    int64_t whole;
} Word;

// One of the model's structs in wide memory. `pointer` is how the model's code reaches it.
typedef struct {
    char *bytes;
    size_t size;
    Word pointer;
} Object;

// `offset` is that of the model's layouts.
double wide_load(ScalarType type, const char *wide, size_t offset);
void wide_store(ScalarType type, char *wide, size_t offset, double value);

// With `rounds`, every result of type real is rounded to a float.
MUST_USE bool interpreter_new(Arena *arena, const Subject *subject, bool rounds,
                              Interpreter **interpreter, Error *err);

// The functions that follow refuse code that the interpreter does not know, a pointer that leaves
// its object, and work past the limit. The interpreter stays usable.

// Makes the functions of one of the engine's headers callable.
MUST_USE bool interpreter_include(Interpreter *self, const char *header, Error *err);

// A zeroed struct of the model's or the library's.
MUST_USE bool interpreter_object(Interpreter *self, const char *type, Object *object, Error *err);

// The model's Data, as a device has it, and what rounding took from it.
typedef struct {
    const char *bytes;
    const char *bound;      // the same before `prepare`
    const float *residuals; // for each float of `bound`, the written value less it; or NULL
} DataImage;

// Makes the model's Data, with each real as it was written, unless `prepare` has changed it. Large
// data are mostly left unread, so they are widened only as the model reaches them. Their bytes
// are for the caller only if it asks for the whole.
MUST_USE bool interpreter_data(Interpreter *self, DataImage image, bool is_whole, Object *object,
                               Error *err);

// A zeroed array of reals.
MUST_USE bool interpreter_reals(Interpreter *self, size_t count, Object *object, Error *err);

// The part of an object that starts at an offset of the model's layouts.
Object object_part(Object whole, size_t offset);

// The offset of a struct's member, or SIZE_MAX if it has none of that name.
size_t interpreter_offset(const Interpreter *self, const char *type, const char *member);

// Calls a function of the model's or the library's. A struct comes back as a pointer to it.
// `result` may be NULL.
MUST_USE bool interpreter_call(Interpreter *self, const char *name, const Word *arguments,
                               size_t count, Word *result, Error *err);

// Work is counted in operations, over all calls.
size_t interpreter_work(const Interpreter *self);
void interpreter_allow(Interpreter *self, size_t more_work);
bool interpreter_is_spent(const Interpreter *self);

// While this is set, `+=` and `-=` on a local real of the author's lose nothing, as in a
// compensated sum.
void interpreter_compensate(Interpreter *self, bool compensates);

// Which term a mixture gives, with its weight, in place of the sum. Mixtures are log_mix, the forms
// of log_sum_exp, log1p_exp, and the log of a sum of exponentials.
typedef struct {
    size_t term;               // or the last, if there are fewer
    size_t odd_call, odd_term; // one call may give another
    size_t calls, widest;      // the interpreter counts the calls, and the most terms in any
} TermChoice;

static inline TermChoice same_term(size_t term) {
    return (TermChoice){term, .odd_call = SIZE_MAX};
}

// Comes before the first call. `choice` may change between calls.
void interpreter_choose_terms(Interpreter *self, TermChoice *choice);

// A call of ode_rk4 or ode_solve.
typedef struct {
    const void *variable; // that stands for it in the tree
    Origin origin;
    bool has_fixed_steps;
} Solve;

typedef LIST(Solve) SolveList;

MUST_USE bool find_solves(Arena *arena, const Subject *subject, SolveList *solves, Error *err);

// From now on these calls, and no others, give finer solutions: ode_rk4 by twice its steps.
void interpreter_refine(Interpreter *self, const Solve *solves, size_t count);

// The long running sum from which rounding has taken the greatest share of what was added.
typedef struct {
    double share;
    Origin origin;
} LossySum;

LossySum interpreter_lossiest_sum(const Interpreter *self);

// Where the model's draws had a chance too near 1 for a float. The file is NULL if none did.
Origin interpreter_chance_near_one(const Interpreter *self);
