#include "stats/sort.h"

#include <string.h>

#include "base/numbers.h"

enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS, DIGITS = 3 };
enum { ENTRIES_PER_CACHE_LINE = 64 / sizeof(SortEntry), CACHED_ENTRIES = 1 << 15 };

// Keys are bit patterns whose order as integers is the order of the numbers: a negative number has
// all its bits flipped, and a positive one its sign.
static uint32_t float_key(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (-(bits >> 31) | 1U << 31);
}

static float key_float(uint32_t key) {
    uint32_t bits = key ^ (((key >> 31) - 1) | 1U << 31);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t double_key(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (-(bits >> 63) | 1ULL << 63);
}

static uint32_t digit_of(uint32_t key, int place) {
    return key >> (place * DIGIT_BITS) & (DIGIT_VALUES - 1);
}

// One pass of a stable radix sort. `next` has how many keys have each digit.
static inline void scatter(const SortEntry *from, SortEntry *to, size_t count, int place,
                           uint32_t *next) {
    for (uint32_t digit = 0, before = 0; digit < DIGIT_VALUES; digit++) {
        uint32_t size = next[digit];
        next[digit] = before;
        before += size;
    }
    for (size_t i = 0; i < count; i++) {
        SortEntry entry = from[i];
        size_t slot = next[digit_of(entry.key, place)]++;
        // The processor cannot follow this many streams by itself.
        if (count > CACHED_ENTRIES)
            __builtin_prefetch(&to[min_size(slot + ENTRIES_PER_CACHE_LINE, count - 1)], 1);
        to[slot] = entry;
    }
}

// By key. Three passes leave the result in `to`.
static void sort_entries(SortEntry *from, SortEntry *to, size_t count) {
    uint32_t slots[DIGITS][DIGIT_VALUES] = {{0}};
    for (size_t i = 0; i < count; i++) {
        uint32_t key = from[i].key;
        slots[0][digit_of(key, 0)]++;
        slots[1][digit_of(key, 1)]++;
        slots[2][digit_of(key, 2)]++;
    }
    scatter(from, to, count, 0, slots[0]);
    scatter(to, from, count, 1, slots[1]);
    scatter(from, to, count, 2, slots[2]);
}

static Sorted sort_floats(const float *values, size_t count, SortEntry *first, SortEntry *second) {
    for (size_t i = 0; i < count; i++)
        first[i] = (SortEntry){float_key(values[i]), (uint32_t)i};
    sort_entries(first, second, count);
    Sorted sorted = {(void *)first, second, count};
    for (size_t i = 0; i < count; i++)
        sorted.values[i] = key_float(second[i].key);
    return sorted;
}

// By the low half of each key, then by the high half.
static Sorted sort_doubles(const double *values, size_t count, SortEntry *first,
                           SortEntry *second) {
    for (size_t i = 0; i < count; i++)
        first[i] = (SortEntry){(uint32_t)double_key(values[i]), (uint32_t)i};
    sort_entries(first, second, count);
    for (size_t i = 0; i < count; i++)
        second[i].key = (uint32_t)(double_key(values[second[i].position]) >> 32);
    sort_entries(second, first, count);
    Sorted sorted = {(void *)second, first, count};
    for (size_t i = 0; i < count; i++)
        sorted.values[i] = values[first[i].position];
    return sorted;
}

Sorted sort_reals(Reals values, size_t count, SortEntry *memory) {
    return values.wide ? sort_doubles(values.items, count, memory, memory + count)
                       : sort_floats(values.items, count, memory, memory + count);
}

double sorted_quantile(Sorted sorted, double probability) {
    double place = probability * (double)(sorted.count - 1);
    size_t below = (size_t)place, above = min_size(below + 1, sorted.count - 1);
    return sorted.values[below] +
           (place - (double)below) * (sorted.values[above] - sorted.values[below]);
}
