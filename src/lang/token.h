// The words of a model's source. Nothing outside this folder reads them.
#pragma once

#include "base/spelling.h"
#include "lang/workspace.h"

typedef enum { TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_PUNCTUATION, TOKEN_PRAGMA } TokenKind;

typedef struct {
    TokenKind kind;   // a character literal is a TOKEN_NUMBER; keywords are names
    const char *text; // a pragma's is its whole line
    Origin origin;    // for a macro's tokens, where the macro was used
    bool after_space;
    bool starts_line;
    bool never_expands; // a macro's name, met inside its own expansion
    const char *macro;  // the whole-number macro that the token is part of, or NULL
} Token;

typedef LIST(Token) TokenList;

// Empty when count is 0.
typedef struct {
    const Token *items;
    size_t count;
} TokenRange;

// Splits text into tokens without preprocessing it. A character that C has no use for, or a quote
// that is never closed, is punctuation. If origin.text is `text`, each token has its own place in
// it; otherwise all have `origin`.
TokenRange tokenize(const char *text, Origin origin);

// False for a NULL token.
bool token_is(const Token *token, const char *text);

// Whether the token is a number such as 12, 0xff or 3u.
bool token_is_whole_number(const Token *token);

// One character of a string or a character literal, which may be an escape. Moves past it.
char read_character(const char **at);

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

// The tokens on one line, spaced as they were written, with whole-number macros by name.
MUST_USE const char *tokens_text(Arena *arena, TokenRange tokens, Error *err);

// Whether the two are spelt alike.
bool tokens_equal(TokenRange a, TokenRange b);
