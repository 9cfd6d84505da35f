// The model's macros: their definition and expansion.
#pragma once

#include "lang/table.h"
#include "lang/token.h"

typedef struct Unit Unit;

typedef struct {
    const Token *name;
    TokenRange body;
    StringList parameters; // a variadic macro's last is __VA_ARGS__
    bool takes_arguments, variadic;
    bool symbolic; // a size's default, which leaves the name in place
    bool expanding;
    bool is_offered; // by the library, and so gives way to the model's own use of its name
} Macro;

// The caller sets the first three members and zeroes the rest.
typedef struct {
    Arena *arena;
    const Unit *unit;
    Error *err;

    NameTable table; // of Macro
    size_t tokens_handled;
    int depth;
} Macros;

// `line` is what follows #define, and is not empty.
MUST_USE Macro *macro_define(Macros *macros, TokenRange line);

// Appends `input` to `output` with its macros expanded.
MUST_USE bool macros_expand(Macros *macros, TokenRange input, TokenList *output);

// Counts tokens against the limits.
MUST_USE bool macros_charge(Macros *macros, TokenRange tokens);

// Whether the tokens are arithmetic on whole numbers and sizes.
bool is_size_expression(const Unit *unit, TokenRange tokens);
