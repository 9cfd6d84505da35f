#include "stats/autocovariance.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "stats/spread.h"

// Short enough to sum in float.
enum { BLOCK = 1024 };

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

bool spectrum_create(Arena *arena, size_t length, Spectrum *spectrum, Error *err) {
    return fourier_create(arena, length, &spectrum->fourier, err) &&
           NEW(arena, spectrum->power, spectrum->fourier.size, err) &&
           NEW(arena, spectrum->products, length, err);
}

// One value from each of the next few chains, as far as there are any.
static Lanes across_chains(Series series, size_t first_chain, size_t t) {
    Lanes lanes = {0};
    for (size_t chain = first_chain; chain < min_size(first_chain + LANES, series.chains); chain++)
        lanes[chain - first_chain] = series.values[chain * series.length + t];
    return lanes;
}

const double *all_lagged_products(Series series, Spectrum *spectrum) {
    const Fourier *fourier = &spectrum->fourier;
    Power *power = spectrum->power;
    memset(power, 0, fourier->size * sizeof *power);
    for (size_t chain = 0; chain < series.chains; chain += SHARING_SERIES * LANES) {
        for (size_t t = 0; t < series.length; t++)
            for (size_t k = 0; k < SHARING_SERIES; k++)
                fourier->points[t].series[k] = across_chains(series, chain + k * LANES, t);
        fourier_add_power(fourier, power);
    }
    for (size_t k = 0; k < fourier->size; k++)
        for (size_t lane = 1; lane < LANES; lane++)
            power[k].lanes[0] += power[k].lanes[lane];
    fourier_products(fourier, power, 0, spectrum->products);
    return spectrum->products;
}
