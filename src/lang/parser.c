// The parser's cursor, its entry points, and functions.
#include "lang/parser.h"

#include <ctype.h>

#include "base/text.h"
#include "lang/library.h"

const Token *peek(const Parser *parser, size_t ahead) {
    static const Token end = {TOKEN_PUNCTUATION, .text = ""};
    const Token *token = token_at(parser->tokens, parser->at + ahead);
    return token ? token : &end;
}

bool next_is(const Parser *parser, const char *words) {
    return parser->at < parser->tokens.count && word_among(peek(parser, 0)->text, words);
}

bool take(Parser *parser, const char *words) {
    bool found = next_is(parser, words);
    parser->at += found;
    return found;
}

Origin here(const Parser *parser) {
    size_t count = parser->tokens.count;
    return count ? parser->tokens.items[parser->at < count ? parser->at : count - 1].origin
                 : (Origin){0};
}

static const char *as_written(const Token *token) {
    return token->macro ? token->macro : token->text;
}

void refuse_next(const Parser *parser, const char *wanted) {
    if (parser->at >= parser->tokens.count)
        give_up(here(parser), "expected %s, but the text ends here", wanted);
    give_up(here(parser), "expected %s before '%s'", wanted, as_written(peek(parser, 0)));
}

void expect(Parser *parser, const char *word) {
    if (take(parser, word))
        return;
    if (next_is(parser, "~"))
        give_up(here(parser), "C has no ~ statement; add up log densities and return the sum, as "
                              "in: lp += normal_lpdf(y, mu, sigma);");
    if (!parser->at)
        refuse_next(parser, FORMAT("'%s'", word));
    const Token *last = &parser->tokens.items[parser->at - 1];
    give_up(last->origin, "expected '%s' after '%s'", word, as_written(last));
}

const Token *expect_name(Parser *parser) {
    if (peek(parser, 0)->kind != TOKEN_NAME)
        refuse_next(parser, "a name");
    return &parser->tokens.items[parser->at++];
}

void enter(Parser *parser) {
    if (++parser->nesting > MAX_NESTING)
        give_up(here(parser), "the code nests past the limit of %d levels", MAX_NESTING);
}

void leave(Parser *parser) {
    parser->nesting--;
}

const char *skip_brackets(Parser *parser) {
    size_t close = tokens_closing(parser->tokens, parser->at);
    if (!next_is(parser, "( [") || close == parser->tokens.count)
        refuse_next(parser, "'('");
    Text text = {.arena = workspace_arena()};
    while (parser->at <= close)
        text_printf(&text, "%s ", parser->tokens.items[parser->at++].text);
    return checked_text(text_finish(&text, workspace_error()));
}

static void check_character(const Token *token) {
    unsigned char first = (unsigned char)token->text[0];
    if (token->kind != TOKEN_PUNCTUATION || strchr("()[]{}<>+-*/%&|^~!=?:;,.", first))
        return;
    if (first == '"' || first == '\'')
        give_up(token->origin, "this quote (%c) is never closed", first);
    if (first == '#')
        give_up(token->origin, "a directive starts its line, and a comment starts with //");
    if (first >= 0x80)
        give_up(token->origin,
                "'%s' is not ASCII, which code outside comments must be; it may only look like a "
                "space, a minus or a quote",
                token->text);
    if (first == '$')
        give_up(token->origin, "stray '$'; a field is reached as in d->y");
    if (isprint(first))
        give_up(token->origin, "stray '%c'", first);
    give_up(token->origin, "stray control character %d", first);
}

// Afterwards, each bracket is known to have its partner.
static void check_tokens(TokenRange tokens) {
    const Token *open[MAX_NESTING];
    size_t depth = 0;
    for (const Token *token = tokens.items; token != LIST_END(tokens); token++) {
        int change = token_depth_change(token);
        check_character(token);
        if (change > 0 && depth == MAX_NESTING)
            give_up(token->origin, "brackets nest past the limit of %d levels", MAX_NESTING);
        if (change > 0)
            open[depth++] = token;
        if (change >= 0)
            continue;
        if (depth == 0)
            give_up(token->origin, "this '%s' closes nothing", token->text);
        const Token *opener = open[--depth];
        if (strchr("()[]{}", opener->text[0])[1] != token->text[0])
            give_up(token_is(opener, "{") ? token->origin : opener->origin,
                    "the '%s' on line %d does not match the '%s' on line %d", opener->text,
                    opener->origin.line, token->text, token->origin.line);
    }
    if (depth)
        give_up(open[depth - 1]->origin, "this '%s' is never closed", open[depth - 1]->text);
}

// Functions

static void open_parameters(Parser *parser, Function *function) {
    parser->function = function;
    EACH_ITEM (Variable, parameter, function->parameters)
        add_symbol(parser, (Symbol){parameter->name, parameter->origin, .value = use(parameter)},
                   false);
}

static void check_labels(Block body) {
    Statement *const *statements = every_statement(body);
    NameTable labels = {0};
    EACH (Statement, statement, statements)
        if (statement->kind == STATEMENT_LABEL)
            note_name(&labels, statement->text);
    EACH (Statement, statement, statements)
        if (statement->kind == STATEMENT_GOTO && !table_find(&labels, statement->text))
            give_up(statement->origin, "there is no label '%s' in this function", statement->text);
}

// The context is a parser of its own, at the body's first token.
static void parse_body(void *context) {
    Parser *parser = context;
    Function *function = parser->function;
    Block body = {0};
    open_parameters(parser, function);
    parse_compound(parser, &body);
    check_labels(body);
    function->body = body;
}

static bool same_parameters(VariableList a, VariableList b) {
    TRY(a.count == b.count);
    for (size_t i = 0; i < a.count; i++) {
        const Type *x = a.items[i]->type, *y = b.items[i]->type;
        TRY(same_type(x, y) && x->target.memory == y->target.memory);
    }
    return true;
}

static bool has_attribute(const Declarator *declarator, const char *name) {
    return declarator->attributes && strstr(declarator->attributes, name);
}

static Function *new_function(const Parser *parser, const Declarator *declarator) {
    const char *name = declarator->name->text;
    return MAKE(Function, parser->unit->library ? FUNCTION_AUTHOR : FUNCTION_LIBRARY, name, name,
                declarator->type, declarator->parameters, .origin = declarator->name->origin);
}

// Finds the earlier declaration of the same overload, or adds one.
static Function *declare_function(Parser *parser, const Declarator *declarator) {
    Unit *unit = parser->unit;
    Function *made = new_function(parser, declarator);
    if (unit->library && !unit->host->names_hook(unit->context, made->name))
        made->device_name = device_name(parser, made->name);
    const Symbol *symbol = unit_symbol(unit, made->name);
    if (!symbol || !symbol->function)
        return add_symbol(parser, (Symbol){made->name, made->origin, .function = made}, true)
            ->function;
    Function *known = symbol->function;
    for (int number = 2; !same_parameters(known->parameters, made->parameters); number++) {
        if (unit->library && !has_attribute(declarator, "overloadable"))
            give_up(made->origin, "'%s' is already declared with other parameters, at %s:%d",
                    made->name, known->origin.file, known->origin.line);
        if (number == MAX_ARGUMENTS)
            give_up(made->origin, "'%s' is past the limit of %d overloads", made->name, number);
        if (!known->overload && unit->library)
            made->device_name = FORMAT("simrun_overload%d_%s", number, made->name);
        known = known->overload = known->overload ? known->overload : made;
    }
    if (!same_type(known->result, made->result))
        give_up(made->origin, "'%s' is already declared with another result, at %s:%d", made->name,
                known->origin.file, known->origin.line);
    return known;
}

// The companion of one of the library's array functions, as simrun/arrays.h describes it.
static void declare_adjoint(Parser *parser, const Function *function) {
    const char *name = FORMAT("%s_adjoint", function->name);
    Function *adjoint = MAKE(Function, FUNCTION_LIBRARY, name, name, &void_type,
                             .origin = function->origin, .is_macro = true);
    EACH_ITEM (Variable, parameter, function->parameters)
        PUSH(&adjoint->parameters, parameter);
    EACH_ITEM (Variable, parameter, function->parameters) {
        Variable *made =
            new_variable(FORMAT("d_%s", parameter->name), pointer_to(real_type(), (Qualifiers){0}));
        made->extent = parameter->extent;
        const Type *type = is_address(parameter->type) ? parameter->type->element : parameter->type;
        if (type->kind != TYPE_INTEGER)
            PUSH(&adjoint->parameters, made);
    }
    if (function->result->kind == TYPE_REAL)
        PUSH(&adjoint->parameters, new_variable("seed", real_type()));
    add_symbol(parser, (Symbol){name, function->origin, .function = adjoint}, true);
}

static void add_definition(Unit *unit, Function *function) {
    Tree *tree = &unit->parsed.tree;
    PUSH(&tree->functions, function);
    emit(&tree->items, (Statement){STATEMENT_FUNCTION, function->origin, .function = function});
}

// function: specifiers declarator (";" | compound)
void parse_function(Parser *parser, Declarator declarator) {
    Unit *unit = parser->unit;
    Origin origin = declarator.name->origin;
    if (declarator.is_kernel)
        give_up(origin, "a model has hooks and helpers, but no kernels; remove 'kernel'");
    Function *function = declare_function(parser, &declarator);
    if (has_attribute(&declarator, "noinline"))
        function->attributes = " __attribute__((noinline))";
    function->is_macro = !unit->library && !next_is(parser, "{");
    function->has_derivative =
        !unit->library && (unit_symbol(unit, FORMAT("%s_partials", function->name)) ||
                           unit_macro(unit, FORMAT("%s_adjoint", function->name)));
    if (function->is_macro && function->has_derivative)
        declare_adjoint(parser, function);
    if (!next_is(parser, "{")) {
        expect(parser, ";");
        return;
    }
    if (function->written.count)
        give_up(origin, "'%s' is already defined, at %s:%d", function->name, function->origin.file,
                function->origin.line);
    size_t end = tokens_closing(parser->tokens, parser->at) + 1;
    function->origin = origin;
    function->parameters = declarator.parameters;
    function->written = tokens_between(parser->tokens, parser->at, end);
    add_definition(unit, function);
    Parser inner = {unit, parser->tokens, parser->at, .function = function};
    parser->at = end;
    if (!unit->library || attempt(parse_body, &inner))
        return;
    if (unit->is_final || !unit->preprocessed.guessed)
        abandon();
    // Only the final sizes show whether the fault is real. Until then, any name may be a size.
    unit->parsed.is_partial = true;
    note_mentions(unit, function->written);
}

const Function *library_body(const Unit *unit, const Function *function) {
    Parser parser = {unit->library, function->written, .function = (Function *)function};
    if (!function->body.count && function->written.count)
        REQUIRE(unit_run(unit->library, true, parse_body, &parser, workspace_error()));
    return function;
}

// Entry points

// file: (";" | annotation | declaration)*
void parse_file(Unit *unit, TokenRange tokens) {
    Parser parser = {unit, .tokens = tokens};
    check_tokens(tokens);
    while (parser.at < tokens.count)
        if (!take(&parser, ";") && !parse_annotation(&parser, &unit->parsed.tree.items))
            parse_declaration(&parser, PLACE_FILE, &unit->parsed.tree.items);
}

Expression *parse_formula(Parser *parser) {
    check_tokens(parser->tokens);
    Expression *formula = parse_assignment(parser);
    if (parser->at < parser->tokens.count)
        give_up(here(parser), "the expression has no place for '%s'", peek(parser, 0)->text);
    return formula;
}

Expression *parse_text(const Unit *unit, const char *text, const char *const *names,
                       Expression *const *values) {
    Unit *bare = notes_on(parse_text, unit, sizeof *bare);
    bare->library = unit->library;
    Parser parser = {bare, .tokens = tokenize(text, (Origin){0})};
    for (size_t i = 0; values[i]; i++)
        add_symbol(&parser, (Symbol){names[i], .value = values[i]}, false);
    return parse_formula(&parser);
}

Function *parse_prototype(Unit *unit, const char *text, Origin origin) {
    Parser parser = {unit, .tokens = tokenize(text, origin)};
    Declarator declarator = parse_typed_name(&parser, PLACE_PARAMETER);
    return new_function(&parser, &declarator);
}

static TokenRange substitute(TokenRange written, Substitutions substitutions) {
    TokenList tokens = {0};
    const Token *next = written.items;
    for (size_t k = 0; k < substitutions.count; k++) {
        const Expression *part = substitutions.items[k].part;
        for (; next < part->written.items; next++)
            PUSH(&tokens, *next);
        next += part->written.count;
        TokenRange text = tokenize(substitutions.items[k].text, part->origin);
        for (size_t i = 0; i < text.count; i++)
            PUSH(&tokens, text.items[i]);
    }
    for (; next < LIST_END(written); next++)
        PUSH(&tokens, *next);
    return tokens_all(&tokens);
}

void unit_define(Unit *unit, const char *prototype, const Expression *argument,
                 Substitutions substitutions) {
    Function *function = parse_prototype(unit, prototype, argument->written.items->origin);
    function->name = function->device_name = FORMAT("simrun_%s", function->name);
    function->written = substitute(argument->written, substitutions);
    Parser parser = {unit, .tokens = function->written};
    open_parameters(&parser, function);
    Expression *formula = parse_formula(&parser);
    check_conversion(formula, function->result);
    emit(&function->body, (Statement){STATEMENT_RETURN, function->origin, .value = formula});
    add_definition(unit, function);
}
