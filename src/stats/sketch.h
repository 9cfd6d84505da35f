// The distribution of one number in bounded memory, in a form that lets parts be joined.
//
// A value's bucket is its sign, and the bits of its magnitude as a double, rounded up to a multiple
// of 2^shift. So buckets are narrow where doubles are dense, and 0 has one to itself. Only those
// that hold something are listed. The shift is the least that leaves few enough of them, which
// follows from the set of values alone, however it was divided or ordered.
#pragma once

#include "base/arena.h"
#include "stats/counter.h"
#include "stats/sort.h"
#include "stats/span.h"

enum { SKETCH_GREATEST_SHIFT = 63 };

// Plain data, of sketch_bytes. Zeroed, it is empty.
typedef struct {
    uint64_t trials; // with a finite value; the caller counts them
    uint64_t shift, length;
    uint64_t entries[]; // [length][1 + words], rising: a bucket as an int64_t, then its counter
} Sketch;

// What the sketches of one run or pool share.
typedef struct {
    CounterFormat format;
    size_t capacity; // the most buckets in a sketch
    Sketch *part, *joined;
    SortEntry *sort_memory;
} Sketcher;

// The capacity falls as there are more `numbers` to sketch.
MUST_USE bool sketcher_open(Arena *arena, size_t numbers, CounterFormat format, Sketcher *sketcher,
                            Error *err);

// An empty sketch with room for the capacity, or NULL.
MUST_USE Sketch *sketch_new(Arena *arena, const Sketcher *sketcher, Error *err);

size_t sketch_bytes(const Sketcher *sketcher, size_t length);

static inline uint64_t *sketch_counter(const Sketcher *sketcher, Sketch *sketch, size_t index) {
    return sketch->entries + index * (1 + sketcher->format.words) + 1;
}

// The doubles of a bucket.
Span sketch_span(const Sketcher *sketcher, const Sketch *sketch, size_t index);

// Adds at most the capacity of finite values, which are known only to within buckets of `shift`.
void sketch_add(const Sketcher *sketcher, Sketch *sketch, const double *values,
                const double *weights, size_t count, unsigned shift);

void sketch_merge(const Sketcher *sketcher, Sketch *sketch, const Sketch *other);

// The bucket that holds a quantile, and in `tail` what is left of its tail there. Gives the length
// if there is none: no value was finite, or the ratios add up to less than the tail. The tail is a
// share of the trials or, with `is_conditional`, of the sum of their ratios.
size_t sketch_find(const Sketcher *sketcher, const Sketch *sketch, double probability,
                   bool is_conditional, Tail *tail);
