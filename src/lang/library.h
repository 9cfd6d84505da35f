// The names that a model finds ready: OpenCL C's, and those of simrun's headers.
#pragma once

#include "lang/unit.h"

// In a model, a call of a built-in f that simrun/math/builtins.h adapts goes to CALL_PREFIX f.
#define CALL_PREFIX "simrun_call_"

bool is_reserved(const char *name);

// Refuses a model's declaration of a name that belongs to simrun.
void check_not_reserved(const Unit *unit, const Token *name);

// Whether the device's compiler has a macro of that name, by the time that it reads the model.
bool library_has_macro(const Unit *unit, const char *name);

// The rest need a workspace.

// A constant such as M_PI, or NULL.
Expression *builtin_constant(const char *name);

// The library's function with its body, which is parsed when it is first wanted.
const Function *library_body(const Unit *unit, const Function *function);

// In includes.c. Reads one more text into the library, and keeps it. It needs no workspace.
MUST_USE bool library_read(const Unit *unit, const char *name, const char *text, Error *err);

// Reads simrun/on_demand.h, unless it has been read. It needs no workspace.
MUST_USE bool library_complete(const Unit *unit, Error *err);

// In library_code.c.

// What a call of one of the library's macros expands to. Its arguments are variables or functions.
Expression *library_expand(const Unit *unit, const Expression *call);

// In builtins.c.

bool is_builtin_function(const char *name);
bool is_adapted(const char *name);

// Steps through the names from `*place` = 0, apart from those that hold a type's. NULL at the end.
const char *next_builtin_function(size_t *place);

// A call of a built-in function. If `adapts`, it takes any mix of numbers.
Expression *builtin_call(const char *name, bool adapts, ExpressionList arguments, Origin origin);
