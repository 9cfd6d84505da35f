// What a result comes to, in the terms that all kinds share. The summary and the page both show it.
#pragma once

#include "diagnostics/verdict.h"
#include "report/sheet.h"

typedef struct {
    const char *kind;
    const char *verdict; // the first line, of the kinds that have draws; else NULL
    Convergence convergence;
    Sheet sheet;
    Sheet estimates;      // the rows that runs are compared by, if those are not the sheet's
    size_t all_rows;      // the sheet's, and those that it leaves out
    size_t table_columns; // the first so many are worth showing to people
    CellText *cell_text;
    Text footer; // whole lines, to follow the table
    StringList warnings;
    json_t *head;             // the JSON summary's first members; NULL if building it failed
    const Analysis *analysis; // of the kinds that have draws
    const Analysis *known;    // an earlier one of the same draws, or NULL
    const struct Calibration *calibration; // in place of an analysis, or NULL
} Digest;

// With more rows than `max_rows` (unless 0), some are left out. `known` may be NULL. Call
// digest_close even on failure.
MUST_USE bool digest_result(Arena *arena, Reader *reader, size_t max_rows, const Analysis *known,
                            Digest *digest, Error *err);
void digest_close(Digest *digest);

typedef bool Digester(Arena *arena, Reader *reader, size_t max_rows, Digest *digest, Error *err);

Digester digest_posterior, digest_world, digest_trial, digest_chain;

// `warning` is NULL, with `err` set, if writing it failed.
MUST_USE bool digest_warn(Digest *digest, const char *warning, Error *err);

// Whether the selected layer is the best of some worlds' runs that differ only in seed.
MUST_USE bool find_best_seed(Reader *reader, size_t layer, bool *is_best, Error *err);

// The number of tasks that a partial merge lacks, and a warning that says so; else 0 and NULL.
MUST_USE bool find_missing_tasks(Arena *arena, Reader *reader, uint64_t *count,
                                 const char **warning, Error *err);
