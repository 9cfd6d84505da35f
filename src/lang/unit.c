#include "lang/unit.h"

#include <ctype.h>
#include <limits.h>

#include "lang/constants.h"
#include "lang/library.h"
#include "lang/parser.h"
#include "lang/preprocess.h"

void unit_open(Unit *unit, const char *path, Origin named_at) {
    unit->library = MAKE(Unit, unit->arena, unit->real, .parsed.is_measured = true);
    preprocess_start(unit->library);
    include_file(unit, path, named_at);
}

void unit_preprocess(Unit *unit) {
    preprocess_start(unit);
    preprocess_file(unit, unit->files.items[0]);
}

bool unit_run(const Unit *unit, bool is_kept, Task *task, void *context, Error *err) {
    return workspace_run(is_kept ? unit->arena : NULL, unit->real, task, context, err);
}

static bool same_tokens(TokenRange a, TokenRange b) {
    TRY(tokens_equal(a, b));
    for (size_t i = 0; i < a.count; i++)
        TRY(a.items[i].macro == b.items[i].macro &&
            a.items[i].origin.text == b.items[i].origin.text);
    return true;
}

void unit_parse(Unit *unit) {
    TokenRange tokens = tokens_all(&unit->preprocessed.tokens);
    if (!unit->parsed.is_partial && same_tokens(tokens, unit->parsed.tokens))
        return;
    unit->parsed = (Parsed){.tokens = tokens};
    parse_file(unit, tokens);
}

void unit_set_size(Unit *unit, const char *name, size_t value) {
    Constant *size = table_find(&unit->parsed.sizes, name);
    if (size)
        size->value = whole_number(&int_type, (int64_t)value);
}

static size_t length_of(Type *array, const char *name) {
    const Expression *written = array->length_as_written;
    if (array->initializer)
        return initials_of(use(new_variable(name, array)), &array->initializer).reached;
    if (!written)
        return 0;
    Number length;
    if (!evaluate(&(Evaluation){.err = workspace_error()}, written, &length)) {
        error_append(workspace_error(), ", in the length of %s", name);
        abandon();
    }
    if (length.type->kind == TYPE_REAL)
        give_up(written->origin,
                "the length of %s is the real number %g; write it as a whole number", name,
                length.real);
    if (length.real < 0 || length.real > INT_MAX)
        give_up(written->origin, "the length of %s is %.0f, but must be from 0 to %d", name,
                length.real, INT_MAX);
    return (size_t)length.whole;
}

void measure(Unmeasured waiting) {
    if (!waiting.type) {
        Expression *name = constant(waiting.name, &int_type);
        name->constant = waiting.enumerator;
        waiting.enumerator->value = whole_number(&int_type, (int64_t)whole_constant(name));
        return;
    }
    if (waiting.type->kind == TYPE_ARRAY)
        waiting.type->length = length_of(waiting.type, waiting.name);
    measure_type(waiting.type);
}

void unit_measure(Unit *unit, const Expression **culprit) {
    for (size_t i = 0; i < unit->parsed.unmeasured.count; i++) {
        Unmeasured waiting = unit->parsed.unmeasured.items[i];
        *culprit = waiting.type ? waiting.type->length_as_written : NULL;
        measure(waiting);
    }
    *culprit = NULL;
    unit->parsed.is_measured = true;
}

const Symbol *unit_symbol(const Unit *unit, const char *name) {
    return table_find(&unit->parsed.symbols, name);
}

bool unit_allows_size(const Unit *unit, const char *name) {
    return unit->library && isupper((unsigned char)name[0]) && !is_reserved(name) &&
           !library_has_macro(unit, name) && !unit_symbol(unit->library, name);
}

const Origin *unit_macro(const Unit *unit, const char *name) {
    const Macro *macro = table_find(&unit->preprocessed.macros.table, name);
    return macro ? &macro->name->origin : NULL;
}

const Origin *unit_plain_macro(const Unit *unit, const char *name) {
    const Macro *macro = table_find(&unit->preprocessed.macros.table, name);
    return macro && !macro->symbolic && !macro->takes_arguments ? &macro->name->origin : NULL;
}

const Origin *unit_default(const Unit *unit, const char *name) {
    const Macro *macro = table_find(&unit->preprocessed.defaults, name);
    return macro ? &macro->name->origin : NULL;
}

Expression *unit_expand(Unit *unit, Name name, bool takes_default) {
    const Macro *macro = takes_default ? table_find(&unit->preprocessed.defaults, name.text) : NULL;
    TokenRange tokens = macro ? macro->body : tokenize(name.text, name.origin);
    Parser parser = {unit, .tokens = macros_expand(&unit->preprocessed.macros, tokens)};
    if (!parser.tokens.count)
        give_up(name.origin, "%s is empty, but needs a value", name.text);
    return parse_formula(&parser);
}

bool unit_macro_is_whole(Unit *unit, const char *name) {
    TokenRange use = tokenize(name, *unit_macro(unit, name));
    return is_size_expression(unit, macros_expand(&unit->preprocessed.macros, use));
}

typedef struct {
    Parser parser;
    Expression **value;
    Name text; // for a parser that has no tokens yet
} Formula;

static void read_formula(void *context) {
    Formula *self = context;
    if (self->text.text)
        self->parser.tokens = tokenize(self->text.text, self->text.origin);
    *self->value = parse_formula(&self->parser);
}

bool read_untyped(Arena *arena, const char *text, Origin origin, Expression **expression,
                  Error *err) {
    Unit unit = {arena, SCALAR_DOUBLE, .parsed.is_measured = true};
    Formula formula = {{&unit, .dialect = DIALECT_MARK}, expression, {text, origin}};
    return unit_run(&unit, true, read_formula, &formula, err);
}

const char *written_text(Arena *arena, const Expression *expression, Error *err) {
    return tokens_text(arena, expression->written, err);
}

// Enough to find a lone name: `(a) + (b)` comes out unbalanced, but still as several tokens.
static TokenRange without_brackets(const Expression *expression) {
    TokenRange tokens = expression->written;
    while (tokens.count > 2 && !tokens.items[0].macro && token_is(tokens.items, "(") &&
           token_is(&tokens.items[tokens.count - 1], ")"))
        tokens = (TokenRange){tokens.items + 1, tokens.count - 2};
    return tokens;
}

bool written_alike(const Expression *a, const Expression *b) {
    return tokens_equal(without_brackets(a), without_brackets(b));
}

// The end of the tokens that came from the same macro as the one at `first`.
static size_t macro_end(TokenRange tokens, size_t first) {
    size_t end = first + 1;
    while (end < tokens.count && tokens.items[first].macro &&
           tokens.items[end].macro == tokens.items[first].macro)
        end++;
    return end;
}

const char *written_name(const Expression *expression) {
    TokenRange tokens = without_brackets(expression);
    if (!tokens.count || macro_end(tokens, 0) != tokens.count)
        return NULL;
    return tokens.items[0].macro ? tokens.items[0].macro : tokens.items[0].text;
}

bool written_names(Unit *unit, const Expression *expression, WrittenNames *names, Error *err) {
    TokenRange tokens = expression->written;
    for (size_t first = 0, end; first < tokens.count; first = end) {
        end = macro_end(tokens, first);
        WrittenName name = {.name = tokens.items[first].macro};
        Error ignored;
        Formula formula = {{unit, .tokens = tokens_between(tokens, first, end)},
                           .value = &name.macro_value};
        if (name.name && unit_run(unit, true, read_formula, &formula, &ignored))
            TRY(LIST_PUSH(unit->arena, names, name, err));
        for (size_t i = first; i < end; i++)
            if (tokens.items[i].kind == TOKEN_NAME)
                TRY(LIST_PUSH(unit->arena, names, ((WrittenName){.name = tokens.items[i].text}),
                              err));
    }
    return true;
}
