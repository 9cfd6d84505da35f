"""A regression on tensor cores, real or imitated, has the plain density and gradient.

tests/unit/test_predictor.c says which sums count as a linear predictor.
"""

import numpy as np
import pytest
from conftest import LONG
from exact import assert_moments

# The imitation is too slow for more than a few transitions.
SLOW_ON_A_CPU = pytest.mark.skipif(
    False if LONG else "not config.getoption('gpu')",
    reason="slow on a CPU: make check-long and pytest --gpu run it",
)

BY_GROUP = "mcmc.layout=work_group"
TEAM = "mcmc.slices=32"  # on an NVIDIA GPU

# The sum skips a column, shares its coefficients with another term, and leaves its counter in use.
AWKWARD = """
    #include <simrun/posterior.h>
    typedef struct { real X[N][D] MISSING, y[N]; int group[N]; real centre[D] DERIVED; } Data;
    typedef struct { real beta[D], effect[3]; real sigma LOWER(0); real halved[D] DERIVED; } Params;
    #define OBSERVATIONS N
    void prepare(global Data *d) {
        for (int k = 0; k < D; k++)
            d->centre[k] = k / 8.0;
    }
    void derive(shared Params *p, global const Data *d) {
        for (int k = 0; k < D; k++)
            p->halved[k] = p->beta[k] / 2;
    }
    real log_prior(shared const Params *p, global const Data *d) {
        return -dot_product(p->beta, p->beta, D) - dot_product(p->effect, p->effect, 3) - p->sigma;
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        real mean = p->effect[d->group[i]];
        int k;
        for (k = 1; k < D; k++)
            mean = p->halved[k] * (d->X[i][k] - d->centre[k]) + mean;
        if (isnan(mean))
            return 0;
        return normal_lpdf(d->y[i], mean + p->halved[k - 1], 5 + p->sigma);
    }
"""

LINEAR = """
    #include <simrun/posterior.h>
    typedef struct { real X[N][D], y[N]; } Data;
    typedef struct { real beta[D]; } Params;
    #define OBSERVATIONS N
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        real miss = d->y[i] - dot_product(d->X[i], p->beta, D);
        return -0.5 * miss * miss;
    }
"""


def singles(values):
    return values.astype(np.float32).astype(float)


def awkward_density(run, x, y, group):
    beta, effect, sigma = (
        run[f"posterior/{name}"].astype(float) for name in ("beta", "effect", "sigma")
    )
    centred = singles(x - np.arange(x.shape[1]) / 8)
    mean = effect[..., group] + beta[..., 1:] / 2 @ centred[:, 1:].T + beta[..., -1:] / 2
    scale = 5 + sigma[..., None]
    terms = -(((y - mean) / scale) ** 2) / 2 - np.log(scale * np.sqrt(2 * np.pi))
    return np.nansum(terms, -1) - (beta**2).sum(-1) - (effect**2).sum(-1) - sigma + np.log(sigma)


@pytest.mark.parametrize(
    ("rows", "columns", "settings"),
    [
        (200, 20, "mcmc.sampler=chees mcmc.slice_groups=3"),
        pytest.param(85, 20, "mcmc.sampler=chees mcmc.slices=2", marks=SLOW_ON_A_CPU),
        pytest.param(2200, 13, "mcmc.sampler=nuts mcmc.slices=1", marks=SLOW_ON_A_CPU),
        pytest.param(150, 33, "mcmc.sampler=nuts mcmc.slices=3", marks=SLOW_ON_A_CPU),
        pytest.param(96, 70, "mcmc.sampler=chees device.shared=global", marks=SLOW_ON_A_CPU),
        (45, 17, f"{BY_GROUP} mcmc.sampler=chees mcmc.slices=64 mcmc.chains=3"),
        pytest.param(300, 131, f"{BY_GROUP} mcmc.sampler=chees {TEAM}", marks=SLOW_ON_A_CPU),
        pytest.param(70, 290, f"{BY_GROUP} mcmc.sampler=nuts {TEAM}", marks=SLOW_ON_A_CPU),
        pytest.param(200, 49, f"{BY_GROUP} {TEAM} device.shared=global", marks=SLOW_ON_A_CPU),
    ],
)
def test_chains_take_the_plain_path(simrun, request, rows, columns, settings):
    if BY_GROUP in settings:
        request.getfixturevalue("work_group_runtime")
    rng = np.random.default_rng(3)
    x, y = singles(rng.normal(size=(rows, columns))), singles(rng.normal(size=rows))
    x[::9, 2] = np.nan
    group = rng.integers(3, size=rows)
    data = {"X": np.where(np.isnan(x), None, x), "y": y, "group": group}
    ini = "[mcmc]\nchains = 37\nwarmup = 4\ndraws = 2\nmax_steps = 3\nmax_depth = 2\n"
    config = simrun.configure(AWKWARD, ini, data)
    plain, run = (
        simrun.run(config, f"mcmc.tensor_cores={choice}", *settings.split())
        for choice in ("no", "yes")
    )
    assert "tensor_cores = yes" in run.attrs["configuration"]
    assert "imitates them very slowly" in run.stderr or "NVIDIA" in run.attrs["device"]
    np.testing.assert_allclose(run["sample_stats/lp"], awkward_density(run, x, y, group), rtol=2e-6)

    # A wrong slope would part the paths by about as much as they move.
    assert np.abs(np.diff(plain["posterior/beta"], axis=1)).mean() > 1e-2
    assert np.abs(run["posterior/beta"] - plain["posterior/beta"]).max() < 1e-3

    again = simrun.write("again.ini", run.attrs["configuration"])
    assert simrun.run(again, "run.launch_length=1").datasets() == run.datasets()


@pytest.mark.parametrize("layout", ["mcmc.slices=1", f"{BY_GROUP} {TEAM}"])
@pytest.mark.parametrize("rows", [21, pytest.param(1203, marks=SLOW_ON_A_CPU)])
def test_predictors_keep_twenty_bits_whatever_the_columns_units(simrun, request, rows, layout):
    """The term reads no other parameter, so it runs where the product leaves it."""
    if BY_GROUP in layout:
        request.getfixturevalue("work_group_runtime")
    rng = np.random.default_rng(6)
    units = 10.0 ** np.arange(-9, 9)
    x, y = singles(rng.normal(size=(rows, 18)) * units), singles(rng.normal(size=rows))
    start = singles(rng.normal(size=18) / units)
    ini = "[mcmc]\nsampler = chees\ntensor_cores = yes\nchains = 5\nwarmup = 0\ndraws = 1\n"
    ini += f"max_steps = 2\n[init]\nbeta = {', '.join(map(str, start))}\n"
    run = simrun.model(
        LINEAR, "device.precision=single", *layout.split(), ini=ini, data={"X": x, "y": y}
    )
    assert "tensor_cores = yes" in run.attrs["configuration"]
    beta = run["posterior/beta"].astype(float)
    misses = y - beta @ x.T
    allowed = 2.0**-20 * (np.abs(misses) * (np.abs(beta) @ np.abs(x).T)).sum(-1)
    assert (np.abs(run["sample_stats/lp"] + (misses**2).sum(-1) / 2) < allowed).all()


@SLOW_ON_A_CPU
@pytest.mark.parametrize("sampler", ["chees", "nuts"])
def test_nearly_collinear_columns_give_the_exact_posterior(simrun, sampler):
    """The columns are like calendar years, and the condition number is over 1,000."""
    rng = np.random.default_rng(4)
    x = singles(1 + rng.normal(size=(1000, 14)) / 300)
    y = singles(x @ rng.normal(size=14) + rng.normal(size=1000))
    assert np.linalg.cond(x) > 1000
    ini = f"[mcmc]\nsampler = {sampler}\ntensor_cores = yes\nchains = 128\ndraws = 200\n"
    run = simrun.model(LINEAR, ini=ini, data={"X": x, "y": y})
    covariance = np.linalg.inv(x.T @ x)
    assert_moments(run["posterior/beta"], covariance @ x.T @ y, np.diag(covariance), "beta")
    assert run["sample_stats/n_steps"].mean() < 10


@pytest.mark.skipif("not config.getoption('gpu')", reason="only NVIDIA's GPUs have teams")
@pytest.mark.parametrize("sampler", ["chees", "nuts", "tempering"])
def test_a_team_gives_the_exact_posterior_of_a_wide_regression_with_groups(simrun, sampler):
    source = """
        #include <simrun/posterior.h>
        typedef struct { real X[N][D], y[N]; int group[N] BETWEEN(0, 29); } Data;
        typedef struct { real z[D], effect[30], beta[D] DERIVED; } Params;
        #define OBSERVATIONS N
        void derive(shared Params *p, global const Data *d) {
            for (int k = 0; k < D; k++)
                p->beta[k] = p->z[k] / 8;
        }
        real log_prior(shared const Params *p, global const Data *d) {
            return -(dot_product(p->z, p->z, D) + dot_product(p->effect, p->effect, 30)) / 2;
        }
        real log_likelihood(shared const Params *p, global const Data *d, int i) {
            real mean = dot_product(d->X[i], p->beta, D);
            return normal_lpdf(d->y[i], mean + p->effect[d->group[i]], 1);
        }
    """
    rng = np.random.default_rng(7)
    x, y = singles(rng.normal(size=(500, 80))), singles(rng.normal(size=500))
    group = rng.integers(30, size=500)
    ini = f"[mcmc]\nsampler = {sampler}\nchains = 101\nwarmup = 200\ndraws = 100\n"
    run = simrun.model(source, ini=ini, data={"X": x, "y": y, "group": group})
    assert "in teams of 8" in run.stderr
    design = np.hstack([x / 8, np.eye(30)[group]])
    covariance = np.linalg.inv(design.T @ design + np.eye(110))
    draws = np.concatenate([run["posterior/z"], run["posterior/effect"]], axis=-1).astype(float)
    assert_moments(draws, covariance @ design.T @ y, np.diag(covariance), "coefficients")
    again = simrun.write("again.ini", run.attrs["configuration"])
    assert simrun.run(again, "run.launch_length=7").datasets() == run.datasets()


@pytest.mark.parametrize(
    ("others", "layout"), [(1, "work_item"), (0, "work_item"), (1, "work_group")]
)
def test_a_code_for_a_gap_costs_the_other_entries_no_bits(simrun, request, others, layout):
    """Scaled to suit 1e30, its column's other entries or the other coefficients would be 0."""
    if layout == "work_group":
        request.getfixturevalue("work_group_runtime")
    rng = np.random.default_rng(5)
    x, y = singles(rng.normal(size=(40, 3))), singles(rng.normal(size=40))
    x[:, 1] *= others
    x[7, 1] = 1e30
    source = LINEAR.replace("return", "return d->X[i][1] > 1e20 ? 0 :")
    ini = "[mcmc]\ntensor_cores = yes\nchains = 32\nwarmup = 20\ndraws = 2\n"
    run = simrun.model(source, f"mcmc.layout={layout}", ini=ini, data={"X": x, "y": y})
    assert "entries of very different sizes" in run.stderr
    misses = np.delete(y - run["posterior/beta"].astype(float) @ x.T, 7, axis=-1)
    np.testing.assert_allclose(run["sample_stats/lp"], -(misses**2).sum(-1) / 2, rtol=1e-6)


def test_a_gaussian_basis_keeps_the_tensor_cores_and_its_bits(simrun, work_group_runtime):
    """Most of each column is far below its largest entry, and yet none dwarfs the others."""
    places = np.linspace(0, 17, 60)
    x, y = singles(np.exp(-((places[:, None] - np.arange(18)) ** 2) / 2)), singles(np.sin(places))
    ini = "[mcmc]\nsampler = chees\ntensor_cores = yes\nchains = 5\nwarmup = 0\ndraws = 1\n"
    settings = f"device.precision=single mcmc.max_steps=2 {BY_GROUP} {TEAM}"
    run = simrun.model(LINEAR, *settings.split(), ini=ini, data={"X": x, "y": y})
    assert "tensor_cores = yes" in run.attrs["configuration"]
    misses = y - run["posterior/beta"].astype(float) @ x.T
    np.testing.assert_allclose(run["sample_stats/lp"], -(misses**2).sum(-1) / 2, rtol=1e-6)


def test_a_run_that_cannot_use_them_says_why(simrun):
    run = simrun.run("configs/model.ini", "mcmc.tensor_cores=yes", "mcmc.draws=10")
    assert "without tensor cores" in run.stderr
    assert "a sum of data times parameters" in run.stderr
    assert "tensor_cores = no" in run.attrs["configuration"]


def test_rows_too_long_for_private_memory_keep_the_plain_loop(simrun):
    ini = "[mcmc]\ntensor_cores = yes\nsampler = chees\nchains = 4\nwarmup = 0\ndraws = 1\n"
    run = simrun.model(LINEAR, ini=ini, data={"X": np.ones((2, 1025)), "y": np.ones(2)})
    assert "at most 1024 columns" in run.stderr
