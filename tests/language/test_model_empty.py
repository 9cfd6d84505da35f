"""Arrays of length 0, in every kind of model."""

import h5py
import numpy as np
import pytest

# Makes any driver refuse an array of length 0, as Intel's does. The push keeps that in force for
# the code that simrun writes after the model, which is not held to -Wuninitialized.
STRICT = """
    #pragma clang diagnostic error "-Wzero-length-array"
    #pragma clang diagnostic ignored "-Wuninitialized"
    #pragma clang diagnostic push
"""
CENSORED = (
    STRICT
    + """
    #include <simrun/posterior.h>
    typedef struct {
        real y[N], above[M] LOWER(0), X[N][K], Z[M][3];
        int site[M] CATEGORY(G);
        struct { char tag; real w[K]; } rows[2];
        real last DEFAULT(1);
    } Data;
    typedef struct {
        real beta[K], cuts[M] ORDERED, mu, effect[G] LOWER(0), L[K][K] CHOLESKY_CORR;
        real twice[K] DERIVED;
    } Params;
    typedef struct { real again[N], hidden[M]; } Predicted;
    #define OBSERVATIONS (N + M)

    real total(const real x[K]) {
        real sum = 0;
        for (int k = 0; k < K; k++) sum += x[k];
        return sum;
    }
    void derive(shared Params *p, global const Data *d) {
        for (int k = 0; k < K; k++) p->twice[k] = 2 * p->beta[k];
    }
    real log_prior(shared const Params *p, global const Data *d) {
        const int n = K;
        real squares[n];
        for (int k = 0; k < K; k++) squares[k] = p->twice[k] * p->twice[k];
        return normal_lpdf(p->mu, 0, d->last) - total(squares);
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        if (i < N) return normal_lpdf(d->y[i], p->mu + dot_product(d->X[i], p->beta, K), 1);
        return normal_lccdf(d->above[i - N], p->mu + p->effect[d->site[i - N]], 1);
    }
    void predict(global Predicted *out, shared const Params *p, global const Data *d, Context *c) {
        for (int i = 0; i < N; i++) out->again[i] = p->mu + rng_normal(c->rng);
    }
"""
)
SHORT = "[mcmc]\nchains = 16\nwarmup = 150\ndraws = 300\n[output]\nlog_likelihood = yes\n"
NOTHING = {"above": [], "Z": [], "site": [], "rows_tag": [1, 2], "rows_w": [[], []]}


def censored(y):
    return NOTHING | {"y": y, "X": [[]] * len(y)}


def assert_usable(simrun, run):
    """The commands that read a result accept it."""
    assert simrun.summary(run)
    simrun("summary", run.path)
    simrun("summary", run.path, "--csv")
    simrun("report", run.path)


@pytest.mark.parametrize("y", [[1, 2, 3], []])
def test_a_posterior_with_empty_arrays(simrun, y):
    run = simrun.model(CENSORED, ini=SHORT, data=censored(y))
    mu = run["posterior/mu"]
    assert mu.mean() == pytest.approx(sum(y) / (len(y) + 1), abs=0.08)
    assert mu.std() == pytest.approx((len(y) + 1) ** -0.5, rel=0.08)
    assert run["posterior/beta"].shape == (16, 300, 0)
    assert run["constant_data/Z"].shape == (0, 3)
    assert run["constant_data/rows_tag"].tolist() == [1, 2]
    assert run["log_likelihood/observations"].shape == (16, 300, len(y))
    assert_usable(simrun, run)
    again = simrun.model(CENSORED, f"model.data={run.path}", ini=SHORT)
    assert again.datasets() == run.datasets()


def test_check_passes_a_posterior_without_observations(simrun):
    simrun("check", simrun.configure(CENSORED, SHORT, censored([])))


TRIAL = (
    STRICT
    + """
    #include <simrun/trial.h>
    typedef struct { real x[N]; } Data;
    typedef struct { real each[N], sum; bool over[N][2]; } Outcome;
    void trial(Outcome *o, global const Data *d, Context *c) {
        o->sum = 2;
        for (int i = 0; i < N; i++) o->sum += o->each[i] = d->x[i];
    }
"""
)
CHAIN = (
    STRICT
    + """
    #include <simrun/chain.h>
    typedef struct { real x[N]; } Data;
    typedef struct { real each[N], sum; } State;
    typedef struct { real each[N], sum; } Draw;
    void start(shared State *s, global const Data *d, Context *c) {}
    void sweep(shared State *s, global const Data *d, Context *c) { s->sum = rng_uniform(c->rng); }
    void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
        out->sum = s->sum;
    }
"""
)
WORLD = (
    STRICT
    + """
    #include <simrun/world.h>
    typedef struct { real x[N]; } Data;
    typedef struct { real seen[N], at; } Agent;
    typedef struct {
        Agent agents[AGENTS] DRAW_DISC(me->at, 0, 0.1, 0);
        struct { real x; } posts[N] DRAW_DISC(me->x, 0, 0.1, 0);
    } World;
    typedef struct { real weights[N] BETWEEN(-1, 1), bias BETWEEN(0, 1), more[N]; } Genome;
    #define INPUTS shared const Genome *g, global const Data *d, Context *c
    void reset(shared World *w, INPUTS) {}
    void act(Agent *me, shared const World *w, INPUTS) { me->at += g->bias; }
    real fitness(shared const World *w, INPUTS) { return w->agents[0].at; }
"""
)


def test_a_trial_with_empty_arrays(simrun):
    run = simrun.model(TRIAL, "data.x=[]", "trial.trials=100", "trial.save=5")
    assert run["mean/sum"] == 2
    assert run["mean/each"].shape == (0,)
    assert_usable(simrun, run)


def test_a_merge_keeps_empty_data(simrun):
    runs = [simrun.model(CENSORED, f"run.seed={k}", ini=SHORT, data=censored([])) for k in (1, 2)]
    simrun("merge", "-o", "merged.h5", *(run.path for run in runs))
    simrun("summary", "merged.h5")
    simrun("report", "merged.h5")
    again = simrun.model(CENSORED, "model.data=merged.h5", "run.seed=1", ini=SHORT)
    assert again.datasets() == runs[0].datasets()


def test_a_sweep_stacks_empty_data_with_the_rest(simrun):
    source = TRIAL.replace("real x[N];", "real x[N] DEFAULT(3), none[M][2];")
    simrun(
        simrun.configure(source, "[data]\nnone = []\n[sweep]\nsizes.N = 0, 2\n"), "trial.trials=9"
    )
    simrun("merge", "-o", "merged.h5", *simrun.folder.glob("*.task*.h5"))
    simrun("report", "merged.h5")
    with h5py.File(simrun.folder / "merged.h5") as file:
        np.testing.assert_array_equal(file["constant_data/x"], [[np.nan] * 2, [3, 3]])
        assert file["constant_data/none"].shape == (0, 2)


def test_a_chain_with_empty_arrays(simrun):
    run = simrun.model(CHAIN, "data.x=[]", "mcmc.chains=4", "mcmc.draws=500")
    assert run["posterior/sum"].mean() == pytest.approx(0.5, abs=0.04)
    assert run["posterior/each"].shape == (4, 500, 0)
    assert_usable(simrun, run)


def test_a_world_with_empty_arrays(simrun):
    ini = "[data]\nx = []\n[world]\nsteps = 2\nrecord = 1\n"
    run = simrun.model(WORLD, "evolve.population=16", "evolve.generations=10", ini=ini)
    assert run["best/weights"].shape == (0,)
    assert run["best/fitness"] == pytest.approx(2 * run["best/bias"])
    assert_usable(simrun, run)
    again = simrun.model(WORLD, f"world.genomes={run.path}", ini=ini)
    assert again["best/bias"] == run["best/bias"]
    simrun.write("genomes.csv", "0.25\n0.5\n")
    assert simrun.model(WORLD, "world.genomes=genomes.csv", ini=ini)["best/bias"] == 0.5


def test_check_finds_a_read_of_an_empty_array(simrun):
    simrun.configure(
        TRIAL.replace("i < N", "i <= N").replace("o->each[i] = ", ""), "[data]\nx = []\n"
    )
    assert "is 0, but x is empty" in simrun("check", "model.ini", status=2).stderr


def test_a_run_with_nothing_to_store_is_refused(simrun):
    source = CHAIN.replace("real each[N], sum; } Draw", "real each[N]; } Draw")
    source = source.replace("out->sum = s->sum;", "")
    assert "every field of Draw is an empty" in simrun.model(source, "data.x=[]", status=2).stderr
    run = simrun.model(CHAIN, "data.x=[]", "output.save=each", status=2)
    assert "'each' is an empty array" in run.stderr
