// An array of floats or of doubles. Draws stay in the precision of the file, which halves the
// memory that a single-precision run needs.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *items;
    bool wide; // doubles
} Reals;

static inline size_t real_size(bool wide) {
    return wide ? sizeof(double) : sizeof(float);
}

static inline double real_at(Reals reals, size_t index) {
    return reals.wide ? ((const double *)reals.items)[index] : ((const float *)reals.items)[index];
}

static inline void real_set(Reals reals, size_t index, double value) {
    if (reals.wide)
        ((double *)reals.items)[index] = value;
    else
        ((float *)reals.items)[index] = (float)value;
}

static inline Reals reals_from(Reals reals, size_t first) {
    return (Reals){(char *)reals.items + first * real_size(reals.wide), reals.wide};
}
