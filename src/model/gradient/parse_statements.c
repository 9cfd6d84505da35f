// Statements and initialisers. Names are resolved here, so a plain block leaves no trace.
#include <string.h>

#include "base/numbers.h"
#include "model/gradient/parser.h"
#include "model/gradient/ranges.h"

static void parse_statement(Parser *parser, Block *out);
static void parse_part(Parser *parser, Expression *target, Expression **pending, Block *out);

static void evaluate(Block *out, Expression *expression, Origin origin) {
    emit(out, (Statement){STATEMENT_EVALUATE, origin, .value = expression});
}

static size_t part_count(const Type *type) {
    if (type->kind == TYPE_ARRAY)
        return type->length ? type->length : SIZE_MAX;
    return type->kind == TYPE_STRUCT ? type->members.count : 1;
}

static Expression *part_of(Expression *whole, size_t index) {
    if (whole->type->kind == TYPE_ARRAY)
        return element(whole, integer((double)index));
    return whole->type->kind == TYPE_STRUCT ? member_of(whole, &whole->type->members.items[index])
                                            : whole;
}

// designator: "." NAME | "[" constant "]"
static size_t parse_designator(Parser *parser, const Type *type) {
    Origin origin = here(parser);
    if (take(parser, "[")) {
        double index = parse_constant(parser, NULL);
        expect(parser, "]");
        if (type->kind == TYPE_ARRAY && index >= 0)
            return (size_t)index;
    } else if (take(parser, ".")) {
        const Member *member = find_member(type, expect_name(parser));
        if (member)
            return (size_t)(member - type->members.items);
    }
    give_up(origin, "this names no part of what is being initialised");
}

// Returns how many of the target's parts the list reaches.
static size_t parse_list(Parser *parser, Expression *target, Block *out) {
    size_t reached = 0;
    expect(parser, "{");
    for (size_t next = 0; !take(parser, "}"); take(parser, ",")) {
        bool is_designated = next_is(parser, ". [");
        if (is_designated)
            next = parse_designator(parser, target->type);
        if (next >= part_count(target->type))
            give_up(here(parser), "this list has too many values");
        Expression *part = part_of(target, next++), *pending = NULL;
        bool is_nested = next_is(parser, ". [");
        while (next_is(parser, ". ["))
            part = part_of(part, parse_designator(parser, part->type));
        if (is_designated)
            expect(parser, "=");
        parse_part(parser, part, &pending, out);
        reached = max_size(reached, next);
        if (is_nested && next_is(parser, ",") && !word_among(peek(parser, 1)->text, ". [ }"))
            give_up(here(parser), "the next value needs a designator of its own");
    }
    return reached;
}

// Where braces are left out, the values go to the target's parts in turn. `pending` is a value
// that has been read and not yet placed.
static void parse_part(Parser *parser, Expression *target, Expression **pending, Block *out) {
    Origin origin = here(parser);
    enter(parser);
    if (!*pending && next_is(parser, "{")) {
        parse_list(parser, target, out);
    } else {
        if (!*pending)
            *pending = parse_assignment(parser);
        if (!is_aggregate(target->type) ||
            (target->type->kind == TYPE_STRUCT && (*pending)->type == target->type)) {
            evaluate(out, assignment(target, "", *pending), origin);
            *pending = NULL;
        } else {
            for (size_t i = 0; i < part_count(target->type); i++) {
                if (i && (word_among(peek(parser, 1)->text, ". [ }") || !take(parser, ",")))
                    break;
                parse_part(parser, part_of(target, i), pending, out);
            }
        }
    }
    leave(parser);
}

void parse_initializer(Parser *parser, Variable *variable, Block *out) {
    Origin origin = here(parser);
    if (!next_is(parser, "{")) {
        Expression *value = parse_assignment(parser);
        if (variable->is_read_only && is_within(range_of(value), variable->type->range))
            variable->range = range_of(value);
        evaluate(out, assignment(use(variable), "", value), origin);
        return;
    }
    Statement *clear = emit(out, (Statement){STATEMENT_CLEAR, origin, .target = use(variable)});
    size_t count = parse_list(parser, clear->target, out);
    if (variable->type->kind == TYPE_ARRAY && !variable->type->length) {
        variable->type = array_of(variable->type->element, count);
        clear->target = use(variable);
    }
}

static void parse_local(Parser *parser, Declarator declarator, Block *out) {
    Origin origin = here(parser);
    if (holds(declarator.type, TYPE_OPAQUE))
        give_up(origin, "%s is or holds a vector, a union or an unknown type", declarator.name);
    Variable *variable = new_variable(declarator.name, declarator.type);
    size_t slot = parser->scope.count;
    emit(out, (Statement){STATEMENT_DECLARE, origin, .variable = variable});
    PUSH(&parser->scope, ((Symbol){declarator.name, .value = use(variable)}));
    // A const integer may give the length of an array.
    variable->is_read_only = declarator.is_const;
    if (take(parser, "="))
        parse_initializer(parser, variable, out);
    variable->is_read_only = false;
    parser->scope.items[slot].value = use(variable);
}

// declaration: specifiers (declarator ("=" initializer)? ("," ...)*)? ";"
static void parse_declaration(Parser *parser, Block *out) {
    Declarator base = parse_base_type(parser);
    for (bool more = !next_is(parser, ";"); more; more = take(parser, ",")) {
        Declarator declarator = parse_declared(parser, base);
        if (!declarator.name)
            give_up(here(parser), "expected a name before %s", peek(parser, 0)->text);
        if (declarator.is_typedef)
            PUSH(&parser->scope,
                 ((Symbol){declarator.name, declarator.type, .is_const = declarator.is_const}));
        else if (!declarator.parameters)
            parse_local(parser, declarator, out);
    }
    expect(parser, ";");
}

static void parse_simple(Parser *parser, Block *out) {
    Origin origin = here(parser);
    bool two_names = peek(parser, 0)->kind == TOKEN_NAME && peek(parser, 1)->kind == TOKEN_NAME;
    if (starts_type(parser, 0) || two_names) {
        parse_declaration(parser, out);
        return;
    }
    if (!next_is(parser, ";"))
        evaluate(out, parse_comma(parser), origin);
    expect(parser, ";");
}

static Expression *parse_condition(Parser *parser) {
    expect(parser, "(");
    Expression *condition = parse_comma(parser);
    expect(parser, ")");
    return condition;
}

// for: "(" simple expression? ";" expression? ")" statement
static void parse_for(Parser *parser, Statement *loop) {
    size_t outer = parser->scope.count;
    expect(parser, "(");
    parse_simple(parser, &loop->start);
    loop->value = next_is(parser, ";") ? integer(1) : parse_comma(parser);
    expect(parser, ";");
    if (!next_is(parser, ")"))
        evaluate(&loop->step, parse_comma(parser), loop->origin);
    expect(parser, ")");
    parse_statement(parser, &loop->body);
    parser->scope.count = outer;
}

// False if the statement starts with no keyword.
static bool parse_control(Parser *parser, Statement *statement) {
    if (take(parser, "if")) {
        statement->kind = STATEMENT_IF;
        statement->value = parse_condition(parser);
        parse_statement(parser, &statement->body);
        if (take(parser, "else"))
            parse_statement(parser, &statement->otherwise);
    } else if (take(parser, "for")) {
        statement->kind = STATEMENT_LOOP;
        parse_for(parser, statement);
    } else if (next_is(parser, "while switch")) {
        statement->kind = token_is(&parser->tokens.items[parser->at++], "while") ? STATEMENT_LOOP
                                                                                 : STATEMENT_SWITCH;
        statement->value = parse_condition(parser);
        parse_statement(parser, &statement->body);
    } else if (take(parser, "do")) {
        statement->kind = STATEMENT_DO;
        parse_statement(parser, &statement->body);
        expect(parser, "while");
        statement->value = parse_condition(parser);
        expect(parser, ";");
    } else if (next_is(parser, "case default")) {
        statement->kind = STATEMENT_CASE;
        if (token_is(&parser->tokens.items[parser->at++], "case"))
            statement->value = parse_assignment(parser);
        expect(parser, ":");
    } else if (next_is(parser, "break continue return")) {
        statement->kind = next_is(parser, "break")      ? STATEMENT_BREAK
                          : next_is(parser, "continue") ? STATEMENT_CONTINUE
                                                        : STATEMENT_RETURN;
        parser->at++;
        if (!next_is(parser, ";"))
            statement->value = parse_comma(parser);
        expect(parser, ";");
    } else {
        return false;
    }
    return true;
}

static void parse_statement(Parser *parser, Block *out) {
    Statement statement = {0};
    for (; peek(parser, 0)->kind == TOKEN_PRAGMA; parser->at++)
        if (strstr(peek(parser, 0)->text, "unroll"))
            statement.text = peek(parser, 0)->text;
    while (take(parser, "__attribute__"))
        parser->at = tokens_closing(parser->tokens, parser->at) + 1;
    statement.origin = here(parser);
    enter(parser);
    if (next_is(parser, "goto") || (!next_is(parser, "default") && token_is(peek(parser, 1), ":")))
        give_up(statement.origin, "goto and labels cannot be reversed");
    if (next_is(parser, "{"))
        parse_compound(parser, out);
    else if (take(parser, "_Static_assert"))
        parser->at = tokens_find(parser->tokens, parser->at, ";") + 1;
    else if (parse_control(parser, &statement))
        emit(out, statement);
    else if (!next_is(parser, "}"))
        parse_simple(parser, out);
    leave(parser);
}

void parse_compound(Parser *parser, Block *out) {
    size_t outer = parser->scope.count;
    expect(parser, "{");
    while (!take(parser, "}"))
        parse_statement(parser, out);
    parser->scope.count = outer;
}
