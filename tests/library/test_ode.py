"""ode_solve against SciPy, its failures, and the test of a posterior's solutions."""

import itertools
import re

import numpy as np
import pytest
from library_support import REALS, compute
from scipy.integrate import solve_ivp

# Each has three states, and one parameter k. They share one call of ode_solve, and so one build.
RATES = """
void rates(real *r, real t, const real *y, int problem, real k) {
    if (problem == 0) {
        r[0] = -0.04 * y[0] + 1e4 * y[1] * y[2];
        r[2] = k * y[1] * y[1];
        r[1] = -r[0] - r[2];
    } else if (problem == 1) {
        r[0] = y[1];
        r[1] = k * (1 - y[0] * y[0]) * y[1] - y[0];
    } else if (problem == 2) {
        r[0] = -k * y[0];
        r[1] = k * y[0] - 0.3 * y[1] + 0.1 * y[2] + (t >= 30 && t < 35 ? 8 : 0);
        r[2] = 0.1 * (y[1] - y[2]);
    } else if (problem == 3) {
        r[0] = k * (sin(t) - y[0]) + cos(t);
    } else if (problem == 4) {
        r[0] = -k * y[0] * y[1];
        r[1] = 1e-18 * k * y[0] * y[1] - y[1];
    } else {
        r[0] = k * y[0] * y[0];
    }
}
"""
# A row is the problem, k, the two times, whether it goes on from the last row, and what is added.
SOLVE_ROWS = """
    real y[3];
    for (int row = 0; row < INPUTS / 8; row++) {
        global const real *x = &d->input[8 * row];
        for (int i = 0; i < 3; i++)
            y[i] = (x[4] ? y[i] : 0) + x[5 + i];
        ode_solve(rates, y, 3, x[2], x[3], (int)x[0], x[1]);
        for (int i = 0; i < 3; i++)
            d->output[3 * row + i] = y[i];
    }
"""


def rates(t, y, problem, k):
    if problem == 0:
        first, last = -0.04 * y[0] + 1e4 * y[1] * y[2], k * y[1] ** 2
        return [first, -first - last, last]
    if problem == 1:
        return [y[1], k * (1 - y[0] ** 2) * y[1] - y[0], 0]
    if problem == 2:
        central = k * y[0] - 0.3 * y[1] + 0.1 * y[2] + 8 * (30 <= t < 35)
        return [-k * y[0], central, 0.1 * (y[1] - y[2])]
    if problem == 3:
        return [k * (np.sin(t) - y[0]) + np.cos(t), 0, 0]
    return [-k * y[0] * y[1], 1e-18 * k * y[0] * y[1] - y[1], 0]


def schedule(problem, k, times, added, again=(0, 0, 0)):
    return [
        (problem, k, start, end, i > 0, *(again if i else added))
        for i, (start, end) in enumerate(itertools.pairwise(times))
    ]


DOSE, HOURS = (100, 0, 0), [0, 12, 24, 36, 48]
PROBLEMS = {
    "robertson": schedule(0, 3e7, [0, 0.4, 40, 4e3, 4e5], (1, 0, 0)),
    "robertson_at_once": schedule(0, 3e7, [0, 4e7], (1, 0, 0)),
    "van_der_pol": schedule(1, 1, [0, 20], (2, 0, 0)),
    "stiff_van_der_pol": schedule(1, 1000, [0, 2000], (2, 0, 0)),
    "doses": schedule(2, 0.5, HOURS, DOSE, DOSE),
    "stiff_doses": schedule(2, 1e5, HOURS, DOSE, DOSE),
    "infusion_from_nothing": schedule(2, 0.5, [25, 40], (0, 0, 0)),
    "forced": schedule(3, 1e4, [0, 8], (1, 0, 0)),
    "backwards_and_nowhere": schedule(3, 0.25, [8, 2, 2], (1, 0, 0)),
    "unlike_units": schedule(4, 3e9, [0, 4], (1e9, 1e-11, 0)),
}


@pytest.fixture(scope="module", params=REALS)
def precision(request):
    return request.param


@pytest.fixture(scope="module")
def solutions(precision, module_simrun):
    rows = np.concatenate(list(PROBLEMS.values()))
    found = compute(module_simrun, precision, SOLVE_ROWS, rows.ravel(), 3 * len(rows), RATES)
    ends = np.cumsum([len(own) for own in PROBLEMS.values()])
    return dict(zip(PROBLEMS, np.split(found.reshape(-1, 3), ends[:-1]), strict=True))


def reference(rows):
    """SciPy is told where the infusion begins and ends."""
    y, states = np.zeros(3), []
    for problem, k, start, end, _, *added in rows:
        y = y + added
        times = [start, *(t for t in (30, 35) if problem == 2 and start < t < end), end]
        for span in itertools.pairwise(times):
            if span[0] != span[1]:
                y = solve_ivp(
                    rates,
                    span,
                    y,
                    "LSODA",
                    args=(problem, k),
                    rtol=1e-12,
                    atol=1e-22 if problem != 2 else 1e-13,
                ).y[:, -1]
        states.append(y)
    return np.array(states)


@pytest.mark.parametrize("name", PROBLEMS)
def test_solutions_agree_with_scipy(name, precision, solutions):
    """Errors add up over the steps, to at most a hundred times the tolerance of each."""
    tolerance = 100 * {"single": 1e-5, "double": 1e-8}[precision]
    # A dose decays to nothing, and an oscillation of about 1 passes through 0.
    floor = tolerance * {"doses": 1e-4, "stiff_doses": 1e-4, "van_der_pol": 1}.get(name, 0)
    np.testing.assert_allclose(solutions[name], reference(PROBLEMS[name]), tolerance, floor)


def test_what_is_too_stiff_for_single_is_solved_in_double(simrun):
    rows = np.array(schedule(0, 3e7, [0, 4e10], (1, 0, 0)))
    found = compute(simrun, "auto", SOLVE_ROWS, rows.ravel(), 3, RATES)
    np.testing.assert_allclose(found, reference(rows)[0], 1e-6)


def test_gradients_agree_with_finite_differences(simrun):
    """By the start, both times and k, with either method."""
    source = f"""
        #include <simrun/posterior.h>
        {RATES}
        typedef struct {{ real robertson[4], swing[4], stiff_swing[4], doses[4]; }} Params;
        const int PROBLEMS[] = {{0, 1, 1, 2}};
        const real USUAL[] = {{3e7, 1, 300, 1000}};
        real log_prior(shared const Params *p, global const Data *d) {{
            real lp = 0;
            for (int i = 0; i < 4; i++) {{
                shared const real *x =
                    i == 0 ? p->robertson : i == 1 ? p->swing : i == 2 ? p->stiff_swing : p->doses;
                real y[3] = {{2 + 0.1 * x[0]}};
                ode_solve(rates, y, 3, x[1], 20 + x[2], PROBLEMS[i], USUAL[i] * exp(0.1 * x[3]));
                lp += y[0] + 2 * y[1] + 3 * y[2];
            }}
            return lp;
        }}"""
    config = simrun.configure(source, "[device]\nprecision = double\n")
    run = simrun("check", config, "--only=gradient", status=None)
    assert run.stdout.count("agrees with finite differences") == 4, run.stdout + run.stderr


@pytest.mark.parametrize(
    ("problem", "k", "end", "cause"),
    [(5, 1, 2, "no step was short enough"), (1, 0, 1e6, "over 10,000 steps")],
)
def test_a_failed_solve_stops_a_trial_at_its_line(simrun, problem, k, end, cause):
    source = f"""#include <simrun/trial.h>
        typedef struct {{ int problem; real k, end; }} Data;
        typedef struct {{ real y; }} Outcome;
        void rates(real *r, real t, const real *y, int problem, real k);
        void trial(Outcome *out, global const Data *d, Context *c) {{
            real y[3] = {{1}};
            ode_solve_tol(rates, y, 3, 0, d->end, 1e-5, 1e-9, d->problem, d->k);
            out->y = fmax(y[0], 0);
        }}
        {RATES}"""
    data = {"problem": problem, "k": k, "end": end}
    run = simrun.model(source, "trial.trials=2", "device.precision=single", data=data, status=1)
    assert re.search(f"model.cl:7: ode_solve failed, as .*{cause}", run.stderr)


def test_a_trial_has_derivatives_through_a_solve(simrun):
    source = """
        #include <simrun/trial.h>
        typedef struct { real k; } Data;
        typedef struct { real y; } Outcome;
        void decay(real *rate, real t, const real *y, real k) { rate[0] = -k * y[0]; }
        void trial(Outcome *out, global const Data *d, Context *c) {
            real y[1] = {rng_uniform(c->rng)};
            ode_solve(decay, y, 1, 0, 2, d->k);
            out->y = y[0];
        }"""
    run = simrun.model(source, "trial.trials=1000", "trial.derivatives=k", data={"k": 0.5})
    assert run["mean/y_by_k"] == pytest.approx(-2 * run["mean/y"], rel=1e-3)


ONE_STATE = """#include <simrun/posterior.h>
    typedef struct { real limit, pulse; } Data;
    typedef struct { real k; } Params;
    void rate(real *r, real t, const real *y, real k, global const Data *d) {
        r[0] = k > d->limit ? NAN : t > 0.42 && t < 0.44 ? d->pulse : 0;
    }
    real log_prior(shared const Params *p, global const Data *d) {
        real y[1] = {0};
        ode_solve(rate, y, 1, 0, 1, p->k, d);
        return normal_lpdf(p->k, fmax(y[0], 0), 1);
    }"""
FEW = "mcmc.sampler=metropolis", "mcmc.chains=16", "mcmc.draws=400", "device.precision=single"


def test_a_posterior_counts_and_names_failed_solves_even_if_their_nan_is_hidden(simrun):
    run = simrun.model(ONE_STATE, *FEW, data={"limit": 1.5, "pulse": 0})
    count = run.attrs["sampling_non_finite"]
    assert count > 0
    assert 1.4 < run["posterior/k"].max() <= 1.5
    assert re.search(rf"{count} of \d+ transitions .*model.cl:9: ode_solve failed", run.stderr)


def test_a_solve_that_always_fails_is_named(simrun):
    run = simrun.model(ONE_STATE, *FEW, data={"limit": -100, "pulse": 0}, status=1)
    assert "model.cl:9: ode_solve failed" in run.stderr


def test_a_pulse_that_the_steps_miss_stops_a_posterior(simrun):
    run = simrun.model(ONE_STATE, *FEW, data={"limit": 100, "pulse": 50}, status=2)
    assert "model.cl:9: ode_solve is not accurate enough" in run.stderr


ORAL_DOSE = """#include <simrun/posterior.h>
    typedef struct { real time[N], seen[N]; int steps UPPER(200); real usual; } Data;
    typedef struct { real absorption LOWER(0); } Params;
    #define OBSERVATIONS N
    void kinetics(real *rate, real t, const real *a, real absorption) {
        rate[0] = -absorption * a[0];
        rate[1] = absorption * a[0] - 0.08 * a[1];
    }
    real log_prior(shared const Params *p, global const Data *d) {
        real a[2] = {1, 0};
        ode_rk4(kinetics, a, 2, 0, 0.1, 5, 1);
        return lognormal_lpdf(p->absorption, log(d->usual), 0.3) + a[0];
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        real a[2] = {1, 0};
        ode_rk4(kinetics, a, 2, 0, d->time[i], d->steps, p->absorption);
        return normal_lpdf(d->seen[i], a[1], 0.02);
    }"""
SAMPLES = {"time": [12, 24], "seen": [0.39, 0.15]}


@pytest.mark.parametrize(("steps", "usual"), [(20, 3), (200, 18)])
def test_too_few_steps_of_rk4_stop_a_posterior_at_their_line(simrun, steps, usual):
    """With 200 steps the method turns unstable so abruptly that no chain's density is wrong. A
    fifth of the mass lies beyond, among the rejected proposals."""
    run = simrun.model(ORAL_DOSE, *FEW, data=SAMPLES | {"steps": steps, "usual": usual}, status=2)
    assert "model.cl:16: ode_rk4 has too few steps" in run.stderr


def test_enough_steps_of_rk4_pass(simrun):
    run = simrun.model(ORAL_DOSE, *FEW, data=SAMPLES | {"steps": 80, "usual": 3})
    assert "ode_rk4" not in run.stderr


def test_each_of_many_fits_has_its_steps_tested(simrun):
    simrun.write(
        "sites.csv", "site,time,seen\nearly,1,0.9\nearly,2,0.87\nlate,12,0.39\nlate,24,0.15\n"
    )
    settings = "model.data=sites.csv", "model.each=site", "data.steps=20", "data.usual=3"
    run = simrun.model(ORAL_DOSE, *FEW, *settings, status=None)
    assert np.isfinite(run["posterior/absorption"]).all(axis=(0, 1)).tolist() == [True, False]
    assert "ode_rk4 has too few steps" in run.stdout + run.stderr
