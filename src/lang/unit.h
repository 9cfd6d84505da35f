// A translation unit: a model's files on their way to a tree. The library is a unit too.
#pragma once

#include <sys/types.h>

#include "lang/macro.h"
#include "lang/tree.h"

// On the device, this stands before each name that the model declares at file scope, but for those
// that the engine calls for. So none can meet the library's.
#define OWN_PREFIX "simrun_model_"

typedef struct {
    const char *text;
    Origin origin;
} Name;

typedef LIST(Name) NameList;

typedef struct {
    const char *path, *text;
    dev_t device;
    ino_t inode;
    TokenRange tokens;
    bool only_once; // it has met #pragma once in this reading
} SourceFile;

// What the language leaves to the model's kind and settings. Each call gets the unit's `context`.
typedef struct {
    bool (*take_header)(void *context, const char *header, Origin origin, Error *err);
    bool (*gives_size)(void *context, const char *name, size_t *value);
    bool (*may_be_unset)(void *context, Name size, Error *err); // and is 1
    bool (*names_struct)(void *context, const char *name);
    bool (*names_hook)(void *context, const char *name);
    bool (*check_mark)(const Mark *mark, Error *err);
    bool (*check_not_a_mark)(Name name, Error *err);
} Host;

typedef struct {
    Macros macros; // as they stand at the end
    TokenList tokens;
    StringList headers;    // simrun's
    NameTable defaults;    // the Macro of each `#ifndef N` `#define N 8`
    NameList tested_sizes; // whose values #if read
    NameTable mentioned;   // names in conditions and in skipped lines
    bool guessed;          // a condition read a size that may yet change
    bool has_held_error;   // an #error under such a condition was put off
    Error held_error;
} Preprocessed;

// What a name stands for. One of type, value and function is set.
typedef struct Symbol {
    const char *name;
    Origin origin;
    const Type *type;
    Qualifiers qualifiers; // of a typedef
    Expression *value;
    Function *function;
    struct Symbol *shadowed;
} Symbol;

// An array, a struct or an enumerator that waits for the sizes.
typedef struct {
    Type *type;
    Constant *enumerator;
    const char *name;
} Unmeasured;

typedef struct {
    TokenRange tokens; // from which it was parsed
    bool is_partial;   // a function was passed over, since a guess at a size may be to blame
    Tree tree;
    NameTable symbols, tags; // at file scope
    NameTable borrowed;      // the first Name of each outside function, type or size that it uses
    NameTable sizes;         // of Constant
    NameList used_sizes;     // in order of first use
    NameList inner_names;    // capitalised members, parameters and local variables
    NameList marks;
    ExpressionList lengths; // of arrays outside functions, and the sizes that CATEGORY names
    LIST(Unmeasured) unmeasured;
    bool is_measured, prints;
    bool names_float; // or a vector of it
} Parsed;

struct Unit {
    Arena *arena;
    ScalarType real;
    const Host *host;
    void *context;
    Unit *library;                    // NULL in the library itself
    bool is_final;                    // the sizes are settled
    const char *const *hidden_counts; // int members that Data gets after its own; or NULL
    LIST(SourceFile *) files;         // the model first, then what it includes
    Preprocessed preprocessed;
    Parsed parsed;
};

// Runs a task in a workspace, which all that follows needs unless it takes an Error or only looks
// something up. Its memory stays with the unit if it is `kept`, as it must be for any reading.
MUST_USE bool unit_run(const Unit *unit, bool is_kept, Task *task, void *context, Error *err);

// Reads the first file. `named_at` is where the user named it. The caller has set the unit's first
// four members and zeroed the rest.
void unit_open(Unit *unit, const char *path, Origin named_at);

// The first stage. It is run again once the data has settled the sizes that #if may test.
void unit_preprocess(Unit *unit);

// Builds the tree, unless the tokens are those of the tree that it has.
void unit_parse(Unit *unit);

// Gives a size its value, which it needs before unit_measure.
void unit_set_size(Unit *unit, const char *name, size_t value);

// Works out the enumerators, the lengths and the layouts. `culprit` may get a faulty length.
void unit_measure(Unit *unit, const Expression **culprit);

// The declaration at file scope, or NULL.
const Symbol *unit_symbol(const Unit *unit, const char *name);

// Whether the name is capitalised and not the library's, as a size's is.
bool unit_allows_size(const Unit *unit, const char *name);

// Each gives where the macro is defined, or NULL. The first finds any; the second, one without
// arguments that is no size's default; the third, a size's default.
const Origin *unit_macro(const Unit *unit, const char *name);
const Origin *unit_plain_macro(const Unit *unit, const char *name);
const Origin *unit_default(const Unit *unit, const char *name);

// The rest parse more text as if it followed the unit's last line.

// What a name expands to, or with `takes_default` its default.
Expression *unit_expand(Unit *unit, Name name, bool takes_default);

// Whether a plain macro is arithmetic on whole numbers and sizes.
bool unit_macro_is_whole(Unit *unit, const char *name);

// A declaration such as "real f(int x)", which is not added to the unit.
Function *parse_prototype(Unit *unit, const char *text, Origin origin);

typedef struct {
    const Expression *part;
    const char *text;
} Substitution;

typedef LIST(Substitution) Substitutions; // in the order in which the parts were written

// Adds a function to the tree that returns a mark's argument, now with types and with other text
// for some of its parts. Its name is the prototype's, after simrun_.
void unit_define(Unit *unit, const char *prototype, const Expression *argument,
                 Substitutions substitutions);

// An expression in which every unknown name is an untyped variable. It needs no unit.
MUST_USE bool read_untyped(Arena *arena, const char *text, Origin origin, Expression **expression,
                           Error *err);

// An expression in which each of `names` stands for its value, and other names are the library's.
Expression *parse_text(const Unit *unit, const char *text, const char *const *names,
                       Expression *const *values);

// How an expression was written.

// On one line, with whole-number macros by name.
MUST_USE const char *written_text(Arena *arena, const Expression *expression, Error *err);
bool written_alike(const Expression *a, const Expression *b);

// The name that makes up the whole expression, brackets apart; or NULL.
const char *written_name(const Expression *expression);

// The names in the expression, with whole-number macros by name.
typedef struct {
    const char *name;
    Expression *macro_value; // or NULL
} WrittenName;

typedef LIST(WrittenName) WrittenNames;

MUST_USE bool written_names(Unit *unit, const Expression *expression, WrittenNames *names,
                            Error *err);
