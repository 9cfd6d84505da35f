// The summary of each kind of result. The table goes to `out`, and warnings to standard error.
#pragma once

#include "report/summary.h"
#include "store/reader.h"

typedef bool Summariser(Arena *arena, Reader *reader, SummaryOptions options, FILE *out,
                        Error *err);

Summariser summarise_posterior, summarise_world, summarise_trial, summarise_chain;

// Ends a summary: checks that `out` took it all, then logs the warnings.
MUST_USE bool summary_finish(const StringList *warnings, FILE *out, Error *err);
