// A model's source after preprocessing.
#pragma once

#include "base/arena.h"

typedef enum { TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_PUNCTUATION, TOKEN_PRAGMA } TokenKind;

typedef struct {
    TokenKind kind;   // a character literal is a TOKEN_NUMBER; keywords are names
    const char *text; // a pragma's is its whole line
    Origin origin;    // for a macro's tokens, where the macro was used
    bool after_space;
} Token;

typedef LIST(Token) TokenList;

// Empty when count is 0.
typedef struct {
    const Token *items;
    size_t count;
} TokenRange;

// Splits text into tokens without preprocessing it. Lines count on from `origin`.
MUST_USE bool tokenize(Arena *arena, const char *text, Origin origin, TokenList *tokens,
                       Error *err);
