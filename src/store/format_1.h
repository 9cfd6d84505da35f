// All that simrun knows of checkpoint format 1, which it rewrites as format 2 while loading.
#pragma once

#include "store/checkpoint.h"
#include "store/checksum.h"

// Files of format 1 name no revision of the numerics.
#define FORMAT_1_NUMERICS "1"

// Takes checksums of what the checkpoint counts in the result, which has none. The only damage
// that shows is values that cannot be read or were never written.
MUST_USE bool format_1_take_checksums(Arena *arena, const char *checkpoint, const char *result,
                                      ChecksumList *checksums, const char **damaged, Error *err);

// An evolution's winners and their fitness, without its model. Both are empty if there are none.
MUST_USE bool format_1_take_winners(Checkpoint *checkpoint, Blob *genomes, Blob *fitness,
                                    Error *err);

// `config` has the stored run's settings, but for its length and layout.
MUST_USE bool format_1_migrate(Checkpoint *checkpoint, const Model *model, const Config *config,
                               Error *err);
