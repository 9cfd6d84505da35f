#include "passes/calls.h"

#include "lang/limits.h"

// Forcing a larger helper inline could multiply the code at every level of calls.
enum { MAX_INLINED_TOKENS = 20000 };

typedef struct {
    enum { UNVISITED, VISITING, VISITED } state;
    size_t tokens; // in its body, with what is inlined into it
    int height;    // of the calls below it
} Visit;

static Visit *visit_of(const Function *function) {
    static const char pass;
    return notes_on(&pass, function, sizeof(Visit));
}

static void check_call(const Function *caller, const Expression *call) {
    const Function *callee = call->callee;
    if (!callee->written.count)
        give_up(call->origin, "'%s' is declared but never defined", callee->name);
    if (visit_of(callee)->state == VISITING)
        give_up(call->origin, "'%s' calls itself%s, but OpenCL C has no recursion; use a loop",
                callee->name, caller == callee ? "" : FORMAT(" through '%s'", caller->name));
}

static void visit(Function *function, int depth) {
    Visit *own = visit_of(function);
    if (own->state == VISITED)
        return;
    *own = (Visit){VISITING, .tokens = function->written.count};
    EACH (Expression, call, every_node(function->body)) {
        if (!call->callee || call->callee->kind != FUNCTION_AUTHOR)
            continue;
        check_call(function, call);
        const Visit *inner = visit_of(call->callee);
        if (depth + inner->height >= MAX_NESTING)
            give_up(call->origin, "calls nest past the limit of %d levels", MAX_NESTING);
        visit((Function *)call->callee, depth + 1);
        own->tokens += call->callee->is_out_of_line ? 0 : inner->tokens;
        own->height = inner->height < own->height ? own->height : inner->height + 1;
    }
    bool is_hook = function->device_name == function->name;
    function->is_out_of_line =
        function->attributes || (!is_hook && own->tokens > MAX_INLINED_TOKENS);
    own->state = VISITED;
}

static void visit_all(void *context) {
    const Tree *tree = context;
    EACH_ITEM (Function, function, tree->functions)
        visit(function, 0);
}

bool check_calls(const Unit *unit, Error *err) {
    return unit_run(unit, false, visit_all, (void *)&unit->parsed.tree, err);
}
