// Building, copying and walking blocks of statements.
#include "lang/tree.h"

Statement *emit(Block *block, Statement statement) {
    Statement *made = allocate(1, sizeof *made);
    *made = statement;
    PUSH(block, made);
    return made;
}

void emit_all(Block *block, Block statements) {
    for (size_t i = 0; i < statements.count; i++)
        PUSH(block, statements.items[i]);
}

Statement *assign(Block *block, Expression *target, Operator op, Expression *value) {
    return emit(block, (Statement){STATEMENT_ASSIGN, .op = op, .target = target, .value = value});
}

Expression *declare(Block *block, const char *name, const Type *type) {
    Variable *variable = new_variable(name, type);
    emit(block, (Statement){STATEMENT_DECLARE, .variable = variable});
    return use(variable);
}

Expression *keep_value(Block *block, const char *name, Expression *value) {
    Expression *kept = declare(block, name, value->type);
    kept->variable->is_set_once = true;
    assign(block, kept, OP_NONE, value);
    return kept;
}

Statement *count_loop(Block *block, Expression *counter, Expression *first, Expression *last,
                      int stride) {
    Statement *loop = emit(
        block,
        (Statement){STATEMENT_LOOP,
                    .value = binary(counter, stride > 0 ? OP_LESS_EQUAL : OP_GREATER_EQUAL, last)});
    assign(&loop->start, counter, OP_NONE, first);
    assign(&loop->step, counter, stride > 0 ? OP_ADD : OP_SUBTRACT, integer(1));
    return loop;
}

Statement *loop_up_to(Block *block, Expression *counter, size_t count) {
    Statement *loop = count_loop(block, counter, integer(0), integer(0), 1);
    loop->value = binary(counter, OP_LESS, integer((double)count));
    return loop;
}

Block array_as_loop(const Statement *statement, Expression *target) {
    Block block = {0};
    Expression *k = declare(&block, "k", &int_type);
    Expression *value = statement->kind == STATEMENT_ASSIGN ? element(statement->value, k) : NULL;
    emit(&loop_up_to(&block, k, target->type->length)->body,
         (Statement){value ? STATEMENT_ASSIGN : STATEMENT_CLEAR, .target = element(target, k),
                     .value = value});
    locate(block, 0, statement->origin);
    return block;
}

void spell_out(PartWriter *write, const void *context, Expression *a, Expression *b, Block *out) {
    if (write(context, a, b, out))
        return;
    const Type *type = a->type;
    if (type->kind == TYPE_ARRAY) {
        Expression *k = use(new_variable("k", &int_type));
        spell_out(write, context, element(a, k), b ? element(b, k) : NULL,
                  &loop_up_to(out, k, type->length)->body);
        return;
    }
    for (const Member *member = type->members.items; member != LIST_END(type->members); member++)
        spell_out(write, context, member_of(a, member), b ? member_of(b, member) : NULL, out);
}

void hint(Statement *loop, const char *text) {
    emit(&loop->hints, (Statement){STATEMENT_PRAGMA, .text = text});
}

void locate(Block block, size_t first, Origin origin) {
    for (size_t i = first; i < block.count; i++) {
        Statement *statement = block.items[i];
        if (statement->origin.file)
            continue;
        statement->origin = origin;
        locate(statement->body, 0, origin);
        locate(statement->otherwise, 0, origin);
    }
}

Block copy_block(Block block) {
    Block copy = {0};
    EACH (Statement, statement, statements_in(block)) {
        Statement *made = emit(&copy, *statement);
        made->start = copy_block(made->start);
        made->step = copy_block(made->step);
        made->body = copy_block(made->body);
        made->otherwise = copy_block(made->otherwise);
    }
    return copy;
}

Block block_of(Statement *statement) {
    Block block = {0};
    PUSH(&block, statement);
    return block;
}

void rewrite_block(Block block, Change *change, void *context) {
    EACH (Statement, statement, all_statements(block)) {
        if (statement->target)
            statement->target = rewrite(statement->target, change, context);
        if (statement->value)
            statement->value = rewrite(statement->value, change, context);
    }
}

static Expression *replace_node(Expression *node, void *context) {
    Expression *const *pair = context;
    return same_expression(node, pair[0]) ? pair[1] : node;
}

void replace_all(Block block, Expression *old, Expression *value) {
    rewrite_block(block, replace_node, (Expression *[]){old, value});
}

static void take_declarations(Block *block, Block *declarations) {
    Block rest = {0};
    EACH (Statement, statement, statements_in(*block)) {
        PUSH(statement->kind == STATEMENT_DECLARE ? declarations : &rest, statement);
        if (statement->kind == STATEMENT_LOOP) {
            hoist_declarations(&statement->body);
        } else if (statement->kind == STATEMENT_IF) {
            take_declarations(&statement->body, declarations);
            take_declarations(&statement->otherwise, declarations);
        }
    }
    *block = rest;
}

void hoist_declarations(Block *block) {
    Block hoisted = {0};
    take_declarations(block, &hoisted);
    emit_all(&hoisted, *block);
    *block = hoisted;
}

Statement *const *statements_in(Block block) {
    static Statement *const none[] = {NULL};
    if (!block.count)
        return none;
    Statement **statements = allocate(block.count + 1, sizeof(Statement *));
    for (size_t i = 0; i < block.count; i++)
        statements[i] = block.items[i];
    return statements;
}

typedef struct {
    Block statements;
    ExpressionList nodes;
    bool wants_nodes, enters_expressions;
} Collection;

static void collect_block(Block block, Collection *all);

static void collect_nodes(const Expression *expression, Collection *all) {
    if (!expression)
        return;
    if (all->wants_nodes)
        PUSH(&all->nodes, (Expression *)expression);
    if (all->enters_expressions)
        collect_block(expression->statements, all);
    EACH (Expression, operand, expression->operands)
        collect_nodes(operand, all);
}

static void collect_block(Block block, Collection *all) {
    EACH_ITEM (Statement, statement, block) {
        PUSH(&all->statements, statement);
        collect_block(statement->start, all);
        if (all->enters_expressions) {
            collect_nodes(statement->target, all);
            collect_nodes(statement->value, all);
        }
        collect_block(statement->body, all);
        collect_block(statement->otherwise, all);
        collect_block(statement->step, all);
    }
}

static Collection collected(Block block, Collection all) {
    collect_block(block, &all);
    PUSH(&all.statements, NULL);
    return all;
}

Statement *const *all_statements(Block block) {
    return collected(block, (Collection){0}).statements.items;
}

Statement *const *every_statement(Block block) {
    return collected(block, (Collection){.enters_expressions = true}).statements.items;
}

Expression *const *every_node(Block block) {
    Collection all =
        collected(block, (Collection){.wants_nodes = true, .enters_expressions = true});
    PUSH(&all.nodes, NULL);
    return all.nodes.items;
}

Expression *const *all_nodes(const Expression *first, const Expression *second) {
    Collection all = {.wants_nodes = true};
    collect_nodes(first, &all);
    collect_nodes(second, &all);
    PUSH(&all.nodes, NULL);
    return all.nodes.items;
}

Function *tree_function(const Tree *tree, const char *name) {
    EACH_ITEM (Function, function, tree->functions)
        if (strcmp(function->name, name) == 0)
            return function;
    return NULL;
}
