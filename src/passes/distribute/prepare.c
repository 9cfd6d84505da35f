// Readies a hook for distribution. Each field that it writes becomes a variable, so that the flow
// of one is known apart from the others'.
#include "passes/derivative/activity.h"
#include "passes/distribute/hook.h"
#include "passes/widen/expand.h"

enum { MOST_PRIVATE_BYTES = 128 };

static Variable *target_of(const Variable *pointer) {
    return members_of(flow_of(pointer)->targets)[0];
}

// The derivative of `x += y` is plainly a sum, and that of `x = x + y` is not.
static void shorten_sums(Block body) {
    EACH (Statement, statement, all_statements(body)) {
        Expression *target = statement->target;
        if (statement->kind != STATEMENT_ASSIGN || statement->op || !target->variable ||
            target->type != real_type() || target->variable->is_set_once)
            continue;
        Expression *sum = copy_node(statement->value), **first = &sum;
        while (is_operator(*first, OP_SUM) && (*first)->type == real_type() &&
               !same_expression((*first)->operands[0], target)) {
            first = &(*first)->operands[0];
            *first = copy_node(*first);
        }
        if (!is_operator(*first, OP_SUM) || (*first)->type != real_type())
            continue;
        Expression *term = cast(real_type(), (*first)->operands[1]);
        *first = (*first)->op == OP_ADD ? term : negated(term);
        statement->op = OP_ADD;
        statement->value = sum;
    }
}

// derive writes the fields themselves, where its gradient has copies.
static void write_in_place(GroupHook *hook) {
    Block rest = {0};
    EACH (Statement, statement, statements_in(hook->code.body)) {
        Variable *field = statement->kind == STATEMENT_DECLARE ? statement->variable : NULL;
        if (field && activity_of(field)->field) {
            field->name = FORMAT("p->%s", field->name);
            field->qualifiers.memory = IN_SHARED;
            field->is_accumulator = true; // which keeps it from being pruned
            set_add(&hook->common, field);
        } else if (statement->role != ROLE_SETUP) {
            PUSH(&rest, statement);
        }
    }
    hook->code.body = rest;
    leave_as_written(&hook->code);
    EACH (Variable, field, members_of(hook->common))
        field->is_accumulator = false;
}

typedef struct {
    GroupHook *hook;
    Map variables; // by member
} Fields;

static Expression *name_adjoint(Expression *node, void *context) {
    Fields *fields = context;
    Variable *grad = fields->hook->code.grad;
    if (!node->member || node->operands[0]->kind != EXPRESSION_DEREFERENCE ||
        !is_variable(node->operands[0]->operands[0], grad))
        return node;
    Variable *variable = map_find(fields->variables, node->member);
    if (!variable) {
        variable = new_variable(FORMAT("grad->%s", node->text), node->type);
        variable->is_accumulator = true;
        map_set(&fields->variables, node->member, variable);
        set_add(&fields->hook->only_added, variable);
    }
    return use(variable);
}

// A pointer to the whole struct could reach any field, so then the adjoints stay one variable.
static void split_adjoints(GroupHook *hook) {
    Derivative *code = &hook->code;
    Block split = copy_block(code->body);
    rewrite_block(split, name_adjoint, &(Fields){.hook = hook});
    if (accesses_to(code->grad, split).count) {
        target_of(code->grad)->name = "(*grad)";
        return;
    }
    code->body = split;
    EACH (Variable, variable, members_of(block_declarations(split)))
        set_remove(&flow_of(variable)->targets, target_of(code->grad));
    find_targets(split);
}

static void add_to_total(GroupHook *hook) {
    Derivative *code = &hook->code;
    hook->total = code->value->variable;
    set_add(&hook->common, hook->total);
    Block rest = {0};
    EACH (Statement, statement, statements_in(code->body)) {
        if (is_variable(statement->target, hook->total) && !statement->op)
            statement->op = OP_ADD;
        if (statement->variable != hook->total)
            PUSH(&rest, statement);
    }
    code->body = rest;
}

static void loop_over_observations(const Subject *subject, Derivative *code) {
    Block all = {0};
    emit(&all, (Statement){STATEMENT_DECLARE, .variable = code->i});
    loop_up_to(&all, use(code->i), subject->observations)->body = code->body;
    locate(all, 0, tree_function(subject->tree, "log_likelihood")->origin);
    code->body = all;
}

// Pruning leaves the declarations of what it removes, and a long array would still be given room.
static void drop_unused(Block *block, Set used) {
    Block rest = {0};
    EACH_ITEM (Statement, statement, *block) {
        drop_unused(&statement->body, used);
        if (statement->kind != STATEMENT_DECLARE || set_has(used, statement->variable))
            PUSH(&rest, statement);
    }
    *block = rest;
}

GroupHook prepare_part(const Subject *subject, GroupPart part, Memory adjoints) {
    static const char *const names[] = {"derive", "log_likelihood", "log_prior", "derive"};
    GroupHook hook = {lower_hook(subject, names[part]),
                      .sums = new_variable("simrun_sums", &void_type)};
    Derivative *code = &hook.code;
    code->stays_in_core = true;
    expand_subscripts(subject, code);
    shorten_sums(code->body);
    if (part == GROUP_DERIVE) {
        write_in_place(&hook);
        drop_unused(&code->body, block_uses(code->body));
        return hook;
    }
    differentiate(subject, code, real_one());
    split_adjoints(&hook);
    Set touched = block_uses(code->body), declared = block_declarations(code->body);
    EACH (Variable, variable, members_of(touched))
        if (variable->is_accumulator && !set_has(declared, variable)) {
            variable->qualifiers.memory = adjoints;
            set_add(&hook.common, variable);
        }
    drop_unused(&code->body, touched);
    if (code->value)
        add_to_total(&hook);
    if (part == GROUP_LIKELIHOOD)
        loop_over_observations(subject, code);
    return hook;
}

// The library's array functions take any address space, and so do their adjoints.
static bool takes_any_space(const Expression *call) {
    return call->callee->is_macro ||
           (call->callee->kind == FUNCTION_BUILTIN && strstr(call->text, "_adjoint") &&
            !strstr(call->text, "_partials"));
}

bool belongs_in_common(const GroupHook *hook, const Variable *variable) {
    const Type *type = variable->type;
    TRY(type->kind == TYPE_ARRAY && type->bytes > MOST_PRIVATE_BYTES && !holds(type, TYPE_POINTER));
    EACH (Variable, pointer, members_of(block_declarations(hook->code.body))) {
        Set targets = flow_of(pointer)->targets;
        TRY(!set_has(targets, variable) || (map_count(targets) == 1 && !is_record(pointer->type)));
    }
    EACH (Expression, node, every_node(hook->code.body)) {
        bool is_choice = node->kind == EXPRESSION_CONDITIONAL && is_address(node->type);
        TRY(node->kind != EXPRESSION_ADDRESS || !is_variable(node->operands[0], variable));
        for (size_t i = 0;
             (is_choice || (node->callee && !takes_any_space(node))) && i < node->count; i++)
            TRY(!is_address(node->operands[i]->type) ||
                !set_has(targets_of(node->operands[i]), variable));
    }
    return true;
}
