#include "stats/half_chains.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

// Short batches of antithetic draws have negative autocorrelations that Geyer's sum would drop.
enum { MOST_UNBATCHED = 1 << 14, LEAST_BATCH = 16, MOST_BATCHES = 1 << 13 };

HalfShape half_shape(size_t length) {
    size_t batch =
        length > MOST_UNBATCHED ? max_size(divide_up(length, MOST_BATCHES), LEAST_BATCH) : 1;
    return (HalfShape){length, batch, divide_up(length, batch)};
}

size_t half_chains_bytes(HalfShape shape) {
    return fourier_size(shape.points) * sizeof(Power) +
           SHARING_SERIES * shape.points * sizeof(Lanes);
}

bool half_chains_create(Arena *arena, HalfShape shape, HalfChains *halves, Error *err) {
    *halves = (HalfChains){.shape = shape};
    return NEW(arena, halves->power, fourier_size(shape.points), err) &&
           NEW(arena, halves->points, SHARING_SERIES * shape.points, err);
}

static Lanes *open_points(const HalfChains *halves) {
    return halves->points + halves->waiting * halves->shape.points;
}

// Also leaves the differences, which may take the draws' place.
static void add_to_sums(HalfChains *halves, const Lanes *draws, const float *folded, size_t count,
                        Lanes *differences) {
    Lanes first = halves->first, sum = {0}, squares = {0};
    float first_folded = halves->first_folded, folded_sum = 0, folded_squares = 0;
    for (size_t i = 0; i < count; i++) {
        Lanes difference = differences[i] = draws[i] - first;
        float folded_difference = folded[i] - first_folded;
        sum += difference;
        squares += difference * difference;
        folded_sum += folded_difference;
        folded_squares += folded_difference * folded_difference;
    }
    for (size_t k = 0; k < ALL_SERIES; k++) {
        halves->open_sums[k] += k < LANES ? sum[k] : folded_sum;
        halves->open_squares[k] += k < LANES ? squares[k] : folded_squares;
    }
}

static void add_to_batches(HalfChains *halves, const Lanes *differences, size_t count) {
    size_t batch = halves->shape.batch;
    Lanes *point = open_points(halves) + halves->filled / batch;
    for (size_t i = 0, taken = halves->filled % batch; i < count; taken = 0) {
        Lanes sum = taken ? *point : (Lanes){0};
        for (size_t end = min_size(count, i + batch - taken); i < end; i++)
            sum += differences[i];
        *point++ = sum;
    }
}

static void add_means(HalfChains *halves) {
    for (size_t k = 0; k < ALL_SERIES; k++) {
        double sum = halves->open_sums[k], offset = sum / (double)halves->shape.length;
        spread_add(&halves->means[k],
                   (k < LANES ? halves->first[k] : halves->first_folded) + offset);
        halves->squares[k] += fmax(halves->open_squares[k] - sum * offset, 0);
    }
}

// Deviations are summed over a batch and divided by the average batch's length, so that the points
// have the same mean as the draws although the last batch is short.
static void centre_points(HalfChains *halves) {
    HalfShape shape = halves->shape;
    Lanes *points = open_points(halves), mean = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        mean[lane] = (float)(halves->open_sums[lane] / (double)shape.length);
    float scale = (float)shape.points / (float)shape.length;
    Lanes whole = mean * (float)shape.batch;
    size_t last = shape.points - 1;
    for (size_t i = 0; i < last; i++)
        points[i] = (points[i] - whole) * scale;
    points[last] = (points[last] - mean * (float)(shape.length - last * shape.batch)) * scale;
}

void half_chains_finish(HalfChains *halves, const Fourier *fourier) {
    size_t count = halves->shape.points;
    const Lanes *points = halves->points;
    memset(open_points(halves), 0, (SHARING_SERIES - halves->waiting) * count * sizeof *points);
    for (size_t i = 0; i < count; i++)
        fourier->points[i] =
            (Point){{points[i], points[count + i], points[2 * count + i], points[3 * count + i]}};
    fourier_add_power(fourier, halves->power);
    halves->waiting = 0;
}

static void end_half(HalfChains *halves, const Fourier *fourier) {
    add_means(halves);
    centre_points(halves);
    memset(halves->open_sums, 0, sizeof halves->open_sums);
    memset(halves->open_squares, 0, sizeof halves->open_squares);
    halves->filled = 0;
    if (++halves->waiting == SHARING_SERIES)
        half_chains_finish(halves, fourier);
}

void half_chains_add(HalfChains *halves, Lanes *draws, const float *folded, size_t count,
                     const Fourier *fourier) {
    if (halves->filled == 0) {
        halves->first = draws[0];
        halves->first_folded = folded[0];
    }
    bool is_batched = halves->shape.batch > 1;
    add_to_sums(halves, draws, folded, count,
                is_batched ? draws : open_points(halves) + halves->filled);
    if (is_batched)
        add_to_batches(halves, draws, count);
    halves->filled += count;
    if (halves->filled == halves->shape.length)
        end_half(halves, fourier);
}

double half_chains_rhat(const HalfChains *halves, size_t series) {
    Spread means = halves->means[series];
    double within = halves->squares[series] / (means.count * (double)(halves->shape.length - 1));
    return rhat_from_variances(within, spread_variance(means), halves->shape.length);
}

// The batches have the same mean as the draws, and so the same error: variance over ESS.
double half_chains_ess(const HalfChains *halves, size_t lane, const Fourier *fourier,
                       double *products) {
    Spread means = halves->means[lane];
    double count = means.count * (double)halves->shape.length;
    double variance = halves->squares[lane] / count + spread_variance(means);
    if (variance == 0)
        return count;
    fourier_products(fourier, halves->power, lane, products);
    double between = spread_variance(means);
    double ess = ess_of_products(products, (size_t)means.count, halves->shape.points, between);
    double point_variance = products[0] / (means.count * (double)halves->shape.points) + between;
    return halves->shape.batch == 1 ? ess
                                    : fmin(ess * variance / point_variance, count * log10(count));
}
