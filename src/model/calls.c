// The graph of calls among the model's functions.
#include "model/reading.h"

// Forcing a larger helper inline could multiply the code at every level of calls.
enum { MAX_INLINED_TOKENS = 20000 };

static bool refuse_call(const Symbol *caller, const Call *call, int depth, Error *err) {
    const char *name = call->callee->name->text;
    if (!call->callee->tokens)
        return refuse(err, call->origin, "'%s' is declared but never defined", name);
    if (depth == MAX_NESTING)
        return refuse(err, call->origin, "calls nest past the limit of %d levels", MAX_NESTING);
    refuse(err, call->origin, "'%s' calls itself", name);
    if (caller != call->callee)
        error_append(err, " through '%s'", caller->name->text);
    error_append(err, ", but OpenCL C has no recursion; use a loop");
    return false;
}

static bool visit(Symbol *function, int depth, Error *err) {
    if (function->visit == VISITED)
        return true;
    function->visit = VISITING;
    for (size_t i = 0; i < function->calls.count; i++) {
        const Call *call = &function->calls.items[i];
        Symbol *callee = call->callee;
        if (callee == function && function->overloaded)
            continue;
        if (!callee->tokens || callee->visit == VISITING || depth == MAX_NESTING)
            return refuse_call(function, call, depth, err);
        TRY(visit(callee, depth + 1, err));
        function->tokens += callee->out_of_line ? 0 : callee->tokens;
    }
    bool is_hook = !function->prefix;
    function->out_of_line |= !is_hook && function->tokens > MAX_INLINED_TOKENS;
    function->visit = VISITED;
    return true;
}

bool check_calls(const Model *model, Error *err) {
    const Syntax *syntax = &model->reading->syntax;
    for (size_t i = 0; i < syntax->functions.count; i++)
        TRY(visit(syntax->functions.items[i], 0, err));
    return true;
}
