"""`precision = auto` for trials, worlds and chains: the data, and a pilot run on the host."""

import re

import pytest
from conftest import ROOT


def choice(simrun, config, *settings):
    """This part of a check builds no program."""
    stderr = simrun("check", config, "--only=sizes", *settings).stderr
    return re.search(r"^Precision: (.*)", stderr, re.M)[1]


def trial(body, data="real x[N];"):
    return f"""
        #include <simrun/trial.h>
        typedef struct {{ {data} }} Data;
        typedef struct {{ real y; }} Outcome;
        void trial(Outcome *out, global const Data *d, Context *c) {{ {body} }}
    """


ECHO = trial("out->y = d->x[c->world % N];")
QUICK = "[trial]\ntrials = 3\nsave = 3\nbins = 0\n"


@pytest.mark.parametrize(
    "values",
    [
        [1704067201, 1704067231, 1704067260],
        [20240105, 0, 3],
        [1e-50, 1e-60, 0.5],
        [1e60, 1, 2],
        [51.507351, 51.507352, 51.507355],
    ],
)
def test_data_that_single_would_change_stay_as_written(simrun, values):
    run = simrun.model(ECHO, ini=QUICK, data={"x": values})
    assert run["samples/y"].tolist() == values
    assert run.attrs["precision"] == "double"
    assert re.search(r"\b(in|of) x\b", run.attrs["precision_reason"])
    assert "warning" not in run.stderr


@pytest.mark.parametrize(
    ("body", "x", "reason"),
    [
        ("out->y = d->x[0] * rng_normal(c->rng);", "0.1, 2.1e11, 6e24, 1e-30", "single"),
        ("out->y = rng_gamma(c->rng, 0.3, 1) < rng_poisson(c->rng, d->x[0]);", "50", "single"),
        ("out->y = rng_uniform(c->rng) > 1 - d->x[0];", "5e-8", "double.*chance at.*model.cl:4"),
        ("real u = rng_uniform(c->rng); out->y = exp(-d->x[0]) < u;", "1e-6", "double.*chance"),
        ("out->y = rng_bernoulli(c->rng, 1 - d->x[0]);", "1e-9", "double.*chance"),
        ("out->y = rng_uniform(c->rng) > 1 - d->x[0];", "1e-3", "single"),
        ("out->y = d->x[0] ? rng_uniform(c->rng) < d->x[0] : 0;", "5e-8", "single"),
        ("out->y = d->x[1] - d->x[0];", "1000000.1, 1000000.3, 0", "double.*data in x.*changes y"),
        ("out->y = d->x[0] + rng_normal(c->rng);", "1e8", "double.*changes y"),
        ("out->y = exp(d->x[0] + rng_uniform(c->rng));", "100", "double.*changes y"),
        ("out->y = exp(d->x[0] + rng_uniform(c->rng));", "-120", "double.*changes y"),
        ("out->y = (1 + d->x[0] - 1) * rng_exponential(c->rng, 1);", "1e-5", "double.*changes y"),
        ("for (int i = 0; i < 100000000; i++) out->y += d->x[0];", "0.1", "double.*model.cl:4"),
        ("for (real t = 1000; t < 1001; t += d->x[0]) out->y = t;", "1e-5", "double.*model.cl:4"),
        ("for (int i = 0; i < 100000000; i++) out->y += rng_normal(c->rng);", "0", "single"),
    ],
)
def test_the_pilot_of_a_trial(simrun, body, x, reason):
    assert re.match(reason, choice(simrun, simrun.configure(trial(body)), f"data.x={x}"))


WORLD = """
    #include <simrun/world.h>
    typedef struct { real origin; } Data;
    typedef struct { real x; } Agent;
    typedef struct { Agent agents[AGENTS]; real clock; } World;
    #define INPUTS shared const Genome *g, global const Data *d, Context *c
    void reset(shared World *w, INPUTS) { w->agents[0].x = d->origin; }
    void act(Agent *me, shared const World *w, INPUTS) { me->x += 0.01 * rng_uniform(c->rng); }
    void advance(shared World *w, INPUTS) { w->clock += 0.01; }
    real fitness(shared const World *w, INPUTS) { return w->agents[0].x - d->origin; }
"""
CHAIN = """
    #include <simrun/chain.h>
    typedef struct { real origin; } Data;
    typedef struct { real x; } State;
    typedef struct { real x; } Draw;
    void start(shared State *s, global const Data *d, Context *c) {}
    void sweep(shared State *s, global const Data *d, Context *c) {
        s->x = rng_normal(c->rng, d->origin, 1);
    }
    void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
        out->x = s->x;
    }
"""


@pytest.mark.parametrize(
    ("source", "settings", "reason"),
    [
        (WORLD, "data.origin=10", "single"),
        (WORLD, "data.origin=1e6", "double.*changes the fitness"),
        (WORLD, "data.origin=10 world.steps=10000000", "double.*clock grows"),
        (CHAIN, "data.origin=1000", "single"),
        (CHAIN, "data.origin=1e8", "double.*changes x"),
    ],
    ids=["near", "far", "long", "chain near", "chain far"],
)
def test_the_pilots_of_worlds_and_chains(simrun, source, settings, reason):
    assert re.match(reason, choice(simrun, simrun.configure(source), *settings.split()))


UNION = "union { float x; int bits; } u; u.x = 1; out->count = u.bits;"


@pytest.mark.parametrize(
    ("body", "origin", "reason"),
    [
        ("out->y[1] = w->agents[0].x; out->count += c->step;", 10, "single.*the same as"),
        ("real far = 1e8 + w->agents[0].x; out->y[1] = far - 1e8;", 0, "double.*changes y"),
        ("out->y[0] = exp(100 + w->agents[0].x);", 0, "double.*changes y"),
        ("out->count = (16777216 + w->clock * 4) > 16777216;", 0, "double.*changes count"),
        ("out->y[0] = NAN;", 0, "single.*the same as"),
        (UNION, 0, "single.*cannot run measure"),
        (UNION, 1e6, "double.*changes the fitness"),
    ],
    ids=["sound", "cancels", "overflows", "whole", "missing", "unknown", "unknown and far"],
)
def test_the_pilot_of_a_world_compares_its_metrics(simrun, body, origin, reason):
    source = f"""{WORLD}
        typedef struct {{ int count; real y[2]; }} Metrics;
        void measure(Metrics *out, shared const World *w, INPUTS) {{ {body} }}
    """
    assert re.match(reason, choice(simrun, simrun.configure(source), f"data.origin={origin}"))


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("configs/*.ini")))
def test_the_examples_pass_their_pilots(simrun, name):
    stderr = simrun("check", ROOT / "configs" / name, "--only=sizes").stderr
    assert "Precision: double" not in stderr
    assert "the host cannot run" not in stderr


def test_a_histogram_too_narrow_for_single_gets_double(simrun):
    narrow = "histogram.y=1,1.00000001"
    run = simrun.model(ECHO, narrow, "trial.bins=4", ini=QUICK, data={"x": [1, 1, 1]})
    assert run.attrs["precision"] == "double"


def test_a_rare_overflow_that_the_pilot_misses_gets_double(simrun):
    source = trial("out->y = log(exp(d->x[0] * (c->world == 5000)));")
    config = simrun.configure(source, "[trial]\ntrials = 10000\n", {"x": [100]})
    assert choice(simrun, config).startswith("single")
    run = simrun.run(config)
    assert run.attrs["precision"] == "double"
    assert run["mean/y"] == pytest.approx(0.01)


def test_the_summary_tells_times_apart(simrun):
    run = simrun.model(ECHO, ini=QUICK, data={"x": [1704067231] * 3})
    assert "1704067231" in run.stdout
