#include "model/preprocess.h"

#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "base/spelling.h"
#include "model/expression.h"
#include "model/reading.h"

// An #if with its branches.
typedef struct {
    Origin origin;
    bool active, taken, after_else;
    bool guessed; // this or an enclosing condition read a size that may yet change
    size_t first_absent;
} Conditional;

typedef struct {
    Model *model;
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

static bool is_size_name(const Preprocessor *self, const char *name) {
    return library_allows_size(&self->model->reading->library, name);
}

static void note_guess(Preprocessor *self) {
    if (!self->model->reading->final)
        self->out->guessed = innermost(self)->guessed = true;
}

static bool expect_name(Preprocessor *self, const Token *before, const Token *name) {
    return (name && name->kind == TOKEN_NAME) ||
           refuse(self->err, before->origin, "'%s' needs a name after it", before->text);
}

static bool test_defined(Preprocessor *self, const char *name, bool *defined) {
    Arena *arena = self->model->arena;
    *defined = table_find(&self->out->macros.table, name) ||
               library_has_macro(&self->model->reading->library, name) ||
               word_among(name, "SIMRUN_GPU SIMRUN_SHARED");
    if (*defined || !is_size_name(self, name))
        return true;
    TRY(table_add(arena, &self->out->mentioned, name, self->err));
    *defined = sizes_evidence(self->model, name) != NULL;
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
            TRY(expect_name(self, &token, token_at(line, i)));
            TRY(test_defined(self, line.items[i].text, &defined));
            if (bracketed && !token_is(token_at(line, ++i), ")"))
                return refuse(self->err, token.origin, "'defined(' lacks its ')'");
            token =
                (Token){.kind = TOKEN_NUMBER, .text = defined ? "1" : "0", .origin = token.origin};
        }
        TRY(LIST_PUSH(self->model->arena, replaced, token, self->err));
    }
    return true;
}

static bool evaluate_expanded(Preprocessor *self, Evaluator *evaluator, TokenRange tokens,
                              Origin origin, Value *value) {
    TokenList expanded = {0};
    TRY(macros_expand(&self->out->macros, tokens, &expanded));
    if (!expanded.count)
        return refuse(self->err, origin, "the condition is empty");
    return expression_evaluate(evaluator, tokens_all(&expanded), value);
}

static bool read_size(Preprocessor *self, Evaluator *evaluator, const Token *name, Value *value) {
    TRY(LIST_PUSH(self->model->arena, &self->out->tested_sizes, *name, self->err));
    const Size *given = sizes_evidence(self->model, name->text);
    const Macro *fallback = table_find(&self->out->defaults, name->text);
    // Until the data is read 1 stands in, which keeps `#if K > 0` fields and divides safely.
    *value = whole_value(VALUE_LONG, given ? (int64_t)given->value : 1);
    if (given)
        return true;
    note_guess(self);
    if (fallback)
        return evaluate_expanded(self, evaluator, fallback->body, name->origin, value);
    return !self->model->reading->final || kind_defaults_to_one(self->model->kind, name->text) ||
           sizes_refuse_unset(self->model, name->text, name->origin, self->err);
}

static bool read_name(Evaluator *evaluator, const Token *name, Value *value) {
    Preprocessor *self = evaluator->context;
    *value = whole_value(VALUE_LONG, token_is(name, "true"));
    if (evaluator->skipping)
        return table_add(self->model->arena, &self->out->mentioned, name->text, self->err);
    if (is_size_name(self, name->text))
        return read_size(self, evaluator, name, value);
    if (token_is(name, "SIMRUN_GPU") ||
        library_has_macro(&self->model->reading->library, name->text))
        return refuse(self->err, name->origin,
                      "#if cannot read %s, which only the device knows; use a plain if",
                      name->text);
    return true;
}

static bool test_condition(Preprocessor *self, const Token *directive, TokenRange line,
                           bool *holds) {
    if (word_among(directive->text, "ifdef ifndef")) {
        TRY(expect_name(self, directive, token_at(line, 0)));
        TRY(test_defined(self, line.items[0].text, holds));
        *holds ^= token_is(directive, "ifndef");
        return true;
    }
    Evaluator evaluator = {
        .read_name = read_name, .context = self, .literal = VALUE_LONG, .err = self->err};
    TokenList replaced = {0};
    Value value;
    TRY(replace_defined(self, line, &replaced));
    TRY(evaluate_expanded(self, &evaluator, tokens_all(&replaced), directive->origin, &value));
    if (value.type == VALUE_REAL)
        return refuse(self->err, directive->origin, "#if works on whole numbers only");
    *holds = value.whole != 0;
    return true;
}

static bool skip(Preprocessor *self, TokenRange tokens) {
    for (size_t i = 0; i < tokens.count; i++)
        if (tokens.items[i].kind == TOKEN_NAME)
            TRY(table_add(self->model->arena, &self->out->mentioned, tokens.items[i].text,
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
    macro->symbolic = !negative && is_size_expression(&self->model->reading->library, value);
    return !macro->symbolic ||
           table_set(self->model->arena, &self->out->defaults, macro->name->text, macro, self->err);
}

static bool run_define(Preprocessor *self, const Token *directive, TokenRange line) {
    TRY(expect_name(self, directive, token_at(line, 0)));
    TRY(check_not_reserved(line.items, self->err));
    Macro *macro = macro_define(&self->out->macros, line);
    return macro && note_default(self, macro);
}

static bool run_undef(Preprocessor *self, const Token *directive, TokenRange line) {
    TRY(expect_name(self, directive, token_at(line, 0)));
    TRY(check_not_reserved(line.items, self->err));
    return table_set(self->model->arena, &self->out->macros.table, line.items[0].text, NULL,
                     self->err);
}

static bool run_include(Preprocessor *self, const Token *directive, TokenRange line) {
    if (line.count && line.items[0].kind == TOKEN_NAME) {
        TokenList expanded = {0};
        TRY(macros_expand(&self->out->macros, line, &expanded));
        line = tokens_all(&expanded);
    }
    SourceFile *file;
    TRY(include_line(self->model, line, directive->origin, &file, self->err));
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
    Arena *arena = self->model->arena;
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
    const char *text = tokens_text(self->model->arena, line, self->err);
    TRY(text);
    if (token_is(directive, "warning")) {
        if (self->model->reading->final)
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
    return tokenize(self->model->arena, definition, (Origin){"simrun", 1}, &line, self->err) &&
           macro_define(&self->out->macros, tokens_all(&line));
}

// A header that is one #define, of something that takes the model's functions as arguments.
static bool offer_macro(Preprocessor *self, const char *header) {
    enum { NAME_START = 2 };
    TokenList line;
    TRY(tokenize(self->model->arena, embedded_text(header), (Origin){header, 1}, &line, self->err));
    Macro *macro =
        macro_define(&self->out->macros, tokens_between(tokens_all(&line), NAME_START, line.count));
    TRY(macro);
    macro->is_offered = true;
    return true;
}

bool preprocess(Model *model, Error *err) {
    Reading *reading = model->reading;
    Preprocessor self = {.model = model,
                         .out = &reading->preprocessed,
                         .err = err,
                         .conditionals = {{.active = true}}};
    *self.out =
        (Preprocessed){.macros = {.arena = model->arena, .library = &reading->library, .err = err}};
    for (size_t i = 0; i < reading->files.count; i++)
        reading->files.items[i]->only_once = false;
    TRY(predefine(&self, model->real == SCALAR_DOUBLE ? "SIMRUN_DOUBLE 1" : "SIMRUN_DOUBLE 0"));
    TRY(predefine(&self, "__OPENCL_VERSION__ 120") && predefine(&self, "__OPENCL_C_VERSION__ 120"));
    TRY(offer_macro(&self, "simrun/ode.h"));
    TRY(run_file(&self, reading->files.items[0]));
    return self.out->has_kind ||
           refuse(err, (Origin){model->files.items[0].path, 0},
                  "a model starts by naming its kind, as in #include <simrun/posterior.h>");
}

bool preprocess_more(Model *model, TokenRange tokens, TokenRange *expanded, Error *err) {
    Macros *macros = &model->reading->preprocessed.macros;
    TokenList list = {0};
    macros->err = err;
    TRY(macros_expand(macros, tokens, &list));
    *expanded = tokens_all(&list);
    return true;
}
