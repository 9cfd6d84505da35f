// The files under kernels/ and Random123's Philox, as the build embedded them.
#pragma once

typedef struct {
    const char *name; // as it is included: "simrun/rng.h", "engine/nuts.cl"
    const char *text;
} EmbeddedFile;

// Ends with a NULL name.
extern const EmbeddedFile embedded_files[];
