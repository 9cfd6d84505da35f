"""The library's array functions and their adjoints, against NumPy and SciPy."""

import itertools
import re

import numpy as np
import pytest
from conftest import ROOT
from library_support import REALS, compute
from numpy import inf, nan
from scipy import linalg, special, stats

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
    ]


CALLS = {
    name: [x if isinstance(x, int) else np.float32(x).astype(float) for x in arguments]
    for name, *arguments in make_calls()
}

TABLES = """
constant real half_and_half[2] = {0.5, 0.5}, identity[2][2] = {{1, 0}, {0, 1}};
#define LIST(a, b) ((private real[]){a, b})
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
        self.body += "\n".join(["{", *before, call, *after, "}\n"])


@pytest.fixture(scope="module", params=REALS)
def precision(request):
    return request.param


@pytest.fixture(scope="module")
def results(precision, module_simrun):
    program = Program()
    for name, mix in itertools.product(CALLS, [False, True]):
        program.call(name, mix)
    for expression in EXPRESSIONS:
        program.body += f"d->output[{program.add(expression, 0)}] = {expression};\n"
    numbers = np.array(program.numbers)
    output = compute(module_simrun, precision, program.body, numbers, len(numbers), TABLES)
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
        if kind != "int":
            expected = gradient(lambda *x: weights @ np.ravel(reference(*x)), arguments, position)
            expected += 0 if parameter == output else first_adjoint(expected)
            got = results[name, mix, f"d_{parameter}"]
            np.testing.assert_allclose(got, expected, tolerance, tolerance, err_msg=parameter)


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_edges_and_ways_of_calling(expression, precision, results):
    rounding = 16 * np.finfo(REALS[precision]).eps
    np.testing.assert_allclose(results[expression], EXPRESSIONS[expression], rounding, rounding)
