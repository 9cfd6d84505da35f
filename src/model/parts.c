#include "model/parts.h"

#include <string.h>

#include "base/numbers.h"
#include "model/evaluate.h"
#include "model/reading.h"
#include "passes/own_rows.h"

typedef struct {
    const Model *whole;
    const char *size;
} MarkSearch;

static bool is_alike_in_parts(void *context, const Expression *part) {
    const MarkSearch *search = context;
    Reference reference = {0};
    Error ignored;
    if (!reference_root(part))
        return !part->constant || strcmp(part->constant->name, search->size) != 0;
    return !reference_read(model_struct(search->whole, "Data"), part, &reference, &ignored) ||
           reference.field->rank == 0 || strcmp(reference.field->axes[0].name, search->size) != 0;
}

// The marks have been applied to the whole table.
static bool check_marks(const Model *whole, const char *size, const Field *field, Error *err) {
    const Expression *const arguments[] = {field->marks.lower, field->marks.upper,
                                           field->marks.fallback};
    for (size_t i = 0; i < LENGTH(arguments) && !field->marks.derived; i++)
        if (arguments[i] &&
            !visit_parts(arguments[i], is_alike_in_parts, &(MarkSearch){whole, size}))
            return refuse(err, field->origin,
                          "a mark of %s reads %s, or one of those rows, which differ from fit to "
                          "fit; with each, give it a number",
                          field->name, size);
    return true;
}

// Each field that is read has a row for each of the table's, or is the same for all parts.
static bool check_inputs(const Model *whole, const Model *model, const char *size, Error *err) {
    const Layout *data = model_struct(whole, "Data");
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++) {
        const Field *own = layout_field(model_struct(model, "Data"), field->name);
        TRY(check_marks(whole, size, field, err));
        for (int k = 0; k < field->rank && !field->marks.derived; k++) {
            bool is_rows = k == 0 && strcmp(field->axes[0].name, size) == 0;
            if (!own || own->rank != field->rank ||
                (!is_rows && own->axes[k].length != field->axes[k].length))
                return refuse(err, field->origin,
                              "each cannot divide %s among the fits: %s must be its first axis, or "
                              "no part of its shape",
                              field->name, size);
        }
    }
    return true;
}

static bool counts_rows(RowCounts rows, const char *size) {
    return rows.size && strcmp(size, rows.size) == 0;
}

static bool vary_rows(Model *model, const Model *whole, RowCounts rows, Error *err) {
    const Layout *data = model_struct(model, "Data");
    if (!layout_field(data, ROWS_MEMBER))
        return refuse(err, data->origin,
                      "with each, declare Data as: typedef struct { ... } Data;");
    const Size *observed = model_observed_size(model);
    OwnRows own = {rows.size, ROWS_MEMBER, rows.least,
                   .is_observed = observed && strcmp(observed->name, rows.size) == 0};
    for (const Size *size = model->sizes.items; size != LIST_END(model->sizes); size++) {
        const Size *in_whole = model_size(whole, size->name);
        if (in_whole && in_whole->value != size->value && !counts_rows(rows, size->name))
            TRY(LIST_PUSH(model->arena, &own.followers, size->name, err));
    }
    model->has_own_rows = true;
    return read_rows_from_data(model->subject, &own, err);
}

bool model_for_parts(Arena *arena, const Config *config, const Model *whole, RowCounts rows,
                     Model *model, Error *err) {
    static const char *const hidden[] = {ROWS_MEMBER, OBSERVATIONS_MEMBER, NULL};
    Config unsized = *config;
    unsized.sizes = (EntryList){0};
    for (const Entry *entry = config->sizes.items; entry != LIST_END(config->sizes); entry++)
        TRY(counts_rows(rows, entry->name) || LIST_PUSH(arena, &unsized.sizes, *entry, err));
    TRY(model_read_with(arena, &unsized, rows.least < rows.most ? hidden : NULL, model, err));
    model->reading->columns = whole->reading->columns;
    for (size_t i = 0; i < whole->reading->evidence.count; i++) {
        Size size = whole->reading->evidence.items[i];
        if (counts_rows(rows, size.name))
            size = (Size){size.name, .value = rows.most, .reason = "the rows of a fit",
                          .origin = size.origin};
        TRY(model_offer_size(model, size, err));
    }
    TRY(model_resolve(model, err) && (!rows.size || check_inputs(whole, model, rows.size, err)));
    return rows.least == rows.most || vary_rows(model, whole, rows, err);
}

static bool count_in_part(Scope *scope, const Expression *expression, size_t *count, Error *err) {
    Number value;
    TRY(evaluate_in(scope, expression, &value, err));
    *count = value.whole > 0 ? (size_t)value.whole : 0;
    return true;
}

static bool shorten(Arena *arena, Scope *scope, Layout *layout, Error *err) {
    Field *fields;
    TRY(NEW(arena, fields, layout->fields.count, err));
    for (size_t i = 0; i < layout->fields.count; i++) {
        Field *field = memcpy(fields + i, layout->fields.items + i, sizeof *field);
        if (field->rank == 0 || field->count == 0)
            continue;
        size_t room = field->axes[0].length;
        TRY(count_in_part(scope, field->axes[0].expression, &field->axes[0].length, err));
        if (field->axes[0].length > room)
            return refuse(err, field->origin,
                          "%s is longer in a fit with fewer rows, which each does not allow",
                          field->name);
        field->count = field->count / room * field->axes[0].length;
    }
    layout->fields.items = fields;
    return true;
}

bool model_of_part(Arena *arena, const Model *model, const char *size, size_t rows, Model *part,
                   Error *err) {
    *part = *model;
    part->arena = arena;
    if (!model->has_own_rows)
        return true;
    Scope scope = {model, .with_defaults = true, .assumed = size, .assumed_value = (int64_t)rows};
    TRY(NEW(arena, part->structs.items, model->structs.count, err));
    for (size_t i = 0; i < model->structs.count; i++) {
        part->structs.items[i] = model->structs.items[i];
        TRY(&model->structs.items[i] == model_struct(model, "Params") ||
            shorten(arena, &scope, &part->structs.items[i], err));
    }
    TRY(model->observations == 0 ||
        count_in_part(&scope, model->reading->count, &part->observations, err));
    return part->observations <= model->observations ||
           refuse(err, model->reading->count->origin,
                  "OBSERVATIONS is larger in a fit with fewer rows, which each does not allow");
}
