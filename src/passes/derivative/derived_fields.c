// derive writes into the parameters, but its gradient sees them as const and finished.
#include "passes/derivative/activity.h"

typedef struct {
    const Variable *parameters; // the pointer p
    Variable **copies;          // for each member of Params, or NULL
} Fields;

static Expression *use_copy(Expression *node, void *context) {
    const Fields *fields = context;
    if (!field_at(node, fields->parameters))
        return node;
    Variable *copy = fields->copies[node->member - node->operands[0]->type->members.items];
    return copy ? use(copy) : node;
}

// Whether some of the member's numbers are derived, or some are sampled.
static bool has_fields(const Member *member, bool derived) {
    const Type *type = innermost_type(member->type);
    if (find_mark(member, "DERIVED") || is_number(type))
        return derived == (find_mark(member, "DERIVED") != NULL);
    for (size_t i = 0; i < type->members.count; i++)
        if (has_fields(&type->members.items[i], derived))
            return true;
    return false;
}

// The name of a place within the parameters, unless a mark on the way to it says DERIVED; or NULL.
static const char *sampled_name(const Expression *place, const Variable *parameters) {
    if ((place->kind != EXPRESSION_INDEX && !place->member) ||
        (place->member && find_mark(place->member, "DERIVED")))
        return NULL;
    if (field_at(place, parameters))
        return place->text;
    const char *outer = sampled_name(place->operands[0], parameters);
    return outer && place->member ? FORMAT("%s_%s", outer, place->text) : outer;
}

static void check_access(const Variable *parameters, const Statement *statement) {
    const Expression *target = statement->target;
    const char *name = target && is_number(target->type) ? sampled_name(target, parameters) : NULL;
    if (name)
        cannot_derive(statement->origin, "derive writes to %s, which is not marked DERIVED", name);
    int uses_as_whole = 0;
    EACH (Expression, node, all_nodes(statement->target, statement->value))
        uses_as_whole += is_variable(node, parameters) - !!field_at(node, parameters);
    if (uses_as_whole)
        cannot_derive(statement->origin,
                      "derive copies %s or its whole struct; name the fields instead",
                      parameters->name);
}

void localize_derived_fields(Variable *parameters, Block *block) {
    const Type *type = parameters->type->element;
    EACH (Statement, statement, all_statements(*block))
        check_access(parameters, statement);

    Fields fields = {parameters, allocate(type->members.count, sizeof(Variable *))};
    Block localized = {0};
    for (size_t i = 0; i < type->members.count; i++) {
        const Member *member = &type->members.items[i];
        if (!has_fields(member, true))
            continue;
        Expression *copy = declare(&localized, member->name, member->type);
        if (has_fields(member, false))
            assign(&localized, copy, OP_NONE, member_of(dereference(use(parameters)), member));
        else
            emit(&localized, (Statement){STATEMENT_CLEAR, .target = copy});
        Variable *adjoint = new_variable(FORMAT("grad->%s", member->name), member->type);
        adjoint->qualifiers.memory = IN_SHARED;
        adjoint->is_accumulator = true;
        fields.copies[i] = copy->variable;
        activity_of(copy->variable)->adjoint = adjoint;
        activity_of(copy->variable)->field = activity_of(adjoint)->field = member;
    }
    EACH (Statement, statement, statements_in(localized))
        statement->role = ROLE_SETUP;
    rewrite_block(*block, use_copy, &fields);
    emit_all(&localized, *block);
    *block = localized;
    find_activity(*block);
}

// A pointer to the copy would be private, and one to the field is not.
static bool is_only_subscripted(const Variable *copy, Block block) {
    int uses = 0;
    EACH (Expression, node, every_node(block)) {
        TRY(node->kind != EXPRESSION_ADDRESS || !set_has(roots_of(node->operands[0]), copy));
        uses += is_variable(node, copy);
        uses -= node->kind == EXPRESSION_INDEX && is_number(node->type) &&
                set_has(roots_of(node), copy);
    }
    EACH (Variable, pointer, members_of(block_uses(block)))
        TRY(!set_has(flow_of(pointer)->targets, copy));
    return uses == 0;
}

bool read_finished_fields(Variable *parameters, Block whole, Block backward) {
    enum { LONG_BYTES = 256 }; // a shorter copy stays in registers, and costs nothing
    Set written = block_writes(backward), read = block_reads(backward);
    bool has_changed = false;
    EACH (Variable, copy, members_of(block_declarations(whole))) {
        const Member *member = activity_of(copy)->field;
        if (!member || copy->type->bytes < LONG_BYTES || !set_has(read, copy) ||
            set_has(written, copy) || !is_only_subscripted(copy, backward))
            continue;
        replace_all(backward, use(copy), member_of(dereference(use(parameters)), member));
        has_changed = true;
    }
    return has_changed;
}
