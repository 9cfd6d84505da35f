#include "lang/preprocess.h"

#include "base/log.h"
#include "base/numbers.h"
#include "base/source.h"
#include "lang/constants.h"
#include "lang/library.h"
#include "lang/parser.h"

// An #if with its branches.
typedef struct {
    Origin origin;
    bool active, taken, after_else;
    bool guessed; // this or an enclosing condition read a size that may yet change
    size_t first_absent;
} Conditional;

typedef struct {
    Unit *unit;
    Preprocessed *out;
    SourceFile *file;
    int include_depth;
    Conditional conditionals[MAX_NESTING + 1]; // the first stands for the whole model
    int depth, depth_at_include;
    StringList absent; // names that the open conditions found undefined
} Preprocessor;

static void run_file(Preprocessor *self, SourceFile *file);

static Conditional *innermost(Preprocessor *self) {
    return &self->conditionals[self->depth];
}

static void note_guess(Preprocessor *self) {
    if (!self->unit->is_final)
        self->out->guessed = innermost(self)->guessed = true;
}

static const Token *name_after(const Token *before, const Token *name) {
    if (!name || name->kind != TOKEN_NAME)
        give_up(before->origin, "'%s' needs a name after it", before->text);
    return name;
}

static bool is_defined(Preprocessor *self, const char *name) {
    const Unit *unit = self->unit;
    if (unit_macro(unit, name) || library_has_macro(unit, name) || !strcmp(name, "SIMRUN_SHARED"))
        return true;
    TRY(unit_allows_size(unit, name));
    note_name(&self->out->mentioned, name);
    if (unit->host->gives_size(unit->context, name, &(size_t){0}))
        return true;
    note_guess(self);
    if (self->absent.count < MAX_SIZES)
        PUSH(&self->absent, name);
    return false;
}

// Replaces `defined NAME` and `defined(NAME)` with 0 or 1.
static TokenRange replace_defined(Preprocessor *self, TokenRange line) {
    TokenList replaced = {0};
    for (size_t i = 0; i < line.count; i++) {
        Token token = line.items[i];
        if (token_is(&token, "defined")) {
            bool bracketed = token_is(token_at(line, i + 1), "(");
            i += 1 + bracketed;
            bool defined = is_defined(self, name_after(&token, token_at(line, i))->text);
            if (bracketed && !token_is(token_at(line, ++i), ")"))
                give_up(token.origin, "'defined(' lacks its ')'");
            token = (Token){TOKEN_NUMBER, defined ? "1" : "0", .origin = token.origin};
        }
        PUSH(&replaced, token);
    }
    return tokens_all(&replaced);
}

static Number evaluate_expanded(Evaluation *evaluation, TokenRange tokens, Origin origin) {
    Preprocessor *self = evaluation->context;
    TokenRange expanded = macros_expand(&self->out->macros, tokens);
    Parser parser = {self->unit, expanded, .dialect = DIALECT_CONDITION};
    Number value;
    if (!expanded.count)
        give_up(origin, "the condition is empty");
    note_mentions(self->unit, expanded);
    REQUIRE(evaluate(evaluation, parse_formula(&parser), &value));
    return value;
}

static Number read_size(Evaluation *evaluation, Name name) {
    Preprocessor *self = evaluation->context;
    const Unit *unit = self->unit;
    PUSH(&self->out->tested_sizes, name);
    // Until the data is read 1 stands in, which keeps `#if K > 0` fields and divides safely.
    size_t size = 1;
    if (!unit->host->gives_size(unit->context, name.text, &size)) {
        note_guess(self);
        const Macro *fallback = table_find(&self->out->defaults, name.text);
        if (fallback)
            return evaluate_expanded(evaluation, fallback->body, name.origin);
        REQUIRE(!unit->is_final || unit->host->may_be_unset(unit->context, name, evaluation->err));
    }
    return whole_number(&long_type, (int64_t)size);
}

static bool read_name(Evaluation *evaluation, const Expression *leaf, Number *value) {
    const Unit *unit = ((Preprocessor *)evaluation->context)->unit;
    if (!leaf->variable)
        give_up(leaf->origin, "#if works on whole numbers only");
    const char *name = leaf->variable->name;
    if (library_has_macro(unit, name))
        give_up(leaf->origin, "#if cannot read %s, which only the device knows; use a plain if",
                name);
    *value = unit_allows_size(unit, name) ? read_size(evaluation, (Name){name, leaf->origin})
                                          : whole_number(&long_type, strcmp(name, "true") == 0);
    return true;
}

static bool holds_now(Preprocessor *self, const Token *directive, TokenRange line) {
    if (word_among(directive->text, "ifdef ifndef"))
        return is_defined(self, name_after(directive, token_at(line, 0))->text) ==
               token_is(directive, "ifdef");
    Evaluation evaluation = {read_name, self, .err = workspace_error()};
    Number value = evaluate_expanded(&evaluation, replace_defined(self, line), directive->origin);
    if (value.type->kind != TYPE_INTEGER)
        give_up(directive->origin, "#if works on whole numbers only");
    return value.whole != 0;
}

static void skip(Preprocessor *self, TokenRange tokens) {
    note_mentions(self->unit, tokens);
    macros_charge(&self->out->macros, tokens);
}

static void check_open(Preprocessor *self, const Token *directive) {
    if (self->depth == self->depth_at_include)
        give_up(directive->origin, "#%s has no #if before it", directive->text);
}

static void run_branch(Preprocessor *self, const Token *directive, TokenRange line) {
    check_open(self, directive);
    Conditional *conditional = innermost(self);
    if (conditional->after_else)
        give_up(directive->origin, "#%s cannot follow #else", directive->text);
    conditional->after_else = token_is(directive, "else");
    if (conditional->after_else && token_is(token_at(line, 0), "if"))
        give_up(directive->origin, "write #elif, not #else if");
    conditional->active = !conditional->taken;
    if (conditional->taken || conditional->after_else)
        skip(self, line);
    else
        conditional->taken = conditional->active = holds_now(self, directive, line);
}

static void run_if(Preprocessor *self, const Token *directive, TokenRange line) {
    if (self->depth == MAX_NESTING)
        give_up(directive->origin, "#if nests past the limit of %d levels", MAX_NESTING);
    Conditional outer = self->conditionals[self->depth++];
    *innermost(self) = (Conditional){directive->origin, .taken = !outer.active,
                                     .guessed = outer.guessed, .first_absent = self->absent.count};
    run_branch(self, directive, line);
}

static void run_endif(Preprocessor *self, const Token *directive, TokenRange line) {
    (void)line;
    check_open(self, directive);
    self->absent.count = self->conditionals[self->depth--].first_absent;
}

static bool was_found_absent(const Preprocessor *self, const Token *name) {
    EACH_ITEM (const char, absent, self->absent)
        if (token_is(name, absent))
            return true;
    return false;
}

// A whole number under `#ifndef NAME` is a size's default. Any other value is a plain macro's.
static void run_define(Preprocessor *self, const Token *directive, TokenRange line) {
    check_not_reserved(self->unit, name_after(directive, token_at(line, 0)));
    Macro *macro = macro_define(&self->out->macros, line);
    if (macro->takes_arguments || !was_found_absent(self, macro->name))
        return;
    TokenRange value = macros_expand(&self->out->macros, macro->body);
    bool negative = token_is(token_at(value, token_is(token_at(value, 0), "(")), "-");
    macro->symbolic = !negative && is_size_expression(self->unit, value);
    if (macro->symbolic)
        bind_name(&self->out->defaults, macro->name->text, macro);
}

static void run_undef(Preprocessor *self, const Token *directive, TokenRange line) {
    check_not_reserved(self->unit, name_after(directive, token_at(line, 0)));
    bind_name(&self->out->macros.table, line.items[0].text, NULL);
}

static void run_include(Preprocessor *self, const Token *directive, TokenRange line) {
    if (line.count && line.items[0].kind == TOKEN_NAME)
        line = macros_expand(&self->out->macros, line);
    SourceFile *file = include_line(self->unit, line, directive->origin);
    if (!file || file->only_once)
        return;
    if (self->include_depth > MAX_INCLUDE_DEPTH)
        give_up(directive->origin,
                "includes nest past the limit of %d levels; if a file includes itself, start it "
                "with #pragma once",
                MAX_INCLUDE_DEPTH);
    run_file(self, file);
}

static void run_pragma(Preprocessor *self, const Token *directive, TokenRange line) {
    if (token_is(token_at(line, 0), "once")) {
        self->file->only_once = true;
        return;
    }
    if (token_is(token_at(line, 0), "unroll")) {
        TokenList words = {0};
        macros_expand_into(&self->out->macros, line, &words);
        for (size_t i = 0; i < words.count; i++)
            words.items[i].macro = NULL;
        line = tokens_all(&words);
    }
    const char *text = checked_text(tokens_text(workspace_arena(), line, workspace_error()));
    PUSH(&self->out->tokens,
         ((Token){TOKEN_PRAGMA, FORMAT("#pragma %s", text), .origin = directive->origin}));
}

static void run_message(Preprocessor *self, const Token *directive, TokenRange line) {
    const char *text = checked_text(tokens_text(workspace_arena(), line, workspace_error()));
    if (token_is(directive, "warning")) {
        if (self->unit->is_final)
            log_warning(directive->origin, "%s", text);
        return;
    }
    if (!innermost(self)->guessed)
        give_up(directive->origin, "#error %s", text);
    self->out->has_held_error = true;
    error_set(&self->out->held_error, STATUS_BAD_INPUT, directive->origin, "#error %s", text);
}

static const struct {
    const char *name;
    void (*run)(Preprocessor *self, const Token *directive, TokenRange line);
    bool runs_when_skipping;
} directives[] = {
    {"if", run_if, true},          {"ifdef", run_if, true},       {"ifndef", run_if, true},
    {"elif", run_branch, true},    {"else", run_branch, true},    {"endif", run_endif, true},
    {"define", run_define, false}, {"undef", run_undef, false},   {"include", run_include, false},
    {"pragma", run_pragma, false}, {"error", run_message, false}, {"warning", run_message, false},
};

// `line` is what follows the #, and is not empty.
static void run_directive(Preprocessor *self, TokenRange line) {
    bool active = innermost(self)->active;
    Nearest nearest = {.wanted = line.items[0].text};
    for (size_t i = 0; i < LENGTH(directives); i++) {
        if (token_is(line.items, directives[i].name) &&
            (active || directives[i].runs_when_skipping)) {
            directives[i].run(self, line.items, tokens_between(line, 1, line.count));
            return;
        }
    }
    for (size_t i = 0; active && i < LENGTH(directives); i++)
        nearest_offer(&nearest, directives[i].name);
    if (active)
        give_up(line.items[0].origin,
                "there is no directive #%s; did you mean #%s? A comment starts with //",
                nearest.wanted, nearest.name);
    skip(self, line);
}

static void run_lines(Preprocessor *self, TokenRange tokens) {
    for (size_t first = 0, end; first < tokens.count; first = end) {
        end = tokens_line_end(tokens, first);
        if (token_is(&tokens.items[first], "#")) {
            macros_charge(&self->out->macros, tokens_between(tokens, first, end));
            if (end > first + 1)
                run_directive(self, tokens_between(tokens, first + 1, end));
            continue;
        }
        while (end < tokens.count && !token_is(&tokens.items[end], "#"))
            end = tokens_line_end(tokens, end);
        TokenRange code = tokens_between(tokens, first, end);
        if (innermost(self)->active)
            macros_expand_into(&self->out->macros, code, &self->out->tokens);
        else
            skip(self, code);
    }
}

static void run_file(Preprocessor *self, SourceFile *file) {
    SourceFile *outer = self->file;
    int outer_depth = self->depth_at_include;
    self->file = file;
    self->depth_at_include = self->depth;
    self->include_depth++;
    run_lines(self, file->tokens);
    if (self->depth > self->depth_at_include)
        give_up(innermost(self)->origin, "this #if has no #endif");
    self->include_depth--;
    self->depth_at_include = outer_depth;
    self->file = outer;
}

void preprocess_file(Unit *unit, SourceFile *file) {
    run_file(&(Preprocessor){unit, &unit->preprocessed, .conditionals = {{.active = true}}}, file);
}

static void predefine(Macros *macros, const char *definition) {
    macro_define(macros, tokenize(definition, (Origin){.file = "simrun", .line = 1}));
}

// A header of nothing but macros, which take the model's functions as arguments.
static void offer_macros(Macros *macros, const char *header) {
    enum { NAME_START = 2 };
    TokenRange tokens = tokenize(embedded_text(header), (Origin){.file = header, .line = 1});
    for (size_t first = 0, end; first < tokens.count; first = end) {
        end = tokens_line_end(tokens, first);
        macro_define(macros, tokens_between(tokens, first + NAME_START, end))->is_offered = true;
    }
}

// Of the library's variants, which all mean the same, those for a GPU are the plainest.
void preprocess_start(Unit *unit) {
    Macros *macros = &unit->preprocessed.macros;
    unit->preprocessed = (Preprocessed){.macros.unit = unit};
    EACH_ITEM (SourceFile, file, unit->files)
        file->only_once = false;
    predefine(macros, unit->real == SCALAR_DOUBLE ? "SIMRUN_DOUBLE 1" : "SIMRUN_DOUBLE 0");
    predefine(macros, "__OPENCL_VERSION__ 120");
    predefine(macros, "__OPENCL_C_VERSION__ 120");
    if (unit->library) {
        offer_macros(macros, "simrun/ode.h");
    } else {
        predefine(macros, "SIMRUN_HOST 1");
        predefine(macros, "SIMRUN_GPU 1");
    }
}
