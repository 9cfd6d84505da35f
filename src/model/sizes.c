#include "model/sizes.h"

#include <ctype.h>
#include <string.h>

#include "base/spelling.h"
#include "model/reading.h"

const Size *model_size(const Model *model, const char *name) {
    for (size_t i = 0; i < model->sizes.count; i++)
        if (strcmp(model->sizes.items[i].name, name) == 0)
            return &model->sizes.items[i];
    return NULL;
}

// The end of the tokens that came from the same macro as the one at `first`.
static size_t macro_end(TokenRange tokens, size_t first) {
    size_t end = first + 1;
    while (end < tokens.count && tokens.items[first].macro &&
           tokens.items[end].macro == tokens.items[first].macro)
        end++;
    return end;
}

// Enough to find a lone name: `(a) + (b)` comes out unbalanced, but still as several tokens.
static TokenRange without_brackets(TokenRange tokens) {
    while (tokens.count > 2 && !tokens.items[0].macro && token_is(tokens.items, "(") &&
           token_is(&tokens.items[tokens.count - 1], ")"))
        tokens = (TokenRange){tokens.items + 1, tokens.count - 2};
    return tokens;
}

const char *sizes_lone_name(TokenRange expression) {
    expression = without_brackets(expression);
    if (!expression.count || macro_end(expression, 0) != expression.count)
        return NULL;
    return expression.items[0].macro ? expression.items[0].macro : expression.items[0].text;
}

const Size *sizes_lone_size(const Model *model, TokenRange expression) {
    const char *name = sizes_lone_name(expression);
    if (!name)
        return NULL;
    // After #undef, one name can stand for several values, of which only the first is the size.
    const SizeDefinition *definition = table_find(&model->reading->definitions, name);
    if (definition && definition->fixed &&
        !tokens_equal(definition->value, without_brackets(expression)))
        return NULL;
    return model_size(model, name);
}

static const Macro *plain_macro(const Model *model, const char *name) {
    const Macro *macro = table_find(&model->reading->preprocessed.macros.table, name);
    return macro && !macro->symbolic && !macro->takes_arguments ? macro : NULL;
}

static bool add_size(Model *model, const char *name, Origin origin, Error *err) {
    if (model->sizes.count == MAX_SIZES)
        return refuse(err, origin, "with %s, the model is past the limit of %d sizes", name,
                      MAX_SIZES);
    return LIST_PUSH(model->arena, &model->sizes, ((Size){.name = name, .origin = origin}), err);
}

static bool use_names(Model *model, TokenRange tokens, Error *err);

static bool define_size(Model *model, const char *name, SizeDefinition definition, Error *err) {
    SizeDefinition *kept;
    TRY(NEW(model->arena, kept, 1, err));
    *kept = definition;
    TRY(table_set(model->arena, &model->reading->definitions, name, kept, err));
    return use_names(model, definition.value, err);
}

static bool default_to_one(Model *model, const Token *name, Error *err) {
    TokenList one;
    TRY(tokenize(model->arena, "1", name->origin, &one, err));
    return define_size(model, name->text,
                       (SizeDefinition){.value = tokens_all(&one), .origin = name->origin}, err);
}

// Makes a size of a name that the model uses without declaring it.
static bool use_name(Model *model, const Token *name, Error *err) {
    const Reading *reading = model->reading;
    if (name->kind != TOKEN_NAME || !library_allows_size(&reading->library, name->text) ||
        model_size(model, name->text) || table_find(&reading->syntax.symbols, name->text))
        return true;
    const Macro *macro = plain_macro(model, name->text);
    if (macro)
        return refuse(err, name->origin, "%s is used before its #define, at %s:%d, is complete",
                      name->text, macro->name->origin.file, macro->name->origin.line);
    TRY(add_size(model, name->text, name->origin, err));
    macro = table_find(&reading->preprocessed.defaults, name->text);
    if (!macro)
        return !kind_defaults_to_one(model->kind, name->text) || default_to_one(model, name, err);
    SizeDefinition definition = {.origin = macro->name->origin};
    TRY(preprocess_more(model, macro->body, &definition.value, err));
    if (!definition.value.count)
        return refuse(err, definition.origin, "the default of %s is empty", name->text);
    return define_size(model, name->text, definition, err);
}

static bool use_names(Model *model, TokenRange tokens, Error *err) {
    for (size_t i = 0; i < tokens.count; i++)
        if (i == 0 || !word_among(tokens.items[i - 1].text, ". ->"))
            TRY(use_name(model, &tokens.items[i], err));
    return true;
}

static bool fix_size(Model *model, const char *name, TokenRange value, Error *err) {
    if (model_size(model, name))
        return true;
    const Macro *macro = plain_macro(model, name);
    Origin origin = macro ? macro->name->origin : value.items[0].origin;
    TRY(add_size(model, name, origin, err));
    return define_size(model, name, (SizeDefinition){value, origin, .fixed = true}, err);
}

// A plain #define becomes a size when an array's length uses it.
static bool fix_macros(Model *model, TokenRange length, Error *err) {
    for (size_t first = 0, end; first < length.count; first = end) {
        end = macro_end(length, first);
        TokenRange value = {length.items + first, end - first};
        double number;
        Error ignored;
        if (length.items[first].macro &&
            !(model_evaluate(model, value, NULL, &number, &ignored) && number < 0))
            TRY(fix_size(model, length.items[first].macro, value, err));
    }
    return true;
}

// It also does when the configuration sets it, so that the two are compared.
static bool fix_given_macro(Model *model, const Size *given, Error *err) {
    const Macro *macro = plain_macro(model, given->name);
    if (!macro)
        return true;
    TokenRange value;
    TRY(preprocess_more(model, (TokenRange){macro->name, 1}, &value, err));
    if (!is_size_expression(&model->reading->library, value) ||
        !isupper((unsigned char)*given->name))
        return refuse(err, given->origin,
                      "%s is a plain #define at %s:%d; a size is a capitalised whole number, with "
                      "its default under #ifndef",
                      given->name, macro->name->origin.file, macro->name->origin.line);
    return fix_size(model, given->name, value, err);
}

// A count with a default is the model's only if the model names it: more lanes would race in a
// sweep that was written for one.
static bool find_count(Model *model, Error *err) {
    Reading *reading = model->reading;
    CountRule count = kind_rules(model->kind)->count;
    const Function *function = count.needed_by ? model_function(model, count.needed_by) : NULL;
    reading->count = (TokenRange){0};
    if (!count.name || (count.needed_by && !function))
        return true;
    const Macro *macro = table_find(&reading->preprocessed.macros.table, count.name);
    if (!macro && !model_size(model, count.name) &&
        !table_find(&reading->syntax.symbols, count.name) &&
        !(function && sizes_evidence(model, count.name)))
        return true;
    Token name = {
        .kind = TOKEN_NAME, .text = count.name, .origin = {model->files.items[0].path, 0}};
    if (macro || function)
        name.origin = macro ? macro->name->origin : function->origin;
    TRY(preprocess_more(model, (TokenRange){&name, 1}, &reading->count, err));
    return use_names(model, reading->count, err);
}

// On the device a size is a macro, which would replace any other use of its name.
static bool check_names_are_free(const Model *model, Error *err) {
    const Reading *reading = model->reading;
    for (size_t i = 0; i < reading->syntax.inner_names.count; i++) {
        const Token *name = &reading->syntax.inner_names.items[i];
        const Size *size =
            isupper((unsigned char)*name->text) ? model_size(model, name->text) : NULL;
        if (size)
            return refuse(err, name->origin,
                          "%s is a size (see %s:%d), so no field or variable can have that name; "
                          "the model can use plain %s anywhere",
                          name->text, size->origin.file, size->origin.line, name->text);
    }
    for (size_t i = 0; i < reading->preprocessed.tested_sizes.count; i++) {
        const Token *name = &reading->preprocessed.tested_sizes.items[i];
        if (table_find(&reading->syntax.symbols, name->text))
            return refuse(err, name->origin, "#if cannot read '%s', which is no macro or size",
                          name->text);
    }
    return true;
}

bool sizes_collect(Model *model, Error *err) {
    Reading *reading = model->reading;
    memset(&model->sizes, 0, sizeof model->sizes);
    reading->definitions = (NameTable){0};
    TRY(use_names(model, tokens_all(&reading->syntax.undeclared), err));
    TRY(use_names(model, tokens_all(&reading->preprocessed.tested_sizes), err));
    TRY(find_count(model, err));
    for (size_t i = 0; i < reading->syntax.lengths.count; i++)
        TRY(fix_macros(model, reading->syntax.lengths.items[i], err));
    for (size_t i = 0; i < reading->evidence.count; i++)
        TRY(fix_given_macro(model, &reading->evidence.items[i], err));
    return check_names_are_free(model, err);
}

bool sizes_check_used(const Model *model, const Entry *entry, Error *err) {
    const Reading *reading = model->reading;
    // Another setting of the sizes may reach a name that only a skipped branch has.
    if (model_size(model, entry->name) ||
        (table_find(&reading->preprocessed.mentioned, entry->name) &&
         library_allows_size(&reading->library, entry->name) &&
         !table_find(&reading->syntax.symbols, entry->name)))
        return true;
    Nearest nearest = {.wanted = entry->name};
    for (size_t i = 0; i < model->sizes.count; i++)
        nearest_offer(&nearest, model->sizes.items[i].name);
    refuse(err, entry->origin, "%s has no size '%s'", model->files.items[0].path, entry->name);
    if (nearest.name)
        error_append(err, "; did you mean %s?", nearest.name);
    return false;
}
