// Flattens the kind's structs into fields, laid out as C lays them out.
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

// Both are 0 until the sizes are final.
typedef struct {
    size_t bytes, alignment;
} Extent;

// Adds the fields that a value of `type` holds. `path` is a field as far as it is known, with the
// names and axes that lead to the value. Offsets count from the value's start.
static bool flatten(const Flattener *self, const Type *type, const Field *path, int depth,
                    Extent *extent);

static bool name_axis(const Model *model, Field *field, int k, Error *err) {
    Axis *axis = &field->axes[k];
    const Size *size = sizes_lone_size(model, axis->expression);
    axis->labels = size ? size->labels : NULL;
    for (int earlier = 0; size && earlier < k; earlier++)
        if (strcmp(field->axes[earlier].name, size->name) == 0)
            size = NULL;
    axis->name = size ? size->name : arena_printf(model->arena, err, "%s_dim_%d", field->name, k);
    return axis->name != NULL;
}

static bool flatten_scalar(const Flattener *self, ScalarType type, Field field, Extent *extent) {
    const Model *model = self->model;
    if (self->layout->fields.count == MAX_FIELDS)
        return refuse(self->err, field.origin, "%s is past the limit of %d fields; use arrays",
                      self->layout->name, MAX_FIELDS);
    field.type = type;
    field.count = model->reading->final;
    for (int k = 0; k < field.rank; k++) {
        TRY(name_axis(model, &field, k, self->err));
        field.count *= field.axes[k].length;
    }
    extent->bytes = extent->alignment = model->reading->final ? scalar_size(type) : 0;
    return LIST_PUSH(model->arena, &self->layout->fields, field, self->err);
}

static bool refuse_too_large(const Flattener *self, const Field *path) {
    refuse(self->err, path->origin, "with '%s', %s is past the limit of %s", path->name,
           self->layout->name, bytes_text((double)max_struct_bytes).chars);
    for (int k = 0; k < path->rank; k++)
        sizes_explain(self->model, path->axes[k].expression, self->err);
    return false;
}

// A `const` variable would evaluate here, but not for the device's compiler.
static bool check_length_names(const Flattener *self, TokenRange length) {
    const Reading *reading = self->model->reading;
    for (size_t i = 0; i < length.count; i++) {
        const Token *name = &length.items[i];
        const Symbol *symbol = table_find(&reading->syntax.symbols, name->text);
        if (name->kind == TOKEN_NAME && !model_size(self->model, name->text) &&
            (symbol ? symbol->kind != SYMBOL_ENUMERATOR
                    : !library_has_type(&reading->library, name->text)))
            return refuse(self->err, name->origin,
                          "an array's length cannot use '%s': it is arithmetic on whole numbers, "
                          "macros and sizes, whose names start with a capital letter",
                          name->text);
    }
    return true;
}

static bool flatten_array(const Flattener *self, const Type *type, Field path, int depth,
                          Extent *extent) {
    const Model *model = self->model;
    if (path.rank == MAX_RANK)
        return refuse(self->err, path.origin, "'%s' is past the limit of %d axes", path.name,
                      MAX_RANK);
    if (!type->length.count)
        return refuse(self->err, path.origin, "'%s' needs a length, as in %s[N]", path.name,
                      path.name);
    TRY(expression_check_length(type->length, self->err) && check_length_names(self, type->length));
    int k = path.rank++;
    Axis *axis = &path.axes[k];
    axis->expression = type->length;
    if (model->reading->final)
        TRY(evaluate_count(model, type->length, 0, "the length of", path.name, &axis->length,
                           self->err));
    TRY(path.access = arena_printf(model->arena, self->err, "%s[simrun_i%d]", path.access, k));

    size_t first = self->layout->fields.count;
    TRY(flatten(self, type->element, &path, depth, extent));
    for (size_t i = first; i < self->layout->fields.count; i++)
        self->layout->fields.items[i].axes[k].stride = extent->bytes;
    // An empty array has room for one element, since some drivers refuse a length of 0.
    if (__builtin_mul_overflow(extent->bytes, max_size(axis->length, 1), &extent->bytes) ||
        extent->bytes > max_struct_bytes)
        return refuse_too_large(self, &path);
    return true;
}

// A mark on a struct applies to all its numbers, which have no axis of their own for it.
static bool apply_marks(const Flattener *self, const Member *member, Field *field) {
    int own_rank = 0;
    const Type *type = member->type;
    for (; type->kind == TYPE_ARRAY; type = type->element)
        own_rank++;
    for (size_t i = 0; i < member->marks.count; i++)
        TRY(mark_apply(&member->marks.items[i], self->rule,
                       type->kind == TYPE_SCALAR ? own_rank : 0, field, self->err));
    return true;
}

static void find_labels(const Model *model, Field *field) {
    const Size *size = field->marks.category ? model_size(model, field->marks.category) : NULL;
    field->labels = size ? size->labels : NULL;
    field->label_count = field->labels ? size->value : 0;
}

static bool enter_member(const Flattener *self, const Member *member, Field *path) {
    Arena *arena = self->model->arena;
    const char *name = member->name->text;
    path->origin = member->name->origin;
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

static bool flatten_member(const Flattener *self, const Member *member, Field path, int depth,
                           Extent *whole) {
    size_t first = self->layout->fields.count;
    Extent extent;
    TRY(enter_member(self, member, &path));
    TRY(flatten(self, member->type, &path, depth + 1, &extent));
    size_t offset = round_up(whole->bytes, max_size(extent.alignment, 1));
    for (size_t i = first; i < self->layout->fields.count; i++) {
        Field *field = &self->layout->fields.items[i];
        field->offset += offset;
        // A struct with constraints may also serve in one that takes no marks.
        if (self->rule->marks || depth == 0)
            TRY(apply_marks(self, member, field));
        find_labels(self->model, field);
    }
    *whole = (Extent){offset + extent.bytes, max_size(whole->alignment, extent.alignment)};
    return whole->bytes <= max_struct_bytes || refuse_too_large(self, &path);
}

static bool flatten_struct(const Flattener *self, const Type *type, const Field *path, int depth,
                           Extent *extent) {
    if (depth == MAX_STRUCT_DEPTH)
        return refuse(self->err, path->origin, "structs nest past the limit of %d levels",
                      MAX_STRUCT_DEPTH);
    if (!type->members.count)
        return refuse(self->err, path->origin, "the struct '%s' has no fields",
                      path->name ? path->name : self->layout->name);
    *extent = (Extent){0};
    for (size_t i = 0; i < type->members.count; i++)
        TRY(flatten_member(self, &type->members.items[i], *path, depth, extent));
    extent->bytes = round_up(extent->bytes, max_size(extent->alignment, 1));
    return true;
}

static bool flatten(const Flattener *self, const Type *type, const Field *path, int depth,
                    Extent *extent) {
    switch (type->kind) {
    case TYPE_SCALAR:
        return flatten_scalar(self, type->scalar, *path, extent);
    case TYPE_ARRAY:
        return flatten_array(self, type, *path, depth, extent);
    case TYPE_STRUCT:
        return flatten_struct(self, type, path, depth, extent);
    default:
        return refuse(
            self->err, path->origin,
            "'%s' is %s, but a field of %s is real, int, uint, char, uchar or bool, or an "
            "array or struct of those",
            path->name, type->name, self->layout->name);
    }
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

static bool describe_struct(Model *model, const StructRule *rule, Error *err) {
    const Symbol *symbol = table_find(&model->reading->syntax.symbols, rule->name);
    if (!symbol && !rule->may_be_empty)
        return true;
    Layout layout = {.name = rule->name,
                     .origin =
                         symbol ? symbol->name->origin : (Origin){model->files.items[0].path, 0}};
    if (symbol && (symbol->kind != SYMBOL_TYPE || symbol->type->kind != TYPE_STRUCT))
        return refuse(err, layout.origin, "declare %s as: typedef struct { ... } %s;", rule->name,
                      rule->name);
    Extent extent = {.bytes = model->reading->final}; // of EMPTY_STRUCT_FILLER
    if (symbol && (symbol->type->members.count || !rule->may_be_empty)) {
        Flattener self = {model, rule, &layout, err};
        TRY(flatten_struct(&self, symbol->type, &(Field){.origin = layout.origin}, 0, &extent));
        TRY(check_output_names(&self));
        TRY(!rule->is_result || !model->reading->final || check_holds_a_number(&layout, err));
    }
    layout.bytes = extent.bytes;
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
