#include "model/bound_functions.h"

#include "model/evaluate.h"
#include "model/reading.h"

#define ELEMENT "bounded__element"

// A bound's tokens, with subscripts after each whole array of Data.
typedef struct {
    const Layout *data;
    TokenList tokens;
    const Token *next; // of those as written
} Copy;

static void copy_up_to(Copy *copy, const Token *end) {
    for (; copy->next < end; copy->next++)
        PUSH(&copy->tokens, *copy->next);
}

// The remainders let the subscripts be proved.
static const char *element_text(const Field *field) {
    const char *text = "d->", *access = field->access;
    size_t stride = field->count;
    for (int k = 0; k < field->rank; k++) {
        stride /= field->axes[k].length;
        text = FORMAT("%s%.*s[" ELEMENT " / %zuu %% %zuu]", text, (int)strcspn(access, "["), access,
                      stride, field->axes[k].length);
        access = strchr(access, ']') + 1;
    }
    return FORMAT("%s%s", text, access);
}

static bool copy_part(void *context, const Expression *part) {
    Copy *copy = context;
    Reference reference = {.may_be_whole = true};
    REQUIRE(!reference_root(part) ||
            reference_read(copy->data, part, &reference, workspace_error()));
    if (!reference.is_whole)
        return true;
    copy_up_to(copy, part->written.items);
    copy->next += part->written.count;
    TokenRange element = tokenize(element_text(reference.field), part->origin);
    for (size_t i = 0; i < element.count; i++) {
        Token token = element.items[i];
        token.origin = part->origin;
        PUSH(&copy->tokens, token);
    }
    return true;
}

static void define_bound(Model *model, const char *side, size_t field, const Expression *bound,
                         bool varies) {
    Copy copy = {model_struct(model, "Data"), .next = bound->written.items};
    REQUIRE(!varies || visit_parts(bound, copy_part, &copy));
    copy_up_to(&copy, LIST_END(bound->written));
    unit_define(unit_of(model),
                FORMAT("real %s_%zu(shared const Params *p, global const Data *d%s)", side, field,
                       varies ? ", uint " ELEMENT : ""),
                tokens_all(&copy.tokens));
}

// An empty field has no element to bound.
static void define_all(void *model) {
    const Layout *params = model_struct(model, "Params");
    for (size_t i = 0; params && i < params->fields.count; i++) {
        const Field *field = &params->fields.items[i];
        const Marks *marks = &field->marks;
        if (marks->lower && (field->count || !marks->lower_varies))
            define_bound(model, "lower", i, marks->lower, marks->lower_varies);
        if (marks->upper && (field->count || !marks->upper_varies))
            define_bound(model, "upper", i, marks->upper, marks->upper_varies);
    }
}

bool define_bounds(Model *model, Error *err) {
    return unit_run(unit_of(model), true, define_all, model, err);
}
