#include "passes/loops.h"

#include <math.h>
#include <stdlib.h>

#include "passes/ranges.h"

static void collect_conjuncts(Expression *condition, ExpressionList *conjuncts) {
    if (!is_operator(condition, OP_AND))
        PUSH(conjuncts, condition);
    else
        EACH (Expression, operand, condition->operands)
            collect_conjuncts(operand, conjuncts);
}

Expression *const *conjuncts_of(Expression *condition) {
    ExpressionList conjuncts = {0};
    collect_conjuncts(condition, &conjuncts);
    PUSH(&conjuncts, NULL);
    return conjuncts.items;
}

Expression *last_value(const Statement *loop, const Expression *condition) {
    if (!loop->loop.counter || !is_operator(condition, OP_ORDERING))
        return NULL;
    size_t side = is_variable(condition->operands[1], loop->loop.counter);
    Expression *bound = condition->operands[1 - side];
    bool stays_below = is_operator(condition, OP_LESS | OP_LESS_EQUAL) != side;
    if (!is_variable(condition->operands[side], loop->loop.counter) ||
        bound->type->kind != TYPE_INTEGER || stays_below != (loop->loop.stride > 0))
        return NULL;
    return is_operator(condition, OP_LESS_EQUAL | OP_GREATER_EQUAL)
               ? bound
               : plus(bound, stays_below ? -1 : 1);
}

static void remove_at(Block *block, size_t index) {
    for (block->count--; index < block->count; index++)
        block->items[index] = block->items[index + 1];
}

// Nonzero for `variable += constant`, where the variable is an integer or a pointer.
static int stride_of(const Statement *statement) {
    if (statement->kind != STATEMENT_ASSIGN || statement->op == OP_NONE ||
        !statement->target->variable ||
        !(statement->target->type->kind == TYPE_INTEGER || is_address(statement->target->type)) ||
        members_of(reads_of(statement->value))[0])
        return 0;
    Range amount = range_of(statement->value);
    if (!is_exact(amount) || fabs(amount.low) > INT32_MAX)
        return 0;
    return (int)(statement->op == OP_SUBTRACT ? -amount.low : amount.low);
}

// The steps that end a body may run in any order, so any of them can be the loop's own.
static void find_counter(Statement *loop) {
    Set tested = reads_of(loop->value);
    for (size_t i = loop->body.count; i-- > 0 && stride_of(loop->body.items[i]);) {
        Statement *step = loop->body.items[i];
        Variable *counter = step->target->variable;
        Block rest = {0};
        emit_all(&rest, loop->body);
        remove_at(&rest, i);
        if (counter->type->kind == TYPE_INTEGER && counter->type->bytes >= int_type.bytes &&
            set_has(tested, counter) && !set_has(block_writes(rest), counter)) {
            loop->body = rest;
            loop->step = block_of(step);
            loop->loop = (LoopFacts){counter, .stride = stride_of(step)};
            return;
        }
    }
}

// Takes the counter's first value from the statements before the loop, if it can move past them.
static void find_start(Statement *loop, Block *before) {
    Set written = {0};
    for (size_t i = before->count; i-- > 0;) {
        Statement *statement = before->items[i];
        if (statement->kind == STATEMENT_ASSIGN && statement->op == OP_NONE &&
            is_variable(statement->target, loop->loop.counter)) {
            if (!sets_meet(written, reads_of(statement->value))) {
                loop->start = block_of(statement);
                remove_at(before, i);
            }
            return;
        }
        if (set_has(block_uses(block_of(statement)), loop->loop.counter))
            return;
        set_join(&written, block_writes(block_of(statement)));
    }
}

static void find_counters(Block *block) {
    Block rewritten = {0};
    EACH (Statement, statement, statements_in(*block)) {
        if (statement->kind == STATEMENT_LOOP)
            find_counter(statement);
        if (statement->loop.counter)
            find_start(statement, &rewritten);
        find_counters(&statement->body);
        find_counters(&statement->otherwise);
        PUSH(&rewritten, statement);
    }
    *block = rewritten;
}

// The counter's values within the body.
static Range counter_range(const Statement *loop) {
    const LoopFacts *facts = &loop->loop;
    Range range = {-INFINITY, INFINITY}, first = range;
    if (loop->start.count)
        first = range_of(loop->start.items[0]->value);
    bool wraps = is_unsigned(facts->counter->type);
    if (facts->stride > 0)
        range.low = first.low;
    else
        range.high = first.high;
    EACH (Expression, condition, conjuncts_of(loop->value)) {
        const Expression *last = last_value(loop, condition);
        if (!last)
            continue;
        wraps |= is_unsigned(last->type);
        if (facts->stride > 0)
            range.high = fmin(range.high, range_of(last).high);
        else
            range.low = fmax(range.low, range_of(last).low);
    }
    bool may_wrap = wraps && (range.low + fmin(facts->stride, 0) < 0 || range.high < -1 ||
                              !is_within(first, (Range){0, INT32_MAX}));
    return may_wrap ? UNKNOWN_RANGE : range;
}

// The shortest array that the loop steps through.
static double likely_trips(const Statement *loop) {
    double trips = INFINITY;
    Set moving = block_writes(block_of((Statement *)loop)), tested = reads_of(loop->value);
    EACH (Statement, statement, all_statements(loop->body))
        EACH (Expression, node, all_nodes(statement->target, statement->value)) {
            if (node->kind != EXPRESSION_INDEX || node->operands[0]->type->kind != TYPE_ARRAY)
                continue;
            const Expression *index = node->operands[1];
            if (is_operator(index, OP_SUM))
                index = index->operands[is_variable(index->operands[1], loop->loop.counter)];
            if (index->variable && set_has(moving, index->variable) &&
                (index->variable == loop->loop.counter || set_has(tested, index->variable)))
                trips = fmin(trips, (double)node->operands[0]->type->length);
        }
    return trips;
}

// The `array[index]` with which a place begins, or NULL.
static Expression *first_subscript(Expression *place, const Variable *array) {
    for (; place->kind == EXPRESSION_INDEX || place->kind == EXPRESSION_MEMBER;
         place = place->operands[0])
        if (place->kind == EXPRESSION_INDEX && is_variable(place->operands[0], array))
            return place;
    return NULL;
}

// The offset from the counter at which all of an iteration's writes to an array lie, or NaN.
static double slice_offset(const Statement *loop, const Variable *array) {
    double offset = NAN;
    EACH (Statement, statement, all_statements(loop->body)) {
        if (!set_has(own_writes(statement), array))
            continue;
        const Expression *slice =
            statement->kind == STATEMENT_ASSIGN ? first_subscript(statement->target, array) : NULL;
        if (!slice)
            return NAN;
        Range range = offset_from(slice->operands[1], loop->loop.counter);
        if (!is_exact(range) || (!isnan(offset) && offset != range.low))
            return NAN;
        offset = range.low;
    }
    return offset;
}

// In h[t] = f(h[t - 1]), what is read is never written again, and so needs no tape.
static void settle(const Statement *loop, const Variable *array, double offset) {
    EACH (Statement, statement, all_statements(loop->body))
        EACH (Expression, node, all_nodes(statement->target, statement->value)) {
            if (node->kind != EXPRESSION_INDEX || !is_variable(node->operands[0], array))
                continue;
            Range range = offset_from(node->operands[1], loop->loop.counter);
            if (loop->loop.stride > 0 ? range.high < offset : range.low > offset)
                node->settled_depth = loop->loop.depth;
        }
}

static void find_slices(Statement *loop) {
    Variable *counter = loop->loop.counter;
    Set inner = block_declarations(loop->body);
    EACH (Variable, array, members_of(block_writes(loop->body))) {
        if (array->type->kind != TYPE_ARRAY || holds(array->type, TYPE_POINTER) ||
            set_has(inner, array))
            continue;
        double offset = slice_offset(loop, array);
        if (isnan(offset))
            continue;
        settle(loop, array, offset);
        Expression *index = plus(use(counter), offset);
        if (is_within(range_of(index), (Range){0, (double)array->type->length - 1}))
            PUSH(&loop->loop.slices, element(use(array), index));
    }
}

static void measure_block(Block block, Set rewritten, int depth);

// Inner loops come first, so that an element is marked with the outermost loop that settles it.
static void measure_loop(Statement *loop, Set rewritten, int depth) {
    LoopFacts *facts = &loop->loop;
    Variable *counter = facts->counter;
    facts->depth = depth;
    facts->most_trips = INFINITY;
    facts->likely_trips = likely_trips(loop);
    if (counter) {
        Range range = counter_range(loop);
        assume_range(counter, range);
        double span = range.high - range.low;
        facts->most_trips = fmax(0, floor(span / abs(facts->stride)) + 1);
    }
    measure_block(loop->body, rewritten, depth);
    if (counter) {
        find_slices(loop);
        assume_range(counter, UNKNOWN_RANGE);
    }
}

static void measure_block(Block block, Set rewritten, int depth) {
    EACH (Statement, statement, statements_in(block)) {
        Variable *variable = statement->target ? statement->target->variable : NULL;
        if (statement->kind == STATEMENT_ASSIGN && variable && !set_has(rewritten, variable)) {
            Range range = range_of(statement->value);
            if (variable->type == statement->value->type || is_within(range, variable->type->range))
                assume_range(variable, range);
        } else if (statement->kind == STATEMENT_LOOP) {
            measure_loop(statement, rewritten, depth + 1);
        } else {
            measure_block(statement->body, rewritten, depth);
            measure_block(statement->otherwise, rewritten, depth);
        }
    }
}

static Expression *unchanged(Expression *node, void *context) {
    (void)context;
    return node;
}

void study_loops(Block *block) {
    rewrite_block(*block, unchanged, NULL); // so that no node with a mark is shared
    find_counters(block);
    Set written = {0}, rewritten = {0};
    EACH (Statement, statement, all_statements(*block))
        EACH (Variable, variable, members_of(own_writes(statement))) {
            if (set_has(written, variable) || statement->op != OP_NONE)
                set_add(&rewritten, variable);
            set_add(&written, variable);
        }
    measure_block(*block, rewritten, 0);
}
