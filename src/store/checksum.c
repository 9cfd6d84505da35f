#include "store/checksum.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

enum { KEYS_AT_ONCE = 2048, WORDS_TOGETHER = 4, READ_BYTES = 8 << 20 };

// The finaliser of SplitMix64, made odd so that a product with it loses no change of the other
// factor.
static uint64_t odd_key(uint64_t number) {
    number = (number + 1) * 0x9e3779b97f4a7c15;
    number = (number ^ number >> 30) * 0xbf58476d1ce4e5b9;
    number = (number ^ number >> 27) * 0x94d049bb133111eb;
    return (number ^ number >> 31) | 1;
}

static uint64_t weigh_bytes(const char *values, const uint32_t *keys, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (uint64_t)(uint8_t)values[i] * keys[i];
    return sum;
}

static uint64_t weigh_word(const char *values, const uint32_t *keys, size_t i) {
    uint32_t word;
    memcpy(&word, values + i * sizeof word, sizeof word);
    return (uint64_t)word * keys[i];
}

// This has to keep up with the disk, and compilers make vector code of the inner loop.
static uint64_t weigh_words(const char *values, const uint32_t *keys, size_t count) {
    uint64_t sums[WORDS_TOGETHER] = {0};
    size_t i = 0;
    for (; i + WORDS_TOGETHER <= count; i += WORDS_TOGETHER)
        for (size_t k = 0; k < WORDS_TOGETHER; k++)
            sums[k] += weigh_word(values, keys, i + k);
    for (; i < count; i++)
        sums[0] += weigh_word(values, keys, i);
    return sums[0] + sums[1] + sums[2] + sums[3];
}

uint64_t checksum_of(Stretches stretches) {
    size_t word = stretches.scalar_bytes % sizeof(uint32_t) ? 1 : sizeof(uint32_t);
    size_t words = stretches.bytes / word;
    uint32_t keys[KEYS_AT_ONCE];
    uint64_t sum = 0;
    for (size_t first = 0; first < words; first += KEYS_AT_ONCE) {
        size_t count = min_size(words - first, KEYS_AT_ONCE);
        for (size_t i = 0; i < count; i++)
            keys[i] = (uint32_t)odd_key(stretches.offset / word + first + i);
        for (size_t row = 0; row < stretches.rows; row++) {
            const char *values = stretches.values + first * word + row * stretches.pitch;
            sum += odd_key(~row) * (word == 1   ? weigh_bytes(values, keys, count)
                                    : count > 1 ? weigh_words(values, keys, count)
                                                : weigh_word(values, keys, 0));
        }
    }
    return sum;
}

const char *checksums_text(Arena *arena, const ChecksumList *list, Error *err) {
    Text text = {.arena = arena};
    for (size_t i = 0; i < list->count; i++) {
        const Checksum *one = &list->items[i];
        text_printf(&text, "%s\t%d\t%zu\t%016" PRIx64 "\n", one->path, one->axis, one->count,
                    one->sum);
    }
    return text_finish(&text, err);
}

static bool parse_line(char *line, Checksum *checksum) {
    checksum->path = strsep(&line, "\t");
    TRY(line);
    checksum->axis = (int)strtol(line, &line, 10);
    checksum->count = strtoull(line, &line, 10);
    checksum->sum = strtoull(line, &line, 16);
    return !*line && checksum->axis >= NOT_BATCHED && checksum->axis <= 2;
}

bool checksums_parse(Arena *arena, const char *text, Origin origin, ChecksumList *list,
                     Error *err) {
    *list = (ChecksumList){0};
    char *rest = arena_strndup(arena, text, strlen(text), err);
    TRY(rest);
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        Checksum checksum;
        if (!parse_line(line, &checksum))
            return refuse(err, origin, "the attribute checksums is damaged; use another copy");
        TRY(LIST_PUSH(arena, list, checksum, err));
    }
    return true;
}

const Checksum *checksum_named(const ChecksumList *list, const char *path) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].path, path) == 0)
            return &list->items[i];
    return NULL;
}

size_t checksums_count_draws(const ChecksumList *list) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].axis == 1)
            return list->items[i].count;
    return 0;
}

static bool read_selection(Handles *handles, hid_t dataset, hid_t type, int axis, size_t first,
                           size_t count, void *values) {
    hid_t file, memory;
    hsize_t start[H5S_MAX_RANK] = {0}, shape[H5S_MAX_RANK];
    TRY(hold(handles, &file, H5Dget_space(dataset)));
    int rank = H5Sget_simple_extent_dims(file, shape, NULL);
    start[axis] = first;
    shape[axis] = count;
    TRY(checked(handles, rank) && hold_space(handles, rank, shape, &memory));
    TRY(rank == 0 ||
        checked(handles, H5Sselect_hyperslab(file, H5S_SELECT_SET, start, NULL, shape, NULL)));
    return checked(handles, H5Dread(dataset, type, memory, file, H5P_DEFAULT, values));
}

bool read_positions(Handles *handles, hid_t dataset, hid_t type, int axis, size_t first,
                    size_t count, void *values) {
    Handles inner = handles_for_reading(handles->path, handles->err);
    return handles_close(&inner, read_selection(&inner, dataset, type, axis, first, count, values));
}

// A dataset as [rows][count][item], to be read `step` positions at a time.
typedef struct {
    hid_t dataset, type;
    int axis;
    size_t rows, count, item_bytes, step;
} Walk;

static bool plan_walk(Handles *handles, const Checksum *checksum, Walk *walk) {
    hid_t space, creation;
    hsize_t lengths[H5S_MAX_RANK] = {1}, chunk[H5S_MAX_RANK] = {1, 1, 1};
    TRY(hold(handles, &walk->type, H5Dget_type(walk->dataset)));
    TRY(hold(handles, &space, H5Dget_space(walk->dataset)));
    TRY(hold(handles, &creation, H5Dget_create_plist(walk->dataset)));
    int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    TRY(checked(handles, rank));
    TRY(H5Pget_layout(creation) != H5D_CHUNKED ||
        checked(handles, H5Pget_chunk(creation, H5S_MAX_RANK, chunk)));
    walk->axis = checksum->axis == NOT_BATCHED ? 0 : checksum->axis;
    walk->rows = 1;
    for (int k = 0; k < walk->axis; k++)
        walk->rows *= lengths[k];
    walk->count = checksum->axis == NOT_BATCHED ? lengths[0] : checksum->count;
    if (walk->count > lengths[walk->axis])
        return refuse(handles->err, (Origin){.file = handles->path}, "/%s is too short",
                      checksum->path);
    walk->item_bytes = H5Tget_size(walk->type);
    for (int k = walk->axis + 1; k < rank; k++)
        walk->item_bytes *= lengths[k];
    size_t chunk_bytes = max_size(walk->rows * chunk[walk->axis] * walk->item_bytes, 1);
    walk->step = min_size(chunk[walk->axis] * max_size(READ_BYTES / chunk_bytes, 1), walk->count);
    return true;
}

// Each label is a row.
static uint64_t sum_labels(char **labels, size_t first, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        size_t length = labels[i] ? strlen(labels[i]) : 0;
        sum += odd_key(first + i) * checksum_of((Stretches){labels[i], 1, 0, 0, length, 1});
        H5free_memory(labels[i]);
    }
    return sum;
}

static bool sum_walk(Handles *handles, const Walk *walk, void *values, uint64_t *sum) {
    bool is_text = H5Tis_variable_str(walk->type) > 0;
    for (size_t first = 0; first < walk->count && walk->item_bytes; first += walk->step) {
        size_t count = min_size(walk->step, walk->count - first), bytes = count * walk->item_bytes;
        TRY(read_positions(handles, walk->dataset, walk->type, walk->axis, first, count, values));
        *sum += is_text
                    ? sum_labels(values, first, count)
                    : checksum_of((Stretches){values, walk->rows, bytes, first * walk->item_bytes,
                                              bytes, H5Tget_size(walk->type)});
    }
    return true;
}

bool checksum_read(Handles *handles, hid_t file, Checksum *checksum) {
    Handles inner = handles_for_reading(handles->path, handles->err);
    Arena scratch = {0};
    Walk walk;
    void *values;
    checksum->sum = 0;
    bool ok = hold(&inner, &walk.dataset, H5Dopen2(file, checksum->path, H5P_DEFAULT)) &&
              plan_walk(&inner, checksum, &walk) &&
              (values = arena_alloc(&scratch, walk.rows * walk.step, walk.item_bytes, inner.err)) &&
              sum_walk(&inner, &walk, values, &checksum->sum);
    arena_free(&scratch);
    return handles_close(&inner, ok);
}

const char *checksums_find_damage(hid_t file, const ChecksumList *list, bool only_batched) {
    for (const Checksum *stored = list->items; stored != LIST_END(*list); stored++) {
        Error ignored;
        Handles handles = handles_for_reading("", &ignored);
        Checksum found = *stored;
        if (only_batched && stored->axis == NOT_BATCHED)
            continue;
        if (!checksum_read(&handles, file, &found) || found.sum != stored->sum)
            return stored->path;
    }
    return NULL;
}
