// A model's source after preprocessing.
#pragma once

#include "base/arena.h"
#include "base/spelling.h"

typedef enum { TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_PUNCTUATION, TOKEN_PRAGMA } TokenKind;

typedef struct {
    TokenKind kind;   // a character literal is a TOKEN_NUMBER; keywords are names
    const char *text; // a pragma's is its whole line
    Origin origin;    // for a macro's tokens, where the macro was used
    bool after_space;
    bool starts_line;
    bool never_expands; // a macro's name, met inside its own expansion
    bool uses_variable; // a variable's name, in a function's expression
    bool opens_length;  // the [ of a declaration
    const char *macro;  // the whole-number macro that the token is part of, or NULL
    const char *prefix; // what the device's name has before `text`, or NULL
} Token;

// The prefixes: of what the model declares at file scope, and of a call that builtins.h adapts.
#define OWN_PREFIX "simrun_model_"
#define CALL_PREFIX "simrun_call_"

typedef LIST(Token) TokenList;

// Empty when count is 0.
typedef struct {
    const Token *items;
    size_t count;
} TokenRange;

typedef LIST(TokenRange) TokenRangeList;

// Splits text into tokens without preprocessing it. Lines count on from `origin`. A character
// that C has no use for, or a quote that is never closed, is punctuation.
MUST_USE bool tokenize(Arena *arena, const char *text, Origin origin, TokenList *tokens,
                       Error *err);

// False for a NULL token.
bool token_is(const Token *token, const char *text);

// Whether the token has OWN_PREFIX.
bool token_is_own(const Token *token);

// 1 for an opening bracket, -1 for a closing one, and otherwise 0.
int token_depth_change(const Token *token);

static inline TokenRange tokens_all(const TokenList *list) {
    return (TokenRange){list->items, list->count};
}

// From `first` up to `end`, which is left out.
static inline TokenRange tokens_between(TokenRange tokens, size_t first, size_t end) {
    return first < end ? (TokenRange){tokens.items + first, end - first} : (TokenRange){0};
}

// NULL outside the range.
static inline const Token *token_at(TokenRange tokens, size_t index) {
    return index < tokens.count ? &tokens.items[index] : NULL;
}

// The index of the first token on a later line than `first`, or tokens.count.
size_t tokens_line_end(TokenRange tokens, size_t first);

// The index of the bracket that closes the one at `open`, or tokens.count.
size_t tokens_closing(TokenRange tokens, size_t open);

// The index of the first of `words` from `start` on, outside brackets, or tokens.count.
size_t tokens_find(TokenRange tokens, size_t start, const char *words);

// The tokens on one line, spaced as they were written, with whole-number macros by name.
MUST_USE const char *tokens_text(Arena *arena, TokenRange tokens, Error *err);

// Whether the two are spelt alike.
bool tokens_equal(TokenRange a, TokenRange b);
