"""Stopped runs of rigid bodies and of `ars` still resume: tests/formats/worlds_N.tar.xz.

Each folder has a model, a run that was stopped within its trials, and the finished result.
`PYTHONPATH=tests:tests/support python3 tests/storage/test_stored_worlds.py N` makes the archive of
a new format. Never make an old one again.
"""

import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from bodies import Scene, box, floor
from cluster_support import STOPPED, Job, checkpoint_ends
from conftest import ROOT, Run, Simrun

FORMATS = ROOT / "tests/formats"
ARCHIVES = sorted(path.name for path in FORMATS.glob("worlds_*"))

# Smooth, so that a processor that rounds otherwise gives nearly the same.
STEERING = """
    #include <simrun/world.h>
    typedef struct { real seen[2]; } Agent;
    typedef struct { Agent agents[AGENTS]; real cost; } World;
    typedef struct { real gain[2], mean[2] MEAN_OF(seen), scale[2] SCALE_OF(seen); } Genome;
    #define INPUTS shared const Genome *g, global const Data *d, Context *c
    void reset(shared World *w, INPUTS) { w->agents[0].seen[0] = 3 + rng_normal(c->rng); }
    void act(Agent *me, shared const World *w, INPUTS) {
        for (int i = 0; i < 2; i++)
            me->seen[1] += 0.1 * tanh(g->gain[i] * (me->seen[i] - g->mean[i]) * g->scale[i]);
        me->seen[0] += 0.1 * me->seen[1];
    }
    void advance(shared World *w, INPUTS) { w->cost += pown(w->agents[0].seen[0] - 3, 2); }
    real fitness(shared const World *w, INPUTS) { return -w->cost; }
"""
EVOLUTION = """
    [world]
    steps = 40
    trials = 2
    [evolve]
    optimizer = ars
    population = 8
    elites = 4
    generations = 8
    steps = 30
    trials_shared_by = pairs
    momentum = 0.7
"""


def store(simrun, checkpoint):
    job = Job(simrun, "ars")
    job.config, job.settings = Path("model.ini"), {"run.launch_length": "10"}
    simrun.write("arguments.json", json.dumps(job.arguments()[:-2]))
    _, calls = job.trace()
    job.strike(checkpoint_ends(calls)[checkpoint], signal.SIGTERM, status=STOPPED)
    (simrun.folder / "calls.log").unlink()


def resume(simrun, archive, name):
    """The stored result, and the stopped run once it has finished."""
    subprocess.run(["tar", "-xf", FORMATS / archive, "-C", simrun.folder, name], check=True)
    simrun.folder /= name
    simrun("summary", "reference.h5")
    simrun(*json.loads((simrun.folder / "arguments.json").read_text()), "-o", "out.h5")
    stored, resumed = (Run(0, "", "", simrun.folder / f"{n}.h5") for n in ("reference", "out"))
    assert resumed.attrs["resumes"] == 1
    assert resumed.attrs["sampling_steps"] == stored.attrs["sampling_steps"]
    return stored, resumed


@pytest.mark.parametrize("archive", ARCHIVES)
def test_a_stack_goes_on_with_its_loads(simrun, archive):
    """Without them it would sag at centimetres a second."""
    stored, resumed = resume(simrun, archive, "bodies")
    for name in ("trajectory/agents_y", "trajectory/agents_vy"):
        np.testing.assert_allclose(resumed[name][:, 10:], stored[name][:, 10:], atol=1e-3)


@pytest.mark.parametrize("archive", ARCHIVES)
def test_ars_goes_on_with_its_momentum_and_its_statistics(simrun, archive):
    stored, resumed = resume(simrun, archive, "ars")
    for name in ("evolution/fitness", "best/gain", "best/mean", "best/scale"):
        np.testing.assert_allclose(resumed[name], stored[name], rtol=1e-3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        bodies, ars = (Simrun(Path(scratch) / name) for name in ("bodies", "ars"))
        stack = [box(0, 0.1 + 0.2 * k, friction=0.6) for k in range(10)]
        Scene(stack, [floor(friction=0.6)], 1).configure(bodies)
        store(bodies, -4)
        ars.configure(STEERING, EVOLUTION)
        store(ars, 9)
        archive = FORMATS / f"worlds_{sys.argv[1]}.tar.xz"
        subprocess.run(["tar", "-cJf", archive, "-C", scratch, "bodies", "ars"], check=True)
