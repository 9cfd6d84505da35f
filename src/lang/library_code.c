// The library's code that only a device runs, as trees, for running it on the host.
#include "base/source.h"
#include "base/text.h"
#include "lang/library.h"
#include "lang/parser.h"
#include "lang/preprocess.h"

bool library_include(const Unit *unit, const char *header, Error *err) {
    return library_read(unit, header, embedded_text(header), err);
}

bool library_read(const Unit *unit, const char *name, const char *text, Error *err) {
    Unit *library = unit->library;
    SourceFile *file;
    TRY(NEW(library->arena, file, 1, err));
    *file = (SourceFile){name, .text = text};
    Origin start = {.file = name, .line = 1, .text = file->text};
    library->preprocessed.tokens = (TokenList){0};
    return tokenize(library->arena, file->text, start, &file->tokens, err) &&
           preprocess_file(library, file, err) &&
           read_declarations(library, tokens_all(&library->preprocessed.tokens), err);
}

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
    TokenList tokens;
    REQUIRE(tokenize(workspace_arena(), checked_text(text_finish(&text, workspace_error())),
                     (Origin){.file = call->origin.file, .line = call->origin.line}, &tokens,
                     workspace_error()));
    REQUIRE(
        preprocess_more(request->library, tokens_all(&tokens), &parser.tokens, workspace_error()));
    request->expansion = parse_assignment(&parser);
}

Expression *library_expand(const Unit *unit, const Expression *call) {
    Request request = {unit->library, call, NULL};
    if (!unit_macro(unit->library, call->callee->name))
        give_up(call->origin, "only the device has %s", call->callee->name);
    REQUIRE(unit_run(unit->library, true, expand, &request, workspace_error()));
    return request.expansion;
}
