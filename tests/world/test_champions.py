"""The champion has the best mean fitness, and its score is right: against exact means."""

import numpy as np
import pytest
from conftest import ROOT
from sweep_support import merge, tasks
from world_support import world_model

WAGER = "tests/models/wager.ini"

# Both have the mean bet - 2 bet^2, which is best at 0.25 and worst at 1, where a bet usually wins.
RISKY = "data.gain=1", "data.loss=20", "data.chance=0.1"
RARE = "data.gain=1", "data.loss=100", "data.chance=0.02"


def miss(run):
    return np.sum((run["best/aim"].astype(float) - 0.3) ** 2)


def winnings(run):
    return run["best/bet"] - 2 * run["best/bet"] ** 2


def assert_score_is(run, mean):
    assert run["best/test_standard_error"] > 0
    assert abs(run["best/test_fitness"] - mean) < 4 * run["best/test_standard_error"]


@pytest.mark.parametrize("optimizer", ["cmaes", "es", "ga", "pso", "ars"])
def test_rare_losses_do_not_mislead_the_search(simrun, optimizer):
    run = simrun.run(WAGER, *RISKY, "evolve.generations=60", f"evolve.optimizer={optimizer}")
    assert winnings(run) - miss(run) > 0.08
    assert_score_is(run, winnings(run) - miss(run))
    trials = run["evolution/trials"]
    assert trials[0] == 8 and trials[-1] >= 256
    assert f"8 to {trials.max()} trials each" in run.stdout
    assert "warning" not in run.stderr


def test_nine_seeds_of_ten_see_through_very_rare_losses(simrun):
    defaults = "evolve.population=auto", "evolve.generations=100", "data.bowl=0"
    runs = [simrun.run(WAGER, *RARE, *defaults, f"run.seed={seed}") for seed in range(1, 11)]
    assert sum(winnings(run) >= 0.1 for run in runs) >= 9


def test_too_few_given_trials_draw_a_warning(simrun):
    run = simrun.run(WAGER, *RARE, "world.trials=8")
    assert (run["evolution/trials"] == 8).all()
    assert f"need about [world] trials = {run.attrs['trials_needed']}" in run.stderr


def test_a_noiseless_task_costs_its_least(simrun):
    """The model draws random numbers, which only 800 trials can show to have no effect."""
    run = simrun.run(WAGER, "evolve.generations=100")
    finalists = 2 * (100 * 16 * 8 // (20 * 104))
    assert run.attrs["sampling_trials"] == 100 * 16 * 8 + (finalists + 1) * 104
    assert run["best/test_standard_error"] == 0

    source = world_model(genome="real x;", fitness="return -g->x * g->x;")
    run = simrun.model(source, "world.steps=1", "evolve.generations=2", "evolve.population=8")
    assert run.attrs["sampling_trials"] == 2 * 8 * 8 + (4 + 1) * 104


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_plain_noise_takes_no_more_trials_but_a_longer_test(simrun, seed):
    run = simrun.run(WAGER, "data.luck=5", f"run.seed={seed}")
    assert (run["evolution/trials"] == 8).all()
    assert run.attrs["test_trials"] > 10_000
    assert run["best/test_standard_error"] == pytest.approx(
        5 / run.attrs["test_trials"] ** 0.5, rel=0.05
    )
    assert_score_is(run, -miss(run))
    assert "reached its limit" in run.stdout


def test_the_final_stops_once_it_is_precise_and_can_be_reproduced(simrun):
    run = simrun.run(WAGER, "data.luck=0.2", "data.gain=1")
    assert 104 < run.attrs["test_trials"] < 2000
    assert run["best/test_standard_error"] < 0.011 * run["best/test_fitness"]
    assert "reached its limit" not in run.stdout
    again = "data.luck=0.2", "data.gain=1", "evolve.optimizer=none", f"world.genomes={run.path}"
    tested = simrun.run(WAGER, *again, f"world.trials={run.attrs['test_trials']}")
    chosen = simrun.run(
        WAGER, *again, f"world.trials={run['final/trials'][-1]}", "world.trial_set=1"
    )
    assert tested["best/fitness"] == run["best/test_fitness"]
    assert chosen["best/fitness"] == run["best/fitness"] == run["final/fitness"][-1]


def test_lucky_trials_do_not_give_an_error_of_0(simrun):
    """Training on one trial shows no noise, and most tests of 100 meet no loss."""
    rarer = "data.gain=1", "data.loss=1000", "data.chance=0.002", "data.bowl=0", "world.trials=1"
    for seed in range(1, 7):
        run = simrun.run(WAGER, *rarer, "evolve.generations=3", f"run.seed={seed}")
        assert_score_is(run, winnings(run))


@pytest.mark.parametrize("optimizer", ["cmaes", "es", "ars", "pso"])
def test_going_on_never_loses_the_given_genome(simrun, optimizer):
    simrun.write("given.csv", "0,0.9,0.9,0.9\n0,0.3,0.3,0.3\n")
    settings = f"evolve.optimizer={optimizer}", "evolve.generations=3", "world.genomes=given.csv"
    assert simrun.run(WAGER, *settings)["best/test_fitness"] == 0


def test_a_merge_compares_champions_on_the_same_trials(simrun):
    settings = "data.luck=5", "evolve.generations=2", "evolve.test_trials=20"
    simrun(ROOT / WAGER, *settings, "sweep.run.seed=1..8")
    runs = tasks(simrun, 8, "wager")
    assert merge(simrun, runs).attrs["best_seed"] == min(runs, key=miss).attrs["seed"]
    assert len({round(run["best/test_fitness"] + miss(run), 3) for run in runs}) == 8


@pytest.mark.parametrize(
    ("part", "layout", "first"),
    [
        (0, "worlds", "agents_wobble after step 5"),
        (0, "agents", "agents_wobble after step 5"),
        (1, "worlds", "wind after step 5"),
        (1, "agents", "wind after step 5"),
        (2, "worlds", "map by step 8"),
    ],
)
def test_a_nan_in_the_world_fails_its_trial(simrun, part, layout, first):
    """Infinity does not, nor does NaN in a field that is marked MISSING."""
    settings = ["data.gain=1", "data.bowl=0", "data.reckless=0.6", "data.spoilt_at=5"]
    settings += [f"data.spoilt_part={part}", f"world.layout={layout}", "world.steps=12"]
    run = simrun.run(WAGER, *settings, "evolve.generations=15", "world.trials=2")
    assert 0.58 < run["best/bet"] <= np.float32(0.6)
    assert run.attrs["first_nan"] == first
    assert f"the first was in {first}" in run.stderr
    assert run.attrs["sampling_non_finite"] >= 2 * np.isnan(run["evolution/fitness"]).sum() > 0
    last = run["population/bet"] > np.float32(0.6)
    assert np.array_equal(np.isnan(run["population/fitness"]), last)


@pytest.mark.parametrize("trials", [1, 8])
def test_trials_that_fail_for_every_genome_are_left_out(simrun, trials):
    run = simrun.run(WAGER, "data.storm=0.4", f"world.trials={trials}", "evolve.generations=60")
    assert miss(run) < 1e-3
    assert run["best/test_fitness"] == pytest.approx(-miss(run), abs=1e-6)
    assert run.attrs["first_nan"] == "wind after reset"
    for count, all_trials in (
        (run.attrs["training_void_trials"], 60 * trials),
        (run.attrs["test_void_trials"], run.attrs["test_trials"]),
    ):
        assert abs(count - 0.4 * all_trials) < 4 * (0.24 * all_trials) ** 0.5


def test_a_first_trial_that_fails_for_every_genome_does_not_end_the_run(simrun):
    run = simrun.run(WAGER, "data.storm=0.8", "world.trials=1")
    assert np.isnan(run["evolution/fitness"][0]).all() and np.isfinite(run["best/test_fitness"])
    stderr = simrun.run(WAGER, "data.storm=1", status=1).stderr
    assert "first 16 generations" in stderr and "wind after reset" in stderr
