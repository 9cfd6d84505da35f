// A fat pointer is a struct of a pointer, an offset and a length: see bounds/rewriter.h. In lowered
// code each of the three gets a variable of its own, also within arrays and behind pointers.
#include "passes/lower.h"

enum { PARTS = 3 };

static bool has_fat(const Type *type) {
    return is_address(type) ? has_fat(type->element) : type->is_fat_pointer;
}

static const Type *type_part(const Type *type, size_t k) {
    if (type->kind == TYPE_ARRAY)
        return array_of(type_part(type->element, k), type->length);
    return type->kind == TYPE_POINTER ? pointer_to(type_part(type->element, k), type->target)
                                      : type->members.items[k].type;
}

static Variable *variable_part(const Variable *whole, size_t k) {
    static const char pass, *const suffixes[PARTS] = {"", "_at", "_length"};
    Variable **parts = notes_on(&pass, whole, sizeof(Variable *[PARTS]));
    if (!parts[k]) {
        parts[k] =
            new_variable(FORMAT("%s%s", whole->name, suffixes[k]), type_part(whole->type, k));
        parts[k]->is_set_once = whole->is_set_once;
    }
    return parts[k];
}

// One within a struct of the author's, or within a table, stays whole.
static bool stays_whole(const Expression *node) {
    if (node->variable || node->member)
        return node->member || node->variable->is_table;
    return node->count && stays_whole(node->operands[!has_fat(node->operands[0]->type)]);
}

static Expression *part_of(Expression *node, size_t k) {
    if (!has_fat(node->type))
        return node;
    if (stays_whole(node) && !node->type->is_fat_pointer)
        cannot_derive(node->origin, "this points at a pointer within a struct or a table");
    if (stays_whole(node))
        return member_of(node, &node->type->members.items[k]);
    if (node->variable)
        return use(variable_part(node->variable, k));
    Expression *part = copy_node(node);
    part->type = type_part(node->type, k);
    for (size_t i = 0; i < part->count; i++)
        part->operands[i] = part_of(part->operands[i], k);
    return part;
}

// From the outside in, since the pointer of one fat pointer may lead to another.
static Expression *with_parts(const Expression *node) {
    if (!node)
        return NULL;
    Expression *whole = node->operands[0];
    if (node->member && whole->type->is_fat_pointer) {
        Expression *inner = with_parts(whole);
        return part_of(inner, (size_t)(node->member - whole->type->members.items));
    }
    Expression *copy = copy_node(node);
    for (size_t i = 0; i < copy->count; i++)
        copy->operands[i] = with_parts(copy->operands[i]);
    return copy;
}

static void split_statement(Statement whole, Block *out) {
    const Type *type = whole.variable ? whole.variable->type
                       : whole.target ? whole.target->type
                                      : NULL;
    whole.target = with_parts(whole.target);
    whole.value = with_parts(whole.value);
    if (!type || !has_fat(type)) {
        emit(out, whole);
        return;
    }
    for (size_t k = 0; k < PARTS; k++) {
        Statement part = whole;
        part.variable = whole.variable ? variable_part(whole.variable, k) : NULL;
        part.target = whole.target ? part_of(whole.target, k) : NULL;
        part.value = whole.value ? part_of(whole.value, k) : NULL;
        split_statement(part, out);
    }
}

void split_fat_pointers(Block *block) {
    Block out = {0};
    EACH_ITEM (Statement, statement, *block) {
        split_fat_pointers(&statement->body);
        split_fat_pointers(&statement->otherwise);
        split_statement(*statement, &out);
    }
    *block = out;
}
