"""evosax's optimizers by themselves: ask and tell in one compiled function, on a sphere."""

import sys
import time
from importlib.metadata import version
from typing import Any

import jax
import jax.numpy as jnp
import optax
from evosax.algorithms import Open_ES, SimpleGA

from peers.result import begin, save

GENERATIONS = 20


def cost(population: Any) -> Any:
    return jnp.sum((population - 0.5) ** 2, axis=1)


def start(name: str, population: int, genes: int) -> tuple[Any, Any]:
    key, solution, small = jax.random.key(0), jnp.zeros(genes), optax.constant_schedule(0.05)
    if name == "es":
        es = Open_ES(population, solution, optimizer=optax.adam(0.02), std_schedule=small)
        return es, es.init(key, solution, es.default_params)
    ga = SimpleGA(population, solution, std_schedule=small)
    first = jax.random.uniform(key, (population, genes), minval=-1)
    return ga, ga.init(key, first, cost(first), ga.default_params)


def main(folder: str, name: str, population: int, genes: int) -> None:
    begin()
    optimizer, state = start(name, population, genes)

    @jax.jit
    def generation(state: Any, number: int) -> tuple[Any, Any]:
        asking, telling = jax.random.split(jax.random.fold_in(jax.random.key(1), number))
        members, state = optimizer.ask(asking, state, optimizer.default_params)
        costs = cost(members)
        state, _ = optimizer.tell(telling, members, costs, state, optimizer.default_params)
        return state, costs.mean()

    for number in range(2):  # the second call's arguments may have other types
        state, first = jax.block_until_ready(generation(state, number))
    began = time.perf_counter()
    for number in range(GENERATIONS):
        state, last = generation(state, 2 + number)
    jax.block_until_ready(state)
    save(
        folder,
        name,
        {},
        {"evolution/fitness": -jnp.array([[first], [last]])},
        software=f"evosax {version('evosax')}",
        variant=type(optimizer).__name__,
        generations=GENERATIONS,
        seconds_sampling=time.perf_counter() - began,
    )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
