"""The swarm task in NumPy, written with angles and every pair, for all recorded steps at once.

Arrays are (step, robot, ...), and points are complex numbers.
"""

import numpy as np
from scipy.special import expit

RADIUS, TARGET_RADIUS, HEIGHT, DT, TOP_SPEED = 0.035, 0.16, 2.5, 0.1, 0.0984
BEARINGS = np.radians([68, 41, 6, -17, -46, -77, -170, 165])
WALL, ROBOT = (0.0432, 0.0172, 4.1), (0.0332, 0.0133, 9.4)


def echo(surface, gap, angle):
    reach, saturation, focus = surface
    peak = ((reach - np.clip(gap, 0.005, reach)) / (reach - saturation)) ** 2
    return np.maximum(peak - focus * (1 - np.cos(angle)), 0)


def wall_gaps(position, width):
    x, y = position.real, position.imag
    return np.stack([width / 2 - x, HEIGHT / 2 - y, width / 2 + x, HEIGHT / 2 + y], -1) - RADIUS


def robot_gaps(position):
    gaps = abs(position[:, None, :] - position[:, :, None]) - 2 * RADIUS
    return gaps + np.diag(np.full(position.shape[1], np.inf))


def infrared(position, heading, width):
    pointing = (heading[..., None] + BEARINGS)[:, :, None]
    to_walls = np.arange(4)[:, None] * np.pi / 2
    to_robots = np.angle(position[:, None, :] - position[:, :, None])[..., None]
    walls = echo(WALL, wall_gaps(position, width)[..., None], to_walls - pointing)
    robots = echo(ROBOT, robot_gaps(position)[..., None], to_robots - pointing)
    return np.minimum(walls.sum(2) + robots.sum(2), 1)


def sees(position, heading, lights, lit):
    """Whether each robot sees any of the lit lights to its right, and to its left."""
    eye = position + 0.04 * np.exp(1j * heading)
    sight = lights[:, None, :] - eye[..., None]
    bearing = np.angle(sight * np.exp(-1j * heading)[..., None])
    seen = lit & (abs(sight) <= 0.35) & (abs(bearing) <= np.radians(72))
    step, robot, _ = where = np.nonzero(seen)
    line, bodies = sight[where][:, None], position[step] - eye[step, robot, None]
    nearest = np.clip((bodies / line).real, 0, 1) * line
    seen[where] = np.all(abs(bodies - nearest) > RADIUS, axis=-1)
    return np.stack([(seen & (bearing < 0)).any(-1), (seen & (bearing >= 0)).any(-1)], -1)


def camera(position, heading, outputs, targets):
    mast, others = 0.04 * np.exp(1j * heading), ~np.eye(position.shape[1], dtype=bool)
    front = sees(position, heading, position + mast, others & (outputs[:, None, :, 2] > 0.5))
    rear = sees(position, heading, position - mast, others & (outputs[:, None, :, 3] > 0.5))
    return np.concatenate([front, rear | sees(position, heading, targets[None], True)], -1)


def on_targets(position, targets):
    return abs(position[..., None] - targets) <= TARGET_RADIUS


def think(genome, inputs, hidden):
    drive = expit(inputs @ genome["hidden_weights"].T + genome["hidden_bias"])
    hidden = genome["retention"] * hidden + (1 - genome["retention"]) * drive
    signals = np.concatenate([inputs, hidden], -1)
    return hidden, expit(signals @ genome["output_weights"].T + genome["output_bias"])


def move(position, heading, outputs, width):
    """The new poses, and which robots have collided and gone back."""
    left, right = np.round(24 * outputs[..., 0]), np.round(24 * outputs[..., 1])
    moved = position + 0.0041 * (left + right - 24) * DT * np.exp(1j * heading)
    turned = heading + 0.151843645 * (right - left) * DT
    hit = (wall_gaps(moved, width) < 0).any(-1) | (robot_gaps(moved) < 0).any(-1)
    return np.where(hit, position, moved), np.where(hit, heading, turned), hit


def scores(outputs, hit, visits, distance, unscored):
    """For one robot, over the steps from 1 on."""
    energy, score, last = 2, 0, None
    for step, (wheels, stuck, inside) in enumerate(zip(outputs, hit, visits, strict=True), 1):
        if step > unscored and not stuck:
            cost = abs(2 * wheels[:2] - 1).sum() / (2 * distance / (TOP_SPEED * DT))
            energy = max(0, energy - cost)
        if inside.any():
            if step > unscored and last not in (None, inside.argmax()):
                energy, score = 2, score + energy
            last = inside.argmax()
    return energy, score
