// Writes a model for the device's compiler: its tokens, not its text, so no macro of its own leaks.
#include <ctype.h>
#include <string.h>

#include "base/numbers.h"
#include "model/guards.h"
#include "model/reading.h"

static char last_character(const Source *source) {
    return *(source->text.length ? &source->text.chars[source->text.length - 1] : "\n");
}

static void end_line(Source *source) {
    if (last_character(source) != '\n')
        source_printf(source, "\n");
}

static bool is_word_character(char c) {
    return isalnum((unsigned char)c) || strchr("_'\"", c);
}

// Whether the two characters could run together into another token, as in `- -x`.
static bool could_join(char last, char next) {
    if (strchr("\n ()[]{},;", last) || strchr("()[]{},;", next))
        return false;
    if (next == '.' || last == '.')
        return isdigit((unsigned char)last) || isdigit((unsigned char)next) || last == next;
    return is_word_character(last) == is_word_character(next);
}

static void write_token(const Token *token, Source *source) {
    if (token->kind == TOKEN_PRAGMA) {
        end_line(source);
        source_printf(source, "%s\n", token->text);
        return;
    }
    char last = last_character(source);
    bool spaced =
        (token->after_space && !isspace((unsigned char)last)) || could_join(last, token->text[0]);
    source_printf(source, "%s%s%s", spaced ? " " : "", token->prefix ? token->prefix : "",
                  token->text);
    // 0xe+1 would read as one number.
    if (token->kind == TOKEN_NUMBER && strchr("eE", last_character(source)))
        source_printf(source, " ");
}

// Each line of the output comes from one line of the author's.
static void move_to(Origin origin, Source *source) {
    if (origin.line != source->origin.line || origin.file != source->origin.file)
        end_line(source);
    source->origin = origin;
}

void model_write_tokens(const Model *model, TokenRange tokens, Source *source) {
    (void)model;
    if (tokens.count)
        source->origin = tokens.items[0].origin;
    for (size_t i = 0; i < tokens.count; i++) {
        move_to(tokens.items[i].origin, source);
        write_token(&tokens.items[i], source);
    }
}

bool model_prints(const Model *model) {
    bool found = model->is_guarded;
    for (size_t i = 0; i < model->tokens.count && !found; i++)
        found = token_is(&model->tokens.items[i], "printf");
    return found;
}

static void write_insertion(const Insertion *insertion, bool inlines_all, Source *source) {
    const char *text = insertion->text;
    if (insertion->function)
        text = insertion->function->out_of_line && !inlines_all ? "static" : "SIMRUN_INLINE";
    // On a line of its own, it stays out of the line that a compiler's message quotes.
    end_line(source);
    source_printf(source, "%s\n", text);
}

// Turns `x[i]` into `x[simrun_guard((i), SIMRUN_LENGTH(x), ...)]`: before the `]` at `close`.
static void close_guard(const Model *model, size_t close, Source *source) {
    size_t site = guard_opening(model, close);
    Guard guard = guard_at(model, site);
    if (!guard.array.count)
        return;
    if (guard_is_of_empty_axis(model, guard)) {
        source_printf(source, "), %d, 0, %zu)", GUARD_EMPTY, site);
        return;
    }
    source_printf(source, "), SIMRUN_LENGTH((");
    for (size_t i = 0; i < guard.array.count; i++)
        write_token(&guard.array.items[i], source);
    source_printf(source, ")), %d, %zu)", guard.is_address, site);
}

static void write_guarded_token(const Model *model, size_t at, Source *source) {
    const Token *token = &model->tokens.items[at];
    if (token_is(token, "]"))
        close_guard(model, at, source);
    write_token(token, source);
    if (guard_at(model, at).array.count)
        source_printf(source, "simrun_guard((");
}

// Some drivers refuse an array of length 0, so it gets room for one element, as in fields.c. This
// gives the ] of such a length, or of one that only the compiler can work out; otherwise 0.
static size_t end_of_doubtful_length(const Model *model, size_t open) {
    TokenRange all = tokens_all(&model->tokens);
    if (!all.items[open].opens_length)
        return 0;
    size_t close = tokens_closing(all, open);
    TokenRange length = tokens_between(all, open + 1, close);
    Error ignored;
    double value;
    bool is_plain = !length.count || word_among(length.items[0].text, "const restrict static") ||
                    (model_evaluate(model, length, NULL, &value, &ignored) && value != 0);
    return is_plain ? 0 : close;
}

static void write_code(const Model *model, Source *source) {
    const Syntax *syntax = &model->reading->syntax;
    size_t inserted = 0, length_end = 0;
    bool inlines_all = model_prints(model);
    for (size_t i = 0; i < model->tokens.count; i++) {
        move_to(model->tokens.items[i].origin, source);
        while (inserted < syntax->insertions.count && syntax->insertions.items[inserted].index == i)
            write_insertion(&syntax->insertions.items[inserted++], inlines_all, source);
        if (length_end && i == length_end)
            source_printf(source, ") ?: 1");
        if (model->is_guarded)
            write_guarded_token(model, i, source);
        else
            write_token(&model->tokens.items[i], source);
        if (i >= length_end && (length_end = end_of_doubtful_length(model, i)))
            source_printf(source, "(");
    }
    end_line(source);
}

// As in dense_layer(&x, ...).
static bool passes_an_address(const Model *model) {
    const Token *tokens = model->tokens.items;
    for (size_t i = 1; i + 2 < model->tokens.count; i++)
        if (token_is(&tokens[i], "&") && word_among(tokens[i - 1].text, "( , )") &&
            word_among(tokens[i + 2].text, ", )"))
            return true;
    return false;
}

// A missing return, an unset variable or a pointer to another type gives arbitrary numbers, and
// compilers only warn of it. A lost const does no harm.
static void write_strict_code(const Model *model, Source *source) {
    source_printf(source, "#pragma clang diagnostic push\n"
                          "#pragma clang diagnostic error \"-Wreturn-type\"\n"
                          "#pragma clang diagnostic error \"-Wincompatible-pointer-types\"\n"
                          "#pragma clang diagnostic ignored "
                          "\"-Wincompatible-pointer-types-discards-qualifiers\"\n");
    // The compiler does not see that the library's macros set a variable through its address.
    if (!passes_an_address(model))
        source_printf(source, "#pragma clang diagnostic error \"-Wuninitialized\"\n");
    write_code(model, source);
    source->origin = (Origin){0};
    source_printf(source, "#pragma clang diagnostic pop\n");
}

// The offset of the last number depends on every length and stride.
static void write_field_check(const Layout *layout, const Field *field, Source *source) {
    source->origin = field->origin;
    source_printf(source, "_Static_assert(__builtin_offsetof(%s, ", layout->name);
    const char *access = field->access;
    size_t offset = field->offset;
    for (int k = 0; k < field->rank; k++) {
        size_t last = max_size(field->axes[k].length, 1) - 1;
        source_printf(source, "%.*s[%zu]", (int)strcspn(access, "["), access, last);
        access = strchr(access, ']') + 1;
        offset += last * field->axes[k].stride;
    }
    source_printf(source, "%s) == %zuUL, \"simrun needs the plain C layout of %s\");\n", access,
                  offset, layout->name);
}

static void write_layout_checks(const Layout *layout, Source *source) {
    for (size_t i = 0; i < layout->fields.count; i++)
        write_field_check(layout, &layout->fields.items[i], source);
    source->origin = layout->origin;
    source_printf(
        source, "_Static_assert(sizeof(%s) == %zuUL, \"simrun needs the plain C layout of %s\");\n",
        layout->name, layout->bytes, layout->name);
}

void model_write(const Model *model, Source *source) {
    const Reading *reading = model->reading;
    for (size_t i = 0; i < reading->preprocessed.headers.count; i++)
        source_include(source, reading->preprocessed.headers.items[i]);
    if (model->is_guarded)
        source_include(source, "engine/guard.h");
    source->origin = (Origin){0};
    // A runtime's own headers may have left a macro of the same name.
    model_write_end(model, source);
    for (size_t i = 0; i < model->sizes.count; i++)
        source_printf(source, "#define %s SIMRUN_SIZE_%s\n", model->sizes.items[i].name,
                      model->sizes.items[i].name);
    for (const StructRule *rule = kind_rules(model->kind)->structs; rule->name; rule++)
        if (rule->may_be_empty && !table_find(&reading->syntax.symbols, rule->name))
            source_printf(source, "typedef struct { %s } %s;\n", EMPTY_STRUCT_FILLER, rule->name);
    if (model_prints(model)) // as for SIMRUN_OUT_OF_LINE
        source_printf(source, "#define noinline always_inline\n");
    write_strict_code(model, source);
    for (size_t i = 0; i < model->structs.count; i++)
        write_layout_checks(&model->structs.items[i], source);
    source->origin = (Origin){0};
}

void model_write_end(const Model *model, Source *source) {
    end_line(source);
    source->origin = (Origin){0};
    for (size_t i = 0; i < model->sizes.count; i++)
        source_printf(source, "#undef %s\n", model->sizes.items[i].name);
}

void model_write_options(const Model *model, Text *options) {
    if (model_prints(model))
        text_printf(options, " -DSIMRUN_PRINTS");
    for (size_t i = 0; i < model->sizes.count; i++)
        text_printf(options, " -DSIMRUN_SIZE_%s=%zu", model->sizes.items[i].name,
                    model->sizes.items[i].value);
}
