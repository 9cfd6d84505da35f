"""`simrun new` writes a model that runs as it is, and overwrites nothing."""

import numpy as np
import pytest


def run_new(simrun, kind, name="mine"):
    simrun("new", kind, name)
    run = simrun.run(simrun.folder / f"{name}.ini")
    assert "warning" not in (run.stdout + run.stderr).lower()
    return run


def test_the_posterior_finds_the_line(simrun):
    run = run_new(simrun, "posterior")
    fitted = np.polyfit(run["constant_data/x"], run["constant_data/y"], 1)[0]
    slope = run["posterior/slope"]
    assert abs(slope.mean() - fitted) < 0.1 * slope.std()


def test_the_trial_finds_rayleighs_chance_under_an_awkward_name(simrun):
    (simrun.folder / "my work").mkdir()
    run = run_new(simrun, "Trial", "my work/ü; #1 'a', %s")
    exact = 1 - np.exp(-0.5 / 0.8**2)
    assert abs(run["mean/hit"] - exact) < 4 * run["standard_error/hit"]


def test_the_chain_finds_the_rings_correlation(simrun):
    means = run_new(simrun, "chain")["posterior/agreement"].mean(axis=1, dtype=float)
    assert abs(means.mean() - np.tanh(0.5)) < 4 * means.std(ddof=1) / np.sqrt(means.size)


def test_the_world_learns_to_steer_and_brake(simrun):
    run = run_new(simrun, "world")
    assert run["best/pull"] > 0
    assert run["best/brake"] > 0


@pytest.mark.parametrize("existing", ["mine.cl", "mine.ini"])
def test_nothing_is_overwritten_or_left_behind(simrun, existing):
    path = simrun.write(existing, "precious")
    assert existing in simrun("new", "trial", "mine", status=2).stderr
    assert list(simrun.folder.iterdir()) == [path]
    assert path.read_text() == "precious"


def test_an_ending_is_not_doubled(simrun):
    simrun("new", "chain", "mine.cl")
    assert sorted(path.name for path in simrun.folder.iterdir()) == ["mine.cl", "mine.ini"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trail", "mine"], "did you mean trial?"),
        (["mcmc", "mine"], "'mcmc'; the kinds are posterior"),
        (["trial"], "name a kind and a model"),
        (["trial", "folder/"], "cannot name a model"),
        (["trial", "absent/mine"], "cannot create 'absent/mine.cl'"),
    ],
)
def test_bad_usage(simrun, arguments, message):
    assert message in simrun("new", *arguments, status=2).stderr
    assert not list(simrun.folder.iterdir())
