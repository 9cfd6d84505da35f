"""The checks that run on the device. tests/unit/test_bounds.c covers what is proved beforehand."""

import re

import numpy as np
import pytest
from scipy.stats import norm

FAILED = 1


def line_of(source, text):
    (line,) = (n for n, words in enumerate(source.lstrip("\n").split("\n"), 1) if text in words)
    return line


def assert_stopped(run, source, *words):
    """At the line that is marked HERE."""
    assert f"model.cl:{line_of(source, 'HERE')}: " in run.stderr, run.stderr
    assert all(word in run.stderr for word in words), run.stderr


# Trials

# k is the trial's number, by a way that no proof follows.
TRIAL = """
#include <simrun/trial.h>
typedef struct { real x[4] DERIVED, X[2][3] DERIVED; } Data;
typedef struct { real r; } Outcome;
typedef struct { real *values; int count; } View;
void prepare(global Data *d) { for (int k = 0; k < 4; k++) d->x[k] = k + 1; }
real at(const real *v, int k) { return v[k]; } // HELPER
real *pick(real *a, real *b, bool first) { return first ? a : b; }
void trial(Outcome *out, global const Data *d, Context *c) {
    int k = (int)(c->world + 0.5);
    real a[4] = {1, 2, 3, 4}, b[6] = {1, 2, 3, 4, 5, 6}, m[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    BODY // BODY
}
"""

# Each gives k + 1 in trials 0 to 3, and overruns in trial 4.
OVERRUNS = {
    "local": ("out->r = a[k];", "the subscript k reaches 4, but those of a run from 0 to 3"),
    "data": ("out->r = d->x[k];", "those of d->x run from 0 to 3"),
    "row": ("out->r = m[0][k];", "those of m[0] run from 0 to 3"),
    "below": ("out->r = 5 - a[3 - k];", "reaches -1"),
    "store": ("a[k] += 0; out->r = k + 1;", "reaches 4"),
    "far": ("out->r = a[k < 4 ? k : 1L << 40];", "overrun"),
    "helper": ("out->r = at(b, 0) * at(a, k);", "reaches element 4"),
    "moved": ("real *q = b + 1; q += k; out->r = q[1] - 2;", "reaches element 6"),
    "walked": ("real *q = a; for (int i = 0; i < k; i++) q++; out->r = *q;", "element 4"),
    "returned": ("out->r = pick(a, b, k > 1)[k];", "reaches element 4"),
    "member": ("View v[] = {b, 6, a, 4}; out->r = v[k > 1].values[k];", "reaches element 4"),
    "bytes": ("out->r = ((real *)((char *)a + sizeof(real)))[k - 1];", "reaches element 4"),
    "null": ("real *q = NULL; if (k < 4) q = a + k; out->r = *q;", "empty or missing"),
    "unset": ("real *q; if (k < 4) q = a + k; out->r = *q;", "empty or missing"),
    "null length": (
        "real *q = k < 4 ? a : NULL; out->r = k + dot_product(q, a, 1);",
        "but that has 0",
    ),
    "length": (
        "real ones[6] = {1, 1, 1, 1, 1, 1}; out->r = dot_product(a, ones, k + 1) * 2 / (k + 2);",
        "dot_product needs 5 elements of the array in argument 1, a, but that has 4",
    ),
    "rows": (
        "real y[2]; multiply_vector(y, m, a, 2, 4 - (k == 4)); out->r = k + y[0] - 29;",
        "has rows of 3, but those of m have 4",
    ),
    "fraction": (
        "real n = k < 4 ? k : 2.5; out->r = k + 1 + 0 * poisson_lpmf(n, 1);",
        "2.5",
    ),
}


@pytest.mark.parametrize("name", OVERRUNS)
def test_a_trial_stops_at_its_first_overrun(simrun, name):
    body, message = OVERRUNS[name]
    source = TRIAL.replace("BODY", body, 1).replace(
        "HELPER" if name == "helper" else "BODY", "HERE"
    )
    run = simrun.model(source, "trial.trials=4", "trial.save=4")
    assert list(run["samples/r"]) == [1, 2, 3, 4]
    run = simrun.model(source, "trial.trials=1000", "trial.save=4", status=FAILED)
    assert_stopped(run, source, message, "in trial 4")


def test_a_cast_says_that_a_fraction_is_meant(simrun):
    body = "real n = k + 0.5; out->r = poisson_lpmf((int)n, 1);"
    run = simrun.model(TRIAL.replace("BODY", body, 1), "trial.trials=3", "trial.save=3")
    assert np.allclose(run["samples/r"], [-1, -1, -1 - np.log(2)], rtol=1e-6)


def test_prepare_is_checked(simrun):
    source = TRIAL.replace("d->x[k] = k + 1; }", "d->x[(int)(k * 1.5)] = 1; } // HERE")
    run = simrun.model(source.replace("BODY", "", 1), "trial.trials=4", status=FAILED)
    assert_stopped(run, source, "reaches 4", "in prepare")


# Worlds

WORLD = """
#include <simrun/world.h>
typedef struct { int wall, spoilt DEFAULT(-1); } Data;
typedef struct { real x, seen; } Agent;
typedef struct { Agent agents[AGENTS]; real food[8]; } World;
void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    for (int i = 0; i < 8; i++)
        w->food[i] = i;
    if (c->trial == d->spoilt)
        w->agents[2].x = NAN;
}
void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    me->x += c->agent == 2 && c->trial >= 3 && me->x < d->wall;
    me->seen += w->food[isnan(me->x) ? -7 : (int)me->x]; // HERE
}
real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return w->agents[2].seen;
}
"""
WORLD_INI = "[sizes]\nAGENTS = 4\n[world]\nsteps = 10\ntrials = 5\n"
LAYOUTS = ["world.layout=worlds", "world.layout=agents"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_world_stops_with_its_trial_and_step(simrun, layout):
    run = simrun.model(WORLD, layout, "data.wall=7", ini=WORLD_INI)
    assert list(run["evaluation/fitness"].ravel()) == [0, 0, 0, 49, 49]
    run = simrun.model(WORLD, layout, "data.wall=8", ini=WORLD_INI, status=FAILED)
    assert_stopped(run, WORLD, "reaches 8", "trial 3", "step 7")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_world_that_holds_a_nan_loses_only_its_trial(simrun, layout):
    run = simrun.model(WORLD, layout, "data.wall=7", "data.spoilt=3", ini=WORLD_INI)
    assert np.array_equal(run["evaluation/fitness"].ravel(), [0, 0, 0, np.nan, 49], equal_nan=True)


# Chains

CHAIN = """
#include <simrun/chain.h>
typedef struct { int last; } Data;
typedef struct { int place[LANES], visits[LANES][6]; } State;
typedef struct { int total; } Draw;
void start(shared State *s, global const Data *d, Context *c) {}
void sweep(shared State *s, global const Data *d, Context *c) {
    s->place[c->lane] += c->world == 2 && c->lane == LANES - 1 && s->place[c->lane] < d->last;
    s->visits[c->lane][s->place[c->lane]]++; // HERE
    sync_lanes();
}
void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
    out->total = s->visits[LANES - 1][5];
}
"""


@pytest.mark.parametrize("lanes", [1, 4])
def test_a_chain_stops_whichever_lane_overruns(simrun, lanes):
    ini = f"[sizes]\nLANES = {lanes}\n[mcmc]\nchains = 4\nwarmup = 0\ndraws = 10\n"
    run = simrun.model(CHAIN, "data.last=5", ini=ini)
    assert list(run["posterior/total"][:, -1]) == [0, 0, 6, 0]
    run = simrun.model(CHAIN, "data.last=6", ini=ini, status=FAILED)
    assert_stopped(run, CHAIN, "reaches 6", "chain 2")


# Posteriors

# A standard normal, cut off beyond 3 by a table.
POSTERIOR = """
#include <simrun/posterior.h>
typedef struct { real y[N], table[6]; } Data;
typedef struct { real x; } Params;
#define OBSERVATIONS N
real look_up(global const real *table, real x) { return table[(int)floor(x) + 3]; } // HERE
real log_prior(shared const Params *p, global const Data *d) { return PRIOR; }
real log_likelihood(shared const Params *p, global const Data *d, int i) {
    return normal_lpdf(d->y[i], p->x, sqrt((real)N)) + log(look_up(d->table, p->x));
}
"""
MCMC = "[mcmc]\nchains = 64\nwarmup = 200\ndraws = 500\n"
SAMPLERS = ["chees", "nuts", "metropolis", "ensemble"]


def run_posterior(simrun, prior, table, *settings, **options):
    data = {"y": [0] * 8, "table": table}
    source = POSTERIOR.replace("PRIOR", prior)
    return simrun.model(source, *settings, ini=MCMC, data=data, **options)


@pytest.mark.parametrize("setting", [f"sampler={name}" for name in SAMPLERS] + ["slices=4"])
def test_a_posterior_stops_where_it_leaves_its_table(simrun, setting):
    run = run_posterior(simrun, "0", [1] * 6, f"mcmc.{setting}", status=FAILED)
    assert_stopped(run, POSTERIOR, "overrun", "in chain")


def test_a_zero_at_the_tables_start_hides_no_overrun(simrun):
    run = run_posterior(simrun, "0", [0, 1, 1, 1, 1, 1], status=FAILED)
    assert_stopped(run, POSTERIOR, "overrun")


@pytest.mark.parametrize("setting", ["sampler=chees", "sampler=metropolis", "slices=4"])
def test_a_proposal_that_is_rejected_anyway_does_not_stop_the_run(simrun, setting):
    run = run_posterior(simrun, "fabs(p->x) < 3 ? 0 : -INFINITY", [1] * 6, f"mcmc.{setting}")
    squares = np.mean(run["posterior/x"] ** 2, axis=1)
    exact = 1 - 6 * norm.pdf(3) / (1 - 2 * norm.sf(3))
    assert abs(squares.mean() - exact) < 4 * squares.std(ddof=1) / np.sqrt(len(squares))


@pytest.mark.parametrize("sampler", ["chees", "metropolis"])
def test_a_null_pointer_stops_a_posterior(simrun, sampler):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real x[2]; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            shared const real *positive = NULL;
            for (int k = 0; k < 2; k++)
                positive = p->x[k] > 0 ? p->x + k : positive;
            return *positive - dot_product(p->x, p->x, 2); // HERE
        }
    """
    run = simrun.model(source, f"mcmc.sampler={sampler}", status=FAILED)
    assert_stopped(run, source, "empty or missing")


def test_a_bounded_parameter_never_rounds_up_to_the_end_of_its_table(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real s BETWEEN(0, 1); } Params;
        const real KNOTS[] = {0, 0, 0, 0};
        real log_prior(shared const Params *p, global const Data *d) {
            return beta_lpdf(p->s, 1, 0.25) + KNOTS[(int)(3 * p->s) + 1];
        }
    """
    assert simrun.model(source, "mcmc.warmup=20", "mcmc.draws=20")["posterior/s"].max() < 1


def test_check_says_what_the_device_tests(simrun):
    data = {"y": [0] * 8, "table": [1] * 6}
    config = simrun.configure(POSTERIOR.replace("PRIOR", "0"), data=data)
    found = simrun("check", config, "--only=sizes").stdout
    assert re.search(f"the device tests 1, at .*model.cl:{line_of(POSTERIOR, 'HERE')}", found)
