"""The meaning of a step in every layout, against a plain simulation of the same world."""

import h5py
import numpy as np
import pytest
from world_support import first_bits, world_model

SEED, STEPS, TRIALS, MODULUS = 5, 24, 11, 10007

# Agents read their neighbours in both phases, so any race or stale copy changes the numbers.
RING = world_model(
    agent="int a, b;",
    world="int clock, last_step;",
    genome="int gain[GENES] BETWEEN(0, 9);",
    head="#ifndef GENES\n#define GENES 3\n#endif\n#define BITS (int)(rng_bits(c->rng) % 40)",
    reset="w->last_step = BITS; w->clock += c->trial + 100 * c->trials;",
    act=f"""me->a = (w->agents[(c->agent + 1) % AGENTS].a * 3 + w->clock + BITS + me->b +
                     g->gain[GENES - 1 - c->step % 3]) % {MODULUS};""",
    interact=f"""me->a = (me->a + 1) % {MODULUS};
                 me->b = (w->agents[(c->agent + AGENTS - 1) % AGENTS].a +
                          w->agents[c->agent].a + BITS) % {MODULUS};""",
    advance=f"w->clock = (w->clock + w->agents[AGENTS - 1].b + BITS + c->steps) % {MODULUS};",
    done="return c->step + BITS / 20 >= w->last_step;",
    fitness="return w->clock + BITS + 100000 * c->step;",
)


def simulate_ring(agents, gain, trial):
    """Returns the fitness, and every agent's b after each step."""

    def bits(hook, step=0, agent=0):
        return first_bits(SEED, hook, trial, step, agent) % 40

    everyone = np.arange(agents)
    a, b, clock, history = 0 * everyone, 0 * everyone, trial + 100 * TRIALS, []
    for step in range(STEPS):
        a = (np.roll(a, -1) * 3 + clock + bits("act", step, everyone) + b) + gain[-1 - step % 3]
        a %= MODULUS
        b = (np.roll(a, 1) + a + bits("interact", step, everyone)) % MODULUS
        a = (a + 1) % MODULUS
        clock = (clock + b[-1] + bits("advance", step) + STEPS) % MODULUS
        history.append(b)
        if step + bits("done", step) // 20 >= bits("reset"):
            break
    return clock + bits("fitness", len(history)) + 100000 * len(history), np.array(history)


def run_ring(simrun, agents, gains, *settings):
    with h5py.File(simrun.folder / "gains.h5", "w") as file:
        file["gain"] = gains
    ini = f"""
        [sizes]
        AGENTS = {agents}
        GENES = {gains.shape[1]}
        [run]
        seed = {SEED}
        [world]
        steps = {STEPS}
        trials = {TRIALS}
        record = {TRIALS - 1}
        genomes = gains.h5
    """
    return simrun.model(RING, *settings, ini=ini)


@pytest.mark.parametrize(
    ("agents", "genes", "layout", "shared", "precision"),
    [
        (1, 3, "auto", "auto", "single"),
        (10, 3, "worlds", "private", "double"),
        (10, 3, "worlds", "local", "single"),
        (10, 3, "agents", "local", "single"),
        (3, 10000, "agents", "global", "double"),
        (1000, 3, "agents", "auto", "single"),
        (999, 10000, "worlds", "global", "single"),
    ],
)
def test_every_layout_runs_the_same_world(simrun, agents, genes, layout, shared, precision):
    gains = np.random.default_rng(1).integers(0, 10, (2, genes))
    settings = [f"world.layout={layout}", f"device.shared={shared}"]
    run = run_ring(simrun, agents, gains, *settings, f"device.precision={precision}")
    expected = [[simulate_ring(agents, gain, trial) for trial in range(TRIALS)] for gain in gains]
    fitness = np.array([[score for score, _ in row] for row in expected])
    assert np.array_equal(run["evaluation/fitness"], fitness)
    assert run.attrs["sampling_steps"] == (fitness // 100000).sum()

    best = fitness.mean(axis=1).argmax()
    assert run["best/fitness"] == fitness[best].sum() / TRIALS
    assert np.array_equal(run["best/gain"], gains[best])
    steps_run, recorded = run["trajectory/steps_run"], run["trajectory/agents_b"]
    assert steps_run.min() < STEPS == steps_run.max()
    for trial, (_, history) in enumerate(expected[best][:-1]):
        assert steps_run[trial] == len(history)
        assert np.array_equal(recorded[trial, : len(history)], history)
        assert np.all(recorded[trial, len(history) :] == history[-1])


@pytest.mark.parametrize("layout", ["worlds", "agents"])
def test_launch_length_and_the_order_of_genomes_change_nothing(simrun, layout):
    gains = np.random.default_rng(2).integers(0, 10, (7, 3))
    settings = [f"world.layout={layout}", "device.shared=local"]
    runs = [run_ring(simrun, 10, gains, *settings, f"run.launch_length={n}") for n in (1, 7, 99)]
    assert runs[0].datasets() == runs[1].datasets() == runs[2].datasets()
    order = np.random.default_rng(3).permutation(len(gains))
    shuffled = run_ring(simrun, 10, gains[order], *settings)
    assert np.array_equal(shuffled["evaluation/fitness"], runs[0]["evaluation/fitness"][order])


NUMBERED = world_model(
    genome="real x;",
    reset='if (c->trial == d->fails[0]) fail_run(c, "no room for the robots");',
    act='if (c->step == d->fails[1]) fail_run(c, "a wheel came off");',
    fitness="return c->trial == d->fails[2] && g->x > 0 ? INFINITY : c->world;",
    head="typedef struct { int fails[3] DEFAULT(-1); } Data;",
)


@pytest.mark.parametrize(("population", "trials"), [(3, 1200000), (1200000, 2)])
def test_more_worlds_than_one_wave_holds(simrun, population, trials):
    sizes = [f"world.population={population}", f"world.trials={trials}", "world.steps=1"]
    run = simrun.model(NUMBERED, *sizes)
    assert np.array_equal(run["evaluation/fitness"].ravel(), np.arange(population * trials))
    assert run.attrs["best_genome"] == population - 1
    assert f"genome[{population - 1}]" in run.stdout


@pytest.mark.parametrize(
    ("fails", "message"),
    [("4,-1,-1", "trial 4 failed at step 0: no room"), ("-1,9,-1", "at step 9: a wheel came off")],
)
def test_a_model_ends_the_run_promptly(simrun, fails, message):
    run = simrun.model(NUMBERED, f"data.fails={fails}", "world.steps=2e9", status=1, timeout=60)
    assert message in run.stderr
    assert not run.path.exists()


def test_non_finite_fitness_ranks_last_and_is_counted(simrun):
    simrun.write("x.csv", "x\n1\n-1\n1\n-1\n1\n")
    run = simrun.model(NUMBERED, "data.fails=-1,-1,2", "world.genomes=x.csv", "world.trials=4")
    assert "not finite in 3 of 20 trials" in run.stderr
    summary = simrun.summary(run)
    assert summary["best"] == {"genome": 3, "fitness": 13.5}
    assert [row["mean"] for row in summary["quantities"]] == [None, 5.5, None, 13.5, None]
    assert summary["quantities"][1]["standard_error"] == pytest.approx(np.sqrt(5 / 3) / 2)
    assert simrun("summary", run.path, "--csv").stdout.splitlines()[1] == '"genome[0]",,,0,3'


def test_a_population_that_a_file_overrules_draws_a_warning(simrun):
    simrun.write("x.csv", "x\n1\n2\n")
    for population in (2, 3):
        run = simrun.model(NUMBERED, "world.genomes=x.csv", f"world.population={population}")
        assert ("[world] genomes gives 2" in run.stderr) == (population == 3)
        assert len(run["evaluation/fitness"]) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("sizes.AGENTS=4097", "over the limit of 4096"),
        ("sizes.AGENTS=2 world.layout=agents device.shared=private", "cannot be private"),
        ("sizes.GENES=20000000 device.shared=local", "use shared = auto"),
        ("world.record=9 world.trials=8", "only 8 trials"),
        ("output.save=clok", "did you mean 'clock'"),
        ("evolve.optimizer=gaa", "did you mean 'ga'"),
        ("evolve.generations=2 world.trial_set=3", "remove trial_set"),
    ],
)
def test_refusals(simrun, settings, message):
    assert message in simrun.model(RING, *settings.split(), status=2).stderr


def test_refuses_a_model_that_lacks_what_the_run_needs(simrun):
    source = world_model(fitness="return 0;")
    assert "no Genome to evolve" in simrun.model(source, "evolve.optimizer=ga", status=2).stderr
    without_agents = source.replace("agents[AGENTS]", "robots[AGENTS]")
    assert "Agent agents[AGENTS]" in simrun.model(without_agents, status=2).stderr
