// The table that closes a run, and that `simrun summary` prints again.
#pragma once

#include <stdio.h>

#include "base/error.h"

typedef enum { SUMMARY_TABLE, SUMMARY_CSV, SUMMARY_JSON } SummaryFormat;

typedef struct {
    SummaryFormat format;
    bool shows_each; // layer of a stacked result, instead of comparing them; CSV and JSON always do
    size_t max_rows; // 0: all. Warnings cover the rows left out too.
    const char *fields;           // to show, between commas; NULL for all
    const struct Analysis *known; // the figures of the result's draws, or NULL to measure them
} SummaryOptions;

// The table goes to `out`, and warnings to standard error.
MUST_USE bool summary_print(const char *path, SummaryOptions options, FILE *out, Error *err);
