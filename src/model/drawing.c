#include "model/drawing.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "lang/print.h"
#include "model/evaluate.h"
#include "model/reading.h"

static const char index_names[] = "ijk";

// The axis that the name counts along, or MAX_DRAWN_RANK if it is no index.
static int index_axis(const char *name) {
    return name[1] ? MAX_DRAWN_RANK : (int)strcspn(index_names, name);
}

// `drawn` is NULL for an index.
static bool find_source(DrawingScope *scope, const Expression *place, const DrawnStruct **drawn,
                        Reference *reference, Error *err) {
    const char *root = reference_root(place);
    *drawn = NULL;
    if (root && place->variable && index_axis(root) < MAX_DRAWN_RANK)
        return true;
    if (!root || !word_among(root, "w d"))
        return refuse(err, place->origin,
                      "a drawing mark reads fields through me->, w-> or d->, not '%s'",
                      root ? root : "this");
    *drawn = root[0] == 'w' ? &scope->world : &scope->data;
    return reference_read((*drawn)->layout, place, reference, err);
}

static bool read_leaf(Evaluation *evaluation, const Expression *leaf, Number *value) {
    DrawingScope *scope = evaluation->context;
    const DrawnStruct *drawn;
    Reference reference = {0};
    TRY(find_source(scope, leaf, &drawn, &reference, evaluation->err));
    if (!drawn) {
        *value = whole_number(&int_type, (int64_t)scope->indices[index_axis(leaf->variable->name)]);
        return true;
    }
    const Field *field = reference.field;
    size_t place = 0;
    for (int k = 0; k < field->rank; k++) {
        Number index;
        TRY(evaluate(evaluation, reference.indices[k], &index));
        TRY(reference_check_index(&reference, k, index.real, evaluation->err));
        place = place * field->axes[k].length + (size_t)index.real;
    }
    double number = drawn->values[field - drawn->layout->fields.items][place];
    *value = scalar_is_real(field->type) ? real_number(number)
                                         : whole_number(&long_type, (int64_t)number);
    return true;
}

bool drawing_read_argument(Arena *arena, const char *stored, Expression **argument, Error *err) {
    return read_untyped(arena, stored, (Origin){0}, argument, err) ||
           refuse(err, (Origin){0}, "the attribute 'drawing' is damaged");
}

bool drawing_evaluate(DrawingScope *scope, const Expression *argument, double *value, Error *err) {
    Number result;
    TRY(evaluate(&(Evaluation){read_leaf, scope, .err = err}, argument, &result));
    *value = result.real;
    return true;
}

typedef struct {
    DrawingScope *scope;
    Arena *arena;
    DrawnFields *fields;
    Error *err;
} Lister;

static bool list_field(void *context, const Expression *part) {
    const Lister *lister = context;
    const DrawnStruct *drawn = NULL;
    Reference reference = {0};
    TRY(is_place(part) ? find_source(lister->scope, part, &drawn, &reference, lister->err)
                       : check_evaluable(part, lister->err));
    return !drawn ||
           LIST_PUSH(lister->arena, lister->fields,
                     ((DrawnField){drawn == &lister->scope->world, reference.field}), lister->err);
}

bool drawing_list_fields(Arena *arena, DrawingScope *scope, const Expression *argument,
                         DrawnFields *fields, Error *err) {
    return visit_parts(argument, list_field, &(Lister){scope, arena, fields, err});
}

// A member of a struct, and how it is reached.
typedef struct {
    const char *name; // as in the output
    const char *me;   // what me points at: "w->agents[i]", or the pointer "w" itself
    int rank;
    size_t lengths[MAX_RANK];
} Place;

typedef struct {
    const Model *model;
    json_t *marks;
    Error *err;
} Collector;

typedef struct {
    const Model *model;
    const Place *place;
    const Expression *argument;
    const char *stored;
} Storing;

// A number that reads back with the same type.
static Expression *stored_constant(const Model *model, const Expression *name) {
    Number value;
    if (!evaluate_in(&(Scope){.model = model, .with_defaults = true}, name, &value,
                     workspace_error())) {
        error_append(workspace_error(),
                     ". A drawing mark reads a field as me->NAME, w->NAME or d->NAME");
        abandon();
    }
    const char *text = value.type->kind != TYPE_REAL
                           ? FORMAT(value.whole < 0 ? "(%" PRId64 ")" : "%" PRId64, value.whole)
                       : isfinite(value.real)
                           ? FORMAT("(real)%s", number_text(value.real).chars)
                           : FORMAT("(%d.0 / 0)", (value.real > 0) - (value.real < 0));
    return constant(text, value.type);
}

static Expression *stored_node(const Storing *self, const Expression *node) {
    const Expression *pointer = node->kind == EXPRESSION_DEREFERENCE ? node->operands[0] : NULL;
    if (pointer && pointer->variable)
        return strcmp(pointer->variable->name, "me") != 0 ? (Expression *)node
               : self->place->me[1]                       ? constant(self->place->me, &untyped_type)
                                    : dereference(constant(self->place->me, &untyped_type));
    if (node->callee && node->callee->kind == FUNCTION_AUTHOR)
        give_up(node->origin,
                "a drawing mark cannot call the model's own '%s'; keep its result in a field",
                node->text);
    if (node->constant || (node->variable && index_axis(node->variable->name) >= self->place->rank))
        return stored_constant(self->model, node);
    Expression *copy = copy_node(node);
    for (size_t i = 0; i < copy->count; i++)
        copy->operands[i] = stored_node(self, copy->operands[i]);
    return copy;
}

// Reading the stored form back finds all but the faults of arithmetic.
static void store_argument(void *context) {
    Storing *self = context;
    const Model *model = self->model;
    DrawingScope scope = {.world.layout = model_struct(model, "World"),
                          .data.layout = model_struct(model, "Data")};
    Expression *stored;
    self->stored = expression_text(stored_node(self, self->argument));
    REQUIRE(read_untyped(workspace_arena(), self->stored, self->argument->origin, &stored,
                         workspace_error()));
    REQUIRE(drawing_list_fields(workspace_arena(), &scope, stored, &(DrawnFields){0},
                                workspace_error()));
}

static bool append(const Collector *self, json_t *list, json_t *item) {
    return json_array_append_new(list, item) == 0 || fail(self->err, "out of memory");
}

static bool collect_mark(const Collector *self, const Place *place, const Mark *mark) {
    if (self->model->kind != KIND_WORLD)
        return refuse(self->err, mark->origin, "%s has a meaning only in a world model",
                      mark->name);
    if (place->rank > MAX_DRAWN_RANK)
        return refuse(self->err, mark->origin, "'%s' has %d axes, past the limit of %d for %s",
                      place->name, place->rank, MAX_DRAWN_RANK, mark->name);
    if (json_array_size(self->marks) == MAX_DRAWING_MARKS)
        return refuse(self->err, mark->origin, "this is past the limit of %d drawing marks",
                      MAX_DRAWING_MARKS);
    for (int k = 0; k < place->rank; k++)
        if (place->lengths[k] == 0)
            return true;
    json_t *stored = json_pack("{ss ss s[] s[]}", "mark", mark->name, "field", place->name,
                               "lengths", "arguments");
    TRY(append(self, self->marks, stored));
    for (int k = 0; k < place->rank; k++)
        TRY(append(self, json_object_get(stored, "lengths"),
                   json_integer((json_int_t)place->lengths[k])));
    EACH_ITEM (Expression, argument, mark->arguments) {
        Storing storing = {self->model, place, .argument = argument};
        TRY(unit_run(unit_of(self->model), true, store_argument, &storing, self->err));
        TRY(append(self, json_object_get(stored, "arguments"), json_string(storing.stored)));
    }
    return true;
}

static bool collect_struct(const Collector *self, const Type *type, const Place *outer);

// The struct has been laid out, so its ranks and depth are within their limits.
static bool collect_member(const Collector *self, const Member *member, Place place) {
    Arena *arena = self->model->arena;
    const char *name = member->name;
    TRY(place.name =
            *place.name ? arena_printf(arena, self->err, "%s_%s", place.name, name) : name);
    Text access = {.arena = arena};
    text_printf(&access, "%s%s%s", place.me, place.me[1] ? "." : "->", name);
    const Type *type = member->type;
    for (; type->kind == TYPE_ARRAY; type = type->element, place.rank++) {
        place.lengths[place.rank] = type->length;
        text_printf(&access, "[%c]", index_names[place.rank % MAX_DRAWN_RANK]);
    }
    TRY(type->kind != TYPE_STRUCT || (place.me = text_finish(&access, self->err)));
    for (size_t i = 0; i < member->marks.count; i++)
        TRY(!is_drawing_mark(member->marks.items[i].name) ||
            collect_mark(self, &place, &member->marks.items[i]));
    return type->kind != TYPE_STRUCT || collect_struct(self, type, &place);
}

static bool collect_struct(const Collector *self, const Type *type, const Place *outer) {
    for (size_t i = 0; i < type->members.count; i++)
        TRY(collect_member(self, &type->members.items[i], *outer));
    return true;
}

// An Agent is drawn as a part of the World.
static bool collect(const Collector *self, const char *name) {
    const Symbol *symbol = declared_struct(self->model, name);
    Place root = {.name = "", .me = strcmp(name, "Data") == 0 ? "d" : "w"};
    return !symbol || !word_among(name, "Data World") || collect_struct(self, symbol->type, &root);
}

bool drawing_check(const Model *model, const Layout *layout, Error *err) {
    Collector self = {model, json_array(), err};
    bool ok = collect(&self, layout->name);
    json_decref(self.marks);
    return ok;
}

const char *drawing_describe(const Model *model, Error *err) {
    Collector self = {model, json_array(), err};
    char *dumped = NULL;
    const char *text = NULL;
    if (collect(&self, "Data") && collect(&self, "World") &&
        ((dumped = json_dumps(self.marks, 0)) || fail(err, "out of memory")))
        text = arena_printf(model->arena, err, "%s", dumped);
    free(dumped);
    json_decref(self.marks);
    return text;
}
