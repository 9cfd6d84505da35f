// The interpreter's own files share this. A function is translated when it is first called, into
// nodes that each know how to run. Models have no recursion, so every variable has a fixed place.
#pragma once

#include <float.h>
#include <math.h>

#include "passes/interpreter/interpreter.h"
#include "passes/subject.h"

// How a number lies in memory. A pointer is a SLOT_LONG.
typedef enum {
    SLOT_CHAR,
    SLOT_UCHAR,
    SLOT_SHORT,
    SLOT_USHORT,
    SLOT_INT,
    SLOT_UINT,
    SLOT_LONG,
    SLOT_REAL,
} Slot;

// What a statement gives.
enum { FLOW_NEXT, FLOW_BREAK, FLOW_CONTINUE, FLOW_RETURN, FLOW_GOTO };

typedef struct Node Node;
typedef Word Run(Node *node, Interpreter *self);
typedef LIST(Node *) NodeList;

// An array, a struct or a vector is worked out as a pointer to it.
struct Node {
    Run *run;
    Node *a, *b, *c;
    Word value;   // a constant; an offset, a stride or a size in wide bytes; a block's work
    char *memory; // a place that is known beforehand
    Slot slot;
    bool rounds, is_unsigned;
    Operator op;
    NodeList parts;
    union {
        const char *text; // a label, or why the node cannot run
        const Variable *variable;
        struct Routine *routine;
        struct Sum *sum;
        struct Chance *chance;
        double (*of_one)(double);
        double (*of_two)(double, double);
        double (*of_three)(double, double, double);
    };
};

typedef struct Routine {
    const Function *function;
    Node *body;   // NULL until the first call
    Node *result; // the place of what it returns
} Routine;

// What one `+=` has met. Both totals are of absolute values.
typedef struct Sum {
    double added, lost;
    size_t terms;
    bool is_local;
    Origin origin;
} Sum;

// What one test of a uniform draw against a chance has met.
typedef struct Chance {
    size_t tests, near_one;
    Origin origin;
} Chance;

// A pointer is a region's number, above an offset of so many bits.
enum { OFFSET_BITS = 40 };

typedef struct {
    char *bytes;
    size_t size;
    struct Widening *widening; // if it is filled only as it is reached
} Region;

typedef struct Widening {
    const Type *type;
    DataImage image;
    bool *is_done; // for each stretch
} Widening;

struct Interpreter {
    Arena *arena;
    const Unit *unit;
    bool rounds, compensates;
    LIST(Region) regions; // the first is empty, for the null pointer
    Map places, routines; // of each Variable and Function
    NameTable entries;    // the Routine of each name that the host has called
    LIST(Sum *) sums;
    LIST(Chance *) chances;
    double last_uniform;
    TermChoice *choice; // or NULL
    const Solve *refined;
    size_t refined_count;
    size_t work, limit;
    const char *label; // where FLOW_GOTO leads

    Routine *routine;  // that is being translated
    size_t nodes_made; // in the present block
};

static inline bool is_in_authors_code(const Interpreter *self) {
    return self->routine && self->routine->function->kind == FUNCTION_AUTHOR;
}

// As on a GPU, a float below the normal range is 0.
static inline double to_single(double x) {
    float single = (float)x;
    return fabsf(single) < FLT_MIN ? 0 * single : single;
}

static inline Word real_result(const Node *node, double x) {
    return (Word){.real = node->rounds ? to_single(x) : x};
}

#define RUN(node) ((node)->run(node, self))
#define NODE(...) (self->nodes_made++, MAKE(Node, .run = __VA_ARGS__))

static inline size_t wide_size(const Type *type) {
    return 2 * type->bytes;
}

// Memory, in memory.c.

Slot slot_of(const Type *type);
Word slot_load(Slot slot, const char *memory);
void slot_put(Slot slot, char *memory, Word word);
Word cut_to(Slot slot, int64_t whole);

Object new_object(Interpreter *self, size_t size);
Object new_data(Interpreter *self, const Type *type, DataImage image);

// Gives up unless `size` bytes lie there.
char *memory_at(const Interpreter *self, Word pointer, size_t size);

// Each of these gives a pointer.
Node *new_place(Interpreter *self, const Type *type);
Node *offset_place(Interpreter *self, Node *place, size_t wide_offset);

Node *constant_node(Interpreter *self, Word value);
Node *load_node(Interpreter *self, Node *place, const Type *type);
Node *clear_node(Interpreter *self, Node *place, const Type *type);

// `value` has the type already. The node gives what was stored.
Node *store_node(Interpreter *self, Node *place, const Type *type, Node *value);

// Arithmetic, in arithmetic.c.

bool compares(Operator op, bool is_less, bool is_equal, bool is_greater);
bool rounds_type(const Interpreter *self, const Type *type);
Node *convert_node(Interpreter *self, Node *value, const Type *from, const Type *to);

// Both operands have the type already, but for the second of a shift.
Node *operator_node(Interpreter *self, Node *left, Operator op, Node *right, const Type *type);
Node *pointer_plus(Interpreter *self, Node *pointer, Node *count, int64_t wide_stride);

// Adds a real to a place, or subtracts it, and notes what rounding loses.
Node *accumulate_node(Interpreter *self, Node *place, const Expression *target, Operator op,
                      Node *term);

// Chances, in chances.c. Each returns the node, or one that does the same and takes notes.

Node *watch_result(Interpreter *self, const Expression *call, Node *result);
Node *watch_argument(Interpreter *self, const Expression *call, size_t position, Node *argument);
Node *watch_comparison(Interpreter *self, const Expression *expression, Node *comparison);

// In solves.c. The variable's first value, or a node that may raise it.
Node *watch_solve(Interpreter *self, const Variable *variable, Node *value);

// In mixtures.c. NULL unless the call is of a mixture whose term is to be chosen.
Node *translate_mixture(Interpreter *self, const Expression *call);

// Expressions, in expressions.c.

Node *translate(Interpreter *self, const Expression *node);
Node *translate_as(Interpreter *self, const Expression *expression, const Type *type);
Node *translate_condition(Interpreter *self, const Expression *expression);
Node *variable_place(Interpreter *self, const Variable *variable);

// A node that gives up, if it is ever reached.
Node *unknown_node(Interpreter *self, const char *what);

// Statements, in statements.c.

Node *translate_block(Interpreter *self, Block block);
Node *initialise_node(Interpreter *self, Variable *variable, Expression *value);

// Runs `first` for its effects, and gives the value of `second`.
Node *then_node(Interpreter *self, Node *first, Node *second);

// Calls, in calls.c and builtins.c.

Node *translate_call(Interpreter *self, const Expression *call);
Routine *routine_of(Interpreter *self, const Function *function);
Word run_routine(Interpreter *self, Routine *routine);

// NULL unless the host has the function itself.
Node *translate_builtin(Interpreter *self, const Expression *call);
