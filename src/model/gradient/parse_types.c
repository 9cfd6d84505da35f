// Specifiers and declarators.
#include <string.h>

#include "model/gradient/parser.h"
#include "model/gradient/ranges.h"

#define IGNORED_WORDS                                                                        \
    "static inline extern register volatile restrict __restrict __restrict__ SIMRUN_INLINE " \
    "SIMRUN_OVERLOAD shared SIMRUN_SHARED private __private local __local global __global kernel"
#define INTEGER_WORDS "unsigned signed char short int long"
#define OTHER_WORDS "const constant __constant typedef struct union enum __attribute__"

bool starts_type(const Parser *parser, size_t ahead) {
    const Token *token = peek(parser, ahead);
    if (token->kind != TOKEN_NAME)
        return false;
    const Symbol *symbol = look_up(parser, token->text);
    if (symbol)
        return symbol->type != NULL;
    return builtin_type(token->text) ||
           word_among(token->text, IGNORED_WORDS " " INTEGER_WORDS " " OTHER_WORDS);
}

static bool take_qualifier(Parser *parser, Declarator *declarator) {
    if (take(parser, "__attribute__"))
        parser->at = tokens_closing(parser->tokens, parser->at) + 1;
    else if (take(parser, "const constant __constant"))
        declarator->is_const = true;
    else if (take(parser, "typedef"))
        declarator->is_typedef = true;
    else
        return take(parser, IGNORED_WORDS);
    return true;
}

static Type *new_type(TypeKind kind, const char *name) {
    Type *type = allocate(1, sizeof *type);
    *type = (Type){kind, name, .alignment = 1};
    return type;
}

static const Type *parse_integer_type(Parser *parser, Declarator *declarator) {
    const char *sign = "", *width = "int";
    while (next_is(parser, INTEGER_WORDS) || take_qualifier(parser, declarator)) {
        if (next_is(parser, "char short long"))
            width = peek(parser, 0)->text;
        if (next_is(parser, "unsigned"))
            sign = "u";
        take(parser, INTEGER_WORDS);
    }
    return builtin_type(joined(sign, width));
}

// enum: "enum" NAME? ("{" NAME ("=" constant)? ("," ...)* "}")?
static const Type *parse_enum(Parser *parser) {
    if (!next_is(parser, "{"))
        expect_name(parser);
    if (!take(parser, "{"))
        return &int_type;
    // An enumerator is an int even where its value is beyond range_of.
    for (Range next = {0, 0}; !take(parser, "}"); take(parser, ",")) {
        const char *name = expect_name(parser), *on_device = device_name(parser);
        if (take(parser, "="))
            next = range_of(parse_assignment(parser));
        if (parser->in_function && !is_exact(next))
            give_up(here(parser), "the value of %s is hard to work out; move its enum above", name);
        // Derived code lies outside the function, where a local name means nothing.
        Expression *value =
            parser->in_function ? integer(next.low) : constant(on_device, &int_type);
        value->range = next;
        next = (Range){next.low + 1, next.high + 1};
        PUSH(&parser->scope, ((Symbol){name, .value = value}));
    }
    return &int_type;
}

// struct: ("struct" | "union") NAME? ("{" (specifiers declarator ("," declarator)* ";")* "}")?
static const Type *parse_struct(Parser *parser, TypeKind kind) {
    Declarator attributes = {0};
    while (take_qualifier(parser, &attributes))
        ;
    const char *tag = next_is(parser, "{") ? NULL : expect_name(parser);
    const Symbol *known = tag ? look_up(parser, joined("struct ", tag)) : NULL;
    if (parser->in_function && (!known || next_is(parser, "{")))
        give_up(here(parser), "this type is defined inside a function; move it above");
    Type *type = known ? (Type *)known->type
                       : new_type(kind, tag ? joined("struct ", device_name(parser)) : NULL);
    if (tag && !known)
        PUSH(&parser->scope, ((Symbol){joined("struct ", tag), .type = type}));
    if (!take(parser, "{"))
        return type;
    enter(parser);
    while (!take(parser, "}")) {
        Declarator base = parse_base_type(parser);
        do {
            Declarator member = parse_declared(parser, base);
            if (!member.name || member.type == type)
                give_up(here(parser), "this member has no name or no size");
            add_member(type, member.name, member.type);
        } while (take(parser, ","));
        expect(parser, ";");
    }
    leave(parser);
    return type;
}

static const Type *parse_named_type(Parser *parser, Declarator *declarator) {
    const char *name = expect_name(parser);
    const Symbol *symbol = look_up(parser, name);
    if (symbol && symbol->type) {
        declarator->is_const |= symbol->is_const;
        return symbol->type;
    }
    const Type *type = builtin_type(name);
    return type ? type : new_type(TYPE_OPAQUE, name);
}

Declarator parse_base_type(Parser *parser) {
    Declarator base = {0};
    while (take_qualifier(parser, &base))
        ;
    if (next_is(parser, INTEGER_WORDS))
        base.type = parse_integer_type(parser, &base);
    else if (take(parser, "enum"))
        base.type = parse_enum(parser);
    else if (take(parser, "struct"))
        base.type = parse_struct(parser, TYPE_STRUCT);
    else if (take(parser, "union"))
        base.type = parse_struct(parser, TYPE_OPAQUE);
    else
        base.type = parse_named_type(parser, &base);
    while (take_qualifier(parser, &base))
        ;
    return base;
}

// dimensions: ("[" constant? "]")*
static const Type *parse_dimensions(Parser *parser, const Type *element_type) {
    if (!take(parser, "["))
        return element_type;
    Origin origin = here(parser);
    Declarator qualifiers = {0};
    while (take_qualifier(parser, &qualifiers))
        ;
    Expression *as_written = NULL;
    bool has_length = !next_is(parser, "]");
    double length = has_length ? parse_constant(parser, &as_written) : 0;
    expect(parser, "]");
    enter(parser);
    const Type *inner = parse_dimensions(parser, element_type);
    leave(parser);
    if (length < 0 || length * (double)inner->bytes > 1e15)
        give_up(origin, "an array cannot have %g elements", length);
    bool is_empty = has_length && length == 0; // and so has room for one element, as on the device
    Type *type = array_of(inner, is_empty ? 1 : (size_t)length);
    type->length_as_written = is_empty ? NULL : as_written;
    return type;
}

// declarator: ("*" qualifier*)* (NAME? | "(" declarator ")") (dimensions | parameters)
Declarator parse_declared(Parser *parser, Declarator base) {
    while (take(parser, "*")) {
        base.type = pointer_to(base.type, base.is_const);
        base.is_const = false;
        while (take_qualifier(parser, &base))
            ;
    }
    if (next_is(parser, "(") && token_is(peek(parser, 1), "*")) {
        // What follows the brackets applies first.
        size_t inside = parser->at + 1;
        parser->at = tokens_closing(parser->tokens, parser->at) + 1;
        base.type = parse_dimensions(parser, base.type);
        size_t end = parser->at;
        parser->at = inside;
        enter(parser);
        base = parse_declared(parser, base);
        leave(parser);
        parser->at = end;
        return base;
    }
    if (peek(parser, 0)->kind == TOKEN_NAME) {
        base.name = expect_name(parser);
        base.device_name = device_name(parser);
    }
    if (next_is(parser, "(")) {
        base.parameters = parser->at;
        parser->at = tokens_closing(parser->tokens, parser->at) + 1;
    }
    base.type = parse_dimensions(parser, base.type);
    while (next_is(parser, "__attribute__"))
        take_qualifier(parser, &base);
    return base;
}

void parse_parameters(Parser *parser, Callee *function) {
    expect(parser, "(");
    if (next_is(parser, "void") && token_is(peek(parser, 1), ")"))
        parser->at++;
    for (; !take(parser, ")"); take(parser, ",")) {
        Declarator parameter = parse_declared(parser, parse_base_type(parser));
        if (parameter.type->kind == TYPE_ARRAY)
            parameter.type = pointer_to(parameter.type->element, parameter.is_const);
        PUSH(&function->parameters,
             new_variable(parameter.name ? parameter.name : "unnamed", parameter.type));
    }
}
