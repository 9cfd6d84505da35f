// derive writes into the parameters, but its gradient sees them as const and finished.
#include <string.h>

#include "model/gradient/activity.h"

typedef struct {
    const Variable *parameters; // the pointer p
    Variable **copies;          // for each member of Params, or NULL
} Fields;

static bool is_field(const Expression *node, const Variable *parameters) {
    return node->member && node->operands[0]->kind == EXPRESSION_DEREFERENCE &&
           is_variable(node->operands[0]->operands[0], parameters);
}

static Expression *use_copy(Expression *node, void *context) {
    const Fields *fields = context;
    if (!is_field(node, fields->parameters))
        return node;
    Variable *copy = fields->copies[node->member - node->operands[0]->type->members.items];
    return copy ? use(copy) : node;
}

// Counts the numeric fields within a member of Params that are derived, or that are sampled.
static size_t count_fields(const Layout *layout, const char *member, bool derived) {
    size_t count = 0, length = strlen(member);
    for (size_t i = 0; i < layout->fields.count; i++) {
        const Field *field = &layout->fields.items[i];
        count += field->marks.derived == derived && strncmp(field->access, member, length) == 0 &&
                 strchr("[.", field->access[length]);
    }
    return count;
}

// The name that the layout gives to a place within the parameters, or NULL.
static const char *field_name(const Expression *place, const Variable *parameters) {
    if (is_field(place, parameters))
        return place->text;
    if (place->kind != EXPRESSION_INDEX && place->kind != EXPRESSION_MEMBER)
        return NULL;
    const char *outer = field_name(place->operands[0], parameters);
    return outer && place->member ? joined(joined(outer, "_"), place->text) : outer;
}

static void check_access(const Layout *layout, const Variable *parameters,
                         const Statement *statement) {
    const char *name = statement->target ? field_name(statement->target, parameters) : NULL;
    const Field *field = name ? layout_field(layout, name) : NULL;
    if (field && !field->marks.derived)
        give_up(statement->origin, "derive writes to %s, which is not marked DERIVED", name);
    int uses_as_whole = 0;
    EACH (Expression, node, all_nodes(statement->target, statement->value))
        uses_as_whole += is_variable(node, parameters) - is_field(node, parameters);
    if (uses_as_whole)
        give_up(statement->origin, "derive copies %s or its whole struct; name the fields instead",
                parameters->name);
}

void localize_derived_fields(const Model *model, Variable *parameters, Block *block) {
    const Layout *layout = model_struct(model, "Params");
    const Type *type = parameters->type->element;
    EACH (Statement, statement, all_statements(*block))
        check_access(layout, parameters, statement);

    Fields fields = {parameters, allocate(type->members.count, sizeof(Variable *))};
    Block localized = {0};
    for (size_t i = 0; i < type->members.count; i++) {
        const Member *member = &type->members.items[i];
        if (!count_fields(layout, member->name, true))
            continue;
        Expression *copy = declare(&localized, member->name, member->type);
        if (count_fields(layout, member->name, false))
            assign(&localized, copy, "=", member_of(dereference(use(parameters)), member));
        else
            emit(&localized, (Statement){STATEMENT_CLEAR, .target = copy});
        Variable *adjoint = new_variable(joined("grad->", member->name), member->type);
        adjoint->space = "shared ";
        adjoint->is_accumulator = true;
        fields.copies[i] = copy->variable;
        copy->variable->adjoint = adjoint;
    }
    EACH (Statement, statement, statements_in(localized))
        statement->is_setup = true;
    rewrite_block(*block, use_copy, &fields);
    emit_all(&localized, *block);
    *block = localized;
    find_activity(*block);
}
