// Flattens the kind's structs into fields, at the offsets that their types give.
#include <string.h>

#include "base/numbers.h"
#include "model/evaluate.h"
#include "model/reading.h"

static const size_t max_struct_bytes = (size_t)1e15;

typedef struct {
    const Model *model;
    const StructRule *rule;
    Layout *layout;
    Error *err;
} Flattener;

// Adds the fields that a value of `type` holds. `path` is a field as far as it is known, with the
// names, axes and offset that lead to the value.
static bool flatten(const Flattener *self, const Type *type, const Field *path, int depth);

static bool name_axis(const Model *model, Field *field, int k, Error *err) {
    Axis *axis = &field->axes[k];
    const Size *size = sizes_lone_size(model, axis->expression);
    axis->labels = size ? size->labels : NULL;
    if (size && !size->labels && (axis->labels = column_names_of(model, size)))
        axis->label_kind = LABELS_OF_COLUMNS;
    for (int earlier = 0; size && earlier < k; earlier++)
        if (strcmp(field->axes[earlier].name, size->name) == 0)
            size = NULL;
    axis->name = size ? size->name : arena_printf(model->arena, err, "%s_dim_%d", field->name, k);
    return axis->name != NULL;
}

static bool flatten_scalar(const Flattener *self, ScalarType type, Field field) {
    const Model *model = self->model;
    if (self->layout->fields.count == MAX_FIELDS)
        return refuse(self->err, field.origin, "%s is past the limit of %d fields; use arrays",
                      self->layout->name, MAX_FIELDS);
    field.type = type;
    for (size_t i = 0; i < model->absent.count && word_among(self->rule->name, "Data"); i++)
        field.is_absent |= strcmp(model->absent.items[i], field.name) == 0;
    field.count = unit_of(model)->is_final;
    for (int k = 0; k < field.rank; k++) {
        TRY(name_axis(model, &field, k, self->err));
        field.count *= field.axes[k].length;
    }
    return LIST_PUSH(model->arena, &self->layout->fields, field, self->err);
}

static bool refuse_too_large(const Flattener *self, const Field *path) {
    refuse(self->err, path->origin, "with '%s', %s is past the limit of %s", path->name,
           self->layout->name, bytes_text((double)max_struct_bytes).chars);
    for (int k = 0; k < path->rank; k++)
        sizes_explain(self->model, path->axes[k].expression, self->err);
    return false;
}

static bool flatten_array(const Flattener *self, const Type *type, Field path, int depth) {
    if (path.rank == MAX_RANK)
        return refuse(self->err, path.origin, "'%s' is past the limit of %d axes", path.name,
                      MAX_RANK);
    if (!type->length_as_written)
        return refuse(self->err, path.origin, "'%s' needs a length, as in %s[N]", path.name,
                      path.name);
    int k = path.rank++;
    path.axes[k] = (Axis){type->length_as_written, .length = type->length,
                          .stride = unit_of(self->model)->is_final ? type->element->bytes : 0};
    TRY(path.access =
            arena_printf(self->model->arena, self->err, "%s[simrun_i%d]", path.access, k));
    TRY(flatten(self, type->element, &path, depth));
    return type->bytes <= max_struct_bytes || refuse_too_large(self, &path);
}

// A mark on a struct applies to all its numbers, which have no axis of their own for it.
static bool apply_marks(const Flattener *self, const Member *member, Field *field) {
    int own_rank = 0;
    const Type *type = member->type;
    for (; type->kind == TYPE_ARRAY; type = type->element)
        own_rank++;
    for (size_t i = 0; i < member->marks.count; i++)
        TRY(mark_apply(self->model, &member->marks.items[i], self->rule,
                       is_number(type) ? own_rank : 0, field, self->err));
    return true;
}

static void find_labels(const Model *model, Field *field) {
    const Size *size = field->marks.category ? model_size(model, field->marks.category) : NULL;
    field->labels = size ? size->labels : NULL;
    field->label_count = field->labels ? size->value : 0;
}

static bool enter_member(const Flattener *self, const Member *member, Field *path) {
    Arena *arena = self->model->arena;
    const char *name = member->name;
    // A message about a member of one of the library's structs points at the author's own field.
    if (!path->name || !member->origin.file || !embedded_text(member->origin.file))
        path->origin = member->origin;
    path->offset += member->offset;
    if (!path->name) {
        path->name = path->access = name;
        return true;
    }
    if (strlen(path->name) + strlen(name) >= MAX_TOKEN_LENGTH)
        return refuse(self->err, path->origin,
                      "a nested field's name is past the limit of %d characters", MAX_TOKEN_LENGTH);
    return (path->name = arena_printf(arena, self->err, "%s_%s", path->name, name)) &&
           (path->access = arena_printf(arena, self->err, "%s.%s", path->access, name));
}

static bool flatten_member(const Flattener *self, const Member *member, Field path, int depth) {
    size_t first = self->layout->fields.count;
    TRY(enter_member(self, member, &path));
    if (member->suffix && strchr(member->suffix, ':'))
        return refuse(self->err, path.origin, "'%s' is a bit-field, which %s cannot have",
                      path.name, self->layout->name);
    TRY(flatten(self, member->type, &path, depth + 1));
    for (size_t i = first; i < self->layout->fields.count; i++) {
        Field *field = &self->layout->fields.items[i];
        // A struct with constraints may also serve in one that takes no marks.
        if (self->rule->marks || depth == 0)
            TRY(apply_marks(self, member, field));
        find_labels(self->model, field);
    }
    return member->offset + member->type->bytes <= max_struct_bytes ||
           refuse_too_large(self, &path);
}

static bool flatten_struct(const Flattener *self, const Type *type, const Field *path, int depth) {
    if (depth == MAX_STRUCT_DEPTH)
        return refuse(self->err, path->origin, "structs nest past the limit of %d levels",
                      MAX_STRUCT_DEPTH);
    if (!type->members.count)
        return refuse(self->err, path->origin, "the struct '%s' has no fields",
                      path->name ? path->name : self->layout->name);
    for (size_t i = 0; i < type->members.count; i++)
        TRY(flatten_member(self, &type->members.items[i], *path, depth));
    return true;
}

static bool flatten(const Flattener *self, const Type *type, const Field *path, int depth) {
    if (type->kind == TYPE_ARRAY)
        return flatten_array(self, type, *path, depth);
    if (type->kind == TYPE_STRUCT)
        return flatten_struct(self, type, path, depth);
    if (type->kind == TYPE_REAL && strcmp(type->name, "real") == 0)
        return flatten_scalar(self, self->model->real, *path);
    for (ScalarType scalar = SCALAR_INT; scalar <= SCALAR_BOOL; scalar++)
        if (type == scalar_type(scalar))
            return flatten_scalar(self, scalar, *path);
    return refuse(self->err, path->origin,
                  "'%s' is %s, but a field of %s is real, int, uint, char, uchar or bool, or an "
                  "array or struct of those",
                  path->name,
                  type->kind == TYPE_POINTER ? "a pointer"
                  : type->kind == TYPE_UNION ? "a union"
                                             : type->name,
                  self->layout->name);
}

static bool claim_name(const Flattener *self, NameTable *names, const char *name, Field *field) {
    const Field *other = table_find(names, name);
    if (other)
        return refuse(self->err, field->origin,
                      "two things in %s would be called '%s' in the output; rename this field or "
                      "the one at %s:%d",
                      self->layout->name, name, other->origin.file, other->origin.line);
    return table_set(self->model->arena, names, name, field, self->err);
}

static bool check_output_names(const Flattener *self) {
    NameTable names = {0};
    for (size_t i = 0; i < self->layout->fields.count; i++) {
        Field *field = &self->layout->fields.items[i];
        if (model_size(self->model, field->name) ||
            (self->rule->output_names && word_among(field->name, self->rule->output_names)))
            return refuse(self->err, field->origin,
                          "'%s' names an axis in the output; rename this field", field->name);
        TRY(claim_name(self, &names, field->name, field));
        for (int k = 0; k < field->rank; k++)
            if (!model_size(self->model, field->axes[k].name))
                TRY(claim_name(self, &names, field->axes[k].name, field));
    }
    return true;
}

static bool check_holds_a_number(const Layout *layout, Error *err) {
    for (size_t i = 0; i < layout->fields.count; i++)
        if (layout->fields.items[i].count > 0)
            return true;
    return refuse(err, layout->origin,
                  "every field of %s is an empty array, so a run would have no result; check the "
                  "sizes, or add a field",
                  layout->name);
}

const Symbol *declared_struct(const Model *model, const char *name) {
    const Symbol *symbol = unit_symbol(unit_of(model), name);
    return symbol && !(symbol->type && symbol->type->is_implied) ? symbol : NULL;
}

static bool describe_struct(Model *model, const StructRule *rule, Error *err) {
    const Symbol *symbol = declared_struct(model, rule->name);
    if (!symbol && !rule->may_be_empty)
        return true;
    Layout layout = {.name = rule->name,
                     .origin =
                         symbol ? symbol->origin : (Origin){.file = model->files.items[0].path}};
    if (symbol && (!symbol->type || symbol->type->kind != TYPE_STRUCT))
        return refuse(err, layout.origin, "declare %s as: typedef struct { ... } %s;", rule->name,
                      rule->name);
    if (unit_of(model)->is_final) // a struct without members has one byte
        layout.bytes = symbol ? symbol->type->bytes : 1;
    if (symbol && (symbol->type->members.count || !rule->may_be_empty)) {
        Flattener self = {model, rule, &layout, err};
        TRY(flatten_struct(&self, symbol->type, &(Field){.origin = layout.origin}, 0));
        TRY(check_output_names(&self));
        TRY(!rule->is_result || !unit_of(model)->is_final || check_holds_a_number(&layout, err));
    }
    return LIST_PUSH(model->arena, &model->structs, layout, err);
}

bool fields_describe(Model *model, Error *err) {
    memset(&model->structs, 0, sizeof model->structs);
    for (const StructRule *rule = kind_rules(model->kind)->structs; rule->name; rule++)
        TRY(describe_struct(model, rule, err));
    for (size_t i = 0; i < model->structs.count; i++)
        TRY(marks_check(model, &model->structs.items[i], err));
    return true;
}
