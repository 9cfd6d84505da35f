#include "engine/snapshot.h"

#include <string.h>

#include "base/numbers.h"

static bool transfer(Snapshot *snapshot, const char *name, void *bytes, size_t count, Error *err) {
    if (!cluster_is_root())
        return true;
    return snapshot->is_loading ? checkpoint_get(snapshot->checkpoint, name, bytes, count, err)
                                : checkpoint_put(snapshot->draft, name, bytes, count, err);
}

bool keep_bytes(Snapshot *snapshot, const char *name, void *bytes, size_t count, Error *err) {
    return transfer(snapshot, name, bytes, count, err) &&
           (!snapshot->is_loading || cluster_broadcast(bytes, count, err));
}

bool snapshot_has(Snapshot *snapshot, const char *name, bool *has, Error *err) {
    *has =
        !snapshot->is_loading || (cluster_is_root() && checkpoint_has(snapshot->checkpoint, name));
    return !snapshot->is_loading || cluster_broadcast(has, sizeof *has, err);
}

bool keep_buffer(Snapshot *snapshot, const char *name, Buffer *buffer, size_t bytes, Error *err) {
    Arena scratch = {0};
    void *copy = arena_alloc(&scratch, bytes, 1, err);
    bool kept = copy && (snapshot->is_loading || buffer_read(buffer, 0, bytes, copy, err)) &&
                keep_bytes(snapshot, name, copy, bytes, err) &&
                (!snapshot->is_loading || buffer_write(buffer, 0, bytes, copy, err));
    arena_free(&scratch);
    return kept;
}

bool keep_shares(Snapshot *snapshot, const char *name, Buffer *buffer, Share share, size_t rows,
                 size_t item_bytes, Error *err) {
    size_t own = share.count * item_bytes, pitch = cluster_is_root() ? share.all * item_bytes : own;
    if (item_bytes == 0)
        return true;
    Arena scratch = {0};
    char *copy = arena_alloc(&scratch, rows, pitch, err);
    bool kept =
        copy && (!snapshot->is_loading || transfer(snapshot, name, copy, rows * pitch, err));
    for (size_t row = 0; kept && row < rows; row++) {
        char *items = copy + row * pitch;
        kept = snapshot->is_loading ? cluster_scatter(share, item_bytes, items, err) &&
                                          buffer_write(buffer, row * own, own, items, err)
                                    : buffer_read(buffer, row * own, own, items, err) &&
                                          cluster_gather(share, item_bytes, items, err);
    }
    kept = kept && (snapshot->is_loading || transfer(snapshot, name, copy, rows * pitch, err));
    arena_free(&scratch);
    return kept;
}

bool keep_own_count(Snapshot *snapshot, const char *name, size_t *count, Error *err) {
    Arena scratch = {0};
    size_t *counts;
    TRY(NEW(&scratch, counts, cluster_size(), err));
    counts[cluster_rank()] = *count;
    bool kept = cluster_gather_everywhere(cluster_share_of_ranks(), sizeof *counts, counts, err) &&
                keep_bytes(snapshot, name, counts, cluster_size() * sizeof *counts, err);
    *count = counts[cluster_rank()];
    arena_free(&scratch);
    return kept;
}

bool keep_own_buffer(Snapshot *snapshot, const char *name, Buffer *buffer, size_t bytes,
                     Error *err) {
    return keep_shares(snapshot, name, buffer, cluster_share_of_ranks(), 1, bytes, err);
}

bool keep_division(Snapshot *snapshot, size_t room, bool *is_same, Error *err) {
    size_t division[] = {cluster_size(), room};
    TRY(KEEP(snapshot, "division", division, err));
    *is_same = *is_same && division[0] == cluster_size() && division[1] == room;
    return true;
}
