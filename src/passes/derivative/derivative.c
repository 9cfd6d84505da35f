#include "passes/derivative/derivative.h"

#include <math.h>

#include "passes/derivative/reverse.h"
#include "passes/loops.h"
#include "passes/lower.h"
#include "passes/prune.h"
#include "passes/ranges.h"
#include "passes/tidy.h"

Variable *pointer_parameter(const char *name, const Type *type, Qualifiers qualifiers) {
    Variable *pointer = new_variable(name, pointer_to(type, qualifiers));
    Variable *target = new_variable(type->name, type);
    target->qualifiers = qualifiers;
    flow_of(target)->is_read_only = qualifiers.is_const;
    flow_of(pointer)->is_read_only = activity_of(pointer)->is_suspect = true;
    flow_of(pointer)->is_fixed = qualifiers.memory == IN_GLOBAL;
    set_add(&flow_of(pointer)->targets, target);
    return pointer;
}

static Derivative start_derivative(const Subject *subject) {
    Derivative derivative = {
        .p = pointer_parameter("p", subject->params, (Qualifiers){IN_SHARED, .is_const = true}),
        .d = pointer_parameter("d", subject->data, (Qualifiers){IN_GLOBAL, .is_const = true}),
        .i = new_variable("i", &int_type),
        .grad = pointer_parameter("grad", subject->params, (Qualifiers){.memory = IN_SHARED}),
        .seed = new_variable("seed", real_type()),
    };
    activity_of(derivative.p)->is_active = activity_of(target_of(derivative.p))->is_active = true;
    activity_of(derivative.p)->adjoint = derivative.grad;
    target_of(derivative.grad)->is_accumulator = true;
    assume_range(derivative.i, (Range){0, fmax((double)subject->observations - 1, 0)});
    assume_marks(derivative.d, subject->is_prepared);
    return derivative;
}

static Block still_in(Block block, Block statements) {
    Map present = {0};
    Block found = {0};
    EACH_ITEM (Statement, statement, block)
        map_set(&present, statement, statement);
    EACH_ITEM (Statement, statement, statements)
        if (map_find(present, statement))
            PUSH(&found, statement);
    return found;
}

// `backward` is that sweep's statements, if there is one.
static void finish(Derivative *derivative, Block backward) {
    Block *body = &derivative->body;
    hoist_declarations(body);
    Set outputs = outer_accumulators(*body);
    if (derivative->value) {
        set_add(&outputs, derivative->value->variable);
        emit(body, (Statement){STATEMENT_DECLARE, .variable = derivative->value->variable});
        hoist_declarations(body);
    }
    prune(body, outputs, 0);
    if (read_finished_fields(derivative->p, *body, still_in(*body, backward)))
        prune(body, outputs, 0);
    if (!derivative->stays_in_core)
        tidy(body);
}

void differentiate(const Subject *subject, Derivative *derivative, Expression *seed) {
    Block *body = &derivative->body;
    Expression *result = derivative->result;
    check_differentiable(*body);
    add_adjoints(body);
    hoist_declarations(body);
    study_loops(body);
    if (derivative->value)
        defer_terms(*body, result->variable);

    Sweeps sweeps = reverse_block(&(Reversal){subject, derivative->value}, *body);
    *body = sweeps.forward;
    if (derivative->value)
        assign(body, derivative->value, OP_NONE, result);
    if (result && is_active(result))
        assign(body, adjoint_of(result), OP_ADD, seed);
    emit_all(body, sweeps.backward);
    finish(derivative, sweeps.backward);
}

void leave_as_written(Derivative *derivative) {
    Block *body = &derivative->body;
    check_traceable(*body);
    hoist_declarations(body);
    study_loops(body);
    if (derivative->value)
        assign(body, derivative->value, OP_NONE, derivative->result);
    finish(derivative, (Block){0});
}

static Expression *declare_result(Block *body) {
    Expression *result = declare(body, "result", real_type());
    result->variable->is_set_once = true;
    return result;
}

Derivative lower_hook(const Subject *subject, const char *name) {
    const Function *hook = tree_function(subject->tree, name);
    Derivative derivative = start_derivative(subject);
    if (hook->result != &void_type) {
        derivative.result = declare_result(&derivative.body);
        derivative.value = use(new_variable("value", real_type()));
        derivative.value->variable->is_accumulator = true;
    }
    Expression *arguments[] = {use(derivative.p), use(derivative.d), use(derivative.i),
                               use(derivative.grad)};
    lower_call_inline(subject->unit, call_of(hook, hook->parameters.count, arguments),
                      derivative.result, &derivative.body);
    locate(derivative.body, 0, hook->origin);
    inline_active_calls(subject, &derivative.body);
    if (!derivative.result)
        localize_derived_fields(derivative.p, &derivative.body);
    return derivative;
}

Derivative derive_hook(const Subject *subject, const char *name) {
    Derivative derivative = lower_hook(subject, name);
    differentiate(subject, &derivative, real_one());
    return derivative;
}

Derivative derive_bound(const Subject *subject, const char *name) {
    Derivative derivative = lower_hook(subject, name);
    derivative.value = NULL;
    differentiate(subject, &derivative, use(derivative.seed));
    return derivative;
}
