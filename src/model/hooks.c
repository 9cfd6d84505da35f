// Checks a model's hooks and structs against the rules of its kind.
#include <string.h>

#include "base/log.h"
#include "base/spelling.h"
#include "model/reading.h"

static bool same_passing(const Type *a, const Type *b) {
    return same_type(a, b) && a->name == b->name && a->target.memory == b->target.memory &&
           a->target.is_const == b->target.is_const;
}

typedef struct {
    Unit *unit;
    const Hook *hook;
    const Function *parsed;
} Signature;

static void parse_signature(void *context) {
    Signature *self = context;
    self->parsed = parse_prototype(self->unit, self->hook->signature, (Origin){0});
}

// A signature may name a type from a header that the model does not include.
static bool has_signature(const Model *model, const Function *function, const Hook *hook) {
    Signature signature = {unit_of(model), hook, NULL};
    Error ignored;
    TRY(unit_run(signature.unit, true, parse_signature, &signature, &ignored));
    const Function *wanted = signature.parsed;
    TRY(!function->overload && same_passing(function->result, wanted->result) &&
        function->parameters.count == wanted->parameters.count);
    for (size_t i = 0; i < wanted->parameters.count; i++)
        TRY(same_passing(function->parameters.items[i]->type, wanted->parameters.items[i]->type));
    return true;
}

static bool check_signature(const Model *model, const Hook *hook, Error *err) {
    const Symbol *symbol = unit_symbol(unit_of(model), hook->name);
    const Function *function = symbol ? symbol->function : NULL;
    if (!function)
        return true;
    if (!function->written.count)
        return refuse(err, function->origin, "the hook %s is declared but never defined",
                      hook->name);
    return has_signature(model, function, hook) ||
           refuse(err, function->origin, "the hook %s must be declared as: %s", hook->name,
                  hook->signature);
}

static bool is_unused(const Model *model, const Function *function) {
    return !function->is_called && !kind_hook(model->kind, function->name);
}

// Of the absent hooks with the function's signature, the nearest in spelling; or NULL.
static const char *absent_hook_like(const Model *model, const Function *function) {
    Nearest nearest = {.wanted = function->name};
    for (const Hook *hook = kind_rules(model->kind)->hooks; hook->name; hook++)
        if (!model_function(model, hook->name) && has_signature(model, function, hook))
            nearest_offer(&nearest, hook->name);
    return nearest.name;
}

// The hook that the name misspells or cuts short, or NULL.
static const char *hook_spelt_like(const Model *model, const char *name) {
    enum { SHORT_NAME = 6 };
    Nearest nearest = {.wanted = name};
    const char *cut_short = NULL;
    for (const Hook *hook = kind_rules(model->kind)->hooks; hook->name; hook++) {
        nearest_offer(&nearest, hook->name);
        if (!cut_short && strlen(name) > SHORT_NAME && strncmp(hook->name, name, strlen(name)) == 0)
            cut_short = hook->name;
    }
    size_t length = nearest.name ? strlen(nearest.name) : 0;
    if (nearest.distance <= (length + 2) / 5 + (length > SHORT_NAME))
        return nearest.name;
    return cut_short;
}

// The hook that an unused function was probably meant to be, or NULL.
static const char *intended_hook(const Model *model, const Function *function) {
    if (!is_unused(model, function))
        return NULL;
    const char *hook = hook_spelt_like(model, function->name);
    return hook ? hook : absent_hook_like(model, function);
}

bool model_check_spelling(const Model *model, Error *err) {
    EACH_ITEM (Function, function, unit_of(model)->parsed.tree.functions) {
        const char *hook =
            is_unused(model, function) ? hook_spelt_like(model, function->name) : NULL;
        if (hook && !model_function(model, hook))
            return refuse(
                err, function->origin,
                "a run would ignore '%s'; name it %s if it is that hook, or else remove it",
                function->name, hook);
    }
    return true;
}

static void warn_of_misspelt_hooks(const Model *model) {
    EACH_ITEM (Function, function, unit_of(model)->parsed.tree.functions) {
        const char *hook = intended_hook(model, function);
        if (hook)
            log_warning(function->origin, "'%s' is never called; did you mean the hook %s?",
                        function->name, hook);
    }
}

// Ends a message with the signatures of the missing hooks, and any function that comes close.
static bool suggest_hooks(const Model *model, const char *missing, Error *err) {
    const char *joint = ": ";
    for (const Hook *hook = kind_rules(model->kind)->hooks; hook->name; hook++) {
        if (word_among(hook->name, missing)) {
            error_append(err, "%s%s", joint, hook->signature);
            joint = " or ";
        }
    }
    EACH_ITEM (Function, function, unit_of(model)->parsed.tree.functions) {
        const char *hook = intended_hook(model, function);
        if (hook && word_among(hook, missing))
            error_append(err, "; is '%s' at %s:%d meant to be %s?", function->name,
                         function->origin.file, function->origin.line, hook);
    }
    return false;
}

static bool check_struct_is_served(const Model *model, const StructRule *rule, Error *err) {
    const Layout *layout = model_struct(model, rule->name);
    if (!layout)
        return !rule->required || refuse(err, (Origin){.file = model->files.items[0].path},
                                         "a %s model needs: typedef struct { ... } %s;",
                                         kind_rules(model->kind)->name, rule->name);
    if (rule->filled_by && !model_function(model, rule->filled_by)) {
        refuse(err, layout->origin, "nothing fills %s; add the hook", rule->name);
        return suggest_hooks(model, rule->filled_by, err);
    }
    bool all_derived = true;
    for (size_t i = 0; i < layout->fields.count; i++) {
        const Field *field = &layout->fields.items[i];
        all_derived &= field->marks.derived;
        if (field->marks.derived && !model_function(model, rule->derived_by)) {
            refuse(err, field->origin, "nothing fills the DERIVED field '%s'; add the hook",
                   field->name);
            return suggest_hooks(model, rule->derived_by, err);
        }
    }
    return !(rule->sampled && all_derived) ||
           refuse(err, layout->origin, "%s has nothing to sample: all its fields are DERIVED",
                  rule->name);
}

static bool check_hook_is_served(const Model *model, const Hook *hook, Error *err) {
    const Function *function = model_function(model, hook->name);
    const char *observed_by = kind_rules(model->kind)->count.needed_by;
    if (!function)
        return true;
    if (observed_by && strcmp(hook->name, observed_by) == 0 && !model->reading->count)
        return refuse(err, function->origin,
                      "%s needs the number of observations, as in #define OBSERVATIONS N",
                      hook->name);
    if (!hook->needs || model_struct(model, hook->needs))
        return true;
    if (kind_struct(model->kind, hook->needs))
        return refuse(err, function->origin, "%s needs: typedef struct { ... } %s;", hook->name,
                      hook->needs);
    for (const Hook *other = kind_rules(model->kind)->hooks; other->name; other++)
        if (word_among(other->name, hook->needs) && !model_function(model, other->name)) {
            refuse(err, function->origin, "%s needs this hook beside it", hook->name);
            return suggest_hooks(model, other->name, err);
        }
    return true;
}

// Without the hook, the run would ignore the data and sample the prior.
static bool check_count_is_used(const Model *model, Error *err) {
    CountRule count = kind_rules(model->kind)->count;
    if (!count.needed_by || model_function(model, count.needed_by))
        return true;
    const Origin *macro = unit_macro(unit_of(model), count.name);
    if (!macro)
        return true;
    refuse(err, *macro, "%s is defined, but nothing is observed; remove it, or add the hook",
           count.name);
    return suggest_hooks(model, count.needed_by, err);
}

// Without FIXTURES, walls that rigid_body describes would silently be absent.
static bool check_bodies(const Model *model, Error *err) {
    const Function *function = model_function(model, "rigid_body");
    const Name *search = model_borrowed(model, "bodies_near");
    if (function && !model->reading->fixtures)
        return refuse(err, function->origin,
                      "rigid_body needs the number of bodies that are not agents, such as walls; "
                      "write #define FIXTURES 4, or 0 if there are none");
    if (function || !search)
        return true;
    refuse(err, search->origin, "bodies_near finds the bodies of this hook");
    return suggest_hooks(model, "rigid_body", err);
}

static bool check_has_one_of(const Model *model, const char *hooks, Error *err) {
    const KindRules *rules = kind_rules(model->kind);
    for (const Hook *hook = rules->hooks; hook->name; hook++)
        if (word_among(hook->name, hooks) && model_function(model, hook->name))
            return true;
    refuse(err, (Origin){.file = model->files.items[0].path}, "a %s model needs the hook",
           rules->name);
    return suggest_hooks(model, hooks, err);
}

bool hooks_check(const Model *model, Error *err) {
    const KindRules *rules = kind_rules(model->kind);
    for (const Hook *hook = rules->hooks; hook->name; hook++)
        TRY(check_signature(model, hook, err));
    // What is missing may be in a branch that the final sizes take.
    if (unit_of(model)->preprocessed.guessed)
        return true;
    for (const StructRule *rule = rules->structs; rule->name; rule++)
        TRY(check_struct_is_served(model, rule, err));
    for (const Hook *hook = rules->hooks; hook->name; hook++)
        TRY(check_hook_is_served(model, hook, err));
    for (const char *const *hooks = rules->required; *hooks; hooks++)
        TRY(check_has_one_of(model, *hooks, err));
    TRY(check_count_is_used(model, err));
    TRY(model->kind != KIND_WORLD || check_bodies(model, err));
    if (unit_of(model)->is_final)
        warn_of_misspelt_hooks(model);
    return true;
}
