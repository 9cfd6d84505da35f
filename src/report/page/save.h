// Gives a page its place on the disk, where it replaces only another page.
#pragma once

#include "base/text.h"

// How every page begins, which is how an earlier one is known. Pages of all releases begin so, and
// anything new belongs after it.
extern const char page_opening[];

// Refuses a place that holds the result, or any other file of the user's.
MUST_USE bool page_check_place(const char *result_path, const char *path, Error *err);

MUST_USE bool page_save(const Text *html, const char *result_path, const char *path, Error *err);
