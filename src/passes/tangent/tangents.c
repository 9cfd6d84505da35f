#include "passes/tangent/tangents.h"

#include <math.h>

#include "base/numbers.h"
#include "passes/derivative/activity.h"
#include "passes/derivative/derivative.h"
#include "passes/lower.h"
#include "passes/output.h"
#include "passes/tangent/forward.h"
#include "passes/tangent/influence.h"

// `out`, `c` and `by` are NULL for prepare.
typedef struct {
    const Function *function;
    Variable *out, *d, *c, *by, *seeds;
    Block body;
} LoweredHook;

typedef struct {
    const Subject *subject;
    Tangents *tangents;
    Source *source;
    Location *data, *outcome;
    LoweredHook prepare, trial;
} Request;

static void read_data(Location *location, const Type *type, const char *bytes) {
    for (size_t i = 0; i < location->type->members.count; i++) {
        const Member *member = &location->type->members.items[i];
        read_data(&location->members[i], member->type,
                  bytes && type->kind != TYPE_ARRAY ? bytes + member->offset : NULL);
    }
    location->is_set = true;
    location->value = NAN;
    for (ScalarType scalar = 0; bytes && scalar <= SCALAR_BOOL; scalar++)
        if (same_type(type, scalar_type(scalar)))
            location->value = scalar_load(scalar, bytes);
}

static Variable *parameter_at(const char *name, Location *target, Qualifiers qualifiers) {
    Variable *pointer = pointer_parameter(name, target->type, qualifiers);
    flow_of(pointer)->is_fixed = false;
    add_location(&location_of(pointer)->pointees, target);
    return pointer;
}

// The trial's number counts as random, since the mean runs over it.
static Variable *context_parameter(const Type *type) {
    Location *context = new_location(type);
    Variable *c = parameter_at("c", context, (Qualifiers){0});
    const Member *rng = find_member(type, "rng");
    Variable *stream = new_variable("stream", rng->type->element);
    set_add(&flow_of(target_of(c))->targets, stream);
    add_location(&context->members[rng - type->members.items].pointees, location_of(stream));
    LocationList leaves = leaves_of(location_of(c)->pointees, true);
    EACH_ITEM (Location, leaf, leaves) {
        leaf->influence.is_random = leaf->is_set = true;
        leaf->value = NAN;
    }
    return c;
}

static void lower_body(const Request *request, LoweredHook *hook, Expression *const *arguments) {
    const Subject *subject = request->subject;
    activity_of(hook->d)->is_active = activity_of(target_of(hook->d))->is_active = true;
    lower_call_inline(subject->unit,
                      call_of(hook->function, hook->function->parameters.count, arguments), NULL,
                      &hook->body);
    locate(hook->body, 0, hook->function->origin);
    inline_active_calls(subject, &hook->body);
    check_traceable(hook->body);
}

static void lower_prepare(Request *request) {
    LoweredHook *hook = &request->prepare;
    Qualifiers global = {.memory = IN_GLOBAL};
    hook->d = parameter_at("d", request->data, global);
    hook->seeds = pointer_parameter("seeds", request->subject->data, global);
    lower_body(request, hook, (Expression *[]){use(hook->d)});
}

static void lower_trial(Request *request) {
    LoweredHook *hook = &request->trial;
    Variable *const *written = hook->function->parameters.items;
    Qualifiers global = {IN_GLOBAL, .is_const = true};
    request->outcome = new_location(written[0]->type->element);
    hook->out = parameter_at("out", request->outcome, (Qualifiers){0});
    hook->d = parameter_at("d", request->data, global);
    hook->c = context_parameter(written[2]->type->element);
    hook->by = pointer_parameter("by", request->outcome->type, (Qualifiers){0});
    hook->seeds = pointer_parameter("seeds", request->subject->data, global);
    LocationList leaves = leaves_of(location_of(hook->out)->pointees, false);
    EACH_ITEM (Location, leaf, leaves)
        leaf->is_set = true;
    lower_body(request, hook, (Expression *[]){use(hook->out), use(hook->d), use(hook->c)});
}

static void analyse(void *context) {
    Request *request = context;
    const Tangents *tangents = request->tangents;
    request->data = new_location(request->subject->data);
    read_data(request->data, request->subject->data, tangents->data);
    for (size_t k = 0; k < tangents->inputs; k++)
        location_within(request->data, tangents->input_offsets[k])->influence.varies |= 1U << k;
    if (request->prepare.function)
        lower_prepare(request);
    lower_trial(request);
    while (spread_influence(request->prepare.body, NULL))
        continue;
    while (spread_influence(request->trial.body, request->trial.out))
        continue;
}

static void write_hook(const Request *request, LoweredHook *hook) {
    InputSet inputs = request->tangents->followed;
    give_tangents(hook->d, hook->seeds, inputs);
    if (hook->out)
        give_tangents(hook->out, hook->by, inputs);
    add_tangents(request->subject, &hook->body, inputs);
    request->source->origin = hook->function->origin;
    source_printf(request->source,
                  "\nSIMRUN_INLINE void simrun_%s_tangents(%s, " FAULT_PARAMETER ") {\n",
                  hook->function->name,
                  hook->out ? "Outcome *out, global const Data *d, Context *c, Outcome *by, "
                              "global const Data *seeds"
                            : "global Data *d, global Data *seeds");
    Variable *parameters[] = {hook->d, hook->seeds, hook->out, hook->c, hook->by};
    write_lowered(request->subject,
                  (VariableList){parameters, hook->out ? LENGTH(parameters) : 2, 0}, hook->body,
                  NULL, request->source);
}

static const char *obstacle(void) {
    const Error *err = workspace_error();
    const char *reason = strstr(err->message, CANNOT_DERIVE);
    reason = reason ? reason + strlen(CANNOT_DERIVE) : err->message;
    return FORMAT("%.*s", (int)strcspn(reason, ";\n"), reason);
}

static void write_all(void *context) {
    Request *request = context;
    Tangents *tangents = request->tangents;
    Arena *arena = request->subject->unit->arena;
    InputSet all = UINT32_MAX >> (MOST_INPUTS - tangents->inputs);
    bool is_analysed = attempt(analyse, request);
    const char *cause = is_analysed ? NULL : obstacle();
    REQUIRE(NEW(arena, tangents->rough, tangents->outcomes, workspace_error()));
    for (size_t i = 0; i < tangents->outcomes; i++) {
        Influence influence = {.rough = all};
        if (is_analysed)
            influence = location_within(request->outcome, tangents->outcome_offsets[i])->influence;
        tangents->rough[i] = influence.rough;
        tangents->followed |= all & ~influence.rough;
        cause = cause ? cause : influence.cause;
    }
    REQUIRE(!cause || (tangents->cause = arena_printf(arena, workspace_error(), "%s", cause)));
    if (tangents->followed && request->prepare.function)
        write_hook(request, &request->prepare);
    if (tangents->followed)
        write_hook(request, &request->trial);
}

bool tangents_write(const Subject *subject, Tangents *tangents, Source *source, Error *err) {
    Request request = {subject, tangents, source,
                       .prepare.function = tree_function(subject->tree, "prepare"),
                       .trial.function = tree_function(subject->tree, "trial")};
    Origin outer = source->origin;
    bool ok = unit_run(subject->unit, false, write_all, &request, err);
    source->origin = outer;
    return ok;
}
