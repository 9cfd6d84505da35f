#include "model/glue/posterior.h"

#include <string.h>

#include "base/numbers.h"
#include "model/evaluate.h"
#include "model/glue/fields.h"
#include "passes/derivative/gradient.h"
#include "passes/predictor/predictor.h"
#include "passes/subject.h"

// The functions of kernels/engine/posterior/space/constraints.h.
static const struct {
    const char *function, *floor;
    int axes; // that one call covers
} structures[] = {
    [STRUCTURE_NONE] = {"simrun_bounded", NULL, 0},
    [STRUCTURE_SUM_TO_ZERO] = {"simrun_sum_to_zero", NULL, 1},
    [STRUCTURE_UNIT_VECTOR] = {"simrun_unit_vector", NULL, 1},
    [STRUCTURE_CHOLESKY_COV] = {"simrun_cholesky_cov", NULL, 2},
    [STRUCTURE_ORDERED] = {"simrun_ordered", "-INFINITY", 1},
    [STRUCTURE_POSITIVE_ORDERED] = {"simrun_ordered", "0", 1},
    [STRUCTURE_SIMPLEX] = {"simrun_simplex", NULL, 1},
    [STRUCTURE_CHOLESKY_CORR] = {"simrun_cholesky_corr", NULL, 2},
};

const char *glue_constraint_function(Structure structure) {
    return structures[structure].function;
}

typedef enum { FORWARD, GRADIENT, INVERSE } Direction;

static int outer_rank(const Field *field) {
    return field->rank - structures[field->marks.structure].axes;
}

static size_t coordinates_per_call(const Field *field) {
    size_t n = field->rank ? field->axes[field->rank - 1].length : 1;
    switch (field->marks.structure) {
    case STRUCTURE_NONE:
        return 1;
    case STRUCTURE_SIMPLEX:
    case STRUCTURE_SUM_TO_ZERO:
        return n - 1;
    case STRUCTURE_CHOLESKY_CORR:
        return n * (n - 1) / 2;
    case STRUCTURE_CHOLESKY_COV:
        return n * field->axes[field->rank - 2].length - n * (n - 1) / 2;
    default:
        return n;
    }
}

bool free_space_of(const Model *model, const Entry *const *given, FreeSpace *space, Error *err) {
    const Layout *params = model_struct(model, "Params");
    *space = (FreeSpace){0};
    for (size_t i = 0; i < params->fields.count; i++) {
        const Field *field = &params->fields.items[i];
        if (field->marks.derived && given[i])
            return refuse(err, given[i]->origin,
                          "%s is DERIVED, so it takes no starting value; start the fields that "
                          "it comes from",
                          field->name);
        if (field->marks.derived || field->count == 0)
            continue;
        Coordinates own = {field, space->dimension, coordinates_per_call(field), given[i]};
        for (int k = 0; k < outer_rank(field); k++)
            own.count *= field->axes[k].length;
        TRY(LIST_PUSH(model->arena, &space->fields, own, err));
        space->dimension += own.count;
    }
    return space->dimension > 0 ||
           refuse(err, params->origin,
                  "Params has nothing to sample; add a field of type real that is not empty");
}

const Coordinates *free_space_owner(const FreeSpace *space, size_t coordinate) {
    const Coordinates *own = space->fields.items;
    while (coordinate >= own->first + own->count)
        own++;
    return own;
}

const char *free_space_name(Arena *arena, const FreeSpace *space, size_t coordinate, Error *err) {
    const Coordinates *own = free_space_owner(space, coordinate);
    return own->count == own->field->count
               ? field_element_name(arena, own->field, coordinate - own->first, err)
               : own->field->name;
}

static bool is_not_of_parameters(void *context, const Expression *part) {
    (void)context;
    return !reference_root(part) || strcmp(reference_root(part), "p") != 0;
}

static bool reads_parameters(const Expression *bound) {
    return bound && !visit_parts(bound, is_not_of_parameters, NULL);
}

static bool has_moving_bound(const Field *field) {
    return reads_parameters(field->marks.lower) || reads_parameters(field->marks.upper);
}

bool free_space_has_moving_bounds(const FreeSpace *space) {
    for (size_t i = 0; i < space->fields.count; i++)
        if (has_moving_bound(space->fields.items[i].field))
            return true;
    return false;
}

static OpenLoops *loops_for(bool by_group) {
    return by_group ? glue_open_shared_loop : glue_open_loops;
}

// The model has a function for each bound, named after the field's place in Params.
static size_t number_of(const Model *model, const Field *field) {
    return (size_t)(field - model_struct(model, "Params")->fields.items);
}

static void write_bound(const char *side, const Expression *bound, size_t field, bool varies,
                        const char *absent, Source *source) {
    if (bound)
        source_printf(source, "    simrun_%s = simrun_%s_%zu(p, d, %s" FAULT_ARGUMENT ");\n", side,
                      side, field, varies ? "simrun_at, " : "");
    else
        source_printf(source, "    simrun_%s = %s;\n", side, absent);
}

// Those that vary from element to element, or else the others.
static void write_bounds(const Model *model, const Field *field, bool varies, Source *source) {
    const Marks *marks = &field->marks;
    if (marks->lower_varies == varies)
        write_bound("lower", marks->lower, number_of(model, field), varies, "-INFINITY", source);
    if (marks->upper_varies == varies)
        write_bound("upper", marks->upper, number_of(model, field), varies, "INFINITY", source);
}

static void write_bounded_call(const Coordinates *own, Direction direction, Source *source) {
    const char *access = own->field->access, *bounds = "simrun_lower, simrun_upper";
    if (direction == FORWARD)
        source_printf(
            source,
            "        p->%s = simrun_bounded(simrun_x[simrun_k], %s, &simrun_log_jacobian);\n",
            access, bounds);
    else if (direction == INVERSE)
        source_printf(source, "        simrun_x[simrun_k] = simrun_bounded_inverse(p->%s, %s);\n",
                      access, bounds);
    else
        source_printf(source,
                      "        simrun_g[simrun_k] = simrun_bounded_grad(simrun_x[simrun_k], %s, "
                      "simrun_adjoints->%s, simrun_weight, &simrun_d_lower, &simrun_d_upper);\n",
                      bounds, access);
}

static void write_structure_call(const Field *field, Direction direction, Source *source) {
    static const char *const suffixes[] = {[FORWARD] = "", "_grad", "_inverse"};
    Structure structure = field->marks.structure;
    source_printf(source, "        %s%s(simrun_x + simrun_k, &p->%s, %zu",
                  structures[structure].function, suffixes[direction], field->access,
                  field->axes[field->rank - 1].length);
    for (int k = field->rank - 1; k >= outer_rank(field); k--)
        source_printf(source, ", %zu", field->axes[k].stride / scalar_size(field->type));
    if (structure == STRUCTURE_CHOLESKY_COV)
        source_printf(source, ", %zu", field->axes[field->rank - 2].length);
    if (structures[structure].floor)
        source_printf(source, ", %s", structures[structure].floor);
    if (direction == GRADIENT)
        source_printf(source, ", &simrun_adjoints->%s, simrun_weight, simrun_g + simrun_k",
                      field->access);
    source_printf(source, "%s);\n", direction == FORWARD ? ", &simrun_log_jacobian" : "");
}

static void write_field(const Model *model, const Coordinates *own, Direction direction,
                        bool by_group, Source *source) {
    const Field *field = own->field;
    write_bounds(model, field, false, source);
    loops_for(by_group)(field, outer_rank(field), source);
    write_bounds(model, field, true, source);
    source_printf(source, "        const int simrun_k = %zu + simrun_at * %zu;\n", own->first,
                  coordinates_per_call(field));
    if (field->marks.structure == STRUCTURE_NONE)
        write_bounded_call(own, direction, source);
    else
        write_structure_call(field, direction, source);
    glue_close_loops(source);
}

static const char locals[] =
    "    real simrun_lower, simrun_upper, simrun_d_lower, simrun_d_upper;\n"
    "    simrun_wide simrun_log_jacobian = simrun_widen(0);\n";

static void write_constrain(const Model *model, const FreeSpace *space, bool by_group,
                            Source *source) {
    source_printf(
        source,
        "SIMRUN_INLINE simrun_wide simrun_%sconstrain(SIMRUN_COORDINATES const real *simrun_x, "
        "shared Params *p, global const Data *d, " FAULT_PARAMETER ") {\n%s",
        by_group ? "group_" : "", locals);
    for (const Coordinates *own = space->fields.items; own != LIST_END(space->fields); own++) {
        if (by_group && has_moving_bound(own->field))
            source_printf(source, "    simrun_meet_group();\n");
        write_field(model, own, FORWARD, by_group, source);
    }
    source_printf(source, "    return simrun_log_jacobian;\n}\n");
}

static void write_bound_grad(const char *side, const Expression *bound, size_t field, bool by_group,
                             Source *source) {
    if (!reads_parameters(bound))
        return;
    if (by_group)
        source_printf(source,
                      "    simrun_sum_group(simrun_group, &simrun_d_%s, 1);\n"
                      "    if (SIMRUN_IS_LEADER)\n",
                      side);
    source_printf(source,
                  "    simrun_%s_%zu_grad(p, d, simrun_adjoints, simrun_d_%s, " FAULT_ARGUMENT
                  ");\n%s",
                  side, field, side, by_group ? "    simrun_meet_group();\n" : "");
}

// Backwards, since a bound passes its slope on to earlier fields.
static void write_constrain_grad(const Model *model, const FreeSpace *space, bool by_group,
                                 Source *source) {
    source_printf(
        source,
        "SIMRUN_INLINE void simrun_constrain_grad(SIMRUN_COORDINATES const real *simrun_x, "
        "shared const Params *p, global const Data *d, "
        "SIMRUN_ADJOINTS Params *simrun_adjoints, real simrun_weight, "
        "SIMRUN_COORDINATES real *simrun_g, %s" FAULT_PARAMETER ") {\n%s",
        by_group ? "simrun_work_group *simrun_group, " : "", locals);
    for (size_t i = space->fields.count; i-- > 0;) {
        const Coordinates *own = &space->fields.items[i];
        size_t number = number_of(model, own->field);
        source_printf(source, "    simrun_d_lower = simrun_d_upper = 0;\n");
        write_field(model, own, GRADIENT, by_group, source);
        write_bound_grad("lower", own->field->marks.lower, number, by_group, source);
        write_bound_grad("upper", own->field->marks.upper, number, by_group, source);
    }
    source_printf(source, "}\n");
}

// Suits a random position, of unit scale, to the fields' constraints.
static void write_shape_start(const FreeSpace *space, Source *source) {
    source_printf(source,
                  "SIMRUN_INLINE void simrun_shape_start(SIMRUN_COORDINATES real *simrun_x) {\n");
    for (const Coordinates *own = space->fields.items; own != LIST_END(space->fields); own++) {
        const char *floor = structures[own->field->marks.structure].floor;
        size_t length = coordinates_per_call(own->field);
        if (floor)
            source_printf(source,
                          "    for (int simrun_k = %zu; simrun_k < %zu; simrun_k += %zu)\n"
                          "        simrun_ordered_start(simrun_x + simrun_k, %zu, %s);\n",
                          own->first, own->first + own->count, length, length, floor);
    }
    source_printf(source, "}\n");
}

// Puts the values of [init] into the position, field by field, since bounds read earlier fields.
static void write_take_given(const Model *model, const FreeSpace *space, Source *source) {
    source_printf(
        source,
        "SIMRUN_INLINE void simrun_take_given(SIMRUN_COORDINATES real *simrun_x, shared Params *p, "
        "global const Data *d, global const Params *simrun_given, " FAULT_PARAMETER ") {\n%s",
        locals);
    size_t end = space->fields.count;
    while (end > 0 && !space->fields.items[end - 1].given)
        end--;
    for (size_t i = 0; i < end; i++) {
        const Coordinates *own = &space->fields.items[i];
        if (own->given) {
            glue_open_loops(own->field, own->field->rank, source);
            source_printf(source, "        p->%s = simrun_given->%s;\n", own->field->access,
                          own->field->access);
            glue_close_loops(source);
            write_field(model, own, INVERSE, false, source);
        }
        write_field(model, own, FORWARD, false, source);
    }
    source_printf(source, "}\n");
}

// Unlike adding to 0, adding to -0 changes no number, so the compiler drops a slope's first sum.
static void write_clear_adjoints(const Layout *params, bool by_group, Source *source) {
    source_printf(source,
                  "SIMRUN_INLINE void simrun_clear_adjoints(SIMRUN_ADJOINTS Params *s) {\n");
    glue_write_fill(params, "-0.0f", loops_for(by_group), source);
    source_printf(source, "}\n");
}

// What the constraints leave unset.
static void write_clear_unsampled(const Layout *params, bool by_group, Source *source) {
    source_printf(source, "SIMRUN_INLINE void simrun_clear_unsampled(shared Params *s) {\n");
    for (const Field *field = params->fields.items; field != LIST_END(params->fields); field++)
        if (field->marks.derived || is_cholesky_factor(field->marks.structure))
            glue_write_fill(&(Layout){.fields = {(Field *)field, 1}}, "0", loops_for(by_group),
                            source);
    source_printf(source, "}\n");
}

// Scales the likelihood's adjoints by beta; at 0 they may be anything.
static void write_temper(const Layout *params, bool by_group, Source *source) {
    source_printf(source,
                  "SIMRUN_INLINE void simrun_temper(SIMRUN_ADJOINTS Params *s, real beta) {\n");
    for (size_t i = 0; i < params->fields.count; i++) {
        const Field *field = &params->fields.items[i];
        if (!scalar_is_real(field->type))
            continue;
        loops_for(by_group)(field, field->rank, source);
        source_printf(source, "        s->%s = beta > 0 ? beta * s->%s : 0;\n", field->access,
                      field->access);
        glue_close_loops(source);
    }
    source_printf(source, "}\n");
}

static bool add_if_moving(Arena *arena, const char *side, size_t field, const Expression *bound,
                          StringList *names, Error *err) {
    if (!reads_parameters(bound))
        return true;
    const char *name = arena_printf(arena, err, "simrun_%s_%zu", side, field);
    return name && LIST_PUSH(arena, names, name, err);
}

static bool write_gradients(const Model *model, const Subject *subject, Source *source,
                            Error *err) {
    const Layout *params = model_struct(model, "Params");
    StringList bounds = {0};
    for (size_t i = 0; i < params->fields.count; i++) {
        const Marks *marks = &params->fields.items[i].marks;
        TRY(add_if_moving(model->arena, "lower", i, marks->lower, &bounds, err));
        TRY(add_if_moving(model->arena, "upper", i, marks->upper, &bounds, err));
    }
    return gradient_write(subject, bounds, source, err);
}

bool glue_show_gradients(const Model *model, Source *source, Error *err) {
    Subject unchecked = *model->subject;
    unchecked.tree = &unchecked.unit->parsed.tree;
    unchecked.is_for_reading = true;
    return write_gradients(model, &unchecked, source, err);
}

bool glue_write_posterior(const Model *model, const FreeSpace *space, bool gradients,
                          LikelihoodForms *forms, Source *source, Error *err) {
    static const char *const hooks[] = {"derive", "log_prior", "log_likelihood", "log_prior_grad",
                                        "log_likelihood_grad"};
    const Layout *params = model_struct(model, "Params");
    source_include(source, "engine/posterior/space/constraints.h");
    if (forms->by_group) {
        source_include(source, "engine/posterior/likelihood/copies.h");
        source_include(source, "engine/posterior/likelihood/scatter.h");
        source_include(source, "engine/posterior/space/filling.h");
    }
    TRY(model_write(model, source, err));
    TRY(!gradients || write_gradients(model, model->subject, source, err));
    TRY(!forms->wants_strips ||
        strips_write(model->subject, gradients, &forms->strips, source, err));
    TRY(!forms->wants_predictor ||
        predictor_write(model->subject, forms->by_group, &forms->columns, source, err));
    TRY(!forms->in_packs || pack_write(model->subject, &(Pack){0}, source, err));
    TRY(!forms->by_group ||
        distribute_write(model->subject, forms->residence, &(Distribution){0}, source, err));

    source->origin = (Origin){0};
    glue_write_clear(params, "shared", source);
    write_clear_adjoints(params, forms->by_group, source);
    write_constrain(model, space, false, source);
    if (forms->by_group || forms->in_packs)
        write_clear_unsampled(params, forms->by_group, source);
    if (forms->by_group)
        write_constrain(model, space, true, source);
    write_shape_start(space, source);
    write_take_given(model, space, source);
    write_temper(params, forms->by_group, source);
    if (gradients)
        write_constrain_grad(model, space, forms->by_group, source);
    model_write_end(model, source);

    for (size_t i = 0; i < LENGTH(hooks); i++)
        source_printf(source, "#define SIMRUN_HAS_%s %d\n", hooks[i],
                      model_function(model, hooks[i]) != NULL);
    source_printf(source, "#define SIMRUN_GRADIENTS %d\n#define SIMRUN_DIMENSION %zu\n", gradients,
                  space->dimension);
    source_printf(source, "#define SIMRUN_SOLVES %d\n", model_solves(model));
    source_printf(source, "#define SIMRUN_OBSERVATIONS %zu\n",
                  model_function(model, "log_likelihood") ? model->observations : 0);
    source_printf(source, "#define SIMRUN_OWN_ROWS %d\n", model->has_own_rows);
    return true;
}
