// Reads a model's tokens into typed trees. A function's body is read only when it is wanted, and
// afresh each time, so each inlined call has variables of its own.
#pragma once

#include "model/gradient/tree.h"
#include "model/model.h"

// One of type, value and callee is set. A struct's tag is named "struct TAG".
typedef struct {
    const char *name;
    const Type *type;
    bool is_const;
    Expression *value;
    Callee *callee;
} Symbol;

typedef LIST(Symbol) SymbolList;

typedef struct {
    const Model *model;
    SymbolList globals;
    SymbolList library; // the library's functions
    StringList adapted; // the built-ins that are called through CALL_PREFIX
} Program;

typedef struct {
    const Program *program;
    TokenRange tokens;
    size_t at;
    SymbolList scope; // innermost last
    int nesting;
    bool in_function;
} Parser;

typedef struct {
    LIST(Variable *) parameters;
    Block body;
} Definition;

// Reads the declarations at file scope, passing over those that are beyond this parser.
Program parse_program(const Model *model);

// Adds the functions that the kind's header offers.
void parse_library(Program *program);

Definition parse_definition(const Program *program, const Callee *function);

// Reads an expression in which the names in `scope` are known.
Expression *parse_formula(const Program *program, TokenRange tokens, SymbolList scope);

// The last symbol of that name, or NULL.
const Symbol *find_symbol(SymbolList symbols, const char *name);

// The rest is shared by the parser's own files.

typedef struct {
    const Type *type;
    bool is_const, is_typedef;
    const char *name, *device_name; // NULL in a cast
    size_t parameters; // for a function, the index of the bracket that opens them; otherwise 0
} Declarator;

const Token *peek(const Parser *parser, size_t ahead);
bool next_is(const Parser *parser, const char *words);
bool take(Parser *parser, const char *words);
void expect(Parser *parser, const char *word);
const char *expect_name(Parser *parser);

// The name that was just read, as the device knows it.
const char *device_name(const Parser *parser);

Origin here(const Parser *parser);
const Symbol *look_up(const Parser *parser, const char *name);

// Each call of enter is paired with one of leave. They keep recursion within the stack.
void enter(Parser *parser);
void leave(Parser *parser);

bool starts_type(const Parser *parser, size_t ahead);
Declarator parse_base_type(Parser *parser);
Declarator parse_declared(Parser *parser, Declarator base);
void parse_parameters(Parser *parser, Callee *function);

Expression *parse_comma(Parser *parser);
Expression *parse_assignment(Parser *parser);
double parse_constant(Parser *parser, Expression **as_written);
Expression *assignment(Expression *target, const char *symbol, Expression *value);

void parse_initializer(Parser *parser, Variable *variable, Block *out);
void parse_compound(Parser *parser, Block *out);
