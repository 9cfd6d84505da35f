#include "lang/token.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/text.h"

// A place in the text as it was written.
typedef struct {
    const char *at, *line_start;
    int line;
} Cursor;

static size_t newline_length(const char *at) {
    return at[0] == '\r' ? 1 + (at[1] == '\n') : at[0] == '\n';
}

// Like compilers, this forgives spaces between the backslash and the end of the line.
static size_t splice_length(const char *at) {
    if (at[0] != '\\')
        return 0;
    size_t length = 1 + strspn(at + 1, " \t");
    return newline_length(at + length) ? length + newline_length(at + length) : 0;
}

static Cursor past_splices(Cursor cursor) {
    for (size_t length; (length = splice_length(cursor.at));)
        cursor = (Cursor){cursor.at + length, cursor.at + length, cursor.line + 1};
    return cursor;
}

// Any kind of line ending is one newline.
static char take_character(Cursor *cursor) {
    size_t newline = newline_length(cursor->at);
    const char *taken = newline ? "\n" : cursor->at;
    cursor->at += max_size(newline, 1);
    *cursor = past_splices(newline ? (Cursor){cursor->at, cursor->at, cursor->line + 1} : *cursor);
    return *taken;
}

static bool is_name_character(char c) {
    return c == '_' || isalnum((unsigned char)c);
}

static size_t number_length(const char *at) {
    size_t length = 1;
    while (is_name_character(at[length]) || at[length] == '.' ||
           ((at[length] == '+' || at[length] == '-') && strchr("eEpP", at[length - 1])))
        length++;
    return length;
}

// Up to the end of the line if the quote is never closed.
static size_t quoted_length(const char *at, bool *closed) {
    size_t length = 1;
    while (at[length] && at[length] != '\n' && at[length] != at[0])
        length += 1 + (at[length] == '\\' && at[length + 1]);
    *closed = at[length] == at[0];
    return length + *closed;
}

static size_t punctuation_length(const char *at) {
    static const char *const longest_first[] = {"<<=", ">>=", "...", "->", "++", "--", "<<", ">>",
                                                "<=",  ">=",  "==",  "!=", "&&", "||", "+=", "-=",
                                                "*=",  "/=",  "%=",  "&=", "|=", "^=", "##"};
    for (size_t i = 0; i < LENGTH(longest_first); i++)
        if (at[0] == longest_first[i][0] &&
            strncmp(at, longest_first[i], strlen(longest_first[i])) == 0)
            return strlen(longest_first[i]);
    size_t length = 1;
    while ((at[0] & 0x80) && (at[length] & 0xC0) == 0x80) // the rest of a UTF-8 character
        length++;
    return length;
}

static size_t token_length(const char *at, TokenKind *kind) {
    *kind = TOKEN_PUNCTUATION;
    if (isdigit((unsigned char)at[at[0] == '.'])) {
        *kind = TOKEN_NUMBER;
        return number_length(at);
    }
    if (at[0] == '"' || at[0] == '\'') {
        bool closed;
        size_t length = quoted_length(at, &closed);
        if (closed)
            *kind = at[0] == '"' ? TOKEN_STRING : TOKEN_NUMBER;
        return length;
    }
    size_t length = 0;
    for (; is_name_character(at[length]); length++)
        *kind = TOKEN_NAME;
    return length ? length : punctuation_length(at);
}

// The length of the space or comment at `at`; SIZE_MAX for a comment that never ends.
static size_t gap_length(const char *at) {
    if (at[0] == '/' && at[1] == '/')
        return strcspn(at, "\n");
    if (at[0] != '/' || at[1] != '*')
        return isspace((unsigned char)at[0]) ? 1 : 0;
    for (size_t i = 2; at[i]; i++)
        if (at[i] == '*' && at[i + 1] == '/')
            return i + 2;
    return SIZE_MAX;
}

// C lets a backslash carry a // comment on, which would silently take in a line of code.
static void check_line_comment(Cursor cursor, Origin origin) {
    for (int line = cursor.line; *cursor.at && !newline_length(cursor.at); line = cursor.line) {
        take_character(&cursor);
        const char *rest = cursor.at + (cursor.line > line ? strspn(cursor.at, " \t") : 0);
        if (cursor.line > line && *rest && !newline_length(rest) && strncmp(rest, "//", 2) != 0)
            give_up(origin, "this comment ends in a backslash, so it takes in the next line too; "
                            "remove the backslash, or write the comment as /* ... */");
    }
}

TokenRange tokenize(const char *text, Origin origin) {
    Cursor written = past_splices((Cursor){text, text, origin.line});
    char *spliced = allocate(strlen(text) + 1, 1), *end = spliced;
    for (Cursor cursor = written; *cursor.at;)
        *end++ = take_character(&cursor);
    TokenList tokens = {0};
    for (Token token = {.starts_line = true}; *spliced;) {
        int column = (int)(written.at - written.line_start);
        Origin own = {origin.file, written.line, column, written.line_start};
        token.origin = origin.text == text ? own : origin;
        size_t length = gap_length(spliced);
        if (length == SIZE_MAX)
            give_up(token.origin, "this comment never ends; close it with */");
        if (spliced[0] == '/' && spliced[1] == '/')
            check_line_comment(written, token.origin);
        token.after_space |= length > 0;
        token.starts_line |= *spliced == '\n';
        if (!length) {
            length = token_length(spliced, &token.kind);
            token.text = memcpy(allocate(length + 1, 1), spliced, length);
            PUSH(&tokens, token);
            token = (Token){0};
        }
        for (spliced += length; length > 0; length--)
            take_character(&written);
    }
    return tokens_all(&tokens);
}

bool token_is(const Token *token, const char *text) {
    return token && strcmp(token->text, text) == 0;
}

bool token_is_whole_number(const Token *token) {
    bool is_hexadecimal = strncasecmp(token->text, "0x", 2) == 0;
    return token->kind == TOKEN_NUMBER && !strpbrk(token->text, is_hexadecimal ? ".pP" : ".eE'");
}

char read_character(const char **at) {
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    if (*(*at)++ != '\\')
        return (*at)[-1];
    char first = *(*at)++, *end;
    if (first == 'x') {
        long code = strtol(*at, &end, 16);
        *at = end;
        return (char)code;
    }
    if (first < '0' || first > '7')
        return *(strchr(letters, first) ? &meanings[strchr(letters, first) - letters] : &first);
    int code = first - '0';
    for (int digits = 1; digits < 3 && **at >= '0' && **at <= '7'; digits++)
        code = 8 * code + *(*at)++ - '0';
    return (char)code;
}

size_t tokens_line_end(TokenRange tokens, size_t first) {
    size_t end = first + 1;
    while (end < tokens.count && !tokens.items[end].starts_line)
        end++;
    return end;
}

int token_depth_change(const Token *token) {
    char c = token->text[0];
    return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}

size_t tokens_closing(TokenRange tokens, size_t open) {
    int depth = 0;
    for (size_t i = open; i < tokens.count; i++) {
        depth += token_depth_change(&tokens.items[i]);
        if (depth <= 0)
            return i;
    }
    return tokens.count;
}

const char *tokens_text(Arena *arena, TokenRange tokens, Error *err) {
    Text text = {.arena = arena};
    for (size_t i = 0; i < tokens.count; i++) {
        const Token *token = &tokens.items[i];
        if (i == 0 || !token->macro || token->macro != token[-1].macro)
            text_printf(&text, "%s%s", i && token->after_space ? " " : "",
                        token->macro ? token->macro : token->text);
    }
    return text_finish(&text, err);
}

bool tokens_equal(TokenRange a, TokenRange b) {
    TRY(a.count == b.count);
    for (size_t i = 0; i < a.count; i++)
        TRY(token_is(&a.items[i], b.items[i].text));
    return true;
}
