// The values of sizes: from the configuration, the data, and the model's own definitions.
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/parse.h"
#include "model/evaluate.h"
#include "model/reading.h"

static Size *find_evidence(const Reading *reading, const char *name) {
    for (size_t i = 0; i < reading->evidence.count; i++)
        if (strcmp(reading->evidence.items[i].name, name) == 0)
            return &reading->evidence.items[i];
    return NULL;
}

const Size *sizes_evidence(const Model *model, const char *name) {
    return find_evidence(model->reading, name);
}

static const SizeDefinition *fixed_definition(const Model *model, const char *name) {
    const SizeDefinition *definition = table_find(&model->reading->definitions, name);
    return definition && definition->fixed ? definition : NULL;
}

static void append_source(const Size *size, Error *err) {
    error_append(err, "%zu from %s", size->value, size->reason);
    if (size->origin.file && size->origin.line > 0)
        error_append(err, " (%s:%d)", size->origin.file, size->origin.line);
    else if (size->origin.file)
        error_append(err, " (%s)", size->origin.file);
}

static void append_remedy_for_fixed(const char *name, Error *err) {
    error_append(err, "; to let it vary, put its #define between #ifndef %s and #endif", name);
}

// Without memory for them, a message only lacks its explanation.
static WrittenNames names_in(const Model *model, const Expression *expression) {
    WrittenNames names = {0};
    Error ignored;
    return written_names(unit_of(model), expression, &names, &ignored) ? names : (WrittenNames){0};
}

bool axis_awaits_size(const Model *model, const Axis *axis) {
    WrittenNames names = names_in(model, axis->expression);
    for (size_t i = 0; i < names.count; i++) {
        const Size *size =
            names.items[i].macro_value ? NULL : model_size(model, names.items[i].name);
        if (size && !size->known)
            return true;
    }
    return false;
}

void sizes_explain(const Model *model, const Expression *expression, Error *err) {
    const Size *previous = NULL;
    WrittenNames names = names_in(model, expression);
    for (size_t i = 0; i < names.count; i++) {
        const Size *size = model_size(model, names.items[i].name);
        if (!size || !size->known || size == previous)
            continue;
        error_append(err, "; %s is ", size->name);
        append_source(size, err);
        if (fixed_definition(model, size->name))
            append_remedy_for_fixed(size->name, err);
        previous = size;
    }
}

static bool mentions(const Expression *expression, const char *name) {
    bool found = expression->constant && strcmp(expression->text, name) == 0;
    EACH (Expression, operand, expression->operands)
        found = found || mentions(operand, name);
    return found;
}

bool sizes_refuse_unset(const Model *model, const char *name, Origin origin, Error *err) {
    refuse(err, origin,
           "nothing sets the size %s: give it under [sizes] or in the data, or give it a default "
           "under #ifndef %s",
           name, name);
    for (size_t i = 0; i < model->reading->equations.count; i++) {
        const Equation *equation = &model->reading->equations.items[i];
        if (mentions(equation->expression, name)) {
            error_append(err, "; %s is %zu, which no single whole %s explains", equation->reason,
                         equation->value, name);
            break;
        }
    }
    return false;
}

static bool refuse_disagreement(const Size *offer, const Size *earlier, Error *err) {
    refuse(err, offer->origin, "%s is %zu from %s, but ", offer->name, offer->value, offer->reason);
    append_source(earlier, err);
    return false;
}

static bool merge_labels(Size *earlier, const Size *offer, Error *err) {
    for (size_t i = 0; earlier->labels && offer->labels && i < offer->value; i++)
        if (strcmp(earlier->labels[i], offer->labels[i]) != 0)
            return refuse(err, offer->origin,
                          "the labels of %s disagree: %s has '%s' where %s has '%s'", offer->name,
                          offer->reason, offer->labels[i], earlier->reason, earlier->labels[i]);
    if (offer->labels)
        earlier->labels = offer->labels;
    return true;
}

static bool add_evidence(Model *model, Size offer, Error *err) {
    Reading *reading = model->reading;
    if (offer.value > INT_MAX)
        return refuse(err, offer.origin, "%s is %zu from %s, past the limit of %d for a size",
                      offer.name, offer.value, offer.reason, INT_MAX);
    Size *earlier = find_evidence(reading, offer.name);
    if (earlier)
        return earlier->value == offer.value ? merge_labels(earlier, &offer, err)
                                             : refuse_disagreement(&offer, earlier, err);
    offer.known = true;
    return LIST_PUSH(model->arena, &reading->evidence, offer, err);
}

bool sizes_configure(Model *model, const Entry *entry, Error *err) {
    uint64_t value;
    if (!parse_count(entry->value, &value) || value > INT_MAX)
        return refuse(
            err, entry->origin, "the size %s must be a whole number from 0 to %d, not '%.60s'%s",
            entry->name, INT_MAX, entry->value,
            strpbrk(entry->value, ",. _'") ? "; write it with no fraction or thousands separator"
                                           : "");
    Size offer = {
        .name = entry->name, .value = (size_t)value, .reason = "[sizes]", .origin = entry->origin};
    return add_evidence(model, offer, err);
}

// The expression's value with the unknown size at `size`; an overflow counts as infinite.
static double value_at(Scope *scope, const Expression *expression, int64_t size) {
    Error ignored;
    Number value;
    scope->assumed_value = size;
    if (evaluate_in(scope, expression, &value, &ignored))
        return value.real < INT_MIN / 2 ? INFINITY : value.real;
    return scope->unknown ? NAN : INFINITY;
}

// Bisects, which suits any length that only rises or only falls with its size. The answer must be
// the only one among its neighbours: [N / 2] does not give N.
static bool find_root(Scope *scope, const Equation *equation, size_t *root) {
    enum { FAR = 64 };
    const Expression *expression = equation->expression;
    double wanted = (double)equation->value;
    double sign = value_at(scope, expression, FAR) < value_at(scope, expression, 1) ? -1 : 1;
    int64_t low = 0, high = INT_MAX;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        double value = value_at(scope, expression, middle);
        if (isinf(value) || sign * value >= sign * wanted)
            high = middle;
        else
            low = middle + 1;
    }
    *root = (size_t)low;
    return value_at(scope, expression, low) == wanted &&
           value_at(scope, expression, low + 1) != wanted;
}

static bool solve(Model *model, const Equation *equation, bool with_defaults, Error *err) {
    Scope scope = {.model = model, .with_defaults = with_defaults};
    Error ignored;
    Number value;
    if (evaluate_in(&scope, equation->expression, &value, &ignored) || !scope.unknown)
        return true;
    Size solved = {.name = scope.assumed = scope.unknown, .origin = equation->origin};
    if (!find_root(&scope, equation, &solved.value))
        return true;
    const char *text = written_text(model->arena, equation->expression, err);
    TRY(text && (solved.reason = arena_printf(model->arena, err, "%s, as %s = %zu",
                                              equation->reason, text, equation->value)));
    return add_evidence(model, solved, err);
}

bool sizes_solve(Model *model, bool with_defaults, Error *err) {
    const Reading *reading = model->reading;
    for (size_t known = SIZE_MAX; known != reading->evidence.count;) {
        known = reading->evidence.count;
        for (size_t i = 0; i < reading->equations.count && known == reading->evidence.count; i++)
            TRY(solve(model, &reading->equations.items[i], false, err));
        for (size_t i = 0; i < reading->equations.count && known == reading->evidence.count; i++)
            TRY(!with_defaults || solve(model, &reading->equations.items[i], true, err));
    }
    return true;
}

static bool has_value(const Model *model, const Expression *expression, Number *value) {
    Scope scope = {.model = model};
    Error ignored;
    return evaluate_in(&scope, expression, value, &ignored);
}

static bool settle_size(const Model *model, Size *size, Error *err) {
    const Reading *reading = model->reading;
    const SizeDefinition *definition = table_find(&reading->definitions, size->name);
    const Size *given = sizes_evidence(model, size->name);
    if (given && !(definition && definition->fixed)) {
        *size = *given;
        return true;
    }
    if (!definition)
        return !unit_of(model)->is_final ||
               sizes_refuse_unset(model, size->name, size->origin, err);
    Number value;
    if (!unit_of(model)->is_final && (!definition->fixed || unit_of(model)->preprocessed.guessed ||
                                      !has_value(model, definition->value, &value)))
        return true;
    TRY(evaluate_count(model, definition->value, 0, "the size", size->name, &size->value, err));
    size->known = true;
    size->reason = definition->fixed ? "its #define" : "its default";
    size->origin = definition->origin;
    size->labels = given ? given->labels : NULL;
    if (!given || given->value == size->value)
        return true;
    refuse_disagreement(given, size, err);
    append_remedy_for_fixed(size->name, err);
    return false;
}

static bool check_equation(const Model *model, const Equation *equation, Error *err) {
    Number value;
    if (equation->defines_size ||
        (!unit_of(model)->is_final && !has_value(model, equation->expression, &value)))
        return true;
    const char *text = written_text(model->arena, equation->expression, err);
    size_t length;
    TRY(text && evaluate_count(model, equation->expression, 0, "the length", text, &length, err));
    if (length == equation->value)
        return true;
    Origin declared = equation->expression->origin;
    refuse(err, equation->origin, "%s is %zu, but the model's [%s] at %s:%d asks for %zu",
           equation->reason, equation->value, text, declared.file, declared.line, length);
    sizes_explain(model, equation->expression, err);
    return false;
}

bool sizes_settle(Model *model, Error *err) {
    for (size_t i = 0; i < model->sizes.count; i++)
        TRY(settle_size(model, &model->sizes.items[i], err));
    for (size_t i = 0; i < model->reading->equations.count; i++)
        TRY(check_equation(model, &model->reading->equations.items[i], err));
    return true;
}

static bool add_equation(Model *model, Equation equation, Error *err) {
    TRY(equation.reason = arena_printf(model->arena, err, "%s", equation.reason));
    return LIST_PUSH(model->arena, &model->reading->equations, equation, err);
}

bool model_offer_size(Model *model, Size offer, Error *err) {
    TRY(offer.name = arena_printf(model->arena, err, "%s", offer.name));
    TRY(offer.reason = arena_printf(model->arena, err, "%s", offer.reason));
    const SizeDefinition *fixed = fixed_definition(model, offer.name);
    if (fixed && !sizes_evidence(model, offer.name))
        TRY(add_equation(
            model, (Equation){fixed->value, offer.value, offer.reason, offer.origin, true}, err));
    return add_evidence(model, offer, err) && sizes_solve(model, false, err) &&
           sizes_settle(model, err);
}

bool model_offer_length(Model *model, const Axis *axis, size_t length, const char *reason,
                        Origin origin, Error *err) {
    const Size *size = sizes_lone_size(model, axis->expression);
    if (size)
        return model_offer_size(
            model, (Size){.name = size->name, .value = length, .reason = reason, .origin = origin},
            err);
    return add_equation(model, (Equation){axis->expression, length, reason, origin, false}, err) &&
           sizes_solve(model, false, err) && sizes_settle(model, err);
}
