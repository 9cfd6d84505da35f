"""Impulse contacts: what they conserve in random heaps of bodies, and textbook collisions."""

import numpy as np
import pytest
from library_support import REALS
from numpy.testing import assert_allclose
from physics_support import (
    BOX,
    DISC,
    KINDS,
    WALL,
    as_single,
    core,
    random_shape,
    tabulate,
    tolerance,
)

BODIES = 5
# A body is a shape, then these.
VELOCITY, SPIN, MASS, INERTIA, RESTITUTION, FRICTION = slice(6, 8), 8, 9, 10, 11, 12

DEFINITIONS = """
Body body_of(global const real *in, int i) {
    global const real *b = in + 13 * i;
    return (Body){read_shape(b), (real2)(b[6], b[7]), b[8], b[9], b[10], b[11], b[12]};
}
"""
STATEMENTS = f"""
    Response r[{BODIES}];
    for (int i = 0; i < {BODIES}; i++)
        r[i] = resolve_contacts(i, {BODIES}, body_of, in);
"""
FIELDS = "velocity.x", "velocity.y", "spin", "shift.x", "shift.y", "contacts"


def body(shape, velocity=(0, 0), spin=0, mass=1, inertia=0, restitution=0, friction=0):
    return [*shape, *velocity, spin, mass, inertia, restitution, friction]


def disc(x, y=0, **properties):
    return body([DISC, x, y, 0.5, 0, 0], **properties)


def scene(*bodies):
    return [*bodies, *(disc(100 + 2 * i) for i in range(BODIES - len(bodies)))]


def heap(rng, count, elastic):
    def one():
        material = (1, 0) if elastic else (rng.choice([0, 1, rng.random()]), rng.random())
        mass = np.exp(rng.uniform(-2, 2))
        motion = rng.normal(size=2), rng.normal(), mass, mass * rng.uniform(0.05, 0.5)
        return body(random_shape(rng, rng.choice(KINDS)), *motion, *material)

    return scene(*(one() for _ in range(count)))


FLOOR = body([WALL, -9, 0, 9, 0, 0], mass=0, friction=1)
TEXTBOOK = {
    "exchange": scene(disc(0, velocity=(1, 0), restitution=1), disc(0.9)),
    "unequal": scene(disc(0, velocity=(4, 0), restitution=0.5), disc(0.9, mass=3)),
    "parting": scene(disc(0, velocity=(-1, 0), restitution=1), disc(0.9)),
    "rolls": scene(disc(0, 0.5, velocity=(3, -2), friction=1), FLOOR),
    "slides": scene(disc(0, 0.5, velocity=(3, -2), friction=0.01), FLOOR),
    "flat": scene(body([BOX, 1, 0.49, 0, 2, 1], velocity=(0, -1), restitution=1), FLOOR),
    "squeezed": scene(disc(-0.9, velocity=(1, 0)), disc(0), disc(0.9, velocity=(-1, 0))),
    "coincident": scene(disc(0, velocity=(-1, 0)), disc(0, velocity=(1, 0))),
    "locked": scene(disc(0, 0.5, velocity=(1, -2), inertia=np.inf, friction=1), FLOOR),
}


class Outcome:
    def __init__(self, bodies, responses, precision):
        self.bodies, self.tolerance = bodies, tolerance(precision)
        self.mass, self.inertia = bodies[..., MASS], bodies[..., INERTIA]
        self.centre = np.apply_along_axis(lambda b: core(b[:6])[0].mean(0), -1, bodies)
        self.kick, self.twist = responses[..., :2], responses[..., 2]
        self.shift, self.contacts = responses[..., 3:5], responses[..., 5]
        self.velocity = bodies[..., VELOCITY] + self.kick
        self.spin = bodies[..., SPIN] + self.twist

    def total(self, vectors):
        return np.sum(self.mass[..., None] * vectors, axis=-2)

    def energy(self, velocity, spin):
        return np.sum(self.mass * np.sum(velocity**2, -1) + self.inertia * spin**2, -1) / 2

    def energy_ratio(self):
        before = self.energy(self.bodies[..., VELOCITY], self.bodies[..., SPIN])
        return self.energy(self.velocity, self.spin) / before


@pytest.fixture(scope="module", params=REALS)
def outcomes(module_simrun, request):
    rng = np.random.default_rng(2)
    groups = {
        name: as_single([heap(rng, count, name == "elastic") for count in [2, 3, 4, 5] * 150])
        for name in ("elastic", "mixed")
    } | {name: as_single([bodies]) for name, bodies in TEXTBOOK.items()}
    cases = np.concatenate(list(groups.values()))
    results = {"all": [f"r[{i}].{field}" for i in range(BODIES) for field in FIELDS]}
    rows = cases.reshape(len(cases), -1)
    table = tabulate(module_simrun, request.param, rows, results, DEFINITIONS, STATEMENTS)["all"]
    ends = np.cumsum([len(group) for group in groups.values()])[:-1]
    responses = np.split(table.reshape(len(cases), BODIES, -1), ends)
    return {
        name: Outcome(bodies.squeeze(), response.squeeze(), request.param)
        for (name, bodies), response in zip(groups.items(), responses, strict=True)
    }


@pytest.mark.parametrize("group", ["elastic", "mixed"])
def test_momentum_and_the_centre_of_mass_are_conserved(outcomes, group):
    heaps = outcomes[group]
    assert np.sum(heaps.kick.any(-1) & (heaps.contacts > 1)) > 300
    orbit = heaps.centre[..., 0] * heaps.kick[..., 1] - heaps.centre[..., 1] * heaps.kick[..., 0]
    angular = np.sum(heaps.mass * orbit + heaps.inertia * heaps.twist, -1)
    for change in heaps.total(heaps.kick), angular, heaps.total(heaps.shift):
        assert_allclose(change, 0, atol=heaps.tolerance)


def test_elastic_contacts_conserve_energy_however_many_there_are(outcomes):
    heaps = outcomes["elastic"]
    assert_allclose(heaps.energy_ratio(), 1, atol=heaps.tolerance)


def test_no_contacts_add_energy(outcomes):
    heaps = outcomes["mixed"]
    assert heaps.energy_ratio().max() <= 1 + heaps.tolerance
    assert heaps.energy_ratio().min() < 0.5


@pytest.mark.parametrize(
    ("name", "velocities", "spins"),
    [
        ("exchange", [(0, 0), (1, 0)], [0, 0]),
        ("unequal", [(-0.5, 0), (1.5, 0)], [0, 0]),
        ("parting", [(-1, 0), (0, 0)], [0, 0]),
        ("rolls", [(2, 0), (0, 0)], [-4, 0]),  # a disc keeps two thirds of its speed
        ("slides", [(2.8, 0), (0, 0)], [-0.8, 0]),
        ("flat", [(0, 1), (0, 0)], [0, 0]),
        ("squeezed", [(2 / 3, 0), (0, 0), (-2 / 3, 0)], [0, 0, 0]),
        ("coincident", [(-1, 0), (1, 0)], [0, 0]),
        ("locked", [(0, 0), (0, 0)], [0, 0]),
    ],
)
def test_textbook_collisions(outcomes, name, velocities, spins):
    assert_allclose(outcomes[name].velocity[: len(spins)], velocities, atol=1e-5)
    assert_allclose(outcomes[name].spin[: len(spins)], spins, atol=1e-5)


def test_the_shift_takes_back_half_of_an_overlap(outcomes):
    assert_allclose(outcomes["unequal"].shift[:2], [(-0.0375, 0), (0.0125, 0)], atol=1e-6)
    assert_allclose(outcomes["flat"].shift[:2], [(0, 0.005), (0, 0)], atol=1e-6)
    assert np.linalg.norm(outcomes["coincident"].shift[0]) == pytest.approx(0.25)
    assert list(outcomes["squeezed"].contacts) == [1, 2, 1, 0, 0]
