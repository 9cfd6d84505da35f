"""Derived gradients against finite differences on the device, by way of `simrun check`."""

import re

import numpy as np
import pytest
from conftest import LONG, ROOT
from random_programs import DATA, random_model

DOUBLE = "[device]\nprecision = double\n"
PROGRAMS = 300 if LONG else 30
PROGRAMS_PER_MODEL = 5

# Each argument is between -1 and 1.
OF_ONE = """exp exp2 exp10 expm1 cbrt sin cos tan atan sinpi cospi atanpi sinh cosh tanh asinh erf
erfc degrees radians fabs abs floor ceil round rint trunc sign"""
OF_FRACTION = "asin acos atanh asinpi acospi tanpi"
OF_POSITIVE = "log log2 log10 log1p sqrt rsqrt acosh lgamma tgamma logb"
OF_TWO = "hypot atan2 atan2pi copysign fmin fmax min max minmag maxmag fdim step"
CALLS = [
    *(f"{name}(x)" for name in OF_ONE.split()),
    *(f"{name}(0.4 * x)" for name in OF_FRACTION.split()),
    *(f"{name}(2.5 + x)" for name in OF_POSITIVE.split()),
    *(f"{name}(x, y)" for name in OF_TWO.split()),
    *(f"{name}(x, y, z)" for name in ("fma", "mad", "mix")),
    *(f"{name}(2 + x, y)" for name in ("pow", "powr")),
    *(f"{name}(5 * x, 2 + y)" for name in ("fmod", "remainder")),
    "lgamma(0.4 * x - 1.5)",
    "pow(x, 2) + pow(y, 3) + pow(z, 4) + pow(2, x)",
    "pown(x, 5) + pown(y, 0) + pown(2 + z, -2) + rootn(2 + x, 3) + ldexp(y, 3)",
    "clamp(x, y - 1, 1 + z) + clamp(x, 2 + y, 4) + clamp(x, -4, z - 2)",
    "smoothstep(x - 2, y + 2, z) + smoothstep(2, 3, x)",
    "select(x, y, (long)(z > 0))",
]


def assert_agrees(simrun, source, fields, *settings, data=None):
    config = simrun.configure(source, DOUBLE, data)
    run = simrun("check", config, "--only=gradient", *settings, status=None)
    assert run.status == 0, run.stdout + run.stderr
    assert run.stdout.count("agrees with finite differences") == fields, run.stdout


@pytest.mark.parametrize("first", range(0, PROGRAMS, PROGRAMS_PER_MODEL))
def test_random_programs(simrun, first):
    seeds = range(first, first + PROGRAMS_PER_MODEL)
    assert_agrees(simrun, random_model(seeds), len(seeds), data=DATA)


def test_awkward_cases(simrun):
    """In global memory, where a pointer with the wrong address space does not compile."""
    source = (ROOT / "tests/models/awkward_gradients.cl").read_text()
    data = {"zero": 0, "gap": None, "many": 1000}
    assert_agrees(simrun, source, 19, "device.shared=global", data=data)


def test_every_built_in(simrun):
    names = [re.sub(r"\W+", "_", f"of_{call}") for call in CALLS]
    fields = "".join(f"real {name}[3];\n" for name in names)
    terms = "".join(
        f"x = p->{name}[0], y = p->{name}[1], z = p->{name}[2], lp += sin({call});\n"
        for name, call in zip(names, CALLS, strict=True)
    )
    source = f"""
        #include <simrun/posterior.h>
        typedef struct {{ {fields} }} Params;
        real log_prior(shared const Params *p, global const Data *d) {{
            real x, y, z, lp = 0;
            {terms}
            return lp;
        }}"""
    assert_agrees(simrun, source, len(CALLS))


def test_derived_and_hand_written_hooks_mix(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real a, b, square DERIVED; } Params;
        #define OBSERVATIONS 3
        void derive(shared Params *p, global const Data *d) { p->square = p->a * p->a; }
        real log_prior(shared const Params *p, global const Data *d) { return -p->square; }
        real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad) {
            grad->square -= 1;
            return -p->square;
        }
        real log_likelihood(shared const Params *params, global const Data *data, int n) {
            n *= 2;
            return sin(n * params->b + log_prior(params, data));
        }"""
    assert_agrees(simrun, source, 2)


def test_a_refusal_names_the_line_and_the_ways_out(simrun):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real a; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            goto end;
            end: return -p->a * p->a;
        }"""
    run = simrun.model(source, "mcmc.sampler=nuts", status=2)
    for part in ("model.cl:4: ", "goto", "log_prior_grad", "metropolis"):
        assert part in run.stderr


def test_rk4_is_of_fourth_order(simrun):
    """y' = -k t y has the solution exp(-k t^2 / 2), and an oscillator has a cosine."""
    source = """
        #include <simrun/posterior.h>
        typedef struct { real k BETWEEN(1, 2), y[2][3] DERIVED; } Params;
        void rhs(real *rate, real t, const real *y, real k) {
            rate[0] = -k * t * y[0];
            rate[1] = y[2];
            rate[2] = -k * k * y[1];
        }
        void derive(shared Params *p, global const Data *d) {
            for (int fine = 0; fine < 2; fine++) {
                p->y[fine][0] = p->y[fine][1] = 1;
                p->y[fine][2] = 0;
                ode_rk4(rhs, p->y[fine], 3, 0, 2, 50 << fine, p->k);
            }
        }
        real log_prior(shared const Params *p, global const Data *d) { return 0; }"""
    ini = DOUBLE + "[mcmc]\nsampler = metropolis\nchains = 8\nwarmup = 50\ndraws = 10\n"
    run = simrun.model(source, ini=ini)
    k = run["posterior/k"]
    exact = np.stack([np.exp(-2 * k), np.cos(2 * k), -k * np.sin(2 * k)], axis=-1)
    errors = np.linalg.norm(run["posterior/y"] - exact[:, :, None, :], axis=-1)
    # The oscillator's phase errs by k t (k h)^4 / 120, and its speed by k times that.
    assert errors[..., 0].max() < 4e-6
    np.testing.assert_allclose(errors[..., 0] / errors[..., 1], 2**4, rtol=0.05)


@pytest.mark.parametrize("value", ["LEFT | RIGHT", "~LEFT", "!LEFT", "'a'", "LEFT && RIGHT"])
def test_enumerators_are_whole_numbers_whatever_comes_before_them(simrun, value):
    source = f"""
        #include <simrun/posterior.h>
        enum {{ LEFT = 1, RIGHT = 2, OTHER = {value}, GROUPS = 4 }};
        typedef struct {{ real a; }} Params;
        real log_prior(shared const Params *p, global const Data *d) {{
            return normal_lpdf(p->a, 0, 1) + p->a / 5 * GROUPS + p->a / 7 * OTHER;
        }}
    """
    assert_agrees(simrun, source, 1)
