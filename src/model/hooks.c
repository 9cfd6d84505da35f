// Checks a model's hooks and structs against the rules of its kind.
#include <string.h>

#include "base/log.h"
#include "base/spelling.h"
#include "model/reading.h"

// A parameter's or result's type, without what makes no difference to the caller.
typedef struct {
    const char *name, *space;
    bool is_const;
    int pointers;
} PlainType;

static PlainType plain_type(TokenRange tokens) {
    PlainType type = {.name = "", .space = "private"};
    for (size_t i = 0; i < tokens.count; i = tokens_closing(tokens, i) + 1) {
        const Token *token = &tokens.items[i];
        const char *word = token->text + strspn(token->text, "_");
        type.pointers += word_among(word, "* [");
        if (type.pointers || token->kind != TOKEN_NAME || word_among(word, "attribute__ register"))
            continue;
        if (word_among(word, "global local constant private shared"))
            type.space = word;
        else if (token_is(token, "const"))
            type.is_const = true;
        else if (!*type.name)
            type.name = token_is_own(token) ? OWN_PREFIX : word;
    }
    return type;
}

static bool same_type(TokenRange written, TokenRange wanted) {
    PlainType a = plain_type(written), b = plain_type(wanted);
    return strcmp(a.name, b.name) == 0 && a.pointers == b.pointers &&
           strcmp(a.space, b.space) == 0 && (!a.pointers || a.is_const == b.is_const);
}

// Compares the result, which ends at the function's name, and then each parameter.
static bool same_signature(const Function *function, TokenRange wanted, const char *name) {
    TokenRange written = function->tokens;
    size_t a = tokens_find(written, 0, function->name), b = tokens_find(wanted, 0, name);
    TRY(a < written.count &&
        same_type(tokens_between(written, 0, a), tokens_between(wanted, 0, b)));
    for (a++, b++; !token_is(token_at(wanted, b), ")");) {
        size_t a_end = tokens_find(written, a + 1, ", )"),
               b_end = tokens_find(wanted, b + 1, ", )");
        TRY(token_is(token_at(written, a_end), wanted.items[b_end].text));
        TRY(same_type(tokens_between(written, a + 1, a_end), tokens_between(wanted, b + 1, b_end)));
        a = a_end;
        b = b_end;
    }
    return true;
}

static bool check_signature(const Model *model, const Hook *hook, Error *err) {
    const Symbol *symbol = table_find(&model->reading->syntax.symbols, hook->name);
    const Function *function = model_function(model, hook->name);
    if (!function)
        return !symbol || symbol->kind != SYMBOL_FUNCTION ||
               refuse(err, symbol->name->origin, "the hook %s is declared but never defined",
                      hook->name);
    TokenList wanted;
    TRY(tokenize(model->arena, hook->signature, function->origin, &wanted, err));
    return same_signature(function, tokens_all(&wanted), hook->name) ||
           refuse(err, function->origin, "the hook %s must be declared as: %s", hook->name,
                  hook->signature);
}

static bool is_unused(const Model *model, const Symbol *function) {
    return !function->called && function->tokens && !kind_hook(model->kind, function->name->text);
}

// Of the absent hooks with the function's signature, the nearest in spelling; or NULL.
static const char *absent_hook_like(const Model *model, const Function *function) {
    Nearest nearest = {.wanted = function->name};
    for (const Hook *hook = kind_rules(model->kind)->hooks; hook->name; hook++) {
        TokenList wanted;
        Error ignored;
        if (!model_function(model, hook->name) &&
            tokenize(model->arena, hook->signature, function->origin, &wanted, &ignored) &&
            same_signature(function, tokens_all(&wanted), hook->name))
            nearest_offer(&nearest, hook->name);
    }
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
static const char *intended_hook(const Model *model, const Symbol *function) {
    const char *name = function->name->text;
    if (!is_unused(model, function))
        return NULL;
    const char *hook = hook_spelt_like(model, name);
    return hook ? hook : absent_hook_like(model, model_function(model, name));
}

bool model_check_spelling(const Model *model, Error *err) {
    const Syntax *syntax = &model->reading->syntax;
    for (size_t i = 0; i < syntax->functions.count; i++) {
        const Symbol *function = syntax->functions.items[i];
        const Token *name = function->name;
        const char *hook = is_unused(model, function) ? hook_spelt_like(model, name->text) : NULL;
        if (hook && !model_function(model, hook))
            return refuse(
                err, name->origin,
                "a run would ignore '%s'; name it %s if it is that hook, or else remove it",
                name->text, hook);
    }
    return true;
}

static void warn_of_misspelt_hooks(const Model *model) {
    const Syntax *syntax = &model->reading->syntax;
    for (size_t i = 0; i < syntax->functions.count; i++) {
        const Token *name = syntax->functions.items[i]->name;
        const char *hook = intended_hook(model, syntax->functions.items[i]);
        if (hook)
            log_warning(name->origin, "'%s' is never called; did you mean the hook %s?", name->text,
                        hook);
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
    const Syntax *syntax = &model->reading->syntax;
    for (size_t i = 0; i < syntax->functions.count; i++) {
        const Token *name = syntax->functions.items[i]->name;
        const char *hook = intended_hook(model, syntax->functions.items[i]);
        if (hook && word_among(hook, missing))
            error_append(err, "; is '%s' at %s:%d meant to be %s?", name->text, name->origin.file,
                         name->origin.line, hook);
    }
    return false;
}

static bool check_struct_is_served(const Model *model, const StructRule *rule, Error *err) {
    const Layout *layout = model_struct(model, rule->name);
    if (!layout)
        return !rule->required || refuse(err, (Origin){model->files.items[0].path, 0},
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
    if (observed_by && strcmp(hook->name, observed_by) == 0 && !model->reading->count.count)
        return refuse(err, function->origin,
                      "%s needs the number of observations, as in #define OBSERVATIONS N",
                      hook->name);
    if (!hook->needs || model_function(model, hook->needs) || model_struct(model, hook->needs))
        return true;
    if (kind_struct(model->kind, hook->needs))
        return refuse(err, function->origin, "%s needs: typedef struct { ... } %s;", hook->name,
                      hook->needs);
    refuse(err, function->origin, "%s needs this hook beside it", hook->name);
    return suggest_hooks(model, hook->needs, err);
}

// Without the hook, the run would ignore the data and sample the prior.
static bool check_count_is_used(const Model *model, Error *err) {
    CountRule count = kind_rules(model->kind)->count;
    if (!count.needed_by || model_function(model, count.needed_by))
        return true;
    const Macro *macro = table_find(&model->reading->preprocessed.macros.table, count.name);
    if (!macro)
        return true;
    refuse(err, macro->name->origin,
           "%s is defined, but nothing is observed; remove it, or add the hook", count.name);
    return suggest_hooks(model, count.needed_by, err);
}

static bool check_has_one_of(const Model *model, const char *hooks, Error *err) {
    const KindRules *rules = kind_rules(model->kind);
    for (const Hook *hook = rules->hooks; hook->name; hook++)
        if (word_among(hook->name, hooks) && model_function(model, hook->name))
            return true;
    refuse(err, (Origin){model->files.items[0].path, 0}, "a %s model needs the hook", rules->name);
    return suggest_hooks(model, hooks, err);
}

bool hooks_check(const Model *model, Error *err) {
    const KindRules *rules = kind_rules(model->kind);
    for (const Hook *hook = rules->hooks; hook->name; hook++)
        TRY(check_signature(model, hook, err));
    // What is missing may be in a branch that the final sizes take.
    if (model->reading->preprocessed.guessed)
        return true;
    for (const StructRule *rule = rules->structs; rule->name; rule++)
        TRY(check_struct_is_served(model, rule, err));
    for (const Hook *hook = rules->hooks; hook->name; hook++)
        TRY(check_hook_is_served(model, hook, err));
    for (const char *const *hooks = rules->required; *hooks; hooks++)
        TRY(check_has_one_of(model, *hooks, err));
    TRY(check_count_is_used(model, err));
    if (model->reading->final)
        warn_of_misspelt_hooks(model);
    return true;
}
