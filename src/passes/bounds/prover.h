// The prover runs each hook on abstract values, into every function that it calls. It notes each
// access that it cannot show to be in range.
#pragma once

#include "passes/flow.h"
#include "passes/intervals.h"
#include "passes/subject.h"

enum { MOST_AXES = 8 };

// Places in Data: `offset`, plus a multiple below its count of each axis's stride. All in bytes.
typedef struct {
    size_t offset;
    int rank;
    struct {
        size_t stride, count;
    } axes[MOST_AXES];
} Box;

typedef struct Cell Cell;

// What is known of an expression. Zeroed, it knows nothing of a real or a pointer.
typedef struct {
    Range range;    // of an integer, or of a real that is not NaN
    double factor;  // that divides the integer; 0 if none is known
    bool is_whole;  // a real
    bool is_tight;  // both ends of the range are reached, or all of the box, if the code is
    bool is_stable; // it is the same when evaluated again, unless a variable in it is assigned
    const struct Contents *contents; // if it is read from Data, plus a constant

    bool is_null, is_bounded; // a pointer
    double before, after;     // if bounded: at least so many bytes of its array lie on each side
    const Box *box;           // where it points in Data, or NULL
    const Variable *table;    // or the constant array that it points into
    const Cell *cell;         // what it points at among the locals; NULL if that may be anything
} Abstract;

// Offsets in Data are for messages.
typedef struct Contents {
    Range range;
    const Member *field; // that it starts in; NULL for a constant table
    size_t lowest_at, highest_at;
    bool is_whole, has_nan;
    double fraction; // the first number that has one, or 0
    size_t fraction_at;
} Contents;

// What a guard has shown of a stable expression, such as d->g[i] or i + k.
typedef struct Fact {
    const Expression *expression;
    Range range;
    const struct Fact *earlier;
} Fact;

typedef struct {
    bool is_live;    // the code can be reached
    bool is_certain; // it is reached for every value of what is tight
    Map values;      // an Abstract for each variable of which anything is known
    const Fact *facts;
} State;

// What a loop assigns to a variable.
typedef struct {
    Abstract hull;
    bool may_rise, may_fall;
    Range added; // in one iteration; unknown if it is ever given a value of another form
} Writes;

typedef struct {
    Map subscripts; // by the node that subscripts or follows a pointer; holds its index's Abstract
    Map arguments;  // pointers that the library or a hook takes
    Map fractions;  // by the real
    Map draws;      // by the call
    Map cleared;    // variables whose arrays the proofs take to start at zero
    bool gave_up;   // so nothing is proved
} Unproved;

typedef struct {
    const Subject *subject;
    const char *data;
    Map hooks, counts;
    Unproved unproved;
    bool is_preparing, trusts_context;
    bool reads_reals; // from Data, which only counts and draws need
    size_t steps;
    int depth;

    // Within one call:
    State state, *breaks, *continues, *cases, *returns;
    const Function *function;
    Abstract result;
    bool has_result;
    bool cuts_loops; // it makes draws, so its loops may be cut short
    bool is_blind;   // jumps may lead anywhere, so only what is never assigned is known
    size_t jumps;
    const Variable *observation;

    // Within a loop:
    bool is_trial; // a first look, which notes nothing but `writes`
    Map *writes;
    double repeats; // the most times that the present code runs in one iteration
    int trials;
} Prover;

// In prove.c. Fills prover->unproved and subject->is_prepared.
void prove_hooks(Prover *prover);
Abstract run_function(Prover *prover, const Function *function, const Abstract *arguments);
void run_block(Prover *prover, Block block);

// The variable of `for (...; i < n; i++)`, if the body leaves i alone; or NULL.
const Variable *rising_counter(const Statement *loop);

// Counts work, and gives up on proofs where there is too much.
void spend(Prover *prover, size_t steps);

// In states.c.

Abstract anything(const Type *type);
Abstract either(Abstract a, Abstract b);
Abstract converted(Abstract value, const Type *from, const Type *to);
bool is_tracked(const Prover *prover, const Variable *variable);
Abstract value_of(const Prover *prover, const Variable *variable);

// `step` is what was added to the old value, or unknown.
void set_variable(Prover *prover, const Variable *variable, Abstract value, Range step);

// What holds of the expression, now that it is known to lie in `range`.
void narrow(Prover *prover, const Expression *expression, Range range);
Range apply_facts(const Prover *prover, const Expression *expression, Range range);

State copy_state(Prover *prover, State state);
void join_state(Prover *prover, State *into, State other);

// In cells.c. Wherever a cell is NULL, it may be any.

const Cell *outside_cell(void);
const Cell *variable_cell(Prover *prover, const Variable *variable);
const Cell *member_cell(const Cell *cell, const Expression *place);

// The same memory, read as this type.
const Cell *cell_as(const Cell *cell, const Type *type);

VariableList live_cells(Prover *prover, State state);
void declare_cells(Prover *prover, const Statement *declaration);
void forget_cells(Prover *prover, const Cell *cell);
Range load_cell(Prover *prover, const Cell *cell, const Type *type);
void store_cell(Prover *prover, const Cell *cell, const Type *type, Range range, Range step);

// Replaces the cells of one state by those of another, less the locals of a function that ended.
void copy_cells(Prover *prover, State *into, State from, const Function *ended);

// In values.c.

Abstract evaluate_abstract(Prover *prover, const Expression *expression);

// Leaves the state in which the condition holds, and returns the other.
State branch_on(Prover *prover, const Expression *condition);

// In accesses.c.

// The pointer to a place, after the tests that reading or writing it needs.
Abstract access_place(Prover *prover, const Expression *place);

// These two take only the address, which needs no test of its own.
Abstract address_value(Prover *prover, const Expression *place);
Abstract array_value(Prover *prover, const Expression *array);

Abstract moved_pointer(Abstract pointer, Abstract index, size_t stride);
Abstract load_value(Prover *prover, const Expression *place, Abstract pointer);
void note_store(Prover *prover, Abstract pointer, Qualifiers qualifiers);

// The argument must point at `count` elements of `type`.
void require_elements(Prover *prover, const Expression *call, size_t position, Abstract pointer,
                      Range count, const Type *type);

// Where the library takes a matrix and is given one with two axes, its rows must be as long as
// said.
bool takes_rows(const Variable *parameter, const Expression *argument);
void require_rows(Prover *prover, const Expression *call, size_t position, Range rows,
                  Range columns);

void require_whole(Prover *prover, const Expression *real, Abstract value);

// X[0] may stand for all of X, read as one flat array; any other row ends where the next begins.
static inline bool is_first_row(const Expression *array) {
    return array->kind == EXPRESSION_DEREFERENCE ||
           (array->kind == EXPRESSION_INDEX && is_literal(array->operands[1], 0));
}

// In messages.c. Each gives up, about a failure that is certain.
_Noreturn void refuse_subscript(const Prover *prover, const Expression *node, Abstract index);
_Noreturn void refuse_length(const Expression *call, size_t position, double needed, double room);
_Noreturn void refuse_rows(const Expression *call, size_t position, double columns);
_Noreturn void refuse_fraction(const Prover *prover, const Expression *real,
                               const Contents *contents);
