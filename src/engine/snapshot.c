#include "engine/snapshot.h"

#include <string.h>

#include "base/numbers.h"
#include "engine/spaced.h"

bool keep_on_root(Snapshot *snapshot, const char *name, void *bytes, size_t count, Error *err) {
    if (!cluster_is_root())
        return true;
    return snapshot->is_loading ? checkpoint_get(snapshot->checkpoint, name, bytes, count, err)
                                : checkpoint_put(snapshot->draft, name, bytes, count, err);
}

bool keep_bytes(Snapshot *snapshot, const char *name, void *bytes, size_t count, Error *err) {
    return keep_on_root(snapshot, name, bytes, count, err) &&
           (!snapshot->is_loading || cluster_broadcast(bytes, count, err));
}

bool keep_start(Snapshot *snapshot, const char *name, void *bytes, size_t count, Error *err) {
    Blob entry = {0};
    TRY(!snapshot->is_loading || !cluster_is_root() ||
        checkpoint_take(snapshot->checkpoint, name, &entry, err));
    if (entry.count <= count)
        return keep_bytes(snapshot, name, bytes, count, err);
    memcpy(bytes, entry.bytes, count);
    return cluster_broadcast(bytes, count, err);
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

static bool keep_gathered(Snapshot *snapshot, const char *name, void *items, Share share,
                          size_t item_bytes, Error *err) {
    return (snapshot->is_loading || cluster_gather(share, item_bytes, items, err)) &&
           keep_on_root(snapshot, name, items, share.all * item_bytes, err) &&
           (!snapshot->is_loading || cluster_scatter(share, item_bytes, items, err));
}

bool keep_items(Snapshot *snapshot, const char *name, void *items, Share share, size_t item_bytes,
                Error *err) {
    if (!cluster_is_root() || share.count == share.all)
        return keep_gathered(snapshot, name, items, share, item_bytes, err);
    Arena scratch = {0};
    char *all = arena_alloc(&scratch, share.all, item_bytes, err);
    TRY(all);
    memcpy(all, items, share.count * item_bytes);
    bool kept = keep_gathered(snapshot, name, all, share, item_bytes, err);
    memcpy(items, all, share.count * item_bytes);
    arena_free(&scratch);
    return kept;
}

bool keep_shares(Snapshot *snapshot, const char *name, Buffer *buffer, Share share,
                 size_t item_bytes, size_t stride, Error *err) {
    if (item_bytes == 0)
        return true;
    Arena scratch = {0};
    char *items = arena_alloc(&scratch, share.count, item_bytes, err);
    bool kept = items &&
                (snapshot->is_loading ||
                 buffer_read_spaced(buffer, share.count, item_bytes, stride, items, err)) &&
                keep_items(snapshot, name, items, share, item_bytes, err) &&
                (!snapshot->is_loading ||
                 buffer_write_spaced(buffer, share.count, item_bytes, stride, items, err));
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
    return keep_shares(snapshot, name, buffer, cluster_share_of_ranks(), bytes, bytes, err);
}

bool keep_division(Snapshot *snapshot, size_t room, bool *is_same, Error *err) {
    size_t division[] = {cluster_size(), room};
    TRY(KEEP(snapshot, "division", division, err));
    *is_same =
        *is_same && !snapshot->is_elsewhere && division[0] == cluster_size() && division[1] == room;
    return true;
}
