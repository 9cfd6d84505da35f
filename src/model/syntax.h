// What the model declares, as the parser finds it.
#pragma once

#include "model/marks.h"
#include "model/table.h"

typedef struct Type Type;

typedef struct {
    const Token *name;
    const Type *type;
    WrittenMarks marks;
} Member;

// TYPE_OTHER is any type that the host cannot lay out.
struct Type {
    enum { TYPE_OTHER, TYPE_SCALAR, TYPE_ARRAY, TYPE_STRUCT, TYPE_FUNCTION } kind;
    const char *name; // of TYPE_OTHER, for messages
    ScalarType scalar;
    const Type *element;
    TokenRange length;
    LIST(Member) members;
};

typedef struct Symbol Symbol;

typedef struct {
    Symbol *callee;
    Origin origin;
} Call;

struct Symbol {
    enum { SYMBOL_VARIABLE, SYMBOL_ENUMERATOR, SYMBOL_TYPE, SYMBOL_FUNCTION } kind;
    const Token *name;
    const Type *type;
    const char *prefix;
    Symbol *shadowed; // by this local one

    TokenRange value; // a variable's initialiser, or an enumerator's latest one
    int increment;    // of an enumerator over that value

    LIST(Call) calls;
    size_t tokens; // in a function's definition, with what is inlined into it; 0 if it has none
    bool called, overloaded, out_of_line;
    enum { UNVISITED, VISITING, VISITED } visit;
};

// Devices disagree on the size of a struct without members.
#define EMPTY_STRUCT_FILLER "char simrun_unused;"

// Text that model_write puts before one of the model's tokens.
typedef struct {
    size_t index;
    const char *text;
    const Symbol *function; // or the function whose linkage goes there
} Insertion;

typedef struct {
    NameTable symbols;          // at file scope
    LIST(Symbol *) functions;   // in order of declaration
    TokenList undeclared;       // uses of names that the model does not declare, but for calls
    TokenList outside_names;    // of those calls, and of types that it does not declare
    TokenList inner_names;      // members, parameters and local variables
    LIST(TokenRange) lengths;   // of arrays outside functions, and the arguments of CATEGORY
    LIST(Insertion) insertions; // in order
} Syntax;

// Reads the preprocessed tokens and gives them their prefixes. Fills the model's tokens and
// functions.
MUST_USE bool parse_model(Model *model, Error *err);

// Refuses recursion, and decides which functions are inlined.
MUST_USE bool check_calls(const Model *model, Error *err);
