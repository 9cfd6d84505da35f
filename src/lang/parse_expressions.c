// Expressions and initialisers.
#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "lang/constants.h"
#include "lang/library.h"
#include "lang/parser.h"

static Expression *parse_unary(Parser *parser);

// Notes the tokens of a new node, from `first` to the cursor, and its place if it has none.
static Expression *finished(const Parser *parser, Expression *node, size_t first, Origin origin) {
    node = node->written.count ? copy_node(node) : node;
    node->written = tokens_between(parser->tokens, first, parser->at);
    node->origin = node->origin.file ? node->origin : origin;
    if (node->depth > MAX_CHAIN)
        give_up(origin, "this expression is past the limit of %d operators in a row", MAX_CHAIN);
    return node;
}

// C gives a literal the first type that holds it. Only with a U is a decimal one unsigned.
static Number read_whole(const char *text, bool is_long, char **end) {
    errno = 0;
    bool is_binary = strncasecmp(text, "0b", 2) == 0;
    uint64_t value = strtoull(text + 2 * is_binary, end, is_binary ? 2 : 0);
    bool has_u = strpbrk(*end, "uU"), may_be_unsigned = has_u || text[0] == '0';
    is_long |= strpbrk(*end, "lL") || value > (may_be_unsigned ? UINT32_MAX : INT32_MAX);
    has_u |= value > (is_long ? INT64_MAX : INT32_MAX);
    *end += errno ? 0 : strspn(*end, "uUlL");
    Number number = whole_number(builtin_type(has_u     ? is_long ? "ulong" : "uint"
                                              : is_long ? "long"
                                                        : "int"),
                                 (int64_t)value);
    return errno ? (Number){0} : number;
}

static Expression *parse_number(const Parser *parser, const Token *token) {
    const char *text = token->text;
    char *end;
    Number value;
    if (text[0] == '\'') {
        const char *at = text + 1;
        value = whole_number(&int_type, text[1] == '\'' ? 0 : read_character(&at));
        end = (char *)at + (at > text + 1 && *at == '\'');
    } else if (token_is_whole_number(token)) {
        value = read_whole(text, parser->dialect == DIALECT_CONDITION, &end);
    } else {
        value = (Number){real_type(), .real = strtod(text, &end)};
        bool has_f = word_among(end, "f F");
        end += has_f;
        if (has_f && workspace_real() == SCALAR_DOUBLE)
            value.type = builtin_type("float");
    }
    if (*end || !value.type)
        give_up(token->origin, "cannot read the number %s", text);
    Expression *number = new_expression(EXPRESSION_NUMBER, value.type, 0, NULL);
    number->text = text;
    number->value = value;
    return number;
}

static Expression *parse_strings(Parser *parser) {
    Text text = {.arena = workspace_arena()};
    while (peek(parser, 0)->kind == TOKEN_STRING)
        text_printf(&text, "%s", parser->tokens.items[parser->at++].text);
    Expression *string = new_expression(
        EXPRESSION_STRING, pointer_to(builtin_type("char"), (Qualifiers){.memory = IN_CONSTANT}), 0,
        NULL);
    string->text = checked_text(text_finish(&text, workspace_error()));
    return string;
}

// arguments: "(" (assignment ("," assignment)*)? ")"
static ExpressionList parse_arguments(Parser *parser) {
    ExpressionList arguments = {0};
    expect(parser, "(");
    for (bool more = !next_is(parser, ")"); more; more = take(parser, ",")) {
        if (arguments.count == MAX_ARGUMENTS)
            give_up(here(parser), "this is past the limit of %d arguments", MAX_ARGUMENTS);
        PUSH(&arguments, parse_assignment(parser));
    }
    expect(parser, ")");
    return arguments;
}

// A function's name gives a node that is either called or passed to the library.
static Expression *parse_name(Parser *parser) {
    const Token *name = expect_name(parser);
    bool is_called = next_is(parser, "(");
    const Symbol *symbol = look_up_value(parser, name, is_called);
    if (symbol && symbol->value && !is_called)
        return copy_node(symbol->value);
    if (symbol && symbol->type)
        give_up(name->origin, "'%s' is a type; a cast has it in brackets", name->text);
    if (symbol && symbol->value)
        give_up(name->origin, "'%s' is no function; is a '*' missing?", name->text);
    bool may_be_builtin =
        parser->dialect == DIALECT_CODE || (parser->dialect == DIALECT_MARK && is_called);
    bool is_known = symbol || (may_be_builtin && is_builtin_function(name->text));
    if (!is_known && !is_called)
        return undeclared_value(parser, name);
    if (!is_known)
        refuse_unknown(parser, name, "function");
    if (!symbol || symbol->function->kind == FUNCTION_LIBRARY)
        borrow(parser, name);
    Expression *node =
        new_expression(EXPRESSION_FUNCTION, MAKE(Type, .kind = TYPE_FUNCTION), 0, NULL);
    node->text = name->text;
    node->origin = name->origin;
    node->callee = symbol ? symbol->function
                          : MAKE(Function, FUNCTION_BUILTIN, name->text, .device_name = name->text);
    return node;
}

// In brackets, as in (max)(a, b), a built-in's name reaches OpenCL's own function.
static Expression *parse_call(Parser *parser, const Expression *name) {
    if (name->kind != EXPRESSION_FUNCTION)
        give_up(here(parser), "what stands before this '(' is no function; is a '*' missing?");
    bool adapts = parser->unit->library && name->written.count == 1;
    ExpressionList arguments = parse_arguments(parser);
    if (name->callee->kind == FUNCTION_BUILTIN && word_among(name->text, "min max") &&
        arguments.count && is_address(arguments.items[0]->type))
        give_up(name->origin, "%s takes two numbers; for an array, write %s_array(x, n)",
                name->text, name->text);
    parser->unit->parsed.prints |= strcmp(name->callee->device_name, "printf") == 0;
    Expression *call = name->callee->kind == FUNCTION_BUILTIN
                           ? builtin_call(name->text, adapts, arguments, name->origin)
                           : typed_call((Function *)name->callee, arguments, name->origin);
    call->origin = name->origin;
    return call;
}

// "({" statement* "})", whose value is that of its last statement.
static Expression *parse_statement_expression(Parser *parser) {
    if (!parser->function)
        give_up(here(parser), "statements belong inside a function");
    Block block = {0};
    size_t outer = open_scope(parser);
    parse_compound(parser, &block);
    close_scope(parser, outer);
    bool has_value = block.count && block.items[block.count - 1]->kind == STATEMENT_EVALUATE;
    Expression *value =
        has_value ? block.items[--block.count]->value : cast(&void_type, integer(0));
    Expression *node = sequence(block, value);
    EACH (Expression, inner, every_node(block))
        node->depth = inner->depth < node->depth ? node->depth : inner->depth + 1;
    return node;
}

// primary: NUMBER | STRING+ | NAME | "(" comma ")" | "(" compound ")"
static Expression *parse_primary(Parser *parser) {
    const Token *token = peek(parser, 0);
    if (take(parser, "(")) {
        Expression *inner =
            next_is(parser, "{") ? parse_statement_expression(parser) : parse_comma(parser);
        expect(parser, ")");
        return inner;
    }
    if (token->kind == TOKEN_NUMBER)
        return parse_number(parser, &parser->tokens.items[parser->at++]);
    if (token->kind == TOKEN_STRING)
        return parse_strings(parser);
    if (token->kind != TOKEN_NAME || next_is(parser, "if else for while do switch return"))
        refuse_next(parser, "a value");
    if (!look_up(parser, token) && starts_type(parser, 0))
        give_up(token->origin, "expected a value, but '%s' starts a type; a cast is (%s)x",
                token->text, token->text);
    return parse_name(parser);
}

static Expression *parse_subscript(Parser *parser, Expression *array, Origin origin) {
    if (next_is(parser, "]"))
        give_up(origin, "these brackets need a subscript");
    Expression *index = parse_assignment(parser);
    if (next_is(parser, ","))
        give_up(here(parser), "each subscript has brackets of its own, as in x[i][j]");
    if (next_is(parser, ":"))
        give_up(here(parser), "C has no slices; loop over the elements, or pass x + first");
    expect(parser, "]");
    if (is_address(index->type) && array->type->kind == TYPE_INTEGER) { // i[x] is x[i]
        Expression *first = array;
        array = index;
        index = first;
    }
    TypeKind kind = array->type->kind;
    if (!is_address(array->type) && kind != TYPE_VECTOR && kind != TYPE_UNTYPED)
        give_up(origin, "this has a subscript, but is neither an array nor a pointer");
    if (index->type->kind != TYPE_INTEGER && index->type->kind != TYPE_UNTYPED)
        give_up(index->origin, "a subscript is a whole number; declare this as int, or cast it");
    if (array->type->element == &void_type)
        give_up(origin, "a pointer to void has no elements; cast it");
    return element(array, index);
}

static Expression *pointed_at(Expression *pointer, Origin origin) {
    if (!is_address(pointer->type) && pointer->type->kind != TYPE_UNTYPED)
        give_up(origin, is_record(pointer->type)
                            ? "this is a struct, not a pointer; write '.' for '->'"
                            : "this is not a pointer; a power is pow(x, y)");
    Expression *place = dereference(pointer);
    if (pointer->kind != EXPRESSION_ADDRESS) {
        place->origin = pointer->origin;
        place->written = pointer->written;
    }
    return place;
}

// postfix: primary (arguments | "[" assignment "]" | "." NAME | "->" NAME | "++" | "--")*
static Expression *parse_postfix(Parser *parser, Expression *node, size_t first) {
    for (Origin origin = parser->tokens.items[first].origin;;) {
        node = finished(parser, node, first, origin);
        Origin at = here(parser);
        if (next_is(parser, "(")) {
            node = parse_call(parser, node);
        } else if (take(parser, "[")) {
            node = parse_subscript(parser, node, at);
        } else if (take(parser, ".")) {
            node = typed_member(node, expect_name(parser));
        } else if (take(parser, "->")) {
            node = pointed_at(node, at);
            node = typed_member(node, expect_name(parser));
        } else if (next_is(parser, "++ --")) {
            Operator op = parser->tokens.items[parser->at++].text[0] == '+' ? OP_ADD : OP_SUBTRACT;
            typed_binary(check_changeable(node), op, integer(1), at);
            node = new_expression(EXPRESSION_POSTFIX, node->type, 1, &node);
            node->op = op;
        } else {
            return node;
        }
    }
}

// list: "{" (("." NAME | "[" assignment "]")+ "=")? (list | assignment) ","?)* "}"
static Expression *parse_item(Parser *parser, bool may_designate) {
    size_t first = parser->at;
    Origin origin = here(parser);
    ExpressionList operands = {0};
    Expression *item;
    enter(parser);
    if (may_designate && next_is(parser, ". [")) {
        const char *name = take(parser, ".") ? expect_name(parser)->text : "";
        Expression *index = !*name && take(parser, "[") ? parse_assignment(parser) : NULL;
        if (index)
            expect(parser, "]");
        bool goes_on = next_is(parser, ". [");
        if (!goes_on)
            expect(parser, "=");
        item = new_expression(EXPRESSION_DESIGNATED, &void_type, 1 + (index != NULL),
                              (Expression *[]){parse_item(parser, goes_on), index});
        item->text = name;
    } else if (take(parser, "{")) {
        for (bool more = true; more && !next_is(parser, "}"); more = take(parser, ","))
            PUSH(&operands, parse_item(parser, true));
        expect(parser, "}");
        item = new_expression(EXPRESSION_LIST, &void_type, operands.count, operands.items);
    } else {
        item = parse_assignment(parser);
    }
    leave(parser);
    return finished(parser, item, first, origin);
}

Expression *parse_initializer(Parser *parser, const Type **type, const char *name) {
    Expression *value = parse_item(parser, false);
    bool is_array = (*type)->kind == TYPE_ARRAY;
    if (value->kind != EXPRESSION_LIST && !(is_array && value->kind == EXPRESSION_STRING))
        check_conversion(value, *type);
    if (is_array && !(*type)->length_as_written) {
        Type *completed = array_of((*type)->element, 0);
        completed->bytes = 0;
        completed->initializer = value;
        await_sizes(parser, (Unmeasured){completed, NULL, name});
        *type = completed;
    }
    return value;
}

static const Type *parse_bracketed_type(Parser *parser) {
    expect(parser, "(");
    Declarator declared = parse_typed_name(parser, PLACE_CAST);
    if (declared.name || declared.is_function)
        give_up(here(parser), "expected only a type in these brackets");
    expect(parser, ")");
    return declared.type;
}

static Expression *parse_vector(Parser *parser, const Type *type, Origin origin) {
    ExpressionList parts = parse_arguments(parser);
    if (parts.count == 1)
        return typed_cast(type, parts.items[0], origin);
    size_t length = 0;
    EACH_ITEM (Expression, part, parts) {
        check_conversion(part, part->type->kind == TYPE_VECTOR ? part->type : type->element);
        length += part->type->kind == TYPE_VECTOR ? part->type->length : 1;
    }
    if (length != type->length)
        give_up(origin, "a %s has %zu components, not %zu", type->name, type->length, length);
    return new_expression(EXPRESSION_VECTOR, type, parts.count, parts.items);
}

// cast: "(" type ")" (list postfix | arguments postfix | unary)
static Expression *parse_cast(Parser *parser) {
    size_t first = parser->at;
    Origin origin = here(parser);
    const Type *type = parse_bracketed_type(parser);
    if (next_is(parser, "{")) {
        Expression *list = parse_initializer(parser, &type, "this array");
        return parse_postfix(parser, new_expression(EXPRESSION_LITERAL, type, 1, &list), first);
    }
    if (type->kind == TYPE_VECTOR && next_is(parser, "(") && !starts_type(parser, 1))
        return parse_postfix(parser, parse_vector(parser, type, origin), first);
    return typed_cast(type, parse_unary(parser), origin);
}

static Expression *parse_sizeof(Parser *parser) {
    Expression *node = new_expression(EXPRESSION_SIZEOF, &size_type, 0, NULL);
    node->measured = next_is(parser, "(") && starts_type(parser, 1) ? parse_bracketed_type(parser)
                                                                    : parse_unary(parser)->type;
    if (node->measured->kind >= TYPE_FUNCTION)
        give_up(here(parser), "this has no size here");
    return node;
}

static Expression *parse_address(Parser *parser, Origin origin) {
    Expression *place = parse_unary(parser);
    if (!is_place(place) && place->kind != EXPRESSION_LITERAL)
        give_up(origin, "only a variable, or a part of one, has an address");
    const Expression *whole = place;
    while (whole->kind == EXPRESSION_MEMBER)
        whole = whole->operands[0];
    if (whole->variable)
        whole->variable->is_addressed = true;
    return address_of(place);
}

// unary: cast | "sizeof" ... | ("&" | "*" | "+" | "-" | "!" | "~" | "++" | "--") unary | postfix
static Expression *parse_prefixed(Parser *parser) {
    size_t first = parser->at;
    Origin origin = here(parser);
    char symbol = peek(parser, 0)->text[0];
    if (next_is(parser, "(") && starts_type(parser, 1))
        return parse_cast(parser);
    if (take(parser, "sizeof"))
        return parse_sizeof(parser);
    if (take(parser, "&"))
        return parse_address(parser, origin);
    if (take(parser, "*"))
        return pointed_at(parse_unary(parser), origin);
    if (take(parser, "+"))
        return parse_unary(parser);
    if (take(parser, "- ! ~"))
        return typed_unary(symbol == '-'   ? OP_NEGATE
                           : symbol == '!' ? OP_NOT
                                           : OP_COMPLEMENT,
                           parse_unary(parser), origin);
    if (!take(parser, "++ --"))
        return parse_postfix(parser, parse_primary(parser), first);
    Expression *place = check_changeable(parse_unary(parser));
    return assignment(
        place, typed_binary(place, symbol == '+' ? OP_ADD : OP_SUBTRACT, integer(1), origin)->op,
        integer(1));
}

// Brackets have their own limit, so they do not count as nesting again.
static Expression *parse_unary(Parser *parser) {
    size_t first = parser->at;
    Origin origin = here(parser);
    if (++parser->chain > MAX_CHAIN)
        give_up(origin, "this expression is past the limit of %d operators in a row", MAX_CHAIN);
    Expression *node = parse_prefixed(parser);
    parser->chain--;
    return node->written.count == parser->at - first ? node : finished(parser, node, first, origin);
}

// The binary operator that the first `length` characters spell, or OP_NONE.
static Operator operator_spelt(const char *text, size_t length) {
    for (Operator op = OP_OR; length && length <= 2 && op <= OP_REMAINDER; op <<= 1)
        if (strncmp(text, operator_text(op), length) == 0 && !operator_text(op)[length])
            return op;
    return OP_NONE;
}

static Expression *parse_binary(Parser *parser, int loosest) {
    size_t first = parser->at;
    Expression *left = parse_unary(parser);
    for (;;) {
        const Token *symbol = peek(parser, 0);
        Operator op = operator_spelt(symbol->text, strlen(symbol->text));
        if (precedence_of(op) < loosest)
            return left;
        parser->at++;
        Expression *right = parse_binary(parser, precedence_of(op) + 1);
        left =
            finished(parser, typed_binary(left, op, right, symbol->origin), first, symbol->origin);
    }
}

// assignment: binary ("?" comma ":" assignment | OPERATOR? "=" assignment)?
Expression *parse_assignment(Parser *parser) {
    size_t first = parser->at;
    Expression *left = parse_binary(parser, LOOSEST_BINARY);
    const Token *symbol = peek(parser, 0);
    if (!take(parser, "? = += -= *= /= %= <<= >>= &= |= ^="))
        return left;
    parser->chain++;
    if (token_is(symbol, "?")) {
        if (next_is(parser, ":") && has_effects(left))
            refuse_next(parser, "a value");
        Expression *yes = next_is(parser, ":") ? left : parse_comma(parser);
        expect(parser, ":");
        left = typed_conditional(left, yes, parse_assignment(parser), symbol->origin);
    } else {
        Operator op = operator_spelt(symbol->text, strlen(symbol->text) - 1);
        Expression *value = parse_assignment(parser);
        check_changeable(left);
        Expression *result = op ? typed_binary(left, op, value, symbol->origin) : value;
        check_conversion(result, left->type);
        // As n = n * 0.5, where the passes can see the real that becomes an int.
        bool narrows = left->type->kind == TYPE_INTEGER && result->type->kind == TYPE_REAL;
        result->origin = op ? symbol->origin : result->origin;
        left = narrows && !has_effects(left) ? assignment(left, OP_NONE, result)
                                             : assignment(left, op, value);
    }
    parser->chain--;
    return finished(parser, left, first, symbol->origin);
}

Expression *parse_comma(Parser *parser) {
    size_t first = parser->at;
    Block earlier = {0};
    Expression *last = parse_assignment(parser);
    int depth = 0;
    while (take(parser, ",")) {
        depth = last->depth > depth ? last->depth : depth;
        emit(&earlier, (Statement){STATEMENT_EVALUATE, last->origin, .value = last});
        last = parse_assignment(parser);
    }
    if (!earlier.count)
        return last;
    Expression *node = sequence(earlier, last);
    node->depth += depth;
    return finished(parser, node, first, last->origin);
}
