// What the operators and calls take. The device's compiler judges what is left, such as the lengths
// of arrays behind pointers.
#include <stdlib.h>

#include "lang/library.h"
#include "lang/parser.h"

static bool is_arithmetic(const Type *type) {
    return is_number(type) || type->kind == TYPE_VECTOR || type->kind == TYPE_UNTYPED;
}

static const char *described(const Type *type) {
    if (is_address(type))
        return type->kind == TYPE_ARRAY ? "an array" : "a pointer";
    if (type->kind == TYPE_FUNCTION)
        return "a function";
    if (type->kind == TYPE_VOID)
        return "no value";
    return is_record(type) ? "a struct" : type->kind == TYPE_VECTOR ? "a vector" : "a number";
}

// Lengths are not yet known, and compilers forgive a difference of sign.
static bool may_point_alike(const Type *a, const Type *b) {
    if (is_address(a) && a->kind == b->kind)
        return may_point_alike(a->element, b->element);
    return same_type(a, b) ||
           (a->kind == TYPE_INTEGER && b->kind == a->kind && a->bytes == b->bytes);
}

// Which memory `shared` is depends on the build.
static bool may_be_alike(Memory a, Memory b) {
    return a == b || (a == IN_SHARED ? b != IN_CONSTANT : b == IN_SHARED && a != IN_CONSTANT);
}

// Why the value cannot be converted without a cast, or NULL.
static const char *obstacle(const Expression *value, const Type *type) {
    const Type *given = value->type;
    if (type->kind == TYPE_POINTER && is_address(given) && !is_null(value)) {
        if (!may_be_alike(target_qualifiers(value).memory, type->target.memory))
            return "this changes the address space of a pointer. Declare a pointer into Data as "
                   "`global const`, and one into the hook's other structs as `shared`; or pass a "
                   "copy";
        bool fits = type->element == &void_type || given->element == &void_type ||
                    may_point_alike(given->element, type->element);
        return fits ? NULL
                    : "incompatible pointer types: this points at another type than is wanted";
    }
    bool fits = is_arithmetic(type) ? is_number(given) || given->kind == TYPE_UNTYPED ||
                                          (type == &bool_type && is_address(given))
                                    : type->kind == TYPE_POINTER && is_null(value);
    if (fits || (type->kind != TYPE_ARRAY && same_type(given, type)))
        return NULL;
    if (type->kind == TYPE_ARRAY)
        return "an array takes its first values from a list in braces";
    return FORMAT("this is %s, where %s%s is wanted%s", described(given), described(type),
                  given->kind == type->kind ? " of another type" : "",
                  given->kind == TYPE_ARRAY ? "; give it a subscript" : "");
}

void check_conversion(const Expression *value, const Type *type) {
    const char *reason = obstacle(value, type);
    if (reason)
        give_up(value->origin, "%s", reason);
}

Expression *check_condition(Expression *condition) {
    check_conversion(condition, &bool_type);
    return condition;
}

Expression *check_changeable(Expression *place) {
    const Expression *whole = place;
    while (whole->kind == EXPRESSION_MEMBER || whole->kind == EXPRESSION_SWIZZLE)
        whole = whole->operands[0];
    if (place->constant && place->constant->kind == CONSTANT_SIZE)
        give_up(place->origin, "'%s' is not declared, so it is a size and cannot change",
                place->text);
    if (!is_place(whole) || place->type->kind == TYPE_ARRAY)
        give_up(place->origin, "this cannot be assigned to%s",
                is_place(whole) ? "; loop over the array's elements" : "");
    if (qualifiers_of(place).is_const || qualifiers_of(place).memory == IN_CONSTANT)
        give_up(place->origin, "this is const here, so it cannot be changed");
    if (whole->variable)
        whole->variable->is_assigned = true;
    return place;
}

static _Noreturn void refuse_operand(Operator op, const Type *type, Origin origin) {
    if (op == OP_BIT_XOR && holds(type, TYPE_REAL))
        give_up(origin, "in C, ^ is no power; write pow(x, 2), or x * x");
    if (op == OP_BIT_OR && holds(type, TYPE_REAL))
        give_up(origin, "| works on bits; between arguments write a comma, and for `or` write ||");
    if (op == OP_REMAINDER && holds(type, TYPE_REAL))
        give_up(origin, "%% takes whole numbers; for reals, write fmod(x, y)");
    give_up(origin, "'%s' cannot take %s%s", operator_text(op),
            holds(type, TYPE_REAL) && is_arithmetic(type) ? "a real" : described(type),
            type->kind == TYPE_ARRAY ? "; loop over its elements" : "");
}

static void check_operand(Operator op, const Type *type, Origin origin) {
    bool needs_whole = op & (OP_BITWISE | OP_SHIFT | OP_REMAINDER | OP_COMPLEMENT);
    bool is_truth = op & (OP_LOGICAL | OP_NOT) && is_address(type);
    if (!is_truth && (!is_arithmetic(type) || (needs_whole && holds(type, TYPE_REAL))))
        refuse_operand(op, type, origin);
}

Expression *typed_unary(Operator op, Expression *operand, Origin origin) {
    check_operand(op, operand->type, origin);
    return unary(op, operand);
}

static bool is_pointer_arithmetic(const Expression *left, Operator op, const Expression *right) {
    if (is_address(left->type) && is_address(right->type))
        return op & (OP_COMPARISON | OP_SUBTRACT);
    const Expression *pointer = is_address(left->type) ? left : right;
    const Expression *other = pointer == left ? right : left;
    if (!is_address(pointer->type) || other->type->kind != TYPE_INTEGER)
        return false;
    return op & (OP_EQUAL | OP_NOT_EQUAL) ? is_null(other)
                                          : op == OP_ADD || (op == OP_SUBTRACT && pointer == left);
}

static void check_same_shape(const Type *a, const Type *b, Origin origin) {
    if (a->kind == TYPE_VECTOR && b->kind == TYPE_VECTOR && a->length != b->length)
        give_up(origin, "these vectors have %zu and %zu components", a->length, b->length);
}

Expression *typed_binary(Expression *left, Operator op, Expression *right, Origin origin) {
    if (!is_pointer_arithmetic(left, op, right)) {
        check_operand(op, left->type, origin);
        check_operand(op, right->type, origin);
        check_same_shape(left->type, right->type, origin);
    }
    Expression *node = binary(left, op, right);
    node->origin = origin;
    return node;
}

Expression *typed_conditional(Expression *condition, Expression *yes, Expression *no,
                              Origin origin) {
    if (condition->type->kind != TYPE_VECTOR)
        check_condition(condition);
    Expression *node = conditional(condition, yes, no);
    check_same_shape(condition->type, node->type, origin);
    if (node->type->kind == TYPE_FUNCTION ||
        (condition->type->kind == TYPE_VECTOR && node->type->kind != TYPE_VECTOR))
        give_up(origin, "'?' cannot choose %s here", described(node->type));
    if (yes->type != &void_type && no->type != &void_type) {
        check_conversion(yes, node->type);
        check_conversion(no, node->type);
    } else {
        node->type = &void_type;
    }
    return node;
}

Expression *typed_cast(const Type *type, Expression *operand, Origin origin) {
    const Type *given = operand->type;
    bool is_of_address = (type->kind == TYPE_POINTER || type->kind == TYPE_INTEGER) &&
                         (is_address(given) || given->kind == TYPE_INTEGER);
    if (type->kind == TYPE_POINTER && given->kind == TYPE_INTEGER && !is_null(operand))
        give_up(origin, "a pointer cannot be made from a number, since its array would be unknown");
    if (type->kind == TYPE_POINTER && is_address(given))
        check_conversion(operand, pointer_to(&void_type, type->target));
    else if (type != &void_type && !is_of_address)
        check_conversion(operand, type);
    return cast(type, operand);
}

// The components that a name such as x, yx, s01 or lo chooses, as hexadecimal digits; or NULL.
static const char *swizzle_of(const Type *vector, const char *name) {
    static const char digits[] = "0123456789abcdef";
    size_t half = (vector->length + 1) / 2, count = 0;
    char *chosen = allocate(strlen(name) + half + 1, 1);
    for (; word_among(name, "lo hi even odd") && count < half; count++)
        chosen[count] = digits[name[0] == 'l'   ? count
                               : name[0] == 'h' ? half + count
                                                : 2 * count + (name[0] == 'o')];
    if (count)
        return vector->length == 3 && name[0] != 'l' && name[0] != 'e' ? NULL : chosen;
    bool is_numeric = name[0] == 's' || name[0] == 'S';
    const char *letters = is_numeric ? digits : "xyzw";
    for (name += is_numeric; *name; name++) {
        const char *found = strchr(letters, is_numeric ? *name | ' ' : *name);
        if (!found || (size_t)(found - letters) >= vector->length)
            return NULL;
        chosen[count++] = digits[found - letters];
    }
    return word_among(FORMAT("%zu", count), "1 2 3 4 8 16") ? chosen : NULL;
}

Expression *typed_member(Expression *structure, const Token *name) {
    const Type *type = structure->type;
    if (type->kind == TYPE_UNTYPED)
        return member_of(structure, MAKE(Member, name->text, .type = type));
    if (type->kind == TYPE_POINTER)
        give_up(name->origin, "this is reached through a pointer; write '->' for '.'");
    if (!is_record(type) && type->kind != TYPE_VECTOR)
        give_up(name->origin, "%s has no field '%s'", described(type), name->text);
    const char *chosen = type->kind == TYPE_VECTOR ? swizzle_of(type, name->text) : NULL;
    if (chosen && chosen[1]) {
        Expression *node = new_expression(EXPRESSION_SWIZZLE,
                                          vector_of(type->element, strlen(chosen)), 1, &structure);
        node->text = chosen;
        return node;
    }
    const Member *member =
        chosen ? &type->members.items[strtoul(chosen, NULL, 16)] : find_member(type, name->text);
    if (!member)
        refuse_member(type, name);
    return member_of(structure, member);
}

// Calls

static const char *struct_obstacle(const Expression *argument, const Type *type) {
    if (!is_address(argument->type) || !same_type(argument->type->element, type->element))
        return FORMAT("this must point at a %s", type->element->name);
    Qualifiers target = target_qualifiers(argument);
    return !type->target.is_const && (target.is_const || target.memory == IN_CONSTANT)
               ? "this function writes to a struct that is const: give it a copy"
               : NULL;
}

// The library's macros take an array of one or two axes in any memory, and `void *` for anything.
static const char *argument_obstacle(const Function *callee, const Variable *parameter,
                                     const Expression *argument) {
    const Type *type = parameter->type, *given = argument->type;
    if (type->kind == TYPE_FUNCTION)
        return argument->kind == EXPRESSION_FUNCTION ? NULL : "this must be the name of a function";
    if (callee->is_macro && type->element == &void_type && given->kind != TYPE_FUNCTION)
        return NULL;
    // A macro takes a struct of reals as it does an array.
    if (callee->is_macro && type->kind == TYPE_POINTER && is_record(type->element) &&
        holds(type->element, TYPE_REAL) && !holds(type->element, TYPE_INTEGER))
        return struct_obstacle(argument, type);
    if (!parameter->extent)
        return obstacle(argument, type);
    const Type *row = is_address(given) ? given->element : &void_type;
    if (!same_type(row->kind == TYPE_ARRAY ? row->element : row, type->element))
        return type->element->kind == TYPE_INTEGER
                   ? "this must be an array of int"
                   : "this function takes arrays of real, with one or two dimensions";
    Qualifiers target = target_qualifiers(argument);
    bool is_no_adjoint = argument->variable && is_reserved(argument->variable->name);
    return !type->target.is_const && !is_no_adjoint &&
                   (target.is_const || target.memory == IN_CONSTANT)
               ? "this function writes to an array that is const: give it a copy"
               : NULL;
}

// 0 for the same type, 1 for a promotion and 2 for any other conversion.
static int conversion_rank(const Expression *argument, const Type *type) {
    const Type *given = value_type(argument);
    if (same_type(given, type))
        return given->target.memory == type->target.memory ? 0 : 2;
    bool is_promotion = given->kind == type->kind && given->bytes < type->bytes &&
                        (type->kind == TYPE_REAL || same_type(type, &int_type));
    return is_promotion ? 1 : 2;
}

static bool is_viable(const Function *callee, ExpressionList arguments) {
    TRY(callee->parameters.count == arguments.count);
    for (size_t i = 0; i < arguments.count; i++)
        TRY(!argument_obstacle(callee, callee->parameters.items[i], arguments.items[i]));
    return true;
}

static bool suits_as_well(const Function *a, const Function *b, ExpressionList arguments) {
    for (size_t i = 0; i < arguments.count; i++)
        TRY(conversion_rank(arguments.items[i], a->parameters.items[i]->type) <=
            conversion_rank(arguments.items[i], b->parameters.items[i]->type));
    return true;
}

// If none is viable, one with the right number of parameters explains best why.
static Function *choose_overload(Function *first, ExpressionList arguments, Origin origin) {
    Function *best = NULL, *nearest = first;
    for (Function *each = first; each; each = each->overload) {
        nearest = each->parameters.count == arguments.count ? each : nearest;
        if (is_viable(each, arguments) && (!best || suits_as_well(each, best, arguments)))
            best = each;
    }
    for (Function *each = first; best && each; each = each->overload)
        if (each != best && is_viable(each, arguments) &&
            (!suits_as_well(best, each, arguments) || suits_as_well(each, best, arguments)))
            give_up(origin, "several overloads of %s suit these arguments; cast them", first->name);
    return best ? best : nearest;
}

// The library calls it with values of its parameters' types, or passes on an argument of its own.
static void choose_callback(const Function *callee, const Type *type, ExpressionList arguments,
                            Expression *name) {
    ExpressionList passed = {0};
    for (size_t i = 0; i < type->members.count; i++) {
        const Member *wanted = &type->members.items[i];
        PUSH(&passed, use(new_variable(wanted->name, wanted->type)));
        passed.items[i]->origin = name->origin;
        for (size_t k = 0; k < arguments.count; k++)
            if (strcmp(callee->parameters.items[k]->name, wanted->name) == 0)
                passed.items[i] = arguments.items[k];
    }
    if (name->callee->kind == FUNCTION_BUILTIN)
        return;
    Expression *call = typed_call((Function *)name->callee, passed, name->origin);
    call->origin = name->origin;
    check_conversion(call, type->element);
    name->callee = call->callee;
    ((Function *)name->callee)->is_callback = true;
}

Expression *typed_call(Function *function, ExpressionList arguments, Origin origin) {
    Function *callee = choose_overload(function, arguments, origin);
    size_t wanted = callee->parameters.count;
    if (arguments.count != wanted && arguments.count + 1 == wanted)
        for (size_t i = 0; i < arguments.count; i++)
            if (is_operator(arguments.items[i], OP_BIT_OR))
                refuse_operand(OP_BIT_OR, real_type(), arguments.items[i]->origin);
    if (arguments.count != wanted)
        give_up(origin, "%s takes %zu argument%s, not %zu", callee->name, wanted,
                wanted == 1 ? "" : "s", arguments.count);
    for (size_t i = 0; i < wanted; i++) {
        const Variable *parameter = callee->parameters.items[i];
        const char *reason = argument_obstacle(callee, parameter, arguments.items[i]);
        if (reason)
            give_up(arguments.items[i]->origin, "in argument %zu of %s: %s", i + 1, callee->name,
                    reason);
        if (parameter->type->kind == TYPE_FUNCTION)
            choose_callback(callee, parameter->type, arguments, arguments.items[i]);
    }
    callee->is_called = true;
    return call_of(callee, arguments.count, arguments.items);
}
