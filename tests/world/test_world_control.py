"""Cart-pole, pendulum and acrobot against the real Gymnasium, and their shipped configurations."""

import numpy as np
import pytest
from conftest import ROOT
from world_support import SIGNATURES

STATES = 400

# Gymnasium's name, the Agent's state, how far injected states reach, and the score to beat.
TASKS = {
    "cartpole": ("CartPole-v1", ["x", "speed", "angle", "spin"], [2.6, 3, 0.25, 3], 475),
    "pendulum": ("Pendulum-v1", ["angle", "spin"], [10, 8], -200),
    "acrobot": ("Acrobot-v1", ["state"], [np.pi, np.pi, 4 * np.pi, 9 * np.pi], -100),
}


def with_injected_states(task):
    """The shipped model, whose reset now copies row `trial` of the data."""
    width = len(TASKS[task][2])
    return f"""
        #include <simrun/world.h>
        typedef struct {{ real start[{STATES}][{width}]; }} Data;
        #define reset usual_start
        #include "{ROOT}/models/{task}.cl"
        #undef reset
        {SIGNATURES["reset"]} {{
            for (int k = 0; k < {width}; k++)
                ((shared real *)w->agents)[k] = d->start[c->trial][k];
        }}
    """


def observation(task, environment):
    if task == "cartpole":
        return environment.state
    return environment._get_obs() if task == "pendulum" else environment._get_ob()


def policy(task, run):
    genes = ("hidden_weights", "hidden_bias", "output_weights", "output_bias")
    inner, inner_bias, outer, outer_bias = (run[f"best/{name}"] for name in genes)

    def decide(seen):
        scaled = seen / np.array([1, 1, 4]) if task == "pendulum" else seen
        output = outer @ np.tanh(inner @ scaled + inner_bias) + outer_bias
        if task == "pendulum":
            return np.array([2 * np.tanh(output)])
        return int(output > 0) if task == "cartpole" else int(output.argmax())

    return decide


@pytest.mark.parametrize("task", TASKS)
def test_single_steps_match_gymnasium(simrun, task):
    gymnasium = pytest.importorskip("gymnasium")
    name, fields, reach, _ = TASKS[task]
    starts = np.random.default_rng(1).uniform(-1, 1, (STATES, len(reach))) * reach
    settings = [f"world.trials={STATES}", f"world.record={STATES}", "world.population=1"]
    settings += ["device.precision=double"]
    source, data = with_injected_states(task), {"start": starts}
    run = simrun.model(source, *settings, "world.steps=1", data=data)
    steps_run = simrun.model(source, *settings, "world.steps=2", data=data)["trajectory/steps_run"]
    states = np.column_stack([run[f"trajectory/agents_{x}"].reshape(STATES, -1) for x in fields])
    actions = run[f"trajectory/agents_{'torque' if task == 'pendulum' else 'action'}"][:, 0]
    assert len(np.unique(actions)) > 1

    environment, decide = gymnasium.make(name).unwrapped, policy(task, run)
    rewards = run["evaluation/fitness"][0]
    for trial, (start, action) in enumerate(zip(starts, actions, strict=True)):
        environment.reset()
        environment.state = start
        # Gymnasium rounds what it observes to single precision.
        assert decide(observation(task, environment)) == pytest.approx(action, abs=1e-4)
        _, reward, ended, _, _ = environment.step(action if task == "pendulum" else int(action[0]))
        assert states[trial] == pytest.approx(environment.state, abs=1e-9)
        assert rewards[trial] == pytest.approx(reward, abs=1e-9)
        assert ended == (steps_run[trial] == 1)


@pytest.mark.parametrize("task", TASKS)
def test_evolution_solves_the_task_here_and_in_gymnasium(simrun, task):
    name, _, _, goal = TASKS[task]
    run = simrun.run(f"configs/{task}.ini")
    assert run["best/test_fitness"] >= goal

    environment, decide = pytest.importorskip("gymnasium").make(name), policy(task, run)
    returns = np.zeros(40)
    for episode in range(len(returns)):
        seen, ended, cut = environment.reset(seed=episode)[0], False, False
        while not (ended or cut):
            seen, reward, ended, cut, _ = environment.step(decide(seen))
            returns[episode] += reward
    spread = run["best/test_standard_error"] * np.sqrt(run.attrs["test_trials"])
    error = max(spread, returns.std()) / np.sqrt(len(returns))
    assert abs(returns.mean() - run["best/test_fitness"]) <= 5 * error
