"""MuJoCo itself, as the reference for jointed robots."""

from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

MODELS = ROOT / "tests/models"

# From each task to Gymnasium's name and file.
TASKS = {
    "inverted_pendulum": ("InvertedPendulum-v5", "inverted_pendulum.xml"),
    "reacher": ("Reacher-v5", "reacher.xml"),
    "swimmer": ("Swimmer-v5", "swimmer.xml"),
    "hopper": ("Hopper-v5", "hopper.xml"),
    "walker2d": ("Walker2d-v5", "walker2d_v5.xml"),
    "half_cheetah": ("HalfCheetah-v5", "half_cheetah.xml"),
    "ant": ("Ant-v5", "ant.xml"),
    "humanoid": ("Humanoid-v5", "humanoid.xml"),
}

TOLERANCES = {"double": 1e-6, "single": 1e-3}

LAYOUTS = pytest.mark.parametrize("by_joints", [False, True], ids=["straight", "joints"])

# A rollout ends here, since MuJoCo itself is blowing up. A random tree may be that stiff.
UNSTABLE_SPEED = 1000


def import_mujoco():
    return pytest.importorskip("mujoco", reason="the reference for robots is the mujoco package")


def gymnasium_file(task):
    gymnasium = pytest.importorskip("gymnasium", reason="the robots' files come with Gymnasium")
    return Path(gymnasium.__file__).parent / "envs/mujoco/assets" / TASKS[task][1]


def converge(model):
    """Has Newton's solver go on until it can do no better."""
    model.opt.solver = import_mujoco().mjtSolver.mjSOL_NEWTON
    model.opt.iterations, model.opt.ls_iterations = 200, 100
    model.opt.tolerance, model.opt.ls_tolerance = 1e-15, 1e-6
    return model


def load(path):
    return converge(import_mujoco().MjModel.from_xml_path(str(path)))


def as_floats(numbers):
    return np.array(numbers, np.float32).astype(float)


def states_along_rollouts(model, seed, rollouts, steps, every=5):
    """Under random controls, a little beyond their ranges. Floats hold each number exactly."""
    mujoco, rng = import_mujoco(), np.random.default_rng(seed)
    reach = np.where(model.actuator_ctrllimited, np.abs(model.actuator_ctrlrange).max(axis=1), 1)
    states = {"qpos": [], "qvel": [], "qacc": [], "ctrl": []}
    for _ in range(rollouts):
        data = mujoco.MjData(model)
        mujoco.mj_integratePos(model, data.qpos, rng.normal(0, 0.05, model.nv), 1)
        data.qvel = rng.normal(0, 0.3, model.nv)
        for step in range(steps):
            if np.abs(data.qvel).max() > UNSTABLE_SPEED:
                break
            if step % 20 == 0:
                data.ctrl = reach * rng.uniform(-1.1, 1.1, model.nu)
            if step % every == 0:
                for name, rows in states.items():
                    rows.append(as_floats(getattr(data, name)))
            mujoco.mj_step(model, data)
        assert not any(warning.number for warning in data.warning), "MuJoCo itself blew up"
    return {name: np.array(rows) for name, rows in states.items()}


def placed(model, states, i):
    data = import_mujoco().MjData(model)
    data.qpos, data.qvel, data.ctrl = states["qpos"][i], states["qvel"][i], states["ctrl"][i]
    return data


def stepped(model, states, steps=1):
    """The MjData that follows from each state."""
    results = [placed(model, states, i) for i in range(len(states["qpos"]))]
    for data in results:
        import_mujoco().mj_step(model, data, nstep=steps)
    return results


# Makes a world of a trial, whose one step is that trial.
AS_WORLD = """
    typedef Outcome Agent;
    typedef struct { Agent agents[AGENTS]; } World;
    #define INPUTS shared const Genome *g, global const Data *d, Context *c
    void reset(shared World *w, INPUTS) {}
    void act(Agent *me, shared const World *w, INPUTS) { trial(me, d, c); }
    real fitness(shared const World *w, INPUTS) { return 0; }
"""


def run_states(simrun, robot, states, *settings, model="robot_steps.cl", by_joints=False):
    """One trial for each state. Returns a function from a field's name to its values."""
    count = len(states["qpos"])
    ctrl = states["ctrl"] if states["ctrl"].size else np.zeros((count, 1))
    ini = f"[trial]\ntrials = {count}\nsave = {count}\nbins = 0\n"
    source = (MODELS / model).read_text()
    if by_joints:
        ini = f"[world]\ntrials = {count}\nrecord = {count}\nsteps = 1\nlayout = joints\n"
        source = source.replace("simrun/trial.h", "simrun/world.h") + AS_WORLD
    run = simrun.model(
        source, *settings, ini=f"robot = {robot}\n{ini}", data=states | {"ctrl": ctrl}
    )
    if by_joints:
        return lambda name: run[f"trajectory/agents_{name}"][:, 0, 0]
    return lambda name: run[f"samples/{name}"]


def errors(ours, theirs):
    """Each state's largest error: absolute up to 1, and relative to its largest number beyond."""
    theirs = np.reshape(theirs, (len(theirs), -1))
    difference = np.abs(np.reshape(ours, theirs.shape) - theirs)
    return difference.max(axis=1) / np.maximum(1, np.abs(theirs).max(axis=1))


def step_errors(simrun, robot, states, expected, precision, by_joints=False):
    ours = run_states(simrun, robot, states, f"device.precision={precision}", by_joints=by_joints)
    return np.maximum(
        errors(ours("robot_qpos"), [data.qpos for data in expected]),
        errors(ours("robot_qvel"), [data.qvel for data in expected]),
    )
