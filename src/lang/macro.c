#include "lang/macro.h"

#include <string.h>

#include "base/text.h"
#include "lang/limits.h"
#include "lang/unit.h"

// A long token is charged as several, which bounds the bytes as well.
enum { BYTES_PER_CHARGE = 32 };

typedef struct {
    TokenRange written;
    TokenList expanded;
    bool is_expanded;
} Argument;

// One use of a macro.
typedef struct {
    Macro *macro;
    Token name;
    Argument *arguments;
} Use;

bool macros_charge(Macros *macros, TokenRange tokens) {
    for (size_t i = 0; i < tokens.count; i++) {
        size_t length = strlen(tokens.items[i].text);
        if (length > MAX_TOKEN_LENGTH)
            return refuse(macros->err, tokens.items[i].origin,
                          "a name, number or string is past the limit of %d characters",
                          MAX_TOKEN_LENGTH);
        macros->tokens_handled += 1 + length / BYTES_PER_CHARGE;
        if (macros->tokens_handled > MAX_TOKENS)
            return refuse(macros->err, tokens.items[i].origin,
                          "with its includes and macros, the model is past the limit of %d tokens",
                          MAX_TOKENS);
    }
    return true;
}

bool is_size_expression(const Unit *unit, TokenRange tokens) {
    for (size_t i = 0; i < tokens.count; i++) {
        const Token *token = &tokens.items[i];
        TRY(token_is_whole_number(token) ||
            word_among(token->text, "( ) + - * / % << >> < > <= >= == != ? :") ||
            unit_allows_size(unit, token->text));
    }
    return tokens.count > 0;
}

// parameters = "(" (NAME ("," NAME)* ("," "...")? | "...")? ")"
static bool read_parameters(Macros *macros, Macro *macro) {
    TokenRange line = macro->body;
    size_t next = 1;
    bool more = !token_is(token_at(line, next), ")");
    while (more && next < line.count && macro->parameters.count < MAX_MACRO_PARAMETERS) {
        const Token *name = &line.items[next];
        macro->variadic = token_is(name, "...");
        if (name->kind != TOKEN_NAME && !macro->variadic)
            break;
        TRY(LIST_PUSH(macros->arena, &macro->parameters,
                      macro->variadic ? "__VA_ARGS__" : name->text, macros->err));
        more = !macro->variadic && token_is(token_at(line, next + 1), ",");
        next += 1 + more;
    }
    if (more || !token_is(token_at(line, next), ")"))
        return refuse(macros->err, macro->name->origin,
                      "the parameters of %s must be at most %d names, as in %s(a, b); for a value "
                      "in brackets, put a space before the '('",
                      macro->name->text, MAX_MACRO_PARAMETERS, macro->name->text);
    macro->body = tokens_between(line, next + 1, line.count);
    return true;
}

// The parameter's position, or the count of parameters.
static size_t parameter_index(const Macro *macro, const Token *token) {
    size_t i = 0;
    while (i < macro->parameters.count && !token_is(token, macro->parameters.items[i]))
        i++;
    return i;
}

static bool check_operators(const Macro *macro, Error *err) {
    TokenRange body = macro->body;
    for (size_t i = 0; i < body.count; i++) {
        if (token_is(&body.items[i], "##") && (i == 0 || i + 1 == body.count))
            return refuse(err, body.items[i].origin, "## needs something on each side");
        if (token_is(&body.items[i], "#") &&
            parameter_index(macro, token_at(body, i + 1)) == macro->parameters.count)
            return refuse(err, body.items[i].origin, "# must come before a macro's parameter");
    }
    return true;
}

static bool same_definition(const Macro *a, const Macro *b) {
    TRY(a->takes_arguments == b->takes_arguments && a->parameters.count == b->parameters.count);
    for (size_t i = 0; i < a->parameters.count; i++)
        TRY(strcmp(a->parameters.items[i], b->parameters.items[i]) == 0);
    return tokens_equal(a->body, b->body);
}

static bool define(Macros *macros, TokenRange line, Macro *macro) {
    const Token *name = macro->name = line.items;
    macro->body = tokens_between(line, 1, line.count);
    macro->takes_arguments = token_is(token_at(line, 1), "(") && !line.items[1].after_space;
    if (macro->takes_arguments)
        TRY(read_parameters(macros, macro));
    TRY(check_operators(macro, macros->err));
    const Macro *earlier = table_find(&macros->table, name->text);
    if (earlier && !earlier->is_offered && !same_definition(earlier, macro))
        return refuse(macros->err, name->origin, "%s is already defined differently, at %s:%d",
                      name->text, earlier->name->origin.file, earlier->name->origin.line);
    return table_set(macros->arena, &macros->table, name->text, macro, macros->err);
}

Macro *macro_define(Macros *macros, TokenRange line) {
    Macro *macro;
    return NEW(macros->arena, macro, 1, macros->err) && define(macros, line, macro) ? macro : NULL;
}

static bool append(Macros *macros, TokenRange tokens, TokenList *output) {
    TRY(macros_charge(macros, tokens));
    for (size_t i = 0; i < tokens.count; i++)
        TRY(LIST_PUSH(macros->arena, output, tokens.items[i], macros->err));
    return true;
}

// Only round brackets hide a comma from the preprocessor.
static size_t argument_end(TokenRange input, size_t start, bool takes_commas) {
    size_t end = start;
    for (int depth = 0; end < input.count; end++) {
        const Token *token = &input.items[end];
        depth += token_is(token, "(") - token_is(token, ")");
        if (depth < 0 || (depth == 0 && !takes_commas && token_is(token, ",")))
            break;
    }
    return end;
}

// Moves `next` from the opening bracket to after the closing one.
static bool read_arguments(Macros *macros, Use *use, TokenRange input, size_t *next) {
    const Macro *macro = use->macro;
    size_t wanted = macro->parameters.count, count = 0, open = *next, end = open;
    macros->tokens_handled += wanted;
    TRY(NEW(macros->arena, use->arguments, wanted, macros->err));
    for (; !token_is(&input.items[end], ")"); count++) {
        size_t start = end + 1;
        end = argument_end(input, start, macro->variadic && count + 1 >= wanted);
        if (end == input.count)
            return refuse(macros->err, use->name.origin, "the arguments of %s lack their ')'",
                          use->name.text);
        if (count < wanted)
            use->arguments[count].written = tokens_between(input, start, end);
    }
    *next = end + 1;
    if (count == wanted || (macro->variadic && count + 1 == wanted) || (!wanted && end == open + 1))
        return macros_charge(macros, tokens_between(input, open, end));
    return refuse(macros->err, use->name.origin, "the macro %s takes %zu argument%s, not %zu",
                  use->name.text, wanted, wanted == 1 ? "" : "s", count);
}

static bool stringify(Macros *macros, TokenRange tokens, Token *string) {
    Text text = {.arena = macros->arena};
    TRY(macros_charge(macros, tokens));
    text_append(&text, "\"", 1);
    for (size_t i = 0; i < tokens.count; i++) {
        text_append(&text, " ", i && tokens.items[i].after_space);
        for (const char *letter = tokens.items[i].text; *letter; letter++) {
            text_append(&text, "\\", *letter == '"' || *letter == '\\');
            text_append(&text, letter, 1);
        }
    }
    text_append(&text, "\"", 1);
    string->kind = TOKEN_STRING;
    return (string->text = text_finish(&text, macros->err)) != NULL;
}

static bool paste(Macros *macros, Token *left, const Token *right) {
    const char *text = arena_printf(macros->arena, macros->err, "%s%s", left->text, right->text);
    TokenList joined;
    TRY(text && tokenize(macros->arena, text, left->origin, &joined, macros->err));
    if (joined.count != 1)
        return refuse(macros->err, left->origin, "## cannot join '%s' and '%s' into one token",
                      left->text, right->text);
    joined.items[0].after_space = left->after_space;
    *left = joined.items[0];
    return macros_charge(macros, tokens_all(&joined));
}

// What the body's token at `index` stands for; `own` holds it if it is no argument.
static bool read_piece(Macros *macros, const Use *use, size_t *index, bool pasted, Token *own,
                       TokenRange *piece) {
    const Macro *macro = use->macro;
    *own = macro->body.items[(*index)++];
    own->origin = use->name.origin;
    *piece = (TokenRange){own, 1};
    bool quotes = token_is(own, "#");
    size_t parameter = parameter_index(macro, quotes ? &macro->body.items[(*index)++] : own);
    if (!use->arguments || parameter == macro->parameters.count)
        return true;
    Argument *argument = &use->arguments[parameter];
    if (quotes)
        return stringify(macros, argument->written, own);
    *piece = argument->written;
    if (pasted || token_is(token_at(macro->body, *index), "##"))
        return true;
    if (!argument->is_expanded)
        TRY(macros_expand(macros, argument->written, &argument->expanded));
    argument->is_expanded = true;
    *piece = tokens_all(&argument->expanded);
    return true;
}

// The macro's body with its arguments in place and # and ## applied.
static bool substitute(Macros *macros, const Use *use, TokenList *output) {
    TokenRange body = use->macro->body, piece;
    size_t operand_start = 0;             // of the left side of a ##, which may be empty
    macros->tokens_handled += body.count; // parameters that come out empty cost time too
    for (size_t i = 0; i < body.count;) {
        bool pasted = token_is(&body.items[i], "##");
        Token own;
        i += pasted;
        // In `, ## __VA_ARGS__` nothing is joined; the comma goes if the arguments are empty.
        if (pasted && use->arguments && use->macro->variadic && token_is(&body.items[i - 2], ",") &&
            token_is(&body.items[i], "__VA_ARGS__")) {
            output->count -= !use->arguments[use->macro->parameters.count - 1].written.count;
            pasted = false;
        }
        TRY(read_piece(macros, use, &i, pasted, &own, &piece));
        if (!pasted)
            operand_start = output->count;
        if (pasted && output->count > operand_start && piece.count) {
            TRY(paste(macros, &output->items[output->count - 1], piece.items));
            piece = tokens_between(piece, 1, piece.count);
        }
        TRY(append(macros, piece, output));
        if (!pasted && output->count > operand_start)
            output->items[operand_start].after_space = own.after_space;
    }
    return true;
}

// Lets `real x[K]` name its axis after `#define K 3`. An alias leaves that to what it stands for.
static void note_macro(Macros *macros, const Macro *macro, TokenList *output, size_t first) {
    TokenRange made = tokens_between(tokens_all(output), first, output->count);
    bool is_alias = macro->body.count == 1 && macro->body.items[0].kind == TOKEN_NAME;
    if (macro->takes_arguments || is_alias || made.count > MAX_NESTING ||
        !unit_allows_size(macros->unit, macro->name->text) ||
        !is_size_expression(macros->unit, made))
        return;
    for (size_t i = first; i < output->count; i++)
        output->items[i].macro = macro->name->text;
}

static bool expand_use(Macros *macros, const Use *use, TokenList *output) {
    if (++macros->depth > MAX_NESTING)
        return refuse(macros->err, use->name.origin, "macros nest past the limit of %d levels",
                      MAX_NESTING);
    TokenList body = {0};
    size_t first = output->count;
    TRY(substitute(macros, use, &body));
    use->macro->expanding = true;
    TRY(macros_expand(macros, tokens_all(&body), output));
    use->macro->expanding = false;
    macros->depth--;
    if (output->count > first)
        output->items[first].after_space = use->name.after_space;
    note_macro(macros, use->macro, output, first);
    return true;
}

// The macro to expand at `token`, which `following` follows, or NULL.
static Macro *macro_at(const Macros *macros, Token *token, const Token *following) {
    Macro *macro = token->kind == TOKEN_NAME ? table_find(&macros->table, token->text) : NULL;
    token->never_expands |= macro && macro->expanding;
    if (!macro || macro->symbolic || token->never_expands)
        return NULL;
    return !macro->takes_arguments || token_is(following, "(") ? macro : NULL;
}

// Whether a name that follows this token is being declared.
static bool starts_declaration(const Token *token) {
    return token->kind == TOKEN_NAME && !word_among(token->text, "else do return");
}

bool macros_expand(Macros *macros, TokenRange input, TokenList *output) {
    for (size_t next = 0; next < input.count;) {
        size_t first = output->count;
        TRY(append(macros, (TokenRange){&input.items[next++], 1}, output));
        // An expansion may end in the name of a macro whose arguments come next in the input.
        while (output->count > first) {
            Token *last = &output->items[output->count - 1];
            Use use = {.macro = macro_at(macros, last, token_at(input, next)), .name = *last};
            if (!use.macro)
                break;
            if (use.macro->is_offered && output->count > 1 && starts_declaration(last - 1)) {
                TRY(table_set(macros->arena, &macros->table, last->text, NULL, macros->err));
                break;
            }
            first = --output->count;
            if (use.macro->takes_arguments)
                TRY(read_arguments(macros, &use, input, &next));
            TRY(expand_use(macros, &use, output));
        }
    }
    return true;
}
