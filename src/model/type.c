// The two halves of a C type: the specifiers before the names, and each name's declarator.
#include <string.h>

#include "model/parser.h"

static const char qualifiers[] =
    "const volatile restrict __restrict global __global local __local private __private constant "
    "__constant shared typedef static extern inline __inline __inline__ register kernel __kernel "
    "SIMRUN_INLINE";

static const Type pointer_type = {.name = "a pointer"},
                  function_type = {.kind = TYPE_FUNCTION, .name = "a function"},
                  enum_type = {.name = "an enum"};

bool parser_at_type(const Parser *parser) {
    const Token *token = parser_peek(parser);
    if (token->kind != TOKEN_NAME)
        return false;
    const Symbol *symbol = parser_find(parser, token->text);
    if (symbol)
        return symbol->kind == SYMBOL_TYPE;
    return parser_at(parser, qualifiers) || parser_at(parser, "struct union enum") ||
           library_has_type(&parser->model->reading->library, token->text);
}

static bool new_type(const Parser *parser, Type wanted, const Type **type) {
    Type *made;
    TRY(NEW(parser->model->arena, made, 1, parser->err));
    *made = wanted;
    *type = made;
    return true;
}

// A tag always gets the prefix, so it needs no scope.
static const Token *parse_tag(Parser *parser) {
    parser_skip_annotations(parser);
    Token *tag = parser_peek(parser);
    if (tag->kind != TOKEN_NAME)
        return NULL;
    tag->prefix = OWN_PREFIX;
    parser->next++;
    return tag;
}

// record = ("struct" | "union") TAG? ("{" members "}")?
static bool parse_record(Parser *parser, const Type **type) {
    Arena *arena = parser->model->arena;
    bool is_union = token_is(&parser->tokens[parser->next++], "union");
    const Token *tag = parse_tag(parser);
    bool is_kept = tag && !parser->function;
    Type *record = is_kept ? table_find(&parser->tags, tag->text) : NULL;
    if (!record) {
        TRY(NEW(arena, record, 1, parser->err));
        *record = (Type){.kind = is_union ? TYPE_OTHER : TYPE_STRUCT, .name = "a union"};
    }
    if (is_kept)
        TRY(table_set(arena, &parser->tags, tag->text, record, parser->err));
    *type = record;
    return !parser_take(parser, "{") || parse_members(parser, record);
}

// enum = "enum" TAG? ("{" (NAME ("=" expression)? ","?)* "}")?
static bool parse_enum(Parser *parser) {
    parse_tag(parser);
    if (!parser_take(parser, "{"))
        return true;
    Symbol symbol = {.kind = SYMBOL_ENUMERATOR, .type = &enum_type};
    for (; !parser_at(parser, "}"); symbol.increment++) {
        Token *name = parser_peek(parser);
        if (name->kind != TOKEN_NAME)
            return parser_refuse_next(parser, "a name");
        parser->next++;
        if (parser_take(parser, "=")) {
            size_t first = parser->next;
            TRY(parse_expression(parser, ","));
            symbol.value = parser_since(parser, first);
            symbol.increment = 0;
        }
        TRY(parser_declare(parser, parser->function ? PLACE_BLOCK : PLACE_FILE, name, symbol));
        if (!parser_take(parser, ","))
            break;
    }
    return parser_expect(parser, "}");
}

static bool find_scalar(const Model *model, const char *spelling, ScalarType *scalar) {
    static const char *const spellings[] = {[SCALAR_INT] = "int signed signed+int",
                                            [SCALAR_UINT] = "uint unsigned unsigned+int",
                                            [SCALAR_CHAR] = "char signed+char",
                                            [SCALAR_UCHAR] = "uchar unsigned+char",
                                            [SCALAR_BOOL] = "bool"};
    for (*scalar = SCALAR_INT; *scalar <= SCALAR_BOOL; ++*scalar)
        if (word_among(spelling, spellings[*scalar]))
            return true;
    *scalar = model->real;
    return strcmp(spelling, "real") == 0;
}

// A type's name, which may be several words. One that nothing declares is left to the compiler.
static bool parse_named_type(Parser *parser, const Type **type) {
    static const char combining[] = "signed unsigned char short int long";
    Token *name = &parser->tokens[parser->next++];
    const Symbol *symbol = parser_find(parser, name->text);
    if (symbol && symbol->kind == SYMBOL_TYPE) {
        name->prefix = symbol->prefix;
        *type = symbol->type;
        return true;
    }
    TRY(LIST_PUSH(parser->model->arena, &parser->syntax->outside_names, *name, parser->err));
    Text spelling = {.arena = parser->model->arena};
    text_printf(&spelling, "%s", name->text);
    for (; word_among(name->text, combining) && parser_at(parser, combining); parser->next++)
        text_printf(&spelling, "+%s", parser_peek(parser)->text);
    TRY(text_finish(&spelling, parser->err));
    Type named = {
        .name = name[token_is(name, "unsigned") && spelling.length > strlen(name->text)].text};
    if (find_scalar(parser->model, spelling.chars, &named.scalar))
        named.kind = TYPE_SCALAR;
    return new_type(parser, named, type);
}

// specifiers = (QUALIFIER | annotation)* (record | enum | NAME) (QUALIFIER | annotation)*
bool parse_specifiers(Parser *parser, Place place, Specifiers *specifiers) {
    *specifiers = (Specifiers){.span.first = parser->next};
    for (;;) {
        parser_skip_annotations(parser);
        if (parser_at(parser, qualifiers)) {
            specifiers->is_typedef |= parser_at(parser, "typedef");
            specifiers->is_const |= parser_at(parser, "const");
            specifiers->in_constant_space |= parser_at(parser, "constant __constant");
            parser->next++;
        } else if (place == PLACE_MEMBER && is_mark(parser_peek(parser)->text)) {
            return check_not_a_mark(parser_peek(parser), parser->err);
        } else if (specifiers->type) {
            specifiers->span.end = parser->next;
            return true;
        } else if (parser_at(parser, "struct union")) {
            TRY(parse_record(parser, &specifiers->type));
        } else if (parser_take(parser, "enum")) {
            specifiers->type = &enum_type;
            TRY(parse_enum(parser));
        } else if (parser_peek(parser)->kind == TOKEN_NAME) {
            TRY(parse_named_type(parser, &specifiers->type));
        } else {
            return parser_refuse_next(parser, "a declaration");
        }
    }
}

// parameters = "(" (specifiers declarator ","?)* ")". They stay in scope for the function's body.
static bool parse_parameters(Parser *parser) {
    while (!parser_at(parser, ")")) {
        Specifiers specifiers;
        Token *name;
        TRY(parse_specifiers(parser, PLACE_PARAMETER, &specifiers));
        TRY(parse_declarator(parser, PLACE_PARAMETER, &specifiers.type, &name));
        if (name)
            TRY(parser_declare(parser, PLACE_PARAMETER, name, (Symbol){.type = specifiers.type}));
        if (!parser_take(parser, ","))
            break;
    }
    return parser_expect(parser, ")");
}

// lengths = ("[" expression? "]")*
static bool parse_lengths(Parser *parser, Place place, const Type **type) {
    if (!parser_take(parser, "["))
        return true;
    size_t first = parser->next;
    parser->tokens[first - 1].opens_length = true;
    TRY(parser_descend(parser) && parse_expression(parser, ""));
    Type array = {.kind = TYPE_ARRAY, .length = parser_since(parser, first)};
    TRY(parser_expect(parser, "]") && parse_lengths(parser, place, type));
    parser->depth--;
    if (!parser->function && place != PLACE_PARAMETER)
        TRY(LIST_PUSH(parser->model->arena, &parser->syntax->lengths, array.length, parser->err));
    array.element = *type;
    return new_type(parser, array, type);
}

static bool refuse_missing_name(const Parser *parser) {
    const Token *token = parser_peek(parser);
    if (word_among(token[-1].text, qualifiers))
        return refuse(parser->err, token[-1].origin, "'%s' is a keyword, so it cannot be a name",
                      token[-1].text);
    if (token->macro)
        return refuse(parser->err, token->origin,
                      "%s is a macro, so no field or variable can have that name", token->macro);
    return parser_refuse_next(parser, "a type and a name");
}

// declarator = ("*" QUALIFIER*)* (NAME | "(" declarator ")") (parameters | lengths)
bool parse_declarator(Parser *parser, Place place, const Type **type, Token **name) {
    TRY(parser_descend(parser));
    for (; parser_at(parser, "*") || parser_at(parser, qualifiers); parser->next++)
        *type = &pointer_type;
    *name = NULL;
    const Type *inner = NULL;
    if (parser_at(parser, "(") && token_is(parser_peek(parser) + 1, "*")) {
        parser->next++;
        TRY(parse_declarator(parser, place, &inner, name) && parser_expect(parser, ")"));
    } else if (parser_peek(parser)->kind == TOKEN_NAME) {
        *name = &parser->tokens[parser->next++];
    } else if (place != PLACE_PARAMETER) {
        return refuse_missing_name(parser);
    }
    if (parser_take(parser, "(")) {
        *type = &function_type;
        TRY(parse_parameters(parser));
    }
    TRY(parse_lengths(parser, place, type));
    if (inner)
        *type = &pointer_type;
    parser_skip_annotations(parser);
    parser->depth--;
    return true;
}
