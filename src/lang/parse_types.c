// The two halves of a C type: the specifiers before the names, and each name's declarator.
#include "lang/constants.h"
#include "lang/library.h"
#include "lang/parser.h"

#define IGNORED_WORDS \
    "inline __inline __inline__ extern register restrict __restrict __restrict__ SIMRUN_INLINE"
#define SPACE_WORDS "private shared local global constant __private __local __global __constant"
#define QUALIFIERS IGNORED_WORDS " " SPACE_WORDS " const volatile typedef static kernel __kernel"
#define INTEGER_WORDS "unsigned signed char short int long"
#define TYPEOF_WORDS "typeof __typeof __typeof__"

bool starts_type(Parser *parser, size_t ahead) {
    const Token *token = peek(parser, ahead);
    if (token->kind != TOKEN_NAME)
        return false;
    const Symbol *symbol = look_up(parser, token);
    if (symbol)
        return symbol->type != NULL;
    return word_among(token->text, QUALIFIERS " " INTEGER_WORDS " " TYPEOF_WORDS
                                              " struct union enum __attribute__") ||
           builtin_type(token->text);
}

void await_sizes(Parser *parser, Unmeasured waiting) {
    if (parser->unit->parsed.is_measured)
        measure(waiting);
    else
        PUSH(&parser->unit->parsed.unmeasured, waiting);
}

// The only attribute that makes another type is that of a vector.
static void parse_attributes(Parser *parser, Declarator *declarator) {
    while (take(parser, "__attribute__")) {
        size_t end = tokens_closing(parser->tokens, parser->at) + 1;
        if (token_is(peek(parser, 2), "ext_vector_type") && declarator->type &&
            is_number(declarator->type)) {
            parser->at += 3;
            Expression *length = parse_assignment(parser);
            if (!word_among(FORMAT("%.0f", whole_constant(length)), "2 3 4 8 16"))
                give_up(length->origin, "a vector has 2, 3, 4, 8 or 16 components");
            declarator->type = vector_of(declarator->type, (size_t)whole_constant(length));
            parser->at = end;
        } else {
            const char *earlier = declarator->attributes ? declarator->attributes : "";
            const char *added = skip_brackets(parser);
            if (strlen(earlier) > MAX_TOKEN_LENGTH)
                give_up(here(parser), "these attributes are past the limit of %d characters",
                        MAX_TOKEN_LENGTH);
            declarator->attributes = FORMAT("%s __attribute__%s", earlier, added);
        }
    }
}

static void parse_qualifiers(Parser *parser, Declarator *declarator) {
    static const char *const spaces[] = {"private", "shared", "local", "global", "constant"};
    for (parse_attributes(parser, declarator); next_is(parser, QUALIFIERS);
         parse_attributes(parser, declarator)) {
        const char *word = peek(parser, 0)->text;
        word += strspn(word, "_");
        for (Memory memory = IN_PRIVATE; memory <= IN_CONSTANT; memory++)
            if (strcmp(word, spaces[memory]) == 0)
                declarator->qualifiers.memory = memory;
        declarator->qualifiers.is_const |= strcmp(word, "const") == 0;
        declarator->qualifiers.is_volatile |= strcmp(word, "volatile") == 0;
        declarator->is_typedef |= strcmp(word, "typedef") == 0;
        declarator->is_static |= strcmp(word, "static") == 0;
        declarator->is_kernel |= strcmp(word, "kernel") == 0;
        parser->at++;
    }
}

static const Type *parse_integer_type(Parser *parser, Declarator *declarator) {
    const char *sign = "", *width = "int";
    while (next_is(parser, INTEGER_WORDS)) {
        if (next_is(parser, "char short long"))
            width = peek(parser, 0)->text;
        if (next_is(parser, "unsigned"))
            sign = "u";
        parser->at++;
        parse_qualifiers(parser, declarator);
    }
    return builtin_type(FORMAT("%s%s", sign, width));
}

// enum: "enum" TAG? ("{" (NAME ("=" assignment)? ","?)* "}")?
static const Type *parse_enum(Parser *parser) {
    parse_attributes(parser, &(Declarator){0});
    if (!next_is(parser, "{"))
        expect_name(parser);
    if (!take(parser, "{"))
        return &int_type;
    for (Constant next = {.kind = CONSTANT_ENUMERATOR}; !next_is(parser, "}"); next.increment++) {
        const Token *name = expect_name(parser);
        claim_name(parser, name, parser->function);
        if (take(parser, "="))
            next = (Constant){CONSTANT_ENUMERATOR, .base = parse_assignment(parser)};
        Constant *enumerator = MAKE(Constant, CONSTANT_ENUMERATOR, name->text, .base = next.base,
                                    .increment = next.increment, .origin = name->origin);
        Expression *value = constant(name->text, &int_type);
        value->constant = enumerator;
        add_symbol(parser, (Symbol){name->text, name->origin, .value = value}, !parser->function);
        await_sizes(parser, (Unmeasured){NULL, enumerator, name->text});
        if (!take(parser, ","))
            break;
    }
    expect(parser, "}");
    return &int_type;
}

// In CATEGORY(G, SORTED), G counts as a length and SORTED is no size.
static Expression *parse_mark_argument(Parser *parser, const Mark *mark) {
    bool is_category = strcmp(mark->name, "CATEGORY") == 0;
    if (is_category && mark->arguments.count && take(parser, "SORTED"))
        return constant("SORTED", &void_type);
    Expression *argument = parse_assignment(parser);
    if (is_category && !mark->arguments.count)
        PUSH(&parser->unit->parsed.lengths, argument);
    return argument;
}

// mark: NAME ("(" (assignment ","?)* ")")?
static void parse_mark(Parser *parser, Member *member) {
    const Token *name = expect_name(parser);
    Mark mark = {name->text, name->origin, .has_brackets = take(parser, "(")};
    Dialect outer = parser->dialect;
    parser->dialect = DIALECT_MARK;
    for (bool more = mark.has_brackets && !next_is(parser, ")"); more; more = take(parser, ","))
        PUSH(&mark.arguments, parse_mark_argument(parser, &mark));
    parser->dialect = outer;
    if (mark.has_brackets)
        expect(parser, ")");
    REQUIRE(parser->unit->host->check_mark(&mark, workspace_error()));
    if (next_is(parser, "["))
        refuse_if_mark(parser, name);
    PUSH(&member->marks, mark);
    PUSH(&parser->unit->parsed.marks, ((Name){mark.name, mark.origin}));
}

// member: declarator (":" assignment)? mark*
static void parse_member(Parser *parser, Declarator base, Type *structure) {
    Declarator declared = parse_declarator(parser, PLACE_MEMBER, base);
    const Token *name = declared.name;
    const Type *innermost = innermost_type(declared.type);
    if (declared.is_function || innermost == &void_type ||
        (is_record(innermost) && !innermost->is_complete))
        give_up(name->origin, "the size of '%s' is not known here, so it cannot be a field",
                name->text);
    if (structure->members.count == MAX_FIELDS)
        give_up(name->origin, "this struct is past the limit of %d fields; use arrays", MAX_FIELDS);
    Member member = {name->text, declared.type, declared.qualifiers, declared.attributes,
                     .origin = name->origin};
    if (take(parser, ":"))
        member.suffix = FORMAT(" : %.0f", whole_constant(parse_assignment(parser)));
    while (parser->unit->host && peek(parser, 0)->kind == TOKEN_NAME && !starts_type(parser, 0))
        parse_mark(parser, &member);
    if (next_is(parser, "="))
        give_up(name->origin,
                "a field cannot have an initial value; in Data, write %s DEFAULT(VALUE)",
                name->text);
    add_member(structure, member);
}

static Type *tagged_struct(Parser *parser, TypeKind kind, const Token *tag) {
    Unit *unit = parser->unit;
    const char *name = FORMAT("struct %s", tag->text);
    const Symbol *local = table_find(&parser->locals, name);
    Type *type = local ? (Type *)local->type : table_find(&unit->parsed.tags, name);
    if (type && !(next_is(parser, "{") && parser->function && type->is_complete))
        return type;
    type = new_struct(kind, NULL);
    if (parser->function)
        add_symbol(parser, (Symbol){name, tag->origin, .type = type}, false);
    else
        bind_name(&unit->parsed.tags, name, type);
    return type;
}

// struct: ("struct" | "union") TAG? ("{" (specifiers member ("," member)* ";")* "}")?
static const Type *parse_struct(Parser *parser, TypeKind kind) {
    Declarator own = {0};
    Origin origin = here(parser);
    parse_attributes(parser, &own);
    Type *type = next_is(parser, "{") ? new_struct(kind, NULL)
                                      : tagged_struct(parser, kind, expect_name(parser));
    if (!take(parser, "{"))
        return type;
    if (type->origin.line || type->is_complete)
        give_up(origin, "this struct is already defined");
    type->origin = origin;
    enter(parser);
    while (!take(parser, "}")) {
        if (take(parser, ";") || parse_annotation(parser, &(Block){0}))
            continue;
        Declarator base = parse_specifiers(parser, PLACE_MEMBER);
        do
            parse_member(parser, base, type);
        while (take(parser, ","));
        expect(parser, ";");
    }
    for (const char *const *name = parser->unit->hidden_counts;
         name && *name && next_is(parser, "Data"); name++)
        PUSH(&type->members, ((Member){*name, &int_type, .origin = origin}));
    leave(parser);
    parse_attributes(parser, &own);
    type->attributes = own.attributes;
    type->is_irregular |= own.attributes != NULL;
    type->is_complete = true;
    PUSH(&parser->unit->parsed.tree.structs, type);
    await_sizes(parser, (Unmeasured){.type = type});
    return type;
}

static const Type *parse_typeof(Parser *parser, Declarator *declarator) {
    expect(parser, "(");
    enter(parser);
    Declarator found = {0};
    if (starts_type(parser, 0)) {
        found = parse_typed_name(parser, PLACE_CAST);
    } else {
        const Expression *operand = parse_comma(parser);
        found.type = operand->type;
    }
    leave(parser);
    expect(parser, ")");
    declarator->qualifiers.is_const |= found.qualifiers.is_const;
    return found.type;
}

static const Type *parse_named_type(Parser *parser, Declarator *declarator) {
    if (peek(parser, 0)->kind != TOKEN_NAME)
        refuse_next(parser, "a declaration");
    const Token *name = expect_name(parser);
    const Symbol *symbol = look_up(parser, name);
    const Type *type = symbol ? symbol->type : builtin_type(name->text);
    if (!type)
        refuse_unknown(parser, name, "type");
    parser->unit->parsed.names_float |= !symbol && strncmp(name->text, "float", 5) == 0;
    if (next_is(parser, "<"))
        give_up(here(parser),
                "a bound is a mark after a field's name, as in: real sigma LOWER(0);");
    if (!symbol)
        return type;
    if (parser->unit->library && symbol == unit_symbol(parser->unit->library, name->text))
        borrow(parser, name);
    Qualifiers *own = &declarator->qualifiers, named = symbol->qualifiers;
    *own = (Qualifiers){named.memory ? named.memory : own->memory, own->is_const || named.is_const,
                        own->is_volatile || named.is_volatile};
    return type;
}

// specifiers: qualifier* (integer | enum | struct | typeof | NAME) qualifier*
Declarator parse_specifiers(Parser *parser, Place place) {
    Declarator base = {0};
    parse_qualifiers(parser, &base);
    if (next_is(parser, INTEGER_WORDS))
        base.type = parse_integer_type(parser, &base);
    else if (take(parser, "enum"))
        base.type = parse_enum(parser);
    else if (take(parser, "struct"))
        base.type = parse_struct(parser, TYPE_STRUCT);
    else if (take(parser, "union"))
        base.type = parse_struct(parser, TYPE_UNION);
    else if (take(parser, TYPEOF_WORDS))
        base.type = parse_typeof(parser, &base);
    else
        base.type = parse_named_type(parser, &base);
    parse_qualifiers(parser, &base);
    if (place == PLACE_MEMBER)
        refuse_if_mark(parser, peek(parser, 0));
    return base;
}

// lengths: ("[" assignment? "]")*
static const Type *parse_lengths(Parser *parser, Place place, const Type *element_type,
                                 const char *name) {
    if (!take(parser, "["))
        return element_type;
    parse_qualifiers(parser, &(Declarator){0});
    enter(parser);
    Expression *length = next_is(parser, "]") ? NULL : parse_assignment(parser);
    if (next_is(parser, ","))
        give_up(here(parser), "each axis has brackets of its own, as in %s[N][K]", name);
    expect(parser, "]");
    Type *type = array_of(parse_lengths(parser, place, element_type, name), 0);
    leave(parser);
    type->bytes = 0;
    type->length_as_written = length;
    if (length && !parser->function && place != PLACE_PARAMETER)
        PUSH(&parser->unit->parsed.lengths, length);
    if (length)
        await_sizes(parser, (Unmeasured){type, NULL, name});
    return type;
}

// An array is passed as a pointer, and the length that it is declared with binds nobody.
static Variable *parse_parameter(Parser *parser, size_t *extent_at) {
    Declarator declared = parse_typed_name(parser, PLACE_PARAMETER);
    Origin origin = declared.name ? declared.name->origin : here(parser);
    if (declared.is_function) {
        if (parser->unit->library)
            give_up(origin, "OpenCL C cannot pass a function; call it by name, or use a macro");
        Type *callback = MAKE(Type, TYPE_FUNCTION, .element = declared.type);
        EACH_ITEM (Variable, inner, declared.parameters)
            add_member(callback, (Member){inner->name, .type = inner->type});
        declared.type = callback;
    }
    if (next_is(parser, "[")) {
        *extent_at = parser->at + 1;
        if (parser->unit->library && !token_is(peek(parser, 1), "]")) {
            Parser aside = *parser; // its sizes count as used, and other names are not yet known
            aside.dialect = DIALECT_MARK;
            aside.at++;
            parse_qualifiers(&aside, &(Declarator){0});
            if (!next_is(&aside, "]"))
                parse_assignment(&aside);
        }
        skip_brackets(parser);
        declared.type =
            array_of(parse_lengths(parser, PLACE_PARAMETER, declared.type, "an argument"), 0);
    }
    bool is_array = declared.type->kind == TYPE_ARRAY;
    Variable *parameter = new_variable(
        declared.name ? declared.name->text : "",
        is_array ? pointer_to(declared.type->element, declared.qualifiers) : declared.type);
    parameter->qualifiers = is_array ? (Qualifiers){0} : declared.qualifiers;
    parameter->origin = origin;
    return parameter;
}

// In the library, that length says how much the function touches, in terms of any parameter.
static void parse_extents(const Parser *parser, VariableList parameters, const size_t *extents_at) {
    Parser aside = {parser->unit, .tokens = parser->tokens};
    EACH_ITEM (Variable, parameter, parameters)
        add_symbol(&aside, (Symbol){parameter->name, .value = use(parameter)}, false);
    for (size_t i = 0; i < parameters.count; i++)
        if ((aside.at = extents_at[i]))
            parameters.items[i]->extent = parse_assignment(&aside);
}

// parameters: "(" ("void" | (specifiers declarator ","?)*) ")"
static VariableList parse_parameters(Parser *parser) {
    VariableList parameters = {0};
    size_t extents_at[MAX_ARGUMENTS] = {0};
    parser->at += next_is(parser, "void") && token_is(peek(parser, 1), ")");
    for (bool more = !next_is(parser, ")"); more; more = take(parser, ",")) {
        if (parameters.count == MAX_ARGUMENTS)
            give_up(here(parser), "this is past the limit of %d arguments", MAX_ARGUMENTS);
        PUSH(&parameters, parse_parameter(parser, &extents_at[parameters.count]));
    }
    expect(parser, ")");
    if (!parser->unit->library)
        parse_extents(parser, parameters, extents_at);
    return parameters;
}

static _Noreturn void refuse_missing_name(const Parser *parser) {
    const Token *token = peek(parser, 0), *last = &parser->tokens.items[parser->at - 1];
    if (word_among(last->text, QUALIFIERS))
        give_up(last->origin, "'%s' is a keyword, so it cannot be a name", last->text);
    if (token->macro)
        give_up(token->origin, "%s is a macro, so no field or variable can have that name",
                token->macro);
    if (token_is(token, "["))
        give_up(token->origin, "the lengths follow the name, as in real x[N]");
    refuse_next(parser, "a type and a name");
}

// In (*x)[N], what follows the brackets applies first.
static Declarator parse_bracketed(Parser *parser, Place place, Declarator base) {
    size_t inside = parser->at + 1;
    skip_brackets(parser);
    if (next_is(parser, "("))
        give_up(here(parser), "OpenCL C has no pointers to functions; use a switch, or a macro");
    base.type = parse_lengths(parser, place, base.type, "this array");
    size_t end = parser->at;
    parser->at = inside;
    base = parse_declarator(parser, place == PLACE_PARAMETER ? PLACE_CAST : place, base);
    expect(parser, ")");
    parser->at = end;
    return base;
}

// declarator: ("*" qualifier*)* (NAME? (parameters | lengths) | "(" declarator ")" lengths)
Declarator parse_declarator(Parser *parser, Place place, Declarator base) {
    enter(parser);
    while (take(parser, "*")) {
        base.type = pointer_to(base.type, base.qualifiers);
        base.qualifiers = (Qualifiers){0};
        parse_qualifiers(parser, &base);
    }
    if (next_is(parser, "(") && token_is(peek(parser, 1), "*")) {
        base = parse_bracketed(parser, place, base);
    } else {
        if (peek(parser, 0)->kind == TOKEN_NAME)
            claim_name(parser, base.name = expect_name(parser), place != PLACE_FILE);
        else if (place < PLACE_PARAMETER)
            refuse_missing_name(parser);
        if ((base.is_function = take(parser, "(")))
            base.parameters = parse_parameters(parser);
        else if (place != PLACE_PARAMETER)
            base.type =
                parse_lengths(parser, place, base.type, base.name ? base.name->text : "this array");
    }
    parse_attributes(parser, &base);
    if (base.type->depth > MAX_NESTING)
        give_up(here(parser), "this type nests past the limit of %d levels", MAX_NESTING);
    leave(parser);
    return base;
}

Declarator parse_typed_name(Parser *parser, Place place) {
    return parse_declarator(parser, place, parse_specifiers(parser, place));
}
