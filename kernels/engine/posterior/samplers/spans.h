// The U-turn checks of nuts. They join stretches of trajectory in pairs, as its tree does.
#ifndef SIMRUN_SPANS_H
#define SIMRUN_SPANS_H

#include <engine/posterior/samplers/points.h>

// Of a stretch of 2^level points: the sum of its momenta, the oldest and the newest.
typedef struct {
    simrun_kept sum, first, last;
} simrun_span;

// A span that ends at the worker, and is still being joined to others. A small sum is in registers.
#define SIMRUN_SMALL_SPAN (SIMRUN_DIMENSION <= 12 && !SIMRUN_BY_GROUP)
typedef struct {
#if SIMRUN_SMALL_SPAN
    real sum[SIMRUN_DIMENSION];
#define SIMRUN_OPEN_SUM(span, k) (span)->sum[k]
#else
    simrun_kept sum;
#define SIMRUN_OPEN_SUM(span, k) SIMRUN_KEPT((span)->sum, k)
#endif
    simrun_kept first;
} simrun_open_span;

// This many rows are read before any is written, so that the reads wait for memory together.
#define SIMRUN_BATCH_ROWS (!SIMRUN_GPU ? 1 : SIMRUN_BY_GROUP ? 2 : 16)
#define SIMRUN_EACH_BATCH(from)                                              \
    SIMRUN_UNROLL for (int from = SIMRUN_FIRST_OWN; from < SIMRUN_DIMENSION; \
                       from += SIMRUN_BATCH_ROWS * SIMRUN_OWN_STRIDE)
#define SIMRUN_EACH_IN_BATCH(b, k, from)                               \
    SIMRUN_GPU_UNROLL for (int b = 0, k = from; b < SIMRUN_BATCH_ROWS; \
                           b++, k += SIMRUN_OWN_STRIDE) if (k < SIMRUN_DIMENSION)

// Levels count from 1. `is_reversed` says that the trajectory goes on from the oldest point.
SIMRUN_INLINE simrun_span simrun_span_at(const simrun_worker *w, int level, bool is_reversed) {
    int number = SIMRUN_NUTS_VECTORS + SIMRUN_NUTS_VECTORS_PER_LEVEL * (level - 1);
    return (simrun_span){simrun_kept_vector(w, number),
                         simrun_kept_vector(w, number + 1 + is_reversed),
                         simrun_kept_vector(w, number + 2 - is_reversed)};
}

// Opens the span of the worker's point and the one before, which will end up at `level`, and says
// if they turn back. For two points the three checks of simrun_join are the same.
SIMRUN_INLINE bool simrun_pair(const simrun_worker *w, simrun_kept before, simrun_open_span *span,
                               int level) {
#if !SIMRUN_SMALL_SPAN
    span->sum = simrun_span_at(w, level, false).sum;
#endif
    span->first = before;
    real along[2] = {0, 0};
    SIMRUN_EACH_BATCH(from) {
        real firsts[SIMRUN_BATCH_ROWS];
        SIMRUN_EACH_IN_BATCH(b, k, from) firsts[b] = SIMRUN_KEPT(before, k);
        SIMRUN_EACH_IN_BATCH(b, k, from) {
            real last = w->r[k], sum = firsts[b] + last;
            along[0] += sum * firsts[b];
            along[1] += sum * last;
            SIMRUN_OPEN_SUM(span, k) = sum;
        }
    }
    simrun_sum_coordinates(w, along, 2);
    return fmin(along[0], along[1]) <= 0;
}

// Extends a span back over its older neighbour, and says if they turn back: as a whole, or either
// one with the first point of the other.
SIMRUN_INLINE bool simrun_join(const simrun_worker *w, simrun_span older, simrun_open_span *newer) {
    real along[6] = {0, 0, 0, 0, 0, 0};
    SIMRUN_EACH_BATCH(from) {
        real sums[SIMRUN_BATCH_ROWS];
        SIMRUN_EACH_IN_BATCH(b, k, from) {
            real first = SIMRUN_KEPT(older.first, k), before_seam = SIMRUN_KEPT(older.last, k);
            real after_seam = SIMRUN_KEPT(newer->first, k), last = w->r[k];
            real older_sum = SIMRUN_KEPT(older.sum, k), newer_sum = SIMRUN_OPEN_SUM(newer, k);
            real older_on = older_sum + after_seam, newer_back = before_seam + newer_sum;
            sums[b] = older_sum + newer_sum;
            along[0] += sums[b] * first;
            along[1] += sums[b] * last;
            along[2] += older_on * first;
            along[3] += older_on * after_seam;
            along[4] += newer_back * before_seam;
            along[5] += newer_back * last;
        }
        SIMRUN_EACH_IN_BATCH(b, k, from) SIMRUN_OPEN_SUM(newer, k) = sums[b];
    }
    newer->first = older.first;
    simrun_sum_coordinates(w, along, 6);
    return fmin(fmin(along[0], along[1]),
                fmin(fmin(along[2], along[3]), fmin(along[4], along[5]))) <= 0;
}

SIMRUN_INLINE void simrun_close_span(const simrun_worker *w, const simrun_open_span *span,
                                     int level) {
    simrun_span stored = simrun_span_at(w, level, false);
    SIMRUN_EACH_BATCH(from) {
        real firsts[SIMRUN_BATCH_ROWS];
        SIMRUN_EACH_IN_BATCH(b, k, from) firsts[b] = SIMRUN_KEPT(span->first, k);
        SIMRUN_EACH_IN_BATCH(b, k, from) SIMRUN_KEPT(stored.first, k) = firsts[b];
    }
#if SIMRUN_SMALL_SPAN
    SIMRUN_EACH(k) SIMRUN_KEPT(stored.sum, k) = span->sum[k];
#endif
    simrun_keep(stored.last, w->r);
}

#endif
