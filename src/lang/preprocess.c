#include "lang/preprocess.h"

#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "base/source.h"
#include "base/spelling.h"
#include "lang/constants.h"
#include "lang/includes.h"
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
    Error *err;
    SourceFile *file;
    int include_depth;
    Conditional conditionals[MAX_NESTING + 1]; // the first stands for the whole model
    int depth, depth_at_include;
    StringList absent; // names that the open conditions found undefined
} Preprocessor;

static bool run_file(Preprocessor *self, SourceFile *file);

static Conditional *innermost(Preprocessor *self) {
    return &self->conditionals[self->depth];
}

static void note_guess(Preprocessor *self) {
    if (!self->unit->is_final)
        self->out->guessed = innermost(self)->guessed = true;
}

static bool check_has_name(Preprocessor *self, const Token *before, const Token *name) {
    return (name && name->kind == TOKEN_NAME) ||
           refuse(self->err, before->origin, "'%s' needs a name after it", before->text);
}

static bool test_defined(Preprocessor *self, const char *name, bool *defined) {
    Arena *arena = self->unit->arena;
    *defined = table_find(&self->out->macros.table, name) || library_has_macro(self->unit, name) ||
               strcmp(name, "SIMRUN_SHARED") == 0;
    if (*defined || !unit_allows_size(self->unit, name))
        return true;
    TRY(table_add(arena, &self->out->mentioned, name, self->err));
    *defined = self->unit->host->gives_size(self->unit->context, name, &(size_t){0});
    if (*defined)
        return true;
    note_guess(self);
    return self->absent.count >= MAX_SIZES || LIST_PUSH(arena, &self->absent, name, self->err);
}

// Replaces `defined NAME` and `defined(NAME)` with 0 or 1.
static bool replace_defined(Preprocessor *self, TokenRange line, TokenList *replaced) {
    for (size_t i = 0; i < line.count; i++) {
        Token token = line.items[i];
        if (token_is(&token, "defined")) {
            bool bracketed = token_is(token_at(line, i + 1), "("), defined;
            i += 1 + bracketed;
            TRY(check_has_name(self, &token, token_at(line, i)));
            TRY(test_defined(self, line.items[i].text, &defined));
            if (bracketed && !token_is(token_at(line, ++i), ")"))
                return refuse(self->err, token.origin, "'defined(' lacks its ')'");
            token =
                (Token){.kind = TOKEN_NUMBER, .text = defined ? "1" : "0", .origin = token.origin};
        }
        TRY(LIST_PUSH(self->unit->arena, replaced, token, self->err));
    }
    return true;
}

static bool evaluate_expanded(Preprocessor *self, Evaluation *evaluation, TokenRange tokens,
                              Origin origin, Number *value) {
    TokenList expanded = {0};
    Expression *condition;
    TRY(macros_expand(&self->out->macros, tokens, &expanded));
    if (!expanded.count)
        return refuse(self->err, origin, "the condition is empty");
    for (size_t i = 0; i < expanded.count; i++)
        TRY(table_add(self->unit->arena, &self->out->mentioned, expanded.items[i].text, self->err));
    return read_formula(self->unit, tokens_all(&expanded), DIALECT_CONDITION, &condition,
                        self->err) &&
           evaluate(evaluation, condition, value);
}

static bool read_size(Preprocessor *self, Evaluation *evaluation, Name name, Number *value) {
    const Unit *unit = self->unit;
    TRY(LIST_PUSH(unit->arena, &self->out->tested_sizes, name, self->err));
    // Until the data is read 1 stands in, which keeps `#if K > 0` fields and divides safely.
    size_t size = 1;
    bool is_given = unit->host->gives_size(unit->context, name.text, &size);
    *value = whole_number(&long_type, (int64_t)size);
    if (is_given)
        return true;
    note_guess(self);
    const Macro *fallback = table_find(&self->out->defaults, name.text);
    if (fallback)
        return evaluate_expanded(self, evaluation, fallback->body, name.origin, value);
    return !unit->is_final || unit->host->may_be_unset(unit->context, name, self->err);
}

static bool read_name(Evaluation *evaluation, const Expression *leaf, Number *value) {
    Preprocessor *self = evaluation->context;
    if (!leaf->variable)
        return refuse(self->err, leaf->origin, "#if works on whole numbers only");
    const char *name = leaf->variable->name;
    *value = whole_number(&long_type, strcmp(name, "true") == 0);
    if (unit_allows_size(self->unit, name))
        return read_size(self, evaluation, (Name){name, leaf->origin}, value);
    return !library_has_macro(self->unit, name) ||
           refuse(self->err, leaf->origin,
                  "#if cannot read %s, which only the device knows; use a plain if", name);
}

static bool test_condition(Preprocessor *self, const Token *directive, TokenRange line,
                           bool *holds) {
    if (word_among(directive->text, "ifdef ifndef")) {
        TRY(check_has_name(self, directive, token_at(line, 0)));
        TRY(test_defined(self, line.items[0].text, holds));
        *holds ^= token_is(directive, "ifndef");
        return true;
    }
    Evaluation evaluation = {read_name, self, .err = self->err};
    TokenList replaced = {0};
    Number value;
    TRY(replace_defined(self, line, &replaced));
    TRY(evaluate_expanded(self, &evaluation, tokens_all(&replaced), directive->origin, &value));
    if (value.type->kind != TYPE_INTEGER)
        return refuse(self->err, directive->origin, "#if works on whole numbers only");
    *holds = value.whole != 0;
    return true;
}

static bool skip(Preprocessor *self, TokenRange tokens) {
    for (size_t i = 0; i < tokens.count; i++)
        if (tokens.items[i].kind == TOKEN_NAME)
            TRY(table_add(self->unit->arena, &self->out->mentioned, tokens.items[i].text,
                          self->err));
    return macros_charge(&self->out->macros, tokens);
}

static bool check_open(Preprocessor *self, const Token *directive) {
    return self->depth > self->depth_at_include ||
           refuse(self->err, directive->origin, "#%s has no #if before it", directive->text);
}

static bool run_branch(Preprocessor *self, const Token *directive, TokenRange line) {
    TRY(check_open(self, directive));
    Conditional *conditional = innermost(self);
    if (conditional->after_else)
        return refuse(self->err, directive->origin, "#%s cannot follow #else", directive->text);
    conditional->after_else = token_is(directive, "else");
    if (conditional->after_else && token_is(token_at(line, 0), "if"))
        return refuse(self->err, directive->origin, "write #elif, not #else if");
    conditional->active = !conditional->taken;
    if (conditional->taken || conditional->after_else)
        return skip(self, line);
    TRY(test_condition(self, directive, line, &conditional->active));
    conditional->taken = conditional->active;
    return true;
}

static bool run_if(Preprocessor *self, const Token *directive, TokenRange line) {
    if (self->depth == MAX_NESTING)
        return refuse(self->err, directive->origin, "#if nests past the limit of %d levels",
                      MAX_NESTING);
    Conditional outer = self->conditionals[self->depth++];
    *innermost(self) = (Conditional){.origin = directive->origin,
                                     .taken = !outer.active,
                                     .guessed = outer.guessed,
                                     .first_absent = self->absent.count};
    return run_branch(self, directive, line);
}

static bool run_endif(Preprocessor *self, const Token *directive, TokenRange line) {
    (void)line;
    TRY(check_open(self, directive));
    self->absent.count = self->conditionals[self->depth--].first_absent;
    return true;
}

static bool was_found_absent(const Preprocessor *self, const Token *name) {
    for (size_t i = 0; i < self->absent.count; i++)
        if (token_is(name, self->absent.items[i]))
            return true;
    return false;
}

// A whole number under `#ifndef NAME` is a size's default. Any other value is a plain macro's.
static bool note_default(Preprocessor *self, Macro *macro) {
    if (macro->takes_arguments || !was_found_absent(self, macro->name))
        return true;
    TokenList list = {0};
    TRY(macros_expand(&self->out->macros, macro->body, &list));
    TokenRange value = tokens_all(&list);
    bool negative = token_is(token_at(value, token_is(token_at(value, 0), "(")), "-");
    macro->symbolic = !negative && is_size_expression(self->unit, value);
    return !macro->symbolic ||
           table_set(self->unit->arena, &self->out->defaults, macro->name->text, macro, self->err);
}

static bool run_define(Preprocessor *self, const Token *directive, TokenRange line) {
    TRY(check_has_name(self, directive, token_at(line, 0)));
    TRY(check_not_reserved(self->unit, line.items, self->err));
    Macro *macro = macro_define(&self->out->macros, line);
    return macro && note_default(self, macro);
}

static bool run_undef(Preprocessor *self, const Token *directive, TokenRange line) {
    TRY(check_has_name(self, directive, token_at(line, 0)));
    TRY(check_not_reserved(self->unit, line.items, self->err));
    return table_set(self->unit->arena, &self->out->macros.table, line.items[0].text, NULL,
                     self->err);
}

static bool run_include(Preprocessor *self, const Token *directive, TokenRange line) {
    if (line.count && line.items[0].kind == TOKEN_NAME) {
        TokenList expanded = {0};
        TRY(macros_expand(&self->out->macros, line, &expanded));
        line = tokens_all(&expanded);
    }
    SourceFile *file;
    TRY(include_line(self->unit, line, directive->origin, &file, self->err));
    if (!file || file->only_once)
        return true;
    if (self->include_depth > MAX_INCLUDE_DEPTH)
        return refuse(self->err, directive->origin,
                      "includes nest past the limit of %d levels; if a file includes itself, start "
                      "it with #pragma once",
                      MAX_INCLUDE_DEPTH);
    return run_file(self, file);
}

static bool run_pragma(Preprocessor *self, const Token *directive, TokenRange line) {
    Arena *arena = self->unit->arena;
    if (token_is(token_at(line, 0), "once")) {
        self->file->only_once = true;
        return true;
    }
    TokenList words = {0};
    if (token_is(token_at(line, 0), "unroll")) {
        TRY(macros_expand(&self->out->macros, line, &words));
        for (size_t i = 0; i < words.count; i++)
            words.items[i].macro = NULL;
        line = tokens_all(&words);
    }
    const char *text = tokens_text(arena, line, self->err);
    Token pragma = {.kind = TOKEN_PRAGMA, .origin = directive->origin};
    TRY(text && (pragma.text = arena_printf(arena, self->err, "#pragma %s", text)));
    return LIST_PUSH(arena, &self->out->tokens, pragma, self->err);
}

static bool run_message(Preprocessor *self, const Token *directive, TokenRange line) {
    const char *text = tokens_text(self->unit->arena, line, self->err);
    TRY(text);
    if (token_is(directive, "warning")) {
        if (self->unit->is_final)
            log_warning(directive->origin, "%s", text);
        return true;
    }
    if (!innermost(self)->guessed)
        return refuse(self->err, directive->origin, "#error %s", text);
    self->out->has_held_error = true;
    error_set(&self->out->held_error, STATUS_BAD_INPUT, directive->origin, "#error %s", text);
    return true;
}

static const struct {
    const char *name;
    bool (*run)(Preprocessor *self, const Token *directive, TokenRange line);
    bool runs_when_skipping;
} directives[] = {
    {"if", run_if, true},          {"ifdef", run_if, true},       {"ifndef", run_if, true},
    {"elif", run_branch, true},    {"else", run_branch, true},    {"endif", run_endif, true},
    {"define", run_define, false}, {"undef", run_undef, false},   {"include", run_include, false},
    {"pragma", run_pragma, false}, {"error", run_message, false}, {"warning", run_message, false},
};

// `line` is what follows the #.
static bool run_directive(Preprocessor *self, TokenRange line) {
    bool active = innermost(self)->active;
    if (!line.count)
        return true;
    for (size_t i = 0; i < LENGTH(directives); i++)
        if (token_is(line.items, directives[i].name) &&
            (active || directives[i].runs_when_skipping))
            return directives[i].run(self, line.items, tokens_between(line, 1, line.count));
    if (!active)
        return skip(self, line);
    Nearest nearest = {.wanted = line.items[0].text};
    for (size_t i = 0; i < LENGTH(directives); i++)
        nearest_offer(&nearest, directives[i].name);
    return refuse(self->err, line.items[0].origin,
                  "there is no directive #%s; did you mean #%s? A comment starts with //",
                  nearest.wanted, nearest.name);
}

static bool run_lines(Preprocessor *self, TokenRange tokens) {
    for (size_t first = 0, end; first < tokens.count; first = end) {
        end = tokens_line_end(tokens, first);
        if (token_is(&tokens.items[first], "#")) {
            TRY(macros_charge(&self->out->macros, tokens_between(tokens, first, end)));
            TRY(run_directive(self, tokens_between(tokens, first + 1, end)));
            continue;
        }
        while (end < tokens.count && !token_is(&tokens.items[end], "#"))
            end = tokens_line_end(tokens, end);
        TokenRange code = tokens_between(tokens, first, end);
        TRY(innermost(self)->active ? macros_expand(&self->out->macros, code, &self->out->tokens)
                                    : skip(self, code));
    }
    return true;
}

static bool run_file(Preprocessor *self, SourceFile *file) {
    SourceFile *outer = self->file;
    int outer_depth = self->depth_at_include;
    self->file = file;
    self->depth_at_include = self->depth;
    self->include_depth++;
    TRY(run_lines(self, tokens_all(&file->tokens)));
    if (self->depth > self->depth_at_include)
        return refuse(self->err, innermost(self)->origin, "this #if has no #endif");
    self->include_depth--;
    self->depth_at_include = outer_depth;
    self->file = outer;
    return true;
}

static bool predefine(Preprocessor *self, const char *definition) {
    TokenList line;
    return tokenize(self->unit->arena, definition, (Origin){.file = "simrun", .line = 1}, &line,
                    self->err) &&
           macro_define(&self->out->macros, tokens_all(&line));
}

// A header of nothing but macros, which take the model's functions as arguments.
static bool offer_macros(Preprocessor *self, const char *header) {
    enum { NAME_START = 2 };
    TokenList list;
    TRY(tokenize(self->unit->arena, embedded_text(header), (Origin){.file = header, .line = 1},
                 &list, self->err));
    TokenRange tokens = tokens_all(&list);
    for (size_t first = 0, end; first < tokens.count; first = end) {
        end = tokens_line_end(tokens, first);
        Macro *macro =
            macro_define(&self->out->macros, tokens_between(tokens, first + NAME_START, end));
        TRY(macro);
        macro->is_offered = true;
    }
    return true;
}

static Preprocessor resumed(Unit *unit, Error *err) {
    unit->preprocessed.macros.err = err;
    return (Preprocessor){unit, &unit->preprocessed, err, .conditionals = {{.active = true}}};
}

// Of the library's variants, which all mean the same, those for a GPU are the plainest.
bool preprocess_start(Unit *unit, Error *err) {
    unit->preprocessed = (Preprocessed){.macros = {.arena = unit->arena, .unit = unit}};
    Preprocessor self = resumed(unit, err);
    for (size_t i = 0; i < unit->files.count; i++)
        unit->files.items[i]->only_once = false;
    TRY(predefine(&self, unit->real == SCALAR_DOUBLE ? "SIMRUN_DOUBLE 1" : "SIMRUN_DOUBLE 0"));
    TRY(predefine(&self, "__OPENCL_VERSION__ 120") && predefine(&self, "__OPENCL_C_VERSION__ 120"));
    return unit->library ? offer_macros(&self, "simrun/ode.h")
                         : predefine(&self, "SIMRUN_HOST 1") && predefine(&self, "SIMRUN_GPU 1");
}

bool preprocess_file(Unit *unit, SourceFile *file, Error *err) {
    Preprocessor self = resumed(unit, err);
    return run_file(&self, file);
}

bool preprocess_more(Unit *unit, TokenRange tokens, TokenRange *expanded, Error *err) {
    TokenList list = {0};
    TRY(macros_expand(&resumed(unit, err).out->macros, tokens, &list));
    *expanded = tokens_all(&list);
    return true;
}
