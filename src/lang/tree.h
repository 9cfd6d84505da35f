// The typed syntax tree. The parser builds it once, and nothing changes it afterwards: a pass that
// rewrites code takes a clone. Expressions may be shared, and statements may not.
#pragma once

#include "lang/token.h"
#include "lang/types.h"

typedef struct Statement Statement;
typedef struct Function Function;
typedef LIST(Statement *) Block;

// A constant's value.
typedef struct {
    const Type *type; // NULL if it is not known
    int64_t whole;    // of an integer; a ulong may show as negative
    double real;      // always set
} Number;

// A size, an enumerator, or one of OpenCL's constants.
typedef struct {
    enum { CONSTANT_BUILTIN, CONSTANT_SIZE, CONSTANT_ENUMERATOR } kind;
    const char *name;
    Number value;     // a size's or an enumerator's is known once the unit is measured
    Expression *base; // an enumerator is this, or 0, plus `increment`
    int increment;
    Origin origin;
} Constant;

typedef struct {
    const char *name;
    const Type *type;
    size_t number; // rises in order of creation
    Qualifiers qualifiers;
    const char *attributes; // as C, or NULL
    Origin origin;
    Expression *initializer; // of a const variable
    Expression *extent;      // of a library's parameter: how many elements the function touches
    bool is_table;           // declared outside functions
    bool is_assigned;        // after its initialiser
    bool is_addressed;       // by &
    bool is_set_once;        // at most once each time that it is declared
    bool is_accumulator;     // starts at zero
} Variable;

typedef LIST(Variable *) VariableList;

struct Function {
    enum { FUNCTION_BUILTIN, FUNCTION_LIBRARY, FUNCTION_AUTHOR } kind;
    const char *name, *device_name;
    const Type *result;
    VariableList parameters; // a built-in has none
    Block body;              // a library's is read by library_body
    Origin origin;
    Function *overload;     // the next of the same name
    const char *attributes; // as C, or NULL
    TokenRange written;     // the body; empty if it is only declared
    size_t extent;          // of a built-in: how many elements it touches through a pointer
    bool is_macro;          // the library's: takes arrays in any address space
    bool has_derivative;    // the library has NAME_partials or NAME_adjoint
    bool is_called, is_callback, is_out_of_line;
};

// A bit for each, so that is_operator can ask about several.
typedef enum {
    OP_NONE = 0, // in a plain assignment
    OP_OR = 1 << 0,
    OP_AND = 1 << 1,
    OP_BIT_OR = 1 << 2,
    OP_BIT_XOR = 1 << 3,
    OP_BIT_AND = 1 << 4,
    OP_EQUAL = 1 << 5,
    OP_NOT_EQUAL = 1 << 6,
    OP_LESS = 1 << 7,
    OP_GREATER = 1 << 8,
    OP_LESS_EQUAL = 1 << 9,
    OP_GREATER_EQUAL = 1 << 10,
    OP_SHIFT_LEFT = 1 << 11,
    OP_SHIFT_RIGHT = 1 << 12,
    OP_ADD = 1 << 13,
    OP_SUBTRACT = 1 << 14,
    OP_MULTIPLY = 1 << 15,
    OP_DIVIDE = 1 << 16,
    OP_REMAINDER = 1 << 17,
    OP_NEGATE = 1 << 18,
    OP_NOT = 1 << 19,
    OP_COMPLEMENT = 1 << 20,

    OP_LOGICAL = OP_OR | OP_AND,
    OP_BITWISE = OP_BIT_OR | OP_BIT_XOR | OP_BIT_AND,
    OP_ORDERING = OP_LESS | OP_GREATER | OP_LESS_EQUAL | OP_GREATER_EQUAL,
    OP_COMPARISON = OP_EQUAL | OP_NOT_EQUAL | OP_ORDERING,
    OP_SHIFT = OP_SHIFT_LEFT | OP_SHIFT_RIGHT,
    OP_SUM = OP_ADD | OP_SUBTRACT,
} Operator;

typedef enum {
    EXPRESSION_NUMBER,   // text, value
    EXPRESSION_CONSTANT, // constant
    EXPRESSION_VARIABLE, // variable
    EXPRESSION_INDEX,
    EXPRESSION_MEMBER, // text, member; one component of a vector too
    EXPRESSION_DEREFERENCE,
    EXPRESSION_ADDRESS,
    EXPRESSION_UNARY,
    EXPRESSION_BINARY,
    EXPRESSION_CONDITIONAL,
    EXPRESSION_CAST,
    EXPRESSION_CALL,     // callee
    EXPRESSION_STRING,   // text
    EXPRESSION_SIZEOF,   // measured
    EXPRESSION_FUNCTION, // callee: a name that is passed to the library
    EXPRESSION_SWIZZLE,  // text: a hexadecimal digit for each component
    EXPRESSION_VECTOR,
    // Lowering removes the rest.
    EXPRESSION_ASSIGNMENT, // op is the operator before the =
    EXPRESSION_POSTFIX,    // op adds or subtracts
    EXPRESSION_SEQUENCE,   // statements, then a value: a comma, or ({ ... })
    EXPRESSION_LITERAL,    // (Type){ ... }, with a list as its operand
    EXPRESSION_LIST,       // of initialisers
    EXPRESSION_DESIGNATED, // .text = operand 0, or [operand 1] = operand 0
} ExpressionKind;

struct Expression {
    ExpressionKind kind;
    const Type *type;
    Operator op;
    const char *text;
    Expression **operands; // they end with NULL
    size_t count;
    Origin origin;
    TokenRange written; // empty if a pass made it
    int depth;
    Number value;
    Variable *variable;
    const Member *member;
    const Function *callee;
    const Constant *constant;
    const Type *measured;
    Block statements;
    uint64_t outputs;  // a bit for each argument that a call may write through
    int settled_depth; // if not 0: an element that the loop at this depth has finished with
};

typedef enum {
    STATEMENT_DECLARE, // variable, and perhaps value
    STATEMENT_CLEAR,   // target
    STATEMENT_ASSIGN,  // target, op (none, add or subtract), value; whole arrays too
    STATEMENT_CALL,    // target or NULL, value
    STATEMENT_IF,      // value, body, otherwise
    STATEMENT_LOOP,    // start, value, step, body, hints
    // Lowering removes the rest.
    STATEMENT_EVALUATE,
    STATEMENT_BLOCK,
    STATEMENT_PRAGMA,   // text, and perhaps a count as its value
    STATEMENT_ASSERT,   // value, text
    STATEMENT_FUNCTION, // function: a definition, at file scope
    STATEMENT_DO,
    STATEMENT_SWITCH,
    STATEMENT_CASE,  // value, or NULL for default
    STATEMENT_LABEL, // text
    STATEMENT_GOTO,  // text
    STATEMENT_BREAK,
    STATEMENT_CONTINUE,
    STATEMENT_RETURN,
} StatementKind;

// A loop in counted form: `step` is the counter's only change, and `start` may set it.
typedef struct {
    Variable *counter;
    int stride;
    int depth;             // 1 for an outermost loop
    double most_trips;     // proved, or infinite
    double likely_trips;   // a guess, or infinite
    ExpressionList slices; // such as h[t]: all that an iteration writes of an array
} LoopFacts;

struct Statement {
    StatementKind kind;
    Origin origin;
    Operator op;
    const char *text;
    Variable *variable;
    Function *function;
    Expression *target, *value;
    Block start, step, body, otherwise;
    Block hints; // the pragmas before a loop
    LoopFacts loop;
    enum {
        ROLE_PLAIN,
        ROLE_DEFERRED,  // a term of the result that the backward sweep adds
        ROLE_RESTORE,   // copies back a saved variable
        ROLE_SETUP,     // gives a variable the value that the function starts from
        ROLE_SEED_TEST, // a branch that only skips what a seed of 0 would add
        ROLE_IN_VECTOR, // a loop over the chains of a pack, meant to run as one vector
        ROLE_IN_TURN,   // or for one after another
    } role;
};

// A whole program.
typedef struct {
    LIST(const Type *) structs; // each after those that it holds
    Block items;                // tables, functions, pragmas and assertions
    LIST(Function *) functions;
} Tree;

// The definition of that name, or NULL.
Function *tree_function(const Tree *tree, const char *name);

// Expressions, in expressions.c.

Variable *new_variable(const char *name, const Type *type);

Expression *new_expression(ExpressionKind kind, const Type *type, size_t count,
                           Expression *const *operands);
Expression *integer(double value);
Expression *real_one(void);
Expression *constant(const char *name, const Type *type);
Expression *use(Variable *variable);
Expression *element(Expression *array, Expression *index);
Expression *member_of(Expression *structure, const Member *member);
Expression *dereference(Expression *pointer);
Expression *address_of(Expression *place);
Expression *unary(Operator op, Expression *operand);
Expression *binary(Expression *left, Operator op, Expression *right);
Expression *conditional(Expression *condition, Expression *yes, Expression *no);
Expression *cast(const Type *type, Expression *operand);
Expression *assignment(Expression *target, Operator op, Expression *value);
Expression *call_of(const Function *callee, size_t count, Expression *const *arguments);

// Just `value`, if there are no statements.
Expression *sequence(Block statements, Expression *value);

// A call of a function that only the device knows.
Expression *device_call(const char *name, const Type *result, size_t count,
                        Expression *const *arguments);

// These drop factors of one, terms of zero and pairs of signs.
Expression *product(Expression *left, Expression *right);
Expression *negated(Expression *operand);
Expression *plus(Expression *left, double right);

// A copy of the node whose operands may be replaced.
Expression *copy_node(const Expression *expression);

// Rebuilds a tree from the leaves up. `change` gets a copy of each node, and returns its stand-in.
typedef Expression *Change(Expression *node, void *context);
Expression *rewrite(const Expression *expression, Change *change, void *context);
void rewrite_block(Block block, Change *change, void *context);

// Puts `value` for each expression of the block that is the same as `old`.
void replace_all(Block block, Expression *old, Expression *value);

// Of a place, and of what a pointer or an array points at.
Qualifiers qualifiers_of(const Expression *place);
Qualifiers target_qualifiers(const Expression *pointer);

// An array's value is a pointer.
const Type *value_type(const Expression *expression);

// The integers that comparing two vectors gives, or int.
const Type *truth_type(const Type *compared);

// `operators` is one or several. Assignments do not count.
bool is_operator(const Expression *expression, unsigned operators);
bool is_literal(const Expression *expression, double value);
bool is_null(const Expression *expression);
bool is_place(const Expression *expression);
bool is_variable(const Expression *expression, const Variable *variable);
bool is_call_of(const Expression *expression, const char *names); // and not of the author's own
bool has_effects(const Expression *expression);
bool same_expression(const Expression *a, const Expression *b);

// How tightly a binary operator binds, from LOOSEST_BINARY up; 0 for any other.
enum { LOOSEST_BINARY = 2, TIGHTEST_BINARY = 11 };
int precedence_of(Operator op);
const char *operator_text(Operator op);

// Statements, in statements.c.

Statement *emit(Block *block, Statement statement);
void emit_all(Block *block, Block statements);
Statement *assign(Block *block, Expression *target, Operator op, Expression *value);
Expression *declare(Block *block, const char *name, const Type *type);

// Declares a variable that keeps `value`.
Expression *keep_value(Block *block, const char *name, Expression *value);

// Appends a loop that counts from `first` to `last` by `stride`, 1 or -1.
Statement *count_loop(Block *block, Expression *counter, Expression *first, Expression *last,
                      int stride);

// Appends a loop that counts from 0 while below `count`.
Statement *loop_up_to(Block *block, Expression *counter, size_t count);

// A loop over the first axis of `target`. It copies the statement's value, or else clears.
Block array_as_loop(const Statement *statement, Expression *target);

// Returns false for an array or a struct that it wants in parts. `b` may be NULL.
typedef bool PartWriter(const void *context, Expression *a, Expression *b, Block *out);

// Spells out two places of one shape, by loops and member by member, as far as `write` asks.
void spell_out(PartWriter *write, const void *context, Expression *a, Expression *b, Block *out);

// Puts a line, such as a pragma, before a loop.
void hint(Statement *loop, const char *text);

// Gives an origin to the statements from `first` on that have none.
void locate(Block block, size_t first, Origin origin);

Block copy_block(Block block);
Block block_of(Statement *statement);

// Moves declarations out of branches, to the top of the block or of the nearest loop's body.
void hoist_declarations(Block *block);

// Arrays for EACH. All but the first go to every depth, parents first. The last two also look into
// the statements that expressions hold.
Statement *const *statements_in(Block block);
Statement *const *all_statements(Block block);
Expression *const *all_nodes(const Expression *first, const Expression *second);
Statement *const *every_statement(Block block);
Expression *const *every_node(Block block);

// Cloning, in clone.c.

// A function with parameters, variables and nodes of its own. If `origin` is not NULL, all of it
// seems to come from there.
Function *clone_function(const Function *function, const Origin *origin);

// Initialisers, in initializer.c.

// One value of a list, and the part of the whole that it goes to.
typedef struct {
    Expression *place;
    Expression **value; // within the list
} Initial;

typedef struct {
    LIST(Initial) items;
    size_t reached; // of an array's elements
} Initials;

// Follows C's rules for designators, and for braces that are left out. The types must be measured.
Initials initials_of(Expression *whole, Expression **initializer);
