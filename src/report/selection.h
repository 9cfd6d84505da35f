// The rows that `summary --fields` asks for.
#pragma once

#include "report/sheet.h"

// Keeps the rows of the fields or elements that `names` lists between commas, and refuses a name
// that has none.
MUST_USE bool select_rows(Arena *arena, const char *names, Sheet *sheet, Error *err);
