"""Single steps against the current MuJoCo, from states met along its rollouts."""

import subprocess
from pathlib import Path

import conftest
import numpy as np
import pytest
from conftest import BINARY, ROOT
from mujoco_support import (
    LAYOUTS,
    TASKS,
    TOLERANCES,
    errors,
    gymnasium_file,
    import_mujoco,
    load,
    run_states,
    states_along_rollouts,
    step_errors,
    stepped,
)
from random_robots import random_robot

FLOOR = '<geom type="plane" size="1 1 1"/>'
QUADRUPED = (ROOT / "models/robots/quadruped.xml").read_text()


def world(bodies, head=""):
    return f"<mujoco>{head}<worldbody>{bodies}</worldbody></mujoco>"


def assert_steps_agree(
    simrun, path, precision, rollouts=4, steps=500, held_to=None, by_joints=False
):
    """Returns MuJoCo's results."""
    model = load(path)
    states = states_along_rollouts(model, 1, rollouts, steps)
    expected = stepped(model, states)
    found = step_errors(simrun, path, states, expected, precision, by_joints)
    assert found.max() < TOLERANCES[held_to or precision]
    return expected


@LAYOUTS
@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize("task", TASKS)
def test_gymnasiums_robots_step_as_in_mujoco(simrun, task, precision, by_joints):
    expected = assert_steps_agree(simrun, gymnasium_file(task), precision, by_joints=by_joints)
    assert any(data.nl for data in expected)
    walks = task not in ("inverted_pendulum", "reacher", "swimmer")
    assert any(data.ncon for data in expected) == walks


@LAYOUTS
@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize("seed", range(40))
def test_random_trees_step_as_in_mujoco(simrun, seed, precision, by_joints):
    path = simrun.write("tree.xml", random_robot(seed))
    assert_steps_agree(simrun, path, precision, rollouts=2, steps=400, by_joints=by_joints)


@pytest.mark.parametrize("name", ["hopper", "quadruped"])
def test_the_examples_robots_step_as_in_mujoco(simrun, name):
    assert_steps_agree(simrun, ROOT / f"models/robots/{name}.xml", "single")


PARTICULAR = {
    # MuJoCo 2 gives it another mobility.
    "slider": world(
        f'{FLOOR}<body pos="0 0 .2"><joint type="slide" armature="2" range="-1 .01"/>'
        '<joint type="slide" axis="1 0 0"/><geom size=".1"/></body>'
    ),
    "massless_mesh": world(
        '<body><joint type="ball"/><inertial pos=".1 0 0" mass="1" diaginertia=".1 .12 .15"/>'
        '<geom type="mesh" mesh="m"/></body>',
        '<asset><mesh name="m" vertex="0 0 0 .3 0 0 0 .2 0 0 0 .1 .2 .2 .1"/></asset>',
    ),
    "flags": QUADRUPED.replace(
        '<option timestep="0.005"/>',
        '<option timestep="0.012"><flag refsafe="disable" clampctrl="disable" limit="disable" '
        'warmstart="disable" energy="enable"/></option>',
    ),
    "parents_collide": world(
        '<body><joint axis="0 1 0"/><geom type="capsule" size=".05" fromto="0 0 0 .3 0 0"/>'
        '<body pos=".3 0 0"><joint axis="0 1 0"/><geom size=".06" pos="-.1 0 .15"/></body></body>',
        '<option><flag filterparent="disable"/></option>',
    ),
    "urdf": """
        <robot name="arm"><link name="base"/>
          <link name="arm"><inertial><origin xyz="0.2 0 0"/><mass value="1"/>
            <inertia ixx=".01" iyy=".02" izz=".02" ixy=".001" ixz="0" iyz="0"/></inertial></link>
          <joint name="elbow" type="revolute"><parent link="base"/><child link="arm"/>
            <axis xyz="0 1 0"/><limit lower="-.5" upper=".5" effort="5" velocity="1"/>
            <dynamics damping=".1"/></joint>
        </robot>""",
}


@LAYOUTS
@pytest.mark.parametrize("name", PARTICULAR)
def test_particular_files_step_as_in_mujoco(simrun, name, by_joints):
    assert_steps_agree(
        simrun, simrun.write("robot.xml", PARTICULAR[name]), "double", by_joints=by_joints
    )


def centipede(segments):
    """Each has three degrees of freedom, and four feet."""
    feet = "".join(
        f'<geom size=".03" pos="{x} {y} -.05"/>' for x in (0.05, 0.15) for y in (-0.1, 0.1)
    )
    segment = f'<body pos=".2 0 0"><joint type="ball" range="0 30" damping=".02"/>{feet}'
    return world(
        '<geom type="plane" size="1 1 1" contype="1"/><body pos="0 0 .1"><freejoint/>'
        f"{feet}{segment * segments}{'</body>' * segments}</body>",
        '<default><geom contype="0"/></default>',
    )


def test_joints_and_contacts_may_outnumber_the_lanes(simrun):
    path = simrun.write("robot.xml", centipede(10))
    expected = assert_steps_agree(simrun, path, "single", rollouts=1, by_joints=True)
    assert len(expected[0].qvel) > 32 and max(data.ncon for data in expected) > 32


@LAYOUTS
def test_capsules_side_by_side_and_upright_touch_as_in_mujoco(simrun, by_joints):
    """Rollouts never meet these, but a file's own pose does."""
    slope = '<geom type="plane" size="1 1 1" pos="0 0 -2" euler="20 30 40"/>'
    fixed = '<geom type="capsule" size=".1 .5"/>'
    free = '<body><freejoint/><geom type="capsule" size=".1 .3"/></body>'
    path = simrun.write("robot.xml", world(slope + fixed + free))
    model = load(path)
    normal = np.zeros(3)
    import_mujoco().mju_rotVecQuat(normal, np.array([0.0, 0, 1]), model.geom_quat[0])
    poses = [
        [0.19, 0.02, height, 1, tilt, tilt / 2, 0]
        for height in (-0.83, -0.5, 0, 0.4, 0.83)
        for tilt in (0, 2e-5, 1e-3)
    ]
    poses.append([*([0, 0, -2] + 0.39 * normal), *model.geom_quat[0]])
    qvel = np.random.default_rng(1).normal(0, 0.3, (len(poses), 6))
    states = {"qpos": np.array(poses), "qvel": qvel, "qacc": 0 * qvel, "ctrl": qvel[:, :0]}
    expected = stepped(model, states)
    assert [data.ncon for data in expected] == [2, 2, 1] * 5 + [1]
    assert (
        step_errors(simrun, path, states, expected, "double", by_joints).max()
        < TOLERANCES["double"]
    )


STRAINING = {
    "slippery": QUADRUPED.replace('<geom type="capsule"', '<geom friction="0.003" type="capsule"'),
    "thin": world(
        '<body><joint type="ball"/><geom type="capsule" size=".05" fromto="0 0 0 1 0 0"/>'
        '<body pos="1 0 0"><joint type="ball"/>'
        '<geom type="capsule" size=".001" fromto="0 0 0 0 .2 0"/></body></body>'
    ),
    "heavy": world(
        f'{FLOOR}<body pos="0 0 .6"><freejoint/><geom size=".05" mass="1"/><body pos=".2 0 0">'
        '<joint axis="0 1 0" range="-30 30"/><joint range="-30 30"/>'
        '<geom type="capsule" mass="1000" size=".1" fromto=".1 0 0 .5 0 0"/></body></body>'
    ),
    "wheel": world(
        f'{FLOOR}<body pos="0 0 .099"><joint axis="0 1 0"/><geom size=".1"/></body>'
        '<body pos="0 0 .4"><joint type="slide"/><geom size=".1"/></body>'
    ),
}


@pytest.mark.parametrize("name", STRAINING)
def test_a_robot_that_single_cannot_solve_gets_double(simrun, name):
    path = simrun.write("robot.xml", STRAINING[name])
    assert_steps_agree(simrun, path, "auto", held_to="double")


@pytest.mark.parametrize("task", TASKS)
def test_gymnasiums_robots_stay_in_single(simrun, task):
    config, robot = ROOT / f"configs/gymnasium/{task}.ini", f"model.robot={gymnasium_file(task)}"
    assert "Precision: single" in simrun("check", config, robot, "--only=sizes").stderr


@LAYOUTS
def test_single_is_as_good_far_from_the_origin(simrun, by_joints):
    """For the velocities. The positions lose their small moves there, so auto takes double."""
    path = ROOT / "models/robots/quadruped.xml"
    model = load(path)
    states = states_along_rollouts(model, 1, 2, 300)
    states["qpos"][:, :2] = 4096
    ours = run_states(simrun, path, states, "device.precision=single", by_joints=by_joints)
    expected = [data.qvel for data in stepped(model, states)]
    assert errors(ours("robot_qvel"), expected).max() < TOLERANCES["single"]


@LAYOUTS
def test_the_solution_does_not_depend_on_the_guess(simrun, by_joints):
    path = ROOT / "models/robots/quadruped.xml"
    model = load(path)
    states = states_along_rollouts(model, 1, 4, 500)
    states["qacc"] = np.random.default_rng(2).normal(0, 1e3, states["qacc"].shape)
    found = step_errors(simrun, path, states, stepped(model, states), "double", by_joints)
    assert found.max() < TOLERANCES["double"]


def test_a_robot_that_explodes_or_has_too_many_contacts_becomes_nan(simrun):
    balls = "".join(f'<geom size=".1" pos="{i} 0 0"/>' for i in range(129))
    path = simrun.write("robot.xml", world(f'{FLOOR}<body><joint type="slide" damping="1"/>'
                                           f"{balls}</body>"))  # fmt: skip
    source = (ROOT / "tests/models/robot_steps.cl").read_text()
    data = {"qpos": [[1], [1], [0.09]], "qvel": [[0], [1e14], [0]]}
    data |= {"qacc": [[0]] * 3, "ctrl": [[0]] * 3}
    ini = f"robot = {path}\n[trial]\ntrials = 3\nsave = 3\nbins = 0\n"
    run = simrun.model(source.replace("Robot robot;", "Robot robot MISSING;"), ini=ini, data=data)
    assert np.isnan(run["samples/robot_qpos"][:, 0]).tolist() == [False, True, True]


LATER_FEATURES = {
    "gravcomp": '<body gravcomp="1"><joint/><geom size=".1"/></body>',
    "a polynomial stiffness": '<body><joint stiffness="1 2"/><geom size=".1"/></body>',
    "surfacevel": '<body><joint/><geom size=".1" surfacevel="1 0 0 0 0 0"/></body>',
    "adhesion": '<body><joint/><geom size=".1" adhesion="1"/></body>',
}


def test_simrun_builds_with_the_current_mujoco_too(simrun, monkeypatch):
    package = Path(import_mujoco().__file__).parent
    if not (BINARY.parent / "Makefile").exists():
        pytest.skip("needs the build tree")
    other = simrun.folder / "simrun"
    settings = [f"OUT={other}", f"INCLUDE={package}/include"]
    settings += [f"LIBRARY={next(package.glob('libmujoco.so*'))}"]
    subprocess.run(["make", "-s", "-C", BINARY.parent, "other-mujoco", *settings], check=True)
    monkeypatch.setattr(conftest, "BINARY", other)
    for feature, body in LATER_FEATURES.items():
        path = simrun.write("later.xml", world(body))
        run = simrun("check", ROOT / "configs/hopper.ini", f"model.robot={path}", status=2)
        assert f"has {feature}, which simrun does not simulate" in run.stderr
    text = random_robot(1).replace('type="hinge"', 'type="hinge" actuatorfrcrange="-.3 .5"')
    text = text.replace("<worldbody>", '<option><flag eulerdamp="disable"/></option><worldbody>')
    assert "<exclude" in text
    assert_steps_agree(simrun, simrun.write("tree.xml", text), "double", rollouts=2, steps=400)
