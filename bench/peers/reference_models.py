"""The densities of tests/models/posteriordb in JAX, less their constants.

Each visits every observation, as simrun's does. Recursions are rearranged to suit a GPU, where a
loop would cost a launch for each turn.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from answers import Array

Data = dict[str, Array]
Fields = dict[str, Any]


class Unpacker:
    """Takes constrained parameters from an unconstrained position, in turn."""

    def __init__(self, position: Any) -> None:
        self.position, self.used, self.log_jacobian = position, 0, 0.0

    def real(self, count: int | None = None) -> Any:
        first, self.used = self.used, self.used + (count or 1)
        return self.position[first : self.used] if count else self.position[first]

    def positive(self, count: int | None = None) -> Any:
        logarithm = self.real(count)
        self.log_jacobian += jnp.sum(logarithm)
        return jnp.exp(logarithm)

    def below(self, upper: Any = 1.0) -> Any:
        """And above 0."""
        logit = self.real()
        self.log_jacobian += jnp.log(upper) + 2 * jax.nn.log_sigmoid(logit) - logit
        return upper * jax.nn.sigmoid(logit)

    def rising_pair(self, first: Any) -> Any:
        return jnp.stack([first, first + self.positive()])

    def simplex_pair(self) -> Any:
        first = self.below()
        return jnp.stack([first, 1 - first])


@dataclass
class Model:
    dimension: int
    parameters: Callable[[Unpacker], Fields]
    log_posterior: Callable[..., Any]  # of the parameters, by name

    def fields(self, position: Any) -> Fields:
        return self.parameters(Unpacker(position))

    def log_density(self, position: Any) -> Any:
        unpacker = Unpacker(position)
        parameters = self.parameters(unpacker)
        return self.log_posterior(**parameters) + unpacker.log_jacobian


def normal(x: Any, mean: Any, sd: Any) -> Any:
    """Summed over `x`, with one `sd`."""
    return -jnp.sum((x - mean) ** 2) / (2 * sd**2) - jnp.size(x) * jnp.log(sd)


def student_t(x: Any, freedom: float, centre: float, scale: float) -> Any:
    return -(freedom + 1) / 2 * jnp.log1p(((x - centre) / scale) ** 2 / freedom)


def cauchy(x: Any, scale: float) -> Any:
    return student_t(x, 1, 0, scale)


def lognormal(x: Any, log_median: float) -> Any:
    return normal(jnp.log(x), log_median, 1) - jnp.sum(jnp.log(x))


def combination(columns: Any, weights: Any) -> Any:
    """Of a few columns. Unlike a matrix product, this fuses with the sum that follows."""
    return sum(weights[k] * column for k, column in enumerate(columns))


def regression(columns: Any, y: Array, log_prior: Callable[[Any, Any], Any]) -> Model:
    return Model(
        len(columns) + 1,
        lambda take: {"beta": take.real(len(columns)), "sigma": take.positive()},
        lambda beta, sigma: log_prior(beta, sigma) + normal(y, combination(columns, beta), sigma),
    )


def kidiq(data: Data) -> Model:
    columns = 1, data["mom_hs"], data["mom_iq"]
    return regression(columns, data["kid_score"], lambda _, sigma: cauchy(sigma, 2.5))


def earnings(data: Data) -> Model:
    columns = 1, data["height"], data["male"], data["height"] * data["male"]
    return regression(columns, np.log(data["earn"]), lambda *_: 0)


def blr(data: Data) -> Model:
    return regression(
        data["X"].T, data["y"], lambda beta, sigma: normal(beta, 0, 10) + normal(sigma, 0, 10)
    )


def ark(data: Data) -> Model:
    order, y = int(data["K"]), data["y"]
    lagged = [y[order - lag : -lag] for lag in range(1, order + 1)]

    def parameters(take: Unpacker) -> Fields:
        return {"alpha": take.real(), "beta": take.real(order), "sigma": take.positive()}

    def log_posterior(alpha: Any, beta: Any, sigma: Any) -> Any:
        log_prior = normal(alpha, 0, 10) + normal(beta, 0, 10) + cauchy(sigma, 2.5)
        return log_prior + normal(y[order:], alpha + combination(lagged, beta), sigma)

    return Model(order + 2, parameters, log_posterior)


def diamonds(data: Data) -> Model:
    centred = (data["X"] - data["X"].mean(axis=0))[:, 1:]
    count = centred.shape[1]

    def parameters(take: Unpacker) -> Fields:
        return {"b": take.real(count), "Intercept": take.real(), "sigma": take.positive()}

    def log_posterior(b: Any, Intercept: Any, sigma: Any) -> Any:
        log_prior = normal(b, 0, 1) + student_t(Intercept, 3, 8, 10) + student_t(sigma, 3, 0, 10)
        return log_prior + normal(data["Y"], Intercept + jnp.dot(centred, b), sigma)

    return Model(count + 2, parameters, log_posterior)


def eight_schools(data: Data) -> Model:
    def parameters(take: Unpacker) -> Fields:
        mu, tau, z = take.real(), take.positive(), take.real(len(data["y"]))
        return {"mu": mu, "tau": tau, "z": z, "theta": mu + tau * z}

    def log_posterior(mu: Any, tau: Any, z: Any, theta: Any) -> Any:
        misfit = (data["y"] - theta) * (1 / data["sigma"])
        return normal(mu, 0, 5) + cauchy(tau, 5) + normal(z, 0, 1) + normal(misfit, 0, 1)

    return Model(len(data["y"]) + 2, parameters, log_posterior)


def garch11(data: Data) -> Model:
    def parameters(take: Unpacker) -> Fields:
        mu, alpha0, alpha1 = take.real(), take.positive(), take.below()
        return {"mu": mu, "alpha0": alpha0, "alpha1": alpha1, "beta1": take.below(1 - alpha1)}

    def log_posterior(mu: Any, alpha0: Any, alpha1: Any, beta1: Any) -> Any:
        squares = (data["y"] - mu) ** 2
        variance = jnp.append(data["sigma1"] ** 2, alpha0 + alpha1 * squares[:-1])
        # The recursion is linear, so each pass doubles the past that a variance has seen.
        for lag in (2**k for k in range((len(squares) - 1).bit_length())):
            variance += beta1**lag * jnp.pad(variance[:-lag], (lag, 0))
        return -jnp.sum(squares / variance + jnp.log(variance)) / 2

    return Model(4, parameters, log_posterior)


def gauss_mix(data: Data) -> Model:
    def parameters(take: Unpacker) -> Fields:
        mu = take.rising_pair(take.real())
        return {"mu": mu, "sigma": take.positive(2), "theta": take.below()}

    def log_posterior(mu: Any, sigma: Any, theta: Any) -> Any:
        first, second = (
            jnp.log(weight / sigma[k]) - (data["y"] - mu[k]) ** 2 * (0.5 / sigma[k] ** 2)
            for k, weight in enumerate([theta, 1 - theta])
        )
        log_prior = normal(mu, 0, 2) + normal(sigma, 0, 2) + 4 * jnp.log(theta * (1 - theta))
        return log_prior + jnp.sum(jnp.logaddexp(first, second))

    return Model(5, parameters, log_posterior)


def gp_regr(data: Data) -> Model:
    x, y = data["x"], data["y"]
    squared_gaps = (x[:, None] - x) ** 2

    def parameters(take: Unpacker) -> Fields:
        return {name: take.positive() for name in ("rho", "alpha", "sigma")}

    def log_posterior(rho: Any, alpha: Any, sigma: Any) -> Any:
        total = 24 * jnp.log(rho) - 4 * rho + normal(alpha, 0, 2) + normal(sigma, 0, 1)
        covariance = alpha**2 * jnp.exp(-squared_gaps / (2 * rho**2)) + sigma * np.eye(len(x))
        factor = jnp.linalg.cholesky(covariance)
        whitened = jax.scipy.linalg.solve_triangular(factor, y, lower=True)
        return total + normal(whitened, 0, 1) - jnp.sum(jnp.log(jnp.diagonal(factor)))

    return Model(3, parameters, log_posterior)


def hmm(data: Data) -> Model:
    def parameters(take: Unpacker) -> Fields:
        theta1, theta2 = take.simplex_pair(), take.simplex_pair()
        return {"theta1": theta1, "theta2": theta2, "mu": take.rising_pair(take.positive())}

    def log_posterior(theta1: Any, theta2: Any, mu: Any) -> Any:
        emission = -((data["y"][:, None] - mu) ** 2) / 2
        largest = jax.lax.stop_gradient(emission.max(axis=1, keepdims=True))
        total = normal(mu, np.array([3, 10]), 1) + jnp.sum(largest)
        is_first = (np.arange(len(emission)) == 0)[:, None, None]
        steps = jnp.where(is_first, 0.5, jnp.stack([theta1, theta2]))
        steps *= jnp.exp(emission - largest)[:, None, :]
        # The forward recursion is a product of matrices, taken here in pairs and rescaled.
        while (count := len(steps)) > 1:
            left, right = steps[: count - 1 : 2], steps[1::2]
            products = left[:, :, :1] * right[:, :1] + left[:, :, 1:] * right[:, 1:]
            scale = jax.lax.stop_gradient(products.max(axis=(1, 2), keepdims=True))
            total += jnp.sum(jnp.log(scale))
            steps = jnp.concatenate([products / scale, steps[count - count % 2 :]])
        return total + jnp.log(jnp.sum(steps[0, 0]))

    return Model(4, parameters, log_posterior)


def lotka_volterra(data: Data) -> Model:
    steps_a_year = 5
    step_lengths = np.diff(data["ts"], prepend=0) / steps_a_year
    log_counts = np.log(np.vstack([data["y_init"], data["y"]])).T

    def parameters(take: Unpacker) -> Fields:
        return {"theta": take.positive(4), "z_init": take.positive(2), "sigma": take.positive(2)}

    def log_posterior(theta: Any, z_init: Any, sigma: Any) -> Any:
        a, b, c, d = theta

        def runge_kutta(u: Any, v: Any, h: Any) -> tuple[Any, Any]:
            du = dv = u_sum = v_sum = 0.0
            for reach, weight in ((0, 1), (0.5, 2), (0.5, 2), (1, 1)):
                hares, lynxes = (u + reach * h * du, v + reach * h * dv) if reach else (u, v)
                du, dv = (a - b * lynxes) * hares, (d * hares - c) * lynxes
                u_sum, v_sum = u_sum + weight * du, v_sum + weight * dv
            return u + h / 6 * u_sum, v + h / 6 * v_sum

        @jax.checkpoint  # recomputing a year costs less than storing its stages
        def year(z: tuple[Any, Any], h: Any) -> tuple[Any, Any]:
            for _ in range(steps_a_year):
                z = runge_kutta(*z, h)
            return z, z

        _, paths = jax.lax.scan(year, tuple(z_init), step_lengths)
        total = normal(theta[::2], 1, 0.5) + normal(theta[1::2], 0.05, 0.05)
        total += lognormal(sigma, -1) + lognormal(z_init, np.log(10))
        for k, path in enumerate(paths):
            total += normal(log_counts[k], jnp.log(jnp.append(z_init[k], path)), sigma[k])
        return total

    return Model(8, parameters, log_posterior)


MODELS = [
    ark,
    blr,
    diamonds,
    earnings,
    eight_schools,
    garch11,
    gauss_mix,
    gp_regr,
    hmm,
    kidiq,
    lotka_volterra,
]


def load(path: str) -> Model:
    """From posteriordb's NAME.data.json."""
    data = json.loads(Path(path).read_text())
    builders = {model.__name__: model for model in MODELS}
    build = builders[Path(path).name.removesuffix(".data.json")]
    return build({name: np.array(values, float) for name, values in data.items()})
