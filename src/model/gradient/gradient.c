#include "model/gradient/gradient.h"

#include "base/numbers.h"
#include "model/gradient/derivative.h"
#include "model/gradient/print.h"

static const Hook hooks[] = {
    {"derive", false, false, false},
    {"log_prior", true, false, false},
    {"log_likelihood", true, true, false},
};

typedef struct {
    const Model *model;
    const MovingBoundList *bounds;
    Source *source;
    const char *hook; // the one in hand; NULL for a bound
} Request;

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
