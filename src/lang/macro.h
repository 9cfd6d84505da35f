// The model's macros: their definition and expansion.
#pragma once

#include "lang/token.h"

typedef struct Unit Unit;

typedef struct {
    const Token *name;
    TokenRange line, body; // the first is all that follows #define
    StringList parameters; // a variadic macro's last is __VA_ARGS__
    bool takes_arguments, variadic;
    bool symbolic; // a size's default, which leaves the name in place
    bool expanding;
    bool is_offered; // by the library, and so gives way to the model's own use of its name
} Macro;

typedef struct {
    const Unit *unit;
    NameTable table; // of Macro
    size_t tokens_handled;
    int depth;
} Macros;

// `line` is what follows #define, and is not empty.
Macro *macro_define(Macros *macros, TokenRange line);

// The first appends to `output`.
void macros_expand_into(Macros *macros, TokenRange input, TokenList *output);
TokenRange macros_expand(Macros *macros, TokenRange input);

// Counts tokens against the limits.
void macros_charge(Macros *macros, TokenRange tokens);

// Whether the tokens are arithmetic on whole numbers and sizes.
bool is_size_expression(const Unit *unit, TokenRange tokens);
