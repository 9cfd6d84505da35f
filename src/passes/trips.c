#include "passes/trips.h"

#include <math.h>
#include <stdlib.h>

#include "lang/constants.h"
#include "passes/loops.h"
#include "passes/ranges.h"

enum { GUESSED_TRIPS = 100 }; // where nothing hints at them

bool read_count(const Statement *loop, Count *count) {
    TRY(loop->start.count == 1 && loop->step.count == 1);
    const Statement *start = loop->start.items[0], *step = loop->step.items[0];
    Variable *counter = step->target->variable;
    Range amount = range_of(step->value);
    TRY(counter && is_variable(start->target, counter) && is_exact(amount) && amount.low != 0);
    Statement counted = *loop;
    counted.loop = (LoopFacts){counter, .stride = (int)amount.low * (step->op == OP_ADD ? 1 : -1)};
    Expression *last = last_value(&counted, loop->value);
    int stride = counted.loop.stride;
    TRY(last && counter->type->kind == TYPE_INTEGER && (stride > 0 || !is_unsigned(counter->type)));
    Expression *first = cast(&int_type, start->value);
    last = cast(&int_type, last);
    Expression *span =
        stride > 0 ? binary(last, OP_SUBTRACT, first) : binary(first, OP_SUBTRACT, last);
    count->trips = binary(plus(span, abs(stride)), OP_DIVIDE, integer(abs(stride)));
    double trips = constant_value(count->trips);
    if (!isnan(trips))
        count->trips = integer(fmax(trips, 0));
    count->counter = use(counter);
    count->first = first;
    count->stride = stride;
    return true;
}

double trips_in(const Statement *loop) {
    Count count = {0};
    if (read_count(loop, &count) && count.trips->kind == EXPRESSION_NUMBER)
        return count.trips->value.real;
    double known = fmin(loop->loop.most_trips, loop->loop.likely_trips);
    return known > 0 && known < INT32_MAX ? known : GUESSED_TRIPS;
}

double work_in(Block block) {
    double work = 0;
    EACH_ITEM (Statement, statement, block) {
        double own = (statement->kind != STATEMENT_DECLARE) + work_in(statement->body) +
                     work_in(statement->otherwise);
        EACH (Expression, call, all_nodes(statement->value, NULL))
            for (size_t i = 0; call->callee && i < call->count; i++)
                if (call->operands[i]->type->kind == TYPE_ARRAY)
                    own += (double)call->operands[i]->type->bytes / (double)real_type()->bytes;
        work += statement->kind == STATEMENT_LOOP ? own * trips_in(statement) : own;
    }
    return work;
}
