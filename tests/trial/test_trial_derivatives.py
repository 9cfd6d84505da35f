"""Derivatives of means, against closed forms, and the choice of their estimator."""

import numpy as np
import pytest
from calls import CALLS, assert_means, derivatives
from random_programs import DATA, PRELUDE, Writer
from scipy import stats

PDF, SF = stats.norm.pdf, stats.norm.sf


def test_the_option_example_has_the_greeks_of_black_and_scholes(simrun):
    settings = ["configs/black_scholes.ini", "trial.derivatives=spot,volatility,rate"]
    settings += ["trial.trials=5e5", "trial.target_error=1e-4"]
    exact = derivatives(["spot", "sigma", "rate"])
    for option, flag, how in (("call", 0, "along each path"), ("digital", 1, "by differences")):
        run = simrun.run(*settings, f"data.option_digital={flag}")
        names = {"spot": "spot", "volatility": "sigma", "rate": "rate"}
        assert_means(
            run, {f"price_by_{k}": exact[f"{option}_by_{v}"] for k, v in names.items()}, 0.05
        )
        assert f"Derivatives {how}: price_by_spot price_by_rate price_by_volatility." in run.stdout
    assert "the outcome may jump at option.h:" in run.stdout


@pytest.mark.parametrize(("sigma", "strike"), [(0.2, 100), (0.002, 105.2), (0.01, 108.5)])
def test_the_step_suits_the_scale_of_the_jump(simrun, sigma, strike):
    """In the last case one trial in 1,300 ends in the money, so the pilot sees only a few."""
    settings = ["trial.sequence=sobol", "sizes.CONTROLS=1", "trial.derivatives=spot,sigma"]
    settings += ["trial.trials=262144"]
    run = simrun.run(CALLS, *settings, f"data.sigma={sigma}", f"data.strike={strike}")
    exact = derivatives(["spot", "sigma"], sigma=sigma, strike=strike)
    assert_means(run, {name: exact[name] for name in exact if "asian" not in name}, 0.5)
    assert run.attrs["differenced_fields"] == "digital_by_spot digital_by_sigma"


# Each case sets y from a = 0.5 and a standard normal z, of which x = a + z. Then come whether a
# path's derivative serves, and the exact derivative by a.
CASES = [
    ("y = x > 0 ? x : 0;", True, SF(-0.5)),
    ("y = x; if (y < 0) y = -y;", True, 1 - 2 * SF(0.5)),
    ("y = ramp(x);", True, SF(-0.5)),
    ("y = z; if (d->a > y) y = d->a;", True, SF(-0.5)),
    ("y = 0; if (x > 1) y += 2 * (x - 1);", True, 2 * SF(0.5)),
    ("y = d->a > 0.2 ? x * x : 7;", True, 1),
    ("y = d->off ? x > 0 : x * x;", True, 1),
    ("y = floor(d->a * 5) * x * x;", True, 2),
    ("y = 0; while (rng_uniform(&own) < 0.5) y += x * x;", True, 1),
    ("real v[3] = {1, x, z}, *p = v; p++; *p *= x; y = v[1] + v[2];", True, 1),
    ("Pair p = {x, z}, q = p; p.first = 0; y = q.first * q.first + (q.second > 0);", True, 1),
    ("real v[2] = {x, d->a}; y = dot_product(v, v, 2);", True, 2),
    ("real2 v = (real2)(x, d->a); y = dot(v, v);", True, 2),
    ("y = pow(rng_normal(&own, d->a, 2 * d->a), 2);", True, 5),
    ("y = rng_lognormal(&own, d->a, d->a);", True, 1.5 * np.exp(0.625)),
    ("y = rng_exponential(&own, d->a) + rng_gamma(&own, 2, d->a);", True, -12),
    ("y = pow(rng_uniform(&own, d->a, 4 * d->a), 2);", True, 7),
    ("y = normal_lpdf(z, d->a, 1);", True, -0.5),
    ("y = x * x + (d->off ? log(0 * d->a) : 0);", True, 1),
    ("y = x > 0;", False, PDF(0.5)),
    ("y = x > 0 ? x + 1 : 0;", False, SF(-0.5) + PDF(0.5)),
    ("y = x > 0 ? x / fabs(x) : 0;", False, PDF(0.5)),
    ("y = 1; if (x > 0) y = x;", False, SF(-0.5) - PDF(0.5)),
    ("y = floor(x);", False, 1),
    ("y = sign(x);", False, 2 * PDF(0.5)),
    ("real v[2] = {0, 3}; y = v[x > 0];", False, 3 * PDF(0.5)),
    ("real v[2] = {0, 0}; v[x > 0] = 1; y = v[1];", False, PDF(0.5)),
    ("y = 0; while (rng_uniform(&more) < d->a) y++;", False, 4),
    ("y = rng_poisson(&more, 4 * d->a);", False, 4),
    ("y = rng_gamma(&more, 4 * d->a, 1);", False, 4),
    ("real v[2] = {d->a, 0}; y = log_sum_exp_array(v, 2);", False, 1 / (1 + np.exp(-0.5))),
]

MODEL = """
#include <simrun/trial.h>
typedef struct { real a; bool off; } Data;
typedef struct { real first, second; } Pair;
typedef struct { real %s; } Outcome;

real ramp(real x) {
    if (x <= 0)
        return 0;
    return x;
}

void trial(Outcome *out, global const Data *d, Context *c) {
    real z = rng_normal(c->rng), x = d->a + z;
    Rng own = *c->rng, more = own;
%s
}
"""


def assert_cases(simrun, model, cases, a, finest):
    names = [f"y{i}" for i in range(len(cases))]
    code = [f"{{ real y; {case[0]} out->{n} = y; }}" for n, case in zip(names, cases, strict=True)]
    ini = f"[data]\na = {a}\noff = no\n[trial]\nderivatives = a\ntrials = 8e5\nbins = 0\n"
    run = simrun.model(model % (", ".join(names), "\n".join(code)), ini=ini)
    pathwise = run.attrs["pathwise_fields"].split()
    for name, (text, is_smooth, exact) in zip(names, cases, strict=True):
        assert (f"{name}_by_a" in pathwise) == is_smooth, text
        mean, error = run[f"mean/{name}_by_a"], run[f"standard_error/{name}_by_a"]
        assert abs(mean - exact) < 4 * error + 1e-6 and error < finest * abs(exact), text
    return run


def test_jumps_are_told_from_kinks_and_both_come_out_right(simrun):
    assert_cases(simrun, MODEL, CASES, 0.5, 0.05)


# The source shows no jump in these. As before, but by a = 0, which is its bound.
HIDDEN = [
    ("y = x / fabs(x + 1e-30);", False, 2 * PDF(0)),
    ("y = fmin(fmax(1 / x, -1), 1);", False, 2 * PDF(0) - 2 * (PDF(1) - SF(1))),
    ("y = inv_logit(1e9 * x);", False, PDF(0)),
    ("y = x + 1e-6 * sin(1e9 * x);", False, 1),
    ("y = fabs(d->a * z);", False, 2 * PDF(0)),
    ("y = pow(sqrt(d->a) * z, 2);", False, 1),
    ("y = z * z * (d->a == 0 ? 1 : expm1(d->a) / d->a);", False, 0.5),
    ("y = d->a > 0 ? d->a * z * z : 0;", False, 1),
    ("y = fmax(x, 0);", True, 0.5),
    ("y = exp(x) / (1 + exp(z));", True, 0.5),
]


def test_the_pilot_finds_poles_and_inputs_that_lie_on_a_kink(simrun):
    run = assert_cases(simrun, MODEL.replace("real a;", "real a LOWER(0);"), HIDDEN, 0, 0.2)
    assert "in the pilot" in run.attrs["difference_cause"]


def test_a_difference_that_sees_few_jumps_has_an_honest_error(simrun):
    """In each of the 40 lives, about one trial in all crosses the limit within the step."""
    source = """#include <simrun/trial.h>
        typedef struct { real rate; } Data;
        typedef struct { bool failed[40]; } Outcome;
        void trial(Outcome *out, global const Data *d, Context *c) {
            for (int i = 0; i < 40; i++)
                out->failed[i] = rng_exponential(c->rng, d->rate) < 1;
        }"""
    run = simrun.model(source, "data.rate=1e-3", "trial.derivatives=rate", "trial.trials=65536")
    assert_means(run, {"failed_by_rate": np.exp(-1e-3)}, np.inf)


@pytest.mark.parametrize("first", range(0, 40, 4))
def test_random_programs_agree_with_differences(simrun, first):
    """Each trial runs the programs at the data, and with each input moved either way."""
    seeds = range(first, first + 4)
    prelude = PRELUDE.replace("posterior.h", "trial.h").replace("int few;", "int few; real x[6];")
    source = f"""{prelude}
        typedef struct {{ real {", ".join(f"y{seed}[13]" for seed in seeds)}; }} Outcome;
        {"".join(Writer(seed).function() for seed in seeds)}
        void trial(Outcome *out, global const Data *d, Context *c) {{
            for (int run = 0; run < 13; run++) {{
                real x[6];
                for (int k = 0; k < 6; k++)
                    x[k] = d->x[k] + 1e-6 * ((run == k) - (run == k + 6));
                {"".join(f"out->y{seed}[run] = s{seed}(x, d);" for seed in seeds)}
            }}
        }}"""
    settings = ["device.precision=double", "trial.derivatives=x", "trial.trials=1", "trial.bins=0"]
    point = np.random.default_rng(first).normal(size=6)
    run = simrun.model(source, *settings, data=DATA | {"x": point})
    assert "has no derivative" in run.attrs.get("difference_cause", "has no derivative")
    assert run.attrs["pathwise_fields"]
    for seed in seeds:
        values = run[f"mean/y{seed}"]
        slopes = (values[:6] - values[6:12]) / 2e-6
        np.testing.assert_allclose(run[f"mean/y{seed}_by_x"][12], slopes, rtol=1e-4, atol=1e-6)


WEIGHTED = """
#include <simrun/trial.h>
typedef struct { real mu[K], level, floor LOWER(0); } Data;
typedef struct { real excess[K]; bool ruin; real w, when MISSING; } Outcome;

void trial(Outcome *out, global const Data *d, Context *c) {
    real loss = 4 + rng_normal(c->rng), mu = d->mu[0] + 2 * d->mu[1];
    out->w = exp(normal_lpdf(loss, mu, 1) - normal_lpdf(loss, 4, 1));
    for (int k = 0; k < K; k++)
        out->excess[k] = fmax(loss - d->level - k, 0);
    out->ruin = loss > d->level + sqrt(d->floor) * sqrt(d->floor);
    out->when = NAN;
}
"""


def test_arrays_likelihood_ratios_and_an_input_on_its_bound(simrun):
    ini = "[data]\nmu = 0.2, -0.1\nlevel = 4\nfloor = 0\n[trial]\nimportance = w\n"
    run = simrun.model(WEIGHTED, "trial.derivatives=mu,level,floor", ini=ini)
    tails = SF([4, 5])
    exact = {"excess_by_mu": np.outer(tails, [1, 2]), "excess_by_level": -tails}
    exact |= {"ruin_by_mu": PDF(4) * np.array([1, 2]), "ruin_by_level": -PDF(4)}
    assert_means(run, exact | {"ruin_by_floor": -PDF(4)}, 0.1)
    assert run.attrs["differenced_fields"] == "ruin_by_level ruin_by_floor"
    assert "when may be MISSING" in run.stderr


def test_code_that_cannot_be_followed_is_differenced(simrun):
    source = MODEL % ("y", "again: if (rng_uniform(&own) < 0.5) goto again; out->y = x * x;")
    run = simrun.model(source, "data.a=0.5", "data.off=0", "trial.derivatives=a")
    assert_means(run, {"y_by_a": 1}, 0.01)
    assert "goto" in run.attrs["difference_cause"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("dates", "no derivative by 'dates', which is int"),
        ("drift", "no derivative by 'drift', which is DERIVED"),
        ("sport", "did you mean 'spot'?"),
    ],
)
def test_only_real_data_are_inputs(simrun, name, message):
    assert message in simrun.run(CALLS, f"trial.derivatives={name}", status=2).stderr
