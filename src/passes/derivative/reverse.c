#include "passes/derivative/reverse.h"

#include "passes/derivative/records.h"

// Saves what a statement without a body is about to overwrite.
static RecordList keep_overwritten(const Statement *statement, Block *forward) {
    RecordList records = {0};
    Set written = own_writes(statement);
    Expression *target = statement->target;
    if (target && target->variable && target->variable->is_set_once)
        set_remove(&written, target->variable);
    Variable *const *variables = members_of(written);
    // A place cannot be found again if the write may change its own address.
    bool is_whole = statement->kind == STATEMENT_CALL || sets_meet(written, address_reads(target));
    for (size_t i = 0; variables[i] && (is_whole || i == 0); i++)
        PUSH(&records, copy_record(is_whole ? use(variables[i]) : target));
    declare_records(records, 0, forward);
    for (size_t i = 0; !is_whole && variables[i]; i++)
        set_join(&flow_of(records.items[0].values->variable)->targets,
                 flow_of(variables[i])->targets);
    save_records(records, NULL, NULL, forward);
    return records;
}

static void reverse_number(const Reversal *reversal, const Statement *statement, Expression *value,
                           Block *out) {
    Expression *target = statement->target, *adjoint = adjoint_of(target);
    bool overwrites =
        statement->op == OP_NONE && !(target->variable && target->variable->is_set_once);
    // Adding to the inputs' adjoints may change the target's own, as in x = x * y.
    bool is_apart = target->variable && !set_has(reads_of(statement->value), target->variable);
    Seed seed = {is_apart ? adjoint : keep_value(out, "seed", adjoint), false};
    if (overwrites && !is_apart)
        assign(out, adjoint, OP_NONE, integer(0));
    if (statement->op == OP_SUBTRACT)
        seed.value = negated(seed.value);
    Block *rest = out;
    if (statement->role == ROLE_DEFERRED) {
        rest = unless_zero(&seed, out);
        assign(rest, reversal->value, OP_ADD, product(seed.value, value));
    }
    propagate(reversal->subject, value, seed, rest);
    if (overwrites && is_apart)
        assign(out, adjoint, OP_NONE, integer(0));
}

// Moves the adjoint of each real in `target` to the same part of `source`, which may be NULL.
static void move_adjoints(Expression *target, Expression *source, Block *out) {
    const Type *type = target->type;
    if (type->kind == TYPE_REAL) {
        Expression *seed = keep_value(out, "seed", target);
        assign(out, target, OP_NONE, integer(0));
        if (source)
            assign(out, source, OP_ADD, seed);
    } else if (type->kind == TYPE_ARRAY && holds(type, TYPE_REAL)) {
        Expression *k = declare(out, "k", &int_type);
        Statement *loop = count_loop(out, k, integer(0), integer((double)type->length - 1), 1);
        move_adjoints(element(target, k), source ? element(source, k) : NULL, &loop->body);
    }
    for (size_t i = 0; i < type->members.count; i++) {
        const Member *member = &type->members.items[i];
        move_adjoints(member_of(target, member), source ? member_of(source, member) : NULL, out);
    }
}

static Sweeps reverse_assignment(const Reversal *reversal, const Statement *statement) {
    Sweeps sweeps = {0};
    Statement work = *statement;
    Expression *target = statement->target;
    bool has_adjoint =
        holds(target->type, TYPE_REAL) && is_active(target) && statement->role != ROLE_SETUP;
    if (has_adjoint && work.value && is_active(work.value))
        work.value = name_subexpressions(work.value, &sweeps.forward);
    if (statement->role != ROLE_DEFERRED) {
        restore_records(keep_overwritten(statement, &sweeps.forward), NULL, &sweeps.backward);
        emit(&sweeps.forward, work);
    }
    if (!has_adjoint)
        return sweeps;
    if (!work.value)
        emit(&sweeps.backward, (Statement){STATEMENT_CLEAR, .target = adjoint_of(target)});
    else if (target->type->kind == TYPE_REAL)
        reverse_number(reversal, statement, work.value, &sweeps.backward);
    else
        move_adjoints(adjoint_of(target), is_active(work.value) ? adjoint_of(work.value) : NULL,
                      &sweeps.backward);
    return sweeps;
}

static void call_adjoint(const Reversal *reversal, const Statement *statement, Expression *call,
                         Block *out) {
    Seed seed = {0};
    if (call->type->kind == TYPE_REAL)
        seed.value = adjoint_of(statement->target);
    if (seed.value && !call->outputs)
        out = unless_zero(&seed, out);
    ExpressionList adjoints = {0};
    Expression **of_numbers = allocate(call->count, sizeof(Expression *));
    for (size_t i = 0; i < call->count; i++) {
        const Variable *parameter = call->callee->parameters.items[i];
        if (parameter->type->kind == TYPE_REAL) {
            of_numbers[i] = declare(out, FORMAT("d_%s", parameter->name), real_type());
            of_numbers[i]->variable->is_accumulator = true;
            PUSH(&adjoints, address_of(of_numbers[i]));
        } else if (is_address(parameter->type) && holds(parameter->type->element, TYPE_REAL)) {
            PUSH(&adjoints, is_active(call->operands[i])
                                ? adjoint_of(call->operands[i])
                                : constant("SIMRUN_NO_ADJOINT", &int_type));
        }
    }
    if (seed.value)
        PUSH(&adjoints, seed.value);
    emit(out, (Statement){STATEMENT_CALL, .value = companion_call(call, "_adjoint", adjoints)});
    for (size_t i = 0; i < call->count; i++)
        if (of_numbers[i])
            propagate(reversal->subject, call->operands[i], (Seed){of_numbers[i], false}, out);
}

// The calls that are left are the library's, on arrays, and those that no parameter reaches.
static Sweeps reverse_call(const Reversal *reversal, const Statement *statement) {
    Sweeps sweeps = {0};
    Statement work = *statement;
    work.value = copy_node(statement->value);
    bool has_adjoint = false;
    for (size_t i = 0; i < work.value->count; i++)
        if (is_active(work.value->operands[i])) {
            work.value->operands[i] = name_subexpressions(work.value->operands[i], &sweeps.forward);
            has_adjoint = work.value->outputs || work.value->type->kind == TYPE_REAL;
        }
    RecordList records = keep_overwritten(statement, &sweeps.forward);
    emit(&sweeps.forward, work);
    if (has_adjoint)
        call_adjoint(reversal, statement, work.value, &sweeps.backward);
    restore_records(records, NULL, &sweeps.backward);
    return sweeps;
}

static Sweeps reverse_branch(const Reversal *reversal, const Statement *statement) {
    Sweeps sweeps = {0};
    Sweeps yes = reverse_block(reversal, statement->body);
    Sweeps no = reverse_block(reversal, statement->otherwise);
    Expression *taken = declare(&sweeps.forward, "taken", &bool_type);
    assign(&sweeps.forward, taken, OP_NONE, statement->value);
    emit(&sweeps.forward,
         (Statement){STATEMENT_IF, .value = taken, .body = yes.forward, .otherwise = no.forward});
    emit(&sweeps.backward,
         (Statement){STATEMENT_IF, .value = taken, .body = yes.backward, .otherwise = no.backward});
    return sweeps;
}

static Sweeps reverse_statement(const Reversal *reversal, Statement *statement) {
    Sweeps sweeps = {0};
    switch (statement->kind) {
    case STATEMENT_DECLARE:
        emit(&sweeps.forward, *statement);
        return sweeps;
    case STATEMENT_CALL:
        return reverse_call(reversal, statement);
    case STATEMENT_IF:
        return reverse_branch(reversal, statement);
    case STATEMENT_LOOP:
        return reverse_loop(reversal, statement);
    default:
        return reverse_assignment(reversal, statement);
    }
}

Sweeps reverse_block(const Reversal *reversal, Block block) {
    Sweeps sweeps = {0};
    Block *backward = allocate(block.count, sizeof *backward);
    for (size_t i = 0; i < block.count; i++) {
        Sweeps own = reverse_statement(reversal, block.items[i]);
        locate(own.forward, 0, block.items[i]->origin);
        locate(own.backward, 0, block.items[i]->origin);
        emit_all(&sweeps.forward, own.forward);
        backward[i] = own.backward;
    }
    for (size_t i = block.count; i-- > 0;)
        emit_all(&sweeps.backward, backward[i]);
    return sweeps;
}
