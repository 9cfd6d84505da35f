"""Scenes of rigid bodies, for tests/models/bodies.cl and for Box2D."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np

TESTS = Path(__file__).resolve().parent.parent
MODEL = (TESTS / "models/bodies.cl").read_text()
G = 9.81

STATE = ["x", "y", "heading", "vx", "vy", "spin"]
COLUMNS = [*STATE, "length", "width", "radius", "mass", "restitution", "friction"]
COLUMNS += ["force_x", "force_y", "torque", "grip", "spin_grip", "drive_x", "drive_y"]

# Scenes are padded to a few sizes, so that they share their builds.
AGENTS, FIXTURES = (20, 200), 6


def disc(x, y, radius=0.1, mass=1, **more):
    return dict(x=x, y=y, radius=radius, mass=mass, **more)


def box(x, y, length=0.2, width=0.2, mass=1, **more):
    return dict(x=x, y=y, length=length, width=width, mass=mass, **more)


def capsule(x, y, length, radius, mass=1, **more):
    return box(x, y, length, 0, mass, radius=radius, **more)


def wall(x, y, length, heading=0, **more):
    return box(x, y, length, 0, 0, heading=heading, **more)


def floor(**more):
    return box(0, -1, 200, 2, 0, **more)


def room(side, **more):
    places = [(side, 0), (0, side), (-side, 0), (0, -side)]
    return [box(x, y, side * (1 if x else 3), side * (1 if y else 3), 0, **more) for x, y in places]


@dataclass
class Scene:
    agents: list
    fixtures: list
    seconds: float
    dt: float = 0.01
    gravity: tuple = (0, -G)

    @property
    def steps(self):
        return round(self.seconds / self.dt)

    def configure(self, simrun, source=MODEL):
        def padded(bodies, count, y):
            return bodies + [disc(k, y, mass=0) for k in range(count - len(bodies))]

        count = next(count for count in AGENTS if count >= len(self.agents))
        rows = padded(self.agents, count, 900) + padded(self.fixtures, FIXTURES, 910)
        data = {name: [float(row.get(name, 0)) for row in rows] for name in COLUMNS}
        ini = f"[sizes]\nAGENTS = {count}\nFIXTURES = {FIXTURES}\n[device]\nprecision = single\n"
        ini += f"[world]\nsteps = {self.steps}\ntrials = 1\nrecord = 1\n"
        return simrun.configure(source, ini, {**data, "dt": self.dt, "gravity": self.gravity})

    def run(self, simrun, *settings):
        """Each field of Agent, by step and body."""
        run = simrun.run(self.configure(simrun), *settings)
        fields = {name: run[f"trajectory/agents_{name}"][0] for name in (*STATE, "contacts")}
        return SimpleNamespace(
            **{name: field[:, : len(self.agents)].astype(float) for name, field in fields.items()}
        )

    def run_in_box2d(self, program):
        rows = [[row.get(name, 0) for name in COLUMNS] for row in self.agents + self.fixtures]
        head = [len(rows), self.steps, self.dt, *self.gravity]
        text = "\n".join(" ".join(map(str, row)) for row in [head, *rows])
        done = subprocess.run([program], input=text, capture_output=True, text=True, check=True)
        states = np.array(done.stdout.split(), float).reshape(self.steps, len(rows), len(STATE))
        return SimpleNamespace(
            **{name: states[:, : len(self.agents), k] for k, name in enumerate(STATE)}
        )


def crowd(count, seconds=20):
    """Robots of 2 N drive down a corridor at a wall without thickness."""
    jitter = np.random.default_rng(1).uniform(-0.02, 0.02, count)
    robots = [
        disc(-0.3 - 0.25 * (i // 10), 0.25 * (i % 10 - 4.5) + jitter[i], grip=2, drive_x=0.6)
        for i in range(count)
    ]
    walls = [wall(0, 0, 4, np.pi / 2), wall(-4, 1.35, 10), wall(-4, -1.35, 10)]
    return Scene(robots, walls, seconds, 0.05, (0, 0))


def least_distance(path):
    """Between any two centres, at any step."""
    points = path.x + 1j * path.y
    apart = ~np.eye(points.shape[1], dtype=bool)
    return min(abs(step[:, None] - step)[apart].min() for step in points)
