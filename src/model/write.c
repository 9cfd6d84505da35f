// Writes a model for the device's compiler: its tree, not its text, so no macro of its own leaks.
#include <float.h>

#include "base/numbers.h"
#include "model/reading.h"
#include "model/robot.h"
#include "passes/compensate.h"
#include "passes/output.h"

double model_epsilon(const Model *model) {
    bool has_floats = model->real == SCALAR_FLOAT || unit_of(model)->parsed.names_float;
    return has_floats ? FLT_EPSILON : DBL_EPSILON;
}

static bool model_prints(const Model *model) {
    return unit_of(model)->parsed.prints;
}

// As in dense_layer(&x, ...).
static bool lends_a_variable(const Tree *tree) {
    EACH_ITEM (Function, function, tree->functions)
        EACH (Expression, node, every_node(function->body))
            for (size_t i = 0; node->callee && node->callee->is_macro && i < node->count; i++)
                if (node->operands[i]->kind == EXPRESSION_ADDRESS &&
                    node->operands[i]->operands[0]->variable)
                    return true;
    return false;
}

typedef struct {
    const Subject *subject;
    Source *source;
} Request;

// A missing return, an unset variable or a pointer to another type gives arbitrary numbers, and
// compilers only warn of it. A lost const does no harm.
static void write_strict_code(void *context) {
    const Subject *subject = ((Request *)context)->subject;
    Source *source = ((Request *)context)->source;
    source_printf(source, "#pragma clang diagnostic push\n"
                          "#pragma clang diagnostic error \"-Wreturn-type\"\n"
                          "#pragma clang diagnostic error \"-Wincompatible-pointer-types\"\n"
                          "#pragma clang diagnostic ignored "
                          "\"-Wincompatible-pointer-types-discards-qualifiers\"\n");
    // The compiler does not see that the library's macros set a variable through its address.
    if (!lends_a_variable(&subject->unit->parsed.tree))
        source_printf(source, "#pragma clang diagnostic error \"-Wuninitialized\"\n");
    print_tree(output_for(subject, source), with_compensated_priors(subject->tree));
    source->origin = (Origin){0};
    source_printf(source, "#pragma clang diagnostic pop\n");
}

// The offset of the last number depends on every length and stride.
static void write_field_check(const Layout *layout, const Field *field, Source *source) {
    source->origin = field->origin;
    source_printf(source, "_Static_assert(__builtin_offsetof(%s, ", layout->name);
    const char *access = field->access;
    size_t offset = field->offset;
    for (int k = 0; k < field->rank; k++) {
        size_t last = max_size(field->axes[k].length, 1) - 1;
        source_printf(source, "%.*s[%zu]", (int)strcspn(access, "["), access, last);
        access = strchr(access, ']') + 1;
        offset += last * field->axes[k].stride;
    }
    source_printf(source, "%s) == %zuUL, \"simrun needs the plain C layout of %s\");\n", access,
                  offset, layout->name);
}

static void write_layout_checks(const Layout *layout, Source *source) {
    for (size_t i = 0; i < layout->fields.count; i++)
        write_field_check(layout, &layout->fields.items[i], source);
    source->origin = layout->origin;
    source_printf(
        source, "_Static_assert(sizeof(%s) == %zuUL, \"simrun needs the plain C layout of %s\");\n",
        layout->name, layout->bytes, layout->name);
}

// The headers of the library's functions that the model calls: see simrun/on_demand.h.
static void include_on_demand(const Model *model, Source *source) {
    const Unit *library = unit_of(model)->library;
    const char *name;
    EACH_ITEM (SourceFile, file, library->files)
        for (size_t place = 0; (name = table_next(&unit_of(model)->parsed.borrowed, &place));) {
            const Symbol *symbol = unit_symbol(library, name);
            if (symbol && symbol->function && strcmp(symbol->origin.file, file->path) == 0)
                source_include(source, file->path);
        }
}

bool model_write(const Model *model, Source *source, Error *err) {
    if (model->robot)
        source_printf(source, "%s", model->reading->robot_declarations);
    for (size_t i = 0; i < unit_of(model)->preprocessed.headers.count; i++)
        source_include(source, unit_of(model)->preprocessed.headers.items[i]);
    include_on_demand(model, source);
    TRY(robot_write(model, source, err));
    source_include(source, "engine/checks.h");
    source->origin = (Origin){0};
    // A runtime's own headers may have left a macro of the same name.
    model_write_end(model, source);
    for (size_t i = 0; i < model->sizes.count; i++)
        source_printf(source, "#define %s SIMRUN_SIZE_%s\n", model->sizes.items[i].name,
                      model->sizes.items[i].name);
    TRY(unit_run(unit_of(model), false, write_strict_code, &(Request){model->subject, source},
                 err));
    for (size_t i = 0; i < model->structs.count; i++) {
        const char *name = model->structs.items[i].name,
                   *own = unit_symbol(unit_of(model), name)->type->name;
        if (strcmp(name, own) != 0)
            source_printf(source, "typedef %s %s;\n", own, name);
    }
    for (size_t i = 0; i < model->structs.count; i++)
        write_layout_checks(&model->structs.items[i], source);
    source->origin = (Origin){0};
    return true;
}

void model_write_end(const Model *model, Source *source) {
    source->origin = (Origin){0};
    for (size_t i = 0; i < model->sizes.count; i++)
        source_printf(source, "#undef %s\n", model->sizes.items[i].name);
}

void model_write_options(const Model *model, Text *options) {
    if (model_prints(model))
        text_printf(options, " -DSIMRUN_PRINTS");
    // A posterior draws only in predict, so its sampler has no draws to heed.
    bool heeds_draws = model->kind != KIND_POSTERIOR && model_tested_draws(model);
    text_printf(options, " -DSIMRUN_CHECKS=%d", model_check_count(model) || heeds_draws);
    for (size_t i = 0; i < model->sizes.count; i++)
        text_printf(options, " -DSIMRUN_SIZE_%s=%zu", model->sizes.items[i].name,
                    model->sizes.items[i].value);
}
