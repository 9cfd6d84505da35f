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

const char *reference_root(const Expression *place) {
    while (is_place(place) && place->count)
        place = place->operands[0];
    return place->variable && place->type == &untyped_type ? place->variable->name : NULL;
}

typedef struct {
    char name[MAX_TOKEN_LENGTH + 1];
    int rank;
} Path;

// reference = NAME "->" NAME ("[" index "]" | "." NAME)*
static bool follow(const Expression *place, Path *path, Reference *reference) {
    if (place->kind == EXPRESSION_DEREFERENCE)
        return place->operands[0]->variable;
    TRY(place->count && follow(place->operands[0], path, reference));
    size_t used = strlen(path->name);
    if (place->member)
        snprintf(path->name + used, sizeof path->name - used, "%s%s", used ? "_" : "", place->text);
    else if (path->rank++ < MAX_RANK)
        reference->indices[path->rank - 1] = place->operands[1];
    return path->name[0];
}

bool reference_read(const Layout *layout, const Expression *place, Reference *reference,
                    Error *err) {
    Origin origin = reference->origin = place->origin;
    Path path = {0};
    if (!follow(place, &path, reference) || !path.name[0])
        return refuse(err, origin, "a mark reads a field as %s->NAME", reference_root(place));
    const Field *field = reference->field = layout_field(layout, path.name);
    if (!field)
        return refuse_field(layout, path.name, origin, err);
    reference->is_whole = reference->may_be_whole && path.rank == 0 && field->rank > 0;
    return path.rank == field->rank || reference->is_whole ||
           refuse(err, origin, "a mark's argument is one number, so '%s' needs %d %s, not %d",
                  path.name, field->rank, field->rank == 1 ? "index" : "indices", path.rank);
}

bool visit_parts(const Expression *argument, PartVisitor *visit, void *context) {
    TRY(visit(context, argument));
    for (; is_place(argument) && argument->count; argument = argument->operands[0])
        TRY(argument->count == 1 || visit_parts(argument->operands[1], visit, context));
    EACH (Expression, operand, argument->operands)
        TRY(visit_parts(operand, visit, context));
    return true;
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

static bool read_field(Evaluation *evaluation, const Expression *place, Number *value) {
    const Scope *scope = evaluation->context;
    const char *root = reference_root(place);
    if (!root)
        return refuse(evaluation->err, place->origin, "this is not a single constant number");
    if (place->variable)
        return refuse(
            evaluation->err, place->origin,
            "'%s' is neither a constant nor a size, whose name starts with a capital letter", root);
    if (!scope->data || strcmp(root, "d") != 0)
        return refuse(evaluation->err, place->origin, "'%s->' has no value at this point", root);
    Reference reference = {.may_be_whole = scope->element};
    TRY(reference_read(model_struct(scope->model, "Data"), place, &reference, evaluation->err));
    const Field *field = reference.field;
    size_t offset = reference.is_whole ? field_offset(field, *scope->element) : field->offset;
    for (int k = 0; !reference.is_whole && k < field->rank; k++) {
        Number index;
        TRY(evaluate(evaluation, reference.indices[k], &index));
        TRY(reference_check_index(&reference, k, index.real, evaluation->err));
        offset += (size_t)index.real * field->axes[k].stride;
    }
    double number = scalar_load(field->type, (const char *)scope->data + offset);
    *value = scalar_is_real(field->type) ? real_number(number)
                                         : whole_number(scalar_type(field->type), (int64_t)number);
    return true;
}

static bool read_leaf(Evaluation *evaluation, const Expression *leaf, Number *value) {
    if (!leaf->constant)
        return read_field(evaluation, leaf, value);
    Scope *scope = evaluation->context;
    const char *name = leaf->text;
    const SizeDefinition *definition = table_find(&scope->model->reading->definitions, name);
    const Size *given = sizes_evidence(scope->model, name);
    bool is_assumed = scope->assumed && strcmp(name, scope->assumed) == 0;
    *value = whole_number(&int_type,
                          given && !is_assumed ? (int64_t)given->value : scope->assumed_value);
    if (definition && definition->fixed)
        return evaluate(evaluation, definition->value, value);
    if (given || is_assumed)
        return true;
    if (definition && scope->with_defaults)
        return evaluate(evaluation, definition->value, value);
    scope->unknown = name;
    return sizes_refuse_unset(scope->model, name, leaf->origin, evaluation->err);
}

bool evaluate_in(Scope *scope, const Expression *expression, Number *value, Error *err) {
    scope->unknown = NULL;
    return evaluate(&(Evaluation){read_leaf, scope, .err = err, .is_afresh = scope->assumed},
                    expression, value);
}

bool model_evaluate(const Model *model, const Expression *expression, const void *data,
                    double *value, Error *err) {
    return model_evaluate_at(model, expression, data, NULL, value, err);
}

bool model_evaluate_at(const Model *model, const Expression *expression, const void *data,
                       const size_t *element, double *value, Error *err) {
    Scope scope = {.model = model, .data = data, .with_defaults = true, .element = element};
    Number result;
    TRY(evaluate_in(&scope, expression, &result, err));
    *value = result.real;
    return true;
}

bool evaluate_count(const Model *model, const Expression *expression, int least, const char *what,
                    const char *name, size_t *count, Error *err) {
    Scope scope = {.model = model, .with_defaults = true};
    Origin origin = expression->origin;
    Number value;
    if (!evaluate_in(&scope, expression, &value, err)) {
        if (!scope.unknown) {
            error_append(err, ", in %s %s", what, name);
            sizes_explain(model, expression, err);
        }
        return false;
    }
    if (value.type->kind == TYPE_REAL)
        return refuse(err, origin, "%s %s is the real number %g; write it as a whole number", what,
                      name, value.real);
    if (value.real < least || value.real > INT_MAX) {
        refuse(err, origin, "%s %s is %.0f, but must be from %d to %d", what, name, value.real,
               least, INT_MAX);
        sizes_explain(model, expression, err);
        return false;
    }
    *count = (size_t)value.whole;
    return true;
}
