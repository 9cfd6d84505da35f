#include "model/gradient/gradient.h"

#include "base/numbers.h"
#include "model/gradient/loops.h"
#include "model/gradient/lower.h"
#include "model/gradient/print.h"
#include "model/gradient/prune.h"
#include "model/gradient/reverse.h"
#include "model/gradient/tidy.h"

typedef struct {
    const char *name;
    bool has_value, has_index;
} Hook;

static const Hook hooks[] = {
    {"derive", false, false}, {"log_prior", true, false}, {"log_likelihood", true, true}};

// One derivative, with the parameters that they all choose from.
typedef struct {
    Variable *p, *d, *i, *grad, *seed;
    Block body;
    Expression *value; // NULL if it returns nothing
} Derivative;

typedef struct {
    const Model *model;
    const MovingBoundList *bounds;
    Source *source;
    const char *hook; // the one in hand; NULL for a bound
} Request;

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
    derivative.i->range = (Range){0, (double)program->model->observations - 1};
    return derivative;
}

// Turns the lowered body into both its sweeps. `result`, if there is one, has `seed` as its
// adjoint.
static void differentiate(const Program *program, Derivative *derivative, Expression *result,
                          Expression *seed) {
    Block *body = &derivative->body;
    check_differentiable(*body);
    add_adjoints(body);
    hoist_declarations(body);
    study_loops(body);
    if (result && derivative->value)
        defer_terms(*body, result->variable);

    Sweeps sweeps = reverse_block(&(Reversal){program, derivative->value}, *body);
    *body = sweeps.forward;
    if (derivative->value)
        assign(body, derivative->value, "=", result);
    if (result && is_active(result))
        assign(body, adjoint_of(result), "+=", seed);
    emit_all(body, sweeps.backward);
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

static Expression *declare_result(Block *body) {
    Expression *result = declare(body, "result", real_type());
    result->variable->is_set_once = true;
    return result;
}

static Derivative derive_hook(const Program *program, const Hook *hook) {
    Origin origin = model_function(program->model, hook->name)->origin;
    const Symbol *symbol = find_symbol(program->globals, hook->name);
    if (!symbol || !symbol->callee || !symbol->callee->definition.count ||
        symbol->callee->parameters.count != 2U + hook->has_index)
        give_up(origin, "%s does not have the hook's parameters", hook->name);
    Derivative derivative = start_derivative(program);
    Expression *result = hook->has_value ? declare_result(&derivative.body) : NULL;
    if (hook->has_value) {
        derivative.value = use(new_variable("value", real_type()));
        derivative.value->variable->is_accumulator = true;
    }
    Expression *arguments[] = {use(derivative.p), use(derivative.d), use(derivative.i)};
    for (size_t i = 0; i < 2; i++) // a model without data has no Data among its own types
        if (arguments[i]->type->element == &void_type)
            arguments[i]->type = symbol->callee->parameters.items[i]->type;
    lower_function(program, symbol->callee, arguments, result, &derivative.body);
    locate(derivative.body, 0, origin);
    inline_active_calls(program, &derivative.body);
    if (!hook->has_value)
        localize_derived_fields(program->model, derivative.p, &derivative.body);
    differentiate(program, &derivative, result, real_one());
    return derivative;
}

static Derivative derive_bound(const Program *program, const MovingBound *bound) {
    Derivative derivative = start_derivative(program);
    SymbolList scope = {0};
    PUSH(&scope, ((Symbol){"p", .value = use(derivative.p)}));
    PUSH(&scope, ((Symbol){"d", .value = use(derivative.d)}));
    Expression *result = declare_result(&derivative.body);
    Expression *formula = parse_formula(program, bound->expression, scope);
    lower_effects(assignment(result, "", formula), &derivative.body);
    locate(derivative.body, 0, bound->expression.items[0].origin);
    inline_active_calls(program, &derivative.body);
    differentiate(program, &derivative, result, use(derivative.seed));
    return derivative;
}

// `last` is the parameter that only some derivatives have, or NULL.
static void write_derivative(const Program *program, const char *name, const Derivative *derivative,
                             Variable *last, Source *source) {
    source_printf(source,
                  "\nSIMRUN_INLINE %s %s(shared const Params *p, global const Data *d, %s"
                  "shared Params *grad%s) {\n",
                  derivative->value ? "real" : "void", name, last == derivative->i ? "int i, " : "",
                  last == derivative->seed ? ", real seed" : "");
    Variable *parameters[] = {derivative->p, derivative->d, derivative->grad, last};
    print_body(program, (VariableList){parameters, LENGTH(parameters) - !last, 0}, derivative->body,
               derivative->value, source);
}

static bool needs_deriving(const Model *model, const Hook *hook) {
    return model_function(model, hook->name) && !model_function(model, joined(hook->name, "_grad"));
}

static void write_all(void *context) {
    Request *request = context;
    Source *source = request->source;
    bool has_work = request->bounds->count;
    for (size_t i = 0; i < LENGTH(hooks); i++)
        has_work |= needs_deriving(request->model, &hooks[i]);
    if (!has_work)
        return;
    Program program = parse_program(request->model);
    parse_library(&program);
    for (size_t i = 0; i < request->bounds->count; i++) {
        const MovingBound *bound = &request->bounds->items[i];
        Derivative derivative = derive_bound(&program, bound);
        source->origin = bound->expression.items[0].origin;
        write_derivative(&program, bound->name, &derivative, derivative.seed, source);
    }
    for (const Hook *hook = hooks; hook < hooks + LENGTH(hooks); hook++) {
        if (!needs_deriving(request->model, hook))
            continue;
        request->hook = hook->name;
        Derivative derivative = derive_hook(&program, hook);
        source->origin = model_function(request->model, hook->name)->origin;
        write_derivative(&program, joined(hook->name, "_grad"), &derivative,
                         hook->has_index ? derivative.i : NULL, source);
    }
}

bool gradient_write(const Model *model, const MovingBoundList *bounds, Source *source, Error *err) {
    Request request = {model, bounds, source, NULL};
    Origin outer = source->origin;
    bool ok = workspace_run(write_all, &request, err);
    source->origin = outer;
    if (ok || err->status != STATUS_BAD_INPUT)
        return ok;
    error_append(err, ". Change this");
    if (request.hook)
        error_append(err, ", write %s_grad by hand", request.hook);
    error_append(err, ", or set [mcmc] sampler = metropolis or ensemble, which need no gradient");
    return false;
}

typedef struct {
    const Model *model;
    bool with_gradients;
    Program program;
    const Hook *hook;
    const Callee *function;
    size_t *known_bytes; // for each global symbol: 0 until its function is measured, then 1 more
    size_t bytes;
} Estimate;

static size_t function_bytes(Estimate *estimate, const char *name);

// Inlining may give each call memory of its own, so calls add up.
static size_t block_bytes(Estimate *estimate, Block block) {
    size_t bytes = 0;
    EACH (Statement, statement, all_statements(block)) {
        if (statement->variable)
            bytes += statement->variable->type->bytes;
        EACH (Expression, node, all_nodes(statement->target, statement->value)) {
            bytes += block_bytes(estimate, node->statements);
            if (node->callee && node->callee->kind == CALLEE_AUTHOR)
                bytes += function_bytes(estimate, node->text);
        }
    }
    return bytes;
}

static void measure_function(void *context) {
    Estimate *estimate = context;
    Definition definition = parse_definition(&estimate->program, estimate->function);
    estimate->bytes = block_bytes(estimate, definition.body);
    for (size_t i = 0; i < definition.parameters.count; i++)
        estimate->bytes += definition.parameters.items[i]->type->bytes;
}

static size_t function_bytes(Estimate *estimate, const char *name) {
    const Symbol *symbol = find_symbol(estimate->program.globals, name);
    if (!symbol || !symbol->callee || !symbol->callee->definition.count)
        return 0;
    size_t *known = &estimate->known_bytes[symbol - estimate->program.globals.items];
    if (!*known) {
        Estimate inner = *estimate;
        inner.function = symbol->callee;
        *known = 1;
        if (attempt(measure_function, &inner))
            *known += inner.bytes;
    }
    return *known - 1;
}

static void measure_derivative(void *context) {
    Estimate *estimate = context;
    estimate->bytes += block_bytes(estimate, derive_hook(&estimate->program, estimate->hook).body);
}

static void measure_all(void *context) {
    Estimate *estimate = context;
    estimate->program = parse_program(estimate->model);
    parse_library(&estimate->program);
    estimate->known_bytes = allocate(estimate->program.globals.count, sizeof(size_t));
    estimate->bytes = function_bytes(estimate, "predict");
    for (const Hook *hook = hooks; hook < hooks + LENGTH(hooks); hook++) {
        estimate->hook = hook;
        estimate->bytes += function_bytes(estimate, hook->name);
        if (estimate->with_gradients && needs_deriving(estimate->model, hook))
            attempt(measure_derivative, estimate);
        else if (estimate->with_gradients)
            estimate->bytes += function_bytes(estimate, joined(hook->name, "_grad"));
    }
}

size_t gradient_private_bytes(const Model *model, bool with_gradients) {
    Estimate estimate = {model, .with_gradients = with_gradients};
    Error ignored;
    return workspace_run(measure_all, &estimate, &ignored) ? estimate.bytes : 0;
}
