// Marks such as LOWER(0): what they are, and where they make sense.
#pragma once

#include "lang/unit.h"
#include "model/kind.h"

// Refuses a mark where none belongs.
MUST_USE bool check_not_a_mark(Name name, Error *err);

// Checks a mark's name, and the form of its arguments.
MUST_USE bool mark_check(const Mark *mark, Error *err);

// Adds a mark to a field whose last `own_rank` axes are the marked member's own.
MUST_USE bool mark_apply(const Model *model, const Mark *mark, const StructRule *rule, int own_rank,
                         Field *field, Error *err);

// Checks what needs all the structs and, in the final reading, their lengths.
MUST_USE bool marks_check(const Model *model, Layout *layout, Error *err);
