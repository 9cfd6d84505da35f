"""The tasks in models/gymnasium against Gymnasium itself, and the learning of the examples."""

import numpy as np
import pytest
from conftest import ROOT
from mujoco_support import TASKS, TOLERANCES, converge, errors, gymnasium_file
from page_support import make_page
from random_robots import random_robot
from scipy import stats

EVALUATE = ["evolve.optimizer=none", "world.population=1", "device.precision=double"]


def environment(task):
    pytest.importorskip("mujoco", reason="Gymnasium's robots need the mujoco package")
    return pytest.importorskip("gymnasium").make(TASKS[task][0], disable_env_checker=True)


def run_task(simrun, task, *settings):
    robot = f"model.robot={gymnasium_file(task)}"
    return simrun.run(f"configs/gymnasium/{task}.ini", robot, *settings)


def recorded(run):
    names = ["robot_qpos", "robot_qvel", "seen", "ctrl", "reward", "has_fallen"]
    return {name: run[f"trajectory/agents_{name}"][:, :, 0] for name in names}


@pytest.mark.parametrize("task", TASKS)
def test_steps_have_gymnasiums_observations_rewards_and_endings(simrun, task):
    """Each step starts from simrun's state. The first two fill what MuJoCo keeps of the last."""
    env = environment(task)
    run = run_task(simrun, task, *EVALUATE, "world.trials=6", "world.record=6", "world.steps=100")
    game, ours = env.unwrapped, recorded(run)
    converge(game.model)
    assert f"\nsteps = {env.spec.max_episode_steps}\n" in (
        ROOT / f"configs/gymnasium/{task}.ini"
    ).read_text()  # fmt: skip
    assert np.abs(ours["ctrl"]).max() <= game.action_space.high.max()
    for trial, steps in enumerate(run["trajectory/steps_run"]):
        assert steps > 2
        assert steps == 100 or ours["has_fallen"][trial, steps - 1]
        assert run["evaluation/fitness"][0, trial] == pytest.approx(
            ours["reward"][trial, :steps].sum()
        )
        for step in range(1, steps):
            game.data.qpos = ours["robot_qpos"][trial, step - 1]
            game.data.qvel = ours["robot_qvel"][trial, step - 1]
            seen, reward, has_fallen, _, _ = game.step(ours["ctrl"][trial, step])
            assert errors([ours["seen"][trial, step]], [seen])[0] < TOLERANCES["double"]
            assert has_fallen == ours["has_fallen"][trial, step]
            assert step == 1 or ours["reward"][trial, step] == pytest.approx(reward, abs=1e-6)


@pytest.mark.parametrize("task", TASKS)
def test_trials_start_as_gymnasiums_do(simrun, task):
    """Without frames, a step leaves the robot where it started."""
    env, count = environment(task), 400
    settings = [f"world.trials={count}", f"world.record={count}", "world.steps=1"]
    ours = recorded(run_task(simrun, task, *EVALUATE, *settings, "sizes.FRAME_SKIP=0"))
    theirs = []
    for seed in range(count):
        env.reset(seed=seed)
        theirs.append(env.unwrapped.state_vector())
    starts = np.hstack([ours["robot_qpos"][:, 0], ours["robot_qvel"][:, 0]])
    assert stats.ks_2samp(starts, np.array(theirs)).pvalue.min() > 1e-5


@pytest.mark.parametrize(("task", "goal"), [("inverted_pendulum", 950), ("half_cheetah", 2000)])
def test_a_champion_scores_the_same_in_gymnasium(simrun, task, goal):
    env = environment(task)
    run = run_task(simrun, task, "evolve.population=256", "evolve.elites=64")
    weights, mean, scale = (run[f"best/{name}"] for name in ("weights", "mean", "scale"))
    totals = []
    for seed in range(20):
        seen, total, has_ended = env.reset(seed=seed)[0], 0, False
        while not has_ended:
            ctrl = weights @ ((seen - mean) * scale)
            seen, reward, *endings, _ = env.step(
                ctrl.clip(env.action_space.low, env.action_space.high)
            )
            total, has_ended = total + reward, any(endings)
        totals.append(total)
    assert run["best/test_fitness"] > goal
    assert np.mean(totals) == pytest.approx(run["best/test_fitness"], rel=0.1)


@pytest.mark.parametrize("name", ["hopper", "quadruped"])
def test_the_examples_learn_to_run(simrun, name):
    """Standing still scores 500."""
    assert simrun.run(f"configs/{name}.ini")["best/test_fitness"] > 750


def test_training_pays_for_staying_up_only_from_its_step_on(simrun):
    def scores(*settings):
        small = "evolve.population=4", "evolve.generations=1", "world.steps=10"
        return simrun.run("configs/hopper.ini", *small, *settings)["evolution/fitness"]

    paid = scores("data.alive_in_training=0.5", "data.alive_from_step=4")
    np.testing.assert_allclose(paid - scores(), 3, atol=1e-4)


def test_shared_joints_learn_the_same_however_long_a_launch_is(simrun):
    """In so few steps, the straight code differs only by rounding."""

    def evolve(*settings):
        small = "evolve.population=8", "evolve.elites=2", "evolve.generations=2", "world.steps=12"
        return simrun.run("configs/hopper.ini", *small, "device.precision=double", *settings)

    whole, cut = (evolve("world.layout=joints", f"run.launch_length={n}") for n in (12, 5))
    assert whole.datasets() == cut.datasets()
    straight = evolve("world.layout=worlds")
    for name in ("evolution/fitness", "best/mean", "best/scale"):
        np.testing.assert_allclose(whole[name], straight[name], rtol=1e-6, atol=1e-9)


def test_the_report_draws_the_robot_where_mujoco_has_it(simrun, browser):
    mujoco = pytest.importorskip("mujoco", reason="the reference for robots is the mujoco package")
    source = """
        #include <simrun/world.h>
        #include <simrun/robot.h>
        typedef struct { Robot body; } Agent;
        typedef struct { Agent agents[AGENTS]; } World;
        #define INPUTS shared const Genome *g, global const Data *d, Context *c
        void reset(shared World *w, INPUTS) {
            robot_reset(&w->agents[0].body);
            for (int i = 0; i < NQ; i++)
                w->agents[0].body.qpos[i] += 0.2 * rng_normal(c->rng);
        }
        void act(Agent *me, shared const World *w, INPUTS) { me->body.qpos[0] += 1; }
        real fitness(shared const World *w, INPUTS) { return 0; }
    """
    text = random_robot(7)
    assert all(f'type="{kind}"' in text for kind in ("free", "ball", "slide", "hinge", "box"))
    path = simrun.write("tree.xml", text)
    run = simrun.model(source, ini=f"robot = {path}\n[world]\nsteps = 40\nrecord = 1\n")
    page = make_page(simrun, run.path)
    browser.open(page.path)

    model = mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(model)
    data.qpos = run["trajectory/agents_body_qpos"][0, 0, 0]
    mujoco.mj_kinematics(model, data)
    drawn = browser("""{
        const {replay} = JSON.parse(document.getElementById("data").textContent).runs[0];
        placeGeoms(replay.robot, replay.trials[0].poses)
            .map(geom => [...geom.at, ...turned(geom.turn, [0, 0, 1])]) }""")
    np.testing.assert_allclose(np.array(drawn)[:, :3], data.geom_xpos, atol=1e-3)
    along = np.sum(np.array(drawn)[:, 3:] * data.geom_xmat[:, 2::3], axis=1)
    np.testing.assert_allclose(np.abs(along), 1, atol=1e-3)


def test_the_reports_camera_follows_the_robot(simrun, browser):
    settings = ["evolve.optimizer=none", "world.population=1", "world.steps=60"]
    source = (ROOT / "models/robots/hopper.cl").read_text()
    source = source.replace('"episode.h"', f'"{ROOT}/models/robots/episode.h"')
    source = source.replace("robot_step(&me->robot, me->ctrl);", "me->robot.qpos[0] += 0.02;")
    run = simrun.run("configs/hopper.ini", f"model.file={simrun.write('a.cl', source)}", *settings)
    browser.open(make_page(simrun, run.path).path)
    torso = []
    for frame in (15, 45):
        browser.set("#replay input", f"value = {frame}")
        torso += browser.pixels("#robot", "2978d6")
    assert np.ptp(run["trajectory/agents_robot_qpos"][0, [15, 45], 0, 0]) > 2
    assert torso[0] > 300
    assert torso[1] == pytest.approx(torso[0], rel=0.05)
