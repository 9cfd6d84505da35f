// Each kind's plots, as members of the object that is being written. They keep to the page's room.
#pragma once

#include "report/digest.h"
#include "report/page/writer.h"

// The i-th of `count` evenly spaced places among `all`, the first and the last among them.
static inline size_t spaced_index(size_t i, size_t count, size_t all) {
    return count > 1 ? i * (all - 1) / (count - 1) : 0;
}

typedef bool Plotter(Arena *arena, Reader *reader, const Digest *digest, Page *page, Error *err);

Plotter plot_draws, plot_trials, plot_world;

// Writes nothing if no world was recorded.
MUST_USE bool plot_replay(Arena *arena, Reader *reader, Page *page, Error *err);
