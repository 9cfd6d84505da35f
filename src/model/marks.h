// Marks such as LOWER(0): what they are, and where they make sense.
#pragma once

#include "model/kind.h"

enum { MAX_MARK_ARGUMENTS = 6 };

typedef struct {
    const Token *name;
    TokenRange arguments[MAX_MARK_ARGUMENTS];
} WrittenMark;

typedef LIST(WrittenMark) WrittenMarks;

bool is_mark(const char *name);
bool is_drawing_mark(const char *name);

// How many arguments a mark takes; 0 for a name that is none.
size_t mark_argument_count(const char *name);

// Refuses a mark where none belongs.
MUST_USE bool check_not_a_mark(const Token *token, Error *err);

// Checks a mark's name and splits its arguments. `brackets` follows the name, or is empty.
MUST_USE bool mark_read(const Token *name, TokenRange brackets, WrittenMark *mark, Error *err);

// Adds a mark to a field whose last `own_rank` axes are the marked member's own.
MUST_USE bool mark_apply(const WrittenMark *mark, const StructRule *rule, int own_rank,
                         Field *field, Error *err);

// Checks what needs all the structs and, in the final pass, their lengths.
MUST_USE bool marks_check(const Model *model, const Layout *layout, Error *err);
