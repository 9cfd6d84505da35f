#include "passes/tangent/forward.h"

#include <math.h>

#include "passes/derivative/reverse.h"
#include "passes/tangent/influence.h"
#include "passes/tangent/tangents.h"

#define EACH_INPUT(k, inputs)             \
    for (int k = 0; k < MOST_INPUTS; k++) \
        if ((inputs) >> (k)&1)

typedef struct {
    InputSet inputs;
    Expression *by[MOST_INPUTS];
} Twins;

typedef struct {
    const Subject *subject;
    InputSet inputs;
} Sweep;

static Twins *twins_of(const Variable *variable) {
    static const char pass;
    return notes_on(&pass, variable, sizeof(Twins));
}

void give_tangents(const Variable *pointer, Variable *tangents, InputSet inputs) {
    twins_of(pointer)->inputs = twins_of(target_of(pointer))->inputs = inputs;
    EACH_INPUT (k, inputs)
        twins_of(pointer)->by[k] = binary(use(tangents), OP_ADD, integer(k));
}

static InputSet smooth_inputs(const Sweep *sweep, LocationList wholes) {
    InputSet inputs = 0;
    LocationList leaves = leaves_of(wholes, false);
    EACH_ITEM (Location, leaf, leaves)
        inputs |= leaf->influence.varies & ~leaf->influence.rough;
    return inputs & sweep->inputs;
}

// A pointer's tangent points into the tangent of its target, so they all have the same inputs.
static void choose_twins(const Sweep *sweep, Block body) {
    Variable *const *variables = members_of(block_declarations(body));
    EACH (Variable, variable, variables)
        twins_of(variable)->inputs = smooth_inputs(sweep, locations_at(use(variable)));
    for (bool grew = true; grew;) {
        grew = false;
        EACH (Variable, pointer, variables)
            EACH (Variable, target, members_of(flow_of(pointer)->targets)) {
                InputSet *own = &twins_of(pointer)->inputs, *other = &twins_of(target)->inputs;
                grew |= *own != *other;
                *own = *other = *own | *other;
            }
    }
}

// Whether an operand leads towards the variable that a place or a pointer lies in.
static bool leads_to_base(const Expression *node, const Expression *operand) {
    return is_address(operand->type) || node->kind == EXPRESSION_MEMBER ||
           node->kind == EXPRESSION_ADDRESS;
}

static InputSet twinned_inputs(const Expression *node) {
    EACH (Expression, operand, node->operands)
        if (leads_to_base(node, operand))
            return twinned_inputs(operand);
    return node->variable ? twins_of(node->variable)->inputs : 0;
}

static Expression *tangent_of(const Expression *node, int input) {
    if (node->variable)
        return twins_of(node->variable)->by[input];
    Expression *tangent = copy_node(node);
    for (size_t i = 0; i < tangent->count; i++)
        if (leads_to_base(node, node->operands[i]))
            tangent->operands[i] = tangent_of(node->operands[i], input);
    return tangent;
}

// A place that a statement reads, and the variable that stands for it in the backward sweep.
typedef struct {
    Expression *place, *copy;
} Operand;

typedef struct {
    InputSet inputs;
    LIST(Operand) operands;
    Block *out;
} Reading;

// Leaves active only what changes with the inputs in hand.
static Expression *isolate(Reading *reading, Expression *node) {
    if (node->type->kind != TYPE_REAL || node->kind <= EXPRESSION_CONSTANT)
        return node;
    if (!(influence_on(node).varies & reading->inputs))
        return keep_value(reading->out, "fixed", node);
    if (!is_place(node)) {
        Expression *copy = copy_node(node);
        for (size_t i = 0; i < copy->count; i++)
            copy->operands[i] = isolate(reading, copy->operands[i]);
        return copy;
    }
    for (size_t i = 0; i < reading->operands.count; i++)
        if (same_expression(reading->operands.items[i].place, node))
            return reading->operands.items[i].copy;
    Operand operand = {node, keep_value(reading->out, "operand", node)};
    Activity *activity = activity_of(operand.copy->variable);
    activity->is_active = true;
    activity->adjoint = declare(reading->out, "partial", node->type)->variable;
    activity->adjoint->is_accumulator = true;
    PUSH(&reading->operands, operand);
    return operand.copy;
}

static Expression *sum_of(Expression *sum, Expression *term) {
    return sum ? binary(sum, OP_ADD, term) : term;
}

// Does to the target's tangents what the assignment does to the target, and returns its value.
static Expression *assign_tangents(const Sweep *sweep, const Statement *statement, Block *out) {
    Reading reading = {smooth_inputs(sweep, locations_at(statement->target)), .out = out};
    if (!reading.inputs)
        return statement->value;
    Expression *value = name_subexpressions(isolate(&reading, statement->value), out);
    propagate(sweep->subject, value, (Seed){real_one(), true}, out);
    Expression *sums[MOST_INPUTS] = {0};
    for (size_t i = 0; i < reading.operands.count; i++) {
        Operand operand = reading.operands.items[i];
        Expression *partial = adjoint_of(operand.copy);
        assign(out, partial, OP_NONE,
               device_call("simrun_usable_slope", partial->type, 1, &partial));
        InputSet inputs = influence_on(operand.place).varies & reading.inputs;
        EACH_INPUT (k, inputs)
            sums[k] = sum_of(sums[k], product(partial, tangent_of(operand.place, k)));
    }
    EACH_INPUT (k, reading.inputs)
        if (sums[k] || !statement->op)
            assign(out, tangent_of(statement->target, k), statement->op,
                   sums[k] ? sums[k] : integer(0));
    return value;
}

// Of a struct, an array or a pointer, or of anything that is cleared.
static void copy_tangents(const Statement *statement, Block *out) {
    Expression *target = statement->target, *value = statement->value;
    InputSet inputs = twinned_inputs(target), given = value ? twinned_inputs(value) : 0;
    EACH_INPUT (k, inputs) {
        if (statement->op || given >> k & 1)
            assign(out, tangent_of(target, k), statement->op,
                   statement->op ? value : tangent_of(value, k));
        else if (target->type->kind == TYPE_POINTER)
            assign(out, tangent_of(target, k), OP_NONE, integer(0));
        else
            emit(out, (Statement){STATEMENT_CLEAR, .target = tangent_of(target, k)});
    }
}

// With its random numbers held still, a draw is locally the sum of its parameters times these.
static void follow_draw(const Sweep *sweep, const Statement *statement, const DrawRule *rule,
                        Block *out) {
    static const char *const names[MOST_DRAW_ARGUMENTS] = {"f", "a", "b", "c"};
    const Expression *call = statement->value;
    Expression *values[MOST_DRAW_ARGUMENTS + 1] = {statement->target}, *sum = NULL;
    for (size_t i = 1; rule->partials[0] == NULL && i < call->count; i++)
        values[i] = cast(real_type(), call->operands[i]);
    for (size_t i = 0; i < call->count; i++) {
        if (!rule->partials[i])
            continue;
        Expression *partial = parse_text(sweep->subject->unit, rule->partials[i], names, values);
        partial =
            keep_value(out, "slope", device_call("simrun_usable_slope", real_type(), 1, &partial));
        sum = sum_of(sum, product(partial, call->operands[i]));
    }
    if (sum)
        assign_tangents(sweep, &(Statement){.target = statement->target, .value = sum}, out);
}

static void follow_dot_product(const Statement *statement, InputSet inputs, Block *out) {
    for (size_t side = 0; side < 2; side++) {
        Expression *factor = statement->value->operands[side];
        InputSet varying = 0;
        LocationList leaves = leaves_of(locations_behind(factor), false);
        EACH_ITEM (Location, leaf, leaves)
            varying |= leaf->influence.varies & inputs;
        EACH_INPUT (k, varying) {
            Expression *call = copy_node(statement->value);
            call->operands[side] = tangent_of(factor, k);
            assign(out, tangent_of(statement->target, k), OP_ADD, call);
        }
    }
}

// A call's result is a new variable, whose tangents start at 0.
static void follow_call(const Sweep *sweep, const Statement *statement, Block *out) {
    InputSet inputs = statement->target ? smooth_inputs(sweep, locations_at(statement->target)) : 0;
    const DrawRule *rule = draw_rule(statement->value);
    if (inputs && rule)
        follow_draw(sweep, statement, rule, out);
    else if (inputs)
        follow_dot_product(statement, inputs, out);
}

static void declare_twins(const Variable *variable, Block *out) {
    Twins *twins = twins_of(variable);
    EACH_INPUT (k, twins->inputs) {
        twins->by[k] = declare(out, FORMAT("%s_by_%d", variable->name, k), variable->type);
        twins->by[k]->variable->is_accumulator = true;
    }
}

static void sweep_block(const Sweep *sweep, Block *block);

// The tangents go first, since they read what the statement is about to overwrite.
static void sweep_statement(const Sweep *sweep, Statement *statement, Block *out) {
    const Expression *target = statement->target;
    if (statement->kind == STATEMENT_DECLARE) {
        declare_twins(statement->variable, out);
    } else if (statement->kind == STATEMENT_IF || statement->kind == STATEMENT_LOOP) {
        double known = statement->kind == STATEMENT_IF ? known_value(statement->value) : NAN;
        if (known != 0)
            sweep_block(sweep, &statement->body);
        if (known == 0 || isnan(known))
            sweep_block(sweep, &statement->otherwise);
    } else if (statement->kind == STATEMENT_ASSIGN && target->type->kind == TYPE_REAL) {
        statement->value = assign_tangents(sweep, statement, out);
    } else if (statement->kind != STATEMENT_CALL &&
               (holds(target->type, TYPE_REAL) || holds(target->type, TYPE_POINTER))) {
        copy_tangents(statement, out);
    }
    PUSH(out, statement);
    if (statement->kind == STATEMENT_CALL)
        follow_call(sweep, statement, out);
}

static void sweep_block(const Sweep *sweep, Block *block) {
    Block out = {0};
    EACH_ITEM (Statement, statement, *block) {
        size_t first = out.count;
        sweep_statement(sweep, statement, &out);
        locate(out, first, statement->origin);
    }
    *block = out;
}

void add_tangents(const Subject *subject, Block *body, InputSet inputs) {
    Sweep sweep = {subject, inputs};
    choose_twins(&sweep, *body);
    sweep_block(&sweep, body);
    find_targets(*body);
}
