// Hands blocks of input to several consumers, each of which takes them in order. No thread waits
// for a whole block to be finished: reading runs ahead, and so do the quicker consumers.
#pragma once

#include "base/arena.h"

// Block b may use buffer b % PIPELINE_BUFFERS.
enum { PIPELINE_BUFFERS = 4 };

typedef struct {
    size_t blocks, consumers;
    bool (*read)(void *context, size_t block, Error *err);
    void (*consume)(void *context, size_t thread, size_t block, size_t consumer);
    void *context;
} Pipeline;

MUST_USE bool pipeline_run(Arena *arena, const Pipeline *pipeline, size_t threads, Error *err);
