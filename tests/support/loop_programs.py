"""Seeded random posteriors, of loops that a work-group shares and of some that it cannot."""

import random
import re

import numpy as np

N, G, K = 41, 13, 3

HEAD = """
#include <simrun/posterior.h>
typedef struct { int group[N] BETWEEN(0, G - 1), other[N], count; real x[N], X[N][G]; } Data;
typedef struct { real raw, value DERIVED; int bin DERIVED; } Unit;
typedef struct {
    Unit units[G];
    real a, b BETWEEN(-1, 1), c LOWER(0), z[N], u[G], w[N][K] LOWER(0), few[K];
    real e[G] LOWER(p->a), order[2][K] ORDERED, share[G] SIMPLEX, L[K][K] CHOLESKY_CORR;
    real h[N] DERIVED, v[G] DERIVED, m[K][N] DERIVED, s DERIVED;
} Params;
#define OBSERVATIONS N
real pick(shared const real *from, int k) { return from[k] * from[k] / 4; }
"""

# In these, VALUE is a random smooth function of t, and EACH a random loop over t.
DERIVE = [
    "EACH p->h[t] = VALUE;",
    "EACH p->h[t] += VALUE;",
    "EACH { real y = VALUE; if (y > 0) p->h[t] = y * y; }",
    "for (int t = 1; t < N; t++) p->h[t] = p->b * p->h[t - 1] + VALUE;",
    "for (int t = N - 2; t >= 0; t--) p->h[t] = (p->h[t + 1] - VALUE) / (2 + p->c);",
    "for (int t = 0; t < N - 1; t++) p->h[t + 1] += p->h[t] * sin(VALUE);",
    "for (int t = 0; t < N; t++) p->h[t] = t ? p->h[t - 1] / 2 + VALUE : p->a;",
    "for (int t = 1; t < N; t++) p->h[t] = tanh(p->h[t - 1]) + VALUE;",
    "for (int t = 2; t < N; t++) p->h[t] = (p->h[t - 1] - p->h[t - 2]) / 3 + VALUE;",
    "for (int t = N - 4; t >= 0; t--) p->h[t] = p->h[t + 3] * p->b - p->h[t + 1] / 4 + VALUE;",
    "for (int t = 0; t < N - 2; t++) { p->h[t + 2] += p->h[t] * p->b; p->h[t + 1] -= VALUE; }",
    "for (int t = 1; t < N; t++) "
    "{ p->h[t] = p->h[t - 1] / 2 + VALUE; p->m[2][t] = p->m[2][t - 1] * p->b + p->h[t - 1]; }",
    "{ real y = 0, v = p->a; EACH { v = v * p->b + VALUE; y += v / 9; p->h[t] = y; } p->s += v; }",
    "{ real y = p->a; EACH { y = y * p->b + VALUE; p->h[t] = y; } p->s += y; }",
    "{ real y = 1; EACH if (d->x[t] > 0) y = VALUE; else y /= 2; p->s += y; }",
    "{ real y = 0; EACH y += VALUE; for (int t = 0; t < N; t++) p->h[t] -= y / N; }",
    "for (int g = 0; g < G; g++) p->v[g] = p->u[g] * p->c + p->h[g];",
    "EACH p->v[d->group[t]] += VALUE;",
    "EACH p->s += VALUE / N;",
    "for (int g = 0; g < G; g++) "
    "{ p->units[g].value += p->a * p->units[g].raw; p->units[g].bin = p->units[g].raw > 0; }",
    "for (int k = 0; k < K; k++) EACH p->m[k][t] = VALUE * p->few[k];",
    "for (int k = 1; k < K; k++) for (int t = 1; t < N; t++) "
    "p->m[k][t] = p->m[k][t - 1] * p->b + p->m[k - 1][t] + VALUE;",
    "{ real y[N] = {0}; EACH y[t] = VALUE; for (int t = 0; t < N; t++) p->h[t] += y[N - 1 - t]; }",
    "{ real y[N][K]; multiply(y, p->w, p->L, N, K, K); EACH p->h[t] += y[t][1]; }",
    "multiply_vector(p->h, d->X, p->u, N, G);",
    "if (p->a > 0) EACH p->h[t] = VALUE; else p->s += p->c;",
    "{ real y[N]; multiply(y, d->X, p->u, N, G, 1); EACH p->h[t] += y[t]; }",
]
PRIOR = [
    "EACH lp -= VALUE;",
    "EACH lp = lp + VALUE - p->c;",
    "for (int t = 1; t < N; t++) lp += normal_lpdf(p->h[t], p->h[t - 1], 1 + p->c);",
    "{ real y = 0; EACH y += pow(p->u[d->group[t]] - p->u[d->other[t]], 2); lp -= y * p->c; }",
    "lp -= dot_product(p->h, p->z, N) / 9;",
    "{ real y[K] = {0}; EACH y[t % K] += VALUE; lp -= y[0] * y[1] / 9 + y[2]; }",
    "{ real y[N] = {0}; EACH y[t] = VALUE; lp += log_sum_exp_array(y, N); }",
    "{ real y = 0; EACH { y = 0.5 * y + VALUE; lp -= y * y; } }",
    "{ real y = 0; EACH y = fmax(y, VALUE); lp -= y; }",
    "{ real y = 1, v = 0; EACH { real old = y; y = v / 2 + VALUE; v = old; } lp -= y * v; }",
    "EACH { if (t > 30) break; lp += VALUE; }",
    "EACH { if (t % 3) continue; lp += VALUE; }",
    "{ int t = 0; for (; t < N - 2; t++) lp += VALUE; lp += VALUE; }",
    "if (p->c > 1e9) return -INFINITY;",
    "for (int t = 0; t < N; t++) { shared const real *row = p->w[t]; lp -= row[1] * VALUE; }",
    "lp += lkj_corr_cholesky_lpdf(p->L, 2, K) + p->order[1][2] * p->order[0][1];",
]
LIKELIHOOD = [
    "mean += VALUE;",
    "mean += VALUE * VALUE;",
    "mean += dot_product(d->X[t], p->v, G);",
    "for (int k = 0; k < K; k++) mean += p->m[k][d->other[t]] * p->w[t][k];",
    "if (d->x[t] > 0) mean += VALUE;",
    "mean += p->u[p->z[t] > 0 ? d->group[t] : 0];",
    "mean += p->few[p->units[t % G].bin] * p->units[d->group[t]].raw;",
    "mean += log_sum_exp_array(p->u, G);",
]
LOOPS = [
    "for (int t = 0; t < N; t++)",
    "for (int t = N - 1; t >= 0; t--)",
    "for (int t = 2; t <= N - 2; t += 3)",
    "for (int t = 0; t < d->count; t++)",
    "for (uint t = 1; t < N; ++t)",
]
SAMPLED = [
    "p->z[t]",
    "p->z[N - 1 - t]",
    "p->u[d->group[t]]",
    "p->e[d->other[t]]",
    "p->w[t][1]",
    "p->few[t % K]",
    "p->share[t / 4]",
    "pick(p->u, d->group[t])",
    "p->a",
    "d->x[t]",
]
DERIVED = ["p->h[t]", "p->v[d->group[t]]", "p->m[1][t]", "p->s", "p->units[d->other[t]].value"]


def fill(template, rng, leaves):
    def value():
        first, second = rng.choice(leaves), rng.choice(leaves)
        return rng.choice([f"sin({first})", f"({first} * cos({second}))", f"({first} / 2)"])

    while "VALUE" in template:
        template = template.replace("VALUE", value(), 1)
    return template.replace("EACH", rng.choice(LOOPS))


def model_of(derive, prior, likelihood, rng):
    def lines(templates, leaves):
        return "".join(f"    {fill(each, rng, leaves)}\n" for each in templates)

    return (
        f"{HEAD}void derive(shared Params *p, global const Data *d) {{\n"
        f"{lines(derive, SAMPLED + DERIVED[1:2] * (rng.random() < 0.3))}}}\n"
        "real log_prior(shared const Params *p, global const Data *d) {\n    real lp = 0;\n"
        f"{lines(prior, SAMPLED + DERIVED)}    return lp;\n}}\n"
        "real log_likelihood(shared const Params *p, global const Data *d, int t) {\n"
        f"    real mean = p->h[t] + p->v[t % G] + p->m[2][t] + p->s;\n"
        f"{lines(likelihood, SAMPLED + DERIVED)}"
        "    return normal_lpdf(d->x[t], mean, 1 + p->c);\n}\n"
    )


def random_model(seed):
    rng = random.Random(seed)
    return model_of(rng.sample(DERIVE, 5), rng.sample(PRIOR, 4), rng.sample(LIKELIHOOD, 2), rng)


def data_of(seed):
    rng = np.random.default_rng(seed)
    return {
        "K": K,
        "group": np.minimum(rng.geometric(0.4, N) - 1, G - 1),
        "other": rng.integers(G, size=N),
        "count": int(rng.integers(N + 1)),
        "x": rng.normal(size=N),
        "X": rng.normal(size=(N, G)) / 3,
    }


def compare_with_plain_loop(simrun, source, ini, data, *settings):
    """In double precision, `check` wants eight digits of the density and the gradient."""
    config = simrun.configure(source, ini, data)
    checked = simrun("check", config, "device.precision=double", *settings, "--only", "sampler")
    assert re.search(r"gradient of a plain loop at (\d) of \1 points", checked.stdout)
    return checked


FILLED = """
#include <simrun/posterior.h>
typedef struct { real raw, value; int bin; } Unit;
typedef struct {
    int group[N] BETWEEN(0, G - 1), other[N], count;
    real x[N], X[N][G];
    real a DERIVED, b DERIVED, c DERIVED, z[N] DERIVED, u[G] DERIVED, w[N][K] DERIVED;
    real few[K] DERIVED, e[G] DERIVED, share[G] DERIVED, L[K][K] DERIVED;
    real h[N] DERIVED, v[G] DERIVED, m[K][N] DERIVED, s DERIVED;
    Unit units[G] DERIVED;
} Data;
typedef struct { real x; } Params;
typedef struct {
    real h[N], v[G], m[K][N], s, prepared[K + 2][N];
    Unit units[G];
} Predicted;
real pick(global const real *from, int k) { return from[k] * from[k] / 4; }
real log_prior(shared const Params *p, global const Data *d) { return -p->x * p->x; }
void prepare(global Data *d) {
    d->a = d->x[0], d->b = tanh(d->x[1]), d->c = exp(d->x[2]);
    for (int t = 0; t < N; t++) {
        d->z[t] = d->X[t][0];
        for (int k = 0; k < K; k++)
            d->w[t][k] = d->X[t][k + 1];
    }
    for (int g = 0; g < G; g++)
        d->u[g] = d->X[0][g], d->e[g] = d->X[1][g], d->share[g] = d->units[g].raw = d->X[2][g];
    for (int k = 0; k < K; k++)
        d->few[k] = d->L[k][k] = d->L[k][0] = d->x[k + 3];
PREPARE}
void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
    for (int g = 0; g < G; g++)
        out->units[g] = d->units[g];
PREDICT    for (int t = 0; t < N; t++) {
        out->prepared[K][t] = d->h[t];
        out->prepared[K + 1][t] = d->v[t % G] + d->s;
        for (int k = 0; k < K; k++)
            out->prepared[k][t] = d->m[k][t];
    }
}
"""


def filled_model(prepare, predict, rng):
    """The loops of DERIVE, in those two hooks. What they find follows from the data alone."""

    def lines(templates, filled):
        text = "".join(f"    {fill(each, rng, SAMPLED + DERIVED[1:2])}\n" for each in templates)
        return re.sub(r"p->(h|v|m|s|units)\b", rf"{filled}->\1", text).replace("p->", "d->")

    return FILLED.replace("PREPARE", lines(prepare, "d")).replace("PREDICT", lines(predict, "out"))
