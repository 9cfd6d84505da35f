"""The shipped chain models against exact answers, and their configurations as they are."""

import itertools
import json

import numpy as np
import pytest
from answers import DATA
from conftest import ROOT
from exact import assert_mean
from families.chain import CRITICAL, ENERGIES
from scipy import optimize, special, stats
from scipy.sparse.csgraph import connected_components

TRUTH = json.loads((DATA / "truth.json").read_text())


def run_model(simrun, model, data, *settings):
    path = ROOT / model
    return simrun.model(f'#include "{path}"\n', "mcmc.warmup=50", *settings, data=data)


# The largest lattice mixes too slowly at the critical point; bench/ checks it.
@pytest.mark.parametrize("case", [case for case in ENERGIES if case != (64, CRITICAL)], ids=str)
def test_ising_energy(simrun, case):
    length, temperature = case
    sweeps = {4: 20_000, 16: 4000, 64: 400}[length]
    settings = [f"sizes.L={length}", f"data.temperature={temperature}", "mcmc.chains=16"]
    settings += [f"mcmc.warmup={sweeps}", "mcmc.thin=4", f"mcmc.draws={sweeps // 4}"]
    run = simrun.run("configs/ising.ini", *settings)
    assert_mean(run["posterior/energy"], ENERGIES[case], "energy", 0.004)


def test_ising_example(simrun):
    """Well below the critical point, 32 x 32 has Yang's magnetisation of the infinite lattice."""
    run = simrun.run("configs/ising.ini", "mcmc.chains=16")
    assert_mean(run["posterior/magnetisation"], (1 - np.sinh(1) ** -4) ** (1 / 8), "m", 0.001)
    assert "warning:" not in run.stderr
    assert "needs an even L" in simrun.run("configs/ising.ini", "sizes.L=5", status=2).stderr


def normal_wishart_evidence(y, weight, degrees, scale):
    count, size = y.shape
    total = y.sum(axis=0)
    scatter = scale * np.eye(size) + y.T @ y - np.outer(total, total) / (weight + count)
    return (
        special.multigammaln((degrees + count) / 2, size)
        - special.multigammaln(degrees / 2, size)
        + degrees / 2 * size * np.log(scale)
        - (degrees + count) / 2 * np.linalg.slogdet(scatter)[1]
        + size / 2 * (np.log(weight / (weight + count)) - count * np.log(np.pi))
    )


def dirichlet_evidence(counts, shape):
    """Of one sequence for each row of counts."""
    total = shape * counts.shape[-1]
    rows = special.gammaln(total) - special.gammaln(total + counts.sum(axis=-1))
    return rows.sum() + (special.gammaln(shape + counts) - special.gammaln(shape)).sum()


def partitions(count):
    """Labels in order of first appearance, sorted."""
    found = [(0,)]
    for _ in range(count - 1):
        found = [(*labels, new) for labels in found for new in range(max(labels) + 2)]
    return np.array(found)


def crp_posterior(y, alpha, evidence):
    labels = partitions(len(y))
    members = np.array(list(itertools.product([False, True], repeat=len(y)))[1:])
    block = {
        mask.tobytes(): np.log(alpha) + special.gammaln(mask.sum()) + evidence(y[mask])
        for mask in members
    }
    log_joint = [sum(block[(row == k).tobytes()] for k in set(row)) for row in labels]
    return labels, special.softmax(log_joint)


def assert_frequencies(draws, outcomes, probabilities):
    """A chi-square test on nearly independent rows of small digits. Rare outcomes are pooled."""
    places = 10 ** np.arange(outcomes.shape[1])[::-1]
    codes, seen = outcomes @ places, (draws @ places).ravel()
    assert np.isin(seen, codes).all()
    counts = np.bincount(np.searchsorted(codes, seen), minlength=len(codes))
    expected = probabilities * len(seen)
    bins = np.where(expected < 10, expected.argmax(), np.arange(len(codes)))
    counts, expected = (np.bincount(bins, x)[np.unique(bins)] for x in (counts, expected))
    assert len(counts) > 30
    assert stats.chisquare(counts, expected).pvalue > 1e-5


def assert_partitions(run, labels, probabilities):
    assert_frequencies(run["posterior/label"], labels, probabilities)
    assert_mean(run["posterior/clusters"], probabilities @ (labels.max(axis=1) + 1), "count", 0.01)
    largest = [np.bincount(row).max() for row in labels]
    assert_mean(run["posterior/largest"], probabilities @ largest, "largest", 0.01)


def assert_known_figures(labels, probabilities, figures):
    """The mean number of clusters, the chance of three, and that the first two items share one."""
    clusters = labels.max(axis=1) + 1
    statistics = np.array([clusters, clusters == 3, labels[:, 1] == 0])
    np.testing.assert_allclose(statistics @ probabilities, figures, atol=1e-6)


THINNED = ["mcmc.chains=64", "mcmc.draws=1000", "mcmc.thin=8"]
LINE = np.array([-2.1, -1.6, -1.2, -0.1, 0.3, 1.4, 1.9, 2.5])
PLANE = np.column_stack([LINE, [-1.5, -1.9, 0.4, 0.2, 1.1, 0.9, -0.8, 2.0]])


def test_crp_gaussian(simrun):
    exact = crp_posterior(LINE[:, None], 1, lambda y: normal_wishart_evidence(y, 1, 2, 2))
    assert_known_figures(*exact, [2.930118, 0.347210, 0.573049])
    data = {"y": LINE[:, None], "weight": 1, "degrees": 2, "scale": 2}
    assert_partitions(run_model(simrun, "models/crp_gaussian.cl", data, *THINNED), *exact)


def test_crp_gaussian_in_two_dimensions(simrun):
    exact = crp_posterior(PLANE, 2.5, lambda y: normal_wishart_evidence(y, 0.001, 2, 1))
    data = {"y": PLANE, "alpha": 2.5, "weight": 0.001, "degrees": 2}
    run = run_model(simrun, "models/crp_gaussian.cl", data, "mcmc.chains=64", "mcmc.warmup=500")
    labels, probabilities = exact
    for item in range(1, len(PLANE)):
        together = run["posterior/label"][..., item] == 0
        assert_mean(together, probabilities @ (labels[:, item] == 0), f"item {item}", 0.02)


def test_crp_stops_at_a_density_that_overflows(simrun):
    source = f'#include "{ROOT / "models/crp_gaussian.cl"}"\n'
    run = simrun.model(source, "device.precision=single", data={"y": 1e30 * PLANE}, status=1)
    assert "invalid draw: rng_categorical_logit has" in run.stderr


def test_crp_categorical(simrun):
    y = np.array([[0, 0], [0, 0], [0, 1], [1, 1], [1, 1], [2, 1], [2, 0], [2, 2]])
    exact = crp_posterior(y, 1, lambda y: dirichlet_evidence(np.eye(3)[y].sum(axis=0), 0.5))
    assert_known_figures(*exact, [3.413656, 0.355114, 0.627577])
    assert_partitions(run_model(simrun, "models/crp_categorical.cl", {"y": y}, *THINNED), *exact)


@pytest.mark.parametrize("example", ["crp_gaussian", "crp_categorical"])
def test_crp_examples_find_the_generating_clusters(simrun, example):
    run = simrun.run(f"configs/{example}.ini", "output.save=all", "mcmc.draws=50")
    label, truth = run["posterior/label"], np.array(TRUTH[example]["label"])
    together = (label[..., None] == label[..., None, :]).mean(axis=(0, 1))
    same = truth[:, None] == truth
    assert together[same].mean() > 0.85
    assert together[~same].mean() < 0.05


def test_hmm_with_known_parameters(simrun):
    data = {"y": np.c_[[-1.2, -0.4, 0.3, 1.1, 0.9, -0.2, 1.5, -0.8]], "sequence": [0] * 8}
    run = run_model(simrun, "tests/models/hmm_known.cl", data, "mcmc.chains=128")
    exact = [0.133258, 0.283190, 0.688078, 0.940753, 0.954966, 0.880790, 0.909434, 0.408300]
    assert_mean(run["posterior/path"], exact, "second state", 0.002)


def test_hmm_with_its_parameters_integrated_out(simrun):
    """Three interleaved sequences in two dimensions. A path and its mirror image are one."""
    sequence, boundary = np.array([0, 1, 0, 0, 2, 1, 0, 1]), 2
    paths = np.array([(0, *rest) for rest in itertools.product([0, 1], repeat=7)])

    def log_evidence(path):
        counts = np.zeros((3, 3))
        for n in set(sequence):
            states = [boundary, *path[sequence == n], boundary]
            np.add.at(counts, (states[:-1], states[1:]), 1)
        emissions = sum(normal_wishart_evidence(PLANE[path == k], 1, 2, 1) for k in range(2))
        return emissions + dirichlet_evidence(counts[:2], 1) + dirichlet_evidence(counts[2, :2], 1)

    data = {"y": PLANE, "sequence": sequence}
    settings = ["mcmc.chains=64", "mcmc.draws=400", "mcmc.thin=30"]
    path = run_model(simrun, "models/hmm_gibbs.cl", data, *settings)["posterior/path"]
    probabilities = special.softmax([log_evidence(path) for path in paths])
    assert_frequencies(path ^ path[..., :1], paths, probabilities)


def test_hmm_example_recovers_its_generating_values(simrun):
    run = simrun.run("configs/hmm_gibbs.ini")
    for name, value in TRUTH["hmm_gibbs"].items():
        draws = run[f"posterior/{name}"].astype(float)
        mean, sd = draws.mean(axis=(0, 1)), draws.std(axis=(0, 1))
        assert np.all(np.abs(mean - value) <= 4 * sd), name
        assert np.all(sd < 0.2), name
    assert "warning:" not in run.stderr


def shortest_tour(distance):
    """Integer programming: two legs at each city, and no round trip that leaves some out."""
    a, b = np.triu_indices(len(distance), 1)
    cities = np.arange(len(distance))[:, None]
    rules = [optimize.LinearConstraint((a == cities) | (b == cities), 2, 2)]
    while True:
        best = optimize.milp(
            distance[a, b],
            integrality=np.ones(len(a)),
            bounds=(0, 1),
            constraints=rules,
            options={"mip_rel_gap": 0},
        )
        legs = np.zeros_like(distance)
        legs[a, b] = best.x.round()
        count, part = connected_components(legs, directed=False)
        if count == 1:
            return best.fun
        inside = [(part[a] == k) & (part[b] == k) for k in range(count)]
        rules.append(optimize.LinearConstraint(inside, 0, np.bincount(part) - 1))


def test_salesman_finds_the_shortest_tour(simrun):
    cities = np.loadtxt(DATA / "cities.csv", delimiter=",", skiprows=1)
    distance = np.linalg.norm(cities[:, None] - cities, axis=2)
    run = simrun.run("configs/salesman.ini")
    tours = run["best/tour"]
    assert (np.sort(tours) == np.arange(len(cities))).all()
    lengths = distance[tours, np.roll(tours, 1, axis=1)].sum(axis=1)
    np.testing.assert_allclose(-run["best/score"], lengths, rtol=1e-6)
    assert lengths[run.attrs["best_chain"]] == pytest.approx(shortest_tour(distance), rel=1e-6)
    assert run.attrs["stopped_early"]
    assert "warning:" not in run.stderr
