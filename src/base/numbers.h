// Arithmetic on counts, and the plain mean.
#pragma once

#include <stddef.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t clamp_size(size_t value, size_t low, size_t high) {
    return max_size(low, min_size(value, high));
}

static inline size_t divide_up(size_t count, size_t divisor) {
    return count / divisor + (count % divisor != 0);
}

static inline size_t round_up(size_t count, size_t multiple) {
    return divide_up(count, multiple) * multiple;
}

// The largest power of two that is at most `count`, and at least 1.
static inline size_t power_of_two_below(size_t count) {
    size_t power = 1;
    while (power <= count / 2)
        power *= 2;
    return power;
}

static inline double mean_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}
