// Where a chain's lanes meet: the calls of sync_lanes().
#pragma once

#include "base/source.h"

typedef struct Subject Subject;
struct Function;
struct Statement;

// The first call of sync_lanes that the function reaches, or NULL.
const struct Expression *meeting_of(const struct Function *function);

bool holds_meeting(const struct Statement *statement);

// Refuses a meeting that a hook on one lane reaches. Sets `are_fixed` if no branch or jump decides
// which meetings happen, so that every chain has the same ones.
MUST_USE bool check_meetings(const Subject *subject, bool *are_fixed, Error *err);
