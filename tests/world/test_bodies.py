"""Rigid bodies in the engine: layouts, interruptions, and mistakes in a model."""

import re

import numpy as np
import pytest
from bodies import MODEL, Scene, box, capsule, crowd, disc, floor, room, wall
from cluster_support import STOPPED
from conftest import ROOT

SMALL = Scene([box(0, 0.1), disc(0.05, 0.4)], [floor()], 0.1)


def heap():
    bodies = [
        [disc(x, y), box(x, y, heading=x), capsule(x, y, 0.1, 0.05)][k % 3]
        for k in range(20)
        for x, y in [(0.31 * (k % 4 - 1.5) + 0.01 * (k // 4), 0.3 * (k // 4 - 2))]
    ]
    material = [{"friction": 0.5, "restitution": 0.4 * (k % 2)} for k in range(20)]
    return Scene(list(map(dict.__or__, bodies, material)), room(1.6, friction=0.5), 1, 0.02)


def test_launches_and_stops_change_no_bit(simrun):
    config = heap().configure(simrun)
    whole = simrun.run(config)
    assert whole["trajectory/agents_contacts"][0, -1].sum() > 30
    arguments = config, "run.launch_length=7", "run.time_limit=0s", "-o", "pieces.h5"
    stops = 0
    while simrun(*arguments, status=None).status == STOPPED:
        stops += 1
        assert stops < 100
    assert stops > 5
    expected, whole.path = whole.datasets(), simrun.folder / "pieces.h5"
    assert whole.datasets() == expected


@pytest.mark.usefixtures("work_group_runtime")
@pytest.mark.parametrize("scene", [heap(), crowd(20, 3)], ids=["heap", "crowd"])
def test_both_layouts_give_the_same_motion(simrun, scene):
    """A compiler may round otherwise in each, and these scenes are chaotic, so they are short."""
    settings = "device.precision=double", "world.steps=25"
    alone, shared = (
        scene.run(simrun, *settings, f"world.layout={k}") for k in ("worlds", "agents")
    )
    assert alone.contacts.sum() > 20
    assert shared.x == pytest.approx(alone.x, abs=1e-7)
    assert shared.y == pytest.approx(alone.y, abs=1e-7)


def test_a_nan_that_rigid_motion_stores_fails_the_trial(simrun):
    source = MODEL.replace("me->heading + m->turn", "me->vy < -0.25 ? NAN : me->heading")
    run = simrun.run(SMALL.configure(simrun, source))
    assert np.isnan(run["evaluation/fitness"]).all()
    assert run.attrs["first_nan"] == "agents_heading after step 3"


@pytest.mark.usefixtures("oclgrind")
def test_lanes_do_not_race(simrun):
    discs = [disc(0.199 * (k % 5), 0.099 + 0.2 * (k // 5), vy=-k / 20) for k in range(19)]
    config = Scene([*discs, box(0.4, 0.899, 1)], [floor()], 0.01).configure(simrun)
    run = simrun.run(config, "world.layout=agents", "device.precision=double")
    assert "Oclgrind" in run.stderr and "Kernel:" not in run.stderr
    assert run["trajectory/agents_contacts"].min() > 0


@pytest.mark.parametrize(
    ("agents", "fixtures", "message"),
    [
        ([disc(0, 0, mass=-1)], [], "a negative length, mass"),
        ([disc(0, 0, restitution=1.5)], [], "not from 0 to 1"),
        ([disc(0, 0)], [disc(1, 0)], "gave a fixture a mass"),
        ([wall(0, 0, 1) | {"mass": 1}], [], "without thickness"),
        ([disc(0, 0, drive_x=1)], [], "a drive without a grip"),
        ([disc(0, 0, 0.1 + k / 100) for k in range(20)], [], "more than 12 others"),
        ([disc(0, 0.1), box(0, 0.3, mass=0, vy=-1)], [floor()], "a body is crushed"),
        ([disc(0, 0.1, force_y=-1e9)], [floor()], "shorten the Scene's dt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_impossible_body_stops_the_run(simrun, agents, fixtures, message):
    config = Scene(agents, fixtures, 0.02).configure(simrun)
    assert message in simrun.run(config, status=1).stderr


@pytest.mark.parametrize(("x", "dtype"), [(100, "float32"), (1e5, "float64")])
def test_bodies_far_from_the_origin_get_double_precision(simrun, x, dtype):
    config = Scene([disc(x, 0)], [], 0.1).configure(simrun)
    assert simrun.run(config, "device.precision=auto")["evaluation/fitness"].dtype == dtype


def test_a_slow_piston_does_not_press_a_robot_through_a_wall(simrun):
    bodies = [disc(-0.1, 0, grip=5), box(-0.3, 0, mass=0, vx=0.02)]
    config = Scene(bodies, [wall(0, 0, 4, np.pi / 2)], 15, 0.05, (0, 0)).configure(simrun)
    assert "a body is crushed" in simrun.run(config, status=1).stderr


def test_a_scene_needs_a_time_step(simrun):
    assert "a dt above 0" in simrun.run(SMALL.configure(simrun), "data.dt=0", status=1).stderr


def test_a_mass_that_is_not_a_number_shows(simrun):
    source = MODEL.replace("d->mass[i]", "i ? d->mass[i] : sqrt(-d->dt)")
    run = simrun.run(SMALL.configure(simrun, source))
    assert np.isnan(run["evaluation/fitness"]).all()


def without(hook):
    return re.sub(rf"^\w+ {hook}\(.*?^}}\n", "", MODEL, flags=re.M | re.S)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (without("rigid_motion"), "rigid_scene needs this hook beside it: void rigid_motion("),
        (without("rigid_body"), "rigid_motion needs this hook beside it: Body rigid_body("),
        (MODEL.replace("i < AGENTS ? w", "i < AGENTS + 1 ? w"), "w->agents"),
        (
            MODEL.replace("Context *c) {}", "Context *c) { resolve_contacts(0, 1, shape_of, w); }"),
            "Upgrading from resolve_contacts",
        ),
        (MODEL.replace("Context *c) {}", "Context *c) { Response r; }"), "hooks rigid_body"),
    ],
    ids=["no motion", "no body", "overrun", "old call", "old type"],
)
def test_a_mistaken_model_is_refused(simrun, source, message):
    run = simrun.run(SMALL.configure(simrun, source), status=None)
    assert run.status != 0
    assert message in run.stderr


def test_walls_cannot_be_left_out_by_forgetting_their_number(simrun):
    source = MODEL.replace("FIXTURES", "4")
    assert "write #define FIXTURES" in simrun.model(source, status=2).stderr


def test_the_manual_s_robots_stay_in_their_room(simrun):
    manual = (ROOT / "docs/reference/bodies.md").read_text()
    simrun.write("roam.cl", re.search(r"```c\n(.*?)```", manual, re.S)[1])
    config = simrun.write("roam.ini", re.search(r"```ini\n(.*?)```", manual, re.S)[1])
    run = simrun.run(config, "world.record=1")
    x, y = run["trajectory/agents_x"][0], run["trajectory/agents_y"][0]
    assert max(abs(x).max(), abs(y).max()) < 1.903
    assert np.hypot(np.diff(x, axis=0), np.diff(y, axis=0)).sum(axis=0).min() > 1
