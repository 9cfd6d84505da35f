#include "passes/tangent/locations.h"

#include <math.h>

#include "base/spelling.h"
#include "lang/constants.h"

static void shape(Location *location, const Type *type) {
    location->type = type = innermost_type(type);
    location->members = allocate(type->members.count + 1, sizeof(Location));
    for (size_t i = 0; i < type->members.count; i++)
        shape(&location->members[i], type->members.items[i].type);
}

Location *new_location(const Type *type) {
    Location *location = allocate(1, sizeof *location);
    shape(location, type);
    return location;
}

Location *location_of(const Variable *variable) {
    static const char pass;
    Location *location = notes_on(&pass, variable, sizeof *location);
    if (!location->type)
        shape(location, variable->type);
    return location;
}

Location *location_within(Location *whole, size_t offset) {
    const Type *type = whole->type;
    for (size_t i = type->members.count; i-- > 0;)
        if (type->members.items[i].offset <= offset % type->bytes)
            return location_within(&whole->members[i],
                                   offset % type->bytes - type->members.items[i].offset);
    return whole;
}

bool add_location(LocationList *list, Location *location) {
    EACH_ITEM (Location, known, *list)
        TRY(known != location);
    PUSH(list, location);
    return true;
}

static void add_locations(LocationList *list, LocationList more) {
    EACH_ITEM (Location, location, more)
        add_location(list, location);
}

static LocationList locations_as(const Expression *place) {
    LocationList found = {0};
    if (place->variable) {
        PUSH(&found, location_of(place->variable));
    } else if (place->kind == EXPRESSION_MEMBER) {
        size_t index = (size_t)(place->member - place->operands[0]->type->members.items);
        LocationList wholes = locations_at(place->operands[0]);
        EACH_ITEM (Location, whole, wholes)
            PUSH(&found, &whole->members[index]);
    } else if (is_place(place)) {
        found = locations_behind(place->operands[0]);
    } else {
        give_up(place->origin, "simrun cannot follow these components of a vector");
    }
    return found;
}

LocationList locations_at(const Expression *place) {
    LocationList found = locations_as(place);
    EACH_ITEM (Location, location, found)
        if (!same_type(location->type, innermost_type(place->type)))
            give_up(place->origin, "memory is read as another type");
    return found;
}

LocationList locations_behind(const Expression *pointer) {
    if (pointer->type->kind == TYPE_ARRAY && is_place(pointer))
        return locations_at(pointer);
    if (pointer->kind == EXPRESSION_ADDRESS)
        return locations_at(pointer->operands[0]);
    LocationList found = {0};
    if (is_place(pointer)) {
        LocationList holders = locations_at(pointer);
        EACH_ITEM (Location, holder, holders)
            add_locations(&found, holder->pointees);
        return found;
    }
    EACH (Expression, operand, pointer->operands)
        if (is_address(operand->type))
            add_locations(&found, locations_behind(operand));
    return found;
}

static void add_leaves(LocationList *leaves, Location *location, bool is_deep) {
    for (size_t i = 0; i < location->type->members.count; i++)
        add_leaves(leaves, &location->members[i], is_deep);
    if (!location->type->members.count && add_location(leaves, location) && is_deep)
        EACH_ITEM (Location, pointee, location->pointees)
            add_leaves(leaves, pointee, true);
}

LocationList leaves_of(LocationList wholes, bool is_deep) {
    LocationList leaves = {0};
    EACH_ITEM (Location, whole, wholes)
        add_leaves(&leaves, whole, is_deep);
    return leaves;
}

double converted_value(double value, const Type *type) {
    if (isnan(value) || !is_number(type))
        return NAN;
    if (type->kind == TYPE_REAL)
        return type->bytes == sizeof(float) ? (float)value : value;
    if (type == &bool_type)
        return value != 0;
    bool is_kept = value == trunc(value) && value >= type->range.low && value <= type->range.high;
    return is_kept && fabs(value) < 0x1p53 ? value : NAN;
}

static double value_at(const Expression *place) {
    LocationList locations = locations_at(place);
    return locations.count == 1 && locations.items[0]->is_set ? locations.items[0]->value : NAN;
}

static double known_logic(const Expression *logic) {
    double left = converted_value(known_value(logic->operands[0]), &bool_type);
    double right = converted_value(known_value(logic->operands[1]), &bool_type);
    double decisive = logic->op == OP_OR;
    return left == decisive || right == decisive ? decisive : left == right ? left : NAN;
}

static double known_comparison(const Expression *comparison) {
    Expression *const *sides = comparison->operands;
    if (!is_number(sides[0]->type) || !is_number(sides[1]->type))
        return NAN;
    const Type *type = common_type(sides[0]->type, sides[1]->type);
    double left = converted_value(known_value(sides[0]), type);
    double right = converted_value(known_value(sides[1]), type);
    unsigned holding = left < right   ? OP_LESS | OP_LESS_EQUAL | OP_NOT_EQUAL
                       : left > right ? OP_GREATER | OP_GREATER_EQUAL | OP_NOT_EQUAL
                                      : OP_EQUAL | OP_LESS_EQUAL | OP_GREATER_EQUAL;
    return isnan(left) || isnan(right) ? NAN : (comparison->op & holding) != 0;
}

// Arithmetic is left unknown, since the device may round it otherwise.
static double unconverted_value(const Expression *node) {
    if (node->kind == EXPRESSION_CONSTANT && word_among(node->text, "true false"))
        return node->text[0] == 't';
    if (node->kind <= EXPRESSION_CONSTANT)
        return constant_value(node);
    if (is_place(node))
        return value_at(node);
    if (node->kind == EXPRESSION_CAST)
        return known_value(node->operands[0]);
    if (is_operator(node, OP_NEGATE))
        return -known_value(node->operands[0]);
    if (is_operator(node, OP_NOT))
        return 1 - converted_value(known_value(node->operands[0]), &bool_type);
    if (is_operator(node, OP_LOGICAL))
        return known_logic(node);
    return is_operator(node, OP_COMPARISON) ? known_comparison(node) : NAN;
}

double known_value(const Expression *expression) {
    return is_number(expression->type)
               ? converted_value(unconverted_value(expression), expression->type)
               : NAN;
}
