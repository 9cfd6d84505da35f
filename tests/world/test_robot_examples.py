"""Box pushing and lidar navigation learn, and placement says when it has no room."""

import numpy as np
import pytest

PLACED = """
    #include <simrun/world.h>

    #define AGENTS 20
    typedef struct { real radius; } Data;
    typedef struct { real x, y; } Agent;
    typedef struct { Agent agents[AGENTS]; real radius; } World;

    Shape shape_of(shared const World *w, int i) {
        return disc_shape(w->agents[i].x, w->agents[i].y, w->radius);
    }

    void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
        w->radius = d->radius;
        for (int i = 0; i < AGENTS; i++) {
            real2 at = place_apart(c, shape_of(w, i), box_shape(0, 0, 0, 1.5, 1.5), i, shape_of, w);
            w->agents[i] = (Agent){at.x, at.y};
        }
    }

    void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
             Context *c) {}

    real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
        return 0;
    }
"""


@pytest.mark.parametrize(("radius", "cause"), [(0.2, "no room"), (0.8, "larger than its region")])
def test_placement_fails_clearly(simrun, radius, cause):
    assert cause in simrun.model(PLACED, f"data.radius={radius}", status=1).stderr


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
    assert 0.097 < abs(outside).min() < 0.1  # robots touch the box, and stay out of it


def test_the_robot_learns_to_steer_by_lidar(simrun):
    settings = "evolve.generations=30", "world.trials=8"
    _, at_first, at_last = evolve(simrun, "navigation", *settings)
    _, _, blind = evolve(simrun, "navigation", *settings, "data.noise=1e6")
    assert at_first < 0.1
    assert at_last > max(0.6, blind + 0.2)
