"""Evolution through the real binary: the champion's scores, and CMA-ES against pycma."""

import os
import pty
import re
import subprocess

import numpy as np
import pytest
from conftest import ROOT
from world_support import first_bits, world_model

OPTIMIZERS = ["ga", "pso", "es", "cmaes", "ars"]

# As in a chaotic world, a trial that is lucky for one genome may be unlucky for its neighbour.
NOISY = world_model(
    agent="real luck;",
    genome="real x[4] BETWEEN(-2, 3);",
    act="me->luck += rng_normal(c->rng);",
    fitness="""real sum = 0;
               for (int k = 0; k < 4; k++) sum += pow(g->x[k] - 1, 2);
               real luck = w->agents[0].luck / sqrt(c->steps) * sign(sin(1e4 * sum));
               return -sum + 0.3 * luck;""",
)
NOISY_INI = """
    [world]
    steps = 4
    trials = 4
    record = 2
    [evolve]
    population = 40
    generations = 100
    test_trials = 400
"""


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_the_champion_is_good_and_its_scores_can_be_reproduced(simrun, optimizer):
    run = simrun.model(NOISY, f"evolve.optimizer={optimizer}", ini=NOISY_INI)
    x = run["best/x"].astype(float)
    expected = -np.sum((x - 1) ** 2)
    assert expected > -0.1
    assert run["evolution/fitness"].shape == (100, 40)
    assert run["evolution/fitness"].max() > 0.2  # by luck alone
    assert abs(run["best/test_fitness"] - expected) < 5 * run["best/test_standard_error"] + 1e-6
    for score in ("fitness", "test_fitness"):
        assert f"{run[f'best/{score}']:.6g}" in run.stdout
        assert simrun.summary(run)["best"][score] == run[f"best/{score}"]

    again = ["evolve.optimizer=none", f"world.genomes={run.path}", "world.trials=400"]
    tested = simrun.model(NOISY, *again, ini=NOISY_INI)
    assert tested["best/fitness"] == run["best/test_fitness"]
    assert np.array_equal(tested["trajectory/agents_luck"], run["trajectory/agents_luck"])
    chosen = simrun.model(NOISY, *again, "world.trial_set=1", ini=NOISY_INI)
    assert chosen["best/fitness"] == run["best/fitness"] != run["best/test_fitness"]


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_result_says_how_to_make_it_again(simrun, optimizer):
    settings = [f"evolve.optimizer={optimizer}", "evolve.generations=12"]
    run = simrun.model(NOISY, *settings, ini=NOISY_INI)
    stored = simrun.write("stored.ini", np.asarray(run.attrs["configuration"]).flat[0])
    again = simrun.run(stored, "run.launch_length=3")
    assert again.datasets() == run.datasets()
    assert "warning" not in again.stderr
    assert simrun.run(stored, "run.seed=2").datasets() != run.datasets()


def test_the_champion_is_chosen_on_new_trials(simrun):
    simrun.write("x.csv", "x\n1\n4\n3\n2\n")
    source = world_model(genome="real x;", fitness="return c->trials == 2 ? g->x : -g->x;")
    settings = ["evolve.optimizer=ga", "evolve.population=4", "evolve.generations=1"]
    run = simrun.model(source, *settings, "world.genomes=x.csv", "world.trials=2")
    assert run["evolution/fitness"].tolist() == [[1, 4, 3, 2]]
    assert (run["best/x"], run["best/fitness"]) == (1, -1)

    simrun.write("x.csv", "x\n1\n4\n3\n2\n5\n")
    assert "do not fit" in simrun.model(source, *settings, "world.genomes=x.csv", status=2).stderr


def test_xarray_opens_a_result_with_every_axis_named(simrun):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("h5netcdf")
    for optimizer, group, axes in (
        ("ga", "evolution", ("generation", "genome")),
        ("none", "evaluation", ("genome", "trial")),
    ):
        run = simrun.model(NOISY, f"evolve.optimizer={optimizer}", ini=NOISY_INI)
        with xarray.open_datatree(run.path, engine="h5netcdf") as tree:
            assert tree[group]["fitness"].dims == axes
            assert tree["trajectory"]["agents_luck"].dims == ("trial", "step", "AGENTS")
            assert tree["trajectory"]["steps_run"].values.tolist() == [4, 4]
            assert tree["best"]["x"].dims == ("x_dim_0",)


def test_the_manual_s_example_evolves(simrun):
    manual = (ROOT / "docs/reference/world.md").read_text()
    simrun.write("gather.cl", re.search(r"```c\n(.*?)```", manual, re.S)[1])
    run = simrun.run(simrun.write("gather.ini", re.search(r"```ini\n(.*?)```", manual, re.S)[1]))
    assert run["best/test_fitness"] > -0.1 > run["evolution/fitness"][0].mean()


def test_evolution_continues_from_a_result(simrun):
    first = simrun.model(NOISY, "evolve.optimizer=cmaes", ini=NOISY_INI)
    settings = ["evolve.optimizer=ga", "evolve.generations=1", f"world.genomes={first.path}"]
    assert np.array_equal(simrun.model(NOISY, *settings, ini=NOISY_INI)["best/x"], first["best/x"])


def test_a_setting_of_another_optimizer_draws_a_warning(simrun):
    run = simrun.model(NOISY, "evolve.optimizer=es", "evolve.elites=2", ini=NOISY_INI)
    assert "es has no use for elites" in run.stderr


SPOILT = world_model(
    genome="real x;",
    head="typedef struct { int spoilt; } Data;",
    fitness="return c->trials == d->spoilt ? NAN : g->x;",
)
SPOILT_INI = "[world]\nsteps = 1\ntrials = 2\n[evolve]\ngenerations = 2\ntest_trials = 5\n"


def test_a_run_without_a_finite_fitness_fails(simrun):
    run = simrun.model(SPOILT, "data.spoilt=2", ini=SPOILT_INI, status=1)
    assert "no genome of the first 2 generations has a finite fitness" in run.stderr
    assert not run.path.exists()


def test_a_champion_without_a_finite_score_draws_a_warning(simrun):
    run = simrun.model(SPOILT, "data.spoilt=5", ini=SPOILT_INI)
    assert "champion's fitness is not finite on the trials that chose it or on" in run.stderr
    assert "warning" not in simrun.model(SPOILT, "data.spoilt=0", ini=SPOILT_INI).stderr


def test_an_overruled_population_draws_a_warning(simrun):
    settings = ["data.spoilt=0", "world.population=12"]
    run = simrun.model(SPOILT, *settings, ini=SPOILT_INI)
    assert (run["evolution/fitness"].shape, "warning" in run.stderr) == ((2, 12), False)
    run = simrun.model(SPOILT, *settings, "evolve.population=8", ini=SPOILT_INI)
    assert "[evolve] population gives each generation 8 genomes" in run.stderr


def test_progress_shows_best_and_mean_fitness(simrun):
    ours, theirs = pty.openpty()
    command = [simrun.binary, simrun.configure(NOISY, NOISY_INI), "evolve.generations=1000000"]
    with subprocess.Popen(command, cwd=simrun.folder, stderr=theirs) as process:
        os.close(theirs)
        shown = ""
        try:
            while not re.search(r"Evolving .* left; best \S+, mean \S", shown):
                shown += os.read(ours, 4096).decode()
        finally:
            process.kill()
            os.close(ours)


def test_each_generation_has_new_trials_that_its_genomes_share(simrun):
    source = world_model(genome="real x;", fitness="return rng_bits(c->rng) >> 12;")
    sizes = ["world.steps=1", "world.trials=2", "evolve.population=5", "evolve.generations=300"]
    run = simrun.model(source, *sizes, "evolve.test_trials=8")

    def mean(trial_set, trials):
        return np.mean(first_bits(1, "fitness", np.arange(trials), 1, 0, trial_set) >> 12)

    expected = [[mean(2 + generation, 2)] * 5 for generation in range(300)]
    assert np.array_equal(run["evolution/fitness"], expected)
    assert (run["best/test_fitness"], run["best/fitness"]) == (mean(0, 8), mean(1, 8))


LARGE = world_model(
    genome="real x[100][100] BETWEEN(-1, 2);",
    fitness="""real sum = 0;
               for (int i = 0; i < 100; i++)
                   for (int k = 0; k < 100; k++) sum += g->x[i][k];
               return sum;""",
)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_ten_thousand_genes(simrun, optimizer):
    sizes = ["world.steps=1", "world.trials=1", "evolve.population=32", "evolve.generations=30"]
    run = simrun.model(LARGE, f"evolve.optimizer={optimizer}", *sizes, "evolve.test_trials=1")
    x, fitness = run["best/x"], run["evolution/fitness"]
    assert -1 <= x.min() <= x.max() <= 2
    assert run["best/fitness"] == pytest.approx(x.sum(dtype=float), rel=1e-5)
    assert run["best/fitness"] >= fitness.max()
    assert fitness[-1].mean() > fitness[0].mean() + 2 * fitness[0].std()


GENES, GOAL, SEEDS = 10, 1e-8, range(1, 8)
COSTS = {
    "sphere": lambda x: np.sum((x - 1) ** 2),
    "rosenbrock": lambda x: np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2),
    "ellipsoid": lambda x: np.sum(np.logspace(0, 6, GENES) * (x - 1) ** 2),
}
CLASSICS = world_model(
    head=f"#define N {GENES}\ntypedef struct {{ int task; }} Data;",
    genome="real x[N];",
    fitness="""real sum = 0;
               for (int k = 0; k < N; k++) {
                   real off = pow(g->x[k] - 1, 2);
                   if (d->task != 1) sum += pow(10, d->task * 3.0 * k / (N - 1)) * off;
                   else if (k + 1 < N) sum += off + 100 * pow(g->x[k + 1] - pow(g->x[k], 2), 2);
               }
               return -sum;""",
)


def pycma_evaluations(cost, population, seed, covariance):
    cma = pytest.importorskip("cma")
    options = {"popsize": population, "seed": seed, "verbose": -9, "ftarget": GOAL}
    options["CMA_diagonal"] = covariance == "separable"
    strategy = cma.CMAEvolutionStrategy(np.zeros(GENES), 0.5, options).optimize(cost)
    return strategy.countevals if strategy.best.f <= GOAL else np.inf


@pytest.mark.parametrize(
    ("task", "population", "covariance"),
    [
        ("sphere", 10, "full"),
        ("rosenbrock", 10, "full"),
        ("ellipsoid", 10, "full"),
        ("rosenbrock", 64, "full"),
        ("ellipsoid", 10, "separable"),
    ],
)
def test_cmaes_needs_at_most_half_more_evaluations_than_pycma(simrun, task, population, covariance):
    """Both start at 0 with a step of 0.5. Medians pass over a run caught in a local minimum."""
    theirs = [pycma_evaluations(COSTS[task], population, seed, covariance) for seed in SEEDS]
    settings = ["device.precision=double", "world.steps=1", "world.trials=1", "evolve.sigma=0.25"]
    settings += [f"data.task={list(COSTS).index(task)}", f"evolve.covariance={covariance}"]
    settings += [f"evolve.population={population}", "evolve.optimizer=cmaes"]
    settings += [f"evolve.generations={int(2 * np.median(theirs)) // population}"]
    ours = []
    for seed in SEEDS:
        fitness = simrun.model(CLASSICS, *settings, f"run.seed={seed}")["evolution/fitness"]
        solved = np.flatnonzero(fitness.max(axis=1) >= -GOAL)
        ours.append((solved[0] + 1) * population if len(solved) else np.inf)
    print(f"evaluations: simrun {np.median(ours):.0f}, pycma {np.median(theirs):.0f}")
    assert np.median(ours) <= 1.5 * np.median(theirs)
