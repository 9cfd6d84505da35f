// Statements become nodes, which give a FLOW_ value.
#include "lang/constants.h"
#include "passes/interpreter/nodes.h"

static Word flow(int64_t how) {
    return (Word){.whole = how};
}

static Word run_effect(Node *node, Interpreter *self) {
    RUN(node->a);
    return node->value;
}

static Node *effect_node(Interpreter *self, Node *effect) {
    return MAKE(Node, .run = run_effect, effect ? effect : constant_node(self, flow(FLOW_NEXT)));
}

static Word run_label(Node *node, Interpreter *self) {
    (void)node, (void)self;
    return flow(FLOW_NEXT);
}

static size_t find_label(const Node *block, const char *label) {
    for (size_t i = 0; i < block->parts.count; i++) {
        const Node *part = block->parts.items[i];
        if (part->run == run_label && part->text && strcmp(part->text, label) == 0)
            return i;
    }
    return SIZE_MAX;
}

static void spend(Interpreter *self, const Node *block) {
    self->work += (size_t)block->value.whole;
    if (self->work > self->limit)
        give_up((Origin){0}, "the interpreter has done as much work as it may");
}

static Word run_from(Node *block, Interpreter *self, size_t first) {
    spend(self, block);
    for (size_t i = first; i < block->parts.count; i++) {
        Word how = RUN(block->parts.items[i]);
        if (how.whole == FLOW_NEXT)
            continue;
        if (how.whole != FLOW_GOTO || (i = find_label(block, self->label)) == SIZE_MAX)
            return how;
        spend(self, block);
    }
    return flow(FLOW_NEXT);
}

static Word run_block(Node *node, Interpreter *self) {
    return run_from(node, self, 0);
}

static Word run_then(Node *node, Interpreter *self) {
    if (RUN(node->a).whole != FLOW_NEXT)
        give_up((Origin){0}, "the interpreter cannot jump out of an expression");
    return RUN(node->b);
}

Node *then_node(Interpreter *self, Node *first, Node *second) {
    if (first->run == run_block && first->parts.count == 0)
        return second;
    return NODE(run_then, first->run == run_block ? first : effect_node(self, first), second);
}

static Word run_if(Node *node, Interpreter *self) {
    return RUN(node->a).whole ? RUN(node->b) : node->c ? RUN(node->c) : flow(FLOW_NEXT);
}

// `value` says whether the first trip skips the test.
static Word run_loop(Node *node, Interpreter *self) {
    for (bool skips = node->value.whole; skips || RUN(node->a).whole; skips = false) {
        Word how = RUN(node->b);
        if (how.whole == FLOW_BREAK)
            break;
        if (how.whole >= FLOW_RETURN)
            return how;
        RUN(node->c);
    }
    return flow(FLOW_NEXT);
}

// A case is a label without text. Its `a` gives its value, and is NULL for default.
static Word run_switch(Node *node, Interpreter *self) {
    int64_t wanted = RUN(node->a).whole;
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < node->b->parts.count; i++) {
        Node *part = node->b->parts.items[i];
        if (part->run == run_label && !part->text &&
            (part->a ? RUN(part->a).whole == wanted : first == SIZE_MAX))
            first = i;
    }
    Word how = run_from(node->b, self, first);
    return how.whole == FLOW_BREAK ? flow(FLOW_NEXT) : how;
}

static Word run_goto(Node *node, Interpreter *self) {
    self->label = node->text;
    return flow(FLOW_GOTO);
}

Node *initialise_node(Interpreter *self, Variable *variable, Expression *value) {
    Node *place = variable_place(self, variable);
    if (value->kind != EXPRESSION_LIST)
        return store_node(self, place, variable->type,
                          watch_solve(self, variable, translate_as(self, value, variable->type)));
    Block steps = {0};
    emit(&steps, (Statement){STATEMENT_CLEAR, .target = use(variable)});
    Initials initials = initials_of(use(variable), &value);
    for (const Initial *one = initials.items.items; one != LIST_END(initials.items); one++)
        assign(&steps, one->place, OP_NONE, *one->value);
    return translate_block(self, steps);
}

static Node *translate_loop(Interpreter *self, const Statement *loop) {
    Node *start = translate_block(self, loop->start);
    size_t before = self->nodes_made;
    Node *test = translate_condition(self, loop->value), *body = translate_block(self, loop->body);
    body->value.whole += (int64_t)(self->nodes_made - before);
    return then_node(self, start,
                     NODE(run_loop, test, body, translate_block(self, loop->step),
                          .value.whole = loop->kind == STATEMENT_DO));
}

static Node *translate_return(Interpreter *self, const Expression *value) {
    const Type *type = self->routine->function->result;
    Node *node =
        effect_node(self, !value               ? NULL
                          : type == &void_type ? translate(self, value)
                                               : store_node(self, self->routine->result, type,
                                                            translate_as(self, value, type)));
    node->value = flow(FLOW_RETURN);
    return node;
}

// The value that `i++` had before is not wanted here.
static Node *translate_effect(Interpreter *self, const Expression *value) {
    if (value->kind == EXPRESSION_POSTFIX)
        value = assignment(value->operands[0], value->op, integer(1));
    return effect_node(self, translate(self, value));
}

static bool has_inner_case(Block block, bool is_inner) {
    EACH_ITEM (Statement, statement, block)
        if ((is_inner && statement->kind == STATEMENT_CASE) ||
            (statement->kind != STATEMENT_SWITCH &&
             (has_inner_case(statement->body, true) || has_inner_case(statement->otherwise, true))))
            return true;
    return false;
}

// NULL for a statement that does nothing.
static Node *translate_statement(Interpreter *self, const Statement *statement) {
    Expression *target = statement->target, *value = statement->value;
    switch (statement->kind) {
    case STATEMENT_DECLARE:
        return value ? effect_node(self, initialise_node(self, statement->variable, value)) : NULL;
    case STATEMENT_CLEAR:
        return effect_node(self,
                           clear_node(self, translate(self, address_of(target)), target->type));
    case STATEMENT_ASSIGN:
        return translate_effect(self, assignment(target, statement->op, value));
    case STATEMENT_EVALUATE:
        return translate_effect(self, value);
    case STATEMENT_IF:
        return NODE(
            run_if, translate_condition(self, value), translate_block(self, statement->body),
            statement->otherwise.count ? translate_block(self, statement->otherwise) : NULL);
    case STATEMENT_LOOP:
    case STATEMENT_DO:
        return translate_loop(self, statement);
    case STATEMENT_BLOCK:
        return translate_block(self, statement->body);
    case STATEMENT_SWITCH:
        return has_inner_case(statement->body, false)
                   ? unknown_node(self, "a case that lies inside another statement")
                   : NODE(run_switch, translate(self, value),
                          translate_block(self, statement->body));
    case STATEMENT_CASE:
        return NODE(run_label, value ? translate(self, value) : NULL);
    case STATEMENT_LABEL:
    case STATEMENT_GOTO:
        return NODE(statement->kind == STATEMENT_GOTO ? run_goto : run_label,
                    .text = statement->text);
    case STATEMENT_BREAK:
    case STATEMENT_CONTINUE:
        return constant_node(self,
                             flow(statement->kind == STATEMENT_BREAK ? FLOW_BREAK : FLOW_CONTINUE));
    case STATEMENT_RETURN:
        return translate_return(self, value);
    default:
        return NULL;
    }
}

// A block's work is the number of its own nodes.
Node *translate_block(Interpreter *self, Block block) {
    size_t outer = self->nodes_made;
    self->nodes_made = 1;
    Node *node = MAKE(Node, .run = run_block);
    EACH_ITEM (Statement, statement, block) {
        Node *part = translate_statement(self, statement);
        if (part)
            PUSH(&node->parts, part);
    }
    node->value.whole = (int64_t)self->nodes_made;
    self->nodes_made = outer;
    return node;
}
