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

static bool add_size(Model *model, const char *name, Origin origin, Error *err) {
    if (model->sizes.count == MAX_SIZES)
        return refuse(err, origin, "with %s, the model is past the limit of %d sizes", name,
                      MAX_SIZES);
    return LIST_PUSH(model->arena, &model->sizes, ((Size){.name = name, .origin = origin}), err);
}

static bool use_sizes(Model *model, const Expression *expression, Error *err);

static bool define_size(Model *model, const char *name, SizeDefinition definition, Error *err) {
    SizeDefinition *kept;
    TRY(NEW(model->arena, kept, 1, err));
    *kept = definition;
    TRY(table_set(model->arena, &model->reading->definitions, name, kept, err));
    return use_sizes(model, definition.value, err);
}

// Makes a size of a name that the model uses without declaring it.
static bool use_name(Model *model, Name name, Error *err) {
    Unit *unit = unit_of(model);
    if (model_size(model, name.text) || unit_symbol(unit, name.text))
        return true;
    const Origin *macro = unit_plain_macro(unit, name.text),
                 *fallback = unit_default(unit, name.text);
    if (macro)
        return refuse(err, name.origin, "%s is used before its #define, at %s:%d, is complete",
                      name.text, macro->file, macro->line);
    TRY(add_size(model, name.text, name.origin, err));
    if (!fallback && !kind_defaults_to_one(model->kind, name.text))
        return true;
    Origin origin = fallback ? *fallback : name.origin;
    Expression *value;
    TRY(fallback ? unit_expand(unit, (Name){name.text, origin}, true, &value, err)
                 : read_untyped(model->arena, "1", origin, &value, err));
    return define_size(model, name.text, (SizeDefinition){value, .origin = origin}, err);
}

static bool use_sizes(Model *model, const Expression *expression, Error *err) {
    if (expression->constant && expression->constant->kind == CONSTANT_SIZE)
        return use_name(model, (Name){expression->text, expression->origin}, err);
    EACH (Expression, operand, expression->operands)
        TRY(use_sizes(model, operand, err));
    return true;
}

static bool use_names(Model *model, NameList names, Error *err) {
    for (size_t i = 0; i < names.count; i++)
        TRY(use_name(model, names.items[i], err));
    return true;
}

static bool fix_size(Model *model, const char *name, const Expression *value, Error *err) {
    if (model_size(model, name))
        return true;
    const Origin *macro = unit_plain_macro(unit_of(model), name);
    Origin origin = macro ? *macro : value->origin;
    TRY(add_size(model, name, origin, err));
    return define_size(model, name, (SizeDefinition){value, origin, .fixed = true}, err);
}

// A plain #define becomes a size when an array's length uses it.
static bool fix_macros(Model *model, const Expression *length, Error *err) {
    WrittenNames names = {0};
    TRY(written_names(unit_of(model), length, &names, err));
    for (const WrittenName *name = names.items; name != LIST_END(names); name++) {
        double number;
        Error ignored;
        if (name->macro_value &&
            !(model_evaluate(model, name->macro_value, NULL, &number, &ignored) && number < 0))
            TRY(fix_size(model, name->name, name->macro_value, err));
    }
    return true;
}

// It also does when the configuration sets it, so that the two are compared.
static bool fix_given_macro(Model *model, const Size *given, Error *err) {
    Unit *unit = unit_of(model);
    const Origin *macro = unit_plain_macro(unit, given->name);
    bool is_whole;
    Expression *value;
    if (!macro)
        return true;
    TRY(unit_macro_is_whole(unit, given->name, &is_whole, err));
    if (!is_whole || !isupper((unsigned char)*given->name))
        return refuse(err, given->origin,
                      "%s is a plain #define at %s:%d; a size is a capitalised whole number, with "
                      "its default under #ifndef",
                      given->name, macro->file, macro->line);
    return unit_expand(unit, (Name){given->name, *macro}, false, &value, err) &&
           fix_size(model, given->name, value, err);
}

// A count with a default is the model's only if the model names it: more lanes would race in a
// sweep that was written for one.
static bool find_count(Model *model, Error *err) {
    Unit *unit = unit_of(model);
    CountRule count = kind_rules(model->kind)->count;
    const Function *function = count.needed_by ? model_function(model, count.needed_by) : NULL;
    model->reading->count = NULL;
    if (!count.name || (count.needed_by && !function))
        return true;
    const Origin *macro = unit_macro(unit, count.name);
    if (!macro && !model_size(model, count.name) && !unit_symbol(unit, count.name) &&
        !(function && sizes_evidence(model, count.name)))
        return true;
    Name name = {count.name, macro      ? *macro
                             : function ? function->origin
                                        : (Origin){.file = model->files.items[0].path}};
    return unit_expand(unit, name, false, &model->reading->count, err) &&
           use_sizes(model, model->reading->count, err);
}

static bool find_fixtures(Model *model, Error *err) {
    Unit *unit = unit_of(model);
    const Function *hook = model->kind == KIND_WORLD ? model_function(model, "rigid_body") : NULL;
    const Origin *macro = unit_macro(unit, "FIXTURES");
    model->reading->fixtures = NULL;
    if (!hook || !(macro || model_size(model, "FIXTURES") || unit_symbol(unit, "FIXTURES") ||
                   sizes_evidence(model, "FIXTURES")))
        return true;
    Name name = {"FIXTURES", macro ? *macro : hook->origin};
    return unit_expand(unit, name, false, &model->reading->fixtures, err) &&
           use_sizes(model, model->reading->fixtures, err);
}

// On the device a size is a macro, which would replace any other use of its name.
static bool check_names_are_free(const Model *model, Error *err) {
    const Unit *unit = unit_of(model);
    for (size_t i = 0; i < unit->parsed.inner_names.count; i++) {
        Name name = unit->parsed.inner_names.items[i];
        const Size *size = model_size(model, name.text);
        if (size)
            return refuse(err, name.origin,
                          "%s is a size (see %s:%d), so no field or variable can have that name; "
                          "the model can use plain %s anywhere",
                          name.text, size->origin.file, size->origin.line, name.text);
    }
    for (size_t i = 0; i < unit->preprocessed.tested_sizes.count; i++) {
        Name name = unit->preprocessed.tested_sizes.items[i];
        if (unit_symbol(unit, name.text))
            return refuse(err, name.origin, "#if cannot read '%s', which is no macro or size",
                          name.text);
    }
    return true;
}

// A stopped run is recognised by its sizes in this order.
bool sizes_collect(Model *model, Error *err) {
    Reading *reading = model->reading;
    const Unit *unit = unit_of(model);
    memset(&model->sizes, 0, sizeof model->sizes);
    reading->definitions = (NameTable){0};
    TRY(use_names(model, unit->parsed.used_sizes, err));
    TRY(use_names(model, unit->preprocessed.tested_sizes, err));
    TRY(find_count(model, err) && find_fixtures(model, err));
    for (size_t i = 0; i < unit->parsed.lengths.count; i++)
        TRY(fix_macros(model, unit->parsed.lengths.items[i], err));
    for (size_t i = 0; i < reading->evidence.count; i++)
        TRY(fix_given_macro(model, &reading->evidence.items[i], err));
    return check_names_are_free(model, err);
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
