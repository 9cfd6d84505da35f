#include "passes/derivative/parts.h"

#include "passes/derivative/activity.h"
#include "passes/scopes.h"
#include "passes/widen/expand.h"

// The derivative of `x += y` is plainly a sum, and that of `x = x + y` is not.
void shorten_sums(Block body) {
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
static void write_in_place(Part *part) {
    Block rest = {0};
    EACH (Statement, statement, statements_in(part->code.body)) {
        Variable *field = statement->kind == STATEMENT_DECLARE ? statement->variable : NULL;
        if (field && activity_of(field)->field) {
            field->name = FORMAT("p->%s", field->name);
            field->is_accumulator = true; // which keeps it from being pruned
            set_add(&part->fields, field);
        } else if (statement->role != ROLE_SETUP) {
            PUSH(&rest, statement);
        }
    }
    part->code.body = rest;
    leave_as_written(&part->code);
    EACH (Variable, field, members_of(part->fields))
        field->is_accumulator = false;
}

typedef struct {
    Part *part;
    Map variables; // by member
} Fields;

static Expression *name_adjoint(Expression *node, void *context) {
    Fields *fields = context;
    if (!field_at(node, fields->part->code.grad))
        return node;
    Variable *variable = map_find(fields->variables, node->member);
    if (!variable) {
        variable = new_variable(FORMAT("grad->%s", node->text), node->type);
        variable->is_accumulator = true;
        activity_of(variable)->field = node->member;
        map_set(&fields->variables, node->member, variable);
        set_add(&fields->part->only_added, variable);
    }
    return use(variable);
}

// A pointer to the whole struct could reach any field, so then the adjoints stay one variable.
static void split_adjoints(Part *part) {
    Derivative *code = &part->code;
    Block split = copy_block(code->body);
    rewrite_block(split, name_adjoint, &(Fields){.part = part});
    if (set_has(block_uses(split), code->grad)) {
        target_of(code->grad)->name = "(*grad)";
        return;
    }
    code->body = split;
    EACH (Variable, variable, members_of(block_declarations(split)))
        set_remove(&flow_of(variable)->targets, target_of(code->grad));
    find_targets(split);
}

static void add_to_total(Part *part) {
    Derivative *code = &part->code;
    part->total = code->value->variable;
    Block rest = {0};
    EACH (Statement, statement, statements_in(code->body)) {
        if (is_variable(statement->target, part->total) && !statement->op)
            statement->op = OP_ADD;
        if (statement->variable != part->total)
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
void drop_unused(Block *block, Set used) {
    Block rest = {0};
    EACH_ITEM (Statement, statement, *block) {
        drop_unused(&statement->body, used);
        if (statement->kind != STATEMENT_DECLARE || set_has(used, statement->variable))
            PUSH(&rest, statement);
    }
    *block = rest;
}

const char *hook_of_part(PartName name) {
    static const char *const hooks[PARTS] = {"derive", "log_likelihood", "log_prior", "derive"};
    return hooks[name];
}

Derivative lower_for_part(const Subject *subject, PartName name) {
    Derivative code = lower_hook(subject, hook_of_part(name));
    code.stays_in_core = true;
    expand_subscripts(subject, &code);
    return code;
}

Part lower_part(const Subject *subject, PartName name) {
    return finish_part(subject, name, lower_for_part(subject, name));
}

Part finish_part(const Subject *subject, PartName name, Derivative lowered) {
    Part part = {.code = lowered};
    Derivative *code = &part.code;
    shorten_sums(code->body);
    if (name == PART_DERIVE) {
        write_in_place(&part);
        drop_unused(&code->body, block_uses(code->body));
        return part;
    }
    differentiate(subject, code, real_one());
    declare_each_once(code->body);
    split_adjoints(&part);
    drop_unused(&code->body, block_uses(code->body));
    if (code->value)
        add_to_total(&part);
    Set declared = block_declarations(code->body);
    EACH (Variable, variable, members_of(block_uses(code->body)))
        if (variable->is_accumulator && !set_has(declared, variable) && variable != part.total)
            set_add(&part.fields, variable);
    if (name == PART_LIKELIHOOD)
        loop_over_observations(subject, code);
    return part;
}
