// Declarations of members, functions, types and variables.
#include "model/parser.h"

static const Type bit_field_type = {.name = "a bit-field"};

// In a mark's argument d and p are the structs' pointers, whatever else has those names.
static bool declare_struct_pointers(Parser *parser) {
    for (const StructRule *rule = kind_rules(parser->model->kind)->structs; rule->name; rule++) {
        if (!rule->pointer)
            continue;
        Token *name;
        TRY(NEW(parser->model->arena, name, 1, parser->err));
        name->text = rule->pointer;
        TRY(parser_declare(parser, PLACE_BLOCK, name, (Symbol){0}));
    }
    return true;
}

// mark = NAME ("(" expression ")")?
static bool parse_mark(Parser *parser, Member *member) {
    Arena *arena = parser->model->arena;
    size_t first = parser->next++, outer = parser->open_locals.count;
    if (parser_take(parser, "(")) {
        TRY(declare_struct_pointers(parser) && parse_expression(parser, ""));
        TRY(parser_expect(parser, ")") && parser_leave_scope(parser, outer));
    }
    WrittenMark mark;
    TRY(mark_read(&parser->tokens[first], parser_since(parser, first + 1), &mark, parser->err));
    if (parser_at(parser, "["))
        return check_not_a_mark(mark.name, parser->err);
    if (token_is(mark.name, "CATEGORY"))
        TRY(LIST_PUSH(arena, &parser->syntax->lengths, mark.arguments[0], parser->err));
    for (size_t i = first; i < parser->next; i++)
        parser->dropped[i] = true;
    return LIST_PUSH(arena, &member->marks, mark, parser->err);
}

// member = declarator (":" expression)? mark*
static bool parse_member(Parser *parser, const Type *type, Type *record) {
    Arena *arena = parser->model->arena;
    size_t outer = parser->open_locals.count;
    Token *name;
    TRY(parse_declarator(parser, PLACE_MEMBER, &type, &name) && parser_leave_scope(parser, outer));
    TRY(check_not_reserved(name, parser->err));
    TRY(LIST_PUSH(arena, &parser->syntax->inner_names, *name, parser->err));
    Member member = {.name = name, .type = type};
    if (parser_take(parser, ":")) {
        member.type = &bit_field_type;
        TRY(parse_expression(parser, ", ;"));
    }
    while (parser_peek(parser)->kind == TOKEN_NAME && !parser_at_type(parser))
        TRY(parse_mark(parser, &member));
    if (parser_at(parser, "="))
        return refuse(parser->err, name->origin,
                      "a field cannot have an initial value; in Data, write %s DEFAULT(VALUE)",
                      name->text);
    return LIST_PUSH(arena, &record->members, member, parser->err);
}

// members = (specifiers member ("," member)* ";")* "}"
bool parse_members(Parser *parser, Type *type) {
    TRY(parser_descend(parser));
    for (parser_skip_annotations(parser); !parser_at(parser, "}");
         parser_skip_annotations(parser)) {
        if (parser_take(parser, ";"))
            continue;
        Specifiers specifiers;
        TRY(parse_specifiers(parser, PLACE_MEMBER, &specifiers));
        do
            TRY(parse_member(parser, specifiers.type, type));
        while (parser_take(parser, ","));
        TRY(parser_expect(parser, ";"));
    }
    if (!type->members.count)
        TRY(parser_insert(parser, (Insertion){.index = parser->next, .text = EMPTY_STRUCT_FILLER}));
    parser->next++;
    parser->depth--;
    return true;
}

static bool has_word(const Parser *parser, Span span, const char *words) {
    for (size_t i = span.first; i < span.end; i++)
        if (word_among(parser->tokens[i].text, words))
            return true;
    return false;
}

static void drop_words(Parser *parser, Span span, const char *words) {
    for (size_t i = span.first; i < span.end; i++)
        parser->dropped[i] |= word_among(parser->tokens[i].text, words);
}

// The writer chooses each function's linkage, whatever the author wrote.
static Symbol *declare_function(Parser *parser, const Specifiers *specifiers, Token *name) {
    if (has_word(parser, specifiers->span, "kernel __kernel")) {
        refuse(parser->err, name->origin,
               "a model has hooks and helpers, but no kernels; remove 'kernel'");
        return NULL;
    }
    Symbol *symbol = parser_declare(parser, PLACE_FILE, name, (Symbol){.kind = SYMBOL_FUNCTION});
    if (!symbol ||
        !parser_insert(parser, (Insertion){.index = specifiers->span.first, .function = symbol}))
        return NULL;
    drop_words(parser, specifiers->span, "static extern inline __inline __inline__ SIMRUN_INLINE");
    symbol->out_of_line |=
        has_word(parser, (Span){specifiers->span.first, parser->next}, "noinline __noinline__");
    return symbol;
}

// function = specifiers declarator (";" | block)
static bool parse_function(Parser *parser, const Specifiers *specifiers, Token *name) {
    Model *model = parser->model;
    Symbol *symbol = declare_function(parser, specifiers, name);
    TRY(symbol);
    if (!parser_at(parser, "{"))
        return parser_expect(parser, ";");
    if (symbol->tokens &&
        !has_word(parser, (Span){specifiers->span.first, parser->next}, "overloadable"))
        return refuse(parser->err, name->origin, "'%s' is already defined, at %s:%d", name->text,
                      symbol->name->origin.file, symbol->name->origin.line);
    symbol->overloaded = symbol->tokens > 0;
    symbol->name = name;
    parser->function = symbol;
    TRY(parse_statement(parser));
    parser->function = NULL;
    Span span = {specifiers->span.first, parser->next};
    symbol->tokens += span.end - span.first;
    Function function = {.name = name->text, .origin = name->origin};
    return LIST_PUSH(model->arena, &parser->definitions, span, parser->err) &&
           LIST_PUSH(model->arena, &model->functions, function, parser->err);
}

// OpenCL C 1.2 has lasting variables only at file scope, and only in the constant space.
static bool place_variables(Parser *parser, Place place, const Specifiers *specifiers,
                            const Token *name) {
    if (place == PLACE_BLOCK && specifiers->is_const)
        drop_words(parser, specifiers->span, "static");
    if (place == PLACE_BLOCK || specifiers->in_constant_space)
        return true;
    if (!specifiers->is_const)
        return refuse(parser->err, name->origin,
                      "'%s' is outside any function, so it must be const; what changes belongs in "
                      "a struct",
                      name->text);
    return parser_insert(parser, (Insertion){.index = specifiers->span.first, .text = "constant"});
}

// variable = declarator ("=" expression)?
static bool parse_variable(Parser *parser, Place place, const Specifiers *specifiers, Token *name,
                           const Type *type) {
    TRY(check_not_a_mark(parser_peek(parser), parser->err));
    Symbol wanted = {.kind = specifiers->is_typedef ? SYMBOL_TYPE : SYMBOL_VARIABLE, .type = type};
    Symbol *symbol = parser_declare(parser, place, name, wanted);
    TRY(symbol);
    if (!parser_take(parser, "="))
        return true;
    size_t first = parser->next;
    TRY(parse_expression(parser, ", ;"));
    symbol->value = parser_since(parser, first);
    return true;
}

// Without its ';', a struct would take the next declaration's type for a name.
static bool check_not_a_type(const Parser *parser, const Specifiers *specifiers) {
    const Token *name = parser_peek(parser);
    if (parser_at_type(parser) && name[1].kind == TOKEN_NAME && token_is(name - 1, "}"))
        return refuse(parser->err, name[-1].origin, "expected %s';' after '}'",
                      specifiers->is_typedef ? "a name and " : "");
    return true;
}

// declaration = function | specifiers (variable ("," variable)*)? ";"
bool parse_declaration(Parser *parser, Place place) {
    Specifiers specifiers;
    TRY(parse_specifiers(parser, place, &specifiers) && check_not_a_type(parser, &specifiers));
    if (has_word(parser, specifiers.span, "struct union enum") && parser_take(parser, ";"))
        return true;
    bool is_first = true;
    do {
        size_t outer = parser->open_locals.count;
        const Type *type = specifiers.type;
        Token *name;
        TRY(parse_declarator(parser, place, &type, &name));
        if (type->kind == TYPE_FUNCTION && place != PLACE_FILE)
            return refuse(parser->err, name->origin,
                          "the function '%s' is inside another; is a '}' missing above?",
                          name->text);
        if (type->kind == TYPE_FUNCTION && is_first && !specifiers.is_typedef)
            return parse_function(parser, &specifiers, name) && parser_leave_scope(parser, outer);
        TRY(parser_leave_scope(parser, outer));
        if (is_first && !specifiers.is_typedef)
            TRY(place_variables(parser, place, &specifiers, name));
        TRY(parse_variable(parser, place, &specifiers, name, type));
        is_first = false;
    } while (parser_take(parser, ","));
    return parser_expect(parser, ";");
}
