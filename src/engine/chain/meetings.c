#include "engine/chain/meetings.h"

#include "base/numbers.h"

typedef struct {
    const Model *model;
    const Token **meetings; // [function]: the first call of sync_lanes that it reaches, or NULL
    bool *visited;          // [function]
} Calls;

static const Token *meeting_in(Calls *calls, TokenRange tokens);

// Models have no recursion, so a function is in progress only at its own name.
static const Token *meeting_of(Calls *calls, const Function *function) {
    ptrdiff_t at = function - calls->model->functions.items;
    if (!calls->visited[at]) {
        calls->visited[at] = true;
        calls->meetings[at] = meeting_in(calls, function->tokens);
    }
    return calls->meetings[at];
}

static const Token *meeting_in(Calls *calls, TokenRange tokens) {
    for (size_t i = 0; i < tokens.count; i++) {
        const Token *token = &tokens.items[i];
        if (token->kind != TOKEN_NAME || !token_is(token_at(tokens, i + 1), "("))
            continue;
        const Function *callee = model_function(calls->model, token->text);
        const Token *meeting = callee                          ? meeting_of(calls, callee)
                               : token_is(token, "sync_lanes") ? token
                                                               : NULL;
        if (meeting)
            return meeting;
    }
    return NULL;
}

// The index after the statement that starts at `first`.
static size_t statement_end(TokenRange tokens, size_t first) {
    const Token *token = token_at(tokens, first);
    if (!token)
        return tokens.count;
    if (token_is(token, "{"))
        return tokens_closing(tokens, first) + 1;
    if (token->kind == TOKEN_PRAGMA)
        return statement_end(tokens, first + 1);
    if (token_is(token, "do"))
        return tokens_find(tokens, statement_end(tokens, first + 1), ";") + 1;
    if (!word_among(token->text, "for while if switch"))
        return tokens_find(tokens, first, ";") + 1;
    size_t end = statement_end(tokens, tokens_closing(tokens, first + 1) + 1);
    while (token_is(token, "if") && token_is(token_at(tokens, end), "else")) {
        token = token_at(tokens, end + 1); // a chain of `else if` may be long
        end = statement_end(tokens,
                            token_is(token, "if") ? tokens_closing(tokens, end + 2) + 1 : end + 1);
    }
    return end;
}

// As in `for (int i = 0; i < N; i++)`: the head names only its own counter and sizes.
static bool is_counted_loop(const Model *model, TokenRange statement) {
    if (!token_is(statement.items, "for") || !token_is(token_at(statement, 4), "="))
        return false;
    TokenRange head = tokens_between(statement, 3, tokens_closing(statement, 1));
    const Token *token;
    for (size_t i = 0; (token = token_at(head, i)); i++) {
        if (token->kind == TOKEN_NAME && !token_is(token, head.items[0].text) &&
            !model_size(model, token->text))
            return false;
    }
    return true;
}

// Whether no branch or jump decides which of the function's own meetings happen.
static bool has_fixed_meetings(Calls *calls, TokenRange tokens) {
    size_t meeting_loops_end = 0, other_loops_end = 0;
    for (size_t i = 0; i < tokens.count; i++) {
        const char *word = tokens.items[i].text;
        bool meets_again = i < meeting_loops_end;
        if (word_among(word, "for while do if switch")) {
            TokenRange statement =
                tokens_between(tokens, i, min_size(statement_end(tokens, i), tokens.count));
            bool meets = meeting_in(calls, statement) != NULL;
            if (meets && !is_counted_loop(calls->model, statement))
                return false;
            if (meets)
                meeting_loops_end = max_size(meeting_loops_end, i + statement.count);
            else if (!word_among(word, "if switch"))
                other_loops_end = max_size(other_loops_end, i + statement.count);
        } else if (word_among(word, "break continue")) {
            if (meets_again && i >= other_loops_end)
                return false;
        } else if (word_among(word, "return goto")) {
            if (meets_again || token_is(&tokens.items[i], "goto") ||
                meeting_in(calls, tokens_between(tokens, i, tokens.count)))
                return false;
        }
    }
    return true;
}

bool check_meetings(const Model *model, bool *are_fixed, Error *err) {
    static const char *const lone_hooks[] = {"prepare", "start", "measure", "score"};
    size_t count = model->functions.count;
    Calls calls = {model, arena_alloc(model->arena, count, sizeof(Token *), err), NULL};
    TRY(calls.meetings && NEW(model->arena, calls.visited, count, err));
    for (size_t i = 0; i < LENGTH(lone_hooks); i++) {
        const Function *hook = model_function(model, lone_hooks[i]);
        const Token *meeting = hook ? meeting_of(&calls, hook) : NULL;
        if (meeting)
            return refuse(err, meeting->origin,
                          "%s reaches this sync_lanes(), but runs on one lane, with no other to "
                          "meet; call it only from sweep",
                          hook->name);
    }
    *are_fixed = true;
    for (const Function *at = model->functions.items; at < model->functions.items + count; at++)
        *are_fixed &= !meeting_of(&calls, at) || has_fixed_meetings(&calls, at->tokens);
    return true;
}
