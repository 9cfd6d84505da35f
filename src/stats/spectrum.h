// Sums of lagged products at every lag, as the Fourier transform of the power spectrum. Each lane
// is a series of its own.
#pragma once

#include "base/arena.h"
#include "stats/lanes.h"

// A transform takes this many series in each lane: the real and imaginary parts of two.
enum { SHARING_SERIES = 4 };

typedef struct {
    Lanes series[SHARING_SERIES];
} Point;

// One thread's room for a transform.
typedef struct {
    size_t length, size; // of a series, and of the transform
    Point *points;
    struct Root *roots;
} Fourier;

MUST_USE bool fourier_create(Arena *arena, size_t length, Fourier *fourier, Error *err);

// The size of the transform for series of this length.
size_t fourier_size(size_t length);

// One frequency.
typedef struct {
    double lanes[LANES];
} Power;

// Adds the spectra of the series in the first `length` points to power[size].
void fourier_add_power(const Fourier *fourier, Power *power);

// Fills products[length] for one lane. Spectra add, so one transform back serves all series.
void fourier_products(const Fourier *fourier, const Power *power, size_t lane, double *products);
