"""Archives, fronts and merged evaluations under rare crashes: against exact means."""

import h5py
import numpy as np
import pytest
from sweep_support import merge, tasks
from world_support import world_model

# A crash has the chance 0.02 v^2 and costs 100, so by default the mean fitness is v - 2 v^2.
CRASH = world_model(
    agent="real loss;",
    genome="real v BETWEEN(0, 1);",
    head="""typedef struct { real blame DEFAULT(1), fragile DEFAULT(2); } Data;
            typedef struct { real speed BETWEEN(0, 1), safety, both[2]; } Metrics;""",
    act="me->loss = rng_uniform(c->rng) < 0.02 * g->v * g->v ? 100 : 0;",
    fitness="""real loss = w->agents[0].loss;
               return loss > 0 && g->v > d->fragile ? NAN : g->v - d->blame * loss;""",
    measure="real s = -w->agents[0].loss; *out = (Metrics){g->v, s, {g->v, s}};",
)
INI = "[world]\nsteps = 1\n"


@pytest.mark.parametrize("blame", [1, 0], ids=["in the fitness", "in a metric alone"])
@pytest.mark.parametrize(
    ("group", "settings"),
    [
        ("archive", "evolve.optimizer=map_elites evolve.descriptors=speed evolve.cells=5"),
        ("front", "evolve.optimizer=nsga2 evolve.objectives=speed,safety"),
    ],
)
def test_elites_meet_enough_trials_to_crash(simrun, group, settings, blame):
    longer = "evolve.generations=200", "world.trials=256", f"data.blame={blame}"
    run = simrun.model(CRASH, "evolve.population=16", *settings.split(), *longer, ini=INI)
    v, trials = run[f"{group}/v"].astype(float), run.attrs["elite_trials"]
    assert trials > 3000 and len(v) > 1
    error = 100 * np.sqrt(0.02 * v**2 / trials + 1 / trials**2)
    assert (abs(run[f"{group}/safety"] + 2 * v**2) < 4 * error).all()


def evaluate(simrun, speeds, seeds, *settings, points=1):
    simrun.write("given.csv", "v\n" + "\n".join(map(str, speeds)) + "\n")
    config = simrun.configure(CRASH, INI)
    simrun(config, "world.genomes=given.csv", *settings, f"sweep.run.seed=1..{seeds}")
    return tasks(simrun, points * seeds)


def test_a_merge_judges_given_genomes_on_all_seeds_trials(simrun):
    """Each seed's own trials would choose v = 1, whose mean is -1 where crashes count."""
    runs = evaluate(simrun, [1, 0.25], 24, "world.trials=50", "sweep.data.blame=0,1", points=2)
    merged = merge(simrun, runs)
    assert max(runs[24:], key=lambda run: run["best/fitness"])["best/v"] == 1
    assert merged["best/v"].tolist() == [1, 0.25]
    for name in ("fitness", "safety", "both"):
        means = merged[f"evaluation/{name}"].mean(axis=(1, 3), dtype=float)
        np.testing.assert_allclose(merged[f"best/{name}"], [means[0, 0], means[1, 1]], rtol=1e-12)
    assert "warning" not in merged.stderr

    partial = merge(simrun, runs[30:], "some.h5", "--partial")
    mean = np.mean([run["evaluation/fitness"][1] for run in runs[30:]], dtype=float)
    np.testing.assert_allclose(partial["best/fitness"], [mean], rtol=1e-12)


def test_a_genome_that_fails_in_one_seed_is_not_the_best_of_a_merge(simrun):
    runs = evaluate(simrun, [1, 0.25], 12, "world.trials=50", "data.fragile=0.5", "data.blame=0")
    merged = merge(simrun, runs)
    assert merged["best/v"] == merged["best/fitness"] == 0.25
    chosen = [run["best/v"] for run in runs]
    assert 1 in chosen and merged.attrs["best_seed"] == chosen.index(0.25) + 1


def test_a_merge_names_a_best_genome_that_won_in_no_seed(simrun):
    runs = evaluate(simrun, [1, 0], 12, "world.trials=50")
    lucky = [run for run in runs if run["best/v"] == 1]
    with h5py.File(lucky[0].path, "r+") as file:
        file["evaluation/fitness"][0, 0] = -1e4
        del file.attrs["checksums"]
    assert "genome 1 is the best on the trials" in merge(simrun, lucky, "a.h5", "--partial").stderr


@pytest.mark.parametrize("trial_set", [0, 1])
def test_a_merge_says_when_random_genomes_met_other_trials(simrun, trial_set):
    simrun(simrun.configure(CRASH, INI), f"world.trial_set={trial_set}", "sweep.run.seed=1..2")
    assert ("trial_set = 1" in merge(simrun, tasks(simrun, 2)).stderr) == (trial_set == 0)
