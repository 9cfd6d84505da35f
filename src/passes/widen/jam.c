#include "passes/widen/jam.h"

#include "passes/flow.h"
#include "passes/trips.h"

enum { TOGETHER = 8, FEWEST_INNER_TRIPS = 8, MOST_STATEMENTS = 40 };

// Whether the loop runs alike in every iteration of the outer one.
static bool is_fixed_count(const Statement *loop, Count *count) {
    return loop->kind == STATEMENT_LOOP && read_count(loop, count) &&
           count->trips->kind == EXPRESSION_NUMBER && !map_count(reads_of(count->first)) &&
           !set_has(block_writes(loop->body), count->counter->variable);
}

static bool is_worth_jamming(const Statement *loop) {
    size_t statements = 0;
    bool has_long_loop = false;
    EACH (Statement, statement, all_statements(loop->body))
        statements += statement->kind != STATEMENT_DECLARE;
    Count inner;
    EACH_ITEM (Statement, statement, loop->body)
        has_long_loop |=
            is_fixed_count(statement, &inner) && trips_in(statement) >= FEWEST_INNER_TRIPS;
    return has_long_loop && statements <= MOST_STATEMENTS;
}

static Expression *renamed(Expression *node, void *context) {
    Expression *stand_in = node->variable ? map_find(*(Map *)context, node->variable) : NULL;
    return stand_in ? stand_in : node;
}

// The body with variables of its own.
static Block iteration_at(const Statement *loop, const Variable *counter, Expression *value) {
    Block body = copy_block(loop->body);
    Map names = {0};
    map_set(&names, counter, value);
    EACH (Statement, statement, all_statements(body)) {
        const Variable *old = statement->variable;
        if (old && !map_find(names, old)) {
            Variable *own = new_variable(old->name, old->type);
            own->is_accumulator = old->is_accumulator;
            map_set(&names, old, use(own));
        }
        if (old)
            statement->variable = ((Expression *)map_find(names, old))->variable;
    }
    rewrite_block(body, renamed, &names);
    return body;
}

// The copies' statements take turns, and their fixed loops become one.
static void interleave(const Block *copies, Block *out) {
    for (size_t at = 0; at < copies[0].count; at++) {
        Statement *first = copies[0].items[at];
        Count count, own;
        bool joins = is_fixed_count(first, &count);
        Block bodies[TOGETHER], after = {0};
        PUSH(out, first);
        for (size_t i = 0; i < TOGETHER; i++) {
            Statement *statement = copies[i].items[at];
            bodies[i] = statement->body;
            if (i > 0 && joins && read_count(statement, &own)) {
                Map names = {0};
                map_set(&names, own.counter->variable, count.counter);
                rewrite_block(bodies[i], renamed, &names);
                assign(&after, own.counter, OP_NONE, count.counter);
            } else if (i > 0) {
                PUSH(out, statement);
            }
        }
        if (joins) {
            first->body = (Block){0};
            interleave(bodies, &first->body);
        }
        emit_all(out, after);
    }
}

Block jam_iterations(Statement *loop) {
    Count count;
    if (!is_fixed_count(loop, &count) || !is_worth_jamming(loop) || trips_in(loop) < TOGETHER)
        return block_of(loop);
    size_t trips = (size_t)trips_in(loop), jammed = trips / TOGETHER * TOGETHER;
    Block out = {0}, copies[TOGETHER];
    for (int i = 0; i < TOGETHER; i++)
        copies[i] = iteration_at(loop, count.counter->variable, plus(count.counter, i));
    Statement *together = loop_up_to(&out, count.counter, jammed);
    together->step.items[0]->value = integer(TOGETHER);
    interleave(copies, &together->body);
    if (jammed < trips) {
        loop->start.items[0]->value = integer((double)jammed);
        PUSH(&out, loop);
    }
    return out;
}
