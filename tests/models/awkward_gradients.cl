// Cases that random programs do not reach. Each has a field of its own, so a failure names it.
#include <simrun/posterior.h>

#define T 40
#define SQUARE(x)        \
    ({                   \
        real kept = (x); \
        kept *kept;      \
    })

typedef real Row[2];
struct Pair {
    real a, b;
};
typedef struct {
    real raw, scaled DERIVED;
} Nested;
typedef struct {
    real zero, gap MISSING;
    int many;
} Data;

typedef struct {
    real walk[T], path[T] DERIVED;
    real factor[2][2], product[2][2] DERIVED;
    Nested nested[2];
    real low, moving BETWEEN(p->low, p->low + exp(p->low)), after_bound;
    real rows[2][2], flat[2][2], journal[3], long_loop, newton, blind, singular[4], unused;
    real shadow, rates[3], in_order[3];
    struct Pair pairs[2];
} Params;

void accumulate(shared real *path, int n, real memory) {
    for (int t = 1; t < n; t++)
        path[t] += memory * sin(path[t - 1]);
}

void derive(shared Params *p, global const Data *d) {
    for (int t = 0; t < T; t++)
        p->path[t] = 0.3 * p->walk[t];
    accumulate(p->path, T, tanh(p->walk[0]));
    for (shared real *at = p->path; at != p->path + T; at++)
        *at *= cos(*at);
    multiply(p->product, p->factor, p->factor, 2, 2, 2);
    p->product[0][1] *= p->product[1][0];
    for (int k = 0; k < 2; k++)
        p->nested[k].scaled = p->nested[k].raw * (k ? p->nested[0].scaled : 2);
}

real through_pointers(shared const Params *p) {
    shared const real *rows[2] = {p->rows[1], p->rows[0]};
    shared const Row *pairs = p->rows;
    shared const real *flat = (shared const real *)p->flat;
    real sum = 0;
    for (size_t k = 0; k < sizeof p->flat / sizeof(real); k++)
        sum += sin(rows[k / 2][k % 2] * pairs[k % 2][0]) + SQUARE(flat[k]) * flat[3 - k];
    struct Pair copy = p->pairs[p->pairs[0].a > 0];
    return sum + copy.a * copy.b + p->pairs[0].b * p->pairs[1].a;
}

// A large array of which each step overwrites little, and a row that a library call fills.
real with_journals(shared const real *x) {
    const int width = 3;
    real flat[T * width], rows[3][2] = {x[0], x[1]}, matrix[2][2] = {{x[2], 1}, {0.5, x[0]}};
    for (int k = 0; k < T * width; k++)
        flat[k] = x[k % width];
    for (int t = 1; t < T; t++)
        for (int k = 0; k < width; k++)
            flat[t * width + k] *= cos(flat[(t - 1) * width + (k + 1) % width]) + 0.1 * flat[t];
    for (int t = 1; t < 3; t++)
        multiply_vector(rows[t], matrix, rows[t - 1], 2, 2);
    return flat[T * width - 1] * flat[T] + rows[2][0] * rows[2][1];
}

// The first and the last outrun their tapes.
real long_loops(shared const Params *p, global const Data *d) {
    real h = p->long_loop, root = 3, g = p->blind;
    for (int t = 0; t < 40000; t++)
        h += 1e-4 * sin(h + p->long_loop);
    while (fabs(root * root - 2 - p->newton) > 1e-14)
        root -= (root * root - 2 - p->newton) / (2 * root);
    for (int t = 0; t < d->many; t++)
        g *= 1 + cos(g) / d->many;
    return h + root + g;
}

// Each has an infinite or undefined slope that is multiplied by zero.
real singular(shared const real *x, global const Data *d) {
    real lp = sqrt(SQUARE(x[0] * d->zero)) + pow(d->zero, 2 + x[1]) + x[0] * x[1];
    lp += log_sum_exp(log(exp(x[2]) * d->zero), x[2]) + fmax(x[3] * d->gap, x[3]);
    real never = x[0] / d->zero * log(-1 - SQUARE(x[1]));
    return d->many < 0 ? never : lp;
}

// Names that the derived code uses too.
real digamma(real x) {
    return x * x;
}
real shadowing(real value) {
    real cos = value, seed = 2 * value, d_seed = 3, grad = sin(cos) * seed * d_seed;
    return grad + lgamma(2 + value) + digamma(value);
}

void pendulum(real *rate, real t, const real *y, shared const real *rates) {
    rate[0] = y[1];
    rate[1] = -rates[0] * sin(y[0]) + t * rates[1];
}

void decay(real *rate, real t, const real *y) {
    rate[0] = -y[0] * t;
}

real solved(shared const real *rates) {
    real y[2] = {rates[2], 0};
    ode_rk4(pendulum, y, 2, rates[1], 2 + rates[0], 5, rates);
    ode_rk4(decay, y + 1, 1, 0, 1, 3);
    return y[0] * y[1];
}

real left_to_right(shared const real *x) {
    real a[3] = {x[0], x[1], x[2]}, whole, cosine;
    int k = 0;
    real first = a[k++] * 2;
    a[k] = modf(first + 5.5, &whole) * sincos(a[2], &cosine);
    return a[1] * cosine * whole + fract(x[1], &whole) * x[1];
}

real log_prior(shared const Params *p, global const Data *d) {
    real lp = p->product[0][1] * p->product[1][1] + sin(p->nested[1].scaled);
    for (int t = 0; t < T; t++)
        lp += normal_lpdf(p->path[t], 0.1, 1);
    lp += p->moving * p->after_bound + through_pointers(p) + with_journals(p->journal);
    return lp + long_loops(p, d) + singular(p->singular, d) + shadowing(p->shadow) +
           solved(p->rates) + left_to_right(p->in_order);
}
