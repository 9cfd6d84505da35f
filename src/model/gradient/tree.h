// The typed syntax tree. The parser builds all of it; after lowering only the core remains.
// Expressions may be shared, and statements may not.
#pragma once

#include "model/gradient/types.h"
#include "model/token.h"

typedef struct Variable Variable;
typedef struct Statement Statement;
typedef LIST(Statement *) Block;
typedef LIST(Expression *) ExpressionList;

// Variables, by number. Zeroed, it is empty. Assignment shares the words: see set_copy.
typedef struct {
    uint64_t *words;
    size_t count;
} Set;

struct Variable {
    const char *name;
    const Type *type;
    size_t number;
    const char *space;   // with a space after it; empty for private
    bool is_read_only;   // the parameters, the data or a constant table
    bool is_assigned;    // after its initialiser
    bool is_addressed;   // by &
    bool is_set_once;    // at most once each time that it is declared
    bool is_active;      // depends on the parameters, or points at what does
    bool is_suspect;     // may be infinite or NaN, or point at what may
    bool is_accumulator; // an adjoint, or the gradient's value: starts at zero
    bool is_aligned;     // for vectors
    Expression *alias;   // what stands for an inlined function's parameter
    Variable *adjoint;   // of a pointer: the pointer to the adjoint
    Set targets;         // what the pointers in it may point at
    Range range;
};

typedef enum { CALLEE_UNKNOWN, CALLEE_BUILTIN, CALLEE_LIBRARY, CALLEE_AUTHOR } CalleeKind;

typedef struct {
    CalleeKind kind;
    const char *name;
    const Type *result; // NULL if it follows the arguments
    LIST(Variable *) parameters;
    TokenRange definition;       // an author's, from the parameters' opening bracket
    const char *const *partials; // a built-in's, as formulas
    bool has_derivative;
} Callee;

typedef enum {
    EXPRESSION_NUMBER,
    EXPRESSION_CONSTANT, // a size, an enumerator or a name that the library defines
    EXPRESSION_VARIABLE,
    EXPRESSION_INDEX,
    EXPRESSION_MEMBER,
    EXPRESSION_DEREFERENCE,
    EXPRESSION_ADDRESS,
    EXPRESSION_UNARY,
    EXPRESSION_BINARY,
    EXPRESSION_CONDITIONAL,
    EXPRESSION_CAST,
    EXPRESSION_CALL,
    // Outside the core:
    EXPRESSION_ASSIGNMENT, // its text is the operator before the =
    EXPRESSION_POSTFIX,    // its text is + or -
    EXPRESSION_SEQUENCE,   // statements, then a value: commas and compound literals
} ExpressionKind;

struct Expression {
    ExpressionKind kind;
    const Type *type;
    const char *text; // a number, a name or an operator
    Expression **operands;
    size_t count;
    Origin origin;
    Range range; // of a number or a constant
    Variable *variable;
    const Member *member;
    const Callee *callee;
    bool is_own;      // the call is of a function that the model defines
    uint64_t outputs; // a bit for each argument that a call may write through
    Block statements;
    int settled_depth;      // if not 0: an element that the loop at this depth has finished with
    Expression *definition; // of a temporary that stands for a subexpression
    Expression **partials;  // of a library call, one for each argument
};

typedef enum {
    STATEMENT_DECLARE, // variable
    STATEMENT_CLEAR,   // target
    STATEMENT_ASSIGN,  // target, text (=, += or -=), value; whole arrays too
    STATEMENT_CALL,    // target or NULL, value
    STATEMENT_IF,      // value, body, otherwise
    STATEMENT_LOOP,    // start, value, step, body; text is a pragma
    // Outside the core:
    STATEMENT_EVALUATE,
    STATEMENT_DO,
    STATEMENT_SWITCH,
    STATEMENT_CASE, // value, or NULL for default
    STATEMENT_BREAK,
    STATEMENT_CONTINUE,
    STATEMENT_RETURN,
} StatementKind;

// What is known of a loop. With a counter, `step` is its only change, and `start` may set it.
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
    const char *text;
    Variable *variable;
    Expression *target, *value;
    Block start, step, body, otherwise;
    LoopFacts loop;
    const Statement *within; // for a call: the inlined call that it came from
    bool is_deferred;        // a term of the result that the backward sweep adds
    bool is_restore;         // copies back a saved variable
    bool is_setup; // gives a variable the value that the function starts from: has no adjoint
    struct {
        bool is_needed;
        Set at_loop_head;
    } liveness;
};

// Starts the numbering of variables for this workspace.
void variables_start(void);
Variable *new_variable(const char *name, const Type *type);
Variable *variable_numbered(size_t number);

Expression *new_expression(ExpressionKind kind, const Type *type, const char *text, size_t count,
                           Expression *const *operands);
Expression *integer(double value);
Expression *real_one(void);
Expression *constant(const char *name, const Type *type);
Expression *use(Variable *variable);
Expression *element(Expression *array, Expression *index);
Expression *member_of(Expression *structure, const Member *member);
Expression *dereference(Expression *pointer);
Expression *address_of(Expression *place);
Expression *unary(const char *symbol, Expression *operand);
Expression *binary(Expression *left, const char *symbol, Expression *right);
Expression *conditional(Expression *condition, Expression *yes, Expression *no);
Expression *cast(const Type *type, Expression *operand);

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

bool is_operator(const Expression *expression, ExpressionKind kind, const char *symbols);
bool is_place(const Expression *expression);
bool is_variable(const Expression *expression, const Variable *variable);
bool same_expression(const Expression *a, const Expression *b);

Statement *emit(Block *block, Statement statement);
void emit_all(Block *block, Block statements);
Statement *assign(Block *block, Expression *target, const char *symbol, Expression *value);
Expression *declare(Block *block, const char *name, const Type *type);

// Declares a variable that keeps `value`.
Expression *keep_value(Block *block, const char *name, Expression *value);

// Appends a loop that counts from `first` to `last` by `stride`, 1 or -1.
Statement *count_loop(Block *block, Expression *counter, Expression *first, Expression *last,
                      int stride);

// Gives an origin to the statements from `first` on that have none.
void locate(Block block, size_t first, Origin origin);

Block copy_block(Block block);
Block block_of(Statement *statement);

// Moves declarations out of branches, to the top of the block or of the nearest loop's body.
void hoist_declarations(Block *block);

// Arrays for EACH. The last two go to every depth, parents first.
Statement *const *statements_in(Block block);
Statement *const *all_statements(Block block);
Expression *const *all_nodes(Expression *first, Expression *second);

// How tightly a binary operator binds, from LOOSEST_BINARY up; 0 for any other text.
enum { LOOSEST_BINARY = 2, TIGHTEST_BINARY = 11 };
int precedence_of(const char *symbol);
