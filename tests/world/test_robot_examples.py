"""Box pushing and lidar navigation learn, and a gas of discs keeps its energy."""

import numpy as np
import pytest

GAS = """
    #include <simrun/world.h>

    typedef struct { real radius DEFAULT(0.1); } Data;
    typedef struct { real x, y, vx, vy, mass; int contacts; } Agent;
    typedef struct { Agent agents[AGENTS]; real radius; } World;

    Shape shape_of(shared const World *w, int i) {
        return disc_shape(w->agents[i].x, w->agents[i].y, w->radius);
    }

    Body body_of(shared const World *w, int i) {
        if (i >= AGENTS)
            return (Body){arena_wall(1.5, 1.5, i - AGENTS)};
        Agent a = w->agents[i];
        return (Body){shape_of(w, i), (real2)(a.vx, a.vy), .mass = a.mass, .restitution = 1};
    }

    void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
        w->radius = d->radius;
        for (int i = 0; i < AGENTS; i++) {
            real2 at = place_apart(c, shape_of(w, i), box_shape(0, 0, 0, 1.5, 1.5), i, shape_of, w);
            w->agents[i] = (Agent){at.x, at.y, rng_normal(c->rng), rng_normal(c->rng), 1 + i % 3};
        }
    }

    void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
             Context *c) {
        me->x += 0.005 * me->vx;
        me->y += 0.005 * me->vy;
    }

    void interact(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
                  Context *c) {
        Response r = resolve_contacts(c->agent, AGENTS + 4, body_of, w);
        me->vx += r.velocity.x, me->vy += r.velocity.y;
        me->x += r.shift.x, me->y += r.shift.y;
        me->contacts = r.contacts;
    }

    real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
        return 0;
    }
"""
GAS_SETTINGS = "sizes.AGENTS=20", "world.steps=4000", "world.trials=1", "world.record=1"


def test_a_gas_keeps_its_energy_and_stays_in_its_box(simrun):
    run = simrun.model(GAS, *GAS_SETTINGS)
    x, y, vx, vy, mass, contacts = (
        run[f"trajectory/agents_{name}"][0] for name in ("x", "y", "vx", "vy", "mass", "contacts")
    )
    assert np.sum(contacts > 1) > 30
    energy = np.sum(mass * (vx**2 + vy**2), axis=1, dtype=float)
    assert energy == pytest.approx(energy[0], rel=1e-4)
    assert max(abs(x).max(), abs(y).max()) < 0.7


@pytest.mark.parametrize(("radius", "cause"), [(0.2, "no room"), (0.8, "larger than its region")])
def test_placement_fails_clearly(simrun, radius, cause):
    assert cause in simrun.model(GAS, *GAS_SETTINGS, f"data.radius={radius}", status=1).stderr


def evolve(simrun, name, *settings):
    """The run, the mean fitness of random genomes, and the champion's on unseen trials."""
    run = simrun.run(f"configs/{name}.ini", *settings)
    return run, run["evolution/fitness"][0].mean(), run["best/test_fitness"]


def test_robots_learn_to_push_the_box(simrun):
    run, at_first, at_last = evolve(
        simrun, "box_pushing", "world.trials=4", "evolve.generations=20"
    )
    assert at_first < 0.1
    assert at_last > 0.5
    x, y, heading = (run[f"trajectory/agents_{name}"] for name in ("x", "y", "heading"))
    position = x + 1j * y
    seen = (position[..., 1:] - position[..., :1]) * np.exp(-1j * heading[..., :1])
    outside = np.maximum(abs(seen.real) - 0.3, 0) + 1j * np.maximum(abs(seen.imag) - 0.225, 0)
    assert 0.02 < abs(outside).min() < 0.1  # robots touch the box, and their centres stay out


def test_the_robot_learns_to_steer_by_lidar(simrun):
    settings = "evolve.generations=30", "world.trials=8"
    _, at_first, at_last = evolve(simrun, "navigation", *settings)
    _, _, blind = evolve(simrun, "navigation", *settings, "data.noise=1e6")
    assert at_first < 0.1
    assert at_last > max(0.6, blind + 0.2)
