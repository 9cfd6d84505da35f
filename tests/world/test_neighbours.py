"""bodies_near finds just the bodies that a loop over all of them finds."""

import numpy as np
import pytest

MODEL = """
    #include <simrun/world.h>
    #define FIXTURES 4

    typedef struct { real side, largest, range, origin; } Data;
    typedef struct { real x, y, heading, size; int found, expected, wrong; } Agent;
    typedef struct { Agent agents[AGENTS]; } World;

    Body rigid_body(shared const World *w, global const Data *d, int i) {
        if (i >= AGENTS)
            return (Body){arena_wall(d->side, d->side, i - AGENTS)};
        Agent a = w->agents[i];
        return (Body){i % 2 ? disc_shape(a.x, a.y, a.size)
                            : box_shape(a.x, a.y, a.heading, 2 * a.size, a.size)};
    }

    void scatter(Agent *a, global const Data *d, Context *c) {
        a->x = d->origin + d->side * rng_uniform(c->rng, -0.5, 0.5);
        a->y = d->side * rng_uniform(c->rng, -0.5, 0.5);
        a->heading = rng_uniform(c->rng, 0, 7);
        a->size = 0.0625 * pow(d->largest, rng_uniform(c->rng));
    }

    void search(Agent *me, shared const World *w, global const Data *d, Context *c) {
        real2 at = (real2)(me->x, me->y);
        uint sum = 0;
        for (Nearby near = bodies_near(c, at, d->range); next_body(c, &near); me->found++)
            sum += near.body * near.body;
        for (int i = 0; i < AGENTS + FIXTURES; i++)
            if (shapes_overlap(disc_shape(at.x, at.y, d->range), rigid_body(w, d, i).shape))
                me->expected++, sum -= i * i;
        me->wrong += sum != 0;
    }

    void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
        for (int i = 0; i < AGENTS; i++) {
            Agent a = {0};
            scatter(&a, d, c);
            w->agents[i] = a;
        }
    }

    void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
             Context *c) {
        search(me, w, d, c);
        scatter(me, d, c);
    }

    void interact(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
                  Context *c) {
        search(me, w, d, c);
    }

    real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
        return 0;
    }
"""
INI = """
    [sizes]
    AGENTS = 600
    [world]
    steps = 3
    trials = 1
    record = 1
    [device]
    precision = single
"""
USUAL = {"side": 12, "largest": 1, "range": 0.4, "origin": 0}


@pytest.mark.parametrize("layout", ["worlds", "agents"])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"range": 0},
        {"range": 30},
        {"largest": 40, "side": 40},
        {"origin": -3000},
        {"side": 1e6},
    ],
    ids=str,
)
def test_the_grid_finds_every_body_in_range_once(simrun, layout, changes):
    run = simrun.model(MODEL, f"world.layout={layout}", ini=INI, data=USUAL | changes)
    found, expected = (run[f"trajectory/agents_{name}"][0, -1] for name in ("found", "expected"))
    assert found.min() >= 6  # each finds itself
    np.testing.assert_array_equal(found, expected)
    assert not run["trajectory/agents_wrong"].any()


def test_only_act_and_interact_can_search(simrun):
    source = MODEL.replace("return 0;", "Agent a = {0}; search(&a, w, d, c); return a.found;")
    assert "only act and interact" in simrun.model(source, ini=INI, data=USUAL, status=1).stderr


def test_a_search_needs_the_bodies(simrun):
    source = MODEL.replace("rigid_body", "body_of")
    message = simrun.model(source, ini=INI, data=USUAL, status=2).stderr
    assert "bodies_near finds the bodies of this hook: Body rigid_body(" in message
