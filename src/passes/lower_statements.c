#include "lang/library.h"
#include "passes/lower.h"
#include "passes/ranges.h"

typedef enum { JUMP_BREAK, JUMP_CONTINUE, JUMP_RETURN, JUMP_KINDS } Jump;
typedef unsigned Jumps; // a bit for each Jump

enum { BREAKS = 1 << JUMP_BREAK, CONTINUES = 1 << JUMP_CONTINUE };

// Where jumps lead from the code being lowered.
typedef struct {
    Expression *flags[JUMP_KINDS];
    Expression *result;
} Exits;

static void lower_block(Block block, Exits exits, Block *out);
static Jumps jumps_from_block(Block block);

// The kinds of jump that may leave a statement.
static Jumps jumps_from(const Statement *statement) {
    Jumps inner = jumps_from_block(statement->body) | jumps_from_block(statement->otherwise);
    if (statement->kind == STATEMENT_LOOP || statement->kind == STATEMENT_DO)
        return inner & ~(BREAKS | CONTINUES);
    if (statement->kind == STATEMENT_SWITCH)
        return inner & ~BREAKS;
    return statement->kind >= STATEMENT_BREAK ? 1U << (statement->kind - STATEMENT_BREAK) : inner;
}

static Jumps jumps_from_block(Block block) {
    Jumps jumps = 0;
    for (size_t i = 0; i < block.count; i++)
        jumps |= jumps_from(block.items[i]);
    return jumps;
}

static bool always_jumps(Block block) {
    for (size_t i = 0; i < block.count; i++) {
        const Statement *statement = block.items[i];
        if (statement->kind >= STATEMENT_BREAK ||
            (statement->kind == STATEMENT_IF && always_jumps(statement->body) &&
             always_jumps(statement->otherwise)))
            return true;
    }
    return false;
}

// NULL stands for a condition that is absent.
static Expression *connect(Expression *left, Operator op, Expression *right) {
    return left && right ? binary(left, op, right) : left ? left : right;
}

static Expression *none_taken(Jumps jumps, Exits exits) {
    Expression *condition = NULL;
    for (Jump jump = 0; jump < JUMP_KINDS; jump++)
        if (jumps & 1U << jump && exits.flags[jump])
            condition = connect(condition, OP_AND, unary(OP_NOT, exits.flags[jump]));
    return condition;
}

// The block for what runs only under `condition`.
static Block *provided(Expression *condition, Block *out) {
    return condition ? &emit(out, (Statement){STATEMENT_IF, .value = condition})->body : out;
}

static Expression *new_flag(const char *name, Block *out) {
    Expression *flag = declare(out, name, &bool_type);
    assign(out, flag, OP_NONE, constant("false", &int_type));
    return flag;
}

static Expression *lower_condition(const Statement *statement, Block *out) {
    Expression *condition = lower_expression(statement->value, out);
    if (!condition)
        cannot_derive(statement->origin, "this condition has no value");
    return condition;
}

static Statement *stop_unless(Expression *condition, Exits exits, Block *out) {
    Statement *test = emit(out, (Statement){STATEMENT_IF, .value = unary(OP_NOT, condition)});
    assign(&test->body, exits.flags[JUMP_BREAK], OP_NONE, constant("true", &int_type));
    return test;
}

// Whether the step only moves a counter that nothing reads once the loop is left, so that it may
// run after a jump too.
static bool is_harmless(Block step, const Statement *loop, Jumps jumps) {
    if (step.count != 1 || step.items[0]->kind != STATEMENT_ASSIGN)
        return false;
    const Variable *counter = step.items[0]->target->variable;
    if (!counter || counter->type->kind != TYPE_INTEGER ||
        !is_exact(range_of(step.items[0]->value)))
        return false;
    EACH (Statement, statement, statements_in(loop->start))
        if (statement->variable == counter)
            return true;
    return !(jumps & BREAKS) && !counter->is_addressed;
}

static void lower_loop(const Statement *source, Exits exits, Block *out) {
    Jumps jumps = jumps_from_block(source->body) & ~CONTINUES;
    exits.flags[JUMP_BREAK] = new_flag("stopped", out);
    lower_block(source->start, exits, out);
    Statement *loop = emit(out, (Statement){.kind = STATEMENT_LOOP});
    EACH_ITEM (Statement, pragma, source->hints)
        if (strstr(pragma->text, "unroll"))
            PUSH(&loop->hints, pragma);
    Block *body = &loop->body, step = {0};
    Expression *condition = source->kind == STATEMENT_DO ? NULL : lower_condition(source, body);
    if (condition && body->count) {
        body = &stop_unless(condition, exits, body)->otherwise;
        condition = NULL;
    }
    loop->value = connect(none_taken(condition ? jumps : jumps | BREAKS, exits), OP_AND, condition);

    exits.flags[JUMP_CONTINUE] = new_flag("skipped", body);
    lower_block(source->body, exits, body);
    lower_block(source->step, exits, &step);
    if (source->kind == STATEMENT_DO)
        stop_unless(lower_condition(source, &step), exits, &step);
    if (step.count && !is_harmless(step, source, jumps))
        body = provided(none_taken(jumps, exits), body);
    emit_all(body, step);
}

// do { ... } while (0), the usual wrapping of a macro.
static void lower_single_pass(const Statement *source, Exits exits, Block *out) {
    exits.flags[JUMP_BREAK] = exits.flags[JUMP_CONTINUE] = new_flag("stopped", out);
    lower_block(source->body, exits, out);
}

static Expression *any_case(Block body, Expression *value) {
    Expression *matched = NULL;
    Block unused = {0};
    EACH (Statement, statement, statements_in(body))
        if (statement->kind == STATEMENT_CASE && statement->value)
            matched = connect(matched, OP_OR,
                              binary(value, OP_EQUAL, lower_condition(statement, &unused)));
    return matched ? matched : integer(0);
}

// Each run of statements has a condition: one of its labels matches, or the run before fell
// through.
static void lower_switch(const Statement *source, Exits exits, Block *out) {
    Expression *value = keep_value(out, "selector", lower_condition(source, out)), *entered = NULL;
    exits.flags[JUMP_BREAK] = new_flag("stopped", out);
    Block body = source->body;
    for (size_t i = 0; i < body.count;) {
        for (; i < body.count && body.items[i]->kind == STATEMENT_CASE; i++)
            entered = connect(entered, OP_OR,
                              body.items[i]->value ? any_case(block_of(body.items[i]), value)
                                                   : unary(OP_NOT, any_case(body, value)));
        Block run = {0};
        for (; i < body.count && body.items[i]->kind != STATEMENT_CASE; i++)
            PUSH(body.items[i]->kind == STATEMENT_DECLARE ? out : &run, body.items[i]);
        if (!entered)
            continue;
        lower_block(run, exits, provided(entered, out));
        entered = always_jumps(run)
                      ? NULL
                      : connect(entered, OP_AND, none_taken(jumps_from_block(run), exits));
    }
}

static void lower_jump(const Statement *source, Exits exits, Block *out) {
    Expression *flag = exits.flags[source->kind - STATEMENT_BREAK];
    if (!flag && source->kind == STATEMENT_RETURN) {
        emit(out, *source); // for lower_inner_returns
        return;
    }
    if (!flag)
        cannot_derive(source->origin, "this jumps out of an expression, or from outside any loop");
    if (source->value && exits.result)
        store(out, exits.result, lower_condition(source, out));
    else if (source->value)
        lower_effects(source->value, out);
    assign(out, flag, OP_NONE, constant("true", &int_type));
}

// Returns the block for what follows, if an arm of this statement can hold it.
static Block *lower_if(const Statement *source, Exits exits, Block *out) {
    Expression *condition = lower_condition(source, out);
    Statement *branch = emit(out, (Statement){STATEMENT_IF, .value = condition});
    lower_block(source->body, exits, &branch->body);
    lower_block(source->otherwise, exits, &branch->otherwise);
    if (always_jumps(source->body) && !jumps_from_block(source->otherwise))
        return &branch->otherwise;
    return always_jumps(source->otherwise) && !jumps_from_block(source->body) ? &branch->body
                                                                              : NULL;
}

static Block *lower_statement(const Statement *source, Exits exits, Block *out) {
    if (source->kind == STATEMENT_IF)
        return lower_if(source, exits, out);
    if (source->kind == STATEMENT_CASE)
        cannot_derive(source->origin, "this label lies inside another statement of its switch");
    if (source->kind == STATEMENT_LABEL || source->kind == STATEMENT_GOTO)
        cannot_derive(source->origin, "goto and labels cannot be reversed");
    if (source->kind == STATEMENT_EVALUATE && source->target)
        lower_initializer(source->target, source->value, out);
    else if (source->kind == STATEMENT_EVALUATE)
        lower_effects(source->value, out);
    else if (source->kind == STATEMENT_DO && is_literal(source->value, 0))
        lower_single_pass(source, exits, out);
    else if (source->kind == STATEMENT_DO || source->kind == STATEMENT_LOOP)
        lower_loop(source, exits, out);
    else if (source->kind == STATEMENT_SWITCH)
        lower_switch(source, exits, out);
    else if (source->kind >= STATEMENT_BREAK)
        lower_jump(source, exits, out);
    else
        emit(out, *source);
    return NULL;
}

static void lower_block(Block block, Exits exits, Block *out) {
    for (size_t i = 0; i < block.count; i++) {
        Statement *source = block.items[i];
        size_t first = out->count;
        Block *rest = lower_statement(source, exits, out);
        locate(*out, first, source->origin);
        if (i + 1 < block.count)
            out = rest ? rest : provided(none_taken(jumps_from(source), exits), out);
    }
}

// Names are already resolved, so a block leaves no trace. A declaration gives up its initialiser to
// a statement that follows, whose target is the variable.
static void flatten(Block block, Block *out) {
    EACH_ITEM (Statement, statement, block) {
        if (statement->kind == STATEMENT_BLOCK) {
            flatten(statement->body, out);
        } else if (statement->kind == STATEMENT_DECLARE) {
            statement->variable->qualifiers = (Qualifiers){0};
            emit(out, *statement)->value = NULL;
            if (statement->value)
                emit(out,
                     (Statement){STATEMENT_EVALUATE, statement->origin,
                                 .target = use(statement->variable), .value = statement->value});
        } else if (statement->kind != STATEMENT_PRAGMA && statement->kind != STATEMENT_ASSERT) {
            Statement *flat = emit(out, *statement);
            flat->start = flat->body = flat->otherwise = (Block){0};
            flatten(statement->start, &flat->start);
            flatten(statement->body, &flat->body);
            flatten(statement->otherwise, &flat->otherwise);
        }
    }
}

static void lower_flattened(Block block, Exits exits, Block *out) {
    Block flat = {0};
    flatten(block, &flat);
    lower_block(flat, exits, out);
}

void lower_statements(Block statements, Block *out) {
    lower_flattened(statements, (Exits){0}, out);
}

static bool is_steady(const Expression *value);

static bool is_steady_place(const Expression *place) {
    if (place->kind == EXPRESSION_MEMBER)
        return is_steady_place(place->operands[0]);
    EACH (Expression, operand, place->operands)
        if (!is_steady(operand))
            return false;
    return true;
}

// Whether an argument keeps its value, whatever the function that it is passed to does.
static bool is_steady(const Expression *value) {
    if (value->type->kind == TYPE_ARRAY)
        return is_steady_place(value);
    if (value->kind == EXPRESSION_ADDRESS)
        return is_steady_place(value->operands[0]);
    if (value->variable)
        return !value->variable->is_addressed && !is_aggregate(value->type);
    if (is_place(value) || value->callee || (value->count && value->type->kind == TYPE_REAL))
        return false;
    return is_steady_place(value);
}

static bool is_short(Expression *argument) {
    enum { MOST_NODES = 32 };
    size_t count = 0;
    for (Expression *const *node = all_nodes(argument, NULL); *node; node++)
        count++;
    return count <= MOST_NODES;
}

static void pass_argument(Variable *parameter, Expression *argument, Block *out) {
    const Type *type = parameter->type;
    parameter->qualifiers = (Qualifiers){0};
    bool are_addresses = is_address(type) && is_address(argument->type);
    if (are_addresses && !same_type(type->element, argument->type->element))
        argument = cast(type, argument);
    if (!parameter->is_assigned && is_short(argument) && is_steady(argument) &&
        (are_addresses || same_type(type, argument->type))) {
        *alias_of(parameter) = argument;
    } else {
        emit(out, (Statement){STATEMENT_DECLARE, .variable = parameter});
        store(out, use(parameter), argument);
    }
}

// A return within an expression, as a check on a null pointer makes, is met when the rest of its
// statement is yet to come. So what follows it is guarded afterwards. Tells whether there was one.
static bool lower_inner_returns(Block *block, Exits exits) {
    Block lowered = *block;
    Expression *goes_on = unary(OP_NOT, exits.flags[JUMP_RETURN]);
    bool has_any = false;
    *block = (Block){0};
    for (size_t i = 0; i < lowered.count; i++) {
        Statement *statement = lowered.items[i];
        if (statement->kind == STATEMENT_RETURN) {
            lower_jump(statement, exits, block);
            return true;
        }
        bool may_return = statement->body.count && lower_inner_returns(&statement->body, exits);
        may_return |=
            statement->otherwise.count && lower_inner_returns(&statement->otherwise, exits);
        if (may_return && statement->kind == STATEMENT_LOOP)
            statement->value = connect(goes_on, OP_AND, statement->value);
        PUSH(block, statement);
        if (may_return && i + 1 < lowered.count)
            block = provided(goes_on, block);
        has_any |= may_return;
    }
    return has_any;
}

void lower_call_inline(const Unit *unit, const Expression *call, Expression *result, Block *out) {
    const Function *function =
        call->callee->kind == FUNCTION_AUTHOR
            ? clone_function(call->callee, NULL)
            : clone_function(library_body(unit, call->callee), &call->origin);
    for (size_t i = 0; i < function->parameters.count; i++)
        pass_argument(function->parameters.items[i], call->operands[i], out);
    Exits exits = {.flags[JUMP_RETURN] = new_flag("returned", out), .result = result};
    Block body = {0};
    lower_flattened(function->body, exits, &body);
    lower_inner_returns(&body, exits);
    emit_all(out, body);
}
