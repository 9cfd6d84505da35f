#include "passes/derivative/activity.h"

#include "passes/derivative/partials.h"
#include "passes/lower.h"

enum { MAX_STATEMENTS = 20000 };

Activity *activity_of(const Variable *variable) {
    static const char pass;
    return notes_on(&pass, variable, sizeof(Activity));
}

static bool any_active(Set variables) {
    EACH (Variable, variable, members_of(variables))
        if (activity_of(variable)->is_active)
            return true;
    return false;
}

static bool has_active_operand(const Expression *expression) {
    EACH (Expression, operand, expression->operands)
        if (is_active(operand))
            return true;
    return false;
}

bool is_active(const Expression *expression) {
    if (is_address(expression->type))
        return any_active(targets_of(expression));
    if (!holds(expression->type, TYPE_REAL))
        return false;
    if (expression->variable)
        return activity_of(expression->variable)->is_active;
    if (is_place(expression))
        return any_active(roots_of(expression));
    if (is_step_function(expression))
        return false;
    return has_active_operand(expression);
}

// Of a member of Data or Params.
static bool is_finite(const Member *member) {
    return is_number(innermost_type(member->type)) && !find_mark(member, "DERIVED") &&
           !find_mark(member, "MISSING");
}

// Overflow in sums and products is not thought of.
bool is_suspect(const Expression *expression) {
    if (expression->type->kind == TYPE_INTEGER)
        return false;
    if (expression->variable)
        return expression->variable->is_table || activity_of(expression->variable)->is_suspect;
    if (expression->kind == EXPRESSION_CONSTANT)
        return word_among(expression->text, "INFINITY NAN HUGE_VAL HUGE_VALF");
    if (expression->member && is_finite(expression->member) &&
        expression->operands[0]->kind == EXPRESSION_DEREFERENCE) {
        const Variable *pointer = expression->operands[0]->operands[0]->variable;
        if (pointer && is_read_only(pointer))
            return false;
    }
    if (is_operator(expression, OP_DIVIDE) && expression->operands[1]->kind > EXPRESSION_CONSTANT)
        return true;
    if (expression->callee &&
        (expression->callee->kind == FUNCTION_AUTHOR ||
         !word_among(expression->text,
                     "sin cos tanh atan erf fabs fmin fmax min max inv_logit square")))
        return true;
    EACH (Expression, operand, expression->operands)
        if (is_suspect(operand))
            return true;
    return false;
}

bool carries_derivative(const Variable *variable) {
    return activity_of(variable)->is_active && holds(variable->type, TYPE_REAL);
}

static bool is_pointers(const Type *type) {
    return type->kind == TYPE_ARRAY ? is_pointers(type->element) : type->kind == TYPE_POINTER;
}

static bool raise_flag(bool *flag, bool value) {
    bool is_news = value && !*flag;
    *flag |= value;
    return is_news;
}

// A pointer and all its targets are active together.
static bool spread_through(Variable *pointer) {
    bool changed =
        raise_flag(&activity_of(pointer)->is_active, any_active(flow_of(pointer)->targets));
    EACH (Variable, target, members_of(flow_of(pointer)->targets))
        changed |= raise_flag(&activity_of(target)->is_active,
                              activity_of(pointer)->is_active && !is_read_only(target));
    return changed;
}

static bool spread_from(const Statement *statement) {
    if (statement->kind == STATEMENT_DECLARE)
        return is_pointers(statement->variable->type) && spread_through(statement->variable);
    if (statement->kind != STATEMENT_ASSIGN && statement->kind != STATEMENT_CALL)
        return false;
    bool is_call = statement->kind == STATEMENT_CALL, changed = false;
    if (!is_call && statement->target->type->kind == TYPE_INTEGER)
        return false;
    bool active = is_call
                      ? has_active_operand(statement->value)
                      : holds(statement->target->type, TYPE_REAL) && is_active(statement->value);
    bool suspect = is_call || is_suspect(statement->value);
    EACH (Variable, written, members_of(own_writes(statement))) {
        if (is_read_only(written))
            continue;
        changed |=
            raise_flag(&activity_of(written)->is_active, active && holds(written->type, TYPE_REAL));
        changed |= raise_flag(&activity_of(written)->is_suspect, suspect);
    }
    return changed;
}

void find_activity(Block block) {
    EACH (Variable, variable, members_of(block_declarations(block))) {
        activity_of(variable)->is_active = activity_of(variable)->adjoint != NULL;
        activity_of(variable)->is_suspect = false;
        flow_of(variable)->targets = (Set){0};
    }
    find_targets(block);
    Statement *const *statements = all_statements(block);
    for (bool changed = true; changed;) {
        changed = false;
        EACH (Statement, statement, statements)
            changed |= spread_from(statement);
    }
}

// Pointers are followed only through code that is in sight.
static bool must_inline(const Statement *statement) {
    const Expression *call = statement->value;
    if (statement->kind != STATEMENT_CALL || !can_inline(call->callee))
        return false;
    if (call->callee->kind == FUNCTION_LIBRARY)
        return holds(call->type, TYPE_REAL) && !call->outputs && has_active_operand(call);
    EACH (Expression, argument, call->operands)
        if (holds(is_address(argument->type) ? argument->type->element : argument->type,
                  TYPE_POINTER))
            return true;
    return holds(call->type, TYPE_POINTER) || has_active_operand(call);
}

static Block inlined(const Subject *subject, const Statement *statement) {
    const Expression *call = statement->value;
    Block body = {0};
    lower_call_inline(subject->unit, call, statement->target, &body);
    locate(body, 0, call->origin);
    return body;
}

// `size` counts the statements that inlining has added.
static void inline_once(const Subject *subject, Block *block, size_t *size) {
    Block rewritten = {0};
    EACH (Statement, statement, statements_in(*block)) {
        inline_once(subject, &statement->body, size);
        inline_once(subject, &statement->otherwise, size);
        if (!must_inline(statement)) {
            PUSH(&rewritten, statement);
            continue;
        }
        Block body = inlined(subject, statement);
        for (Statement *const *inner = all_statements(body); *inner; inner++)
            ++*size;
        if (*size > MAX_STATEMENTS)
            cannot_derive(statement->origin,
                          "with its calls written out, this has over %d statements",
                          MAX_STATEMENTS);
        emit_all(&rewritten, body);
    }
    *block = rewritten;
}

void inline_active_calls(const Subject *subject, Block *block) {
    size_t size = 0, earlier;
    do {
        earlier = size;
        find_activity(*block);
        inline_once(subject, block, &size);
    } while (size > earlier);
    split_fat_pointers(block);
    find_activity(*block);
}

Expression *adjoint_of(const Expression *expression) {
    if (expression->variable)
        return use(activity_of(expression->variable)->adjoint);
    Expression *adjoint = copy_node(expression);
    adjoint->settled_depth = 0;
    for (size_t i = 0; i < adjoint->count; i++)
        if (is_address(adjoint->operands[i]->type) || adjoint->kind == EXPRESSION_MEMBER ||
            adjoint->kind == EXPRESSION_ADDRESS)
            adjoint->operands[i] = adjoint_of(adjoint->operands[i]);
    return adjoint;
}

static void declare_adjoints(Block *block) {
    Block rewritten = {0};
    EACH (Statement, statement, statements_in(*block)) {
        Variable *variable = statement->variable;
        if (variable && activity_of(variable)->is_active && !activity_of(variable)->adjoint) {
            activity_of(variable)->adjoint =
                declare(&rewritten, FORMAT("d_%s", variable->name), variable->type)->variable;
            activity_of(variable)->adjoint->is_accumulator = carries_derivative(variable);
        }
        PUSH(&rewritten, statement);
        declare_adjoints(&statement->body);
        declare_adjoints(&statement->otherwise);
    }
    *block = rewritten;
}

// The twin goes first, since its subscripts may read the pointer that is about to change.
static void mirror_pointers(Block *block) {
    Block rewritten = {0};
    EACH (Statement, statement, statements_in(*block)) {
        Expression *target = statement->target, *value = statement->value;
        if (target && is_pointers(target->type) && any_active(roots_of(target))) {
            Statement *twin = emit(&rewritten, *statement);
            twin->target = adjoint_of(target);
            if (value && is_address(value->type))
                twin->value = is_active(value) ? adjoint_of(value) : integer(0);
        }
        PUSH(&rewritten, statement);
        mirror_pointers(&statement->body);
        mirror_pointers(&statement->otherwise);
    }
    *block = rewritten;
}

void add_adjoints(Block *block) {
    declare_adjoints(block);
    mirror_pointers(block);
    find_targets(*block);
}
