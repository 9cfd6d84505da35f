// Runs a unit's directives and expands its macros. Sizes stay names.
#pragma once

#include "lang/unit.h"

// Forgets the unit's macros and tokens.
MUST_USE bool preprocess_start(Unit *unit, Error *err);

// Adds to unit->preprocessed.
MUST_USE bool preprocess_file(Unit *unit, SourceFile *file, Error *err);

// What the tokens would become after the unit's last line.
MUST_USE bool preprocess_more(Unit *unit, TokenRange tokens, TokenRange *expanded, Error *err);
