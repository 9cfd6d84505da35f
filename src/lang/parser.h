// The one parser. It resolves each name and types each expression as it goes.
#pragma once

#include "lang/limits.h"
#include "lang/unit.h"

typedef enum {
    DIALECT_CODE,
    DIALECT_MARK,      // d, p and any unknown name are untyped variables
    DIALECT_CONDITION, // of #if: every name is a variable, and every integer is long
} Dialect;

typedef struct {
    Unit *unit;
    TokenRange tokens;
    size_t at;
    Dialect dialect;
    NameTable locals; // of Symbol; a tag is named "struct TAG"
    LIST(Symbol *) open_locals;
    size_t scope_start; // in open_locals
    Function *function; // whose body is being read
    int nesting, chain;
} Parser;

// Entry points, in parser.c. The first adds to unit->parsed. The second takes all the tokens.
void parse_file(Unit *unit, TokenRange tokens);
Expression *parse_formula(Parser *parser);

// The cursor, in parser.c.

const Token *peek(const Parser *parser, size_t ahead);
bool next_is(const Parser *parser, const char *words);
bool take(Parser *parser, const char *words);
void expect(Parser *parser, const char *word);
const Token *expect_name(Parser *parser);
_Noreturn void refuse_next(const Parser *parser, const char *wanted);
Origin here(const Parser *parser);

// Each call of enter is paired with one of leave. They keep recursion within the stack.
void enter(Parser *parser);
void leave(Parser *parser);

// Skips from an opening bracket to after its partner, and returns those tokens as C.
const char *skip_brackets(Parser *parser);

// Names, in names.c.

// The innermost declaration, or the library's; or NULL.
const Symbol *look_up(Parser *parser, const Token *name);

// The same for a name in an expression, which may be a function of simrun/on_demand.h.
const Symbol *look_up_value(Parser *parser, const Token *name, bool is_called);

// Adds the symbol to the innermost block, or to the file if `is_global`.
Symbol *add_symbol(Parser *parser, Symbol wanted, bool is_global);

// Checks a name that is being declared, and notes it if it is one of a member or a local.
void claim_name(Parser *parser, const Token *name, bool is_inner);

// The name on the device of something at file scope.
const char *device_name(const Parser *parser, const char *name);

// close_scope takes what open_scope gave.
size_t open_scope(Parser *parser);
void close_scope(Parser *parser, size_t outer);

// What a name that nothing declares stands for: a built-in constant or a size. Gives up on others.
Expression *undeclared_value(Parser *parser, const Token *name);

// Notes the use of a name that the model must then not declare.
void borrow(Parser *parser, const Token *name);

// Notes names in code that is not parsed, where another setting of the sizes may use them.
void note_mentions(Unit *unit, TokenRange tokens);

void refuse_if_mark(const Parser *parser, const Token *token);

// `what` is "function", "type" or "name".
_Noreturn void refuse_unknown(Parser *parser, const Token *name, const char *what);
_Noreturn void refuse_member(const Type *structure, const Token *name);

// Types, in parse_types.c.

typedef struct {
    const Type *type;
    Qualifiers qualifiers;
    const char *attributes;
    bool is_typedef, is_static, is_kernel;
    const Token *name; // NULL in a cast
    bool is_function;  // and `type` is its result
    VariableList parameters;
} Declarator;

typedef enum { PLACE_FILE, PLACE_BLOCK, PLACE_MEMBER, PLACE_PARAMETER, PLACE_CAST } Place;

bool starts_type(Parser *parser, size_t ahead);
Declarator parse_specifiers(Parser *parser, Place place);
Declarator parse_declarator(Parser *parser, Place place, Declarator base);
Declarator parse_typed_name(Parser *parser, Place place); // both

// Measures at once if the sizes are known, and otherwise when they are.
void await_sizes(Parser *parser, Unmeasured waiting);
void measure(Unmeasured waiting);

// Expressions, in parse_expressions.c.

Expression *parse_comma(Parser *parser);
Expression *parse_assignment(Parser *parser);

// `type` may get a length from it.
Expression *parse_initializer(Parser *parser, const Type **type, const char *name);

// Statements, in parse_statements.c.

void parse_declaration(Parser *parser, Place place, Block *out);
bool parse_annotation(Parser *parser, Block *out);

// Into the scope that is open.
void parse_compound(Parser *parser, Block *out);

// In parser.c.
void parse_function(Parser *parser, Declarator declarator);

// What the operators and calls take, in typing.c. Each gives up on anything else.

void check_conversion(const Expression *value, const Type *type);
Expression *check_condition(Expression *condition);
Expression *check_changeable(Expression *place);
Expression *typed_unary(Operator op, Expression *operand, Origin origin);
Expression *typed_binary(Expression *left, Operator op, Expression *right, Origin origin);
Expression *typed_conditional(Expression *condition, Expression *yes, Expression *no,
                              Origin origin);
Expression *typed_cast(const Type *type, Expression *operand, Origin origin);
Expression *typed_member(Expression *structure, const Token *name);

// Chooses among the function's overloads.
Expression *typed_call(Function *function, ExpressionList arguments, Origin origin);
