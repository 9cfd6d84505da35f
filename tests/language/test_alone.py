"""printf in a model, and `simrun check --world`, which repeats one world of the real run."""

import pytest
from world_support import world_model

TRIAL = r"""
    #include <simrun/trial.h>
    typedef struct { int x; } Outcome;
    __attribute__((noinline)) void say(int x, int sign) { printf("%d\n", sign * x); }
    void trial(Outcome *out, global const Data *d, Context *c) {
        out->x = rng_int(c->rng, 1000000);
        say(out->x, 1);
        say(out->x, -1);
    }
"""

CHAIN = r"""
    #include <simrun/chain.h>
    #define LANES 2
    typedef struct { int x[LANES]; } State;
    typedef struct { int x; } Draw;
    void start(shared State *s, global const Data *d, Context *c) {}
    void sweep(shared State *s, global const Data *d, Context *c) {
        s->x[c->lane] += rng_int(c->rng, 1000);
    }
    void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
        out->x = s->x[0] - s->x[1];
        printf("%d\n", out->x);
    }
"""

WORLD = world_model(
    "int x;",
    genome="real gene BETWEEN(0, 1000);",
    act="me->x += rng_int(c->rng, 1000) + (int)g->gene;",
    fitness=r'printf("%lu %d\n", c->world, w->agents[0].x); return w->agents[0].x;',
)

POSTERIOR = r"""
    #include <simrun/posterior.h>
    typedef struct { real mu; } Params;
    #define OBSERVATIONS 64
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        if (i == 63)
            printf("mu %.2f\n", p->mu);
        return normal_lpdf(i, p->mu, 10);
    }
"""


def numbers(run):
    return list(map(int, run.stdout.split()))


def test_a_trial(simrun):
    config = simrun.configure(TRIAL, "[trial]\ntrials = 10\nsave = 10\nantithetic = yes")
    run = simrun.run(config)
    x = run["samples/x"]
    assert {str(value) for value in x} <= set(run.stdout.splitlines())
    assert numbers(simrun("check", config, "--world", 7)) == [x[7], -x[7]]
    assert "from 0 to 9" in simrun("check", config, "--world", 10, status=2).stderr
    assert "--world 0 shows" in simrun("check", config, "--only=run").stdout


def test_a_chain(simrun):
    config = simrun.configure(CHAIN, "[mcmc]\nchains = 5\nwarmup = 3\ndraws = 4\nthin = 2")
    draws = simrun.run(config)["posterior/x"]
    assert numbers(simrun("check", config, "--world=3")) == list(draws[3])


def test_a_world_of_an_evaluation_and_of_an_evolution(simrun):
    config = simrun.configure(WORLD, "[world]\nsteps = 5\ntrials = 3\npopulation = 4")
    fitness = simrun.run(config)["evaluation/fitness"]
    assert numbers(simrun("check", config, "--world=7")) == [7, fitness[2, 1]]

    fitness = simrun.run(config, "evolve.generations=1")["evolution/fitness"]
    alone = [simrun("check", config, "evolve.generations=1", f"--world={k}") for k in (6, 7, 8)]
    assert sum(numbers(run)[1] for run in alone) / 3 == fitness[0, 2]


def test_a_posterior_prints_at_its_starting_point(simrun):
    config = simrun.configure(POSTERIOR, "[init]\nmu = 30\n[mcmc]\nchains=2\nwarmup=0\ndraws=1")
    assert simrun.run(config).stdout.count("mu 30.00\n") >= 2
    assert simrun("check", config, "--world=0").stdout.startswith("mu 30.00\n")
    assert "tune each other" in simrun("check", config, "--world=1", status=2).stderr


@pytest.mark.parametrize("options", [["--world=-1"], ["--world=0", "--only=run"]])
def test_bad_usage(simrun, options):
    assert "--world" in simrun("check", "absent.ini", *options, status=2).stderr
