#include "model/bound_functions.h"

#include "model/evaluate.h"
#include "model/reading.h"

#define ELEMENT "bounded__element"

// Each whole array of Data in a bound, with the subscripts that pick its element.
typedef struct {
    const Layout *data;
    Substitutions elements;
} WholeArrays;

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

static bool note_whole_array(void *context, const Expression *part) {
    WholeArrays *arrays = context;
    Reference reference = {.may_be_whole = true};
    REQUIRE(!reference_root(part) ||
            reference_read(arrays->data, part, &reference, workspace_error()));
    if (reference.is_whole)
        PUSH(&arrays->elements, ((Substitution){part, element_text(reference.field)}));
    return true;
}

static void define_bound(Model *model, const char *side, size_t field, const Expression *bound,
                         bool varies) {
    WholeArrays arrays = {.data = model_struct(model, "Data")};
    REQUIRE(!varies || visit_parts(bound, note_whole_array, &arrays));
    unit_define(unit_of(model),
                FORMAT("real %s_%zu(shared const Params *p, global const Data *d%s)", side, field,
                       varies ? ", uint " ELEMENT : ""),
                bound, arrays.elements);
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
