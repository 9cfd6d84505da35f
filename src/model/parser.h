// The parser's state. It reads declarations in full, and of statements only enough to know what
// each name refers to; the device's compiler judges the rest.
#pragma once

#include "model/reading.h"

typedef enum { PLACE_FILE, PLACE_BLOCK, PLACE_PARAMETER, PLACE_MEMBER } Place;

typedef struct {
    size_t first, end;
} Span;

typedef struct {
    Model *model;
    Syntax *syntax;
    Error *err;
    Token *tokens; // brackets pair up, and an empty token follows the last
    size_t count, next;
    bool *dropped;          // marks and linkage, which the model's tokens leave out
    LIST(Span) definitions; // in step with the model's functions
    NameTable locals;       // of Symbol
    LIST(Symbol *) open_locals;
    NameTable tags;   // of Type
    Symbol *function; // whose body is being read
    int depth;
} Parser;

// The steps that all parts share, in parser.c.

static inline Token *parser_peek(const Parser *parser) {
    return &parser->tokens[parser->next];
}

static inline bool parser_at(const Parser *parser, const char *words) {
    return word_among(parser_peek(parser)->text, words);
}

// From `first` up to the next token.
static inline TokenRange parser_since(const Parser *parser, size_t first) {
    return (TokenRange){parser->tokens + first, parser->next - first};
}

bool parser_take(Parser *parser, const char *text);
MUST_USE bool parser_expect(Parser *parser, const char *text);

// Always false. `wanted` reads as in "a name".
bool parser_refuse_next(const Parser *parser, const char *wanted);

// Skips pragmas and attributes, and says whether there were any.
bool parser_skip_annotations(Parser *parser);

// Counts a level of nesting, which the caller takes off `depth` again.
MUST_USE bool parser_descend(Parser *parser);

// The innermost declaration of the name, or NULL.
Symbol *parser_find(const Parser *parser, const char *name);

// Adds a symbol to the file or to the innermost block; NULL on failure.
MUST_USE Symbol *parser_declare(Parser *parser, Place place, Token *name, Symbol symbol);

// Forgets the locals declared since open_locals.count was `kept`.
MUST_USE bool parser_leave_scope(Parser *parser, size_t kept);

// Puts text, or a function's linkage, before the token at `insertion.index`.
MUST_USE bool parser_insert(Parser *parser, Insertion insertion);

// In type.c.

// What comes before a declaration's names.
typedef struct {
    const Type *type;
    Span span;
    bool is_typedef, is_const, in_constant_space;
} Specifiers;

// Whether a declaration or a type's name starts here.
bool parser_at_type(const Parser *parser);
MUST_USE bool parse_specifiers(Parser *parser, Place place, Specifiers *specifiers);

// Wraps `type` in the declarator's arrays, pointers and parameters. A parameter's name may be NULL.
MUST_USE bool parse_declarator(Parser *parser, Place place, const Type **type, Token **name);

// In declaration.c.

MUST_USE bool parse_members(Parser *parser, Type *type);
MUST_USE bool parse_declaration(Parser *parser, Place place);

// In statement.c.

// Reads up to the first of `stops` outside brackets, or a bracket that closes an earlier one.
MUST_USE bool parse_expression(Parser *parser, const char *stops);
MUST_USE bool parse_statement(Parser *parser);
