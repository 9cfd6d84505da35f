"""A normal posterior with crossed effects, a series and a graph, and its exact answer."""

import numpy as np
from exact import assert_moments

ROWS, GROUPS, LEVELS, TIMES = 203, 17, 11, 37
LAYERS = """
    #include <simrun/posterior.h>
    typedef struct { int group[N], level[N], from[E], to[E]; real y[N]; } Data;
    typedef struct { real u[G], v[K], z[T], apart LOWER(0), h[T] DERIVED; } Params;
    typedef struct { real next; } Predicted;
    #define OBSERVATIONS N
    void derive(shared Params *p, global const Data *d) {
        p->h[0] = p->z[0] / 3;
        for (int t = 1; t < T; t++)
            p->h[t] = 0.5 * p->h[t - 1] + p->z[t] / 3;
    }
    real log_prior(shared const Params *p, global const Data *d) {
        real squares = 16 * dot_product(p->u, p->u, G) + 16 * dot_product(p->v, p->v, K);
        for (int e = 0; e < E; e++)
            squares += pow(p->u[d->from[e]] - p->u[d->to[e]], 2);
        return -(squares + dot_product(p->z, p->z, T)) / 2 - p->apart;
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return -pow(d->y[i] - p->u[d->group[i]] - p->v[d->level[i]] - p->h[i % T], 2) / 2;
    }
    void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
        out->next = 0.5 * p->h[T - 1];
    }
"""
RANDOM = np.random.default_rng(5)
DATA = {
    "G": GROUPS,
    "K": LEVELS,
    "T": TIMES,
    "group": np.minimum(RANDOM.geometric(0.35, ROWS) - 1, GROUPS - 1),  # a few huge, most tiny
    "level": np.sort(RANDOM.integers(LEVELS, size=ROWS)),
    "from": RANDOM.integers(GROUPS, size=40),
    "to": RANDOM.integers(GROUPS, size=40),
    "y": RANDOM.normal(size=ROWS),
}
LAGS = np.subtract.outer(np.arange(TIMES), np.arange(TIMES))
SERIES = np.tril(0.5 ** np.abs(LAGS)) / 3
DESIGN = np.hstack(
    [np.eye(GROUPS)[DATA["group"]], np.eye(LEVELS)[DATA["level"]], SERIES[np.arange(ROWS) % TIMES]]
)
UNITS = np.eye(DESIGN.shape[1])
EDGES = UNITS[DATA["from"]] - UNITS[DATA["to"]]
PRIOR = np.diag([16.0] * (GROUPS + LEVELS) + [1.0] * TIMES) + EDGES.T @ EDGES
COVARIANCE = np.linalg.inv(PRIOR + DESIGN.T @ DESIGN)
MEAN = COVARIANCE @ DESIGN.T @ DATA["y"]


def assert_exact(run):
    x = np.concatenate([run[f"posterior/{name}"] for name in "uvz"], axis=-1).astype(float)
    apart = run["posterior/apart"].astype(float)
    assert_moments(x, MEAN, np.diag(COVARIANCE), "effects")
    assert_moments(apart, 1, 1, "apart")
    terms = -((DATA["y"] - x @ DESIGN.T) ** 2) / 2
    density = terms.sum(-1) - ((x @ PRIOR) * x).sum(-1) / 2 - apart + np.log(apart)
    np.testing.assert_allclose(run["sample_stats/lp"], density, rtol=1e-6)
    np.testing.assert_allclose(run["posterior/h"], x[..., -TIMES:] @ SERIES.T, atol=1e-6)
    np.testing.assert_array_equal(run["posterior_predictive/next"], run["posterior/h"][..., -1] / 2)
    np.testing.assert_allclose(run["log_likelihood/observations"], terms, atol=1e-5)


def assert_exact_and_repeatable(simrun, ini, settings):
    """The stored configuration must give the same bits, in launches of another length."""
    config = simrun.configure(LAYERS, ini + "[output]\nlog_likelihood = yes\n", DATA)
    run = simrun.run(config, *settings.split())
    assert_exact(run)
    again = simrun.write("again.ini", run.attrs["configuration"])
    assert simrun.run(again, "run.launch_length=7").datasets() == run.datasets()
    return run
