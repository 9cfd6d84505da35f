#include "stats/autocovariance.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "stats/spread.h"

// Four floats, which every processor adds at once. A block is short enough to sum in float.
typedef float Lanes __attribute__((vector_size(16)));
enum { LANES = 4, BLOCK = 1024 };

static Lanes load(const float *values) {
    Lanes lanes;
    memcpy(&lanes, values, sizeof lanes);
    return lanes;
}

static float add_lanes(Lanes lanes) {
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

// Four sums at a time hide the latency of addition.
static float block_dot(const float *x, const float *y, size_t count) {
    Lanes a = {0}, b = {0}, c = {0}, d = {0};
    size_t i = 0;
    for (; i + 4 * LANES <= count; i += 4 * LANES) {
        a += load(x + i) * load(y + i);
        b += load(x + i + LANES) * load(y + i + LANES);
        c += load(x + i + 2 * LANES) * load(y + i + 2 * LANES);
        d += load(x + i + 3 * LANES) * load(y + i + 3 * LANES);
    }
    for (; i + LANES <= count; i += LANES)
        a += load(x + i) * load(y + i);
    float sum = add_lanes((a + b) + (c + d));
    for (; i < count; i++)
        sum += x[i] * y[i];
    return sum;
}

static float block_sum(const float *x, size_t count) {
    Lanes lanes = {0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        lanes += load(x + i);
    float sum = add_lanes(lanes);
    for (; i < count; i++)
        sum += x[i];
    return sum;
}

static double centre_chain(float *x, size_t length) {
    double sum = 0;
    for (size_t first = 0; first < length; first += BLOCK)
        sum += block_sum(x + first, min_size(BLOCK, length - first));
    float mean = (float)(sum / (double)length);
    size_t i = 0;
    for (; i + LANES <= length; i += LANES) {
        Lanes centred = load(x + i) - mean;
        memcpy(x + i, &centred, sizeof centred);
    }
    for (; i < length; i++)
        x[i] -= mean;
    return mean;
}

double series_centre(Series series) {
    Spread means = {0};
    for (size_t chain = 0; chain < series.chains; chain++)
        spread_add(&means, centre_chain(series.values + chain * series.length, series.length));
    return spread_variance(means);
}

double lagged_products(Series series, size_t lag) {
    double sum = 0;
    size_t pairs = series.length - lag;
    for (size_t chain = 0; chain < series.chains; chain++) {
        const float *x = series.values + chain * series.length;
        for (size_t first = 0; first < pairs; first += BLOCK)
            sum += block_dot(x + first, x + first + lag, min_size(BLOCK, pairs - first));
    }
    return sum;
}

typedef struct Complex {
    double re, im;
} Complex;

bool spectrum_create(Arena *arena, size_t length, Spectrum *spectrum, Error *err) {
    // Padding to twice the length keeps the products from wrapping around.
    spectrum->size = 2 * power_of_two_below(2 * max_size(length, 1) - 1);
    return NEW(arena, spectrum->points, spectrum->size, err) &&
           NEW(arena, spectrum->roots, spectrum->size / 2, err) &&
           NEW(arena, spectrum->power, spectrum->size, err);
}

// Left until first use, since most runs never need the transform.
static void fill_roots(Spectrum *spectrum) {
    if (spectrum->roots[0].re == 1)
        return;
    for (size_t k = 0; k < spectrum->size / 2; k++) {
        double angle = -2 * M_PI * (double)k / (double)spectrum->size;
        spectrum->roots[k] = (Complex){cos(angle), sin(angle)};
    }
}

static Complex times(Complex a, Complex b) {
    return (Complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static void butterfly(Complex *a, Complex *b) {
    Complex sum = {a->re + b->re, a->im + b->im};
    *b = (Complex){a->re - b->re, a->im - b->im};
    *a = sum;
}

// The discrete Fourier transform, in place, with its output in bit-reversed order.
static void transform_to_scrambled(Complex *x, size_t size, const Complex *roots, size_t stride) {
    size_t half = size / 2;
    for (size_t k = 0; k < half; k++) {
        butterfly(&x[k], &x[half + k]);
        x[half + k] = times(x[half + k], roots[k * stride]);
    }
    if (half > 1) {
        transform_to_scrambled(x, half, roots, 2 * stride);
        transform_to_scrambled(x + half, half, roots, 2 * stride);
    }
}

// The same transform, with its input in bit-reversed order; so neither has to reorder.
static void transform_from_scrambled(Complex *x, size_t size, const Complex *roots, size_t stride) {
    size_t half = size / 2;
    if (half > 1) {
        transform_from_scrambled(x, half, roots, 2 * stride);
        transform_from_scrambled(x + half, half, roots, 2 * stride);
    }
    for (size_t k = 0; k < half; k++) {
        x[half + k] = times(x[half + k], roots[k * stride]);
        butterfly(&x[k], &x[half + k]);
    }
}

// Two chains share a transform: the real part of the autocorrelation of x + iy is the sum of
// theirs. Power spectra add, so one transform back serves all chains.
const double *all_lagged_products(Series series, Spectrum *spectrum) {
    size_t size = spectrum->size;
    Complex *points = spectrum->points;
    double *power = spectrum->power;
    fill_roots(spectrum);
    memset(power, 0, size * sizeof *power);
    for (size_t chain = 0; chain < series.chains; chain += 2) {
        const float *x = series.values + chain * series.length, *y = x + series.length;
        for (size_t t = 0; t < series.length; t++)
            points[t] = (Complex){x[t], chain + 1 < series.chains ? y[t] : 0};
        memset(points + series.length, 0, (size - series.length) * sizeof *points);
        transform_to_scrambled(points, size, spectrum->roots, 1);
        for (size_t k = 0; k < size; k++)
            power[k] += points[k].re * points[k].re + points[k].im * points[k].im;
    }
    for (size_t k = 0; k < size; k++)
        points[k] = (Complex){power[k] / (double)size, 0};
    transform_from_scrambled(points, size, spectrum->roots, 1);
    for (size_t lag = 0; lag < series.length; lag++)
        power[lag] = points[lag].re;
    return power;
}
