#include "store/chunk_map.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

#include "base/numbers.h"

// HDF5 looks for each chunk among all of them, which many small ones would not repay.
enum { FEW_CHUNKS = 256, BYTES_PER_COMPARISON = 256 };

enum { MOST_PARTS = 1024 }; // of one read, in Linux

typedef struct ChunkMap {
    int descriptor;
    size_t chains, draws; // in a chunk
    size_t batches;
    haddr_t *addresses; // [chains of the dataset / chains][batches]
} ChunkMap;

// Leaves the descriptor negative unless HDF5's addresses are places in one ordinary file.
static bool find_descriptor(Handles *handles, hid_t dataset, int *descriptor) {
    hid_t file, creation, access;
    hsize_t user_block;
    void *handle;
    *descriptor = -1;
    TRY(hold(handles, &file, H5Iget_file_id(dataset)));
    TRY(hold(handles, &creation, H5Fget_create_plist(file)));
    TRY(hold(handles, &access, H5Fget_access_plist(file)));
    TRY(checked(handles, H5Pget_userblock(creation, &user_block)));
    if (user_block > 0 || H5Pget_driver(access) != H5FD_SEC2)
        return true;
    TRY(checked(handles, H5Fget_vfd_handle(file, access, &handle)));
    *descriptor = *(int *)handle;
    return true;
}

static bool holds_whole_draws(const StoredDraws *stored, const hsize_t *chunk) {
    for (int k = 0; k < stored->field.rank; k++)
        if (chunk[2 + k] != stored->field.axes[k].length)
            return false;
    return true;
}

static bool is_worth_mapping(const StoredDraws *stored, size_t chunks) {
    size_t bytes =
        stored->chains * stored->draws * stored->field.count * scalar_size(stored->field.type);
    return chunks <= FEW_CHUNKS || chunks <= bytes / BYTES_PER_COMPARISON / chunks;
}

// HADDR_UNDEF for a chunk that was never written, and in releases that cannot tell.
static haddr_t chunk_address(hid_t dataset, size_t chain, size_t draw) {
    haddr_t address = HADDR_UNDEF;
#if H5_VERSION_GE(1, 10, 5)
    hsize_t corner[H5S_MAX_RANK] = {chain, draw}, bytes;
    unsigned filters;
    if (H5Dget_chunk_info_by_coord(dataset, corner, &filters, &address, &bytes) < 0)
        return HADDR_UNDEF;
#else
    (void)dataset, (void)chain, (void)draw;
#endif
    return address;
}

bool chunk_map_create(Handles *handles, Arena *arena, hid_t creation, const hsize_t *chunk,
                      StoredDraws *stored) {
    hid_t type, dataset = stored->array->dataset;
    ChunkMap *map;
    size_t batches = divide_up(stored->draws, chunk[1]);
    size_t chunks = divide_up(stored->chains, chunk[0]) * batches;
    TRY(hold(handles, &type, H5Dget_type(dataset)));
    if (H5Pget_nfilters(creation) != 0 || H5Tequal(type, native_type(stored->field.type)) <= 0 ||
        !holds_whole_draws(stored, chunk) || !is_worth_mapping(stored, chunks))
        return true;
    TRY(NEW(arena, map, 1, handles->err));
    *map = (ChunkMap){.chains = chunk[0], .draws = chunk[1], .batches = batches};
    TRY(find_descriptor(handles, dataset, &map->descriptor));
    TRY(NEW(arena, map->addresses, chunks, handles->err));
    for (size_t i = 0; i < chunks; i++) {
        map->addresses[i] = chunk_address(dataset, i / batches * chunk[0], i % batches * chunk[1]);
        if (map->addresses[i] == HADDR_UNDEF)
            return true;
    }
    stored->map = map->descriptor < 0 ? NULL : map;
    return true;
}

// One stretch of the file, and the places in memory that its parts go to.
typedef struct {
    const StoredDraws *stored;
    size_t start, end;
    int count;
    struct iovec parts[MOST_PARTS];
} Read;

static bool finish_read(Read *read, Error *err) {
    for (struct iovec *part = read->parts, *end = part + read->count; part != end;) {
        ssize_t got =
            preadv(read->stored->map->descriptor, part, (int)(end - part), (off_t)read->start);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return refuse(err, (Origin){0}, "cannot read '%s': %s",
                          reader_path(read->stored->array->reader),
                          got ? strerror(errno) : "the file is cut short");
        size_t bytes = (size_t)got;
        read->start += bytes;
        for (; part != end && bytes >= part->iov_len; part++)
            bytes -= part->iov_len;
        if (bytes)
            *part = (struct iovec){(char *)part->iov_base + bytes, part->iov_len - bytes};
    }
    read->count = 0;
    return true;
}

static bool add_part(Read *read, size_t address, struct iovec part, Error *err) {
    if (address != read->end || read->count == MOST_PARTS) {
        TRY(finish_read(read, err));
        read->start = address;
    }
    read->end = address + part.iov_len;
    struct iovec *last = read->count ? &read->parts[read->count - 1] : NULL;
    if (last && (char *)last->iov_base + last->iov_len == part.iov_base)
        last->iov_len += part.iov_len;
    else
        read->parts[read->count++] = part;
    return true;
}

// The slab's draws from `first` to `end`, which lie in one batch, in the order of the file.
static bool read_batch(Read *read, const Slab *slab, size_t first, size_t end, char *values,
                       Error *err) {
    const ChunkMap *map = read->stored->map;
    const Field *field = &read->stored->field;
    size_t draw_bytes = field->count * scalar_size(field->type);
    size_t inner_bytes = field->rank ? draw_bytes / field->axes[0].length : 0;
    size_t wanted = field->rank ? slab->shape[2] * inner_bytes : draw_bytes;
    size_t together = wanted == draw_bytes ? end - first : 1;
    for (size_t i = 0; i < slab->shape[0]; i++) {
        size_t chain = slab->start[0] + i;
        size_t chunk = map->addresses[chain / map->chains * map->batches + first / map->draws];
        size_t from = chunk + slab->start[2] * inner_bytes +
                      (chain % map->chains * map->draws + first % map->draws) * draw_bytes;
        char *to = values + (i * slab->shape[1] + first - slab->start[1]) * wanted;
        for (size_t k = 0; k < end - first; k += together)
            TRY(add_part(read, from + k * draw_bytes,
                         (struct iovec){to + k * wanted, together * wanted}, err));
    }
    return true;
}

bool chunk_map_read(const StoredDraws *stored, const Slab *slab, void *values, Error *err) {
    Read read = {.stored = stored};
    size_t last = slab->start[1] + slab->shape[1];
    for (size_t first = slab->start[1], end; first < last; first = end) {
        end = min_size(round_up(first + 1, stored->map->draws), last);
        TRY(read_batch(&read, slab, first, end, values, err));
    }
    return finish_read(&read, err);
}
