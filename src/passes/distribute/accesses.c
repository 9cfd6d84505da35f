// How lowered code uses one variable.
#include "passes/distribute/hook.h"
#include "passes/prune.h"

enum { MOST_PRIVATE_BYTES = 128 };

static const Variable *named_root(const Expression *place) {
    while (place->kind == EXPRESSION_MEMBER ||
           (place->kind == EXPRESSION_INDEX && place->operands[0]->type->kind == TYPE_ARRAY))
        place = place->operands[0];
    return place->variable;
}

static void collect(const Variable *variable, Access access, AccessList *list) {
    Expression *node = access.place;
    Access within = {.statement = access.statement};
    if (!node)
        return;
    if (named_root(node) != variable) {
        within.kind = node->kind == EXPRESSION_ADDRESS ? ACCESS_BY_POINTER : ACCESS_READ;
        EACH (Expression, operand, node->operands) {
            within.place = operand;
            bool is_part = node->kind == EXPRESSION_MEMBER || node->kind == EXPRESSION_INDEX;
            if (is_part)
                within.kind = ACCESS_READ;
            collect(variable, within, list);
        }
        return;
    }
    PUSH(list, access);
    for (; !node->variable; node = node->operands[0]) {
        within.place = node->kind == EXPRESSION_INDEX ? node->operands[1] : NULL;
        collect(variable, within, list);
    }
}

AccessList accesses_to(const Variable *variable, Block block) {
    AccessList list = {0};
    EACH (Statement, statement, all_statements(block)) {
        bool adds = statement->kind == STATEMENT_ASSIGN && statement->op;
        collect(variable, (Access){statement->target, statement, adds ? ACCESS_ADD : ACCESS_SET},
                &list);
        collect(variable, (Access){statement->value, statement, ACCESS_READ}, &list);
    }
    return list;
}

Set live_before(const GroupHook *hook, Block block, Set after) {
    Set outputs = set_copy(after);
    set_join(&outputs, hook->common);
    Block copy = copy_block(block);
    return prune(&copy, outputs, 0);
}

size_t reals_in(const Type *type) {
    if (type->kind == TYPE_ARRAY)
        return type->length * reals_in(type->element);
    if (type->kind != TYPE_STRUCT)
        return same_type(type, real_type());
    size_t count = 0;
    for (size_t i = 0; i < type->members.count; i++)
        count += reals_in(type->members.items[i].type);
    return count * real_type()->bytes == type->bytes ? count : 0;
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
