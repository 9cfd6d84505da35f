"""--profile accounts for the time and the work of every kind of run."""

import re

import pytest

STAGES = ["start-up", "build", "warm-up", "sampling", "other", "publishing", "diagnostics"]


@pytest.mark.parametrize(
    ("arguments", "kernel", "unit", "work"),
    [
        ("model.ini mcmc.draws=20", "advance", "gradients", "sampling_gradients"),
        ("cartpole.ini evolve.generations=2", "advance", "steps", "sampling_steps"),
        ("black_scholes.ini trial.trials=5000", "run_trials", "trials", "trials"),
        (
            "ising.ini mcmc.chains=4 mcmc.warmup=5 mcmc.draws=30 mcmc.thin=1",
            "advance",
            "sweeps",
            120,
        ),
    ],
)
def test_a_profile_adds_up_and_changes_no_number(simrun, arguments, kernel, unit, work):
    config, *settings = f"configs/{arguments}".split()
    run = simrun.run(config, *settings, "--profile", "-q")
    rows = re.findall(r"^  (\S.*?) +(\d+\.\d+) +\d+%", run.stderr, re.MULTILINE)
    seconds = {name: float(value) for name, value in rows}
    assert sum(seconds[stage] for stage in STAGES) == pytest.approx(seconds["total"], abs=0.005)
    assert seconds["sampling"] == pytest.approx(run.attrs["seconds_sampling"], abs=0.001)
    assert run.attrs["seconds_diagnostics"] <= seconds["diagnostics"] + 0.001
    for name in ("writing", "transfer from the device", f"kernel {kernel}"):
        assert seconds[name] < seconds["total"]

    count, rate = map(float, re.search(rf"Work: (\S+) {unit}, at (\S+) ", run.stderr).groups())
    assert count == pytest.approx(run.attrs.get(str(work), work), rel=0.005)
    assert rate == pytest.approx(count / run.attrs["seconds_sampling"], rel=0.011)

    plain = simrun.run(config, *settings)
    assert "Profile" not in plain.stderr
    assert plain.datasets() == run.datasets()
