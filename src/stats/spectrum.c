#include "stats/spectrum.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

// A Point as the transform sees it. The real part of the autocorrelation of x + iy is the sum of
// theirs, which is why two series can share a transform.
typedef struct __attribute__((may_alias)) {
    Octet re, im;
} Complex;

// The steps become part of each version of the transform, and so use its instructions.
#define STEP static inline __attribute__((always_inline))

typedef struct Root {
    float re, im;
} Root;

// Padding to twice the length keeps the products from wrapping around.
size_t fourier_size(size_t length) {
    return 2 * power_of_two_below(2 * max_size(length, 2) - 1);
}

bool fourier_create(Arena *arena, size_t length, Fourier *fourier, Error *err) {
    *fourier = (Fourier){.length = length, .size = fourier_size(length)};
    char *room = arena_alloc(arena, fourier->size + 1, sizeof(Point), err);
    TRY(room);
    fourier->points = (Point *)(room + -(uintptr_t)room % sizeof(Point)); // on a cache line
    return NEW(arena, fourier->roots, fourier->size / 4 * 3, err);
}

// Left until first use, since many runs never need the transform.
static void fill_roots(const Fourier *fourier) {
    if (fourier->roots[0].re == 1)
        return;
    for (size_t k = 0; k < fourier->size / 4 * 3; k++) {
        double angle = -2 * M_PI * (double)k / (double)fourier->size;
        fourier->roots[k] = (Root){(float)cos(angle), (float)sin(angle)};
    }
}

STEP void put_times(Complex *to, const Complex *x, Root root) {
    to->re = x->re * root.re - x->im * root.im;
    to->im = x->re * root.im + x->im * root.re;
}

// The transform of four points, in bit-reversed order.
STEP void butterfly(const Complex *x, size_t gap, Complex *y) {
    const Complex *a = x, *b = a + gap, *c = b + gap, *d = c + gap;
    Complex even_sum = {a->re + c->re, a->im + c->im}, even_step = {a->re - c->re, a->im - c->im};
    Complex odd_sum = {b->re + d->re, b->im + d->im};
    Complex odd_step = {b->im - d->im, d->re - b->re}; // times -i
    y[0].re = even_sum.re + odd_sum.re;
    y[0].im = even_sum.im + odd_sum.im;
    y[1].re = even_sum.re - odd_sum.re;
    y[1].im = even_sum.im - odd_sum.im;
    y[2].re = even_step.re + odd_step.re;
    y[2].im = even_step.im + odd_step.im;
    y[3].re = even_step.re - odd_step.re;
    y[3].im = even_step.im - odd_step.im;
}

// Leaves four transforms of a quarter the length to do.
STEP void split_in_four(Complex *x, size_t quarter, const Root *roots, size_t stride) {
    for (size_t k = 0; k < quarter; k++) {
        Complex y[4];
        butterfly(x + k, quarter, y);
        x[k].re = y[0].re;
        x[k].im = y[0].im;
        put_times(&x[k + quarter], &y[1], roots[2 * k * stride]);
        put_times(&x[k + 2 * quarter], &y[2], roots[k * stride]);
        put_times(&x[k + 3 * quarter], &y[3], roots[3 * k * stride]);
    }
}

STEP void transform_two(Complex *x) {
    Complex step = {x[0].re - x[1].re, x[0].im - x[1].im};
    x[0].re += x[1].re;
    x[0].im += x[1].im;
    x[1].re = step.re;
    x[1].im = step.im;
}

// The discrete Fourier transform by decimation in frequency, in place, with its output in
// bit-reversed order. It goes depth first, so that the short transforms stay in the cache.
STEP void transform(const Fourier *fourier) {
    Complex *x = (Complex *)fourier->points;
    size_t size = fourier->size, last = size;
    while (last > 4)
        last /= 4;
    for (size_t first = 0; first < size; first += last) {
        for (size_t span = size, stride = 1; span > last; span /= 4, stride *= 4)
            if ((first & (span - 1)) == 0)
                split_in_four(x + first, span / 4, fourier->roots, stride);
        if (last == 4)
            butterfly(x + first, 1, x + first);
        else
            transform_two(x + first);
    }
}

IN_OCTETS static void add_power(const Fourier *fourier, Power *power) {
    const Complex *x = (const Complex *)fourier->points;
    transform(fourier);
    for (size_t k = 0; k < fourier->size; k++) {
        Octet square = x[k].re * x[k].re + x[k].im * x[k].im;
        Lanes parts[2];
        memcpy(parts, &square, sizeof parts);
        Lanes sum = parts[0] + parts[1];
        for (size_t lane = 0; lane < LANES; lane++)
            power[k].lanes[lane] += sum[lane];
    }
}

void fourier_add_power(const Fourier *fourier, Power *power) {
    fill_roots(fourier);
    memset(fourier->points + fourier->length, 0, (fourier->size - fourier->length) * sizeof(Point));
    add_power(fourier, power);
}

// Adds 1 to a number whose bits are in reverse order.
static size_t next_reversed(size_t reversed, size_t size) {
    size_t bit = size / 2;
    for (; reversed & bit; bit /= 2)
        reversed ^= bit;
    return reversed | bit;
}

// The power is real, so the real part of its transform is the same in either direction.
void fourier_products(const Fourier *fourier, const Power *power, size_t lane, double *products) {
    size_t size = fourier->size;
    fill_roots(fourier);
    for (size_t k = 0, reversed = 0; k < size; k++, reversed = next_reversed(reversed, size))
        fourier->points[k] = (Point){{{(float)(power[reversed].lanes[lane] / (double)size)}}};
    transform(fourier);
    for (size_t lag = 0, reversed = 0; lag < fourier->length;
         lag++, reversed = next_reversed(reversed, size))
        products[lag] = fourier->points[reversed].series[0][0];
}
