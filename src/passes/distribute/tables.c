// Neighbouring work-items take neighbouring observations, so their loads of X[i][k] join only if
// they read a transposed copy.
#include "passes/distribute/hook.h"
#include "passes/widen/widen.h"

typedef struct {
    Variation rows; // for row_field
    Type *tile;
    size_t observations;
} Transposer;

static Expression *without_row(Expression *place, Expression *columns) {
    return place->operands[0]->kind == EXPRESSION_INDEX
               ? element(without_row(place->operands[0], columns), place->operands[1])
               : columns;
}

// Only reals are moved, so that the copy has no padding. An address must stay in the data.
static Expression *transposed(Transposer *transposer, Expression *node, bool may_move) {
    const Member *field = may_move ? row_field(&transposer->rows, node) : NULL;
    if (!field || !same_type(node->type, real_type()) || !field->type->element->length) {
        node = copy_node(node);
        for (size_t i = 0; i < node->count; i++)
            node->operands[i] =
                transposed(transposer, node->operands[i], node->kind != EXPRESSION_ADDRESS);
        return node;
    }
    Type *tile = transposer->tile;
    if (!find_member(tile, field->name))
        add_member(tile, (Member){field->name, .type = with_lanes_last(field->type->element,
                                                                       transposer->observations)});
    Expression *copy = member_of(constant("SIMRUN_TABLES", tile), find_member(tile, field->name));
    return element(without_row(node, copy), use(transposer->rows.term->i));
}

const Type *transpose_tables(const Subject *subject, Derivative *likelihood, Strips *tables) {
    Transposer transposer = {
        {.term = likelihood}, new_struct(TYPE_STRUCT, "simrun_tile"), subject->observations};
    EACH (Statement, statement, all_statements(likelihood->body))
        if (statement->value && subject->observations > 1)
            statement->value = transposed(&transposer, statement->value, true);
    const Type *tile = transposer.tile;
    *tables =
        (Strips){subject->observations, subject->observations, .count = tile->members.count > 0};
    for (size_t i = 0; i < tile->members.count; i++)
        REQUIRE(LIST_PUSH(subject->unit->arena, &tables->columns,
                          find_member(subject->data, tile->members.items[i].name),
                          workspace_error()));
    return tile;
}
