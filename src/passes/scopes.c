#include "passes/scopes.h"

#include "passes/flow.h"

static void rename_repeated(Block block, Set repeated) {
    for (size_t i = block.count; i-- > 0;) {
        Statement *statement = block.items[i];
        rename_repeated(statement->body, repeated);
        rename_repeated(statement->otherwise, repeated);
        Variable *old = statement->variable;
        if (!old || !set_has(repeated, old))
            continue;
        Variable *own = statement->variable = new_variable(old->name, old->type);
        own->is_accumulator = old->is_accumulator;
        own->is_addressed = old->is_addressed;
        flow_of(own)->targets = set_copy(flow_of(old)->targets);
        replace_all((Block){block.items + i, block.count - i, 0}, use(old), use(own));
    }
}

static Set declared_repeatedly(Block body) {
    Set seen = {0}, repeated = {0};
    EACH (Statement, statement, all_statements(body))
        if (statement->variable)
            set_add(set_has(seen, statement->variable) ? &repeated : &seen, statement->variable);
    return repeated;
}

void declare_each_once(Block body) {
    rename_repeated(body, declared_repeatedly(body));
    find_targets(body);
}
