// The files that a model includes: its own, and simrun's headers.
#pragma once

#include <sys/types.h>

#include "model/model.h"

typedef struct {
    dev_t device;
    ino_t inode;
    TokenList tokens;
    bool only_once; // it has met #pragma once in this pass
} SourceFile;

// Reads a file, or finds it among those read. `named_at` is where the user named it.
MUST_USE SourceFile *include_file(Model *model, const char *path, Origin named_at, Error *err);

// Acts on what follows #include. Sets `file` to the model's own file, or to NULL for a header.
MUST_USE bool include_line(Model *model, TokenRange line, Origin origin, SourceFile **file,
                           Error *err);
