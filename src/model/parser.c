#include "model/parser.h"

#include <ctype.h>
#include <string.h>

bool parser_take(Parser *parser, const char *text) {
    bool found = token_is(parser_peek(parser), text);
    parser->next += found;
    return found;
}

bool parser_refuse_next(const Parser *parser, const char *wanted) {
    const Token *next = parser_peek(parser);
    if (parser->next == parser->count)
        return refuse(parser->err, next->origin, "expected %s, but the model ends here", wanted);
    return refuse(parser->err, next->origin, "expected %s before '%s'", wanted,
                  next->macro ? next->macro : next->text);
}

bool parser_expect(Parser *parser, const char *text) {
    if (parser_take(parser, text))
        return true;
    const Token *last = parser_peek(parser) - 1;
    return refuse(parser->err, last->origin, "expected '%s' after '%s'", text,
                  last->macro ? last->macro : last->text);
}

bool parser_skip_annotations(Parser *parser) {
    size_t first = parser->next;
    for (;; parser->next++) {
        const Token *token = parser_peek(parser);
        if (parser_at(parser, "__attribute__ _Pragma") && token_is(token + 1, "("))
            parser->next =
                tokens_closing((TokenRange){parser->tokens, parser->count}, parser->next + 1);
        else if (token->kind != TOKEN_PRAGMA)
            return parser->next > first;
    }
}

bool parser_descend(Parser *parser) {
    return ++parser->depth <= MAX_NESTING ||
           refuse(parser->err, parser_peek(parser)->origin,
                  "the code nests past the limit of %d levels", MAX_NESTING);
}

Symbol *parser_find(const Parser *parser, const char *name) {
    Symbol *local = table_find(&parser->locals, name);
    return local ? local : table_find(&parser->syntax->symbols, name);
}

static bool declare_local(Parser *parser, Symbol *symbol) {
    Arena *arena = parser->model->arena;
    symbol->shadowed = table_find(&parser->locals, symbol->name->text);
    return LIST_PUSH(arena, &parser->syntax->inner_names, *symbol->name, parser->err) &&
           LIST_PUSH(arena, &parser->open_locals, symbol, parser->err) &&
           table_set(arena, &parser->locals, symbol->name->text, symbol, parser->err);
}

// Every name but those that the engine calls for gets a prefix, so none can meet the library's.
static bool declare_global(Parser *parser, Symbol *symbol) {
    const Model *model = parser->model;
    const char *name = symbol->name->text;
    bool is_function = symbol->kind == SYMBOL_FUNCTION;
    if (strcmp(name, "real") == 0)
        return refuse(parser->err, symbol->name->origin,
                      "simrun defines 'real'; choose it with [device] precision");
    if (!kind_struct(model->kind, name) && !(is_function && kind_hook(model->kind, name)))
        symbol->prefix = OWN_PREFIX;
    if (is_function)
        TRY(LIST_PUSH(model->arena, &parser->syntax->functions, symbol, parser->err));
    return table_set(model->arena, &parser->syntax->symbols, name, symbol, parser->err);
}

static bool declare(Parser *parser, Place place, Symbol wanted, Symbol **symbol) {
    const Token *name = wanted.name;
    TRY(check_not_reserved(name, parser->err));
    *symbol = place == PLACE_FILE ? table_find(&parser->syntax->symbols, name->text) : NULL;
    if (*symbol)
        return (wanted.kind == SYMBOL_FUNCTION && (*symbol)->kind == SYMBOL_FUNCTION) ||
               refuse(parser->err, name->origin, "'%s' is already declared, at %s:%d", name->text,
                      (*symbol)->name->origin.file, (*symbol)->name->origin.line);
    TRY(NEW(parser->model->arena, *symbol, 1, parser->err));
    **symbol = wanted;
    return place == PLACE_FILE ? declare_global(parser, *symbol) : declare_local(parser, *symbol);
}

Symbol *parser_declare(Parser *parser, Place place, Token *name, Symbol symbol) {
    Symbol *declared;
    symbol.name = name;
    if (!declare(parser, place, symbol, &declared))
        return NULL;
    name->prefix = declared->prefix;
    return declared;
}

bool parser_leave_scope(Parser *parser, size_t kept) {
    while (parser->open_locals.count > kept) {
        const Symbol *symbol = parser->open_locals.items[--parser->open_locals.count];
        TRY(table_set(parser->model->arena, &parser->locals, symbol->name->text, symbol->shadowed,
                      parser->err));
    }
    return true;
}

bool parser_insert(Parser *parser, Insertion insertion) {
    Syntax *syntax = parser->syntax;
    TRY(LIST_PUSH(parser->model->arena, &syntax->insertions, insertion, parser->err));
    Insertion *place = &syntax->insertions.items[syntax->insertions.count - 1];
    for (; place > syntax->insertions.items && place[-1].index > insertion.index; place--)
        place[0] = place[-1];
    *place = insertion;
    return true;
}

static bool check_character(const Token *token, Error *err) {
    unsigned char first = (unsigned char)token->text[0];
    if (token->kind != TOKEN_PUNCTUATION || strchr("()[]{}<>+-*/%&|^~!=?:;,.", first))
        return true;
    if (first == '"' || first == '\'')
        return refuse(err, token->origin, "this quote (%c) is never closed", first);
    if (first == '#')
        return refuse(err, token->origin,
                      "a directive starts its line, and a comment starts with //");
    if (first >= 0x80)
        return refuse(err, token->origin,
                      "'%s' is not ASCII, which code outside comments must be; it may only look "
                      "like a space, a minus or a quote",
                      token->text);
    return isprint(first) ? refuse(err, token->origin, "stray '%c'", first)
                          : refuse(err, token->origin, "stray control character %d", first);
}

static bool check_tokens(TokenRange tokens, Error *err) {
    const Token *open[MAX_NESTING];
    size_t depth = 0;
    for (size_t i = 0; i < tokens.count; i++) {
        const Token *token = &tokens.items[i];
        int change = token_depth_change(token);
        TRY(check_character(token, err));
        if (change > 0 && depth == MAX_NESTING)
            return refuse(err, token->origin, "brackets nest past the limit of %d levels",
                          MAX_NESTING);
        if (change > 0)
            open[depth++] = token;
        if (change >= 0)
            continue;
        if (depth == 0)
            return refuse(err, token->origin, "this '%s' closes nothing", token->text);
        const Token *opener = open[--depth];
        if (strchr("()[]{}", opener->text[0])[1] != token->text[0])
            return refuse(err, token_is(opener, "{") ? token->origin : opener->origin,
                          "the '%s' on line %d does not match the '%s' on line %d", opener->text,
                          opener->origin.line, token->text, token->origin.line);
    }
    return depth == 0 ||
           refuse(err, open[depth - 1]->origin, "this '%s' is never closed", open[depth - 1]->text);
}

// Otherwise the earlier uses would silently mean the library's function, or a size.
static bool check_declared_first(const Syntax *syntax, const TokenList *uses, Error *err) {
    for (size_t i = 0; i < uses->count; i++) {
        const Token *use = &uses->items[i];
        const Symbol *symbol = table_find(&syntax->symbols, use->text);
        if (symbol)
            return refuse(err, use->origin,
                          "'%s' is used before its declaration at %s:%d; move that up", use->text,
                          symbol->name->origin.file, symbol->name->origin.line);
    }
    return true;
}

// Copies what was not dropped, and points functions and insertions at the copy.
static bool keep_tokens(const Parser *parser) {
    Model *model = parser->model;
    size_t *kept_before;
    TRY(NEW(model->arena, kept_before, parser->count + 1, parser->err));
    for (size_t i = 0; i < parser->count; i++) {
        if (!parser->dropped[i])
            TRY(LIST_PUSH(model->arena, &model->tokens, parser->tokens[i], parser->err));
        kept_before[i + 1] = model->tokens.count;
    }
    for (size_t i = 0; i < parser->definitions.count; i++) {
        Span span = parser->definitions.items[i];
        model->functions.items[i].tokens = tokens_between(
            tokens_all(&model->tokens), kept_before[span.first], kept_before[span.end]);
    }
    for (size_t i = 0; i < parser->syntax->insertions.count; i++) {
        Insertion *insertion = &parser->syntax->insertions.items[i];
        insertion->index = kept_before[insertion->index];
    }
    return true;
}

// file = (";" | "_Static_assert" expression | declaration)*
static bool parse_file(Parser *parser) {
    while (parser->next < parser->count) {
        if (parser_peek(parser)->kind == TOKEN_PRAGMA || parser_at(parser, ";"))
            parser->next++;
        else if (parser_take(parser, "_Static_assert"))
            TRY(parse_expression(parser, ";") && parser_expect(parser, ";"));
        else
            TRY(parse_declaration(parser, PLACE_FILE));
    }
    return true;
}

bool parse_model(Model *model, Error *err) {
    Reading *reading = model->reading;
    TokenList *tokens = &reading->preprocessed.tokens;
    reading->syntax = (Syntax){0};
    model->tokens = (TokenList){0};
    memset(&model->functions, 0, sizeof model->functions);
    TRY(check_tokens(tokens_all(tokens), err));

    Parser parser = {
        .model = model, .syntax = &reading->syntax, .err = err, .count = tokens->count};
    Token end = {.kind = TOKEN_PUNCTUATION, .text = ""};
    if (tokens->count)
        end.origin = tokens->items[tokens->count - 1].origin;
    TRY(LIST_PUSH(model->arena, tokens, end, err));
    TRY(NEW(model->arena, parser.dropped, tokens->count, err));
    parser.tokens = tokens->items;
    TRY(parse_file(&parser));
    TRY(check_declared_first(parser.syntax, &parser.syntax->undeclared, err));
    TRY(check_declared_first(parser.syntax, &parser.syntax->outside_names, err));
    return keep_tokens(&parser);
}
