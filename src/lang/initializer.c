// Which part of a variable each value of its initialiser goes to.
#include "base/numbers.h"
#include "lang/constants.h"

// The values of one list that are yet to be placed.
typedef struct {
    Expression **next;
    Initials *initials;
} Cursor;

static size_t part_count(const Type *type) {
    if (type->kind == TYPE_ARRAY)
        return type->bytes ? max_size(type->length, 1) : SIZE_MAX;
    return type->members.count + !is_aggregate(type);
}

static Expression *part_of(Expression *whole, size_t index) {
    if (whole->type->kind == TYPE_ARRAY)
        return element(whole, integer((double)index));
    return is_aggregate(whole->type) ? member_of(whole, &whole->type->members.items[index]) : whole;
}

static size_t designated_part(const Type *type, const Expression *designator) {
    const Member *member = type->kind == TYPE_ARRAY ? NULL : find_member(type, designator->text);
    double index = member ? (double)(member - type->members.items) : -1;
    if (type->kind == TYPE_ARRAY && designator->count == 2)
        index = whole_constant(designator->operands[1]);
    if (index < 0 || index > INT32_MAX || index >= (double)part_count(type))
        give_up(designator->origin, "this names no part of what is being initialised");
    return (size_t)index;
}

static void place_value(Cursor *cursor, Expression *target, Expression **value);

// Fills the parts from `first` on, up to the next designator. A union takes only one value.
static size_t fill_parts(Cursor *cursor, Expression *whole, size_t first) {
    size_t end = whole->type->kind == TYPE_UNION ? 1 : part_count(whole->type);
    while (first < end && *cursor->next && (*cursor->next)->kind != EXPRESSION_DESIGNATED)
        place_value(cursor, part_of(whole, first++), cursor->next++);
    return first;
}

// Places a designated value and those that follow it. Returns the part of `whole` after the last.
static size_t fill_designated(Cursor *cursor, Expression *whole, Expression *designator) {
    size_t index = designated_part(whole->type, designator);
    if (designator->operands[0]->kind == EXPRESSION_DESIGNATED)
        fill_designated(cursor, part_of(whole, index), designator->operands[0]);
    else
        place_value(cursor, part_of(whole, index), designator->operands);
    return fill_parts(cursor, whole, index + 1);
}

static size_t fill_from_list(Initials *initials, Expression *whole, Expression *list) {
    Cursor cursor = {list->operands, initials};
    size_t reached = fill_parts(&cursor, whole, 0);
    while (*cursor.next) {
        Expression *next = *cursor.next++; // compilers pass over values that have no room
        if (next->kind == EXPRESSION_DESIGNATED)
            reached = max_size(reached, fill_designated(&cursor, whole, next));
    }
    return reached;
}

// Where braces are left out, the value starts the target's parts, and later values go on there.
static void place_value(Cursor *cursor, Expression *target, Expression **value) {
    const Type *type = target->type;
    if ((*value)->kind == EXPRESSION_LIST) {
        fill_from_list(cursor->initials, target, *value);
    } else if (!is_aggregate(type) || type->is_fat_pointer || !part_count(type) ||
               (type->kind == TYPE_ARRAY
                    ? (*value)->kind == EXPRESSION_STRING && type->element->bytes == 1
                    : same_type(type->original ? type->original : type, (*value)->type))) {
        PUSH(&cursor->initials->items, ((Initial){target, value}));
    } else {
        place_value(cursor, part_of(target, 0), value);
        fill_parts(cursor, target, 1);
    }
}

Initials initials_of(Expression *whole, Expression **initializer) {
    Initials initials = {0};
    if ((*initializer)->kind == EXPRESSION_LIST)
        initials.reached = fill_from_list(&initials, whole, *initializer);
    else
        PUSH(&initials.items, ((Initial){whole, initializer}));
    if ((*initializer)->kind == EXPRESSION_STRING)
        initials.reached = strlen(string_value(*initializer)) + 1;
    return initials;
}
