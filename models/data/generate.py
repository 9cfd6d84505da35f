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


def survival(rng: Generator) -> Truth:
    rows, shape, log_scale, effect = 200, 1.5, 1.4, 0.5
    treated = rng.integers(2, size=rows)
    death = (np.exp(log_scale + effect * treated) * rng.weibull(shape, rows)).round(2)
    entry = rng.uniform(0.1, 2, rows).round(2)
    leaving = (entry + rng.uniform(1, 7, rows)).round(2)
    seen = death > entry
    write_csv(
        "survival.csv",
        entry=entry[seen],
        exit=np.minimum(death, leaving)[seen],
        died=(death <= leaving)[seen].astype(int),
        treated=treated[seen],
    )
    return {"shape": shape, "log_scale": log_scale, "effect": effect}


def ordinal(rng: Generator) -> Truth:
    clinics, grades = ["east", "north", "south", "west"], ["none", "slight", "good", "complete"]
    rows, slope, effect, cut = 160, 1.2, np.array([0.6, -0.2, 0.3, -0.7]), [-0.3, 1.0, 2.6]
    clinic, dose = rng.integers(len(clinics), size=rows), rng.integers(5, size=rows) / 2
    grade = np.searchsorted(cut, rng.logistic(slope * dose + effect[clinic]))
    relief = np.where(rng.random(rows) < 0.05, "", np.array(grades)[grade])
    write_csv("ordinal.csv", clinic=np.array(clinics)[clinic], dose=dose, relief=relief)
    return {"slope": slope, "effect": effect, "cut": cut}


def pharmacokinetics(rng: Generator) -> Truth:
    absorption, capacity, saturation, volume, sigma = 1.1, 25.0, 4.0, 35.0, 0.1
    hours = np.array([0, 0.5, 1, 2, 4, 8, 12, 14, 24, 26, 32, 40, 48])
    doses = 300 * np.isin(hours, [0, 12, 24])

    def rates(_time: float, amount: Any) -> list[float]:
        cleared = capacity * amount[1] / (saturation * volume + amount[1])
        return [-absorption * amount[0], absorption * amount[0] - cleared]

    amount, cells = np.zeros(2), [""]
    for start, end, dose in zip(hours, hours[1:], doses, strict=False):
        amount[0] += dose
        amount = solve_ivp(rates, (start, end), amount, rtol=1e-10, atol=1e-12).y[:, -1]
        cells.append(f"{rng.lognormal(np.log(amount[1] / volume), sigma):.2f}")
    write_csv("pharmacokinetics.csv", hour=hours, dose=doses, concentration=cells)
    return {
        "absorption": absorption,
        "clearance": round(capacity / (saturation + 5), 3),
        "saturation": saturation,
        "volume": volume,
        "sigma": sigma,
    }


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
    survival,
    ordinal,
    pharmacokinetics,
]


def main() -> None:
    truth = {
        example.__name__: example(np.random.default_rng([SEED, place]))
        for place, example in enumerate(EXAMPLES)
    }
    write_json("truth.json", truth)


if __name__ == "__main__":
    main()
