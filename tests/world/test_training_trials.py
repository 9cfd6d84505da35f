"""[evolve] steps and trials_shared_by change the trials of training, and no others."""

import numpy as np
import pytest

SOURCE = """
    #include <simrun/world.h>
    typedef struct { int is_timed; } Data;
    typedef struct { real steps; } Agent;
    typedef struct { Agent agents[AGENTS]; real luck; } World;
    typedef struct { real gene; } Genome;
    #define INPUTS shared const Genome *g, global const Data *d, Context *c
    void reset(shared World *w, INPUTS) { w->luck = rng_uniform(c->rng); }
    void act(Agent *me, shared const World *w, INPUTS) { me->steps++; }
    real fitness(shared const World *w, INPUTS) {
        return d->is_timed ? w->agents[0].steps + 100 * c->steps : w->luck;
    }
"""
INI = """
    [world]
    steps = 9
    trials = 3
    record = 1
    [evolve]
    optimizer = ars
    population = 7
    generations = 2
"""


@pytest.mark.parametrize(("wanted", "steps"), [(4, 4), (20, 9), ("auto", 9)])
def test_training_may_be_shorter_than_the_final(simrun, wanted, steps):
    run = simrun.model(SOURCE, "data.is_timed=1", f"evolve.steps={wanted}", ini=INI)
    assert (run["evolution/fitness"] == 101 * steps).all()
    assert run["best/fitness"] == run["best/test_fitness"] == 909
    assert run["trajectory/steps_run"].tolist() == [9]


def test_each_pair_meets_the_next_trials_of_its_generations_set(simrun):
    shared = simrun.model(SOURCE, "data.is_timed=0", ini=INI)
    paired = simrun.model(SOURCE, "data.is_timed=0", "evolve.trials_shared_by=pairs", ini=INI)
    again = "evolve.optimizer=none", "world.population=1", "world.trial_set=3", "world.trials=12"
    luck = simrun.model(SOURCE, "data.is_timed=0", *again, ini=INI)["evaluation/fitness"]
    means = luck.reshape(4, 3).mean(axis=1)
    np.testing.assert_allclose(paired["evolution/fitness"][1], means.repeat(2)[:7], rtol=1e-6)
    np.testing.assert_allclose(shared["evolution/fitness"][1], means[0], rtol=1e-6)
    assert paired["best/test_fitness"] == shared["best/test_fitness"]


def test_pairs_may_not_run_out_of_trials(simrun):
    settings = "data.is_timed=0", "evolve.trials_shared_by=pairs", "world.trials=4194305"
    assert "different trials" in simrun.model(SOURCE, *settings, ini=INI, status=2).stderr
