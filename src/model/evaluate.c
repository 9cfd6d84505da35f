#include "model/evaluate.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/spelling.h"
#include "model/reading.h"

static bool refuse_field(const Layout *layout, const char *name, Origin origin, Error *err) {
    Nearest nearest = {.wanted = name};
    for (size_t i = 0; i < layout->fields.count; i++)
        nearest_offer(&nearest, layout->fields.items[i].name);
    refuse(err, origin, "%s has no field '%s'", layout->name, name);
    if (nearest.name)
        error_append(err, "; did you mean '%s'?", nearest.name);
    return false;
}

// reference = "->" NAME ("[" index "]" | "." NAME)*
bool reference_read(const Layout *layout, TokenRange tokens, size_t *next, Reference *reference,
                    Error *err) {
    const Token *pointer = &tokens.items[*next - 1];
    Origin origin = reference->origin = pointer->origin;
    if (!token_is(token_at(tokens, *next), "->") || *next + 1 == tokens.count)
        return refuse(err, origin, "a mark reads a field as %s->NAME", pointer->text);
    char name[MAX_TOKEN_LENGTH + 1] = "";
    int rank = 0;
    do {
        size_t used = strlen(name);
        snprintf(name + used, sizeof name - used, "%s%s", used ? "_" : "",
                 tokens.items[*next + 1].text);
        for (*next += 2; token_is(token_at(tokens, *next), "["); rank++) {
            size_t close = tokens_closing(tokens, *next);
            if (close == *next + 1)
                return refuse(err, origin, "'%s[]' needs an index", name);
            if (rank < MAX_RANK)
                reference->indices[rank] = tokens_between(tokens, *next + 1, close);
            *next = close + 1;
        }
    } while (token_is(token_at(tokens, *next), ".") && *next + 1 < tokens.count);
    const Field *field = reference->field = layout_field(layout, name);
    if (!field)
        return refuse_field(layout, name, origin, err);
    return rank == field->rank ||
           refuse(err, origin, "a mark's argument is one number, so '%s' needs %d %s, not %d", name,
                  field->rank, field->rank == 1 ? "index" : "indices", rank);
}

bool reference_check_index(const Reference *reference, int axis, double index, Error *err) {
    size_t length = reference->field->axes[axis].length;
    if (length == 0)
        return refuse(err, reference->origin, "'%s' has no index %g, since it is empty",
                      reference->field->name, index);
    return (index >= 0 && index < (double)length && index == floor(index)) ||
           refuse(err, reference->origin, "'%s' has no index %g: they run from 0 to %zu",
                  reference->field->name, index, length - 1);
}

static bool read_field(Evaluator *evaluator, const Token *pointer, Value *value) {
    const Scope *scope = evaluator->context;
    if (!scope->data || !token_is(pointer, "d"))
        return refuse(evaluator->err, pointer->origin, "'%s->' has no value at this point",
                      pointer->text);
    Reference reference;
    TRY(reference_read(model_struct(scope->model, "Data"), evaluator->tokens, &evaluator->next,
                       &reference, evaluator->err));
    const Field *field = reference.field;
    size_t offset = field->offset;
    for (int k = 0; k < field->rank && !evaluator->skipping; k++) {
        Value index;
        TRY(expression_evaluate(evaluator, reference.indices[k], &index));
        TRY(reference_check_index(&reference, k, index.real, evaluator->err));
        offset += (size_t)index.real * field->axes[k].stride;
    }
    double number = scalar_load(field->type, (const char *)scope->data + offset);
    *value =
        scalar_is_real(field->type)
            ? real_value(number)
            : whole_value(field->type == SCALAR_UINT ? VALUE_LONG : VALUE_INT, (int64_t)number);
    return true;
}

// An enumerator, or a file-scope `const` number.
static bool read_symbol(Evaluator *evaluator, const Token *name, const Symbol *symbol,
                        Value *value) {
    bool is_enumerator = symbol->kind == SYMBOL_ENUMERATOR;
    if (!is_enumerator && (!symbol->value.count || symbol->type->kind != TYPE_SCALAR))
        return refuse(evaluator->err, name->origin, "'%s' is not a single constant number",
                      name->text);
    *value = whole_value(VALUE_INT, 0);
    if (symbol->value.count)
        TRY(expression_evaluate(evaluator, symbol->value, value));
    if (!is_enumerator && scalar_is_real(symbol->type->scalar))
        *value = real_value(value->real);
    else if (fabs(value->real) + symbol->increment <= INT_MAX)
        *value = whole_value(VALUE_INT, (int64_t)value->real + symbol->increment);
    else
        return refuse(evaluator->err, name->origin, "'%s' overflows an int", name->text);
    return true;
}

static bool read_size(Evaluator *evaluator, const Token *name, Value *value) {
    Scope *scope = evaluator->context;
    const SizeDefinition *definition = table_find(&scope->model->reading->definitions, name->text);
    const Size *given = sizes_evidence(scope->model, name->text);
    *value = whole_value(VALUE_INT, given ? (int64_t)given->value : scope->assumed_value);
    if (definition && definition->fixed)
        return expression_evaluate(evaluator, definition->value, value);
    if (given || evaluator->skipping || (scope->assumed && token_is(name, scope->assumed)))
        return true;
    if (definition && scope->with_defaults)
        return expression_evaluate(evaluator, definition->value, value);
    scope->unknown = name->text;
    return sizes_refuse_unset(scope->model, name->text, name->origin, evaluator->err);
}

static bool read_name(Evaluator *evaluator, const Token *name, Value *value) {
    const Model *model = ((const Scope *)evaluator->context)->model;
    if (token_is(token_at(evaluator->tokens, evaluator->next), "->"))
        return read_field(evaluator, name, value);
    const Symbol *symbol = table_find(&model->reading->syntax.symbols, name->text);
    if (symbol)
        return read_symbol(evaluator, name, symbol, value);
    if (library_allows_size(&model->reading->library, name->text))
        return read_size(evaluator, name, value);
    *value = whole_value(VALUE_INT, token_is(name, "true"));
    if (word_among(name->text, "true false"))
        return true;
    value->type = VALUE_REAL;
    return library_constant(name->text, model->real, &value->real) ||
           refuse(evaluator->err, name->origin,
                  "'%s' is neither a constant nor a size, whose name starts with a capital letter",
                  name->text);
}

bool evaluate(Scope *scope, TokenRange expression, Value *value, Error *err) {
    Evaluator evaluator = {
        .read_name = read_name, .context = scope, .literal = VALUE_INT, .err = err};
    scope->unknown = NULL;
    return expression.count ? expression_evaluate(&evaluator, expression, value)
                            : fail(err, "an empty expression has no value");
}

bool model_evaluate(const Model *model, TokenRange expression, const void *data, double *value,
                    Error *err) {
    Scope scope = {.model = model, .data = data, .with_defaults = true};
    Value result;
    TRY(evaluate(&scope, expression, &result, err));
    *value = result.real;
    return true;
}

bool evaluate_count(const Model *model, TokenRange expression, int least, const char *what,
                    const char *name, size_t *count, Error *err) {
    Scope scope = {.model = model, .with_defaults = true};
    Origin origin = expression.items[0].origin;
    Value value;
    if (!evaluate(&scope, expression, &value, err)) {
        if (!scope.unknown) {
            error_append(err, ", in %s %s", what, name);
            sizes_explain(model, expression, err);
        }
        return false;
    }
    if (value.type == VALUE_REAL)
        return refuse(err, origin, "%s %s is the real number %g; write it as a whole number", what,
                      name, value.real);
    if (value.whole < least || value.whole > INT_MAX) {
        refuse(err, origin, "%s %s is %.0f, but must be from %d to %d", what, name, value.real,
               least, INT_MAX);
        sizes_explain(model, expression, err);
        return false;
    }
    *count = (size_t)value.whole;
    return true;
}
