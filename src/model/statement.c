// Statements and expressions, read for their scopes and the names that they use.
#include "model/parser.h"

static bool use_symbol(Parser *parser, Token *name, Symbol *symbol) {
    name->prefix = symbol->prefix;
    name->uses_variable = parser->function && symbol->kind == SYMBOL_VARIABLE;
    if (symbol->kind != SYMBOL_FUNCTION || !parser->function)
        return true;
    symbol->called = true;
    return LIST_PUSH(parser->model->arena, &parser->function->calls, ((Call){symbol, name->origin}),
                     parser->err);
}

// An expression never starts the file, so the name has a token before it.
static bool use_name(Parser *parser, Token *name) {
    Arena *arena = parser->model->arena;
    if (word_among(name[-1].text, ". ->"))
        return LIST_PUSH(arena, &parser->syntax->inner_names, *name, parser->err);
    if (word_among(name[-1].text, "struct union enum")) {
        name->prefix = OWN_PREFIX;
        return true;
    }
    Symbol *symbol = parser_find(parser, name->text);
    if (symbol)
        return use_symbol(parser, name, symbol);
    TRY(check_not_a_mark(name, parser->err));
    if (!token_is(name + 1, "("))
        return LIST_PUSH(arena, &parser->syntax->undeclared, *name, parser->err);
    if (table_find(&parser->model->reading->library.adapted, name->text))
        name->prefix = CALL_PREFIX;
    return LIST_PUSH(arena, &parser->syntax->outside_names, *name, parser->err);
}

// Whether the next token can only start another statement, so that a ';' is missing before it.
static bool at_next_statement(const Parser *parser) {
    return !word_among(parser_peek(parser)[-1].text, ". ->") &&
           (parser_at(parser, "if else for while do switch return break continue") ||
            parser_at_type(parser));
}

bool parse_expression(Parser *parser, const char *stops) {
    for (int depth = 0; parser->next < parser->count;) {
        Token *token = parser_peek(parser);
        if (depth == 0 && (token_depth_change(token) < 0 || parser_at(parser, stops) ||
                           (token->kind == TOKEN_NAME && at_next_statement(parser))))
            break;
        if (parser->function && token_is(token, "{") && token_is(token - 1, "(")) {
            TRY(parse_statement(parser)); // a statement expression, as macros have them
            continue;
        }
        depth += token_depth_change(token);
        if (token->kind == TOKEN_NAME)
            TRY(use_name(parser, token));
        parser->next++;
    }
    return true;
}

static bool parse_condition(Parser *parser) {
    return parser_expect(parser, "(") && parse_expression(parser, "") && parser_expect(parser, ")");
}

// simple = declaration | expression ";"
static bool parse_simple(Parser *parser) {
    const Token *first = parser_peek(parser);
    bool unknown_type = first->kind == TOKEN_NAME && first[1].kind == TOKEN_NAME &&
                        !parser_find(parser, first->text) && !parser_at(parser, "sizeof else");
    if (parser_at_type(parser) || unknown_type)
        return parse_declaration(parser, PLACE_BLOCK);
    return parse_expression(parser, ";") && parser_expect(parser, ";");
}

// if = "if" condition statement ("else" (if | statement))?
static bool parse_if(Parser *parser) {
    do {
        TRY(parse_condition(parser) && parse_statement(parser));
        if (!parser_take(parser, "else"))
            return true;
    } while (parser_take(parser, "if"));
    return parse_statement(parser);
}

// for = "for" "(" simple expression ")" statement
static bool parse_for(Parser *parser) {
    size_t outer = parser->open_locals.count;
    TRY(parser_expect(parser, "(") && parse_simple(parser));
    TRY(parse_expression(parser, "") && parser_expect(parser, ")"));
    return parse_statement(parser) && parser_leave_scope(parser, outer);
}

static bool parse_block(Parser *parser) {
    size_t outer = parser->open_locals.count;
    while (!parser_take(parser, "}"))
        TRY(parse_statement(parser));
    return parser_leave_scope(parser, outer);
}

// The count in `#pragma unroll K` may be a size or one of the model's constants.
static bool parse_pragma(Parser *parser, Token *pragma) {
    enum { COUNT_START = 3 };
    Arena *arena = parser->model->arena;
    TokenList words;
    parser->next++;
    TRY(tokenize(arena, pragma->text, pragma->origin, &words, parser->err));
    if (!token_is(token_at(tokens_all(&words), COUNT_START - 1), "unroll"))
        return true;
    TRY(LIST_PUSH(arena, &words, (Token){.text = ""}, parser->err));
    Text text = {.arena = arena};
    text_printf(&text, "#pragma unroll");
    for (size_t i = COUNT_START; i + 1 < words.count; i++) {
        Token *word = &words.items[i];
        TRY(word->kind != TOKEN_NAME || use_name(parser, word));
        text_printf(&text, " %s%s", word->prefix ? word->prefix : "", word->text);
    }
    return (pragma->text = text_finish(&text, parser->err)) != NULL;
}

// labels = (annotation | "case" expression ":" | NAME ":")*
static bool parse_labels(Parser *parser) {
    for (;;) {
        Token *token = parser_peek(parser);
        if (token->kind == TOKEN_PRAGMA)
            TRY(parse_pragma(parser, token));
        else if (parser_take(parser, "case"))
            TRY(parse_expression(parser, ":") && parser_expect(parser, ":"));
        else if (token->kind == TOKEN_NAME && token_is(token + 1, ":"))
            parser->next += 2;
        else if (!parser_skip_annotations(parser))
            return true;
    }
}

static bool parse_unlabelled(Parser *parser) {
    if (parser_take(parser, "{"))
        return parse_block(parser);
    if (parser_take(parser, "if"))
        return parse_if(parser);
    if (parser_take(parser, "for"))
        return parse_for(parser);
    if (parser_take(parser, "while") || parser_take(parser, "switch"))
        return parse_condition(parser) && parse_statement(parser);
    if (parser_take(parser, "do"))
        return parse_statement(parser) && parser_expect(parser, "while") &&
               parse_condition(parser) && parser_expect(parser, ";");
    if (parser_take(parser, "goto")) {
        parser->next += parser_peek(parser)->kind == TOKEN_NAME;
        return parser_expect(parser, ";");
    }
    if (parser_take(parser, "return") || parser_take(parser, "break") ||
        parser_take(parser, "continue"))
        return parse_expression(parser, ";") && parser_expect(parser, ";");
    if (parser_at(parser, "else"))
        return refuse(parser->err, parser_peek(parser)->origin, "this 'else' has no 'if'");
    return parser_at(parser, "}") || parse_simple(parser);
}

bool parse_statement(Parser *parser) {
    TRY(parser_descend(parser) && parse_labels(parser) && parse_unlabelled(parser));
    parser->depth--;
    return true;
}
