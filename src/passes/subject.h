// A model as the passes see it.
#pragma once

#include "base/source.h"
#include "lang/unit.h"

// A test that the device makes. It reports a failure by the test's place in the list, from 1.
typedef struct {
    enum {
        CHECK_SUBSCRIPT,
        CHECK_POINTER,
        CHECK_LENGTH,
        CHECK_ROWS,
        CHECK_WHOLE,
        CHECK_SOLVE
    } kind;
    const Expression *array, *value; // as the author wrote them; either may be NULL
    const Expression *call;          // that takes the array or the value, or NULL
    size_t position;                 // of that argument, from 1
    const Member *field;             // of Data, if the subscript is read from one
    Origin origin;
} Check;

// A random draw with parameters. The device reports a failure by its place in the list, from -1
// down.
typedef struct {
    const Expression *call;
    bool is_tested;
} Draw;

// A CATEGORY whose labels are text, and whose order nobody has stated.
typedef struct {
    const char *size;
    const char *const *labels;
    size_t count;
} Unordered;

typedef struct Subject {
    Unit *unit;
    const Tree *tree;          // the unit's; once add_checks has run, the one with the checks
    const Type *data, *params; // only a posterior has the second
    size_t observations;       // log_likelihood's index is below this
    size_t data_sets;          // whose structs lie side by side for add_checks
    size_t bodies;             // and rigid_body's below this
    size_t agents, lanes;      // and so are those members of Context
    LIST(Unordered) unordered;
    bool has_moving_reals; // the model also runs with reals of Data moved, for derivatives
    bool is_for_reading;   // so derived code has no hidden parameter

    LIST(Check) checks;
    LIST(Draw) draws;         // all of them, so their places do not depend on the data
    bool advance_tests_draws; // a world's hook of that name does
    bool *is_prepared; // for each member of Data: prepare may write it. NULL if that is not known
} Subject;

// Each function of the model takes this last, and its checks report there: see engine/checks.h.
#define FAULT_ARGUMENT "simrun_faults"
#define FAULT_PARAMETER "simrun_fault *" FAULT_ARGUMENT

// The library's function through which each ode_solve passes its outcome.
#define SOLVE_OUTCOME "simrun_ode_outcome"

// Ends the task because the code at `origin` cannot be differentiated.
#define CANNOT_DERIVE "cannot derive a gradient: "
#define cannot_derive(origin, ...) give_up(origin, CANNOT_DERIVE __VA_ARGS__)
