// Reads draws straight from the file. HDF5 serves one thread at a time, and one chain of a chunk
// at a time, so it is asked only where the chunks are.
#pragma once

#include "store/library.h"
#include "store/reader.h"

// Leaves `stored->map` NULL where only HDF5 can read the values, as when they are compressed.
// `chunk` has the lengths of a chunk.
MUST_USE bool chunk_map_create(Handles *handles, Arena *arena, hid_t creation, const hsize_t *chunk,
                               StoredDraws *stored);

// Gives the values in the field's own type. The slab has the whole of each axis after the third.
MUST_USE bool chunk_map_read(const StoredDraws *stored, const Slab *slab, void *values, Error *err);
