"""A falling weight, whose steps are known exactly, in every kind of model and address space."""

import numpy as np
import pytest
from manual import blocks

WEIGHT = """
    <mujoco><option timestep="0.01" gravity="0 0 -10"/>
      <worldbody><body name="the weight"><joint name="rope" type="slide"/>
        <geom size=".1" mass="2"/></body></worldbody>
      <actuator><motor name="winch" joint="rope"/></actuator>
    </mujoco>
"""

# Ten steps of Euler's method take it this far for each m/s².
FALL = 0.01**2 * 10 * 11 / 2

HEIGHT = """
    #include <simrun/robot.h>
    real height_after(real pull) {
        Robot robot;
        real ctrl[NU];
        ctrl[CTRL_winch] = pull;
        robot_reset(&robot);
        robot.qpos[QPOS_rope] = 1e4;
        for (int i = 0; i < 10; i++)
            robot_step(&robot, ctrl);
        return robot.qpos[QPOS_rope] - 1e4;
    }
"""


def run(simrun, source, *settings, ini="", **options):
    ini = f"robot = {simrun.write('weight.xml', WEIGHT)}\n{ini}"
    return simrun.model(source, *settings, ini=ini, **options)


POSTERIOR = f"""
    #include <simrun/posterior.h>
    {HEIGHT}
    typedef struct {{ real pull; }} Params;
    real log_prior(shared const Params *p, global const Data *d) {{
        return normal_lpdf(height_after(p->pull), 0.011, 0.00275);
    }}
"""


def test_a_posterior_finds_the_pull(simrun):
    """The height is FALL (pull / 2 - 10), so the pull is 24 with a standard deviation of 1. The
    weight starts so high that single would lose its moves."""
    done = run(simrun, POSTERIOR, "mcmc.sampler=ensemble")
    draws = done["posterior/pull"]
    assert done.attrs["precision"] == "double"
    assert draws.mean() == pytest.approx(24, abs=0.05)
    assert draws.std() == pytest.approx(1, abs=0.05)


def test_a_sampler_that_needs_gradients_is_told_that_there_are_none(simrun):
    stderr = run(simrun, POSTERIOR, "mcmc.sampler=nuts", status=2).stderr
    assert "robot_reset has no known derivative" in stderr


def test_a_chain_steps_the_robot_in_its_state(simrun):
    source = """
        #include <simrun/chain.h>
        #include <simrun/robot.h>
        typedef struct { Robot robot; } State;
        typedef struct { real speed; } Draw;
        constant real ctrl[NU] = {4};
        void start(shared State *s, global const Data *d, Context *c) { robot_reset(&s->robot); }
        void sweep(shared State *s, global const Data *d, Context *c) {
            robot_step(&s->robot, ctrl);
        }
        void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
            out->speed = s->robot.qvel[QVEL_rope] / ROBOT_TIMESTEP;
        }
    """
    speeds = run(simrun, source, ini="[mcmc]\nchains = 2\nwarmup = 0\ndraws = 10\n")
    np.testing.assert_allclose(speeds["posterior/speed"], [-8 * np.arange(1, 11)] * 2, rtol=1e-5)


@pytest.mark.parametrize("space", ["private", "local", "global"])
def test_a_world_steps_robots_in_any_address_space(simrun, space):
    source = """
        #include <simrun/world.h>
        #include <simrun/robot.h>
        #define AGENTS 3
        typedef struct { Robot robot; } Agent;
        typedef struct {
            Agent agents[AGENTS];
            Robot spare;
            RobotChanges changes;
            RobotReadings readings;
            real ctrl[NU];
        } World;
        #define INPUTS shared const Genome *g, global const Data *d, Context *c
        void reset(shared World *w, INPUTS) {
            for (int i = 0; i < AGENTS; i++)
                robot_reset(&w->agents[i].robot);
            robot_reset(&w->spare);
            w->changes.extra_mass[BODY_the_weight] = 1;
            w->ctrl[0] = 8;
        }
        void act(Agent *me, shared const World *w, INPUTS) {
            real pull = 2 * c->agent;
            robot_step(&me->robot, &pull);
        }
        void advance(shared World *w, INPUTS) {
            robot_step_with(&w->spare, w->ctrl, &w->changes);
            robot_read(&w->spare, &w->readings);
        }
        real fitness(shared const World *w, INPUTS) { return w->readings.xpos[1][2]; }
    """
    layout = "worlds" if space == "private" else "agents"
    ini = f"[world]\nsteps = 10\ntrials = 2\nrecord = 1\nlayout = {layout}\n"
    result = run(simrun, source, f"device.shared={space}", ini=ini)
    heights = result["trajectory/agents_robot_qpos"][0, -1, :, 0]
    np.testing.assert_allclose(heights, FALL * np.array([-10, -9, -8]), rtol=1e-5)
    np.testing.assert_allclose(result["evaluation/fitness"], FALL * -8, rtol=1e-5)


def test_controls_that_run_off_their_array_stop_the_run(simrun):
    source = """
        #include <simrun/trial.h>
        #include <simrun/robot.h>
        typedef struct { real height; } Outcome;
        void trial(Outcome *out, global const Data *d, Context *c) {
            Robot robot;
            real plan[3] = {0};
            robot_reset(&robot);
            robot_step(&robot, plan + (int)(3.5 * rng_uniform(c->rng)));
            out->height = robot.qpos[0];
        }
    """
    stderr = run(simrun, source, "trial.trials=100", status=1).stderr
    assert "model.cl:8" in stderr
    assert "robot_step" in stderr.splitlines()[-3]


def test_the_manuals_arm_holds_itself_level(simrun):
    for _, text, name in blocks("docs/reference/robots.md"):
        if name:
            simrun.write(name, text)
    assert simrun.run(simrun.folder / "arm.ini")["best/torque"] == pytest.approx(-2.4525, abs=1e-3)


LIFT = """
    #include <simrun/world.h>
    #include <simrun/robot.h>
    typedef struct { real height, clock; } Data;
    typedef struct { Robot robot; real clock; } Agent;
    typedef struct { Agent agents[AGENTS]; } World;
    #define INPUTS shared const Genome *g, global const Data *d, Context *c
    void reset(shared World *w, INPUTS) {
        robot_reset(&w->agents[0].robot);
        w->agents[0].robot.qpos[0] += d->height;
        w->agents[0].clock = d->clock;
    }
    void act(Agent *me, shared const World *w, INPUTS) {
        real ctrl[NU] = {22};
        RobotReadings now;
        robot_advance(&me->robot, ctrl, 1, &now);
        me->clock += ROBOT_TIMESTEP;
    }
    real fitness(shared const World *w, INPUTS) {
        return (w->agents[0].robot.qpos[0] - d->height) / (w->agents[0].clock - d->clock);
    }
"""


@pytest.mark.parametrize(
    ("height", "clock", "precision"), [(0, 0, "single"), (1e4, 0, "double"), (0, 1e5, "double")]
)
def test_a_pilot_finds_what_single_would_lose_around_a_robot(simrun, height, clock, precision):
    settings = f"data.height={height}", f"data.clock={clock}"
    done = run(simrun, LIFT, *settings, ini="[world]\nsteps = 10\ntrials = 1\n")
    assert done.attrs["precision"] == precision
    assert "pilot run" in done.attrs["precision_reason"]
    assert done["best/fitness"] == pytest.approx(FALL / 0.1, rel=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "need"),
    [
        ("w->agents[0].clock = d->clock;", "settle(&w->agents[0].robot);", "only in act"),
        ("me->clock += ROBOT_TIMESTEP;", 'printf("step");', "without printf"),
        (
            "typedef struct { real height",
            "#define AGENTS 2\ntypedef struct { real height",
            "one agent",
        ),
    ],
)
def test_joints_are_shared_only_where_every_lane_takes_the_steps(simrun, old, new, need):
    settle = "void settle(shared Robot *robot) { real ctrl = 0; robot_step(robot, &ctrl); }\n"
    source = LIFT.replace(old, new)
    source = source.replace("void reset", settle + "void reset")
    settings = "data.height=0", "data.clock=0", "world.layout=joints"
    assert need in run(simrun, source, *settings, status=2).stderr


def test_a_robot_that_its_file_puts_far_away_gets_double(simrun):
    far = simrun.write("far.xml", WEIGHT.replace('"the weight"', '"the weight" pos="5e5 0 0"'))
    settings = f"model.robot={far}", "data.height=0", "data.clock=0", "world.steps=10"
    assert "too far from the origin" in run(simrun, LIFT, *settings).attrs["precision_reason"]
