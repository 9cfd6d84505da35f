"""MEAN_OF and SCALE_OF, and the step that ars takes."""

import numpy as np
import pytest

# Agent a sees its step, 100 a + its world, and a constant.
WATCHERS = """
    #include <simrun/world.h>
    #define AGENTS 2
    typedef struct { int before; real seen[3], other; } Agent;
    typedef struct { real clock; Agent agents[AGENTS]; } World;
    typedef struct { real mean[3] MEAN_OF(seen); real gene; real scale[3] SCALE_OF(seen); } Genome;
    #define INPUTS shared const Genome *g, global const Data *d, Context *c
    void reset(shared World *w, INPUTS) {}
    void act(Agent *me, shared const World *w, INPUTS) {
        me->seen[0] = c->world == 3 ? NAN : c->step;
        me->seen[1] = 100 * c->agent + c->world;
        me->seen[2] = 7;
    }
    bool done(shared const World *w, INPUTS) { return c->step == c->world % 5; }
    real fitness(shared const World *w, INPUTS) {
        return c->training ? g->mean[1] : g->scale[0];
    }
"""
CLIMBERS = WATCHERS.replace("c->training ? g->mean[1] : g->scale[0]", "g->gene").replace("NAN", "0")
INI = "[world]\nsteps = 9\ntrials = 2\n[evolve]\noptimizer = ars\ngenerations = 3\n"


def all_seen(worlds):
    rows = [
        (step, 100 * agent + world, 7)
        for world in range(worlds)
        for step in range(world % 5 + 1)
        for agent in range(2)
        if world != 3
    ]
    return np.array(rows, float)


@pytest.mark.parametrize(("population", "layout"), [(600, "worlds"), (6, "agents")])
def test_genomes_hold_the_statistics_of_the_first_worlds(simrun, population, layout):
    settings = [f"evolve.population={population}", f"world.layout={layout}"]
    run = simrun.model(WATCHERS, *settings, ini=INI)
    seen = all_seen(min(2 * population, 1024))
    assert run.attrs["genes"] == 1
    mean = seen[:, 1].mean()
    np.testing.assert_allclose(run["evolution/fitness"][:, 0], [0, mean, mean], rtol=1e-6)
    np.testing.assert_allclose(run["best/mean"], seen.mean(axis=0), rtol=1e-6)
    np.testing.assert_allclose(run["best/scale"], [*1 / seen[:, :2].std(axis=0), 0], rtol=1e-5)


def test_a_genome_keeps_its_statistics_when_it_is_given(simrun):
    given = simrun.write("given.json", '{"mean": [1, 2, 3], "gene": 0, "scale": [4, 5, 6]}')
    for optimizer in ("none", "ars"):
        settings = [f"world.genomes={given}", f"evolve.optimizer={optimizer}"]
        run = simrun.model(WATCHERS, *settings, ini=INI)
        assert [*run["best/mean"], *run["best/scale"]] == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("MEAN_OF(seen)", "MEAN_OF(unseen)", "must name a real, or an array of reals, in Agent"),
        ("MEAN_OF(seen)", "MEAN_OF(before)", "must name a real, or an array of reals, in Agent"),
        ("mean[3]", "mean[2]", "'mean' must have 3 reals, as 'seen' has"),
        ("scale[3] SCALE_OF(seen)", "scale[1] SCALE_OF(other)", "only one field can be observed"),
        ("MEAN_OF(seen)", "MEAN_OF(seen) LOWER(0)", "take no bounds"),
    ],
)
def test_marks_that_do_not_fit_are_refused(simrun, old, new, message):
    stderr = simrun.model(WATCHERS.replace(old, new), ini=INI, status=2).stderr
    assert "model.cl:5" in stderr
    assert message in stderr


def test_ars_takes_the_step_of_its_paper(simrun):
    """The fitness is the gene, so it shows each direction, and an odd member shows the centre."""
    settings = ["evolve.population=21", "evolve.elites=4", "evolve.sigma=0.1"]
    run = simrun.model(CLIMBERS, *settings, "evolve.learning_rate=0.03", ini=INI)
    first, second = run["evolution/fitness"][:2]
    pairs = first[:20].reshape(10, 2)
    best = pairs[np.argsort(-pairs.max(axis=1))[:4]]
    directions = (best[:, 0] - first[20]) / 0.2  # a gene's range is 2 wide
    step = 0.06 / (4 * best.std()) * np.sum((best[:, 0] - best[:, 1]) * directions)
    assert second[20] - first[20] == pytest.approx(step, rel=1e-5)


def test_ars_follows_every_direction_while_it_cools(simrun):
    settings = "evolve.population=21", "evolve.elites=1", "evolve.generations=8"
    before, after = simrun.model(CLIMBERS, *settings, ini=INI)["evolution/fitness"][6:]
    pairs = before[:20].reshape(10, 2)
    step = np.sum(np.diff(pairs) ** 2) / (2 * 10 * pairs.std())  # the learning rate is sigma
    assert after[20] - before[20] == pytest.approx(step, rel=1e-4)


def test_momentum_adds_a_share_of_the_last_step(simrun):
    """Where the fitness is the gene, a step does not depend on where it starts."""

    def steps(momentum):
        settings = "evolve.population=21", "evolve.generations=8", f"evolve.momentum={momentum}"
        return np.diff(simrun.model(CLIMBERS, *settings, ini=INI)["evolution/fitness"][:5, 20])

    plain, carried = steps(0), steps(0.5)
    np.testing.assert_allclose(carried, plain + 0.5 * np.append(0, carried[:-1]), rtol=1e-4)


@pytest.mark.parametrize(("optimizer", "changes"), [("ga", 7), ("ars", 6), ("es", 4)])
def test_the_statistics_stand_still_once_a_search_cools(simrun, optimizer, changes):
    source = WATCHERS.replace("100 * c->agent + c->world", "rng_normal(c->rng)")
    settings = f"evolve.optimizer={optimizer}", "evolve.population=6", "evolve.generations=8"
    means = simrun.model(source, *settings, ini=INI)["evolution/fitness"][:, 0]
    assert (np.diff(means) != 0).tolist() == [True] * changes + [False] * (7 - changes)


@pytest.mark.parametrize("momentum", [1, 1.5])
def test_a_momentum_that_never_fades_is_refused(simrun, momentum):
    settings = "evolve.optimizer=ars", f"evolve.momentum={momentum}"
    assert "momentum" in simrun.run("configs/cartpole.ini", *settings, status=2).stderr


def test_an_archive_keeps_the_statistics_of_its_first_generation(simrun):
    """Its elites' scores would not hold under others."""
    source = WATCHERS.replace("100 * c->agent + c->world", "rng_normal(c->rng)")
    settings = "evolve.optimizer=nsga2", "evolve.objectives=fitness", "evolve.population=6"
    run = simrun.model(source, *settings, ini=INI)
    first, second, third = run["evolution/fitness"][:, 0]
    assert first == 0 != second == third == run["front/mean"][0, 1]
