// The figures of stats/ranks.h for a quantity whose draws go by once or twice, in fixed memory.
// Every draw counts in all of them. The quantiles are exact. A sample of the draws only sets the
// scale that turns them into normal scores, and the limits of the two tails.
#pragma once

#include "stats/half_chains.h"
#include "stats/moments.h"
#include "stats/ranks.h"
#include "stats/shortcut.h"

enum { STREAMED_QUANTILES = 3 };

typedef struct {
    RunShape shape;
    size_t sample_size;
    bool wide; // some quantity needs doubles
} StreamPlan;

// One thread's memory.
typedef struct {
    SortEntry *entries;
    Fourier fourier;
    double *products;
} StreamScratch;

typedef struct {
    RankFigures figures;
    RunShape shape;
    size_t draw;    // the next, within its chain
    bool is_repeat; // this pass serves only the quantiles that are still open
    double mean, scale;
    Selection selections[STREAMED_QUANTILES];
    ScoreTable table;
    Shortcut shortcut;
    HalfChains halves;
} RankStream;

size_t rank_stream_bytes(const StreamPlan *plan);

MUST_USE bool stream_scratch_create(Arena *arena, const StreamPlan *plan, StreamScratch *scratch,
                                    Error *err);
MUST_USE bool rank_stream_create(Arena *arena, const StreamPlan *plan, RankStream *stream,
                                 Error *err);

// The draws are all finite, and the sample is spread evenly over them.
void rank_stream_start(RankStream *stream, const Moments *moments, Sorted sample);

// Draws come chain by chain.
void rank_stream_add(RankStream *stream, Reals draws, size_t count, const StreamScratch *scratch);

// Whether the figures are complete. If not, all the draws must go by again.
bool rank_stream_end_pass(RankStream *stream, const StreamScratch *scratch);
