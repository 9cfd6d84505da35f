"""Metrics, archives and fronts, and the genomes that a result keeps."""

import signal

import numpy as np
import pytest
from cluster_support import STOPPED, Job, checkpoint_ends, committed
from conftest import ROOT
from page_support import assert_plots, make_page
from world_support import world_model

LANDSCAPES = "tests/models/landscapes.ini"
PROBLEMS = ["sphere", "arm", "zdt1", "zdt2", "zdt3", "dtlz2"]
GENES, SEEDS = 20, range(1, 6)
ARCHIVE = "evolve.optimizer=map_elites", "evolve.descriptors=place"
FRONT = "evolve.optimizer=nsga2", "evolve.objectives=goal[0],goal[1]"


def sphere(x):
    halves = (2 * x - 1).reshape(*x.shape[:-1], 2, -1)
    return 100 * (1 - np.mean((x - 0.7) ** 2, axis=-1) / 0.49), halves.mean(axis=-1)


def arm(x):
    angles = np.pi * (2 * x - 1)
    hand = np.exp(1j * angles.cumsum(axis=-1)).mean(axis=-1)
    return 100 * (1 - angles.var(axis=-1) / np.pi**2), np.stack([hand.real, hand.imag], -1)


def zdt1(x):
    far = 1 + 9 * x[:, 1:].mean(axis=1)
    return -np.stack([x[:, 0], far * (1 - np.sqrt(x[:, 0] / far))], -1)


@pytest.fixture(scope="module")
def archive(module_simrun):
    settings = "evolve.cells=12,9", "evolve.population=40", "evolve.generations=30"
    return module_simrun.run(LANDSCAPES, *ARCHIVE, *settings, "world.trials=2")


@pytest.fixture(scope="module")
def front(module_simrun):
    settings = "data.problem=2", "evolve.population=40", "evolve.generations=150"
    return module_simrun.run(LANDSCAPES, *FRONT, *settings)


def evaluate(simrun, run, select, *settings, **options):
    chosen = f"world.genomes={run.path}", f"world.select={select}"
    return simrun.run(LANDSCAPES, *chosen, *settings, **options)


def test_every_trial_has_its_metrics(simrun):
    x = np.random.default_rng(1).random((5, GENES))
    np.savetxt(simrun.folder / "x.csv", np.c_[x, np.zeros(5)], delimiter=",")
    settings = "world.genomes=x.csv", "world.trials=400", "world.steps=3", "data.noise=0.01"
    run = simrun.run(LANDSCAPES, *settings)
    places = run["evaluation/place"]
    assert places.shape == (5, 400, 2)
    np.testing.assert_allclose(places.mean(axis=1), sphere(x)[1], atol=5 * 0.01 / 20)
    assert (run["evaluation/steps"] == 3).all() and (run["evaluation/goal"][..., 2] == 0).all()
    luck = np.corrcoef(run["evaluation/fitness"][0], places[0, :, 0])[0, 1]
    assert abs(luck) < 5 / 20  # measure has a stream of its own
    means = places.mean(axis=1, dtype=float)
    np.testing.assert_allclose(run["best/place"], means[run.attrs["best_genome"]], rtol=1e-12)
    assert simrun.summary(run)["metrics"]["place[1]"] == run["best/place"][1]

    page = make_page(simrun, run.path)
    np.testing.assert_allclose(page.run["evaluation"]["metrics"][1]["mean"], means[:, 1], rtol=1e-9)
    assert page.run["all_genes"] == GENES + 1


def test_a_result_keeps_its_last_population_and_each_generations_best(archive):
    fitness, place = sphere(archive["population/x"])
    np.testing.assert_allclose(archive["population/fitness"], fitness, rtol=1e-5)
    np.testing.assert_allclose(archive["evolution/place"][-1], place, atol=1e-6)
    assert np.array_equal(archive["population/fitness"], archive["evolution/fitness"][-1])
    best = archive["evolution/fitness"].max(axis=1)
    assert np.array_equal(archive["generation_best/fitness"], best)
    np.testing.assert_allclose(sphere(archive["generation_best/x"])[0], best, rtol=1e-5)


def test_each_cell_holds_the_fittest_genome_that_ever_fell_in_it(archive):
    cells = np.floor((archive["evolution/place"] + 1) / 2 * [12, 9]).astype(int).reshape(-1, 2)
    expected = np.full((12, 9), np.nan)
    np.fmax.at(expected, tuple(cells.T), archive["evolution/fitness"].ravel())
    assert np.array_equal(archive["archive/fitness"], expected, equal_nan=True)
    fitness, place = sphere(archive["archive/x"])
    np.testing.assert_allclose(fitness, expected, rtol=1e-5)
    np.testing.assert_allclose(archive["archive/place"], place, atol=1e-6)
    assert np.array_equal(np.isnan(archive["archive/tag"]), np.isnan(expected))
    assert archive["best/test_fitness"] == np.nanmax(expected)
    assert f"{np.isfinite(expected).sum()} of 108 cells" in archive.stdout


def test_xarray_names_the_axes_of_an_archive(archive):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("h5netcdf")
    with xarray.open_datatree(archive.path, engine="h5netcdf") as tree:
        assert tree["archive/x"].dims == ("place_0_cell", "place_1_cell", "N")
        assert tree["evolution/goal"].dims == ("generation", "genome", "goal_dim_0")


def test_the_front_is_the_true_one_and_nothing_on_it_is_dominated(front):
    goals = front["front/goal"][:, :2]
    np.testing.assert_allclose(goals, zdt1(front["front/x"]), atol=1e-5)
    assert (np.diff(goals[:, 0]) < 0).all() and (np.diff(goals[:, 1]) > 0).all()
    assert np.max(-goals[:, 1] - (1 - np.sqrt(-goals[:, 0]))) < 0.1
    assert len(goals) == 40 and np.ptp(goals[:, 0]) > 0.95


def test_under_noise_an_archive_has_true_scores_and_true_cells(simrun):
    """A trial's fitness is off by 5, and its place by a quarter of a cell."""
    settings = *ARCHIVE, "evolve.cells=10", "evolve.population=64", "evolve.generations=400"
    run = simrun.run(LANDSCAPES, *settings, "data.noise=0.05")
    fitness, place = sphere(run["archive/x"])
    is_filled, trials = np.isfinite(fitness), run.attrs["elite_trials"]
    errors = (run["archive/fitness"] - fitness)[is_filled] / (5 / trials**0.5)
    assert trials > 20 and 0.6 < errors.std() < 1.4
    centres = np.stack(np.meshgrid(*2 * [np.linspace(-0.9, 0.9, 10)], indexing="ij"), -1)
    assert np.nanmax(abs(place - centres)) < 0.1 + 5 * 0.05 / trials**0.5
    assert abs(errors.mean()) < 0.5  # a cell's best of many single trials would be 10 too high


def test_under_noise_a_front_has_true_scores(simrun):
    settings = "data.problem=2", "data.noise=0.05", "evolve.population=40", "evolve.generations=400"
    run = simrun.run(LANDSCAPES, *FRONT, *settings)
    true = zdt1(run["front/x"])
    assert abs(run["front/goal"][:, :2] - true).max() < 5 * 0.05 / run.attrs["elite_trials"] ** 0.5
    assert np.mean(-true[:, 1] - (1 - np.sqrt(-true[:, 0]))) < 0.2


@pytest.mark.parametrize("group", ["best", "population", "generation_best", "archive"])
def test_any_group_of_genomes_can_be_evaluated(simrun, archive, group):
    stored = np.ravel(archive[f"{group}/fitness"])
    scores = evaluate(simrun, archive, group)["evaluation/fitness"][:, 0]
    assert np.array_equal(scores, stored[np.isfinite(stored)])


def test_any_one_genome_can_be_replayed(simrun, archive, front):
    replay = f"world.steps={GENES}", "world.record=1"
    for run, group, index in ((archive, "archive", (6, 4)), (front, "front", (7,))):
        select = group + "".join(f"[{k}]" for k in index)
        again = evaluate(simrun, run, select, *replay)
        assert np.array_equal(again["trajectory/agents_gene"].ravel(), run[f"{group}/x"][index])
        assert again["best/tag"] == run[f"{group}/tag"][index]


def test_an_archive_seeds_another_evolution(simrun, archive):
    run = evaluate(
        simrun, archive, "archive", *ARCHIVE, "evolve.cells=12,9", "evolve.generations=2"
    )
    assert not (np.nan_to_num(run["archive/fitness"]) < archive["archive/fitness"]).any()


def test_an_unfinished_run_gives_its_genomes(simrun):
    job = Job(simrun, "map_elites", "data.noise=0")
    reference, calls = job.trace()
    ends = checkpoint_ends(calls)
    job.strike(ends[len(ends) // 3], signal.SIGTERM, status=STOPPED)
    done = committed(job)
    assert 0 < done < len(reference["evolution/fitness"])

    def scores(group):
        chosen = f"world.genomes={job.part}", f"world.select={group}"
        return simrun.run(LANDSCAPES, *chosen)["evaluation/fitness"][:, 0]

    assert np.array_equal(scores("generation_best"), reference["generation_best/fitness"][:done])
    assert np.array_equal(scores("population"), reference["evolution/fitness"][done])
    assert scores("archive").max() == reference["evolution/fitness"][:done].max()
    assert "cells filled" in simrun("summary", job.part).stdout


@pytest.mark.parametrize(
    ("select", "message"),
    [
        ("elites", "select must be best, population"),
        ("archive[1", "select must be best, population"),
        ("front", "has no /front"),
        ("archive[12]", "counts from 0 to 11"),
        ("archive[0][0]", "archive[0][0] is empty"),
        ("population[1][1]", "at most 1 index"),
    ],
)
def test_a_selection_that_names_nothing_is_refused(simrun, archive, select, message):
    assert message in evaluate(simrun, archive, select, status=2).stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("optimizer=map_elites", "needs [evolve] descriptors"),
        ("optimizer=nsga2", "needs [evolve] objectives"),
        ("optimizer=nsga2 objectives=gaol", "did you mean 'goal'"),
        ("optimizer=nsga2 objectives=goal,goal[1]", "goal[1] is named twice"),
        ("optimizer=map_elites descriptors=goal", "goal BETWEEN(0, 1)"),
        ("optimizer=map_elites descriptors=place cells=2,3,4", "3 numbers for 2 descriptors"),
        ("optimizer=map_elites descriptors=place cells=0", "from 1 up"),
        ("optimizer=map_elites descriptors=place cells=5000", "over the limit"),
    ],
)
def test_criteria_that_do_not_fit_are_refused(simrun, settings, message):
    keys = [f"evolve.{each}" for each in settings.split()]
    assert message in simrun.run(LANDSCAPES, *keys, status=2).stderr


def test_metrics_that_do_not_fit_are_refused(simrun):
    source = (ROOT / "tests/models/landscapes.cl").read_text()
    assert (
        "Genome has a field 'tag' too"
        in simrun.model(source.replace("steps", "tag"), status=2).stderr
    )
    unfilled = world_model(head="typedef struct { real a; } Metrics;", fitness="return 0;")
    assert "nothing fills Metrics" in simrun.model(unfilled, status=2).stderr


def test_the_page_draws_the_archive_and_the_front(simrun, archive, front, browser):
    page = make_page(simrun, archive.path)
    (heat,) = page.run["archive"]["maps"]
    assert_plots(heat["best"], archive["archive/fitness"].T)
    browser.open(page.path)
    assert browser.pixels("#archive canvas", "fae428")[0] > 100  # the best cell
    assert len(browser.pixels("#metrics canvas")) == 6
    page = make_page(simrun, front.path)
    assert_plots(page.run["front"]["objectives"][1]["values"], front["front/goal"][:, 1])
    browser.open(page.path)
    assert browser.pixels("#front canvas", "2a78d6")[0] > 40 * 10


KINDS_OF_GENES = world_model(
    agent="real seen;",
    genome="""real x[131] BETWEEN(-1, 2), low LOWER(1), mean MEAN_OF(seen);
              int count BETWEEN(-9, 9); uint many; char small; bool flag; real free[2];""",
    head="typedef struct { real first BETWEEN(-1, 2); } Metrics;",
    act="me->seen = g->free[0];",
    fitness="""real sum = g->count + g->flag + 0.01 * g->small - g->low - g->many + g->mean;
               for (int k = 0; k < 131; k++) sum += sin(k) * g->x[k];
               return sum + rng_normal(c->rng);""",
    measure="out->first = g->x[0];",
)


@pytest.mark.parametrize("optimizer", ["es", "ga", "map_elites"])
def test_the_device_breeds_as_the_host_does(simrun, optimizer):
    """They differ by the rounding of log in double, which single precision hides."""
    settings = [f"evolve.optimizer={optimizer}", "evolve.population=601", "evolve.generations=11"]
    settings += ["evolve.descriptors=first", "evolve.cells=50", "evolve.islands=3", "world.steps=1"]
    settings += ["world.trials=1", "evolve.test_trials=2"]
    host, device = (
        simrun.model(KINDS_OF_GENES, *settings, f"evolve.breeding={place}").datasets()
        for place in ("host", "device")
    )
    assert [name for name in host if host[name] != device[name]] == []


def assert_no_worse(ours, theirs, share):
    """Our mean of the seeds is lower by at most a share of theirs and three standard errors."""
    error = np.sqrt((np.var(ours, ddof=1) + np.var(theirs, ddof=1)) / len(ours))
    print(f"simrun {np.mean(ours):.5g}, peer {np.mean(theirs):.5g}, error {error:.2g}")
    assert np.mean(ours) > np.mean(theirs) - share * abs(np.mean(theirs)) - 3 * error


def pyribs_score(problem, seed, cells, batch, generations, noise=0):
    """The sum of the elites' true fitness, each in its true cell."""
    ribs = pytest.importorskip("ribs")
    grid = ribs.archives.GridArchive(
        solution_dim=GENES, dims=[cells, cells], ranges=[(-1, 1), (-1, 1)], seed=seed
    )
    random = np.random.default_rng(seed)
    emitter = ribs.emitters.IsoLineEmitter(
        grid,
        initial_solutions=random.random((batch, GENES)),
        bounds=GENES * [(0, 1)],
        batch_size=batch,
        seed=seed,
    )
    scheduler = ribs.schedulers.Scheduler(grid, [emitter])
    for _ in range(generations):
        fitness, place = problem(scheduler.ask())
        scheduler.tell(random.normal(fitness, 100 * noise), random.normal(place, noise))
    elites = grid.data("solution")
    grid.clear()
    grid.add(elites, *problem(elites))
    return grid.stats.qd_score


@pytest.mark.parametrize("problem", [sphere, arm])
def test_map_elites_matches_pyribs(simrun, problem):
    """pyribs gets as many evaluations as simrun's whole run, with its final."""
    settings = [*ARCHIVE, f"data.problem={PROBLEMS.index(problem.__name__)}", "evolve.cells=30"]
    settings += ["evolve.population=100", "evolve.generations=200", "evolve.test_trials=1"]
    # Two trials show that there is no noise, but are one evaluation.
    runs = [simrun.run(LANDSCAPES, *settings, "world.trials=2", f"run.seed={k}") for k in SEEDS]
    generations = -(-max(run.attrs["sampling_trials"] for run in runs).item() // 200)
    theirs = [pyribs_score(problem, seed, 30, 100, generations) for seed in SEEDS]
    assert_no_worse([np.nansum(run["archive/fitness"]) for run in runs], theirs, 0.01)


def test_under_noise_map_elites_beats_pyribs_which_scores_each_genome_once(simrun):
    settings = *ARCHIVE, "evolve.cells=10", "evolve.population=64", "evolve.generations=400"
    runs = [simrun.run(LANDSCAPES, *settings, "data.noise=0.05", f"run.seed={k}") for k in SEEDS]
    generations = -(-max(run.attrs["sampling_trials"] for run in runs).item() // 64)
    theirs = [pyribs_score(sphere, seed, 10, 64, generations, 0.05) for seed in SEEDS]
    ours = [np.nansum(sphere(run["archive/x"])[0]) for run in runs]
    print(f"simrun {np.mean(ours):.5g}, peer {np.mean(theirs):.5g}")
    assert np.mean(ours) > np.mean(theirs)


@pytest.mark.parametrize("name", PROBLEMS[2:])
def test_nsga2_matches_pymoo(simrun, name):
    """By the hypervolume of the front, after the same 100 generations of 100."""
    pytest.importorskip("pymoo")
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.indicators.hv import HV
    from pymoo.optimize import minimize
    from pymoo.problems import get_problem

    problem = get_problem(name, n_var=GENES)
    volume = HV(ref_point=np.full(problem.n_obj, 1.1))
    objectives = ",".join(f"goal[{k}]" for k in range(problem.n_obj))
    settings = ["evolve.optimizer=nsga2", f"evolve.objectives={objectives}", "world.trials=2"]
    settings += [f"data.problem={PROBLEMS.index(name)}", "evolve.population=100"]
    ours, theirs = [], []
    for seed in SEEDS:
        x = simrun.run(LANDSCAPES, *settings, f"run.seed={seed}")["front/x"]
        ours.append(volume(problem.evaluate(x.astype(float))))
        theirs.append(volume(minimize(problem, NSGA2(100), ("n_gen", 100), seed=seed).F))
    assert_no_worse(ours, theirs, 0.01)


@pytest.mark.parametrize(("name", "group"), [("gaits", "archive"), ("thrift", "front")])
def test_the_examples_find_many_gaits(simrun, name, group):
    run = simrun.run(f"configs/{name}.ini")
    distances = run[f"{group}/fitness"]
    assert np.sum(distances > 0.5) > 20 and np.nanmax(distances) > 2
