#include "stats/sketch.h"

#include <float.h>
#include <string.h>

#include "base/numbers.h"

enum {
    // So many buckets are allowed at any shift. The shift passes RELATIVE_SHIFT, where a bucket's
    // middle is within 1/256 of all its values, only when the capacity forces it to.
    USUAL_BUCKETS = 4096,
    RELATIVE_SHIFT = DBL_MANT_DIG - 1 - 7,

    MOST_BUCKETS = 1 << 16, // 512 doublings at RELATIVE_SHIFT
    FEWEST_BUCKETS = 256,
    BUCKETS_IN_ALL = 1 << 23,
};

static size_t entry_words(const Sketcher *sketcher) {
    return 1 + sketcher->format.words;
}

size_t sketch_bytes(const Sketcher *sketcher, size_t length) {
    return sizeof(Sketch) + length * entry_words(sketcher) * sizeof(uint64_t);
}

Sketch *sketch_new(Arena *arena, const Sketcher *sketcher, Error *err) {
    return arena_alloc(arena, sketch_bytes(sketcher, sketcher->capacity), 1, err);
}

bool sketcher_open(Arena *arena, size_t numbers, CounterFormat format, Sketcher *sketcher,
                   Error *err) {
    size_t share = power_of_two_below(BUCKETS_IN_ALL / numbers);
    *sketcher = (Sketcher){format, .capacity = clamp_size(share, FEWEST_BUCKETS, MOST_BUCKETS)};
    return (sketcher->part = sketch_new(arena, sketcher, err)) &&
           (sketcher->joined = sketch_new(arena, sketcher, err)) &&
           NEW(arena, sketcher->sort_memory, 2 * sketcher->capacity, err);
}

static uint64_t magnitude_bits(double value) {
    uint64_t bits;
    value = fabs(value);
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double magnitude_of_bits(uint64_t bits) {
    double value = DBL_MAX;
    if (bits < magnitude_bits(DBL_MAX))
        memcpy(&value, &bits, sizeof value);
    return value;
}

// Rounding up twice is rounding up once, so it does not matter when the shift grew.
static int64_t coarsened(int64_t bucket, uint64_t shift) {
    uint64_t size = (uint64_t)(bucket < 0 ? -bucket : bucket);
    int64_t rounded = (int64_t)((size + ((uint64_t)1 << shift) - 1) >> shift);
    return bucket < 0 ? -rounded : rounded;
}

Span sketch_span(const Sketcher *sketcher, const Sketch *sketch, size_t index) {
    int64_t bucket = (int64_t)sketch->entries[index * entry_words(sketcher)];
    if (bucket == 0)
        return (Span){0, 0};
    uint64_t size = (uint64_t)(bucket < 0 ? -bucket : bucket);
    double inner = magnitude_of_bits(((size - 1) << sketch->shift) + 1);
    double outer = magnitude_of_bits(size << sketch->shift);
    return bucket < 0 ? (Span){-outer, -inner} : (Span){inner, outer};
}

// Goes through the entries of two sketches in rising order, as buckets of a shift no less than
// either's.
typedef struct {
    const Sketch *sketches[2];
    size_t stride, shift, passed[2];
    int64_t bucket;
    const uint64_t *counter;
} Walk;

static int64_t next_bucket(const Walk *walk, int side) {
    const Sketch *sketch = walk->sketches[side];
    if (walk->passed[side] == sketch->length)
        return INT64_MAX;
    return coarsened((int64_t)sketch->entries[walk->passed[side] * walk->stride],
                     walk->shift - sketch->shift);
}

static bool walk_on(Walk *walk) {
    int64_t next[] = {next_bucket(walk, 0), next_bucket(walk, 1)};
    int side = next[1] < next[0];
    walk->bucket = next[side];
    if (walk->bucket == INT64_MAX)
        return false;
    walk->counter = walk->sketches[side]->entries + walk->passed[side]++ * walk->stride + 1;
    return true;
}

// Fills sketcher->joined, unless the shift leaves too many buckets.
static bool join(const Sketcher *sketcher, const Sketch *a, const Sketch *b, size_t shift) {
    size_t stride = entry_words(sketcher), length = 0;
    size_t most = min_size(sketcher->capacity, shift < RELATIVE_SHIFT ? USUAL_BUCKETS : SIZE_MAX);
    uint64_t *last = NULL;
    for (Walk walk = {{a, b}, .stride = stride, .shift = shift}; walk_on(&walk);) {
        if (last && (int64_t)last[0] == walk.bucket) {
            counter_add(sketcher->format, last + 1, walk.counter);
            continue;
        }
        TRY(length < most);
        last = sketcher->joined->entries + length++ * stride;
        last[0] = (uint64_t)walk.bucket;
        for (size_t k = 1; k < stride; k++)
            last[k] = walk.counter[k - 1];
    }
    *sketcher->joined = (Sketch){a->trials + b->trials, shift, length};
    return true;
}

void sketch_merge(const Sketcher *sketcher, Sketch *sketch, const Sketch *other) {
    size_t low = max_size(sketch->shift, other->shift), high = SKETCH_GREATEST_SHIFT;
    if (!join(sketcher, sketch, other, low)) {
        while (high - low > 1) {
            size_t middle = (low + high) / 2;
            *(join(sketcher, sketch, other, middle) ? &high : &low) = middle;
        }
        join(sketcher, sketch, other, high);
    }
    memcpy(sketch, sketcher->joined, sketch_bytes(sketcher, sketcher->joined->length));
}

void sketch_add(const Sketcher *sketcher, Sketch *sketch, const double *values,
                const double *weights, size_t count, unsigned shift) {
    if (!count)
        return;
    Sorted sorted = sort_reals((Reals){(void *)values, true}, count, sketcher->sort_memory);
    Sketch *part = sketcher->part;
    *part = (Sketch){.shift = shift, .length = count};
    for (size_t i = 0; i < count; i++) {
        int64_t size = (int64_t)magnitude_bits(sorted.values[i]);
        uint64_t *entry = part->entries + i * entry_words(sketcher);
        entry[0] = (uint64_t)coarsened(sorted.values[i] < 0 ? -size : size, shift);
        counter_set(sketcher->format, entry + 1, weights[sorted.entries[i].position]);
    }
    sketch_merge(sketcher, sketch, part);
}

size_t sketch_find(const Sketcher *sketcher, const Sketch *sketch, double probability,
                   bool is_conditional, Tail *tail) {
    double total = is_conditional ? 0 : (double)sketch->trials;
    for (size_t i = 0; is_conditional && i < sketch->length; i++)
        total += counter_value(sketcher->format, sketch->entries + i * entry_words(sketcher) + 1);
    *tail = tail_of_quantile(sketcher->format, probability, total);
    return tail_find(tail, sketcher->format, sketch->entries + 1, entry_words(sketcher),
                     sketch->length);
}
