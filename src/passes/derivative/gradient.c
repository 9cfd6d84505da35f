#include "passes/derivative/gradient.h"

#include "base/numbers.h"
#include "passes/compensate.h"
#include "passes/derivative/derivative.h"
#include "passes/output.h"
#include "passes/stack.h"

static const char *const hooks[] = {"derive", "log_prior", "log_likelihood"};

typedef struct {
    const Subject *subject;
    StringList bounds;
    Source *source;
    const char *hook; // the one in hand; NULL for a bound
    bool with_gradients;
    size_t bytes;
} Request;

// `last` is the parameter that only some derivatives have, or NULL.
static void write_derivative(const Request *request, const char *name, const Derivative *derivative,
                             Variable *last) {
    const Subject *subject = request->subject;
    request->source->origin = tree_function(subject->tree, name)->origin;
    source_printf(request->source,
                  "\nSIMRUN_INLINE %s %s_grad(shared const Params *p, global const Data *d, %s"
                  "shared Params *grad%s%s) {\n",
                  derivative->value ? "real" : "void", name, last == derivative->i ? "int i, " : "",
                  last == derivative->seed ? ", real seed" : "",
                  subject->is_for_reading ? "" : ", " FAULT_PARAMETER);
    Variable *parameters[] = {derivative->p, derivative->d, derivative->grad, last};
    write_lowered(subject, (VariableList){parameters, LENGTH(parameters) - !last, 0},
                  derivative->body, derivative->value, request->source);
}

static bool needs_deriving(const Subject *subject, const char *hook) {
    return tree_function(subject->tree, hook) &&
           !tree_function(subject->tree, FORMAT("%s_grad", hook));
}

static void write_all(void *context) {
    Request *request = context;
    const Subject *subject = request->subject;
    EACH_ITEM (const char, bound, request->bounds) {
        Derivative derivative = derive_bound(subject, bound);
        write_derivative(request, bound, &derivative, derivative.seed);
    }
    for (size_t i = 0; i < LENGTH(hooks); i++) {
        if (!needs_deriving(subject, request->hook = hooks[i]))
            continue;
        Derivative derivative = derive_hook(subject, hooks[i]);
        if (strcmp(hooks[i], "log_prior") == 0 && !subject->is_for_reading)
            compensate_sums(&derivative.body);
        bool has_index = tree_function(subject->tree, hooks[i])->parameters.count > 2;
        write_derivative(request, hooks[i], &derivative, has_index ? derivative.i : NULL);
    }
}

bool gradient_write(const Subject *subject, StringList bounds, Source *source, Error *err) {
    Request request = {subject, bounds, .source = source};
    Origin outer = source->origin;
    bool ok = unit_run(subject->unit, false, write_all, &request, err);
    source->origin = outer;
    if (ok || err->status != STATUS_BAD_INPUT)
        return ok;
    error_append(err, ". Change this");
    if (request.hook)
        error_append(err, ", write %s_grad by hand", request.hook);
    error_append(err, ", or set [mcmc] sampler = metropolis or ensemble, which need no gradient");
    return false;
}

static size_t hook_bytes(const Subject *subject, const char *name) {
    const Function *hook = tree_function(subject->tree, name);
    return hook ? inlined_bytes(hook) : 0;
}

static void measure_derivative(void *context) {
    Request *request = context;
    request->bytes +=
        inlined_bytes(MAKE(Function, .body = derive_hook(request->subject, request->hook).body));
}

static void measure_all(void *context) {
    Request *request = context;
    const Subject *subject = request->subject;
    request->bytes = hook_bytes(subject, "predict");
    for (size_t i = 0; i < LENGTH(hooks); i++) {
        request->bytes += hook_bytes(subject, request->hook = hooks[i]);
        if (request->with_gradients && needs_deriving(subject, hooks[i]))
            attempt(measure_derivative, request);
        else if (request->with_gradients)
            request->bytes += hook_bytes(subject, FORMAT("%s_grad", hooks[i]));
    }
}

size_t gradient_private_bytes(const Subject *subject, bool with_gradients) {
    Request request = {subject, .with_gradients = with_gradients};
    Error ignored;
    return unit_run(subject->unit, false, measure_all, &request, &ignored) ? request.bytes : 0;
}

const char *gradient_parts_obstacle(const Subject *subject) {
    static const char *const by_hand[] = {"derive_grad", "log_prior_grad", "log_likelihood_grad"};
    for (size_t i = 0; i < LENGTH(by_hand); i++)
        if (tree_function(subject->tree, by_hand[i]))
            return "a gradient that simrun derives, and the model has one of its own";
    return subject->unit->parsed.prints ? "a model without printf" : NULL;
}
