#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// One block per allocation, so that AddressSanitizer sees every overrun.
struct ArenaBlock {
    struct ArenaBlock *next;
    max_align_t bytes[];
};

// Huge pages make the first touch of a large block several times cheaper. This is only advice.
static void prefer_huge_pages(char *memory, size_t bytes) {
    const size_t page = 2 << 20, skipped = -(uintptr_t)memory % page;
    if (bytes >= 2 * page)
        madvise(memory + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
}

void *arena_alloc(Arena *arena, size_t count, size_t item_size, Error *err) {
    struct ArenaBlock *block = NULL;
    size_t bytes;
    if (!__builtin_mul_overflow(count, item_size, &bytes) && bytes < PTRDIFF_MAX - sizeof *block)
        block = calloc(1, sizeof *block + bytes);
    if (!block) {
        fail(err, "out of memory: %.3g bytes more were needed", (double)count * (double)item_size);
        return NULL;
    }
    prefer_huge_pages((char *)block->bytes, bytes);
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

char *arena_strndup(Arena *arena, const char *text, size_t length, Error *err) {
    char *copy = arena_alloc(arena, length + 1, 1, err);
    return copy && length ? memcpy(copy, text, length) : copy;
}

char *arena_printf(Arena *arena, Error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_alloc(arena, size, 1, err);
    if (!text)
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void arena_free(Arena *arena) {
    while (arena->blocks) {
        struct ArenaBlock *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}

bool list_make_room(Arena *arena, void *items_address, size_t count, size_t *capacity,
                    size_t item_size, Error *err) {
    if (count < *capacity)
        return true;
    size_t larger = count ? 2 * count : 8;
    void *items, *moved = arena_alloc(arena, larger, item_size, err);
    TRY(moved);
    memcpy(&items, items_address, sizeof items);
    if (count)
        memcpy(moved, items, count * item_size);
    memcpy(items_address, &moved, sizeof moved);
    *capacity = larger;
    return true;
}
