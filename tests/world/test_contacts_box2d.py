"""The same scenes here and in Box2D, whose polygons have a skin of 1 cm."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from bodies import TESTS, Scene, box, crowd, disc, floor, least_distance


@pytest.fixture(scope="module")
def box2d(tmp_path_factory):
    if not shutil.which("c++") or not Path("/usr/include/box2d/box2d.h").exists():
        pytest.skip("needs a C++ compiler and Box2D (libbox2d-dev)")
    program = tmp_path_factory.mktemp("box2d") / "scene"
    source = TESTS / "support/box2d_scene.cpp"
    subprocess.run(["c++", "-Wall", "-Werror", source, "-lbox2d", "-o", program], check=True)
    return program


ROUGH = {"friction": 0.5}
GROUND = [floor(**ROUGH)]

# Bodies of metres, beside which the skin is small.
SCENES = {
    "a box skids to a halt": Scene([box(0, 0.5, 2, 1, vx=6, **ROUGH)], GROUND, 2),
    "a disc skids, then rolls": Scene([disc(0, 1, 1, vx=3, spin=2, **ROUGH)], GROUND, 2),
    "a tall box topples": Scene([box(0, 2.06, 1, 4, heading=-0.4, **ROUGH)], GROUND, 4),
    "a box rides on another": Scene(
        [box(0, 0.5, 6, 1, 3, force_x=45, **ROUGH), box(1, 1.5, 2, 1, **ROUGH)], GROUND, 1
    ),
    "a glancing blow": Scene(
        [disc(-2, 0.6, 0.5, vx=2, restitution=0.7), box(0, 0, 1, 2, 3)], [], 1.5, 0.002, (0, 0)
    ),
    "robots push a box": Scene(
        [box(0, 0, 2, 2, 2, grip=3, spin_grip=2)]
        + [disc(-1.5, y, 0.4, grip=2, drive_x=0.6) for y in (-0.5, 0.5)],
        [],
        4,
        0.05,
        (0, 0),
    ),
}


@pytest.mark.parametrize("name", SCENES)
def test_bodies_end_where_box2d_has_them(simrun, box2d, name):
    ours, theirs = SCENES[name].run(simrun), SCENES[name].run_in_box2d(box2d)
    assert np.hypot(ours.x[-1] - ours.x[0], ours.y[-1] - ours.y[0]).min() > 0.3
    for field in ("x", "y", "heading", "vx", "vy", "spin"):
        assert getattr(ours, field)[-1] == pytest.approx(getattr(theirs, field)[-1], abs=0.05)


def test_a_crowd_is_no_more_squashed_than_in_box2d(simrun, box2d):
    ours, theirs = crowd(200).run(simrun), crowd(200).run_in_box2d(box2d)
    assert ours.x.max() < theirs.x.max() < 0
    assert least_distance(ours) > least_distance(theirs)
