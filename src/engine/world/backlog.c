#include "engine/world/backlog.h"

#include <string.h>

#include "base/numbers.h"

bool backlog_allocate(Arena *arena, Backlog *backlog, Error *err) {
    size_t running = backlog->extent.running, held = cluster_is_root() ? running : 0;
    return NEW(arena, backlog->scores, backlog->extent.scored * backlog->score_bytes, err) &&
           NEW(arena, backlog->steps, running, err) &&
           NEW(arena, backlog->worlds, held * backlog->world_bytes, err) &&
           NEW(arena, backlog->episodes, held, err);
}

void backlog_end_with(Backlog *backlog, const Backlog *rest) {
    size_t scored = rest->extent.scored, running = rest->extent.running;
    size_t before = backlog->extent.running - running;
    if (scored)
        memcpy(backlog->scores + (backlog->extent.scored - scored) * rest->score_bytes,
               rest->scores, scored * rest->score_bytes);
    if (running)
        memcpy(backlog->steps + before, rest->steps, running * sizeof *rest->steps);
    if (!running || !cluster_is_root())
        return;
    memcpy(backlog->worlds + before * rest->world_bytes, rest->worlds, running * rest->world_bytes);
    memcpy(backlog->episodes + before, rest->episodes, running * sizeof *rest->episodes);
}

bool backlog_keep(Arena *arena, Backlog *backlog, Snapshot *snapshot, Error *err) {
    TRY(KEEP(snapshot, "backlog", backlog->extent, err));
    TRY(!snapshot->is_loading || backlog_allocate(arena, backlog, err));
    size_t scored = backlog->extent.scored, running = backlog->extent.running;
    TRY(!scored || keep_bytes(snapshot, "contest_scores", backlog->scores,
                              scored * backlog->score_bytes, err));
    return !running || (keep_bytes(snapshot, "world_steps", backlog->steps,
                                   running * sizeof *backlog->steps, err) &&
                        keep_on_root(snapshot, "worlds", backlog->worlds,
                                     running * backlog->world_bytes, err) &&
                        keep_on_root(snapshot, "world_courses", backlog->episodes,
                                     running * sizeof *backlog->episodes, err));
}

size_t backlog_take_scores(Backlog *backlog, size_t most, char *scores) {
    size_t count = min_size(most, backlog->extent.scored);
    if (count == 0)
        return 0;
    memcpy(scores, backlog->scores, count * backlog->score_bytes);
    backlog->scores += count * backlog->score_bytes;
    backlog->extent.scored -= count;
    backlog->extent.first += count;
    return count;
}

size_t backlog_next_wave(const Backlog *backlog, size_t most) {
    size_t count = 0;
    while (count < min_size(most, backlog->extent.running) &&
           backlog->steps[count] == backlog->steps[0])
        count++;
    return count;
}

void backlog_drop_worlds(Backlog *backlog, size_t count) {
    backlog->extent.running -= count;
    backlog->extent.first += count;
    backlog->steps += count;
    if (!cluster_is_root())
        return;
    backlog->worlds += count * backlog->world_bytes;
    backlog->episodes += count;
}
