"""Rigid bodies against exact answers, at the time steps of the examples."""

import numpy as np
import pytest
from bodies import G, Scene, box, capsule, crowd, disc, floor, least_distance, room, wall

ROUGH = {"friction": 0.6}
FLAT = (0, 0)  # no gravity: a view from above


@pytest.fixture(params=[0.01, 0.05])
def dt(request):
    return request.param


def slope(degrees):
    return G * np.sin(np.radians(degrees)), -G * np.cos(np.radians(degrees))


def test_free_flight_is_exact(simrun, dt):
    body = box(0, 0, 0.6, 0.3, 2, vx=3, vy=4, spin=1, force_x=1, torque=0.15)
    path = Scene([body], [], 2, dt).run(simrun)
    found = [field[-1, 0] for field in (path.x, path.y, path.heading)]
    assert found == pytest.approx([7, 8 - 2 * G, 2 + 2 * 0.15 / 0.075], rel=1e-4)
    assert not path.contacts.any()


@pytest.mark.parametrize("count", [5, 20])
def test_a_stack_stands(simrun, dt, count):
    boxes = [box(0.002 * (-1) ** k, 0.1 + 0.2 * k, **ROUGH) for k in range(count)]
    path = Scene(boxes, [floor(**ROUGH)], 20, dt).run(simrun)
    # Each contact may sink by 0.5% of half a box.
    assert path.y[-1, -1] == pytest.approx(0.2 * count - 0.1, abs=5e-4 * count)
    assert abs(path.x).max() < 0.01
    assert abs(path.vx[-1]).max() + abs(path.vy[-1]).max() < 1e-3
    assert path.contacts[-1].tolist() == [2] * (count - 1) + [1]


def test_a_pyramid_of_120_boxes_stands(simrun):
    rows = [(k - (n - 1) / 2, 15 - n) for n in range(15, 0, -1) for k in range(n)]
    boxes = [box(0.21 * x, 0.1 + 0.2 * y, **ROUGH) for x, y in rows]
    path = Scene(boxes, [floor(**ROUGH)], 4).run(simrun)
    assert path.y[-1, -1] == pytest.approx(2.9, abs=15 * 5e-4)
    assert abs(path.x[-1] - path.x[0]).max() < 0.002


@pytest.mark.parametrize("degrees", [20, 30, 32, 40])
def test_a_box_slides_only_beyond_the_angle_of_friction(simrun, dt, degrees):
    along, down = slope(degrees)
    path = Scene([box(0, 0.05, 0.4, 0.1, **ROUGH)], [floor(**ROUGH)], 3, dt, (along, down)).run(
        simrun
    )
    assert path.x[-1, 0] == pytest.approx(max(along + 0.6 * down, 0) * 4.5, rel=0.005, abs=1e-4)


def test_a_disc_rolls(simrun, dt):
    path = Scene([disc(0, 0.1, **ROUGH)], [floor(**ROUGH)], 3, dt, slope(30)).run(simrun)
    assert path.vx[-1, 0] == pytest.approx(2 / 3 * G / 2 * 3, rel=0.005)
    assert path.spin[-1, 0] == pytest.approx(-path.vx[-1, 0] / 0.1, rel=0.01)


def test_a_box_slides_over_the_seams_of_a_floor(simrun, dt):
    path = Scene([box(0, 0.1, vx=2)], [box(k, -0.5, 1, 1, 0) for k in range(6)], 2, dt).run(simrun)
    assert path.vx[:, 0] == pytest.approx(2, rel=1e-3)


def test_capsules_and_boxes_come_to_rest_on_their_sides(simrun, dt):
    lower, upper = capsule(0, 0.3, 0.5, 0.05, heading=0.5), capsule(0, 0.8, 0.3, 0.05)
    bodies = [body | ROUGH for body in (lower, upper, box(2, 0.5, heading=0.7))]
    path = Scene(bodies, [floor(**ROUGH)], 6, dt).run(simrun)
    assert path.y[-1] == pytest.approx([0.05, 0.15, 0.1], abs=1e-3)


@pytest.mark.parametrize("drop", [0, 0.2])
def test_a_box_carries_a_hundred_times_its_mass(simrun, dt, drop):
    boxes = [box(0, 0.1, **ROUGH), box(0.01, 0.3 + drop, mass=100, **ROUGH)]
    path = Scene(boxes, [floor(**ROUGH)], 5, dt).run(simrun)
    assert abs(path.y[round(0.3 / dt) :] - [0.1, 0.3]).max() < 0.002
    assert path.x[-1] == pytest.approx([0, 0.01], abs=0.002)


def test_a_heavy_disc_stops_against_a_light_one_at_a_wall(simrun, dt):
    discs = [disc(-0.5, 0, mass=100, vx=2), disc(-0.1, 0)]
    path = Scene(discs, [wall(0, 0, 4, np.pi / 2)], 0.5, dt, FLAT).run(simrun)
    assert path.x.max(axis=0) == pytest.approx([-0.3, -0.1], abs=0.002)
    assert path.vx[-1] == pytest.approx([0, 0], abs=0.05)


def column(count, gap=0, **body):
    return [disc(-0.3 - (0.2 + gap) * k, 0, **body) for k in range(count)]


DRIVING = {"vx": 0.6, "drive_x": 0.6, "grip": 2}
END_WALL = box(1, 0, 2, 4, 0)


@pytest.mark.parametrize(
    "bodies",
    [
        column(20, **DRIVING),
        column(20, 0.001, **DRIVING),
        column(20, 0.02, **DRIVING),
        column(100, **DRIVING),
        column(20, vx=2, drive_x=2, grip=10),
        column(20, vx=0.6, force_x=2),
        column(20, vx=0.6),
    ],
    ids=["touching", "close", "apart", "long", "strong", "forced", "coasting"],
)
def test_a_column_without_restitution_stops_at_a_wall(simrun, dt, bodies):
    path = Scene(bodies, [END_WALL], 2, dt, FLAT).run(simrun)
    speed = bodies[0]["vx"]
    assert path.vx.mean(axis=1).min() > -0.03 * speed
    assert abs(path.vx[-1]).max() < 0.01 * speed


def test_a_column_stops_whatever_rests_elsewhere(simrun, dt):
    heavy = [disc(-0.1 - 0.2 * k, 1, mass=1000, force_x=5000) for k in range(8)]
    path = Scene(column(20, **DRIVING) + heavy, [END_WALL], 2, dt, FLAT).run(simrun)
    assert path.vx[:, :20].mean(axis=1).min() > -0.03 * 0.6
    assert abs(path.vx[round(0.25 / dt) :, 20:]).max() < 0.01


def test_a_dropped_stack_lands_and_stands(simrun, dt):
    boxes = [box(0, 0.2 + 0.2 * k, **ROUGH) for k in range(20)]
    path = Scene(boxes, [floor(**ROUGH)], 5, dt).run(simrun)
    assert path.vy.mean(axis=1).max() < 0.03 * np.sqrt(2 * G * 0.1)
    assert path.y[-1, -1] == pytest.approx(3.9, abs=0.01)


@pytest.mark.parametrize("shape", [disc, box])
@pytest.mark.parametrize("restitution", [1, 0.5])
def test_a_bounce_has_its_restitution(simrun, dt, shape, restitution):
    path = Scene([shape(0, 1.1, restitution=restitution)], [floor()], 0.7, dt).run(simrun)
    height = path.y[-1, 0] - 0.1 + path.vy[-1, 0] ** 2 / (2 * G)
    assert height == pytest.approx(restitution**2, abs=0.002)
    assert abs(path.spin).max() < 1e-3


def test_an_elastic_ball_keeps_its_height(simrun, dt):
    path = Scene([disc(0, 1.1, restitution=1)], [floor()], 30, dt).run(simrun)
    assert path.y - 0.1 + path.vy**2 / (2 * G) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(("restitution", "speeds"), [(1, [0] * 5 + [1]), (0, [1 / 6] * 6)])
def test_newtons_cradle(simrun, dt, restitution, speeds):
    discs = [disc(-0.5, 0, vx=1)] + [disc(0.2 * k, 0) for k in range(5)]
    discs = [each | {"restitution": restitution} for each in discs]
    assert Scene(discs, [], 1, dt, FLAT).run(simrun).vx[-1] == pytest.approx(speeds, abs=0.01)


def test_bullets_do_not_pass_a_wall_without_thickness(simrun, dt):
    bullets = [disc(-3, 0, 0.01), box(-3, 1, 0.02, 0.02), capsule(-3, -1, 0.1, 0.01)]
    bullets = [each | {"vx": 200, "heading": 0.3} for each in bullets]
    assert Scene(bullets, [wall(0, 0, 40, np.pi / 2)], 0.2, dt, FLAT).run(simrun).x.max() < -0.009


@pytest.mark.parametrize(("robots", "metres"), [(1, 0), (2, 0.5)])
def test_the_floor_holds_a_box_against_one_robot_and_not_two(simrun, dt, robots, metres):
    places = [0] if robots == 1 else [-0.11, 0.11]
    bodies = [box(0, 0, 0.6, 0.45, 2, grip=3)]
    bodies += [disc(-0.4, y, grip=2, drive_x=0.6) for y in places]
    path = Scene(bodies, [], 2, dt, FLAT).run(simrun)
    assert path.x[-1, 0] == pytest.approx(metres, rel=0.02, abs=1e-7)


def test_the_floor_brakes_sliding_and_turning(simrun, dt):
    body = box(0, 0, 0.6, 0.3, 2, vx=1.2, vy=0.9, spin=4, grip=3, spin_grip=0.3)
    path = Scene([body], [], 2, dt, FLAT).run(simrun)
    found = [field[-1, 0] for field in (path.x, path.y, path.heading, path.vx, path.spin)]
    assert found == pytest.approx([0.6, 0.45, 2, 0, 0], abs=1e-3)


def test_a_body_without_mass_pushes_and_is_not_pushed(simrun, dt):
    path = Scene([box(0, 0, mass=0, vx=1), disc(0.5, 0, grip=5)], [], 2, dt, FLAT).run(simrun)
    assert path.x[-1] == pytest.approx([2, 2.2], abs=0.003)


@pytest.mark.parametrize("count", [50, 200])
def test_a_crowd_stays_behind_a_wall(simrun, count):
    path = crowd(count).run(simrun)
    assert path.x.max() < -0.097
    assert least_distance(path) > 0.194


def test_a_plank_carries_more_discs_than_there_are_colours(simrun):
    discs = [disc(0.21 * (k - 39.5), 0.3) for k in range(80)]
    path = Scene([box(0, 0.1, 18, 0.2, 20), *discs], [floor()], 2).run(simrun)
    assert path.y[-1] == pytest.approx([0.1] + [0.3] * 80, abs=0.003)
    assert path.contacts[-1, 0] == 81


def jumble(seed, **material):
    """Twenty bodies of all shapes, on their way to the middle."""
    random = np.random.default_rng(seed)
    bodies = []
    for k in range(20):
        x, y = 0.5 * (k % 5 - 2), 0.5 * (k // 5 - 1.5)
        length, width = random.uniform(0.1, 0.3, 2)
        body = [disc(x, y, width / 2), box(x, y, length, width), capsule(x, y, length, 0.05)][k % 3]
        vx, vy, spin, heading = random.normal([-x, -y, 0, 0])
        motion = {"vx": vx, "vy": vy, "spin": 3 * spin, "heading": heading}
        bodies.append(body | motion | material | {"mass": 10 ** random.uniform(-0.5, 0.5)})
    return bodies


def inertia(body):
    half, r = body.get("length", 0) / 2, body.get("radius", 0)
    x, y = np.meshgrid(*[(np.arange(1000) + 0.5) / 1000] * 2)
    x, y = x * (half + r), y * (body.get("width", 0) / 2 + r)
    inside = np.hypot(np.maximum(x - half, 0), y) <= r if r else x >= 0
    return body["mass"] * np.mean((x**2 + y**2)[inside])


def totals(bodies, path):
    """Momentum, angular momentum and energy after each step."""
    mass, turning = np.array([(body["mass"], inertia(body)) for body in bodies]).T
    return (
        (path.vx + 1j * path.vy) @ mass,
        (path.x * path.vy - path.y * path.vx) @ mass + path.spin @ turning,
        ((path.vx**2 + path.vy**2) @ mass + path.spin**2 @ turning) / 2,
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("restitution", [0, 0.6, 1])
def test_collisions_keep_momentum_and_add_no_energy(simrun, seed, restitution):
    bodies = jumble(seed, restitution=restitution, **ROUGH)
    path = Scene(bodies, [], 2, 0.02, FLAT).run(simrun)
    momentum, angular, energy = totals(bodies, path)
    assert path.contacts.sum() > 20
    assert momentum == pytest.approx(momentum[0], abs=1e-3)
    assert angular == pytest.approx(angular[0], abs=0.02)
    assert np.diff(energy).max() < 1e-4 * energy[0]


@pytest.mark.parametrize("shapes", ["discs", "all"])
def test_a_gas_keeps_its_energy_and_stays_in_its_room(simrun, dt, shapes):
    bodies = jumble(1, restitution=1)
    if shapes == "discs":
        bodies = [body | {"length": 0, "width": 0, "radius": 0.15} for body in bodies]
    path = Scene(bodies, room(2.6), 5, dt, FLAT).run(simrun)
    energy = totals(bodies, path)[2]
    assert path.contacts.sum() > 200
    assert energy == pytest.approx(energy[0], rel=1e-3)
    assert max(abs(path.x).max(), abs(path.y).max()) < 1.26


def test_two_blows_at_once_leave_a_box_straight(simrun, dt):
    bodies = [box(0, 0, 0.6, 0.6, 2), *(disc(-0.6, y, vx=1) for y in (-0.2, 0.2))]
    path = Scene(bodies, [], 1, dt, FLAT).run(simrun)
    assert path.vx[-1] == pytest.approx([0.5] * 3, abs=0.002)
    assert abs(path.spin[-1, 0]) < 0.005


def test_a_cue_ball_splits_two_balls_evenly(simrun, dt):
    balls = [disc(-0.5, 0, vx=1), disc(0, 0.1001), disc(0, -0.1001)]
    path = Scene([ball | {"restitution": 1} for ball in balls], [], 1, dt, FLAT).run(simrun)
    assert path.vx[-1] == pytest.approx([-0.2, 0.6, 0.6], abs=0.01)
    assert path.vy[-1, 0] == pytest.approx(0, abs=1e-3)


def test_a_box_bounces_squarely_from_two_posts(simrun, dt):
    posts = [disc(1, y, mass=0) for y in (-0.2, 0.2)]
    path = Scene([box(0, 0, 0.6, 0.6, vx=1, restitution=0.5)], posts, 1, dt, FLAT).run(simrun)
    assert [path.vx[-1, 0], path.spin[-1, 0]] == pytest.approx([-0.5, 0], abs=1e-3)


def test_a_grain_rests_on_a_crate(simrun, dt):
    bodies = [box(0, 0.5, 1, 1, 1000), disc(0, 1.05, 0.005, 1e-3)]
    assert Scene(bodies, [floor()], 1, dt).run(simrun).y[-1] == pytest.approx(
        [0.5, 1.005], abs=3e-3
    )


@pytest.mark.parametrize("restitution", [0, 0.9])
def test_a_disc_does_not_hop_at_the_seams_of_a_floor(simrun, dt, restitution):
    tiles = [box(k, -0.5, 1, 1, 0) for k in range(6)]
    path = Scene([disc(0, 0.1, vx=5, restitution=restitution)], tiles, 1, dt).run(simrun)
    assert path.y == pytest.approx(0.1, abs=0.002)
    assert path.vx == pytest.approx(5, rel=1e-3)


def test_slow_moves_far_from_the_origin_add_up(simrun, dt):
    discs = [disc(1000, 0, vx=0.002), disc(1000.21, 0)]
    path = Scene(discs, [], 25, dt, FLAT).run(simrun)
    assert path.x[-1] - 1000 == pytest.approx([0.03, 0.23], abs=2e-4)
