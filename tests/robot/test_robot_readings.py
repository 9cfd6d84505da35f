"""Poses, velocities and forces, under outside forces and each world's own masses and friction."""

import copy

import numpy as np
import pytest
from conftest import ROOT
from mujoco_support import (
    LAYOUTS,
    TOLERANCES,
    errors,
    import_mujoco,
    load,
    placed,
    run_states,
    states_along_rollouts,
)
from random_robots import random_robot

POSES = ["xpos", "xquat", "xipos", "cvel", "cinert", "velocity", "centre_of_mass"]
FORCES = ["cfrc_ext", "qfrc_actuator"]


def random_changes(model, count):
    rng = np.random.default_rng(1)
    return {
        "changes_xfrc_applied": rng.normal(0, 3, (count, model.nbody, 6)),
        "changes_qfrc_applied": rng.normal(0, 1, (count, model.nv)),
        "changes_extra_mass": rng.uniform(-0.5, 1, (count, model.nbody)),
        "changes_extra_strength": rng.uniform(-0.5, 1, (count, max(model.nu, 1))),
        "changes_extra_friction": rng.uniform(-0.5, 1, count),
        "steps": rng.integers(0, 3, count),
    }


def changed(model, states, i):
    """As a user of MuJoCo would edit the model, without mj_setConst."""
    model = copy.copy(model)
    mass = 1 + states["changes_extra_mass"][i]
    model.body_mass *= mass
    model.body_inertia *= mass[:, None]
    model.body_subtreemass = model.body_mass
    for body in reversed(range(1, model.nbody)):
        model.body_subtreemass[model.body_parentid[body]] += model.body_subtreemass[body]
    strength = 1 + states["changes_extra_strength"][i, : model.nu, None]
    for array in (model.actuator_gainprm, model.actuator_biasprm, model.actuator_forcerange):
        array[:] *= strength
    for array in (model.geom_friction, model.pair_friction):
        array[:] *= 1 + states["changes_extra_friction"][i]
    return model


def readings_of(model, data):
    mujoco = import_mujoco()
    mujoco.mj_rnePostConstraint(model, data)
    motions = np.zeros((model.nbody, 6))
    for body, motion in enumerate(motions):
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, body, motion, 0)
    own = {"velocity": motions[:, 3:], "centre_of_mass": data.subtree_com[0]}
    names = [*POSES, *FORCES, "qpos", "qvel", "qacc"]
    return {name: own[name] if name in own else getattr(data, name) for name in names}


def advanced(model, states, i):
    model = changed(model, states, i)
    data = placed(model, states, i)
    data.xfrc_applied[1:] = states["changes_xfrc_applied"][i, 1:]
    data.qfrc_applied = states["changes_qfrc_applied"][i]
    import_mujoco().mj_forward(model, data)
    for _ in range(states["steps"][i]):
        import_mujoco().mj_step(model, data)
    return readings_of(model, data)


def standing(model, states, i):
    data = placed(model, states, i)
    import_mujoco().mj_forward(model, data)
    return readings_of(model, data)


@LAYOUTS
@pytest.mark.parametrize("name", ["quadruped", *(f"tree{seed}" for seed in range(8))])
def test_readings_and_changes_are_mujocos(simrun, name, by_joints):
    path = ROOT / "models/robots/quadruped.xml"
    if name != "quadruped":
        text = random_robot(int(name.removeprefix("tree")))
        path = simrun.write("tree.xml", text)
        # MuJoCo takes a simple body's mass from constants that the edits would leave stale.
        model = load(simrun.write("plain.xml", text.replace("<body ", '<body simple="false" ')))
    else:
        model = load(path)
    states = states_along_rollouts(model, 1, 2, 400, every=10)
    count = len(states["qpos"])
    states |= random_changes(model, count)
    ours = run_states(
        simrun,
        path,
        states,
        "device.precision=double",
        model="robot_readings.cl",
        by_joints=by_joints,
    )

    def worst(prefix, expected, names):
        return {
            name: errors(ours(f"{prefix}_{name}"), [one[name] for one in expected]).max()
            for name in names
        }

    after = [advanced(model, states, i) for i in range(count)]
    before = [standing(model, states, i) for i in range(count)]
    for found in (
        worst("before", before, POSES),
        worst("after", after, POSES + FORCES),
        worst("robot", after, ["qpos", "qvel"]),
    ):
        assert max(found.values()) < TOLERANCES["double"], found
    stays = states["steps"] == 0
    qacc = np.array([one["qacc"] for one in after])
    assert errors(ours("robot_qacc")[stays], qacc[stays]).max() < TOLERANCES["double"]
    assert not any(ours(f"before_{name}").any() for name in FORCES)
