#include "engine/spaced.h"

#include <string.h>

#include "base/numbers.h"

enum { PIECE_BYTES = 4 << 20 };

static size_t piece_length(size_t count, size_t stride) {
    return min_size(max_size(PIECE_BYTES / stride, 1), count);
}

bool buffer_read_spaced(Buffer *buffer, size_t count, size_t item_bytes, size_t stride, char *items,
                        Error *err) {
    Arena scratch = {0};
    char *piece = arena_alloc(&scratch, piece_length(count, stride), stride, err);
    bool ok = piece != NULL;
    for (size_t first = 0, length; ok && first < count; first += length) {
        length = piece_length(count - first, stride);
        ok = buffer_read(buffer, first * stride, length * stride, piece, err);
        for (size_t i = 0; i < length; i++)
            memcpy(items + (first + i) * item_bytes, piece + i * stride, item_bytes);
    }
    arena_free(&scratch);
    return ok;
}

bool buffer_write_spaced(Buffer *buffer, size_t count, size_t item_bytes, size_t stride,
                         const char *items, Error *err) {
    Arena scratch = {0};
    char *piece = arena_alloc(&scratch, piece_length(count, stride), stride, err);
    bool ok = piece != NULL;
    for (size_t first = 0, length; ok && first < count; first += length) {
        length = piece_length(count - first, stride);
        for (size_t i = 0; i < length; i++)
            memcpy(piece + i * stride, items + (first + i) * item_bytes, item_bytes);
        ok = buffer_write(buffer, first * stride, length * stride, piece, err);
    }
    arena_free(&scratch);
    return ok;
}
