#include "model/bound_functions.h"

#include <string.h>

#include "base/numbers.h"
#include "model/evaluate.h"
#include "model/reading.h"

#define ELEMENT "bounded__element"

// A bound's tokens, with a subscript after each whole array of Data.
typedef struct {
    const Model *model;
    TokenList tokens;
    const Token *next; // of those as written
    Error *err;
} Copy;

static bool copy_up_to(Copy *copy, const Token *end) {
    for (; copy->next < end; copy->next++)
        TRY(LIST_PUSH(copy->model->arena, &copy->tokens, *copy->next, copy->err));
    return true;
}

// The remainders let the subscripts be proved.
static const char *element_text(Arena *arena, const Field *field, Error *err) {
    Text text = {.arena = arena};
    const char *access = field->access;
    size_t stride = max_size(field->count, 1);
    text_printf(&text, "d->");
    for (int k = 0; k < field->rank; k++) {
        size_t length = max_size(field->axes[k].length, 1);
        stride = max_size(stride / length, 1);
        text_printf(&text, "%.*s[" ELEMENT " / %zuu %% %zuu]", (int)strcspn(access, "["), access,
                    stride, length);
        access = strchr(access, ']') + 1;
    }
    text_printf(&text, "%s", access);
    return text_finish(&text, err);
}

static bool copy_part(void *context, const Expression *part) {
    Copy *copy = context;
    Arena *arena = copy->model->arena;
    Reference reference = {.may_be_whole = true};
    TRY(!reference_root(part) ||
        reference_read(model_struct(copy->model, "Data"), part, &reference, copy->err));
    if (!reference.is_whole)
        return true;
    const char *text = element_text(arena, reference.field, copy->err);
    TokenList element;
    TRY(text && tokenize(arena, text, part->origin, &element, copy->err));
    TRY(copy_up_to(copy, part->written.items));
    copy->next += part->written.count;
    for (size_t i = 0; i < element.count; i++) {
        element.items[i].origin = part->origin;
        TRY(LIST_PUSH(arena, &copy->tokens, element.items[i], copy->err));
    }
    return true;
}

static bool define_bound(Model *model, const char *side, size_t field, const Expression *bound,
                         bool varies, Error *err) {
    Copy copy = {model, .next = bound->written.items, .err = err};
    const char *prototype = arena_printf(
        model->arena, err, "real %s_%zu(shared const Params *p, global const Data *d%s)", side,
        field, varies ? ", uint " ELEMENT : "");
    TRY(prototype && (!varies || visit_parts(bound, copy_part, &copy)));
    return copy_up_to(&copy, LIST_END(bound->written)) &&
           unit_define(unit_of(model), prototype, tokens_all(&copy.tokens), err);
}

// An empty field has no element to bound.
bool define_bounds(Model *model, const Layout *params, Error *err) {
    for (size_t i = 0; i < params->fields.count; i++) {
        const Field *field = &params->fields.items[i];
        const Marks *marks = &field->marks;
        TRY(!marks->lower || (marks->lower_varies && !field->count) ||
            define_bound(model, "lower", i, marks->lower, marks->lower_varies, err));
        TRY(!marks->upper || (marks->upper_varies && !field->count) ||
            define_bound(model, "upper", i, marks->upper, marks->upper_varies, err));
    }
    return true;
}
