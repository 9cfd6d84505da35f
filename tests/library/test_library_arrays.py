"""The library's array functions and their adjoints, against NumPy and SciPy."""

import itertools
import re

import numpy as np
import pytest
from conftest import ROOT
from library_support import REALS, compute
from numpy import inf, nan
from scipy import linalg, spatial, special, stats

HEADERS = ROOT / "kernels" / "simrun"
SEED = 0.75  # what a real result's adjoint is


def read_signatures():
    """From each differentiable function to its result and its (type, name) parameters."""
    paths = [*HEADERS.glob("math/*.h"), *HEADERS.glob("densities/*.h")]
    text = " ".join(" ".join(path.read_text().split()) for path in paths)
    text = re.sub(r"(\w+)\[[\w *]+\]", r"*\1", text)  # an array's extent makes it a pointer
    found = re.findall(r"SIMRUN_SIGNATURE\( ?(\w+) (\w+)\((.*?)\)\);", text)
    return {
        name: (result, [re.fullmatch(r"(.*?) ?(\w+)", p).groups() for p in parameters.split(", ")])
        for result, name, parameters in found
        if not name.startswith("rng_")
    }


def lkj(factor, eta, n):
    """Stan's form: the density of the matrix, by Lewandowski's constant, times a Jacobian."""
    k, diagonal = np.arange(1, n), np.diag(factor)[1:]
    shape = eta + (n - k - 1) / 2
    constant = (n - k) * ((2 * eta - 2 + n - k) * np.log(2) + special.betaln(shape, shape))
    return np.sum((2 * eta - 2 + n - k - 1) * np.log(diagonal) - constant)


def dirichlet(theta, alpha, n):
    """With the library's slope across the simplex, where a density has no meaning."""
    value = stats.dirichlet.logpdf(theta / theta.sum(), alpha)
    return value + (alpha.sum() - n) * np.log(theta.sum()) - alpha.sum() * (theta.sum() - 1)


def multi_normal(y, mu, factor, n):
    return stats.multivariate_normal.logpdf(y, mu, stats.Covariance.from_cholesky(factor))


def symmetric(lower):
    return np.tril(lower) + np.tril(lower, -1).T


def multinomial(y, theta, n):
    """With the library's slope across the simplex."""
    return stats.poisson.logpmf(y, y.sum() * theta).sum() - stats.poisson.logpmf(y.sum(), y.sum())


def ordinal(errors):
    return lambda y, eta, c, n: np.log(np.diff(errors.sf(eta - np.r_[-inf, c, inf]))[y])


def covariance(smoothness):
    """Matern's general form, and its limit."""

    def matrix(out, x, sigma, length_scale, *sizes):
        r = spatial.distance.pdist(x) / length_scale
        if smoothness == inf:
            correlations = np.exp(-r * r / 2)
        else:
            s = (2 * smoothness) ** 0.5 * r
            correlations = 2 * (s / 2) ** smoothness * special.kv(smoothness, s)
            correlations /= special.gamma(smoothness)
        return sigma**2 * (spatial.distance.squareform(correlations) + np.eye(len(x)))

    return matrix


def hmm(log_omegas, gamma, rho, states, n):
    """The sum over every path."""
    paths = np.array(list(itertools.product(range(states), repeat=n)))
    chances = rho[paths[:, 0]] * gamma[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    return special.logsumexp(log_omegas[paths, range(n)].sum(axis=1), b=chances)


# Each gives the result, or the new contents of the output.
REFERENCES = {
    "dot_product": lambda a, b, n: a @ b,
    "multiply": lambda out, a, b, *sizes: a @ b,
    "multiply_vector": lambda out, a, x, *sizes: a @ x,
    "diag_pre_multiply": lambda out, scales, a, *sizes: np.diag(scales) @ a,
    "rank_k_update": lambda c, alpha, a, *sizes: c + alpha * a @ a.T,
    "cholesky_decompose": lambda a, n: np.linalg.cholesky(a),
    "mdivide_left_tri_low": lambda factor, b, n: linalg.solve_triangular(factor, b, lower=True),
    "mdivide_right_tri_low": lambda b, factor, n: b @ np.linalg.inv(np.tril(factor)),
    "log_sum_exp_array": lambda x, n: special.logsumexp(x),
    "softmax": lambda out, x, n: special.softmax(x),
    "categorical_lpmf": lambda y, theta, n: np.log(theta[y]),
    "categorical_logit_lpmf": lambda y, beta, n: special.log_softmax(beta)[y],
    "dirichlet_lpdf": dirichlet,
    "multi_normal_cholesky_lpdf": multi_normal,
    "lkj_corr_cholesky_lpdf": lkj,
    "sum": lambda x, n: x.sum(),
    "mean": lambda x, n: x.mean(),
    "sd": lambda x, n: x.std(ddof=1),
    "min_array": lambda x, n: x.min(),
    "max_array": lambda x, n: x.max(),
    "cumulative_sum": lambda out, x, n: x.cumsum(),
    "gp_exp_quad_cov": covariance(inf),
    "gp_exponential_cov": covariance(0.5),
    "gp_matern32_cov": covariance(1.5),
    "gp_matern52_cov": covariance(2.5),
    "ordered_logistic_lpmf": ordinal(stats.logistic),
    "ordered_probit_lpmf": ordinal(stats.norm),
    "multinomial_lpmf": multinomial,
    "multi_normal_lpdf": lambda y, mu, s, n: stats.multivariate_normal.logpdf(y, mu, symmetric(s)),
    "multi_student_t_lpdf": lambda y, nu, mu, s, n: stats.multivariate_t.logpdf(
        y, mu, symmetric(s), nu
    ),
    "hmm_marginal": hmm,
}
SIGNATURES = read_signatures()


def make_calls():
    rng = np.random.default_rng(1)

    def normal(*shape):
        return rng.normal(size=shape)

    root = normal(4, 9)
    junk = np.triu(normal(4, 4), 1)  # upper triangles must be ignored
    factor = np.linalg.cholesky(root @ root.T) + junk
    correlation = np.linalg.cholesky(np.corrcoef(root)) + junk
    theta = np.array([0.125, 0.5, 0.375])
    return [
        ("dot_product", normal(5), normal(5), 5),
        ("multiply", normal(2, 4), normal(2, 3), normal(3, 4), 2, 3, 4),
        ("multiply_vector", normal(2), normal(2, 3), normal(3), 2, 3),
        ("diag_pre_multiply", normal(2, 3), normal(2), normal(2, 3), 2, 3),
        ("rank_k_update", normal(3, 3), -0.75, normal(3, 2), 3, 2),
        ("cholesky_decompose", root @ root.T + junk, 4),
        ("mdivide_left_tri_low", factor, normal(4), 4),
        ("mdivide_right_tri_low", normal(4), factor, 4),
        ("log_sum_exp_array", normal(4) - 1000, 4),
        ("softmax", normal(4), normal(4) + 1000, 4),
        ("categorical_lpmf", 2, theta, 3),
        ("categorical_logit_lpmf", 1, normal(4) + 1000, 4),
        ("dirichlet_lpdf", theta, np.array([0.25, 30, 2.5]), 3),
        ("multi_normal_cholesky_lpdf", normal(4), normal(4), factor, 4),
        ("lkj_corr_cholesky_lpdf", correlation, 0.75, 4),
        *((name, normal(5), 5) for name in ["sum", "mean", "sd", "min_array", "max_array"]),
        ("cumulative_sum", normal(4), normal(4), 4),
        *(
            (name, normal(3, 3), normal(3, 2), 1.5, 1.25, 3, 2)
            for name in REFERENCES
            if "gp_" in name
        ),
        ("ordered_logistic_lpmf", 1, 0.75, np.array([-1, 0.5, 2]), 3),
        ("ordered_probit_lpmf", 2, 0.75, np.array([-1, 0.5, 2]), 3),
        ("multinomial_lpmf", np.array([3, 0, 7]), theta, 3),
        ("multi_normal_lpdf", normal(4), normal(4), root @ root.T + junk, 4),
        ("multi_student_t_lpdf", normal(4), 3.5, normal(4), root @ root.T + junk, 4),
        (
            "hmm_marginal",
            normal(3, 4) - 200,
            np.array([theta, theta[::-1], np.roll(theta, 1)]),
            theta,
            3,
            4,
        ),
    ]


CALLS = {
    name: [x if isinstance(x, int) else np.float32(x).astype(float) for x in arguments]
    for name, *arguments in make_calls()
}

TABLES = """
constant real half_and_half[2] = {0.5, 0.5}, identity[2][2] = {{1, 0}, {0, 1}};
#define LIST(a, b) ((private real[]){a, b})
#define COUNTS(a, b) ((private int[]){a, b})
#define SQUARE(a, b, c, e) ((private real[]){a, b, c, e})

real last_pivot(real a, real b, real c) {
    real matrix[2][2] = {{a, b}, {b, c}};
    cholesky_decompose(matrix, 2);
    return matrix[1][1];
}

real evaluations(void) {
    int count = 0;
    multi_normal_cholesky_lpdf((count++, &half_and_half[0]), half_and_half,
                               (count++, &identity[0]), (count++, 2));
    return count;
}

real standard_normals(int n) {
    real zero[70] = {0}, flat[70 * 70] = {0};
    for (int i = 0; i < n; i++)
        flat[i * n + i] = 1;
    return multi_normal_cholesky_lpdf(zero, zero, flat, n);
}

real standard_normals_in_rows(int n) {
    real zero[70] = {0}, square[70][70] = {{0}};
    for (int i = 0; i < n; i++)
        square[i][i] = 1;
    return multi_normal_cholesky_lpdf(zero, zero, square, n);
}

real slope_of_square(real x) {
    real slope = 0;
    dot_product_adjoint(&x, &x, 1, &slope, &slope, 1);
    dot_product_adjoint(&x, &x, 1, SIMRUN_NO_ADJOINT, SIMRUN_NO_ADJOINT, 1);
    return slope;
}
"""
EXPRESSIONS = {
    "dot_product(half_and_half, identity[1], 2)": 0.5,
    "dot_product(identity, identity, 2 * dot_product(identity, identity, 4))": 2,
    "evaluations()": 3,
    "slope_of_square(3)": 6,
    "standard_normals(64)": 64 * stats.norm.logpdf(0),
    "standard_normals(65)": nan,
    "standard_normals_in_rows(70)": 70 * stats.norm.logpdf(0),
    "last_pivot(4, 2, 10)": 3,
    "last_pivot(1, 1, 1)": nan,
    "last_pivot(-1, 0, 1)": nan,
    "log_sum_exp_array(half_and_half, 0)": -inf,
    "log_sum_exp_array(LIST(-INFINITY, -INFINITY), 2)": -inf,
    "log_sum_exp_array(LIST(INFINITY, 1), 2)": inf,
    "log_sum_exp_array(LIST(NAN, 1), 2)": nan,
    "categorical_lpmf(2, half_and_half, 2)": -inf,
    "categorical_lpmf(-1, half_and_half, 2)": -inf,
    "categorical_lpmf(0, LIST(0, 1), 2)": -inf,
    "categorical_lpmf(0, LIST(0.5, 0.6), 2)": nan,
    "categorical_lpmf(0, LIST(1.5, -0.5), 2)": nan,
    "categorical_logit_lpmf(2, half_and_half, 2)": -inf,
    "categorical_logit_lpmf(1, LIST(-INFINITY, 1), 2)": 0,
    "categorical_logit_lpmf(0, LIST(-INFINITY, -INFINITY), 2)": nan,
    "dirichlet_lpdf(LIST(0, 1), LIST(1, 3), 2)": np.log(3),
    "dirichlet_lpdf(LIST(0, 1), LIST(2, 3), 2)": -inf,
    "dirichlet_lpdf(LIST(0.5, 0.6), half_and_half, 2)": -inf,
    "dirichlet_lpdf(LIST(0.5, NAN), half_and_half, 2)": nan,
    "dirichlet_lpdf(half_and_half, LIST(0, 1), 2)": nan,
    "dirichlet_lpdf(half_and_half, LIST(1e7, 1e7), 2)": np.log(4e7 / np.pi) / 2 - 1 / 8e7,
    "multi_normal_cholesky_lpdf(LIST(INFINITY, 0), half_and_half, identity, 2)": -inf,
    "multi_normal_cholesky_lpdf(half_and_half, half_and_half, SQUARE(1, 0, 0, 0), 2)": nan,
    "lkj_corr_cholesky_lpdf(identity, 1, 2)": -np.log(2),
    "lkj_corr_cholesky_lpdf(identity, 1e7, 2)": np.log(1e7 / np.pi) / 2 - 1 / 8e7,
    "lkj_corr_cholesky_lpdf(identity, 2, 1)": 0,
    "lkj_corr_cholesky_lpdf(identity, 0, 2)": nan,
    "lkj_corr_cholesky_lpdf(SQUARE(1, 0, 1, 1), 2, 2)": -inf,
    "lkj_corr_cholesky_lpdf(SQUARE(1, 0, 0, -1), 2, 2)": -inf,
    "sum(half_and_half, 0)": 0,
    "mean(half_and_half, 0)": nan,
    "sd(half_and_half, 1)": 0,
    "sd(LIST(1e6, 1e6 + 2), 2)": 2**0.5,
    "max_array(half_and_half, 0)": -inf,
    "min_array(LIST(NAN, 1), 2)": nan,
    "ordered_logistic_lpmf(0, 1e4, LIST(0, 1), 2)": -1e4,
    "ordered_logistic_lpmf(1, -1e4, LIST(0, 1), 2)": np.log1p(-1 / np.e) - 1e4,
    "ordered_logistic_lpmf(2, INFINITY, LIST(0, 1), 2)": 0,
    "ordered_logistic_lpmf(3, 0, LIST(0, 1), 2)": -inf,
    "ordered_logistic_lpmf(0, 0, LIST(1, 0), 2)": nan,
    "ordered_probit_lpmf(1, -40, LIST(0, 1), 2)": stats.norm.logsf(40),
    "ordered_probit_lpmf(1, 41, LIST(0, 1), 2)": stats.norm.logsf(40),
    "ordered_probit_lpmf(1, 0, LIST(1, 1), 2)": -inf,
    "ordered_probit_lpmf(0, 0, half_and_half, 0)": 0,
    "multinomial_lpmf(COUNTS(5000000, 5000000), half_and_half, 2)": -np.log(5e6 * np.pi) / 2
    - 1 / 4e7,
    "multinomial_lpmf(COUNTS(0, 3), LIST(0, 1), 2)": 0,
    "multinomial_lpmf(COUNTS(-1, 3), half_and_half, 2)": -inf,
    "multinomial_lpmf(COUNTS(1, 3), LIST(0.5, 0.6), 2)": nan,
    "multi_normal_lpdf(half_and_half, half_and_half, SQUARE(1, 2, 2, 1), 2)": nan,
    "multi_student_t_lpdf(LIST(1, 2), 1e20, LIST(0, 0), identity, 2)": stats.norm.logpdf(
        [1, 2]
    ).sum(),
    "multi_student_t_lpdf(half_and_half, 0, half_and_half, identity, 2)": nan,
    "hmm_marginal(SQUARE(-1e4, -1e4, 0, 0), identity, LIST(1, 0), 2, 2)": -2e4,
    "hmm_marginal(identity, SQUARE(1, 1, 0, 1), half_and_half, 2, 2)": nan,
    "normal_lpdf(1, 0, 2)": stats.norm.logpdf(1, 0, 2),
}


def first_adjoint(x):
    """What an adjoint holds before the call."""
    return np.cos(np.arange(np.size(x))).astype(np.float32).astype(float)


class Program:
    """Calls that work in place on a copy of the inputs, so that every array can be read back."""

    def __init__(self):
        self.numbers, self.places = [], {}
        self.body = "for (int i = 0; i < INPUTS; i++) d->output[i] = d->input[i];\n"
        self.definitions = TABLES

    def run_apart(self, statements):
        """One function that held them all would take far longer to compile."""
        name = f"part{len(self.numbers)}"
        self.definitions += (
            f"__attribute__((noinline)) void {name}(global Data *d) {{{statements}}}\n"
        )
        self.body += f"{name}(d);\n"

    def add(self, key, values):
        start = len(self.numbers)
        self.numbers += list(np.ravel(values))
        self.places[key] = slice(start, len(self.numbers))
        return start

    def variable(self, key, values, private):
        """The expression for it, and the statements that go before and after its use."""
        start, name = self.add(key, values), key[-1]
        if not private:
            return f"(d->output + {start})", "", ""
        loop = f"for (int i = 0; i < {np.size(values)}; i++)"
        copy, original = f"((real *){name})[i]", f"d->output[{start} + i]"
        shape = "".join(f"[{length}]" for length in np.shape(values) or [1])
        return (
            name,
            f"real {name}{shape}; {loop} {copy} = {original};",
            f"{loop} {original} = {copy};",
        )

    def call(self, name, mix):
        """Arrays are private and global by turns, starting as `mix` says."""
        result, parameters = SIGNATURES[name]
        spaces, variables, arguments, adjoints = itertools.cycle([mix, not mix]), [], [], []
        for (kind, parameter), x in zip(parameters, CALLS[name], strict=True):
            if kind == "int":
                arguments.append(str(x))
                continue
            if kind == "const int *":
                arguments.append(f"((private int[]){{{', '.join(f'{k:.0f}' for k in x)}}})")
                continue
            private = kind == "real" or next(spaces)
            value = self.variable((name, mix, parameter), x, private)
            initial = first_adjoint(x).reshape(np.shape(x))
            adjoint = self.variable((name, mix, f"d_{parameter}"), initial, private)
            variables += [value, adjoint]
            arguments.append(("*" if kind == "real" else "") + value[0])
            adjoints.append(adjoint[0])
        call = f"{name}({', '.join(arguments)});"
        if result == "real":
            call = f"d->output[{self.add((name, mix, 'result'), 0)}] = {call}"
            adjoints.append(str(SEED))
        call += f"{name}_adjoint({', '.join(arguments + adjoints)});"
        _, before, after = zip(*variables, strict=True)
        self.run_apart("\n".join([*before, call, *after]))


@pytest.fixture(scope="module", params=REALS)
def precision(request):
    return request.param


@pytest.fixture(scope="module")
def results(precision, module_simrun):
    program = Program()
    for name, mix in itertools.product(CALLS, [False, True]):
        program.call(name, mix)
    for expression in EXPRESSIONS:
        program.run_apart(f"d->output[{program.add(expression, 0)}] = {expression};")
    numbers = np.array(program.numbers)
    output = compute(
        module_simrun, precision, program.body, numbers, len(numbers), program.definitions
    )
    return {key: output[place] for key, place in program.places.items()}


def gradient(function, arguments, position):
    """By a five-point difference."""
    x, step = arguments[position], 1e-3 * min(np.abs(arguments[position]).max(), 0.1)

    def at(shift):
        return function(*arguments[:position], x + shift, *arguments[position + 1 :])

    units = step * np.eye(np.size(x)).reshape(-1, *np.shape(x))
    return np.array([8 * (at(u) - at(-u)) - (at(2 * u) - at(-2 * u)) for u in units]) / (12 * step)


def test_every_array_function_is_tested():
    assert SIGNATURES.keys() == CALLS.keys()


@pytest.mark.parametrize("mix", [False, True])
@pytest.mark.parametrize("name", CALLS)
def test_values_and_adjoints(name, mix, precision, results):
    tolerance = {"single": 1e-5, "double": 1e-12}[precision]
    parameters, arguments, reference = SIGNATURES[name][1], CALLS[name], REFERENCES[name]
    output = next((parameter for kind, parameter in parameters if kind == "real *"), "result")
    expected = np.ravel(reference(*arguments))
    np.testing.assert_allclose(results[name, mix, output], expected, tolerance, tolerance)

    weights = np.array([SEED]) if output == "result" else first_adjoint(expected)
    tolerance = max(tolerance, 1e-8)  # what the differences resolve
    for position, (kind, parameter) in enumerate(parameters):
        if "int" not in kind:
            expected = gradient(lambda *x: weights @ np.ravel(reference(*x)), arguments, position)
            expected += 0 if parameter == output else first_adjoint(expected)
            got = results[name, mix, f"d_{parameter}"]
            np.testing.assert_allclose(got, expected, tolerance, tolerance, err_msg=parameter)


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_edges_and_ways_of_calling(expression, precision, results):
    rounding = 16 * np.finfo(REALS[precision]).eps
    np.testing.assert_allclose(results[expression], EXPRESSIONS[expression], rounding, rounding)
