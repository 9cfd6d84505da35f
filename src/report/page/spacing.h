// Which few of many things to show.
#pragma once

#include <math.h>
#include <stddef.h>

// The i-th of `count` evenly spaced places among `all`, the first and the last among them.
static inline size_t spaced_index(size_t i, size_t count, size_t all) {
    return count > 1 ? i * (all - 1) / (count - 1) : 0;
}

// Steps of the golden ratio cover `all` places evenly, and fall in with no period of theirs.
static inline size_t golden_index(size_t i, size_t all) {
    return (size_t)(fmod((double)i * 0.6180339887, 1) * (double)all);
}
