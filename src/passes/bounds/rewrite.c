// Expressions, with their checks.
#include "lang/constants.h"
#include "passes/bounds/rewriter.h"
#include "passes/lints/conversions.h"

#define LISTED(...)                                                         \
    (ExpressionList) {                                                      \
        (Expression *[]){__VA_ARGS__},                                      \
            sizeof((Expression *[]){__VA_ARGS__}) / sizeof(Expression *), 0 \
    }

static bool is_unproved(const Rewriter *rewriter, Map map, const Expression *node) {
    return rewriter->unproved->gave_up || map_find(map, node);
}

static Expression *checked_index(Rewriter *rewriter, Expression *index, Expression *length,
                                 Check check) {
    if (is_literal(index, 0) && length->value.real > 0)
        return index;
    bool is_long = index->type->bytes > int_type.bytes || length->type->bytes > int_type.bytes;
    return check_call(rewriter, is_long ? "simrun_long_subscript" : "simrun_subscript",
                      is_long ? &long_type : &int_type, check, LISTED(index, length));
}

static Expression *rewrite_element(Rewriter *rewriter, const Expression *place) {
    const Expression *base = place->operands[0],
                     *written = place->count == 2 ? place->operands[1] : NULL;
    const Abstract *found = map_find(rewriter->unproved->subscripts, place);
    Check check = {CHECK_SUBSCRIPT, base, written,
                   .field = found && found->contents ? found->contents->field : NULL,
                   .origin = written ? written->origin : place->origin};
    bool needs_check = is_unproved(rewriter, rewriter->unproved->subscripts, place);
    Expression *index = written ? rewrite_value(rewriter, written) : integer(0);
    if (base->type->kind != TYPE_POINTER) {
        if (needs_check)
            index = checked_index(rewriter, index, integer((double)base->type->length), check);
        return element(rewrite_place(rewriter, base), index);
    }
    if (!needs_check) {
        Expression *pointer = rewrite_value(rewriter, base);
        return written ? element(pointer, index) : dereference(pointer);
    }
    Block first = {0};
    Parts parts = parts_of(rewriter, base, &first);
    check.kind = CHECK_POINTER;
    index = !written                  ? parts.at
            : is_literal(parts.at, 0) ? index
                                      : binary(parts.at, OP_ADD, cast(&long_type, index));
    index = checked_index(rewriter, index, parts.length, check);
    if (may_be_null(rewriter, parts)) {
        index = temporary(rewriter, index, &first);
        return_if(rewriter, binary(parts.length, OP_EQUAL, integer(0)), &first);
    }
    if (is_literal(index, 0) && !first.count)
        return dereference(parts.start);
    return dereference(sequence(first, address_of(element(parts.start, index))));
}

Expression *rewrite_place(Rewriter *rewriter, const Expression *place) {
    Expression *made;
    if (place->variable) {
        Variable *copy = map_find(rewriter->copies, place->variable);
        made = use(copy ? copy : place->variable);
    } else if (place->member) {
        Expression *whole = rewrite_place(rewriter, place->operands[0]);
        made = member_of(
            whole,
            &whole->type->members.items[place->member - place->operands[0]->type->members.items]);
    } else if (place->kind == EXPRESSION_LITERAL) {
        const Type *type = stored_type(rewriter, place->type);
        Expression *list = rewrite_initializer(rewriter, type, place->operands[0]);
        made = new_expression(EXPRESSION_LITERAL, type, 1, &list);
    } else {
        made = is_place(place) ? rewrite_element(rewriter, place) : rewrite_value(rewriter, place);
    }
    made->origin = place->origin;
    return made;
}

// The address alone, which may lie outside the array.
static Expression *rewrite_address(Rewriter *rewriter, const Expression *place) {
    if (place->kind != EXPRESSION_INDEX && place->kind != EXPRESSION_DEREFERENCE)
        return rewrite_place(rewriter, place);
    const Expression *base = place->operands[0];
    Expression *start = base->type->kind == TYPE_POINTER ? rewrite_value(rewriter, base)
                                                         : rewrite_address(rewriter, base);
    return place->count == 2 ? element(start, rewrite_value(rewriter, place->operands[1]))
                             : dereference(start);
}

Expression *rewrite_as(Rewriter *rewriter, const Expression *value, const Type *type) {
    if (!type->is_fat_pointer)
        return rewrite_value(rewriter, value);
    Block first = {0};
    Parts parts = parts_as(rewriter, value, type->members.items[0].type->element, &first);
    return sequence(first, joined_parts(type, parts));
}

static Expression *copied_lists(const Expression *node) {
    if (node->kind < EXPRESSION_LIST)
        return (Expression *)node;
    Expression *copy = copy_node(node);
    for (size_t i = 0; i < copy->count; i++)
        copy->operands[i] = copied_lists(copy->operands[i]);
    return copy;
}

static Expression *rewrite_leaves(Rewriter *rewriter, Expression *node, Map made) {
    if (node->kind < EXPRESSION_LIST)
        return map_find(made, node) ? map_find(made, node) : integer(0);
    for (size_t i = 0; i < (node->kind == EXPRESSION_LIST ? node->count : 1); i++)
        node->operands[i] = rewrite_leaves(rewriter, node->operands[i], made);
    return node;
}

// A table's fat pointers are lists, since a literal is no constant.
Expression *rewrite_initializer(Rewriter *rewriter, const Type *type,
                                const Expression *initializer) {
    Expression *copy = copied_lists(initializer);
    Initials initials = initials_of(use(new_variable("", type)), &copy);
    Map made = {0};
    for (size_t i = 0; i < initials.items.count; i++) {
        Initial initial = initials.items.items[i];
        Expression *value = rewrite_as(rewriter, *initial.value, initial.place->type);
        bool is_list = value->kind == EXPRESSION_LITERAL && value->type->is_fat_pointer &&
                       (!rewriter->function || initial.place->type == type);
        map_set(&made, *initial.value, is_list ? value->operands[0] : value);
    }
    return rewrite_leaves(rewriter, copy, made);
}

// Calls

// A length, in terms of the arguments, which are now temporaries. `lengths` gets its factors.
static Expression *extent_value(Rewriter *rewriter, const Expression *extent,
                                const Function *callee, Expression **arguments,
                                ExpressionList *lengths, Block *first) {
    if (!extent->variable && !extent->count)
        return integer(extent->value.real);
    if (is_operator(extent, OP_MULTIPLY)) {
        Expression *left =
            extent_value(rewriter, extent->operands[0], callee, arguments, lengths, first);
        return binary(
            left, OP_MULTIPLY,
            extent_value(rewriter, extent->operands[1], callee, arguments, lengths, first));
    }
    const Variable *parameter = extent->member ? extent->operands[0]->variable : extent->variable;
    size_t k = 0;
    while (callee->parameters.items[k] != parameter)
        k++;
    bool is_kept = false;
    EACH_ITEM (Expression, known, *lengths)
        is_kept |= known == arguments[k] || known->operands[0] == arguments[k];
    if (!is_kept)
        arguments[k] = temporary(
            rewriter, extent->member ? arguments[k] : cast(&int_type, arguments[k]), first);
    Expression *length = extent->member ? member_of(arguments[k], extent->member) : arguments[k];
    if (!is_kept)
        PUSH(lengths, length);
    return device_call("simrun_extent", &long_type, 1, &length);
}

static bool needs_room(const Rewriter *rewriter, const Expression *call, size_t i) {
    const Function *callee = call->callee;
    const Type *type =
        callee->parameters.count ? callee->parameters.items[i]->type : call->operands[i]->type;
    if (callee->kind == FUNCTION_AUTHOR    ? !map_find(rewriter->hooks, callee)
        : callee->kind == FUNCTION_BUILTIN ? !callee->extent
                                           : callee->is_macro && type->element == &void_type)
        return false;
    return is_address(type) &&
           is_unproved(rewriter, rewriter->unproved->arguments, call->operands[i]);
}

// If any array is too short, all the lengths become 0, so that the library touches nothing.
static void check_room(Rewriter *rewriter, const Expression *call, Expression **arguments,
                       Block *first) {
    const Function *callee = call->callee;
    ExpressionList lengths = {0};
    for (size_t i = 0; i < call->count; i++) {
        if (arguments[i])
            continue;
        const Variable *parameter = callee->parameters.count ? callee->parameters.items[i] : NULL;
        const Expression *given = call->operands[i];
        Parts parts = parameter ? parts_as(rewriter, given, parameter->type->element, first)
                                : parts_of(rewriter, given, first);
        Check check = {CHECK_LENGTH, given, .call = call, .position = i + 1,
                       .origin = given->origin};
        Expression *count =
            parameter && parameter->extent
                ? extent_value(rewriter, parameter->extent, callee, arguments, &lengths, first)
                : integer(parameter ? 1 : (double)callee->extent);
        if (is_literal(count, 1) && is_literal(parts.at, 0) && parts.length->value.real > 0) {
            arguments[i] = parts.start;
            continue;
        }
        Expression *fits = check_call(rewriter, "simrun_fits", &int_type, check,
                                      LISTED(parts.at, count, parts.length));
        if (takes_rows(parameter, given)) {
            check.kind = CHECK_ROWS;
            Expression *length = integer((double)given->type->element->length);
            fits = binary(temporary(rewriter, fits, first), OP_MULTIPLY,
                          check_call(rewriter, "simrun_rows_match", &int_type, check,
                                     LISTED(count->operands[0], count->operands[1], length)));
        }
        fits = temporary(rewriter, fits, first);
        if (may_be_null(rewriter, parts))
            return_if(rewriter,
                      binary(binary(fits, OP_EQUAL, integer(0)), OP_AND,
                             binary(parts.length, OP_EQUAL, integer(0))),
                      first);
        parts.at = is_literal(parts.at, 0) ? parts.at : product(parts.at, fits);
        arguments[i] = thin_pointer(parts);
        EACH_ITEM (Expression, length, lengths)
            emit(first,
                 (Statement){STATEMENT_EVALUATE, .value = assignment(length, OP_MULTIPLY, fits)});
    }
}

// What a callback of the author's takes in place of this argument, or NULL.
static const Type *callback_parameter(Rewriter *rewriter, const Expression *call,
                                      const char *name) {
    for (size_t i = 0; i < call->count; i++) {
        const Type *prototype = call->callee->parameters.items[i]->type;
        const Function *callback = prototype->kind == TYPE_FUNCTION
                                       ? map_find(rewriter->copies, call->operands[i]->callee)
                                       : NULL;
        const Member *member = callback ? find_member(prototype, name) : NULL;
        if (member)
            return callback->parameters.items[member - prototype->members.items]->type;
    }
    return NULL;
}

// The test reads the verdict that the draw has left in its stream.
static Expression *tested_draw(Rewriter *rewriter, const Draw *draw, Expression *call,
                               Block *first) {
    Expression *stream = call->operands[0] = settled(rewriter, call->operands[0], first);
    Expression *check = integer((double)(rewriter->subject->draws.items - draw) - 1);
    if (call->type != &void_type)
        return device_call("simrun_drawn", call->type, 3, (Expression *[]){call, stream, check});
    emit(first, (Statement){STATEMENT_EVALUATE, .value = call});
    return device_call("simrun_drew", &void_type, 2, (Expression *[]){stream, check});
}

Expression *rewrite_call(Rewriter *rewriter, const Expression *call) {
    const Function *own = map_find(rewriter->copies, call->callee),
                   *callee = own ? own : call->callee;
    Expression *made = copy_node(call);
    for (size_t i = 0; i < call->count; i++) {
        const Variable *parameter = callee->parameters.count ? callee->parameters.items[i] : NULL;
        const Type *passed = callee->is_macro && parameter
                                 ? callback_parameter(rewriter, call, parameter->name)
                                 : NULL;
        made->operands[i] = needs_room(rewriter, call, i) ? NULL
                                                          : rewrite_as(rewriter, call->operands[i],
                                                                       passed      ? passed
                                                                       : parameter ? parameter->type
                                                                                   : &void_type);
    }
    Block first = {0};
    check_room(rewriter, call, made->operands, &first);
    made->callee = callee;
    made->type = callee->result;
    if (is_call_of(call, SOLVE_OUTCOME))
        return check_call(rewriter, "simrun_solved", &int_type,
                          (Check){CHECK_SOLVE, .origin = call->origin}, LISTED(made->operands[0]));
    const Draw *draw = map_find(rewriter->tested_draws, call);
    made = draw ? tested_draw(rewriter, draw, made, &first) : made;
    return sequence(first, made);
}

// The rest

static Expression *rewrite_operands(Rewriter *rewriter, const Expression *node) {
    Expression *made = copy_node(node);
    made->statements = rewrite_statements(rewriter, node->statements);
    for (size_t i = 0; i < node->count; i++)
        made->operands[i] = rewrite_value(rewriter, node->operands[i]);
    if (node->kind == EXPRESSION_FUNCTION && map_find(rewriter->copies, node->callee))
        made->callee = map_find(rewriter->copies, node->callee);
    if (node->measured)
        made->measured = stored_type(rewriter, node->measured);
    made->type = held_type(rewriter, NULL, node->type);
    return made;
}

static Expression *rewrite_assignment(Rewriter *rewriter, const Expression *node) {
    size_t checks = rewriter->subject->checks.count;
    Expression *made = copy_node(node), *target = rewrite_place(rewriter, node->operands[0]);
    if (target->type->is_fat_pointer) {
        Block first = {0};
        rewriter->subject->checks.count = checks;
        Parts parts = parts_of(rewriter, node, &first);
        return sequence(first, thin_pointer(parts));
    }
    made->type = target->type;
    made->operands[0] = target;
    if (node->count == 2)
        made->operands[1] = rewrite_value(rewriter, node->operands[1]);
    return made;
}

static Expression *rewrite_node(Rewriter *rewriter, const Expression *node) {
    if (node->kind == EXPRESSION_ADDRESS)
        return address_of(rewrite_address(rewriter, node->operands[0]));
    if (node->type->kind == TYPE_ARRAY && is_first_row(node))
        return element(rewrite_value(rewriter, node->operands[0]), integer(0));
    if (node->kind == EXPRESSION_ASSIGNMENT || node->kind == EXPRESSION_POSTFIX)
        return rewrite_assignment(rewriter, node);
    if (node->kind == EXPRESSION_CALL)
        return rewrite_call(rewriter, node);
    return is_place(node) || node->kind == EXPRESSION_LITERAL ? rewrite_place(rewriter, node)
                                                              : rewrite_operands(rewriter, node);
}

Expression *rewrite_value(Rewriter *rewriter, const Expression *expression) {
    Expression *made = rewrite_node(rewriter, expression);
    if (made->type->is_fat_pointer) {
        Block first = {0};
        Expression *fat = settled(rewriter, made, &first);
        const Member *parts = fat->type->members.items;
        made =
            sequence(first, binary(member_of(fat, &parts[0]), OP_ADD, member_of(fat, &parts[1])));
    }
    const Conversion *count = map_find(rewriter->counts, expression);
    if (count && is_unproved(rewriter, rewriter->unproved->fractions, expression))
        made = check_call(rewriter, "simrun_whole", &long_type,
                          (Check){CHECK_WHOLE, NULL, expression, count->call, count->position,
                                  .origin = expression->origin},
                          LISTED(made));
    made->origin = made->origin.file ? made->origin : expression->origin;
    return made;
}
