"""A run that cannot fit the memory allowed to it is refused, and one that can is not."""

import resource

import pytest

LIMITS = {"ulimit -v": resource.RLIMIT_AS, "ulimit -d": resource.RLIMIT_DATA}
TOO_LARGE = [
    "configs/model.ini mcmc.chains=8e6",
    "configs/ising.ini mcmc.chains=2e6 mcmc.draws=2",
    "configs/swarm.ini evolve.population=4e6 evolve.generations=1",
]


@pytest.fixture(params=LIMITS)
def limited(request, simrun, monkeypatch):
    """Options for a run under a limit of 2 GB."""
    if "(GPU" in simrun("devices").stdout:
        pytest.skip("only a CPU's buffers count against these limits")
    # Each of the runtime's threads has a stack, which counts too.
    monkeypatch.setenv("POCL_MAX_PTHREAD_COUNT", "2")
    return {"preexec_fn": lambda: resource.setrlimit(LIMITS[request.param], (2 * 10**9,) * 2)}


@pytest.mark.parametrize("command", TOO_LARGE)
def test_a_run_over_the_limit_is_refused(simrun, limited, command):
    run = simrun.run(*command.split(), status=2, **limited)
    assert ("GB of memory" if "population" in command else "of device memory") in run.stderr
    assert "Make the run smaller" in run.stderr
    assert not list(simrun.folder.glob("result*"))


def test_a_run_within_the_limit_gives_the_same_numbers(simrun, limited):
    command = ["configs/model.ini", "mcmc.draws=20"]
    assert simrun.run(*command, **limited).datasets() == simrun.run(*command).datasets()


def test_too_many_agents_are_refused_as_such(simrun):
    run = simrun.run("configs/swarm.ini", "sizes.AGENTS=2e9", status=2)
    assert "AGENTS is 2000000000, over the limit of 4096" in run.stderr


def test_observations_do_not_count_against_local_arrays(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real x; } Params;
        #define OBSERVATIONS 1000000
        real log_prior(shared const Params *p, global const Data *d) {
            real powers[8] = {1};
            for (int k = 1; k < 8; k++)
                powers[k] = powers[k - 1] * p->x;
            return -powers[2];
        }
        real log_likelihood(shared const Params *p, global const Data *d, int i) { return 0; }
    """
    simrun.model(source, "mcmc.sampler=metropolis", "mcmc.warmup=0", "mcmc.draws=4")
