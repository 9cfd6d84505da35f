"""The chain kind's engine, bit for bit against the same steps in NumPy."""

import re
import shutil

import numpy as np
import pytest
from conftest import ROOT
from exact import assert_mean, assert_moments

RELAY = (ROOT / "tests/models/relay.cl").read_text()
START, SWEEP, MEASURE = range(3)  # the streams' purposes
SEED, CHAINS = 2**32 + 7, 37
WORD = 2**32

PLAIN = """
#include <simrun/chain.h>
typedef struct { real jump DEFAULT(1), drift DEFAULT(0), hole DEFAULT(-INFINITY); } Data;
typedef struct { real x; } State;
typedef struct { real x, twice; } Draw;
void start(shared State *s, global const Data *d, Context *c) { s->x = rng_normal(c->rng); }
void sweep(shared State *s, global const Data *d, Context *c) {
    s->x = d->jump > 0 ? rng_normal(c->rng) / sqrt(c->beta) + d->drift * c->step : s->x;
}
void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
    out->x = s->x < d->hole ? NAN : s->x;
    out->twice = 2 * s->x;
}
"""

NESTED = """
#include <simrun/chain.h>
#define LANES 4
typedef struct { uint v[LANES]; } State;
typedef struct { uint v[LANES]; } Draw;
uint pass(shared State *s, int lane, uint x) {
    s->v[lane] += x;
    sync_lanes();
    x += s->v[(lane + 1) % LANES];
    sync_lanes();
    return x;
}
void start(shared State *s, global const Data *d, Context *c) { s->v[0] = c->world; }
void sweep(shared State *s, global const Data *d, Context *c) {
    uint x = c->lane + c->step;
    int n = c->world % 4;
    for (int i = 0; i < n; i++)
        if (c->world % 2) { x = pass(s, c->lane, x); sync_lanes(); }
    for (int i = 0; i < 3 && s->v[0] % 3; i++) {
        sync_lanes();
        if (c->world % 2) { sync_lanes(); for (int k = c->lane; k < 3; k += LANES) x = 3 * x + 1; }
        if (s->v[0] % 2) { sync_lanes(); for (int k = c->lane; k < 1; k += LANES) x = 3 * x + 1; }
        sync_lanes();
        sync_lanes();
        x = pass(s, c->lane, x);
    }
    sync_lanes();
    for (int i = 0; i < n; i++)
        x = pass(s, c->lane, c->lane ? x : 3 * x);
    s->v[c->lane] = (s->v[c->lane] + x) % 1000;
}
void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
    for (int i = 0; i < LANES; i++) out->v[i] = s->v[i];
}
"""

FAILING = """
#include <simrun/chain.h>
#include <simrun/physics.h>
typedef struct { real side DEFAULT(9); int in_sweep DEFAULT(-1), in_measure DEFAULT(-1); } Data;
typedef struct { real x[2], y[2]; } State;
typedef struct { real gap; } Draw;
Shape disc(shared const State *s, int i) { return disc_shape(s->x[i], s->y[i], 1); }
void start(shared State *s, global const Data *d, Context *c) {
    real side = c->world == 5 ? d->side : 9;
    for (int i = 0; i < 2; i++) {
        real2 at = place_apart(c, disc_shape(0, 0, 1), box_shape(0, 0, 0, side, side), i, disc, s);
        s->x[i] = at.x;
        s->y[i] = at.y;
    }
}
void sweep(shared State *s, global const Data *d, Context *c) {
    if (c->world == 5 && c->lane == LANES - 1 && c->step == d->in_sweep) fail_run(c, "100% full");
    sync_lanes();
}
void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
    if (c->world == 5 && c->step == d->in_measure) fail_run(c, "out of range");
    out->gap = hypot(s->x[0] - s->x[1], s->y[0] - s->y[1]);
}
"""


def first_block(purpose, chain, lane, step):
    """Philox4x32-10 at the documented address."""
    words = np.array(np.broadcast_arrays(0, step, chain, lane << 12 | purpose << 24), np.uint64)
    key = [SEED % WORD, SEED // WORD]
    for _ in range(10):
        (high0, low0), (high1, low1) = (
            np.divmod(words[k] * np.uint64(factor), np.uint64(WORD))
            for k, factor in [(0, 0xD2511F53), (2, 0xCD9E8D57)]
        )
        first, second = np.array(key, np.uint64)
        words = [high1 ^ words[1] ^ first, low1, high0 ^ words[3] ^ second, low0]
        key = [(key[0] + 0x9E3779B9) % WORD, (key[1] + 0xBB67AE85) % WORD]
    return np.array(words, np.int64)


def relay(lanes, sweeps):
    """The rings (sweeps made, chain, lane), their totals and their scores."""
    chain = np.arange(CHAINS)[:, None]
    ring = np.zeros((CHAINS, lanes), np.int64)
    ring[:, -1:] = first_block(START, chain, 0, 0)[0]
    rings = [ring]
    for step in range(sweeps):
        bits = first_block(SWEEP, chain, np.arange(lanes), step)
        for lap in range(3):
            passed = (3 * np.roll(ring, 1, axis=1) + bits[lap]) % WORD
            ring = np.where(lap <= (chain + step) % 3, passed, ring)
        rings.append(ring)
    totals = (np.sum(rings, axis=2) + np.arange(sweeps + 1)[:, None] % 256) % WORD
    scores = totals % 10007
    return np.array(rings), totals, np.where(scores % 50 < 2, -np.inf, scores)


def run_relay(simrun, lanes, warmup, draws, thin, *settings):
    ini = f"[run]\nseed = {SEED}\n[sizes]\nLANES = {lanes}\n"
    ini += f"[mcmc]\nchains = {CHAINS}\nwarmup = {warmup}\ndraws = {draws}\nthin = {thin}\n"
    return simrun.model(RELAY, *settings, ini=ini)


def assert_relay(run, lanes, warmup, draws, thin):
    sweeps, chain = warmup + draws * thin, np.arange(CHAINS)
    rings, totals, scores = relay(lanes, sweeps)
    steps = np.arange(warmup + thin, sweeps + 1, thin) - 1
    equal = np.testing.assert_array_equal
    equal(run["posterior/draw"], range(draws))
    equal(run["posterior/total"], totals[steps + 1].T)
    equal(run["posterior/noise"], first_block(MEASURE, chain[:, None], 0, steps)[0])
    equal(run["posterior/step"], np.tile(steps, (CHAINS, 1)))
    assert not run["posterior/untouched"].any()

    found = scores.argmax(axis=0)
    equal(run["best/score"], scores.max(axis=0))
    equal(run["best/ring_value"], rings[found, chain])
    equal(run["best/ring_lane"], np.outer(found > 0, np.arange(lanes) % 100))
    equal(run["best/ballast"][:, -1], found % 256)
    best_sweeps, best_chain = np.unravel_index(scores.argmax(), scores.shape)
    expected = {"best_score": scores.max(), "best_chain": best_chain, "best_sweeps": best_sweeps}
    expected |= {"sweeps": sweeps, "lanes": lanes, "non_finite_scores": np.isinf(scores).sum()}
    assert {name: run.attrs[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("lanes", "space", "precision"),
    [
        (1, "private", "single"),
        (1, "local", "double"),
        (5, "global", "single"),
        (5, "auto", "single"),
        (96, "auto", "double"),
    ],
)
def test_chains_follow_their_streams(simrun, lanes, space, precision):
    settings = [f"device.shared={space}", f"device.precision={precision}"]
    run = run_relay(simrun, lanes, 7, 20, 3, *settings)
    assert_relay(run, lanes, 7, 20, 3)
    assert (run["posterior/steps"] == 67).all()
    assert (run["posterior/beta"] == 1).all()
    assert f"shared = {space.replace('auto', 'local')}" in run.attrs["configuration"]
    for length in [1, 5]:
        again = run_relay(simrun, lanes, 7, 20, 3, *settings, f"run.launch_length={length}")
        assert again.datasets() == run.datasets()


@pytest.mark.parametrize(("lanes", "space"), [(2, "global"), (7, "local")])
def test_chains_meet_different_numbers_of_times(simrun, lanes, space):
    run = run_relay(simrun, lanes, 7, 20, 3, "sizes.UNEVEN=1", f"device.shared={space}")
    assert_relay(run, lanes, 7, 20, 3)


def test_meetings_under_nested_conditions(simrun):
    """PoCL's optimiser gets this one wrong."""
    run = simrun.model(NESTED, "mcmc.chains=8", "mcmc.warmup=0", "mcmc.draws=6")
    for chain, draws in enumerate(run["posterior/v"]):
        v = np.array([chain, 0, 0, 0])
        for step, draw in enumerate(draws):
            x = np.arange(4) + step
            passes = chain % 4 if chain % 2 else 0
            for _ in range(passes):
                v, x = v + x, x + np.roll(v + x, -1)
            for _ in range(3):
                if v[0] % 3 == 0:
                    break
                for lanes in [3 * (chain % 2), v[0] % 2]:
                    x[:lanes] = 3 * x[:lanes] + 1
                v, x = v + x, x + np.roll(v + x, -1)
            for _ in range(chain % 4):
                x[0] *= 3
                v, x = v + x, x + np.roll(v + x, -1)
            v = (v + x) % 1000
            np.testing.assert_array_equal(draw, v)


@pytest.mark.parametrize(
    ("body", "is_fixed"),
    [
        ("meet(); if (c->lane) return; s->x = 1;", True),
        ("for (int i = 0; i < LANES; i++) { while (s->x) break; meet(); }", True),
        ("if (c->lane) s->x = 1; else if (c->step) s->x = 2; meet();", True),
        ("if (c->step) s->x = 1; else if (c->world) s->x = 2; else meet();", False),
        ("for (int i = 0; i < c->step; i++) meet();", False),
        ("for (int i = 0; i < 2; i++) { meet(); if (s->x) continue; }", False),
        ("do meet(); while (s->x);", False),
        ("if (c->step) return; meet();", False),
    ],
)
def test_only_conditional_meetings_cost_optimisation(simrun, body, is_fixed):
    """The refusal of the last setting comes after the choice, and spares the build."""
    model = re.sub(r"    s->x = d->jump.*", body, PLAIN)
    model = model.replace(
        "void start", "#define LANES 4\nvoid meet(void) { sync_lanes(); }\nvoid start"
    )
    run = simrun.model(model, "output.save=nothing", status=2)
    assert "no field 'nothing'" in run.stderr
    checked = simrun("check", simrun.configure(model), "output.save=nothing", status=2)
    for notes in (run.stderr, checked.stderr):
        assert ("must reach it equally often" not in notes) == is_fixed
    if not re.search(r"Device: (pthread|cpu)-", run.stderr):
        pytest.skip("the device is not PoCL's")
    assert ("without optimisation" not in run.stderr) == is_fixed


def test_a_state_too_large_for_local_memory_lives_in_global(simrun):
    run = run_relay(simrun, 5, 0, 4, 1, "sizes.BALLAST=5e6")
    assert_relay(run, 5, 0, 4, 1)
    assert "shared = global" in run.attrs["configuration"]


def test_draws_span_batches(simrun):
    assert_relay(run_relay(simrun, 5, 0, 1100, 1), 5, 0, 1100, 1)


@pytest.mark.parametrize(
    ("warmup", "thin", "patience"), [(0, 1, 1), (0, 1, 25), (4, 7, 12), (90, 2, 3), (0, 1, 700)]
)
def test_a_search_stops_when_patience_runs_out(simrun, warmup, thin, patience):
    best = relay(5, 2000)[2].max(axis=1)
    draws = next(
        draw
        for draw, made in enumerate(range(warmup + thin, len(best), thin), 1)
        if made - best[: made + 1].argmax() >= patience
    )
    for length in ["auto", 3]:
        settings = [f"anneal.patience={patience}", f"run.launch_length={length}"]
        run = run_relay(simrun, 5, warmup, 20_000, thin, *settings)
        assert_relay(run, 5, warmup, draws, thin)
    assert f"Stopped at sweep {warmup + draws * thin}," in run.stdout
    assert simrun.summary(run)["run"]["stopped_early"]


def test_the_summary_of_a_search(simrun):
    run = run_relay(simrun, 5, 0, 30, 1, "anneal.beta_end=5")
    scores = relay(5, 30)[2]
    sweeps, chain = np.unravel_index(scores.argmax(), scores.shape)
    assert f"Best score: {scores.max():.0f}, by chain {chain} at sweep {sweeps} of 30" in run.stdout
    summary = simrun.summary(run)
    assert summary["best"] == {"score": scores.max(), "chain": chain, "sweeps": sweeps}
    [warning] = summary["warnings"]
    assert warning.startswith(f"{np.isinf(scores).sum()} of {scores.size} scores were NaN")

    hasty = run_relay(simrun, 5, 0, 1000, 1, "anneal.beta_end=5", "anneal.patience=2")
    assert "of the schedule's 1000 sweeps" in hasty.stderr


def test_a_search_whose_scores_are_never_finite(simrun):
    model = PLAIN + "real score(shared const State *s, global const Data *d) { return NAN; }"
    run = simrun.model(model, "anneal.patience=9", "mcmc.warmup=0", "mcmc.chains=3")
    assert "Best score: none was finite" in run.stdout
    assert "30 of 30 scores" in run.stderr
    assert (run["best/score"] == -np.inf).all()
    assert simrun.summary(run)["best"] is None


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("beta_start=0.5 beta_end=8", np.geomspace(0.5, 8, 14)),
        ("beta_end=3 sweeps=9", [*np.geomspace(0.03, 3, 9), *[3] * 5]),
        ("schedule=linear beta_start=0", np.linspace(0, 1, 14)),
        ("schedule=linear beta_start=2 beta_end=0 sweeps=27", np.linspace(2, 0, 27)[:14]),
        ("beta_start=2 beta_end=2", [2] * 14),
        ("patience=99", [1] * 14),
    ],
)
def test_schedules(simrun, settings, expected):
    anneal = [f"anneal.{setting}" for setting in settings.split()]
    run = run_relay(simrun, 96, 2, 12, 1, "device.precision=double", *anneal)
    for name in ["beta", "sweep_beta"]:
        np.testing.assert_allclose(run[f"posterior/{name}"][-1], expected[2:], rtol=1e-13)
    assert ("before beta reaches beta_end" in run.stderr) == ("sweeps=27" in settings)
    assert ("inverse temperature" in run.stderr) == (expected[0] > expected[-1])
    again = simrun.run(simrun.write("again.ini", run.attrs["configuration"]))
    assert again.datasets() == run.datasets()


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ("", None),
        ("data.drift=0.01", "have not converged"),
        ("data.drift=0.01 anneal.sweeps=500", "have not converged"),
        ("data.drift=0.01 anneal.sweeps=1000", None),
        ("data.jump=0", "check sweep and measure"),
        ("data.hole=-3", "some draws are NaN"),
        ("data.hole=-3 anneal.beta_end=4", "some draws are NaN"),
    ],
)
def test_warnings(simrun, settings, warning):
    run = simrun.model(PLAIN, "mcmc.chains=16", *settings.split())
    assert warning in run.stderr if warning else "warning:" not in run.stderr
    assert "divergence" not in run.stdout
    assert "Best score" not in run.stdout


def test_save_chooses_draws(simrun):
    run = simrun.model(PLAIN, "output.save=twice", "mcmc.draws=5")
    drawn = {name for name in run.datasets() if not name.startswith("constant_data")}
    assert drawn == {"posterior/chain", "posterior/draw", "posterior/twice"}


def test_arviz_opens_a_search_that_stopped_early(simrun):
    arviz = pytest.importorskip("arviz")
    run = run_relay(simrun, 5, 0, 5000, 1, "anneal.patience=40")
    result = arviz.from_netcdf(run.path)
    assert dict(result.posterior.sizes) == {"chain": CHAINS, "draw": run.attrs["sweeps"]}
    assert result.best["ring_value"].dims == ("chain", "LANES")
    [row] = [row for row in simrun.summary(run)["quantities"] if row["name"] == "noise"]
    assert row["ess_bulk"] == pytest.approx(float(arviz.ess(result, var_names="noise")["noise"]))


def test_the_example_in_the_manual(simrun):
    manual = (ROOT / "docs/reference/chain.md").read_text()
    model, ini = re.findall(r"```\w+\n(.*?)```", manual, re.DOTALL)[:2]
    simrun.write("gibbs.cl", model)
    run = simrun.run(simrun.write("gibbs.ini", ini))
    assert_moments(run["posterior/x"], 0, 1, "x")
    assert_mean(run["posterior/product"], 0.6, "product", 0.01)


@pytest.mark.parametrize("lanes", [1, 4])
def test_fail_run(simrun, lanes):
    ini = f"[sizes]\nLANES = {lanes}\n[mcmc]\nchains = 64\nwarmup = 10\ndraws = 20\n"
    assert simrun.model(FAILING, ini=ini)["posterior/gap"].min() >= 2
    for setting, message in [
        ("data.side=0.5", "at its start: place_apart was given a shape larger than its region"),
        ("data.in_sweep=3", "at sweep 3: 100% full"),
        ("data.in_measure=29", "at sweep 29: out of range"),
    ]:
        run = simrun.model(FAILING, setting, ini=ini, status=1)
        assert f"model.cl: chain 5 failed {message}\n" in run.stderr
        assert not run.path.exists()


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is missing")
def test_check_accepts_lanes_that_meet_on_a_condition(simrun):
    config = simrun.configure(RELAY, "[sizes]\nLANES = 5\n")
    assert "Oclgrind: did not" not in simrun("check", config, "--only=oclgrind,run").stdout


MEETS_IN_MEASURE = RELAY.replace("    return sum;", "    sync_lanes();\n    return sum;")
HUGE_DRAW = PLAIN.replace("twice;", "twice, all[10000000];")


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        (RELAY, "sizes.LANES=5000", "LANES is 5000, but a chain's lanes share one work-group"),
        (RELAY, "sizes.LANES=2 device.shared=private", "cannot be private"),
        (RELAY, "sizes.BALLAST=1e8 device.shared=local", "more than fits in the local memory"),
        (RELAY, "sizes.BALLAST=1e8 device.shared=private", "more than fits in the private memory"),
        (RELAY, "sizes.BALLAST=1e8 mcmc.chains=1e6", "of it for the chains' states"),
        (MEETS_IN_MEASURE, "sizes.LANES=2", "model.cl:34: measure reaches this sync_lanes()"),
        (HUGE_DRAW, "", "model.cl:4: Draw takes 40"),
        (PLAIN, "mcmc.sampler=nuts", "its sampler is auto or tempering"),
        (PLAIN, "mcmc.draws=1e6 mcmc.thin=1e4", "over the limit of 2147483647 sweeps"),
        (PLAIN, "anneal.patience=5", "the model has no `real score("),
        (PLAIN, "anneal.beta_start=0", "or schedule = linear"),
        (PLAIN, "anneal.beta_end=1e40", "too extreme"),
        (PLAIN, "output.save=twine", "did you mean 'twice'"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_refusals(simrun, model, settings, message):
    run = simrun.model(model, *settings.split(), status=2)
    assert message in run.stderr
    assert not run.path.exists()
