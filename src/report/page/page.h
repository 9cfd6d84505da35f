// `simrun report`: a result as one HTML page that needs nothing else.
#pragma once

#include "base/error.h"

// Replaces an earlier page at `page_path`, but no other file.
MUST_USE bool page_write(const char *result_path, const char *page_path, Error *err);
