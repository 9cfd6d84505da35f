"""What becomes of a draw with invalid parameters, in each kind of model."""

import json

import h5py
import numpy as np
import pytest
from scipy import stats

# From a statement to what its message says, when x is -1.5.
DRAWS = {
    "y = rng_normal(c->rng, 2, x);": "rng_normal has mu = 2, sigma = -1.5, but needs",
    "y = rng_student_t(c->rng, 3, sqrt(x), 1);": "nu = 3, mu = NaN, sigma = 1,",
    "y = rng_uniform(c->rng, 0, x);": "alpha = 0, beta = -1.5,",
    "y = rng_binomial(c->rng, 100, 1 - x / 1e7);": "n = 100, theta = 1.0000001",
    "y = rng_poisson(c->rng, x * -1e9);": "lambda = 1.5e+09,",
    "y = rng_neg_binomial_2(c->rng, 3, x);": "mu = 3, phi = -1.5,",
    "y = rng_int(c->rng, (int)x);": "rng_int has n = -1,",
    "y = rng_categorical(c->rng, w, 2);": "sum of theta = 0.999,",
    "rng_dirichlet(c->rng, v, a, 2);": "i = 1, alpha[i] = -1.5,",
    "y = rng_normal(c->rng, rng_gamma(c->rng, x, 1), 1);": "rng_gamma has alpha = -1.5,",
    "while (y == 0) y = rng_poisson(c->rng, x);": "rng_poisson has lambda = -1.5,",
    "do y = wait(c->rng, x); while (y < 1);": "rng_exponential has beta = -1.5,",
}
FIRST_LINE = 8
TRIAL = """#include <simrun/trial.h>
typedef struct { int which; real x; } Data;
typedef struct { real y; } Outcome;
real wait(Rng *rng, real rate) { return rng_exponential(rng, rate); }
void trial(Outcome *out, global const Data *d, Context *c) {
    real x = d->x, y = 0, v[2], a[2] = {1, x}, w[2] = {0.5, 0.499};
    switch (c->world < 40000 ? -1 : d->which + (int)(0 * x)) {
"""
TRIAL += "".join(f"case {i}: {statement} break;\n" for i, statement in enumerate(DRAWS))
TRIAL += "}\n    out->y = y;\n}\n"


@pytest.mark.parametrize(("which", "statement"), list(enumerate(DRAWS)))
def test_a_trial_stops_at_the_line_with_the_values(simrun, which, statement):
    settings = [f"data.which={which}", "data.x=-1.5", "device.precision=single"]
    run = simrun.model(TRIAL, *settings, status=1)
    line = 4 if "wait" in statement else FIRST_LINE + which
    assert f"model.cl:{line}: invalid draw: " in run.stderr
    assert DRAWS[statement] in run.stderr
    assert "(in trial 40000)" in run.stderr
    assert not list(simrun.folder.glob("*.h5*"))


def test_a_draw_that_only_rounding_makes_invalid_is_made_in_double(simrun):
    source = """
    #include <simrun/trial.h>
    typedef struct { real log_shape; } Data;
    typedef struct { bool is_small; } Outcome;
    void trial(Outcome *out, global const Data *d, Context *c) {
        out->is_small = rng_gamma(c->rng, c->world < 9000 ? 1 : exp(d->log_shape), 1) < 1e3;
    }"""
    run = simrun.model(source, "data.log_shape=-120", "trial.trials=1e4")
    assert "double, since rng_gamma has invalid parameters in single" in run.stderr
    assert run["mean/is_small"] == 1


def test_a_chain_stops_at_the_line(simrun):
    source = """
    #include <simrun/chain.h>
    typedef struct { real x; } State;
    typedef struct { real x; } Draw;
    void start(shared State *s, global const Data *d, Context *c) {}
    void sweep(shared State *s, global const Data *d, Context *c) {
        s->x = rng_normal(c->rng, 0, c->world == 3 ? 7 - c->step : 1);
    }
    void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
        out->x = s->x;
    }"""
    run = simrun.model(source, "device.precision=double", status=1)
    assert "model.cl:6: invalid draw: rng_normal has mu = 0, sigma = -1," in run.stderr
    assert "in chain 3, at sweep 8" in run.stderr


WORLD = """
#include <simrun/world.h>
typedef struct { real own MISSING, common MISSING; } Data;
typedef struct { real spread; } Agent;
typedef struct { Agent agents[1]; real spread; } World;
void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    w->agents[0].spread = c->trial == 2 ? d->own : 1;
    w->spread = c->trial == 2 ? d->common : 1;
}
void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    me->spread = fabs(rng_normal(c->rng, 1, me->spread));
}
void advance(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    w->spread = fabs(rng_normal(c->rng, 1, w->spread));
}
real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return 1;
}
"""


@pytest.mark.parametrize(("field", "line"), [("own", 11), ("common", 14)])
def test_a_world_stops_unless_it_held_nan_already(simrun, field, line):
    ini = "[data]\nown = 0\ncommon = 0\n[world]\ntrials = 4\nsteps = 3\n"
    run = simrun.model(WORLD, f"data.{field}=-2", ini=ini, status=1)
    assert f"model.cl:{line}: invalid draw: rng_normal has mu = 1, sigma = -2," in run.stderr
    run = simrun.model(WORLD, f"data.{field}=nan", ini=ini)
    np.testing.assert_array_equal(run["evaluation/fitness"].ravel(), [1, 1, np.nan, 1])


POSTERIOR = """
#include <simrun/posterior.h>
typedef struct { real shift DEFAULT(0); } Data;
typedef struct { real z[2], total DERIVED; } Params;
typedef struct {
    int count, sum, most, sound, later, added;
    real y, as_real;
    bool is_large;
} Predicted;
void derive(shared Params *p, global const Data *d) {
    for (int k = 0; k < 2; k++)
        p->total += p->z[k];
}
real log_prior(shared const Params *p, global const Data *d) {
    return normal_lpdf(p->z[0], d->shift, 1) + normal_lpdf(p->z[1], d->shift, 1);
}
void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
    out->sound = rng_poisson(c->rng, 3);
    out->count = rng_poisson(c->rng, p->z[0]);
    out->sum = out->count + out->sound;
    out->most = max(out->count, 1000);
    out->as_real = out->count;
    out->y = rng_normal(c->rng, 0, p->z[1]);
    out->is_large = fabs(out->y) > 1;
    rng_poisson(c->rng, fabs(out->y));
    out->later = rng_poisson(c->rng, 30);
    for (int k = 0; k < 3; k++)
        out->added += 1;
}
"""
SETTINGS = ["mcmc.chains=16", "mcmc.warmup=100", "mcmc.draws=200"]
FILL = -(2**31 - 1)


@pytest.fixture(scope="module")
def predicted(module_simrun):
    return module_simrun.model(POSTERIOR, *SETTINGS)


def test_just_what_depends_on_an_invalid_draw_is_missing(predicted):
    no_count, no_y = np.moveaxis(predicted["posterior/z"] < 0, -1, 0)
    values = {name: predicted[f"posterior_predictive/{name}"] for name in ("sound", "later")}
    for name in ("count", "sum", "most"):
        assert np.array_equal(predicted[f"posterior_predictive/{name}"] == FILL, no_count), name
    assert np.array_equal(np.isnan(predicted["posterior_predictive/as_real"]), no_count)
    assert np.array_equal(np.isnan(predicted["posterior_predictive/y"]), no_y)
    assert np.array_equal(predicted["posterior_predictive/is_large"] == -127, no_y)
    for name, mean in [("sound", 3), ("later", 30)]:
        assert abs(values[name].mean() - mean) < 4 * stats.poisson(mean).std() / no_y.size**0.5
    missing = 4 * no_count.sum() + 2 * no_y.sum()
    assert predicted.attrs["sampling_missing_predictions"] == missing > no_y.size


def test_derive_and_predict_start_from_zero_every_time(predicted):
    np.testing.assert_allclose(predicted["posterior/total"], predicted["posterior/z"].sum(axis=-1))
    assert np.all(predicted["posterior_predictive/added"] == 3)


def test_the_lines_of_invalid_predictions_are_named(module_simrun, predicted):
    again = json.dumps(module_simrun.summary(predicted)["warnings"])
    for told in (predicted.attrs["invalid_draws"], predicted.stderr, again):
        assert "model.cl:18: rng_poisson needs" in told
        assert "model.cl:22: rng_normal needs" in told
        assert "model.cl:24" not in told


def test_xarray_reads_missing_predictions_also_from_a_merge(module_simrun, predicted):
    pytest.importorskip("h5netcdf")
    xarray = pytest.importorskip("xarray")
    other = module_simrun.model(POSTERIOR, *SETTINGS, "run.seed=2")
    module_simrun("merge", "-o", "both.h5", predicted.path, other.path)
    for path in (predicted.path, module_simrun.folder / "both.h5"):
        tree = xarray.open_datatree(path)
        values, is_invalid = tree["posterior_predictive"], tree["posterior/z"].values < 0
        assert np.array_equal(values["count"].isnull(), is_invalid[..., 0])
        assert np.array_equal(values["is_large"].isnull(), is_invalid[..., 1])
        assert values["later"].dtype == np.int32


def test_predictions_without_gaps_keep_their_types(simrun):
    run = simrun.model(POSTERIOR, *SETTINGS, "data.shift=10")
    assert (run.attrs["invalid_draws"], run.attrs["sampling_missing_predictions"]) == ("", 0)
    with h5py.File(run.path) as file:
        group = file["posterior_predictive"]
        assert not any("_FillValue" in dataset.attrs for dataset in group.values())
        assert group["is_large"].attrs["dtype"] == "bool"


def test_a_longer_run_remembers_its_missing_predictions(simrun):
    """Invalid draws are so rare here that the last draw is unlikely to have one of its own."""
    config, settings = simrun.configure(POSTERIOR), [*SETTINGS[:2], "data.shift=2.7"]
    for draws in (199, 200):
        longer = simrun(config, *settings, f"mcmc.draws={draws}", "-o", "longer.h5")
    longer.path = simrun.folder / "longer.h5"
    whole = simrun.run(config, *settings, "mcmc.draws=200")
    assert longer.attrs["resumes"] == 1 and longer.datasets() == whole.datasets()
    for name in ("invalid_draws", "sampling_missing_predictions"):
        assert longer.attrs[name] and longer.attrs[name] == whole.attrs[name]
