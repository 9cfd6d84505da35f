#!/usr/bin/env python3
"""Write the examples' generated data, and in truth.json the parameters that made them."""

import csv
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.integrate import solve_ivp
from scipy.special import expit

FOLDER = Path(__file__).resolve().parent
SEED = 1

Truth = dict[str, Any]


def write_csv(name: str, **columns: ArrayLike) -> None:
    with open(FOLDER / name, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*(np.asarray(c).tolist() for c in columns.values()), strict=True))


def write_json(name: str, fields: dict[str, Any]) -> None:
    def line(key: str) -> str:
        value = json.dumps(fields[key], separators=(",", ":"), default=np.ndarray.tolist)
        return f'"{key}": {value}'

    (FOLDER / name).write_text("{\n" + ",\n".join(map(line, fields)) + "\n}\n")


def logistic(rng: Generator) -> Truth:
    rows, columns = 1000, 25
    design = rng.normal(size=(rows, columns)).round(2)
    design[:, 0] = 1
    beta = rng.normal(0, 0.5, columns).round(2)
    y = rng.binomial(1, expit(design @ beta))
    write_json("logistic.json", {"N": rows, "D": columns, "X": design, "y": y})
    return {"beta": beta}


def mixed_model(rng: Generator) -> Truth:
    farms = ["Ash Hill", "Brook End", "Coldwell", "Dale Head", "Elm Row", "Fox Covert"]
    farms += ["Green Lea", "High Moor", "Ivy Bank", "Long Acre", "Mill Race", "North Fen"]
    rows, intercept, slope, tau, sigma = 120, 6.0, 0.8, 0.7, 0.9
    effect = rng.normal(0, tau, len(farms)).round(2)
    farm = rng.integers(len(farms), size=rows)
    fertiliser = rng.uniform(0, 2, rows).round(2)
    harvest = rng.normal(intercept + effect[farm] + slope * fertiliser, sigma).round(2)
    cells = np.where(rng.random(rows) < 0.1, "", harvest.astype(str))
    write_csv("harvests.csv", farm=np.array(farms)[farm], fertiliser=fertiliser, harvest=cells)
    return {"intercept": intercept, "slope": slope, "tau": tau, "sigma": sigma, "effect": effect}


def mixture(rng: Generator) -> Truth:
    weight, mu, sigma = np.array([0.3, 0.7]), np.array([-2.0, 1.5]), np.array([0.6, 1.0])
    component = rng.choice(len(weight), size=200, p=weight)
    write_csv("mixture.csv", y=rng.normal(mu[component], sigma[component]).round(3))
    return {"weight": weight, "mu": mu, "sigma": sigma}


def hidden_markov(rng: Generator) -> Truth:
    transition, mu, sigma = np.array([[0.9, 0.1], [0.2, 0.8]]), np.array([-1.0, 2.0]), 0.8
    states = [int(rng.integers(len(mu)))]
    while len(states) < 150:
        states.append(rng.choice(len(mu), p=transition[states[-1]]))
    write_csv("hidden_markov.csv", y=rng.normal(mu[states], sigma).round(3))
    return {"transition": transition, "mu": mu, "sigma": sigma}


def gaussian_process(rng: Generator) -> Truth:
    rows, length, amplitude, noise = 20, 1.5, 1.0, 0.2
    x = np.sort(rng.uniform(0, 10, rows)).round(2)
    covariance = amplitude**2 * np.exp(-0.5 * (np.subtract.outer(x, x) / length) ** 2)
    y = np.linalg.cholesky(covariance + noise**2 * np.eye(rows)) @ rng.normal(size=rows)
    write_csv("gaussian_process.csv", x=x, y=y.round(3))
    return {"length_scale": length, "amplitude": amplitude, "noise": noise}


def epidemic(rng: Generator) -> Truth:
    population, infection_rate, recovery_rate, first_share = 1000, 1.2, 0.4, 0.005
    days = np.arange(1, 16)

    def rates(_time: float, state: Any) -> list[float]:
        infections = infection_rate * state[0] * state[1]
        return [-infections, infections - recovery_rate * state[1]]

    start = [1 - first_share, first_share]
    solution = solve_ivp(rates, (0, days[-1]), start, t_eval=days, rtol=1e-10, atol=1e-12)
    write_csv("epidemic.csv", day=days, ill=rng.poisson(population * solution.y[1]))
    return {
        "infection_rate": infection_rate,
        "recovery_rate": recovery_rate,
        "first_share": first_share,
    }


def crp_gaussian(rng: Generator) -> Truth:
    centres = np.array([[-3.0, 0.0], [2.0, 3.0], [2.0, -3.0]])
    label = rng.integers(len(centres), size=45)
    x, y = rng.normal(centres[label], 0.7).round(2).T
    write_csv("points.csv", x=x, y=y)
    return {"label": label}


def crp_categorical(rng: Generator) -> Truth:
    answers, questions = np.array(["agree", "disagree", "unsure"]), 8
    usual = np.array([[0] * questions, [1] * questions, [0, 2] * (questions // 2)])
    usual[2, ::4] = 1
    label = rng.integers(len(usual), size=36)
    stray = rng.random((len(label), questions)) < 0.15
    given = np.where(stray, rng.integers(len(answers), size=stray.shape), usual[label])
    write_csv("survey.csv", **{f"q{j + 1}": answers[given[:, j]] for j in range(questions)})
    return {"label": label}


def hmm_gibbs(rng: Generator) -> Truth:
    transition = np.array([[0.85, 0.1, 0.05], [0.2, 0.75, 0.05], [0.5, 0.5, 0]])
    mean, sd, boundary = np.array([-1.0, 1.5]), np.array([0.5, 0.8]), 2
    sequences, states = [], []
    for name in "abcdefgh":
        state = boundary
        while (state := int(rng.choice(len(transition), p=transition[state]))) != boundary:
            sequences.append(name)
            states.append(state)
    write_csv("sequences.csv", sequence=sequences, y=rng.normal(mean[states], sd[states]).round(2))
    return {"transition": transition, "mean": mean[:, None], "sd": sd[:, None]}


def salesman(rng: Generator) -> Truth:
    x, y = rng.integers(100, size=(2, 50))
    write_csv("cities.csv", x=x, y=y)
    return {}


# Each draws from the stream of its place in this list: add to the end.
EXAMPLES: list[Callable[[Generator], Truth]] = [
    logistic,
    mixed_model,
    mixture,
    hidden_markov,
    gaussian_process,
    epidemic,
    crp_gaussian,
    crp_categorical,
    hmm_gibbs,
    salesman,
]


def main() -> None:
    truth = {
        example.__name__: example(np.random.default_rng([SEED, place]))
        for place, example in enumerate(EXAMPLES)
    }
    write_json("truth.json", truth)


if __name__ == "__main__":
    main()
