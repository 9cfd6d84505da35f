"""The same configuration gives the same bits, and every chain its own."""

import numpy as np
import pytest

SHORT = ["configs/model.ini", "mcmc.chains=70", "mcmc.warmup=60"]


@pytest.mark.parametrize(
    "settings",
    [
        "mcmc.sampler=chees",
        "mcmc.sampler=nuts",
        "mcmc.sampler=nuts mcmc.slices=2",
        "mcmc.sampler=metropolis",
        "mcmc.sampler=ensemble",
        "mcmc.sampler=smc",
    ],
)
def test_datasets_are_bit_identical_across_launch_lengths(simrun, settings):
    common = [*SHORT, "mcmc.draws=600", "mcmc.thin=2", *settings.split()]
    first = simrun.run(*common)
    for length in (1, 7, 5000):
        assert simrun.run(*common, f"run.launch_length={length}").datasets() == first.datasets()
    chains = first["posterior/mu"]
    assert len({chain.tobytes() for chain in chains}) == len(chains)


def test_seeds_differ_in_all_their_bits(simrun):
    seeds = (0, 1, 2**32, 2**64 - 1)
    runs = [simrun.run(*SHORT, "mcmc.draws=5", f"run.seed={seed}") for seed in seeds]
    assert len({run["posterior/mu"].tobytes() for run in runs}) == len(seeds)
    assert [run.attrs["seed"] for run in runs] == list(seeds)


def test_thinning_and_batches_only_choose_among_the_same_transitions(simrun):
    every = simrun.run(*SHORT, "mcmc.draws=1200")
    thinned = simrun.run(*SHORT, "mcmc.draws=300", "mcmc.thin=3")
    np.testing.assert_array_equal(thinned["posterior/z"], every["posterior/z"][:, 2:900:3])


def test_the_stored_configuration_makes_the_result_again(simrun):
    first = simrun.run("configs/model.ini", "mcmc.draws=20")
    again = simrun.run(simrun.write("again.ini", first.attrs["configuration"]))
    assert again.datasets() == first.datasets()


def test_saving_fewer_fields_changes_no_draw(simrun):
    whole = simrun.run(*SHORT, "mcmc.draws=20").datasets()
    part = simrun.run(*SHORT, "mcmc.draws=20", "output.save=tau").datasets()
    assert part["posterior/tau"] == whole["posterior/tau"]
    assert "posterior/mu" not in part
