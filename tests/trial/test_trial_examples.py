"""The shipped trial models, against closed forms and published prices."""

import itertools
import json

import numpy as np
import pytest
from answers import DATA
from options import EUROPEAN_CALL, KAISERSLAUTERN
from scipy import linalg, stats

STANDARD_ERRORS = 4


def assert_mean(run, name, exact, finest, precision=0):
    """The error must be below `finest`, or the comparison would show nothing."""
    error = np.hypot(run[f"standard_error/{name}"], precision)
    off = np.abs(run[f"mean/{name}"] - exact)
    assert np.all(error < finest), f"{name}: standard error {error} is over {finest}"
    assert np.all(off <= STANDARD_ERRORS * error + 1e-12), f"{name}: off by {off}, +- {error}"


def assert_law(run, name, law):
    """A chi-squared test of the histogram of a whole number, with the rare bins pooled."""
    counts = run[f"histogram/{name}"].ravel()
    expected = run.attrs["trials"] * np.diff(law.cdf(run[f"histogram/{name}_edges"]))
    common = expected > 20
    observed, expected = (
        np.append(x[common], run.attrs["trials"] - x[common].sum()) for x in (counts, expected)
    )
    assert common.sum() >= 8
    assert stats.chisquare(observed, expected).pvalue > 1e-4


def data(**values):
    return [f"data.{name}={value}" for name, value in values.items()]


# With spot and strike 100, rate 0.05, volatility 0.2 and one year, d1 is 0.35 and d2 is 0.15.
DISCOUNT = np.exp(-0.05)
FORWARD_AVERAGE = 100 * np.exp(0.05 * np.arange(1, 13) / 12).mean()


def double_knock_out(lower, upper):
    """By images: the density of the paths that stay between the barriers, times the payment."""
    low, high, drift, sd = np.log(lower / 100), np.log(upper / 100), 0.03, 0.2
    x = np.linspace(0, high, 20001)
    shifts = 2 * (high - low) * np.arange(-5, 6)[:, None]
    images = stats.norm.pdf(x, shifts, sd) - stats.norm.pdf(x, 2 * high + shifts, sd)
    density = images.sum(axis=0) * np.exp((drift * x - drift**2 / 2) / sd**2)
    return DISCOUNT * np.sum(density * 100 * np.expm1(x)) * x[1]


BLACK_SCHOLES = {
    "call": (10.45058357, {}),
    "put": (5.57352602, {"option_put": 1}),
    "digital": (DISCOUNT * stats.norm.cdf(0.15), {"option_digital": 1}),
    "geometric 12": (5.94020022, {"option_asian": 1, "option_geometric": 1, "steps": 12}),
    "geometric 252": (5.56550883, {"option_asian": 1, "option_geometric": 1, "steps": 252}),
    "average": (DISCOUNT * FORWARD_AVERAGE, {"option_asian": 1, "option_strike": 0, "steps": 12}),
    "down and out": (8.66547166, {"option_lower": 90}),
    "up and out": (1.17606540, {"option_upper": 120, "steps": 5}),
    "up and in": (10.45058357 - 1.17606540, {"option_upper": 120, "option_knock_in": 1}),
    "double": (double_knock_out(85, 125), {"option_lower": 85, "option_upper": 125}),
    "double in steps": (
        double_knock_out(85, 125),
        {"option_lower": 85, "option_upper": 125, "steps": 8},
    ),
    "narrow double": (double_knock_out(92, 110), {"option_lower": 92, "option_upper": 110}),
}


@pytest.mark.parametrize("option", BLACK_SCHOLES)
def test_black_scholes(simrun, option):
    """The steps are exact, and so is the barriers' correction."""
    exact, terms = BLACK_SCHOLES[option]
    trials = 2 * (10_000_000 // max(terms.get("steps", 1), 10))
    settings = [*data(**terms), f"trial.trials={trials}", "trial.target_error=1e-9"]
    assert_mean(simrun.run("configs/black_scholes.ini", *settings), "price", exact, 0.005 * exact)


@pytest.mark.parametrize("case", [EUROPEAN_CALL, *(KAISERSLAUTERN[n] for n in (5, 9, 11))])
def test_heston(simrun, case):
    run = simrun.run("configs/heston.ini", *case.settings(128), "trial.trials=2e5")
    assert_mean(run, "price", case.price, 0.006 * case.price, case.precision)


def immigration_and_death(simrun, config, *settings):
    network = {"reactants": [[0], [1]], "products": [[1], [0]], "rate": [6, 0.5], "initial": [0]}
    path = simrun.write("network.json", json.dumps(network))
    return simrun.run(config, f"model.data={path}", "sizes.LOOKS=1", *settings)


@pytest.mark.parametrize("time", [2, 30])
def test_immigration_and_death_is_poisson(simrun, time):
    settings = [f"data.interval={time}", "trial.trials=5e4"]
    run = immigration_and_death(simrun, "configs/gillespie.ini", *settings)
    assert_law(run, "count", stats.poisson(12 * -np.expm1(-time / 2)))


def test_immigration_and_death_in_steps_is_poisson(simrun):
    """Newcomers are safe for one step, which raises the mean by a known factor."""
    run = immigration_and_death(simrun, "configs/p_system.ini", "data.interval=30")
    assert_law(run, "count", stats.poisson(6 * 0.3 / -np.expm1(-0.5 * 0.3)))


@pytest.mark.parametrize("model", ["gillespie", "p_system"])
def test_pairing_follows_its_master_equation(simrun, model):
    """Ten molecules pair and part. State k has k pairs."""
    pairs, single = np.arange(6), 10 - 2 * np.arange(6)
    flow = np.diag(0.05 * single[:-1] * (single[:-1] - 1) / 2, 1) + np.diag(0.5 * pairs[1:], -1)
    exact = linalg.expm(0.5 * (flow - np.diag(flow.sum(axis=1))))[0] @ pairs
    network = {"reactants": [[2, 0], [0, 1]], "products": [[0, 1], [2, 0]], "rate": [0.05, 0.5]}
    path = simrun.write("network.json", json.dumps(network | {"initial": [10, 0]}))
    settings = [f"model.data={path}", "sizes.LOOKS=1", "data.interval=0.5", "trial.trials=2e4"]
    run = simrun.run(f"configs/{model}.ini", *settings)
    assert_mean(run, "count", [[10 - 2 * exact, exact]], 0.02)


@pytest.mark.parametrize(
    ("model", "times"), [("gillespie", 5 * np.arange(1, 5)), ("p_system", np.arange(1, 21) / 4)]
)
def test_gene_expression(simrun, model, times):
    """The messenger is an immigration and death of its own."""
    run = simrun.run(f"configs/{model}.ini", "trial.trials=5000")
    made, _, decays, *_ = json.loads((DATA / "gene_expression.json").read_text())["rate"]
    exact = made / decays * -np.expm1(-decays * times)
    off = (run["mean/count"][:, 0] - exact) / run["standard_error/count"][:, 0]
    assert np.all(np.abs(off) < STANDARD_ERRORS)


@pytest.mark.parametrize("model", ["gillespie", "p_system"])
def test_a_network_that_explodes_fails(simrun, model):
    network = {"reactants": [[0], [1]], "products": [[1], [2]], "rate": [6, 1], "initial": [0]}
    path = simrun.write("network.json", json.dumps(network))
    settings = [f"model.data={path}", "sizes.LOOKS=1", "data.interval=60", "trial.trials=1"]
    assert "trial 0 failed" in simrun.run(f"configs/{model}.ini", *settings, status=1).stderr


def exact_fire(spread):
    """Each cell's chance of burning on 3 by 3, by following every way that the fire can go."""
    ways = list(zip([(-1, 0), (0, 1), (1, 0), (0, -1)], spread, strict=True))
    cells = list(itertools.product(range(3), repeat=2))

    def follow(burnt, tries):
        if not tries:
            return np.array([cell in burnt for cell in cells], dtype=float)
        (cell, chance), *rest = tries
        if cell in burnt or cell not in cells:
            return follow(burnt, rest)
        onward = [((cell[0] + down, cell[1] + right), p) for (down, right), p in ways]
        return chance * follow(burnt | {cell}, rest + onward) + (1 - chance) * follow(burnt, rest)

    return follow(frozenset(), [((1, 1), 1)]).reshape(3, 3)


def test_fire(simrun):
    run = simrun.run("configs/fire.ini", "sizes.L=3")
    exact = exact_fire([0.48, 0.65, 0.48, 0.3])
    assert_mean(run, "burnt", exact, 0.002)
    assert_mean(run, "area", exact.sum(), 0.01)
    assert_mean(run, "escaped", 1 - 0.52 * 0.35 * 0.52 * 0.7, 0.002)
    certain = simrun.run("configs/fire.ini", "sizes.L=3", "data.spread=1,1,1,1")
    assert (certain["mean/area"], certain["mean/duration"]) == (9, 3)


def test_the_faint_edge_of_a_map_draws_no_warning(simrun):
    run = simrun.run("configs/fire.ini", "trial.trials=2e4")
    events = run["mean/burnt"] * 2e4
    assert np.any((events > 0.5) & (events < 9.5))
    assert "happened in fewer than ten trials" in run.stdout and "warning" not in run.stderr


def test_a_colony_with_exponential_lives_is_geometric(simrun):
    run = simrun.run("configs/colony.ini", *data(shape=1, duration=1.5, steps=10))
    assert_law(run, "cells", stats.geom(np.exp(-1.5)))


def test_a_colony_follows_its_branching_law_and_makes_room(simrun):
    """A gamma life of whole shape is a chain of exponential stages, whose means are linear."""
    stages = 20 * (np.eye(20, k=1) - np.eye(20) + 2 * np.eye(20, k=-19))
    run = simrun.run("configs/colony.ini", "trial.trials=2000")
    assert_mean(run, "cells", linalg.expm(5 * stages)[0].sum(), 0.2)
    limp = simrun.run("configs/colony.ini", "trial.trials=200", "data.mobility=0")
    assert run["mean/overlap"] < 0.2 < 0.9 < limp["mean/overlap"]


def test_a_colony_past_its_capacity_fails(simrun):
    run = simrun.run("configs/colony.ini", *data(duration=9, steps=3), status=1)
    assert "raise CAPACITY" in run.stderr
