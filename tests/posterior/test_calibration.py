"""Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman, 2018).

Parameters are drawn from the prior, and data from them. Among draws from the posterior, the rank of
the true value is then uniform. So is that of its log likelihood, which a sampler that ignored the
data would fail.
"""

import numpy as np
import pytest
from scipy import stats

DATA_SETS, RANKED, BINS = 200, 19, 10

# A scale, a weight and a location, whose sign the data tell only weakly: two modes, as a rule.
MODEL = """
    #include <simrun/posterior.h>
    typedef struct { real y[N], hint, is_folded; } Data;
    typedef struct { real mu, sigma LOWER(0), share BETWEEN(0, 1); } Params;
    #define OBSERVATIONS N
    real log_prior(shared const Params *p, global const Data *d) {
        return normal_lpdf(p->mu, 0, 2) + lognormal_lpdf(p->sigma, -0.5, 0.4) +
               beta_lpdf(p->share, 4, 2);
    }
    real log_likelihood(shared const Params *p, global const Data *d, int i) {
        real centre = d->is_folded ? fabs(p->mu) : p->mu;
        return log_mix(p->share, normal_lpdf(d->y[i], centre, p->sigma),
                       normal_lpdf(d->y[i], centre, 3 * p->sigma)) +
               (i == 0 ? normal_lpdf(d->hint, p->mu, 4) : 0);
    }
"""


def log_likelihood(data, mu, sigma, share):
    centre = np.abs(mu) if data["is_folded"] else mu
    y = data["y"][:, None]
    terms = share * stats.norm.pdf(y, centre, sigma)
    terms += (1 - share) * stats.norm.pdf(y, centre, 3 * sigma)
    return np.log(terms).sum(axis=0) + stats.norm.logpdf(data["hint"], mu, 4)


def simulate(random, is_folded):
    mu, sigma, share = random.normal(0, 2), random.lognormal(-0.5, 0.4), random.beta(4, 2)
    scales = sigma * np.where(random.random(12) < share, 1, 3)
    y = random.normal(abs(mu) if is_folded else mu, scales)
    return (mu, sigma, share), {"y": y, "hint": random.normal(mu, 4), "is_folded": is_folded}


@pytest.mark.parametrize(
    ("sampler", "is_folded"),
    [(name, 0) for name in ("chees", "nuts", "metropolis", "ensemble")]
    + [(name, 1) for name in ("auto", "tempering", "smc")],
)
def test_ranks_are_uniform(simrun, sampler, is_folded):
    random, ranks = np.random.default_rng(0), []
    settings = [f"mcmc.sampler={sampler}", f"mcmc.chains={256 if sampler == 'smc' else 64}"]
    for seed in range(DATA_SETS):
        truth, data = simulate(random, is_folded)
        run = simrun.model(MODEL, *settings, "mcmc.draws=100", f"run.seed={seed}", data=data)
        # The last draws of different chains are independent.
        chosen = random.choice(len(run["posterior/mu"]), RANKED, replace=False)
        draws = [run[f"posterior/{name}"][chosen, -1] for name in ("mu", "sigma", "share")]
        values = np.column_stack([truth, draws])
        values = np.vstack([values, log_likelihood(data, *values)])
        ranks.append((values[:, 1:] < values[:, :1]).sum(axis=1))
        run.path.unlink()
    for name, column in zip(("mu", "sigma", "share", "fit"), np.transpose(ranks), strict=True):
        counts = np.bincount(column * BINS // (RANKED + 1), minlength=BINS)
        assert stats.chisquare(counts).pvalue > 1e-4, f"{name}: {counts}"
