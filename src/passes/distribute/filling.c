// prepare and predict, which have no gradient, and each fill a struct in global memory. The
// engine's side is kernels/engine/posterior/space/filling.h.
#include "base/numbers.h"
#include "passes/derivative/activity.h"
#include "passes/derivative/parts.h"
#include "passes/distribute/hook.h"
#include "passes/lower.h"
#include "passes/output.h"
#include "passes/ranges.h"
#include "passes/widen/expand.h"

typedef struct {
    const Subject *subject;
    const Function *function;
    VariableList parameters; // the first points at what is filled
    GroupHook hook;
} Filling;

static const Type *stream_type(const Variable *context) {
    return find_member(context->type->element, "rng")->type->element;
}

// Calls that take what is filled must be inlined, as those that take the parameters are.
static void declare_parameters(Filling *filling) {
    static const char *const names[] = {"out", "p", "d", "c"};
    const VariableList *own = &filling->function->parameters;
    for (size_t i = 0; i < own->count; i++) {
        const Type *type = own->items[i]->type;
        Variable *pointer =
            pointer_parameter(own->count == 1 ? "d" : names[i], type->element, type->target);
        Variable *target = target_of(pointer);
        bool is_data = i > 0 && type->element == filling->subject->data;
        flow_of(pointer)->is_fixed = is_data;
        activity_of(pointer)->is_active = activity_of(target)->is_active = i == 0;
        if (is_data)
            assume_marks(pointer, filling->subject->is_prepared);
        if (i == LENGTH(names) - 1) {
            filling->hook.stream = new_variable("the random stream", stream_type(pointer));
            filling->hook.context = pointer;
            set_add(&flow_of(target)->targets, filling->hook.stream);
        }
        PUSH(&filling->parameters, pointer);
    }
}

typedef struct {
    const Variable *pointer;
    Map variables; // by member
} Fields;

static Expression *name_field(Expression *node, void *context) {
    const Fields *fields = context;
    return field_at(node, fields->pointer) ? use(map_find(fields->variables, node->member)) : node;
}

// Each field becomes a variable, whose flow is known apart from the others'. The declarations keep
// its value from being taken for a constant.
static Set name_fields(const Variable *pointer, Block *body) {
    const Type *type = pointer->type->element;
    Fields fields = {.pointer = pointer};
    Block declared = {0};
    for (size_t i = 0; i < type->members.count; i++) {
        const Member *member = &type->members.items[i];
        Expression *field =
            declare(&declared, FORMAT("%s->%s", pointer->name, member->name), member->type);
        field->variable->qualifiers.memory = IN_GLOBAL;
        map_set(&fields.variables, member, field->variable);
    }
    Set all = block_declarations(declared);
    rewrite_block(*body, name_field, &fields);
    if (set_has(block_uses(*body), pointer))
        cannot_distribute("it copies %s or its whole struct", pointer->name);
    emit_all(&declared, *body);
    *body = declared;
    find_activity(*body);
    return all;
}

// The work-items' streams differ, so nothing but a draw may look at one.
static void check_stream(const GroupHook *hook) {
    Block body = hook->code.body;
    const Variable *context = target_of(hook->context);
    EACH (Expression, node, every_node(body))
        if (same_type(node->type, hook->stream->type))
            cannot_distribute("it copies a random stream, or looks into one");
    if (set_has(block_writes(body), context))
        cannot_distribute("it changes its Context");
}

static void mark_as_outputs(Set variables, bool are_outputs) {
    EACH (Variable, variable, members_of(variables))
        variable->is_accumulator = are_outputs;
}

static void lower_filling(Filling *filling) {
    GroupHook *hook = &filling->hook;
    Block *body = &hook->code.body, rest = {0};
    ExpressionList arguments = {0};
    EACH_ITEM (Variable, parameter, filling->parameters)
        PUSH(&arguments, use(parameter));
    lower_call_inline(filling->subject->unit,
                      call_of(filling->function, arguments.count, arguments.items), NULL, body);
    locate(*body, 0, filling->function->origin);
    inline_active_calls(filling->subject, body);
    hook->common = name_fields(filling->parameters.items[0], body);
    expand_subscripts(filling->subject, &hook->code);
    shorten_sums(*body);
    EACH_ITEM (Statement, statement, *body)
        if (!statement->variable || !set_has(hook->common, statement->variable))
            PUSH(&rest, statement);
    *body = rest;
    if (hook->stream) {
        check_stream(hook);
        set_add(&hook->common, hook->stream);
    }
    mark_as_outputs(hook->common, true);
    leave_as_written(&hook->code);
    mark_as_outputs(hook->common, false);
    drop_unused(body, block_uses(*body));
}

static void schedule_filling(void *context) {
    Filling *filling = context;
    lower_filling(filling);
    share_out(&filling->hook);
}

static void write_head(const Filling *filling, Source *source) {
    source->origin = (Origin){0};
    source_printf(source,
                  "\nSIMRUN_INLINE void simrun_group_%s(%s, simrun_work_group *simrun_group, "
                  "global uchar *simrun_work, " FAULT_PARAMETER ") {\n",
                  filling->function->name,
                  filling->hook.stream ? "global Predicted *out, shared const Params *p, global "
                                         "const Data *d, Context *c"
                                       : "global Data *d");
}

static void write_for_leader(const Filling *filling, Source *source) {
    source_printf(source,
                  "    if (SIMRUN_IS_LEADER)\n        %s(%s, " FAULT_ARGUMENT ");\n"
                  "    SIMRUN_SHARE_FAULT(simrun_group);\n}\n",
                  filling->function->device_name, filling->hook.stream ? "out, p, d, c" : "d");
}

static const char *reason_for_leader(void) {
    const char *message = workspace_error()->message, *cause = strstr(message, CANNOT_DERIVE);
    return FORMAT("%s", cause ? cause + strlen(CANNOT_DERIVE) : message);
}

size_t write_filling(const Subject *subject, const Function *function, Distribution *found,
                     Source *source) {
    Filling filling = {subject, function, .hook = {.shares_faults = true}};
    GroupHook *hook = &filling.hook;
    hook->code.stays_in_core = true;
    declare_parameters(&filling);
    bool is_scheduled = attempt(schedule_filling, &filling);
    if (!is_scheduled) {
        hook->found = (Distribution){0};
        PUSH(&hook->found.serial_loops, ((SerialLoop){function->origin, reason_for_leader()}));
    }
    for (size_t i = 0; i < hook->found.serial_loops.count; i++)
        PUSH(&found->serial_loops, hook->found.serial_loops.items[i]);
    write_head(&filling, source);
    if (!is_scheduled || hook->found.distributed == 0) {
        write_for_leader(&filling, source);
        return 0;
    }
    Block body = place_work(hook, IN_GLOBAL, "SIMRUN_OWN_WORK_AT");
    emit_all(&body, hook->code.body);
    write_lowered(subject, filling.parameters, body, NULL, source);
    found->carries = max_size(found->carries, hook->found.carries);
    return hook->found.work_bytes;
}
