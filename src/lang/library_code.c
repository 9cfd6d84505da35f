// The library's macros, which only a device runs, as trees for running them on the host.
#include "base/text.h"
#include "lang/library.h"
#include "lang/parser.h"

typedef struct {
    Unit *library;
    const Expression *call;
    Expression *expansion;
} Request;

// A built-in function has no symbol, so it goes by its own name.
static const char *name_argument(Parser *parser, Expression *argument, size_t position) {
    const Function *function = argument->kind == EXPRESSION_FUNCTION ? argument->callee : NULL;
    if (function && function->kind == FUNCTION_BUILTIN)
        return function->name;
    Symbol symbol = {FORMAT("simrun_argument_%zu", position), .value = function ? NULL : argument,
                     .function = (Function *)function};
    return add_symbol(parser, symbol, false)->name;
}

static void expand(void *context) {
    Request *request = context;
    const Expression *call = request->call;
    Parser parser = {request->library, .function = (Function *)call->callee};
    Text text = {.arena = workspace_arena()};
    text_printf(&text, "%s(", call->callee->name);
    for (size_t i = 0; i < call->count; i++)
        text_printf(&text, "%s%s", i ? ", " : "", name_argument(&parser, call->operands[i], i));
    text_printf(&text, ")");
    TokenRange use = tokenize(checked_text(text_finish(&text, workspace_error())),
                              (Origin){.file = call->origin.file, .line = call->origin.line});
    parser.tokens = macros_expand(&request->library->preprocessed.macros, use);
    request->expansion = parse_assignment(&parser);
}

Expression *library_expand(const Unit *unit, const Expression *call) {
    Request request = {unit->library, call, NULL};
    if (!unit_macro(unit->library, call->callee->name))
        give_up(call->origin, "only the device has %s", call->callee->name);
    REQUIRE(unit_run(unit->library, true, expand, &request, workspace_error()));
    return request.expansion;
}
