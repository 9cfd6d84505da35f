#include "model/prelude.h"

#include "model/reading.h"

// What the library declares or calls, as near as its tokens show.
static bool find_library_names(const Model *model, NameTable *names, Error *err) {
    const StringList *headers = &model->reading->preprocessed.headers;
    Source source = source_new(model->arena);
    for (size_t i = 0; i < headers->count; i++)
        source_include(&source, headers->items[i]);
    const char *text = source_finish(&source, err);
    TokenList tokens;
    TRY(text && tokenize(model->arena, text, (Origin){"library", 1}, &tokens, err));
    for (size_t i = 1; i + 1 < tokens.count; i++) {
        Token *token = &tokens.items[i];
        if (token->kind == TOKEN_NAME &&
            (token_is(token + 1, "(") || word_among(token[-1].text, "} define")))
            TRY(table_set(model->arena, names, token->text, token, err));
    }
    return true;
}

// A function's macro takes arguments, so that it leaves a member of the same name alone.
static void write_renaming(const Token *token, Text *text) {
    const char *name = token->text;
    if (token_is(token + 1, "("))
        text_printf(text, "#undef %s\n#define %s(...) %s%s(__VA_ARGS__)\n", name, name,
                    token->prefix, name);
    else
        text_printf(text, "#undef %s\n#define %s %s%s\n", name, name, token->prefix, name);
}

static bool write_names(const Model *model, Text *text, Error *err) {
    const TokenList *tokens = &model->reading->preprocessed.tokens; // with marks, and an end
    NameTable library = {0}, written = {0};
    TRY(find_library_names(model, &library, err));
    for (size_t i = 0; i + 1 < tokens->count; i++) {
        Token *token = &tokens->items[i];
        bool is_renamed =
            token_is_own(token) ? table_find(&library, token->text) != NULL : token->prefix != NULL;
        if ((!is_renamed && !is_mark(token->text)) || table_find(&written, token->text))
            continue;
        TRY(table_set(model->arena, &written, token->text, token, err));
        if (is_renamed)
            write_renaming(token, text);
        else
            text_printf(text, "#define %s%s\n", token->text,
                        mark_argument_count(token->text) ? "(...)" : "");
    }
    return true;
}

bool model_write_prelude(const Model *model, Text *text, Error *err) {
    const Reading *reading = model->reading;
    for (size_t i = 0; i < reading->preprocessed.headers.count; i++)
        text_printf(text, "#include <%s>\n", reading->preprocessed.headers.items[i]);
    if (!table_find(&reading->syntax.symbols, "ode_rk4")) // which the host expands for the device
        text_printf(text, "#include <simrun/ode.h>\n");
    for (size_t i = 0; i < model->sizes.count; i++) {
        const Size *size = &model->sizes.items[i];
        const SizeDefinition *own = table_find(&reading->definitions, size->name);
        if (!own || !own->fixed)
            text_printf(text, "#undef %s\n#define %s %zu\n", size->name, size->name, size->value);
    }
    for (const StructRule *rule = kind_rules(model->kind)->structs; rule->name; rule++)
        if (rule->may_be_empty && !table_find(&reading->syntax.symbols, rule->name))
            text_printf(text, "typedef struct { %s } %s;\n", EMPTY_STRUCT_FILLER, rule->name);
    return write_names(model, text, err);
}
