#include "model/model.h"

#include <string.h>

#include "base/numbers.h"
#include "model/bound_functions.h"
#include "model/evaluate.h"
#include "model/reading.h"
#include "model/robot.h"
#include "passes/calls.h"
#include "passes/subject.h"

const Layout *model_struct(const Model *model, const char *name) {
    for (size_t i = 0; i < model->structs.count; i++)
        if (strcmp(model->structs.items[i].name, name) == 0)
            return &model->structs.items[i];
    return NULL;
}

const Function *model_function(const Model *model, const char *name) {
    return tree_function(&unit_of(model)->parsed.tree, name);
}

const Name *model_borrowed(const Model *model, const char *name) {
    return table_find(&unit_of(model)->parsed.borrowed, name);
}

const Size *model_offered_size(const Model *model, const char *name) {
    return sizes_evidence(model, name);
}

bool model_searches(const Model *model) {
    return model_borrowed(model, "bodies_near");
}

bool model_draws_random_numbers(const Model *model) {
    static const char *const starts[] = {"rng_", "noisy_", "place_apart"};
    size_t place = 0;
    for (const char *name; (name = table_next(&unit_of(model)->parsed.borrowed, &place));)
        for (size_t i = 0; i < LENGTH(starts); i++)
            if (strncmp(name, starts[i], strlen(starts[i])) == 0)
                return true;
    return false;
}

bool model_solves(const Model *model) {
    return model_borrowed(model, SOLVE_OUTCOME);
}

bool model_may_have_mixture(const Model *model) {
    return model_borrowed(model, "log_mix") || model_borrowed(model, "log_sum_exp") ||
           model_borrowed(model, "log_sum_exp_array") || model_borrowed(model, "log1p_exp") ||
           ((model_borrowed(model, "log") || model_borrowed(model, "log1p")) &&
            model_borrowed(model, "exp"));
}

const char *axis_text(Arena *arena, const Axis *axis, Error *err) {
    return written_text(arena, axis->expression, err);
}

bool axes_alike(const Axis *a, const Axis *b) {
    return written_alike(a->expression, b->expression);
}

// What the language asks of the model

static bool take_header(void *context, const char *header, Origin origin, Error *err) {
    Model *model = context;
    Kind kind;
    TRY(robot_take_header(model, header, origin, err));
    if (!kind_of_header(header, &kind))
        return true;
    if (model->reading->has_kind && kind != model->kind)
        return refuse(err, origin, "a model has one kind, and this one is already %s",
                      kind_rules(model->kind)->name);
    model->kind = kind;
    return model->reading->has_kind = true;
}

static bool gives_size(void *context, const char *name, size_t *value) {
    const Size *given = sizes_evidence(context, name);
    *value = given ? given->value : *value;
    return given;
}

static bool may_be_unset(void *context, Name size, Error *err) {
    const Model *model = context;
    return kind_defaults_to_one(model->kind, size.text) ||
           sizes_refuse_unset(model, size.text, size.origin, err);
}

static bool names_struct(void *context, const char *name) {
    return kind_struct(((const Model *)context)->kind, name);
}

static bool names_hook(void *context, const char *name) {
    return kind_hook(((const Model *)context)->kind, name);
}

static const Host host = {take_header, gives_size, may_be_unset,    names_struct,
                          names_hook,  mark_check, check_not_a_mark};

// Reading

// What a reading of the model needs, and what it leaves for a message if it fails.
typedef struct {
    Model *model;
    const Config *config;
    const Expression *faulty_length;
} Reader;

static void open_model(const Reader *reader) {
    Model *model = reader->model;
    const Config *config = reader->config;
    unit_open(unit_of(model), config->model.file, config_origin(config, "model.file"));
    for (size_t i = 0; i < config->sizes.count; i++)
        REQUIRE(sizes_configure(model, &config->sizes.items[i], workspace_error()));
    REQUIRE(robot_attach(model, config, workspace_error()));
}

static void read_files(Model *model) {
    Unit *unit = unit_of(model);
    unit->context = model;
    model->reading->has_kind = false;
    unit_preprocess(unit);
    for (size_t i = model->files.count; i < unit->files.count; i++)
        PUSH(&model->files, ((ModelFile){unit->files.items[i]->path, unit->files.items[i]->text}));
    if (!model->reading->has_kind)
        give_up((Origin){.file = model->files.items[0].path},
                "a model starts by naming its kind, as in #include <simrun/posterior.h>");
}

static void read_stages(void *context) {
    Reader *reader = context;
    Model *model = reader->model;
    Unit *unit = unit_of(model);
    Error *err = workspace_error();
    if (!unit->is_final)
        open_model(reader);
    read_files(model);
    unit_parse(unit);
    REQUIRE(check_calls(unit, err));
    sizes_collect(model);
    REQUIRE(sizes_settle(model, err));
    if (unit->is_final) {
        for (size_t i = 0; i < model->sizes.count; i++)
            unit_set_size(unit, model->sizes.items[i].name, model->sizes.items[i].value);
        unit_measure(unit, &reader->faulty_length);
    }
    REQUIRE(fields_describe(model, err) && hooks_check(model, err));
}

static bool read_once(Reader reader, Error *err) {
    if (unit_run(unit_of(reader.model), true, read_stages, &reader, err))
        return true;
    if (reader.faulty_length)
        sizes_explain(reader.model, reader.faulty_length, err);
    return false;
}

bool model_read(Arena *arena, const Config *config, Model *model, Error *err) {
    return model_read_with(arena, config, NULL, model, err);
}

bool model_read_with(Arena *arena, const Config *config, const char *const *hidden_counts,
                     Model *model, Error *err) {
    *model = (Model){.arena = arena,
                     .real = config->device.precision == PRECISION_DOUBLE ? SCALAR_DOUBLE
                                                                          : SCALAR_FLOAT};
    model->omits_likelihood = config->mcmc.prior_only;
    TRY(NEW(arena, model->reading, 1, err));
    *unit_of(model) = (Unit){arena, model->real, &host, .context = model};
    unit_of(model)->hidden_counts = hidden_counts;
    if (!read_once((Reader){model, .config = config}, err)) {
        // An #error that was put off is the likelier cause.
        if (unit_of(model)->preprocessed.has_held_error)
            *err = unit_of(model)->preprocessed.held_error;
        return false;
    }
    for (size_t i = 0; i < config->sizes.count; i++)
        TRY(sizes_check_used(model, &config->sizes.items[i], err));
    return robot_check_used(model, config, err) &&
           config_check_kind(config, kind_rules(model->kind)->name, err);
}

static bool same_source(const Field *a, const Field *b) {
    TRY(strcmp(a->name, b->name) == 0 && a->type == b->type && a->rank == b->rank);
    TRY(a->marks.derived == b->marks.derived && !a->marks.category == !b->marks.category &&
        !a->marks.fallback == !b->marks.fallback);
    for (int k = 0; k < a->rank && !a->marks.derived; k++)
        TRY(axes_alike(&a->axes[k], &b->axes[k]));
    return true;
}

// The data was matched to the first reading's fields, so the final reading must have the same.
static bool check_same_data(const Layout *first, const Layout *final, Error *err) {
    size_t i = 0;
    while (i < first->fields.count && i < final->fields.count &&
           same_source(&first->fields.items[i], &final->fields.items[i]))
        i++;
    if (i == first->fields.count && i == final->fields.count)
        return true;
    const Field *field = &(i < final->fields.count ? final : first)->fields.items[i];
    return refuse(err, field->origin,
                  "'%s' depends through #if on a size that the data sets; set that size under "
                  "[sizes], so that Data is known before the data is read",
                  field->name);
}

static bool start_program(Model *model, Error *err) {
    Unit *unit = unit_of(model);
    const Layout *params = model_struct(model, "Params");
    TRY(define_bounds(model, err));
    TRY(check_calls(unit, err) && NEW(model->arena, model->subject, 1, err));
    *model->subject =
        (Subject){unit,
                  &unit->parsed.tree,
                  unit_symbol(unit, "Data")->type,
                  params ? unit_symbol(unit, "Params")->type : NULL,
                  .observations = model->kind == KIND_POSTERIOR ? model->observations : 0,
                  .bodies = model->bodies,
                  .agents = model->kind == KIND_WORLD ? model->agents : 0,
                  .lanes = model->kind == KIND_CHAIN ? model->lanes : 0};
    return true;
}

bool model_resolve(Model *model, Error *err) {
    Reading *reading = model->reading;
    Layout first_data = *model_struct(model, "Data");
    TRY(sizes_solve(model, true, err));
    unit_of(model)->is_final = true;
    TRY(read_once((Reader){.model = model}, err));
    TRY(check_same_data(&first_data, model_struct(model, "Data"), err));
    CountRule count = kind_rules(model->kind)->count;
    model->count = !count.needed_by;
    TRY(!reading->count || evaluate_count(model, reading->count, !count.needed_by, "the value of",
                                          count.name, &model->count, err));
    if (model->omits_likelihood)
        model->observations = 0;
    TRY(!reading->fixtures || evaluate_count(model, reading->fixtures, 0, "the value of",
                                             "FIXTURES", &model->bodies, err));
    model->bodies += reading->fixtures ? model->agents : 0;
    return start_program(model, err);
}
