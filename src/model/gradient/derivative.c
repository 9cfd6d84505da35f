#include "model/gradient/derivative.h"

#include <math.h>

#include "model/gradient/loops.h"
#include "model/gradient/lower.h"
#include "model/gradient/prune.h"
#include "model/gradient/reverse.h"
#include "model/gradient/tidy.h"

static Variable *pointer_parameter(const Program *program, const char *name, const char *type_name,
                                   const char *space) {
    const Symbol *symbol = find_symbol(program->globals, type_name);
    const Type *type = symbol && symbol->type ? symbol->type : &void_type;
    Variable *pointer = new_variable(name, pointer_to(type, true));
    Variable *target = new_variable(type_name, type);
    target->space = space;
    target->is_read_only = pointer->is_read_only = pointer->is_suspect = true;
    set_add(&pointer->targets, target);
    return pointer;
}

static Derivative start_derivative(const Program *program) {
    Derivative derivative = {
        .p = pointer_parameter(program, "p", "Params", "shared "),
        .d = pointer_parameter(program, "d", "Data", "global "),
        .i = new_variable("i", &int_type),
        .grad = pointer_parameter(program, "grad", "Params", "shared "),
        .seed = new_variable("seed", real_type()),
    };
    Variable *parameters = members_of(derivative.p->targets)[0];
    Variable *gradient = members_of(derivative.grad->targets)[0];
    derivative.p->is_active = parameters->is_active = true;
    derivative.p->adjoint = derivative.grad;
    gradient->is_read_only = false;
    gradient->is_accumulator = true;
    derivative.i->range = (Range){0, fmax((double)program->model->observations - 1, 0)};
    return derivative;
}

static void finish(Derivative *derivative) {
    Block *body = &derivative->body;
    hoist_declarations(body);
    Set outputs = outer_accumulators(*body);
    if (derivative->value) {
        set_add(&outputs, derivative->value->variable);
        emit(body, (Statement){STATEMENT_DECLARE, .variable = derivative->value->variable});
        hoist_declarations(body);
    }
    prune(body, outputs, 0);
    tidy(body);
}

void differentiate(const Program *program, Derivative *derivative, Expression *seed) {
    Block *body = &derivative->body;
    Expression *result = derivative->result;
    check_differentiable(*body);
    add_adjoints(body);
    hoist_declarations(body);
    study_loops(body);
    if (derivative->value)
        defer_terms(*body, result->variable);

    Sweeps sweeps = reverse_block(&(Reversal){program, derivative->value}, *body);
    *body = sweeps.forward;
    if (derivative->value)
        assign(body, derivative->value, "=", result);
    if (result && is_active(result))
        assign(body, adjoint_of(result), "+=", seed);
    emit_all(body, sweeps.backward);
    finish(derivative);
}

void leave_as_written(Derivative *derivative) {
    Block *body = &derivative->body;
    check_traceable(*body);
    hoist_declarations(body);
    study_loops(body);
    assign(body, derivative->value, "=", derivative->result);
    finish(derivative);
}

static Expression *declare_result(Block *body) {
    Expression *result = declare(body, "result", real_type());
    result->variable->is_set_once = true;
    return result;
}

Derivative lower_hook(const Program *program, const Hook *hook) {
    Origin origin = model_function(program->model, hook->name)->origin;
    const Symbol *symbol = find_symbol(program->globals, hook->name);
    if (!symbol || !symbol->callee || !symbol->callee->definition.count ||
        symbol->callee->parameters.count != 2U + hook->has_index + hook->has_grad)
        give_up(origin, "%s does not have the hook's parameters", hook->name);
    Derivative derivative = start_derivative(program);
    if (hook->has_value) {
        derivative.result = declare_result(&derivative.body);
        derivative.value = use(new_variable("value", real_type()));
        derivative.value->variable->is_accumulator = true;
    }
    Expression *arguments[] = {use(derivative.p), use(derivative.d), use(derivative.i),
                               use(derivative.grad)};
    for (size_t i = 0; i < 2; i++) // a model without data has no Data among its own types
        if (arguments[i]->type->element == &void_type)
            arguments[i]->type = symbol->callee->parameters.items[i]->type;
    lower_function(program, symbol->callee, arguments, derivative.result, &derivative.body);
    locate(derivative.body, 0, origin);
    inline_active_calls(program, &derivative.body);
    if (!hook->has_value)
        localize_derived_fields(program->model, derivative.p, &derivative.body);
    return derivative;
}

Derivative derive_hook(const Program *program, const Hook *hook) {
    Derivative derivative = lower_hook(program, hook);
    differentiate(program, &derivative, real_one());
    return derivative;
}

Derivative derive_bound(const Program *program, const MovingBound *bound) {
    Derivative derivative = start_derivative(program);
    SymbolList scope = {0};
    PUSH(&scope, ((Symbol){"p", .value = use(derivative.p)}));
    PUSH(&scope, ((Symbol){"d", .value = use(derivative.d)}));
    derivative.result = declare_result(&derivative.body);
    Expression *formula = parse_formula(program, bound->expression, scope);
    lower_effects(assignment(derivative.result, "", formula), &derivative.body);
    locate(derivative.body, 0, bound->expression.items[0].origin);
    inline_active_calls(program, &derivative.body);
    differentiate(program, &derivative, use(derivative.seed));
    return derivative;
}
