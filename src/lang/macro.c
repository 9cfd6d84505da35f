#include "lang/macro.h"

#include "base/text.h"
#include "lang/limits.h"
#include "lang/unit.h"

// A long token is charged as several, which bounds the bytes as well.
enum { BYTES_PER_CHARGE = 32 };

typedef struct {
    TokenRange written, expanded;
    bool is_expanded;
} Argument;

// One use of a macro.
typedef struct {
    Macro *macro;
    Token name;
    Argument *arguments;
} Use;

void macros_charge(Macros *macros, TokenRange tokens) {
    for (const Token *token = tokens.items; token != LIST_END(tokens); token++) {
        size_t length = strlen(token->text);
        if (length > MAX_TOKEN_LENGTH)
            give_up(token->origin, "a name, number or string is past the limit of %d characters",
                    MAX_TOKEN_LENGTH);
        macros->tokens_handled += 1 + length / BYTES_PER_CHARGE;
        if (macros->tokens_handled > MAX_TOKENS)
            give_up(token->origin,
                    "with its includes and macros, the model is past the limit of %d tokens",
                    MAX_TOKENS);
    }
}

bool is_size_expression(const Unit *unit, TokenRange tokens) {
    for (const Token *token = tokens.items; token != LIST_END(tokens); token++)
        TRY(token_is_whole_number(token) ||
            word_among(token->text, "( ) + - * / % << >> < > <= >= == != ? :") ||
            unit_allows_size(unit, token->text));
    return tokens.count > 0;
}

// parameters = "(" (NAME ("," NAME)* ("," "...")? | "...")? ")"
static void read_parameters(Macro *macro) {
    TokenRange line = macro->body;
    size_t next = 1;
    bool more = !token_is(token_at(line, next), ")");
    while (more && next < line.count && macro->parameters.count < MAX_MACRO_PARAMETERS) {
        const Token *name = &line.items[next];
        macro->variadic = token_is(name, "...");
        if (name->kind != TOKEN_NAME && !macro->variadic)
            break;
        PUSH(&macro->parameters, macro->variadic ? "__VA_ARGS__" : name->text);
        more = !macro->variadic && token_is(token_at(line, next + 1), ",");
        next += 1 + more;
    }
    if (more || !token_is(token_at(line, next), ")"))
        give_up(macro->name->origin,
                "the parameters of %s must be at most %d names, as in %s(a, b); for a value in "
                "brackets, put a space before the '('",
                macro->name->text, MAX_MACRO_PARAMETERS, macro->name->text);
    macro->body = tokens_between(line, next + 1, line.count);
}

// The parameter's position, or the count of parameters.
static size_t parameter_index(const Macro *macro, const Token *token) {
    size_t i = 0;
    while (i < macro->parameters.count && !token_is(token, macro->parameters.items[i]))
        i++;
    return i;
}

static void check_operators(const Macro *macro) {
    TokenRange body = macro->body;
    for (size_t i = 0; i < body.count; i++) {
        if (token_is(&body.items[i], "##") && (i == 0 || i + 1 == body.count))
            give_up(body.items[i].origin, "## needs something on each side");
        if (token_is(&body.items[i], "#") &&
            parameter_index(macro, token_at(body, i + 1)) == macro->parameters.count)
            give_up(body.items[i].origin, "# must come before a macro's parameter");
    }
}

Macro *macro_define(Macros *macros, TokenRange line) {
    const Token *name = line.items;
    Macro *macro = MAKE(Macro, name, line, .body = tokens_between(line, 1, line.count));
    macro->takes_arguments = token_is(token_at(line, 1), "(") && !line.items[1].after_space;
    if (macro->takes_arguments)
        read_parameters(macro);
    check_operators(macro);
    const Macro *earlier = table_find(&macros->table, name->text);
    if (earlier && !earlier->is_offered &&
        (earlier->takes_arguments != macro->takes_arguments || !tokens_equal(earlier->line, line)))
        give_up(name->origin, "%s is already defined differently, at %s:%d", name->text,
                earlier->name->origin.file, earlier->name->origin.line);
    bind_name(&macros->table, name->text, macro);
    return macro;
}

static void append(Macros *macros, TokenRange tokens, TokenList *output) {
    macros_charge(macros, tokens);
    for (size_t i = 0; i < tokens.count; i++)
        PUSH(output, tokens.items[i]);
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

// From the opening bracket. Returns the place after the closing one.
static size_t read_arguments(Macros *macros, Use *use, TokenRange input, size_t open) {
    const Macro *macro = use->macro;
    size_t wanted = macro->parameters.count, count = 0, end = open;
    macros->tokens_handled += wanted;
    use->arguments = allocate(wanted, sizeof(Argument));
    for (; !token_is(&input.items[end], ")"); count++) {
        size_t start = end + 1;
        end = argument_end(input, start, macro->variadic && count + 1 >= wanted);
        if (end == input.count)
            give_up(use->name.origin, "the arguments of %s lack their ')'", use->name.text);
        if (count < wanted)
            use->arguments[count].written = tokens_between(input, start, end);
    }
    if (count != wanted && !(macro->variadic && count + 1 == wanted) && (wanted || end > open + 1))
        give_up(use->name.origin, "the macro %s takes %zu argument%s, not %zu", use->name.text,
                wanted, wanted == 1 ? "" : "s", count);
    macros_charge(macros, tokens_between(input, open, end));
    return end + 1;
}

static void stringify(Macros *macros, TokenRange tokens, Token *string) {
    Text text = {.arena = workspace_arena()};
    macros_charge(macros, tokens);
    for (size_t i = 0; i < tokens.count; i++) {
        text_append(&text, " ", i && tokens.items[i].after_space);
        for (const char *letter = tokens.items[i].text; *letter; letter++) {
            text_append(&text, "\\", *letter == '"' || *letter == '\\');
            text_append(&text, letter, 1);
        }
    }
    string->kind = TOKEN_STRING;
    string->text = FORMAT("\"%s\"", checked_text(text_finish(&text, workspace_error())));
}

static void paste(Macros *macros, Token *left, const Token *right) {
    TokenRange joined = tokenize(FORMAT("%s%s", left->text, right->text), left->origin);
    if (joined.count != 1)
        give_up(left->origin, "## cannot join '%s' and '%s' into one token", left->text,
                right->text);
    *left = (Token){joined.items->kind, joined.items->text, left->origin,
                    .after_space = left->after_space};
    macros_charge(macros, joined);
}

// What the body's token at `index` stands for; `own` holds it if it is no argument.
static TokenRange read_piece(Macros *macros, const Use *use, size_t *index, bool pasted,
                             Token *own) {
    const Macro *macro = use->macro;
    *own = macro->body.items[(*index)++];
    own->origin = use->name.origin;
    bool quotes = token_is(own, "#");
    size_t parameter = parameter_index(macro, quotes ? &macro->body.items[(*index)++] : own);
    Argument *argument = parameter < macro->parameters.count ? &use->arguments[parameter] : NULL;
    if (argument && quotes)
        stringify(macros, argument->written, own);
    if (!argument || quotes)
        return (TokenRange){own, 1};
    if (pasted || token_is(token_at(macro->body, *index), "##"))
        return argument->written;
    if (!argument->is_expanded)
        *argument = (Argument){argument->written, macros_expand(macros, argument->written), true};
    return argument->expanded;
}

// The macro's body with its arguments in place and # and ## applied.
static TokenRange substitute(Macros *macros, const Use *use) {
    TokenRange body = use->macro->body;
    TokenList output = {0};
    size_t operand_start = 0;             // of the left side of a ##, which may be empty
    macros->tokens_handled += body.count; // parameters that come out empty cost time too
    for (size_t i = 0; i < body.count;) {
        bool pasted = token_is(&body.items[i], "##");
        Token own;
        i += pasted;
        // In `, ## __VA_ARGS__` nothing is joined; the comma goes if the arguments are empty.
        if (pasted && use->arguments && use->macro->variadic && token_is(&body.items[i - 2], ",") &&
            token_is(&body.items[i], "__VA_ARGS__")) {
            output.count -= !use->arguments[use->macro->parameters.count - 1].written.count;
            pasted = false;
        }
        TokenRange piece = read_piece(macros, use, &i, pasted, &own);
        if (!pasted)
            operand_start = output.count;
        if (pasted && output.count > operand_start && piece.count) {
            paste(macros, &output.items[output.count - 1], piece.items);
            piece = tokens_between(piece, 1, piece.count);
        }
        append(macros, piece, &output);
        if (!pasted && output.count > operand_start)
            output.items[operand_start].after_space = own.after_space;
    }
    return tokens_all(&output);
}

// Lets `real x[K]` name its axis after `#define K 3`. An alias leaves that to what it stands for.
static bool names_its_value(const Macros *macros, const Macro *macro, TokenRange value) {
    bool is_alias = macro->body.count == 1 && macro->body.items[0].kind == TOKEN_NAME;
    return !macro->takes_arguments && !is_alias && value.count <= MAX_NESTING &&
           unit_allows_size(macros->unit, macro->name->text) &&
           is_size_expression(macros->unit, value);
}

static void expand_use(Macros *macros, const Use *use, TokenList *output) {
    if (++macros->depth > MAX_NESTING)
        give_up(use->name.origin, "macros nest past the limit of %d levels", MAX_NESTING);
    size_t first = output->count;
    TokenRange body = substitute(macros, use);
    use->macro->expanding = true;
    macros_expand_into(macros, body, output);
    use->macro->expanding = false;
    macros->depth--;
    if (output->count > first)
        output->items[first].after_space = use->name.after_space;
    if (names_its_value(macros, use->macro,
                        tokens_between(tokens_all(output), first, output->count)))
        for (size_t i = first; i < output->count; i++)
            output->items[i].macro = use->macro->name->text;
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

void macros_expand_into(Macros *macros, TokenRange input, TokenList *output) {
    for (size_t next = 0; next < input.count;) {
        size_t first = output->count;
        append(macros, (TokenRange){&input.items[next++], 1}, output);
        // An expansion may end in the name of a macro whose arguments come next in the input.
        while (output->count > first) {
            Token *last = &output->items[output->count - 1];
            Use use = {.macro = macro_at(macros, last, token_at(input, next)), .name = *last};
            if (!use.macro)
                break;
            if (use.macro->is_offered && output->count > 1 && starts_declaration(last - 1)) {
                bind_name(&macros->table, last->text, NULL);
                break;
            }
            first = --output->count;
            if (use.macro->takes_arguments)
                next = read_arguments(macros, &use, input, next);
            expand_use(macros, &use, output);
        }
    }
}

TokenRange macros_expand(Macros *macros, TokenRange input) {
    TokenList output = {0};
    macros_expand_into(macros, input, &output);
    return tokens_all(&output);
}
