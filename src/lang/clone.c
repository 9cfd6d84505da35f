#include "lang/tree.h"

typedef struct {
    Map variables; // from each of the original's to the clone's
    const Origin *origin;
} Cloner;

static Block clone_block(Cloner *cloner, Block block);

static Variable *clone_variable(Cloner *cloner, const Variable *original) {
    Variable *variable = new_variable(original->name, original->type);
    size_t number = variable->number;
    *variable = *original;
    variable->number = number;
    map_set(&cloner->variables, original, variable);
    return variable;
}

static Expression *clone_expression(Cloner *cloner, const Expression *original) {
    if (!original)
        return NULL;
    Expression *node = copy_node(original);
    Variable *own = node->variable ? map_find(cloner->variables, node->variable) : NULL;
    node->variable = own ? own : node->variable;
    node->origin = cloner->origin ? *cloner->origin : node->origin;
    node->statements = clone_block(cloner, node->statements);
    for (size_t i = 0; i < node->count; i++)
        node->operands[i] = clone_expression(cloner, node->operands[i]);
    return node;
}

static Block clone_block(Cloner *cloner, Block block) {
    Block clone = {0};
    EACH_ITEM (Statement, original, block) {
        Statement *made = emit(&clone, *original);
        made->origin = cloner->origin ? *cloner->origin : made->origin;
        made->variable = made->variable ? clone_variable(cloner, made->variable) : NULL;
        made->start = clone_block(cloner, made->start);
        made->target = clone_expression(cloner, made->target);
        made->value = clone_expression(cloner, made->value);
        made->body = clone_block(cloner, made->body);
        made->otherwise = clone_block(cloner, made->otherwise);
        made->step = clone_block(cloner, made->step);
    }
    return clone;
}

Function *clone_function(const Function *function, const Origin *origin) {
    Cloner cloner = {.origin = origin};
    Function *clone = allocate(1, sizeof *clone);
    *clone = *function;
    clone->parameters = (VariableList){0};
    EACH_ITEM (Variable, parameter, function->parameters)
        PUSH(&clone->parameters, clone_variable(&cloner, parameter));
    clone->body = clone_block(&cloner, function->body);
    return clone;
}
