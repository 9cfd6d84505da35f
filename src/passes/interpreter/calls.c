// Calls of the model's and the library's functions.
#include "lang/library.h"
#include "passes/interpreter/nodes.h"

Routine *routine_of(Interpreter *self, const Function *function) {
    Routine *routine = map_entry(&self->routines, function, sizeof *routine);
    if (!routine->function)
        *routine = (Routine){function, .result = new_place(self, function->result)};
    return routine;
}

static void translate_routine(Interpreter *self, Routine *routine) {
    const Function *function = routine->function;
    if (function->kind == FUNCTION_LIBRARY)
        library_body(self->unit, function);
    self->routine = routine;
    routine->body = translate_block(self, function->body);
}

Word run_routine(Interpreter *self, Routine *routine) {
    if (!routine->body)
        translate_routine(self, routine);
    if (RUN(routine->body).whole == FLOW_GOTO)
        give_up((Origin){0}, "the interpreter cannot jump into a block");
    return routine->result->value;
}

// `parts` set the parameters.
static Word run_call(Node *node, Interpreter *self) {
    EACH_ITEM (Node, part, node->parts)
        RUN(part);
    return run_routine(self, node->routine);
}

static bool may_call(const Expression *argument) {
    EACH (Expression, node, all_nodes(argument, NULL))
        if (node->kind == EXPRESSION_SEQUENCE ||
            (node->kind == EXPRESSION_CALL && node->callee->kind != FUNCTION_BUILTIN))
            return true;
    return false;
}

// An argument may call the same function, so those that call anything wait in places of their own.
static NodeList pass_arguments(Interpreter *self, const Expression *call) {
    NodeList waiting = {0}, passing = {0};
    for (size_t i = 0; i < call->count; i++) {
        const Variable *parameter = call->callee->parameters.items[i];
        Node *value =
            watch_argument(self, call, i, translate_as(self, call->operands[i], parameter->type));
        if (may_call(call->operands[i])) {
            Node *place = new_place(self, parameter->type);
            PUSH(&waiting, store_node(self, place, parameter->type, value));
            value = load_node(self, place, parameter->type);
        }
        PUSH(&passing, store_node(self, variable_place(self, parameter), parameter->type, value));
    }
    EACH_ITEM (Node, part, passing)
        PUSH(&waiting, part);
    return waiting;
}

// The macro is expanded for variables that hold its arguments.
static Node *translate_macro(Interpreter *self, const Expression *call) {
    Block steps = {0};
    Expression *plain = copy_node(call);
    for (size_t i = 0; i < call->count; i++) {
        Expression *argument = call->operands[i];
        const Type *type = call->callee->parameters.items[i]->type;
        if (argument->kind == EXPRESSION_FUNCTION)
            continue;
        plain->operands[i] =
            declare(&steps, "argument", type->element == &void_type ? value_type(argument) : type);
        assign(&steps, plain->operands[i], OP_NONE, argument);
    }
    return translate(self, sequence(steps, library_expand(self->unit, plain)));
}

Node *translate_call(Interpreter *self, const Expression *call) {
    const Function *callee = call->callee;
    Node *node = translate_mixture(self, call);
    if (!node && callee->kind != FUNCTION_AUTHOR)
        node = translate_builtin(self, call);
    if (node || callee->kind == FUNCTION_BUILTIN)
        return node ? node : unknown_node(self, callee->name);
    if (callee->is_macro)
        return translate_macro(self, call);
    node = NODE(run_call, .parts = pass_arguments(self, call), .routine = routine_of(self, callee));
    // The next call of the function overwrites its result.
    if (is_aggregate(call->type))
        return store_node(self, new_place(self, call->type), call->type, node);
    return call->type == &void_type ? node
                                    : watch_result(self, call, load_node(self, node, call->type));
}
