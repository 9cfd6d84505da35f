"""The swarm model, step by step against the task written again in NumPy."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import swarm_reference as reference
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

CONFIG = "configs/swarm_evaluation.ini"
ROBOTS, HIDDEN, STEPS, UNSCORED, DISTANCE = 30, 4, 1500, 300, 0.7
# One build serves all but the last two tests.
BUILD = f"sizes.AGENTS={ROBOTS}", f"sizes.HIDDEN={HIDDEN}", "device.precision=double"
ONE_AT_RANDOM = "world.genomes=random", "world.population=1"


def champion_with_another_unit():
    """The shipped champion makes arrivals, and in a crowd it collides."""
    stored = json.loads((ROOT / "models/data/swarm_champion.json").read_text())
    genome = {name: np.array(value[0]) for name, value in stored.items()}
    rng = np.random.default_rng(1)
    return genome | {
        "hidden_weights": np.vstack([genome["hidden_weights"], rng.uniform(-5, 5, 13)]),
        "hidden_bias": np.append(genome["hidden_bias"], -1),
        "retention": np.append(genome["retention"], 0.7),
        "output_weights": np.hstack([genome["output_weights"], rng.uniform(-0.5, 0.5, (4, 1))]),
    }


def points(run, name):
    return run[f"trajectory/{name}_x"] + 1j * run[f"trajectory/{name}_y"]


@pytest.fixture(scope="module")
def swarm(module_simrun):
    genome = champion_with_another_unit()
    module_simrun.write("genome.json", json.dumps({k: [v.tolist()] for k, v in genome.items()}))
    task = f"data.distances={DISTANCE}", f"data.unscored_steps={UNSCORED}", f"world.steps={STEPS}"
    one = "world.genomes=genome.json", "world.trials=1", "world.record=1"
    run = module_simrun.run(CONFIG, *BUILD, *task, *one)
    fields = "heading", "hidden", "outputs", "sights", "energy", "score"
    return SimpleNamespace(
        **{field: run[f"trajectory/agents_{field}"][0] for field in fields},
        position=points(run, "agents")[0],
        targets=points(run, "target")[0, 0],
        width=run["trajectory/width"][0, 0],
        fitness=run["evaluation/fitness"][0, 0],
        genome=genome,
    )


def test_each_step_senses_and_thinks(swarm):
    position, heading = swarm.position[:-1], swarm.heading[:-1]
    infrared = reference.infrared(position, heading, swarm.width)
    sights = reference.camera(position, heading, swarm.outputs[:-1], swarm.targets)
    ground = reference.on_targets(position, swarm.targets).any(-1, keepdims=True)
    inputs = np.concatenate([infrared, sights, ground], -1)
    assert np.count_nonzero(inputs, axis=(0, 1)).min() > 30
    assert_array_equal(swarm.sights[1:], sights)
    hidden, outputs = reference.think(swarm.genome, inputs, swarm.hidden[:-1])
    assert_allclose(swarm.hidden[1:], hidden, atol=1e-10)
    assert_allclose(swarm.outputs[1:], outputs, atol=1e-10)
    assert not swarm.outputs[0].any()


def test_each_step_moves_collides_and_scores(swarm):
    before = swarm.position[:-1], swarm.heading[:-1]
    position, heading, hit = reference.move(*before, swarm.outputs[1:], swarm.width)
    assert 100 < hit.sum() < hit.size / 2
    assert_allclose(swarm.position[1:], position, atol=1e-12)
    assert_allclose(np.exp(1j * swarm.heading[1:]), np.exp(1j * heading), atol=1e-12)

    visits = reference.on_targets(position, swarm.targets)
    robots = (np.swapaxes(array, 0, 1) for array in (swarm.outputs[1:], hit, visits))
    energy, score = np.transpose(
        [reference.scores(*robot, DISTANCE, UNSCORED) for robot in zip(*robots, strict=True)]
    )
    assert np.count_nonzero(score) >= 2
    assert_allclose([swarm.energy[-1], swarm.score[-1]], [energy, score], atol=1e-10)
    trips = np.floor(0.0984 * (STEPS - UNSCORED) * 0.1 / DISTANCE)
    assert swarm.fitness == pytest.approx(score.mean() / trips)


@pytest.mark.parametrize(
    ("surface", "gaps", "widths"),
    [
        (reference.WALL, [17, 25, 35], {0: 107, 25: 40}),
        (reference.ROBOT, [13, 20, 26], {0: 65, 19: 28}),
    ],
)
def test_infrared_curves_fit_the_measured_tables(surface, gaps, widths):
    peaks = reference.echo(surface, np.array(gaps) / 1000, 0)
    assert_allclose(np.minimum(peaks, 1), [1, 0.5, 0.1], atol=0.07)
    for gap, width in widths.items():
        lobe = np.minimum(reference.echo(surface, gap / 1000, np.radians(np.arange(-90, 90))), 1)
        assert np.sum(lobe > lobe.max() / 2) == pytest.approx(width, abs=2)


def lay_out(simrun, layout):
    first_step = "world.steps=1", "world.trials=1000", "world.record=1000"
    run = simrun.run(CONFIG, *BUILD, *ONE_AT_RANDOM, *first_step, f"data.layout={layout}")
    targets, width = points(run, "target")[:, 0], run["trajectory/width"][:, 0]
    assert_allclose(abs(targets[:, 0] - targets[:, 1]), run["trajectory/distance"][:, 0])
    assert np.all(abs(targets.real) <= width[:, None] / 2 - 0.16 + 1e-12)
    assert np.all(abs(targets.imag) <= 1.09 + 1e-12)
    return targets[:, 0], targets[:, 1], width, points(run, "agents_old")[:, 0]


def assert_uniform(values, low, high):
    assert low <= values.min() and values.max() <= high
    assert stats.kstest(values, stats.uniform(low, high - low).cdf).pvalue > 1e-4


def test_the_fixed_layout_and_placement(simrun):
    first, second, width, robots = lay_out(simrun, 0)
    assert_allclose(first, 0.6 * np.exp(1j * np.radians(np.arange(1000) % 4 * 45)))
    assert_allclose(second, -first)
    assert_uniform(width, 2.5, 2.9)
    assert reference.robot_gaps(robots).min() > 0
    assert reference.wall_gaps(robots, width[:, None]).min() > 0
    assert min(abs(robots - target[:, None]).min() for target in (first, second)) > 0.195
    clear_of_targets = abs(robots[:, :3].real) > 0.8
    assert_uniform(robots[:, :3].imag[clear_of_targets], -1.215, 1.215)


def test_the_random_symmetric_layout(simrun):
    first, second, _, _ = lay_out(simrun, 1)
    assert_allclose(first, -second)
    assert_uniform(2 * abs(first), 0.8, 1.4)
    assert_uniform(np.angle(first), 0, np.pi)


def test_the_random_free_layout(simrun):
    first, second, _, _ = lay_out(simrun, 2)
    back = first - second
    assert_allclose(abs(back), 1.2)
    assert_uniform(
        np.angle(back.real * np.sign(first.real) + 1j * back.imag * np.sign(first.imag)),
        0,
        np.pi / 2,
    )
    pushed = np.isclose(abs(first.imag), 0.11)
    assert stats.binomtest(pushed.sum(), len(first), 0.11 / 1.09).pvalue > 1e-4
    assert_uniform(abs(first.imag[~pushed]), 0.11, 1.09)


def test_too_many_robots_fail_clearly(simrun):
    run = simrun.run(CONFIG, "sizes.AGENTS=1000", status=1)
    assert "no room" in run.stderr
    assert not run.path.exists()


def test_the_shipped_champion_beats_the_published_one(simrun):
    fitness = simrun.run(CONFIG, "world.trials=160")["evaluation/fitness"][0]
    assert fitness.mean() - 4 * stats.sem(fitness) > 0.163
