// Building, copying and walking blocks of statements.
#include "model/gradient/tree.h"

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

Statement *assign(Block *block, Expression *target, const char *symbol, Expression *value) {
    return emit(block,
                (Statement){STATEMENT_ASSIGN, .text = symbol, .target = target, .value = value});
}

Expression *declare(Block *block, const char *name, const Type *type) {
    Variable *variable = new_variable(name, type);
    emit(block, (Statement){STATEMENT_DECLARE, .variable = variable});
    return use(variable);
}

Expression *keep_value(Block *block, const char *name, Expression *value) {
    Expression *kept = declare(block, name, value->type);
    kept->variable->is_set_once = true;
    assign(block, kept, "=", value);
    return kept;
}

Statement *count_loop(Block *block, Expression *counter, Expression *first, Expression *last,
                      int stride) {
    Statement *loop =
        emit(block,
             (Statement){STATEMENT_LOOP, .value = binary(counter, stride > 0 ? "<=" : ">=", last)});
    assign(&loop->start, counter, "=", first);
    assign(&loop->step, counter, stride > 0 ? "+=" : "-=", integer(1));
    return loop;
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

static void collect_statements(Block block, Block *all) {
    for (size_t i = 0; i < block.count; i++) {
        Statement *statement = block.items[i];
        PUSH(all, statement);
        collect_statements(statement->start, all);
        collect_statements(statement->body, all);
        collect_statements(statement->otherwise, all);
        collect_statements(statement->step, all);
    }
}

Statement *const *all_statements(Block block) {
    Block all = {0};
    collect_statements(block, &all);
    PUSH(&all, NULL);
    return all.items;
}
