// The table of draws, which posteriors and chain models share.
#pragma once

#include "report/digest.h"

typedef enum {
    COLUMN_MEAN,
    COLUMN_SD,
    COLUMN_Q5,
    COLUMN_Q50,
    COLUMN_Q95,
    COLUMN_MCSE_MEAN,
    COLUMN_ESS_BULK,
    COLUMN_ESS_TAIL,
    COLUMN_RHAT,
    COLUMN_NESTED_RHAT,
    COLUMNS,
} Column;

// Fills all but the digest's head. With more quantities than `max_rows` (unless 0), the largest
// fields lose their last rows.
MUST_USE bool digest_draws(Arena *arena, Reader *reader, size_t max_rows, Digest *digest,
                           Error *err);

// The JSON summary's first members, or NULL. Takes `run`, the kind's own counts.
json_t *draws_head(Arena *arena, const Digest *digest, json_t *run, Error *err);

// Sets what people read: the cells' text, the columns and the footer.
void describe_draws(Digest *digest);
