"""Drives, sensors and controllers, against their formulas."""

import numpy as np
import pytest
from library_support import REALS, draw
from numpy.testing import assert_allclose, assert_array_equal
from physics_support import DEFINITIONS, as_single, direction, tabulate, tolerance, vector
from scipy import integrate, special, stats

CASES = 2000
BEARINGS = [1.2, 0.1, -0.8, -3]
LIDAR_BEARINGS = np.array([-2, -1, 0, 1, 2]) * 0.8

# Each case is a pose, a point, a wide angle, and numbers from -2 to 2.
POINT, ANGLE, NUMBERS = slice(3, 5), 5, slice(6, None)
TABLES = f"const real BEARINGS[] = {{{', '.join(map(str, BEARINGS))}}};"
STATEMENTS = """
    Pose pose = {in[0], in[1], in[2]};
    real2 point = (real2)(in[3], in[4]);
    global const real *n = in + 6;
    Shape obstacle = disc_shape(point.x, point.y, 0.3);
    Pose driven = differential_drive(pose, n[0], row % 10 ? n[1] : n[0], 0.5, 0.7);

    real infrared[4] = {0}, distances[5], dense[2], state[2] = {n[11], n[12]};
    Proximity sensor = {.radius = 0.2, .range = 1, .saturation = 0.4, .nearest = 0.1, .focus = 3};
    sense_proximity(infrared, BEARINGS, 4, sensor, pose, obstacle);
    sense_proximity(infrared, BEARINGS, 4, sensor, pose, arena_wall(3, 4, 2));
    Lidar lidar = {.beams = 5, .field = 4, .range = 2};
    clear_lidar(distances, lidar);
    sense_lidar(distances, lidar, pose, obstacle);
    for (int side = 0; side < 4; side++)
        sense_lidar(distances, lidar, pose, arena_wall(3, 4, side));
    Camera narrow = {.sectors = 3, .field = 2, .range = 1.5, .offset = 0.1};
    Camera all_round = {.sectors = 8, .field = 2 * M_PI, .range = 9};
    dense_layer(dense, n, n + 6, n + 8, 2, 3, relu);
    leaky_layer(state, n, n + 6, BEARINGS, n + 8, 2, 3, identity);
"""
RESULTS = {
    "direction": vector("direction_of(in[5])"),
    "wrapped": "wrap_angle(in[5])",
    "there_and_back": vector("seen_from(pose, point_at(pose, n[0], n[1]))"),
    "driven": ["driven.x", "driven.y", "driven.heading"],
    "gripped": vector("floor_grip(point, (real2)(n[0], n[1]), 1)"),
    "infrared": [f"infrared[{i}]" for i in range(4)],
    "distances": [f"distances[{i}]" for i in range(5)],
    "narrow": "camera_sector(narrow, pose, point)",
    "all_round": "camera_sector(all_round, pose, point)",
    "ground": "sense_ground(pose, 0.2, -0.1, obstacle)",
    "logistic": "quick_logistic(in[5])",
    "tanh": "quick_tanh(in[5])",
    "dense": ["dense[0]", "dense[1]"],
    "state": ["state[0]", "state[1]"],
}


class Robots:
    def __init__(self, simrun, precision):
        rng = np.random.default_rng(3)
        angles = rng.choice([-1, 1], (CASES, 1)) * 10 ** rng.uniform(-2, 3, (CASES, 1))
        poses, numbers = rng.uniform(-1, 1, (CASES, 5)), rng.uniform(-2, 2, (CASES, 13))
        cases = as_single(np.hstack([poses * [1, 1, 4, 1, 1], angles, numbers]))
        self.ours = tabulate(simrun, precision, cases, RESULTS, TABLES, STATEMENTS)
        self.position, self.heading = cases[:, :2], cases[:, 2]
        self.point, self.angle, self.numbers = cases[:, POINT], cases[:, ANGLE], cases[:, NUMBERS]
        self.epsilon, self.tolerance = np.finfo(REALS[precision]).eps, tolerance(precision)
        # The point as a complex number: ahead + i left.
        self.seen = (self.point - self.position) @ [1, 1j] * np.exp(-1j * self.heading)

    def check(self, name, expected, error=None):
        assert_allclose(self.ours[name], expected, rtol=0, atol=error or self.tolerance)


@pytest.fixture(scope="module", params=REALS)
def robots(module_simrun, request):
    return Robots(module_simrun, request.param)


def test_approximations_keep_their_stated_errors(robots):
    robots.check("direction", direction(robots.angle), 2 * robots.epsilon)
    robots.check("logistic", special.expit(robots.angle), 3 * robots.epsilon)
    robots.check("tanh", np.tanh(robots.angle), 6 * robots.epsilon)


def test_frames_and_angles(robots):
    robots.check("wrapped", np.angle(np.exp(1j * robots.angle)))
    robots.check("there_and_back", robots.numbers[:, :2])


def test_the_drive_follows_its_differential_equation(robots):
    left, right = robots.numbers[:, 0], robots.numbers[:, 1].copy()
    right[::10] = left[::10]
    speed, turn_rate = (left + right) / 2, (right - left) / 0.5

    def velocity(time):
        return speed[:, None] * direction(robots.heading + turn_rate * time)

    position = robots.position + integrate.quad_vec(velocity, 0, 0.7, epsrel=1e-13)[0]
    heading = np.angle(np.exp(1j * (robots.heading + 0.7 * turn_rate)))
    robots.check("driven", np.column_stack([position, heading]))


def test_the_floor_changes_a_velocity_by_a_limited_amount(robots):
    slip = robots.point - robots.numbers[:, :2]
    size = np.linalg.norm(slip, axis=1, keepdims=True)
    robots.check("gripped", robots.point - slip / np.maximum(size, 1))


def test_proximity_sums_its_lobes(robots):
    def echo(gap, bearing):
        closeness = np.clip(1 - gap, 0, 0.9)[:, None] / 0.6
        return np.maximum(closeness**2 - 3 * (1 - np.cos(bearing[:, None] - BEARINGS)), 0)

    of_disc = echo(abs(robots.seen) - 0.5, np.angle(robots.seen))
    of_wall = echo(robots.position[:, 0] + 1.3, np.pi - robots.heading)
    robots.check("infrared", np.minimum(of_disc + of_wall, 1))


def test_lidar_measures_the_nearest_thing_in_range(robots):
    beams = direction(robots.heading[:, None] + LIDAR_BEARINGS)
    walls = np.min((np.sign(beams) * [1.5, 2] - robots.position[:, None]) / beams, axis=-1)
    centre = robots.seen[:, None] * np.exp(-1j * LIDAR_BEARINGS)
    hits = (abs(centre.imag) < 0.3) & (centre.real > 0)
    disc = np.where(hits, centre.real - np.sqrt(abs(0.09 - centre.imag**2)), np.inf)
    expected = np.minimum(np.minimum(walls, np.where(abs(centre) < 0.3, 0, disc)), 2)
    robots.check("distances", expected, 10 * robots.tolerance)  # a grazing beam magnifies errors


def test_camera_sectors_count_from_the_right(robots):
    seen = robots.seen - 0.1
    in_view = (abs(seen) < 1.5) & (abs(np.angle(seen)) < 1)
    assert_array_equal(
        robots.ours["narrow"], np.where(in_view, (np.angle(seen) + 1) // (2 / 3), -1)
    )
    assert_array_equal(robots.ours["all_round"], (np.angle(robots.seen) + np.pi) // (np.pi / 4))


def test_the_ground_sensor_looks_where_it_is_mounted(robots):
    assert_array_equal(robots.ours["ground"], abs(robots.seen - (0.2 - 0.1j)) < 0.3)


def test_layers(robots):
    weights, bias, inputs, state = np.split(robots.numbers, [6, 8, 11], axis=1)
    net = np.einsum("cui,ci->cu", weights.reshape(-1, 2, 3), inputs) + bias
    retention = np.array(BEARINGS[:2])
    robots.check("dense", np.maximum(net, 0))
    robots.check("state", retention * state + (1 - retention) * net)


def test_noise(simrun):
    body = [
        "out->reals[0] = noisy_reading(c->rng, 0.5, 0.05, 1);",
        "out->reals[1] = noisy_reading(c->rng, 1, 1, 2);",
        "out->reals[2] = noisy_reading(c->rng, 0.25, 0, 1);",
        "out->counts[0] = noisy_flag(c->rng, true, 0.2);",
        "out->counts[1] = noisy_flag(c->rng, false, 0);",
    ]
    count = 10_000
    drawn = draw(simrun, "single", body, [0], {"reals": 3, "counts": 2}, count, DEFINITIONS)
    (small, clipped, exact), (flag, certain) = drawn["reals"].T, drawn["counts"].T
    assert stats.kstest(small, stats.norm(0.5, 0.05).cdf).pvalue > 1e-4
    for event, probability in [(clipped == 0, 0.1587), (clipped == 2, 0.1587), (flag == 0, 0.2)]:
        assert stats.binomtest(event.sum(), count, probability).pvalue > 1e-4
    assert np.all(exact == 0.25)
    assert not certain.any()
