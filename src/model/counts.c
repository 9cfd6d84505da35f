// C drops the fraction of a real that is passed for an int. This finds the calls where the model
// and its data show that there is one to drop.
#include <math.h>

#include "base/parse.h"
#include "model/evaluate.h"
#include "model/reading.h"

// One argument of a call.
typedef struct {
    const Function *caller;
    const Token *callee;
    size_t position; // from 1
    TokenRange tokens;
} Argument;

typedef struct {
    const Model *model;
    const void *data;
    NameTable whole_fields; // of Data, found to have no fraction anywhere
    Error *err;
} Checker;

// The bracketed parameters of the function that `name` calls, or an empty range.
static TokenRange parameters_of(const Model *model, const Token *name) {
    if (!token_is_own(name))
        return library_parameters(&model->reading->library, name->text);
    const Symbol *symbol = table_find(&model->reading->syntax.symbols, name->text);
    const Function *function = model_function(model, name->text);
    if (!function || !symbol || symbol->overloaded)
        return (TokenRange){0};
    size_t open = tokens_find(function->tokens, 0, name->text) + 1;
    return tokens_between(function->tokens, open + 1, tokens_closing(function->tokens, open));
}

// Removes the first item of a comma-separated list, and returns it.
static TokenRange take_item(TokenRange *list) {
    size_t comma = tokens_find(*list, 0, ",");
    TokenRange item = tokens_between(*list, 0, comma);
    *list = tokens_between(*list, comma + 1, list->count);
    return item;
}

static bool is_count(TokenRange parameter) {
    return tokens_find(parameter, 0, "int uint long ulong unsigned size_t") < parameter.count &&
           tokens_find(parameter, 0, "* [") == parameter.count;
}

// The struct of the kind that the function's parameter `name` points to, or NULL.
static const Layout *struct_behind(const Model *model, const Function *function, const char *name) {
    const Token *tokens = function->tokens.items;
    for (size_t i = 2, body = tokens_find(function->tokens, 0, "{"); i < body; i++)
        if (token_is(&tokens[i], name) && token_is(&tokens[i - 1], "*"))
            return model_struct(model, tokens[i - 2].text);
    return NULL;
}

static void refuse_argument(const Argument *argument, Error *err) {
    refuse(err, argument->callee->origin, "%s takes a whole number as argument %zu, but ",
           argument->callee->text, argument->position);
}

static bool has_fraction(double value) {
    return !isnan(value) && value != floor(value);
}

static bool constant_of(const Model *model, TokenRange expression, double *value) {
    for (size_t i = 0; i < expression.count; i++) // any other name may be a local variable
        TRY(expression.items[i].kind != TOKEN_NAME || model_size(model, expression.items[i].text));
    Error ignored;
    return expression.count && model_evaluate(model, expression, NULL, value, &ignored);
}

// `only` holds each axis's constant subscript, or NaN.
static bool is_selected(const Field *field, const double *only, size_t element) {
    for (int k = field->rank; k-- > 0; element /= field->axes[k].length)
        TRY(isnan(only[k]) || only[k] == (double)(element % field->axes[k].length));
    return true;
}

static bool check_data(Checker *checker, const Argument *argument, const Reference *reference) {
    const Field *field = reference->field;
    Arena *arena = checker->model->arena;
    if (table_find(&checker->whole_fields, field->name))
        return true;
    double only[MAX_RANK];
    for (int k = 0; k < field->rank; k++) {
        if (constant_of(checker->model, reference->indices[k], &only[k]))
            continue;
        if (reference->indices[k].count > 1) // [2 * i] may pick the counts from among other values
            return true;
        only[k] = NAN;
    }
    bool is_whole = true;
    for (size_t i = 0; i < field->count; i++) {
        double value =
            scalar_load(field->type, (const char *)checker->data + field_offset(field, i));
        is_whole &= !has_fraction(value);
        if (!has_fraction(value) || !is_selected(field, only, i))
            continue;
        const char *name = field_element_name(arena, field, i, checker->err);
        TRY(name);
        refuse_argument(argument, checker->err);
        error_append(checker->err, "%s is %.7g; correct the data, or write (int) to drop fractions",
                     name, value);
        return false;
    }
    return !is_whole || table_add(arena, &checker->whole_fields, field->name, checker->err);
}

static bool check_field(Checker *checker, const Argument *argument) {
    const Model *model = checker->model;
    const Layout *layout = struct_behind(model, argument->caller, argument->tokens.items->text);
    Reference reference;
    size_t end = 1;
    Error ignored;
    if (!layout || !reference_read(layout, argument->tokens, &end, &reference, &ignored) ||
        end < argument->tokens.count || !scalar_is_real(reference.field->type) ||
        reference.field->marks.derived)
        return true;
    if (layout == model_struct(model, "Data"))
        return check_data(checker, argument, &reference);
    if (layout != model_struct(model, "Params"))
        return true;
    refuse_argument(argument, checker->err);
    error_append(checker->err,
                 "%s is a real parameter; check the arguments' order, or write (int) to drop its "
                 "fraction",
                 reference.field->name);
    return false;
}

static bool check_argument(Checker *checker, const Argument *argument) {
    double value;
    if (argument->tokens.count > 1 && token_is(&argument->tokens.items[1], "->"))
        return check_field(checker, argument);
    if (!constant_of(checker->model, argument->tokens, &value) || !has_fraction(value))
        return true;
    refuse_argument(argument, checker->err);
    error_append(checker->err,
                 "is given %s; check the arguments' order, or write (int) to drop the fraction",
                 number_text(value).chars);
    return false;
}

static bool check_call(Checker *checker, const Function *caller, size_t open) {
    Argument argument = {.caller = caller, .callee = &caller->tokens.items[open - 1]};
    TokenRange parameters = parameters_of(checker->model, argument.callee);
    if (!parameters.count)
        return true;
    TokenRange arguments =
        tokens_between(caller->tokens, open + 1, tokens_closing(caller->tokens, open));
    while (parameters.count && arguments.count) {
        argument.position++;
        argument.tokens = take_item(&arguments);
        TRY(!is_count(take_item(&parameters)) || check_argument(checker, &argument));
    }
    return true;
}

bool model_check_counts(const Model *model, const void *data, Error *err) {
    Checker checker = {.model = model, .data = data, .err = err};
    for (size_t k = 0; k < model->functions.count; k++) {
        const Function *function = &model->functions.items[k];
        TokenRange tokens = function->tokens;
        for (size_t i = tokens_find(tokens, 0, "{") + 1; i < tokens.count; i++)
            if (token_is(&tokens.items[i], "(") && tokens.items[i - 1].kind == TOKEN_NAME)
                TRY(check_call(&checker, function, i));
    }
    return true;
}
