// Declarations and statements.
#include "lang/constants.h"
#include "lang/parser.h"

static void parse_statement(Parser *parser, Block *out);

// The count in `#pragma unroll K` may be a size or one of the model's constants.
static void parse_pragma(Parser *parser, Block *out) {
    enum { COUNT_START = 3 };
    const Token *pragma = &parser->tokens.items[parser->at++];
    Statement *made =
        emit(out, (Statement){STATEMENT_PRAGMA, pragma->origin, .text = pragma->text});
    TokenRange words = tokenize(pragma->text, pragma->origin);
    if (words.count <= COUNT_START || !token_is(&words.items[COUNT_START - 1], "unroll"))
        return;
    TokenRange outer = parser->tokens;
    size_t at = parser->at;
    parser->tokens = words;
    parser->at = COUNT_START;
    made->text = "#pragma unroll";
    made->value = parse_assignment(parser);
    parser->tokens = outer;
    parser->at = at;
}

// annotation: PRAGMA | "_Pragma" "(" STRING ")" | "_Static_assert" "(" assignment ("," STRING)? ")"
bool parse_annotation(Parser *parser, Block *out) {
    Statement made = {STATEMENT_PRAGMA, .origin = here(parser)};
    if (peek(parser, 0)->kind == TOKEN_PRAGMA) {
        parse_pragma(parser, out);
        return true;
    }
    size_t after_attribute = tokens_closing(parser->tokens, parser->at + 1) + 1;
    if (next_is(parser, "_Pragma") ||
        (next_is(parser, "__attribute__") && after_attribute < parser->tokens.count &&
         word_among(parser->tokens.items[after_attribute].text, "for while do ;"))) {
        const char *word = expect_name(parser)->text;
        made.text = FORMAT("%s%s", word, skip_brackets(parser));
    } else if (take(parser, "_Static_assert")) {
        made.kind = STATEMENT_ASSERT;
        expect(parser, "(");
        made.value = parse_assignment(parser);
        made.text = take(parser, ",") ? parse_assignment(parser)->text : "\"\"";
        expect(parser, ")");
    } else {
        return false;
    }
    emit(out, made);
    return true;
}

// A struct takes the name of its first typedef at file scope.
static void declare_type(Parser *parser, Place place, Declarator declared) {
    const Token *name = declared.name;
    if (place == PLACE_FILE && is_record(declared.type) && !declared.type->name)
        ((Type *)declared.type)->name = device_name(parser, name->text);
    add_symbol(parser,
               (Symbol){name->text, name->origin, declared.type, .qualifiers = declared.qualifiers},
               place == PLACE_FILE);
}

// OpenCL C 1.2 has lasting variables only at file scope, and only in the constant space.
static Variable *new_declared(const Parser *parser, Place place, Declarator declared) {
    const Token *name = declared.name;
    const Type *innermost = innermost_type(declared.type);
    bool is_fixed = declared.qualifiers.is_const || declared.qualifiers.memory == IN_CONSTANT;
    if (innermost == &void_type || innermost->kind >= TYPE_FUNCTION ||
        (is_record(innermost) && !innermost->is_complete))
        give_up(name->origin, "the size of '%s' is not known here", name->text);
    if (!is_fixed && (place == PLACE_FILE || declared.is_static))
        give_up(name->origin, "'%s' is %s, so it must be const; what changes belongs in a struct",
                name->text, place == PLACE_FILE ? "outside any function" : "static");
    Variable *variable = new_variable(name->text, declared.type);
    variable->qualifiers = declared.qualifiers;
    variable->attributes = declared.attributes;
    variable->origin = name->origin;
    if (place == PLACE_FILE) {
        variable->name = device_name(parser, name->text);
        variable->qualifiers.memory = IN_CONSTANT;
        variable->is_table = true;
    }
    return variable;
}

// variable: declarator ("=" initializer)?
static void declare_variable(Parser *parser, Place place, Declarator declared, Block *out) {
    const Token *name = declared.name;
    refuse_if_mark(parser, peek(parser, 0));
    Variable *variable = new_declared(parser, place, declared);
    Symbol *symbol = add_symbol(parser, (Symbol){name->text, name->origin, .value = use(variable)},
                                place == PLACE_FILE);
    Expression *value =
        take(parser, "=") ? parse_initializer(parser, &variable->type, name->text) : NULL;
    const Type *type = symbol->value->type = variable->type;
    if (type->kind == TYPE_ARRAY && !type->length_as_written && !type->initializer)
        give_up(name->origin, "'%s' needs a length, as in %s[N]", name->text, name->text);
    if (variable->is_table || (variable->qualifiers.is_const && !variable->qualifiers.is_volatile))
        variable->initializer = value;
    emit(out, (Statement){STATEMENT_DECLARE, name->origin, .variable = variable, .value = value});
}

// declaration: function | specifiers (variable ("," variable)*)? ";"
void parse_declaration(Parser *parser, Place place, Block *out) {
    Declarator base = parse_specifiers(parser, place);
    const Token *last = &parser->tokens.items[parser->at - 1];
    // Without its ';', a struct would take the next declaration's type for a name.
    if (token_is(last, "}") && peek(parser, 1)->kind == TOKEN_NAME &&
        !token_is(peek(parser, 1), "__attribute__") && !starts_type(parser, 1) &&
        starts_type(parser, 0))
        give_up(last->origin, "expected %s';' after '}'", base.is_typedef ? "a name and " : "");
    if (!word_among(last->text, "local global constant private kernel shared") && take(parser, ";"))
        return;
    do {
        Declarator declared = parse_declarator(parser, place, base);
        if (declared.is_function && (place != PLACE_FILE || declared.is_typedef))
            give_up(declared.name->origin,
                    "the function '%s' is inside another; is a '}' missing above?",
                    declared.name->text);
        if (declared.is_function) {
            parse_function(parser, declared);
            return;
        }
        if (declared.is_typedef)
            declare_type(parser, place, declared);
        else
            declare_variable(parser, place, declared, out);
    } while (take(parser, ","));
    expect(parser, ";");
}

// As in `Thing x;`, or `Thing *x = ...`.
static bool starts_unknown_type(Parser *parser) {
    const Token *first = peek(parser, 0);
    bool is_pointer = token_is(peek(parser, 1), "*");
    return first->kind == TOKEN_NAME && peek(parser, 1 + is_pointer)->kind == TOKEN_NAME &&
           (!is_pointer || token_is(peek(parser, 3), "=")) && !look_up(parser, first) &&
           !token_is(first, "sizeof");
}

static void parse_evaluation(Parser *parser, Block *out) {
    Origin origin = here(parser);
    Expression *value = parse_comma(parser);
    if (is_operator(value, OP_LESS) && token_is(value->operands[1]->written.items, "-"))
        give_up(value->origin, "this compares, and assigns nothing; write = for <-");
    emit(out, (Statement){STATEMENT_EVALUATE, origin, .value = value});
}

// simple: declaration | comma? ";"
static void parse_simple(Parser *parser, Block *out) {
    if (token_is(peek(parser, 1), "in"))
        give_up(here(parser), "a loop counts from 0, as in: for (int i = 0; i < N; i++)");
    if (starts_type(parser, 0) || starts_unknown_type(parser)) {
        parse_declaration(parser, PLACE_BLOCK, out);
        return;
    }
    if (token_is(peek(parser, 1), "~"))
        parser->at++;
    else if (!next_is(parser, ";"))
        parse_evaluation(parser, out);
    expect(parser, ";");
}

static Expression *parse_condition(Parser *parser) {
    expect(parser, "(");
    Expression *condition = check_condition(parse_comma(parser));
    expect(parser, ")");
    return condition;
}

// The braces of a branch or a loop need no statement of their own.
static void parse_arm(Parser *parser, Block *out) {
    size_t outer = open_scope(parser);
    do
        parse_statement(parser, out);
    while (out->count && out->items[out->count - 1]->kind >= STATEMENT_CASE &&
           out->items[out->count - 1]->kind <= STATEMENT_LABEL && !next_is(parser, "}"));
    if (out->count == 1 && out->items[0]->kind == STATEMENT_BLOCK)
        *out = out->items[0]->body;
    close_scope(parser, outer);
}

// if: "if" condition statement ("else" statement)?
static void parse_if(Parser *parser, Statement *branch) {
    int outer = parser->chain;
    for (;;) {
        branch->value = parse_condition(parser);
        parse_arm(parser, &branch->body);
        if (!take(parser, "else"))
            break;
        if (!take(parser, "if")) {
            parse_arm(parser, &branch->otherwise);
            break;
        }
        if (++parser->chain > MAX_CHAIN)
            give_up(here(parser), "this chain of `else if` is past the limit of %d", MAX_CHAIN);
        branch = emit(&branch->otherwise, (Statement){STATEMENT_IF, .origin = here(parser)});
    }
    parser->chain = outer;
}

// for: "(" simple comma? ";" comma? ")" statement
static void parse_for(Parser *parser, Statement *loop) {
    size_t outer = open_scope(parser);
    expect(parser, "(");
    parse_simple(parser, &loop->start);
    loop->value = next_is(parser, ";") ? integer(1) : check_condition(parse_comma(parser));
    expect(parser, ";");
    if (!next_is(parser, ")"))
        parse_evaluation(parser, &loop->step);
    expect(parser, ")");
    parse_arm(parser, &loop->body);
    close_scope(parser, outer);
}

static void parse_do(Parser *parser, Statement *loop) {
    parse_arm(parser, &loop->body);
    expect(parser, "while");
    loop->value = parse_condition(parser);
    expect(parser, ";");
}

// while, switch: condition statement
static void parse_headed(Parser *parser, Statement *statement) {
    statement->value = parse_condition(parser);
    parse_arm(parser, &statement->body);
}

static void parse_case(Parser *parser, Statement *label) {
    if (token_is(&parser->tokens.items[parser->at - 1], "case"))
        label->value = parse_assignment(parser);
    expect(parser, ":");
}

static void parse_jump(Parser *parser, Statement *jump) {
    const Function *function = parser->function;
    if (jump->kind == STATEMENT_GOTO)
        jump->text = expect_name(parser)->text;
    if (jump->kind == STATEMENT_RETURN && !next_is(parser, ";"))
        check_conversion(jump->value = parse_comma(parser), function->result);
    else if (jump->kind == STATEMENT_RETURN && function->result != &void_type)
        give_up(jump->origin, "%s must return a value", function->name);
    expect(parser, ";");
}

static void parse_block(Parser *parser, Statement *block) {
    size_t outer = open_scope(parser);
    parser->at--;
    parse_compound(parser, &block->body);
    close_scope(parser, outer);
}

static const struct {
    const char *words;
    StatementKind kind;
    void (*parse)(Parser *parser, Statement *statement);
} forms[] = {
    {"{", STATEMENT_BLOCK, parse_block},
    {"if", STATEMENT_IF, parse_if},
    {"for", STATEMENT_LOOP, parse_for},
    {"while", STATEMENT_LOOP, parse_headed},
    {"do", STATEMENT_DO, parse_do},
    {"switch", STATEMENT_SWITCH, parse_headed},
    {"case default", STATEMENT_CASE, parse_case},
    {"goto", STATEMENT_GOTO, parse_jump},
    {"break", STATEMENT_BREAK, parse_jump},
    {"continue", STATEMENT_CONTINUE, parse_jump},
    {"return", STATEMENT_RETURN, parse_jump},
};

static void parse_statement(Parser *parser, Block *out) {
    Block annotations = {0};
    while (parse_annotation(parser, &annotations))
        ;
    Statement made = {.origin = here(parser)};
    emit_all(next_is(parser, "for while do") ? &made.hints : out, annotations);
    size_t form = 0, form_count = sizeof forms / sizeof *forms;
    while (form < form_count && !take(parser, forms[form].words))
        form++;
    enter(parser);
    if (form < form_count) {
        made.kind = forms[form].kind;
        forms[form].parse(parser, &made);
        emit(out, made);
    } else if (next_is(parser, "else")) {
        give_up(made.origin, "this 'else' has no 'if'");
    } else if (peek(parser, 0)->kind == TOKEN_NAME && token_is(peek(parser, 1), ":")) {
        emit(out, (Statement){STATEMENT_LABEL, made.origin, .text = peek(parser, 0)->text});
        parser->at += 2;
    } else if (!annotations.count || !next_is(parser, "}")) {
        parse_simple(parser, out);
    }
    leave(parser);
}

void parse_compound(Parser *parser, Block *out) {
    expect(parser, "{");
    while (!take(parser, "}"))
        parse_statement(parser, out);
}
