// Observations that fill a table are numbered i = row * C + column, and the likelihood takes them
// apart by i / C and i % C. Where one side is short, a work-item takes a whole line of that length.
// It then owns the line's adjoints and keeps the short side's in registers, so nothing scatters.
#include "base/numbers.h"
#include "passes/distribute/hook.h"
#include "passes/ranges.h"

enum {
    FEWEST_LINES = 24,   // to keep most of a warp busy
    MOST_UNROLLED = 640, // statements in a line
    MOST_HELD = 96,      // reals of each work-item's copies
};

typedef struct {
    const Variable *i;
    size_t columns;
    Expression *row, *column;
} Table;

// The constant by which the node divides the observation's number, or 0.
static size_t divisor_in(const Expression *node, const Variable *i) {
    if (!is_operator(node, OP_DIVIDE | OP_REMAINDER) || !same_type(node->type, &int_type) ||
        !is_variable(node->operands[0], i))
        return 0;
    Range divisor = range_of(node->operands[1]);
    return is_exact(divisor) && divisor.low > 1 ? (size_t)divisor.low : 0;
}

static Expression *name_side(Expression *node, void *context) {
    const Table *table = context;
    if (divisor_in(node, table->i) != table->columns)
        return node;
    return node->op == OP_DIVIDE ? table->row : table->column;
}

// The declaration of a counter, then the loop over the lines.
static Block nest_of(const Statement *flat, Variable *i, size_t rows, size_t columns) {
    Block nest = {0};
    Expression *line = declare(&nest, "simrun_line", &int_type);
    Block *outer = &loop_up_to(&nest, line, max_size(rows, columns))->body;
    Expression *place = declare(outer, "simrun_place_in_line", &int_type);
    Statement *inner = loop_up_to(outer, place, min_size(rows, columns));
    hint(inner, "SIMRUN_GPU_UNROLL");
    Table table = {i, columns, rows >= columns ? line : place, rows >= columns ? place : line};
    assign(&inner->body, use(i), OP_NONE,
           binary(product(table.row, integer((double)columns)), OP_ADD, table.column));
    Block term = copy_block(flat->body);
    rewrite_block(term, name_side, &table);
    emit_all(&inner->body, term);
    locate(nest, 0, flat->origin);
    return nest;
}

typedef struct {
    const GroupHook *hook;
    Statement *flat, *nested;
    bool gains;
} Trial;

static void compare_loops(void *context) {
    Trial *trial = context;
    SharedLoop flat = study_dependence(trial->hook, trial->flat, (Set){0});
    SharedLoop nested = study_dependence(trial->hook, trial->nested, (Set){0});
    size_t held = 0;
    EACH_ITEM (Variable, variable, nested.reduced)
        held += reals_in(variable->type);
    trial->gains = flat.scattered.count && !nested.scattered.count && held <= MOST_HELD;
}

void nest_observations(GroupHook *hook, size_t observations) {
    Block *body = &hook->code.body;
    Statement *flat = body->items[body->count - 1];
    size_t columns = 0;
    EACH (Expression, node, every_node(flat->body))
        columns = columns ? columns : divisor_in(node, hook->code.i);
    if (!columns || observations % columns)
        return;
    size_t rows = observations / columns;
    if (max_size(rows, columns) < FEWEST_LINES ||
        (double)min_size(rows, columns) * work_in(flat->body) > MOST_UNROLLED)
        return;
    Block nest = nest_of(flat, hook->code.i, rows, columns);
    Trial trial = {hook, flat, nest.items[nest.count - 1], false};
    if (!attempt(compare_loops, &trial) || !trial.gains)
        return;
    body->count--;
    emit_all(body, nest);
}
