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


CHOICES = [
    "real *at = c ? &s[i] : &s[2];",
    "real *at = &s[2]; if (c) at = &s[i];",
    "real *at = either(c, &s[i], &s[2]);",
    "real *at = &s[2]; if (c) at += i - 2;",
]


def test_a_pointer_leads_where_it_was_chosen_to(simrun):
    """LLVM 15 confuses the two places, once it has copied `s` to the tape as one vector."""
    blocks = "".join(
        f"""{{
            real s[4];
            for (int k = 0; k < 4; k++) s[k] = p->x{number}[k];
            for (int i = 0; i < 3; i++) {{
                real factor = sin(s[i]);
                bool c = s[i] > s[2] + 0.01;
                {choice}
                *at *= factor;
            }}
            for (int k = 0; k < 4; k++) lp += sin(s[k]);
        }}"""
        for number, choice in enumerate(CHOICES)
    )
    source = f"""
        #include <simrun/posterior.h>
        typedef struct {{ real x0[4], x1[4], x2[4], x3[4]; }} Params;
        real *either(bool c, real *a, real *b) {{ if (c) return a; return b; }}
        real log_prior(shared const Params *p, global const Data *d) {{
            real lp = 0;
            {blocks}
            return lp;
        }}
    """
    assert_agrees(simrun, source, len(CHOICES))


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


def assert_terms_agree(simrun, head, terms):
    """Each term has a field of its own, from which it takes x, y, z, and the vectors u and v."""
    fields = "".join(f"real term{k}[3];\n" for k in range(len(terms)))
    lines = "".join(
        f"""{{ real x = p->term{k}[0], y = p->term{k}[1], z = p->term{k}[2];
               real2 u = (real2)(x, y), v = (real2)(z + 2, x * y);
               lp += sin({term}); }}\n"""
        for k, term in enumerate(terms)
    )
    source = f"""
        #include <simrun/posterior.h>
        {head}
        typedef struct {{ {fields} }} Params;
        real log_prior(shared const Params *p, global const Data *d) {{
            real lp = 0;
            {lines}
            return lp;
        }}"""
    assert_agrees(simrun, source, len(terms))


def test_vectors_overloads_and_tested_pointers(simrun):
    head = """
        __attribute__((overloadable)) real size_of(real x) { return x * x; }
        __attribute__((overloadable)) real size_of(real2 v) { return v.x * v.y; }
        real2 stirred(real2 v, real rate) {
            for (int k = 0; k < 3; k++) {
                v.yx += rate * sin(v);
                v.x *= v.y;
            }
            return v;
        }
        real at(const real *values, real place) { return values[(int)(2 * inv_logit(place))]; }
        real looked_up(real x, real y, real z) {
            struct { real first[2], second[3]; } both = {{x * y, z}, {y, x * z, 1}};
            return at(both.first, x) * at(both.second + 1, y);
        }"""
    terms = [
        "(u * v - z / v.xx + -u).y",
        "dot(u, v) + length(v) + distance(u, v) + normalize(v).y",
        "(exp(u) + fmax(u, v) + mix(u, v, z) + clamp(u, -0.5, 0.5)).x",
        "(z > 0 ? u : v).y + (real2)(z).y",
        "stirred(u, z).x",
        "cross((real3)(u, z), (real3)(1, v)).x + length((real4)(u, v))",
        "size_of(x) + size_of(v)",
        "looked_up(x, y, z)",
    ]
    assert_terms_agree(simrun, head, terms)


def test_floats_in_a_model_loosen_the_comparison_in_double(simrun):
    assert_terms_agree(simrun, "typedef float4 real4;", ["length((real4)(x, y, z, 1))"])


def test_the_physics_library(simrun):
    pose, box = "(Pose){x, y, z}", "box_shape(0.1 * x, 0.1 * y, 0.2 * z, 2 + x, 3 + y)"
    terms = [
        "direction_of(3 * x).y + wrap_angle(5 * y)",
        f"point_at({pose}, y, z).x + seen_from({pose}, v).y",
        "turn_by(u, v).x + turn_back(u, v).y + cross_2d(perpendicular(u), v) + squared_length(v)",
        f"differential_drive({pose}, x, y, 2 + z, 0.5).x",
        f"differential_drive({pose}, x, x, 2 + z, 0.5).y",
        "floor_grip(u, v, 0.5 + 0.1 * z).x",
        "find_contact(disc_shape(x, y, 0.3), capsule_shape(3, z, 4, x, 0.2)).gap",
        f"find_contact({box}, disc_shape(4 + x, y, 0.5)).gap",
        f"ray_cast((real2)(-5, 0.1 * x), direction_of(0.05 * z), {box})",
        f"box_overlap_area({box}, box_shape(x, y, z, 2, 2)) + moment_of_inertia({box}, 2 + z)",
    ]
    assert_terms_agree(simrun, "#include <simrun/physics.h>", terms)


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
