// The types of fat pointers, and the parts of any expression that gives a pointer.
#include "lang/constants.h"
#include "passes/bounds/rewriter.h"

// Its pointer is not const, so that one type serves every pointer to that memory.
static const Type *fat_type(Rewriter *rewriter, const Type *pointer) {
    const Type *start = pointer_to(stored_type(rewriter, pointer->element),
                                   (Qualifiers){.memory = pointer->target.memory});
    EACH_ITEM (const Type, known, rewriter->fat_types)
        if (same_type(known->members.items[0].type, start) &&
            known->members.items[0].type->target.memory == start->target.memory)
            return known;
    Type *fat = new_struct(TYPE_STRUCT, FORMAT("simrun_fat_%zu", rewriter->fat_types.count));
    add_member(fat, (Member){"start", .type = start});
    add_member(fat, (Member){"at", .type = &long_type});
    add_member(fat, (Member){"length", .type = &long_type});
    measure_type(fat);
    fat->is_fat_pointer = true;
    PUSH(&rewriter->fat_types, fat);
    PUSH(&rewriter->tree->structs, fat);
    return fat;
}

static bool is_authors(const Rewriter *rewriter, const Type *structure) {
    EACH_ITEM (const Type, own, rewriter->subject->unit->parsed.tree.structs)
        if (own == structure)
            return true;
    return false;
}

static const Type *stored_struct(Rewriter *rewriter, const Type *original) {
    Type *copy = map_find(rewriter->copies, original);
    if (copy)
        return copy;
    copy = new_struct(original->kind, FORMAT("simrun_with_fat_%zu", map_count(rewriter->copies)));
    copy->original = original;
    map_set(&rewriter->copies, original, copy);
    for (size_t i = 0; i < original->members.count; i++) {
        Member member = original->members.items[i];
        member.type = stored_type(rewriter, member.type);
        add_member(copy, member);
    }
    measure_type(copy);
    PUSH(&rewriter->tree->structs, copy);
    return copy;
}

const Type *stored_type(Rewriter *rewriter, const Type *type) {
    if (!rewriter->is_memory_fat || !holds(type, TYPE_POINTER))
        return type;
    if (type->kind == TYPE_POINTER)
        return fat_type(rewriter, type);
    if (type->kind == TYPE_ARRAY)
        return array_of(stored_type(rewriter, type->element), type->length);
    return is_authors(rewriter, type) ? stored_struct(rewriter, type) : type;
}

// `holder` is a variable, or the function whose result it is; NULL keeps a pointer thin.
const Type *held_type(Rewriter *rewriter, const void *holder, const Type *type) {
    if (type->kind != TYPE_POINTER)
        return stored_type(rewriter, type);
    return holder && (rewriter->is_all_fat || map_find(rewriter->fat, holder))
               ? fat_type(rewriter, type)
               : pointer_to(stored_type(rewriter, type->element), type->target);
}

Expression *temporary(Rewriter *rewriter, Expression *value, Block *first) {
    Expression *kept = declare(rewriter->temporaries, "kept", value_type(value));
    emit(first, (Statement){STATEMENT_EVALUATE, .value = assignment(kept, OP_NONE, value)});
    kept->variable->is_assigned = true;
    return kept;
}

Expression *settled(Rewriter *rewriter, Expression *value, Block *first) {
    bool is_cheap = !has_effects(value);
    EACH (Expression, node, all_nodes(value, NULL))
        is_cheap &= !node->callee;
    return is_cheap ? value : temporary(rewriter, value, first);
}

static Expression *part(Expression *fat, size_t k) {
    return member_of(fat, &fat->type->members.items[k]);
}

static Parts opened(Expression *fat) {
    return (Parts){part(fat, 0), part(fat, 1), part(fat, 2)};
}

static Parts single(Rewriter *rewriter, Expression *pointer, size_t length, Block *first) {
    bool lasts = pointer->kind != EXPRESSION_LITERAL && !has_effects(pointer);
    return (Parts){lasts ? pointer : temporary(rewriter, pointer, first), integer(0),
                   integer((double)length)};
}

Expression *joined_parts(const Type *fat, Parts parts) {
    Expression *list = new_expression(EXPRESSION_LIST, &void_type, 3,
                                      (Expression *[]){parts.start, parts.at, parts.length});
    return new_expression(EXPRESSION_LITERAL, fat, 1, &list);
}

Expression *thin_pointer(Parts parts) {
    return is_literal(parts.at, 0) ? parts.start : binary(parts.start, OP_ADD, parts.at);
}

static Parts null_parts(Rewriter *rewriter) {
    rewriter->needs_another_round |= !rewriter->has_null;
    rewriter->has_null = true;
    return (Parts){integer(0), integer(0), integer(0)};
}

Expression *null_list(Rewriter *rewriter) {
    return joined_parts(&void_type, null_parts(rewriter))->operands[0];
}

// An initialiser leaves the pointers in memory null where it names none.
bool may_be_null(const Rewriter *rewriter, Parts parts) {
    return (rewriter->has_null || rewriter->is_memory_fat) && !rewriter->meets_lanes &&
           parts.length->kind != EXPRESSION_NUMBER;
}

void return_if(const Rewriter *rewriter, Expression *condition, Block *first) {
    const Type *type = rewriter->function->result;
    Expression *zero = integer(0);
    if (is_aggregate(type)) {
        Expression *list = new_expression(EXPRESSION_LIST, &void_type, 1, &zero);
        zero = new_expression(EXPRESSION_LITERAL, type, 1, &list);
    }
    Statement *branch = emit(first, (Statement){STATEMENT_IF, .value = condition});
    emit(&branch->body, (Statement){STATEMENT_RETURN, .value = type == &void_type ? NULL : zero});
}

static Expression *as_long(Expression *value) {
    return same_type(value->type, &long_type) ? value : cast(&long_type, value);
}

static Parts moved(Rewriter *rewriter, Parts parts, Operator op, const Expression *index,
                   Block *first) {
    Expression *by = as_long(settled(rewriter, rewrite_value(rewriter, index), first));
    parts.at = is_literal(parts.at, 0) && op == OP_ADD ? by : binary(parts.at, op, by);
    return parts;
}

static Expression *scaled(Expression *count, size_t factor) {
    if (count->kind == EXPRESSION_NUMBER)
        return integer(count->value.real * (double)factor);
    return factor == 1 ? count : binary(as_long(count), OP_MULTIPLY, integer((double)factor));
}

// Elements of `ratio` old ones, laid so that one starts where the pointer stands.
static Parts grouped(Parts parts, const Type *pointer, size_t ratio) {
    Expression *size = integer((double)ratio);
    Expression *skipped =
        binary(binary(binary(parts.at, OP_REMAINDER, size), OP_ADD, size), OP_REMAINDER, size);
    return (Parts){cast(pointer, binary(parts.start, OP_ADD, skipped)),
                   binary(binary(parts.at, OP_SUBTRACT, skipped), OP_DIVIDE, size),
                   binary(binary(parts.length, OP_SUBTRACT, skipped), OP_DIVIDE, size)};
}

// The same array, seen as elements of another type. Where the sizes do not divide, only what lies
// ahead of the pointer is kept.
static Parts retyped(Parts parts, const Type *wanted) {
    const Type *old = parts.start->type->element;
    Qualifiers target = target_qualifiers(parts.start);
    for (; old->kind == TYPE_ARRAY && !same_type(old, wanted); old = old->element)
        parts = (Parts){element(parts.start, integer(0)), scaled(parts.at, old->length),
                        scaled(parts.length, old->length)};
    if (same_type(old, wanted))
        return parts;
    const Type *pointer = pointer_to(wanted, target);
    if (wanted->bytes && old->bytes % wanted->bytes == 0)
        return (Parts){cast(pointer, parts.start), scaled(parts.at, old->bytes / wanted->bytes),
                       scaled(parts.length, old->bytes / wanted->bytes)};
    if (old->bytes && wanted->bytes && wanted->bytes % old->bytes == 0)
        return grouped(parts, pointer, wanted->bytes / old->bytes);
    Expression *is_inside =
        binary(cast(&size_type, parts.at), OP_LESS, cast(&size_type, parts.length));
    Expression *ahead = binary(scaled(binary(parts.length, OP_SUBTRACT, parts.at), old->bytes),
                               OP_DIVIDE, integer(fmax((double)wanted->bytes, 1)));
    return (Parts){
        cast(pointer, binary(parts.start, OP_ADD, conditional(is_inside, parts.at, integer(0)))),
        integer(0), conditional(is_inside, ahead, integer(0))};
}

Parts parts_as(Rewriter *rewriter, const Expression *pointer, const Type *element, Block *first) {
    if (is_null(pointer))
        return null_parts(rewriter);
    return retyped(parts_of(rewriter, pointer, first), element);
}

// The parts of the pointer to a place, as address_value has it.
static Parts address_parts(Rewriter *rewriter, const Expression *place, Block *first) {
    if (place->kind != EXPRESSION_INDEX && place->kind != EXPRESSION_DEREFERENCE) {
        Expression *whole = rewrite_place(rewriter, place);
        return single(rewriter, address_of(whole), 1, first);
    }
    const Expression *base = place->operands[0];
    bool is_row = base->kind == EXPRESSION_INDEX || base->kind == EXPRESSION_DEREFERENCE;
    Parts parts =
        base->type->kind == TYPE_ARRAY && is_row
            ? retyped(address_parts(rewriter, base, first), stored_type(rewriter, place->type))
            : parts_of(rewriter, base, first);
    return place->count == 2 ? moved(rewriter, parts, OP_ADD, place->operands[1], first) : parts;
}

static Parts array_parts(Rewriter *rewriter, const Expression *array, Block *first) {
    if (is_first_row(array))
        return retyped(parts_of(rewriter, array->operands[0], first),
                       stored_type(rewriter, array->type->element));
    return single(rewriter, rewrite_place(rewriter, array), array->type->length, first);
}

// `stored` is the rewritten form of a variable, of a pointer in memory or of a call.
static Parts stored_parts(Rewriter *rewriter, const Expression *original, Expression *stored,
                          Block *first) {
    if (stored->type->is_fat_pointer)
        return opened(settled(rewriter, stored, first));
    const Variable *variable = original->variable;
    const void *holder =
        variable && !variable->is_addressed ? (const void *)variable : original->callee;
    bool is_engines = original->member ? !is_authors(rewriter, original->operands[0]->type)
                                       : variable && map_find(rewriter->hooks, variable) &&
                                             !variable->is_assigned && holder;
    if (!is_engines && holder)
        map_set(&rewriter->fat, holder, holder);
    rewriter->is_memory_fat |= !is_engines && !holder;
    rewriter->needs_another_round |= !is_engines;
    return single(rewriter, stored, 1, first);
}

static Parts assigned_parts(Rewriter *rewriter, const Expression *node, Block *first) {
    Expression *target = rewrite_place(rewriter, node->operands[0]);
    if (!target->type->is_fat_pointer)
        return stored_parts(rewriter, node->operands[0], target, first);
    if (has_effects(target))
        target = dereference(temporary(rewriter, address_of(target), first));
    Expression *before =
        node->kind == EXPRESSION_POSTFIX ? temporary(rewriter, target, first) : target;
    Expression *change =
        node->op
            ? assignment(part(target, 1), node->op,
                         node->count == 2 ? rewrite_value(rewriter, node->operands[1]) : integer(1))
            : assignment(target, OP_NONE, rewrite_as(rewriter, node->operands[1], target->type));
    emit(first, (Statement){STATEMENT_EVALUATE, .value = change});
    return opened(before);
}

static Parts chosen_parts(Rewriter *rewriter, const Expression *node, Block *first) {
    const Type *fat = fat_type(rewriter, node->type);
    Expression *chosen = declare(rewriter->temporaries, "chosen", fat), *arms[2];
    chosen->variable->is_assigned = true;
    for (size_t i = 0; i < 2; i++)
        arms[i] = cast(&void_type, assignment(chosen, OP_NONE,
                                              rewrite_as(rewriter, node->operands[1 + i], fat)));
    emit(first, (Statement){STATEMENT_EVALUATE,
                            .value = conditional(rewrite_value(rewriter, node->operands[0]),
                                                 arms[0], arms[1])});
    return opened(chosen);
}

Parts parts_of(Rewriter *rewriter, const Expression *pointer, Block *first) {
    Expression *const *operands = pointer->operands;
    if (pointer->type->kind == TYPE_ARRAY)
        return array_parts(rewriter, pointer, first);
    if (is_null(pointer) || pointer->kind == EXPRESSION_STRING)
        return single(rewriter, rewrite_value(rewriter, pointer),
                      is_null(pointer) ? 0 : strlen(string_value(pointer)) + 1, first);
    switch (pointer->kind) {
    case EXPRESSION_ADDRESS:
        return address_parts(rewriter, operands[0], first);
    case EXPRESSION_BINARY: {
        size_t side = !is_address(operands[0]->type);
        return moved(rewriter, parts_of(rewriter, operands[side], first), pointer->op,
                     operands[1 - side], first);
    }
    case EXPRESSION_CAST:
        return parts_as(rewriter, operands[0], stored_type(rewriter, pointer->type->element),
                        first);
    case EXPRESSION_CONDITIONAL:
        return chosen_parts(rewriter, pointer, first);
    case EXPRESSION_ASSIGNMENT:
    case EXPRESSION_POSTFIX:
        return assigned_parts(rewriter, pointer, first);
    case EXPRESSION_SEQUENCE:
        emit_all(first, rewrite_statements(rewriter, pointer->statements));
        return parts_of(rewriter, operands[0], first);
    case EXPRESSION_CALL:
        return stored_parts(rewriter, pointer, rewrite_call(rewriter, pointer), first);
    default:
        return stored_parts(rewriter, pointer, rewrite_place(rewriter, pointer), first);
    }
}
