// Expressions, with their types.
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "model/gradient/builtins.h"
#include "model/gradient/parser.h"
#include "model/gradient/ranges.h"

enum { MAX_ARGUMENTS = 64 }; // one bit of `outputs` each

static Expression *parse_unary(Parser *parser);

static Expression *located(Expression *expression, Origin origin) {
    if (!expression->origin.file)
        expression->origin = origin;
    return expression;
}

static Expression *parse_number(const char *text) {
    bool is_hexadecimal = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    if (text[0] == '\'')
        return new_expression(EXPRESSION_NUMBER, &int_type, text, 0, NULL);
    if (strpbrk(text, is_hexadecimal ? "pP" : ".eE"))
        return new_expression(EXPRESSION_NUMBER, real_type(), text, 0, NULL);
    char *suffix;
    double value = (double)strtoull(text, &suffix, 0);
    bool is_unsigned = strpbrk(suffix, "uU") ||
                       (text[0] == '0' && value > int_type.range.high && value <= UINT32_MAX);
    bool is_long = strpbrk(suffix, "lL") || value > (is_unsigned ? UINT32_MAX : INT32_MAX);
    const Type *type = builtin_type(joined(is_unsigned ? "u" : "", is_long ? "long" : "int"));
    Expression *number = new_expression(EXPRESSION_NUMBER, type, text, 0, NULL);
    number->range = (Range){value, value};
    return number;
}

static const Callee *find_callee(const Parser *parser, const char *name, bool is_own) {
    const Symbol *symbol = look_up(parser, name);
    if (!is_own && (!symbol || !symbol->callee))
        symbol = find_symbol(parser->program->library, name);
    if (symbol && symbol->callee)
        return symbol->callee;
    return builtin_function(is_own ? device_name(parser) : name);
}

static const Type *result_type(const Callee *callee, ExpressionList arguments) {
    if (callee->result)
        return callee->result;
    const Type *type = &int_type;
    for (size_t i = 0; i < arguments.count; i++)
        type = common_type(type, arguments.items[i]->type);
    return type;
}

// call: NAME "(" (assignment ("," assignment)*)? ")"
static Expression *parse_call(Parser *parser, const char *name) {
    Origin origin = here(parser);
    bool is_own = token_is_own(&parser->tokens.items[parser->at - 1]);
    const Callee *callee = find_callee(parser, name, is_own);
    ExpressionList arguments = {0};
    expect(parser, "(");
    while (!take(parser, ")")) {
        if (arguments.count)
            expect(parser, ",");
        Expression *argument = parse_assignment(parser);
        PUSH(&arguments, argument);
    }
    bool is_declared = callee->kind == CALLEE_LIBRARY || callee->kind == CALLEE_AUTHOR;
    if (is_declared && arguments.count != callee->parameters.count)
        give_up(origin, "%s takes %zu arguments, not %zu", name, callee->parameters.count,
                arguments.count);
    if (callee->kind == CALLEE_UNKNOWN && !callee->result)
        give_up(origin, "the type of %s is unknown; it is misspelt, overloaded or for vectors",
                name);
    if (arguments.count > MAX_ARGUMENTS)
        give_up(origin, "%s has more than %d arguments", name, MAX_ARGUMENTS);
    Expression *call = new_expression(EXPRESSION_CALL, result_type(callee, arguments), name,
                                      arguments.count, arguments.items);
    call->callee = callee;
    call->is_own = is_own;
    for (size_t i = 0; i < arguments.count; i++) {
        const Type *given = arguments.items[i]->type;
        const Type *taken = is_declared ? callee->parameters.items[i]->type : given;
        if (is_address(taken) != is_address(given) && given->kind != TYPE_INTEGER)
            give_up(origin, "argument %zu of %s has the wrong type", i + 1, name);
        if (is_address(given) && !taken->points_to_const)
            call->outputs |= (uint64_t)1 << i;
    }
    return call;
}

static Expression *sequence(Block statements, Expression *value) {
    Expression *node = new_expression(EXPRESSION_SEQUENCE, value->type, "", 1, &value);
    node->statements = statements;
    return node;
}

// "({" statement* "})", whose value is that of its last statement.
static Expression *parse_statement_expression(Parser *parser) {
    Block block = {0};
    parse_compound(parser, &block);
    bool has_value = block.count && block.items[block.count - 1]->kind == STATEMENT_EVALUATE;
    Expression *value = has_value ? block.items[--block.count]->value : integer(0);
    return sequence(block, value);
}

static Expression *parse_primary(Parser *parser) {
    const Token *token = peek(parser, 0);
    if (take(parser, "(")) {
        Expression *inner =
            next_is(parser, "{") ? parse_statement_expression(parser) : parse_comma(parser);
        expect(parser, ")");
        return inner;
    }
    if (token->kind == TOKEN_NUMBER) {
        parser->at++;
        return parse_number(token->text);
    }
    if (token->kind == TOKEN_STRING) {
        while (peek(parser, 0)->kind == TOKEN_STRING)
            parser->at++;
        return new_expression(EXPRESSION_NUMBER, &int_type, token->text, 0, NULL);
    }
    const char *name = expect_name(parser);
    if (next_is(parser, "("))
        return parse_call(parser, name);
    const Symbol *symbol = look_up(parser, name);
    Expression *value =
        symbol && symbol->value ? copy_node(symbol->value) : builtin_constant(device_name(parser));
    if (!value)
        give_up(token->origin, "the type of %s is unknown", name);
    return value;
}

static Expression *checked_pointer(Expression *expression, Origin origin) {
    if (!is_address(expression->type))
        give_up(origin, "this is used as an array or a pointer, but is neither");
    return expression;
}

static Expression *parse_member(Parser *parser, Expression *structure) {
    Origin origin = here(parser);
    const char *name = expect_name(parser);
    const Member *member = find_member(structure->type, name);
    if (structure->type->kind == TYPE_OPAQUE)
        give_up(origin, "%s is part of a vector, a union or an unknown type", name);
    if (!member)
        give_up(origin, "there is no field %s here", name);
    return member_of(structure, member);
}

static Expression *changed(Expression *place, Origin origin) {
    if (!is_place(place))
        give_up(origin, "this cannot be assigned to");
    const Expression *whole = place;
    while (whole->kind == EXPRESSION_MEMBER)
        whole = whole->operands[0];
    if (whole->variable)
        whole->variable->is_assigned = true;
    return place;
}

Expression *assignment(Expression *target, const char *symbol, Expression *value) {
    return new_expression(EXPRESSION_ASSIGNMENT, target->type, symbol, 2,
                          (Expression *[]){target, value});
}

// postfix: primary ("[" expression "]" | "." NAME | "->" NAME | "++" | "--")*
static Expression *parse_postfix(Parser *parser, Expression *operand) {
    Origin origin = here(parser);
    const char *symbol = peek(parser, 0)->text;
    if (take(parser, "[")) {
        operand = element(checked_pointer(operand, origin), parse_comma(parser));
        expect(parser, "]");
    } else if (take(parser, ".")) {
        operand = parse_member(parser, operand);
    } else if (take(parser, "->")) {
        operand = parse_member(parser, dereference(checked_pointer(operand, origin)));
    } else if (take(parser, "++ --")) {
        operand = changed(operand, origin);
        operand = new_expression(EXPRESSION_POSTFIX, operand->type, symbol + 1, 1, &operand);
    } else {
        return operand;
    }
    enter(parser);
    operand = parse_postfix(parser, located(operand, origin));
    leave(parser);
    return operand;
}

static const Type *parse_bracketed_type(Parser *parser) {
    expect(parser, "(");
    const Type *type = parse_declared(parser, parse_base_type(parser)).type;
    expect(parser, ")");
    return type;
}

static Expression *parse_cast(Parser *parser) {
    const Type *type = parse_bracketed_type(parser);
    if (!next_is(parser, "{"))
        return cast(type, parse_unary(parser));
    Block block = {0};
    Variable *literal = declare(&block, "literal", type)->variable;
    parse_initializer(parser, literal, &block);
    return parse_postfix(parser, sequence(block, use(literal)));
}

static Expression *parse_sizeof(Parser *parser) {
    Origin origin = here(parser);
    const Type *type = next_is(parser, "(") && starts_type(parser, 1) ? parse_bracketed_type(parser)
                                                                      : parse_unary(parser)->type;
    if (holds(type, TYPE_OPAQUE) || holds(type, TYPE_POINTER))
        give_up(origin, "this size depends on the device");
    return cast(&size_type, integer((double)type->bytes));
}

static Expression *parse_address(Parser *parser) {
    Origin origin = here(parser);
    Expression *place = parse_unary(parser);
    if (place->kind == EXPRESSION_SEQUENCE)
        return sequence(place->statements, address_of(changed(place->operands[0], origin)));
    const Expression *whole = changed(place, origin);
    while (whole->kind == EXPRESSION_MEMBER)
        whole = whole->operands[0];
    if (whole->variable)
        whole->variable->is_addressed = true;
    return address_of(place);
}

static Expression *parse_prefixed(Parser *parser) {
    Origin origin = here(parser);
    const char *symbol = peek(parser, 0)->text;
    if (next_is(parser, "(") && starts_type(parser, 1))
        return parse_cast(parser);
    if (take(parser, "sizeof"))
        return parse_sizeof(parser);
    if (take(parser, "&"))
        return parse_address(parser);
    if (take(parser, "*"))
        return dereference(checked_pointer(parse_unary(parser), origin));
    if (take(parser, "+"))
        return parse_unary(parser);
    if (take(parser, "- ! ~"))
        return unary(symbol, parse_unary(parser));
    if (take(parser, "++ --"))
        return assignment(changed(parse_unary(parser), origin), symbol + 1, integer(1));
    return parse_postfix(parser, located(parse_primary(parser), origin));
}

static Expression *parse_unary(Parser *parser) {
    Origin origin = here(parser);
    enter(parser);
    Expression *expression = parse_prefixed(parser);
    leave(parser);
    return located(expression, origin);
}

// Each operator deepens the tree, and so counts as nesting.
static Expression *parse_binary(Parser *parser, int loosest) {
    int nesting = parser->nesting;
    Expression *left = parse_unary(parser);
    for (int level; (level = precedence_of(peek(parser, 0)->text)) >= loosest;) {
        const Token *symbol = &parser->tokens.items[parser->at++];
        enter(parser);
        left = located(binary(left, symbol->text, parse_binary(parser, level + 1)), symbol->origin);
    }
    parser->nesting = nesting;
    return left;
}

// assignment: binary ("?" expression ":" assignment | OPERATOR? "=" assignment)?
Expression *parse_assignment(Parser *parser) {
    Expression *left = parse_binary(parser, LOOSEST_BINARY);
    Origin origin = here(parser);
    const char *symbol = peek(parser, 0)->text;
    enter(parser);
    if (take(parser, "?")) {
        Expression *yes = parse_comma(parser);
        expect(parser, ":");
        left = conditional(left, yes, parse_assignment(parser));
    } else if (take(parser, "= += -= *= /= %= <<= >>= &= |= ^=")) {
        symbol = arena_strndup(workspace_arena(), symbol, strlen(symbol) - 1, workspace_error());
        REQUIRE(symbol);
        left = assignment(changed(left, origin), symbol, parse_assignment(parser));
    }
    leave(parser);
    return located(left, origin);
}

Expression *parse_comma(Parser *parser) {
    Block earlier = {0};
    Expression *last = parse_assignment(parser);
    while (take(parser, ",")) {
        emit(&earlier, (Statement){STATEMENT_EVALUATE, last->origin, .value = last});
        last = parse_assignment(parser);
    }
    return earlier.count ? located(sequence(earlier, last), last->origin) : last;
}

double parse_constant(Parser *parser, Expression **as_written) {
    Origin origin = here(parser);
    Expression *expression = parse_assignment(parser);
    Range range = range_of(expression);
    if (!is_exact(range))
        give_up(origin, "this must be a constant made of whole numbers and sizes");
    EACH (Expression, node, all_nodes(expression, NULL))
        if (node->variable || node->callee)
            as_written = NULL;
    if (as_written)
        *as_written = expression;
    return range.low;
}
