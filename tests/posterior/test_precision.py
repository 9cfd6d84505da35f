"""`precision = auto` for posteriors, and what keeps the digits of single precision."""

import shutil
import signal

import h5py
import numpy as np
import pytest
from cluster_support import STOPPED, Job, assert_same, checkpoint_ends, sample
from exact import assert_mean, assert_moments
from mpi_support import USUAL
from scipy import integrate, special, stats
from storage.test_mpi import mpirun


def density(params, body, data="", more=""):
    return f"""
        #include <simrun/posterior.h>
        {f"typedef struct {{ {data} }} Data;" if data else ""}
        typedef struct {{ {params} }} Params;
        {more}
        real log_prior(shared const Params *p, global const Data *d) {{ {body} }}
    """


def assert_choice(run, precision, *words):
    (line,) = [line for line in run.stderr.splitlines() if line.startswith("Precision:")]
    assert run.attrs["precision"] == precision
    assert line == f"Precision: {precision}, since {run.attrs['precision_reason']}"
    assert all(word in line for word in words), line


# Times that are far from `origin` for their gaps, but not for their own spread. So only the
# posterior shows what rounding does to them.
GAPS = density(
    "real mu;",
    "return 0;",
    "real start[N], end[N];",
    """#define OBSERVATIONS N
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        return normal_lpdf(d->end[i] - d->start[i], p->mu, 0.01);
    }""",
)
LENGTHS = np.random.default_rng(1).normal(0.5, 0.01, 20)


def write_times(simrun, name, origin, shift=0):
    start = origin * np.linspace(1.01, 1.99, len(LENGTHS)) + 0.123
    rows = (f"{a!r},{b!r}" for a, b in np.column_stack([start, start + LENGTHS + shift]).tolist())
    simrun.write(name, "start,end\n" + "\n".join(rows) + "\n")


@pytest.fixture
def gaps(simrun):
    write_times(simrun, "near.csv", 1)
    write_times(simrun, "far.csv", 1e6)
    job = Job(simrun, "chees")
    job.config = simrun.configure(GAPS, "data = far.csv\n")
    job.settings = {"mcmc.chains": 70, "mcmc.warmup": 60, "mcmc.draws": 100}
    job.settings["run.launch_length"] = 25  # so that every run has the same pauses
    return job


def assert_gaps(draws):
    assert_moments(draws, LENGTHS.mean(), 0.01**2 / len(LENGTHS), "mu")


def test_each_task_of_a_sweep_chooses_and_all_merge(gaps):
    simrun = gaps.simrun
    settings = ["sweep.model.data=near.csv,far.csv", "mcmc.chains=64", "mcmc.draws=400"]
    near, far = (simrun.run(gaps.config, *settings, "--task", task) for task in (0, 1))
    near.path, far.path = sorted(simrun.folder.glob("result*.h5"))
    assert_choice(near, "single")
    assert_choice(far, "double", "rounding the data in", "moves the posterior")
    simrun("merge", "-o", "all.h5", near.path, far.path)
    with h5py.File(simrun.folder / "all.h5") as file:
        layers = file["posterior/mu"][()]
    for run in (near, far):
        assert_gaps(run["posterior/mu"])
        assert any(np.array_equal(layer, run["posterior/mu"]) for layer in layers)


def test_a_change_of_precision_gives_the_run_in_double_whatever_kills_it(gaps):
    reference, calls = gaps.trace()
    assert not gaps.part.exists()
    assert reference.datasets() == gaps.run("device.precision=double").datasets()
    removals = 1 + np.flatnonzero([call.startswith("unlink checkpoint") for call in calls])
    ends = checkpoint_ends(calls)
    change = removals[removals > ends[0]][0]
    assert change < ends[-1], "no checkpoint in single precision was removed"
    for at in [ends[0] + 1, *sample(range(change - 2, change + 8), 3, seed=1), ends[-1] + 1]:
        gaps.path.unlink()
        gaps.strike(at, signal.SIGKILL, status=-signal.SIGKILL)
        resumed = gaps.run()
        assert_same(resumed, reference)
        assert not gaps.part.exists()
    assert "Precision: double, as in the stored run" in resumed.stderr


def test_stored_work_keeps_its_precision_and_knows_its_data(gaps):
    reference = gaps.reference()
    gaps.run("mcmc.draws=50")
    longer = gaps.run()
    assert "Precision: double, as in the stored run" in longer.stderr
    assert longer.datasets() == reference.datasets()
    assert "finished already" in gaps.run().stderr

    write_times(gaps.simrun, "far.csv", 1e6, shift=1e-7)  # the same numbers as floats
    assert "finished already" not in gaps.run().stderr
    assert gaps.run("device.precision=single").attrs["precision"] == "single"
    assert_choice(gaps.run(), "double")


@pytest.mark.skipif(
    not (shutil.which("mpirun") and USUAL.binary.exists()), reason="needs mpirun and simrun-mpi"
)
def test_ranks_change_precision_together(gaps):
    reference = gaps.reference()
    mpirun(gaps, [2, "run.time_limit=0s"], status=STOPPED)
    assert_same(mpirun(gaps, [2]), reference)


@pytest.mark.parametrize("rows", [1, 2000])
def test_a_probability_near_one_keeps_its_tail(simrun, rows):
    more = f"""
        #define OBSERVATIONS {rows}
        real log_likelihood(shared const Params *p, global const Data *d, int i) {{
            return binomial_lpmf({100000 // rows}, {100000 // rows}, p->p);
        }}
    """
    source = density("real p BETWEEN(0, 1);", "return beta_lpdf(p->p, 0.5, 0.5);", more=more)
    run = simrun.model(source, "mcmc.draws=1000")
    assert_choice(run, "double", "tail of p")
    exact = stats.beta(0.5, 100000.5)
    assert_mean(1 - run["posterior/p"], exact.mean(), "1 - p", 0.02 * exact.mean())
    assert_mean(1 - run["posterior/p"] < exact.ppf(0.03), 0.03, "its lowest tail", 0.003)
    assert run.attrs["sampling_non_finite"] == 0


def test_large_terms_that_cancel_call_for_double(simrun):
    body = "real a = 1e6 + p->x; return lgamma(a + 1) - lgamma(a) - log(a) - p->x * p->x / 2;"
    run = simrun.model(density("real x;", body))
    assert_choice(run, "double", "differences of the log density")
    assert_moments(run["posterior/x"], 0, 1, "x")


def test_a_nearly_singular_covariance_calls_for_double(simrun):
    x = np.linspace(0, 1, 12)
    y = np.sin(5 * x) + 0.001 * np.random.default_rng(2).normal(size=len(x))
    body = """
        real c[N][N], zero[N] = {0};
        for (int a = 0; a < N; a++)
            for (int b = 0; b <= a; b++)
                c[a][b] = 4 * exp(-3 * pow(d->x[a] - d->x[b], 2)) + (a == b) * p->s * p->s;
        cholesky_decompose(c, N);
        return multi_normal_cholesky_lpdf(d->y, zero, c, N) - p->s;
    """
    run = simrun.model(density("real s LOWER(0);", body, "real x[N], y[N];"), data={"x": x, "y": y})
    assert_choice(run, "double")

    logs = np.linspace(np.log(1e-5), np.log(0.1), 2000)
    values, vectors = np.linalg.eigh(4 * np.exp(-3 * np.subtract.outer(x, x) ** 2))
    variances = values + np.exp(2 * logs)[:, None]
    levels = logs - np.exp(logs) - ((y @ vectors) ** 2 / variances + np.log(variances)).sum(1) / 2
    exact = integrate.trapezoid(special.softmax(levels) * logs)
    assert_mean(np.log(run["posterior/s"]), exact, "log s", 0.02)


def test_a_density_that_single_cannot_start_on_runs_in_double(simrun):
    run = simrun.model(density("real x;", "return log(exp(-200 - p->x * p->x / 2));"))
    assert_choice(run, "double", "starting point")
    assert_moments(run["posterior/x"], 0, 1, "x")


def walled(count, term):
    """A standard normal, and a term in z: the standardised sum of its coordinates."""
    body = f"""
        real z = 0;
        for (int k = 0; k < {count}; k++)
            z += p->x[k] / sqrt((real){count});
        return {term} - dot_product(p->x, p->x, {count}) / 2;
    """
    return density(f"real x[{count}];", body)


# Both are constant, until a float's exp overflows or underflows at z = 2.
WALLS = {
    "nan": "log(1 + exp(44 * z)) - log(2 + 2 * exp(44 * z))",
    "zero": "(z > 1 ? log(exp(-52 * z)) + 52 * z : 0)",
}


@pytest.mark.parametrize(("wall", "count"), [("nan", 1), ("nan", 30), ("zero", 30)])
def test_a_wall_that_double_lacks_calls_for_double(simrun, wall, count):
    run = simrun.model(walled(count, WALLS[wall]))
    assert_choice(run, "double")
    assert_moments(run["posterior/x"].sum(-1), 0, count, "the sum")
    assert "warning" not in run.stderr


def test_a_wall_that_double_has_too_is_left_in_single(simrun):
    assert_choice(simrun.model(walled(30, "(z > 2 ? -INFINITY : 0)")), "single")


def test_single_serves_many_cut_points_and_the_middle_of_a_wide_interval(simrun):
    """Under a logistic prior, the cut points' probabilities are those of a Dirichlet."""
    body = """
        real lp = normal_lpdf(p->wide, 0.5, 0.001), below = 0;
        for (int k = 0; k <= 30; k++) {
            real upto = k < 30 ? inv_logit(p->cut[k]) : 1;
            lp += 5 * log(upto - below) + (k < 30 ? logistic_lpdf(p->cut[k], 0, 1) : 0);
            below = upto;
        }
        return lp;
    """
    run = simrun.model(density("real cut[30] ORDERED, wide BETWEEN(-1e6, 1e6);", body))
    assert_choice(run, "single")
    assert "warning" not in run.stderr
    assert_moments(run["posterior/wide"], 0.5, 1e-6, "wide")
    below = 6 * np.arange(1, 31)
    exact = special.digamma(below) - special.digamma(6 * 31 - below)
    assert_mean(run["posterior/cut"], exact, "cut", 0.01)


@pytest.mark.parametrize("sampler", ["chees", "metropolis"])
def test_a_prior_of_many_terms_is_summed_accurately(simrun, sampler):
    y = np.random.default_rng(3).normal(size=100000).astype(np.float32).astype(float)
    more = """
        real all_terms(real mu, global const Data *d) {
            real lp = 0;
            for (int i = 0; i < N; i++)
                lp += -1 - (d->y[i] - mu) * (d->y[i] - mu) / 2;
            return lp;
        }
    """
    source = density("real mu;", "return all_terms(p->mu, d);", "real y[N];", more)
    settings = [f"mcmc.sampler={sampler}", "mcmc.chains=4", "mcmc.warmup=100", "mcmc.draws=50"]
    run = simrun.model(source, *settings, data={"y": y})
    assert_choice(run, "single")
    mu = run["posterior/mu"].astype(float)
    exact = -len(y) * (1 + (y.var() + (mu - y.mean()) ** 2) / 2)
    # The total, near 150,000, is a float in the end. A plain sum is off by about 0.5.
    assert np.abs(run["sample_stats/lp"] - exact).max() < np.spacing(np.float32(150000))


SCALES = density(
    "real x[3];",
    """real lp = 0;
    for (int k = 0; k < 3; k++)
        lp += normal_lpdf(p->x[k], d->mean[k], d->sd[k]);
    return lp;""",
    "real mean[3], sd[3];",
)


@pytest.mark.parametrize(
    ("mean", "sd"),
    [
        ([1e-14] * 3, [1e-15] * 3),
        ([0, 0, 0], [1e-15, 1, 1e15]),
        ([1e10, 1e-14, 6e24], [1e9, 1e-15, 1e22]),
        ([1e15, -1e6, 5], [1e11, 100, 0.001]),
    ],
)
def test_warm_up_reaches_any_scale_in_single(simrun, mean, sd):
    run = simrun.model(SCALES, "mcmc.draws=500", data={"mean": mean, "sd": sd})
    assert_choice(run, "single")
    assert "warning" not in run.stderr
    assert_moments((run["posterior/x"].astype(float) - mean) / sd, 0, 1, "x")
    assert run.attrs["sampling_gradients"] < 8 * run.attrs["sampling_transitions"]


def test_data_in_large_units_are_reached(simrun):
    """Fifty observations of 4e15 and 6e15, under Jeffreys' prior."""
    body = (
        "return 25 * (normal_lpdf(4e15, p->mu, p->s) + normal_lpdf(6e15, p->mu, p->s)) - log(p->s);"
    )
    run = simrun.model(density("real mu, s LOWER(0);", body), "mcmc.draws=500")
    assert_moments(run["posterior/mu"].astype(float) / 1e15, 5, 1 / 47, "mu")


def test_a_sparse_dirichlet_keeps_the_shares_that_single_takes_for_0(simrun):
    body = (
        "real alpha[] = {6.05, 3.05, 1.05, 0.05, 0.05}; return dirichlet_lpdf(p->theta, alpha, 5);"
    )
    run = simrun.model(density("real theta[5] SIMPLEX;", body), "mcmc.draws=1000")
    assert_choice(run, "double")
    alpha = np.array([6, 3, 1, 0, 0]) + 0.05
    exact = special.digamma(alpha) - special.digamma(alpha.sum())
    assert_mean(np.log(run["posterior/theta"]), exact, "log theta", 0.3)


def test_a_prediction_that_single_would_coarsen_calls_for_double(simrun):
    more = """
        typedef struct { real y; } Predicted;
        void predict(global Predicted *out, shared const Params *p, global const Data *d,
                     Context *c) {
            out->y = 1e8 + rng_normal(c->rng, p->x, 1);
        }
    """
    run = simrun.model(density("real x;", "return -p->x * p->x / 2;", more=more), "mcmc.draws=500")
    assert_choice(run, "double", "prediction y")
    assert_moments(run["posterior_predictive/y"] - 1e8, 0, 2, "y")


TOO_SPARSE = density(
    "real theta[5] SIMPLEX;",
    "real a[] = {6.005, 3.005, 1.005, 0.005, 0.005}; return dirichlet_lpdf(p->theta, a, 5);",
)


def test_many_chains_find_shares_too_small_for_double_early_in_warm_up(simrun):
    run = simrun.model(TOO_SPARSE, "mcmc.chains=1024", "device.precision=double", status=1)
    assert "theta lies below 1e-308, which even double precision cannot hold" in run.stderr
    assert "retried" not in run.stderr


def test_shares_too_small_even_for_double_are_named_as_the_cause(simrun):
    """Two chains are too few for warm-up to tell, so it is left to the verdict."""
    run = simrun.model(TOO_SPARSE, "mcmc.chains=2")
    batches = run["posterior/theta"][..., :3].reshape(32, -1, 3)  # two means give no standard error
    assert_mean(batches, np.array([6.005, 3.005, 1.005]) / 10.025, "theta", 0.01)
    assert "even double precision cannot hold" in run.stderr
