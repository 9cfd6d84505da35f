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

const Size *sizes_lone_size(const Model *model, const Expression *expression) {
    const char *name = written_name(expression);
    if (!name)
        return NULL;
    // After #undef, one name can stand for several values, of which only the first is the size.
    const SizeDefinition *definition = table_find(&model->reading->definitions, name);
    if (definition && definition->fixed && !written_alike(definition->value, expression))
        return NULL;
    return model_size(model, name);
}

static void add_size(Model *model, const char *name, Origin origin) {
    if (model->sizes.count == MAX_SIZES)
        give_up(origin, "with %s, the model is past the limit of %d sizes", name, MAX_SIZES);
    PUSH(&model->sizes, ((Size){.name = name, .origin = origin}));
}

static void use_sizes(Model *model, const Expression *expression);

static void define_size(Model *model, const char *name, const SizeDefinition *definition) {
    bind_name(&model->reading->definitions, name, definition);
    use_sizes(model, definition->value);
}

// Makes a size of a name that the model uses without declaring it.
static void use_name(Model *model, Name name) {
    Unit *unit = unit_of(model);
    if (model_size(model, name.text) || unit_symbol(unit, name.text))
        return;
    const Origin *macro = unit_plain_macro(unit, name.text),
                 *fallback = unit_default(unit, name.text);
    if (macro)
        give_up(name.origin, "%s is used before its #define, at %s:%d, is complete", name.text,
                macro->file, macro->line);
    add_size(model, name.text, name.origin);
    if (!fallback && !kind_defaults_to_one(model->kind, name.text))
        return;
    Origin origin = fallback ? *fallback : name.origin;
    Expression *value = unit_expand(unit, (Name){fallback ? name.text : "1", origin}, true);
    define_size(model, name.text, MAKE(SizeDefinition, value, .origin = origin));
}

static void use_sizes(Model *model, const Expression *expression) {
    if (expression->constant && expression->constant->kind == CONSTANT_SIZE)
        use_name(model, (Name){expression->text, expression->origin});
    EACH (Expression, operand, expression->operands)
        use_sizes(model, operand);
}

static void use_names(Model *model, NameList names) {
    for (size_t i = 0; i < names.count; i++)
        use_name(model, names.items[i]);
}

static void fix_size(Model *model, const char *name, const Expression *value) {
    if (model_size(model, name))
        return;
    const Origin *macro = unit_plain_macro(unit_of(model), name);
    Origin origin = macro ? *macro : value->origin;
    add_size(model, name, origin);
    define_size(model, name, MAKE(SizeDefinition, value, origin, .fixed = true));
}

// A plain #define becomes a size when an array's length uses it.
static void fix_macros(Model *model, const Expression *length) {
    WrittenNames names = {0};
    REQUIRE(written_names(unit_of(model), length, &names, workspace_error()));
    for (const WrittenName *name = names.items; name != LIST_END(names); name++) {
        double number;
        Error ignored;
        if (name->macro_value &&
            !(model_evaluate(model, name->macro_value, NULL, &number, &ignored) && number < 0))
            fix_size(model, name->name, name->macro_value);
    }
}

// It also does when the configuration sets it, so that the two are compared.
static void fix_given_macro(Model *model, const Size *given) {
    Unit *unit = unit_of(model);
    const Origin *macro = unit_plain_macro(unit, given->name);
    if (!macro)
        return;
    if (!unit_macro_is_whole(unit, given->name) || !isupper((unsigned char)*given->name))
        give_up(given->origin,
                "%s is a plain #define at %s:%d; a size is a capitalised whole number, with its "
                "default under #ifndef",
                given->name, macro->file, macro->line);
    fix_size(model, given->name, unit_expand(unit, (Name){given->name, *macro}, false));
}

// A count with a default is the model's only if the model names it: more lanes would race in a
// sweep that was written for one. `needed_by` is the function that needs the count, if any does.
static Expression *find_count(Model *model, const char *name, const char *needed_by) {
    Unit *unit = unit_of(model);
    const Function *function = needed_by ? model_function(model, needed_by) : NULL;
    if (!name || (needed_by && !function))
        return NULL;
    const Origin *macro = unit_macro(unit, name);
    if (!macro && !model_size(model, name) && !unit_symbol(unit, name) &&
        !(function && sizes_evidence(model, name)))
        return NULL;
    Origin origin = function ? function->origin : (Origin){.file = model->files.items[0].path};
    Expression *count = unit_expand(unit, (Name){name, macro ? *macro : origin}, false);
    use_sizes(model, count);
    return count;
}

// On the device a size is a macro, which would replace any other use of its name.
static void check_names_are_free(const Model *model) {
    const Unit *unit = unit_of(model);
    for (size_t i = 0; i < unit->parsed.inner_names.count; i++) {
        Name name = unit->parsed.inner_names.items[i];
        const Size *size = model_size(model, name.text);
        if (size)
            give_up(name.origin,
                    "%s is a size (see %s:%d), so no field or variable can have that name; the "
                    "model can use plain %s anywhere",
                    name.text, size->origin.file, size->origin.line, name.text);
    }
    for (size_t i = 0; i < unit->preprocessed.tested_sizes.count; i++) {
        Name name = unit->preprocessed.tested_sizes.items[i];
        if (unit_symbol(unit, name.text))
            give_up(name.origin, "#if cannot read '%s', which is no macro or size", name.text);
    }
}

// A stopped run is recognised by its sizes in this order.
void sizes_collect(Model *model) {
    Reading *reading = model->reading;
    const Unit *unit = unit_of(model);
    CountRule count = kind_rules(model->kind)->count;
    memset(&model->sizes, 0, sizeof model->sizes);
    reading->definitions = (NameTable){0};
    use_names(model, unit->parsed.used_sizes);
    use_names(model, unit->preprocessed.tested_sizes);
    reading->count = find_count(model, count.name, count.needed_by);
    reading->fixtures =
        model->kind == KIND_WORLD ? find_count(model, "FIXTURES", "rigid_body") : NULL;
    EACH_ITEM (Expression, length, unit->parsed.lengths)
        fix_macros(model, length);
    for (size_t i = 0; i < reading->evidence.count; i++)
        fix_given_macro(model, &reading->evidence.items[i]);
    check_names_are_free(model);
}

bool sizes_check_used(const Model *model, const Entry *entry, Error *err) {
    // Another setting of the sizes may reach a name that only a skipped branch has.
    if (model_size(model, entry->name) ||
        (table_find(&unit_of(model)->preprocessed.mentioned, entry->name) &&
         unit_allows_size(unit_of(model), entry->name) &&
         !unit_symbol(unit_of(model), entry->name)))
        return true;
    Nearest nearest = {.wanted = entry->name};
    for (size_t i = 0; i < model->sizes.count; i++)
        nearest_offer(&nearest, model->sizes.items[i].name);
    refuse(err, entry->origin, "%s has no size '%s'", model->files.items[0].path, entry->name);
    if (nearest.name)
        error_append(err, "; did you mean %s?", nearest.name);
    return false;
}
