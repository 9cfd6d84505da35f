"""On a CPU the likelihood runs in strips of observations, and must still be the author's.

`simrun check` holds the strips' value and gradient to the plain hook, summed one observation at a
time.
"""

import random

import numpy as np
import pytest
from conftest import LONG
from random_programs import DATA, random_likelihood
from scipy import special, stats

PROGRAMS = 10 if LONG else 1
N = 75  # the last strip overlaps the one before

HEAD = """
#include <simrun/posterior.h>
typedef struct { real x[N][3], cube[N][2][3], y[N] MISSING; int group[N], few; } Data;
typedef struct { real s, b[3], m[3][3], own[N]; } Params;
typedef struct { real x; int n; } Piece;
#define OBSERVATIONS N
real bump(real *x) { *x = sin(*x + 0.3); return *x * 0.5; }
real first(global const real *row) { return row[0] - row[1]; }
"""


def example_data():
    rng = np.random.default_rng(1)
    y = [None if i % 7 == 3 else value for i, value in enumerate(rng.normal(size=N))]
    tables = {"x": rng.normal(size=(N, 3)), "cube": rng.normal(size=(N, 2, 3))}
    return tables | {"y": y, "group": rng.integers(3, size=N), "few": 2}


class Writer:
    """Mixes what is the same for all observations with what is not. Every subscript is below 3."""

    def __init__(self, seed):
        self.random, self.names = random.Random(seed), 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def index(self, counters):
        return self.pick(*counters * 4, "1", "d->few", "d->group[i]", "i % 3", "at", "piece.n")

    def place(self, counters):
        return self.pick("u", "v", "piece.x", f"a[{self.index(counters)}]", "*cursor")

    def value(self, counters):
        k, j = self.index(counters), self.index(counters)
        of_data = [f"d->x[i][{k}]", f"d->cube[i][{k} % 2][{j}]", f"row[{k}]", f"d->x[{k}][{j}]"]
        of_data += [f"(&d->x[i][0])[{k}]", "first(d->x[i])", "0.3"]
        active = ["p->s", f"p->b[{k}]", f"p->m[{k}][{j}]", "p->own[i]", self.place(counters)]
        factor = self.pick(*active * 2, "dot_product(d->x[i], p->b, 3)", "log_sum_exp_array(a, 3)")
        return f"{self.pick(*of_data)} * {factor} + {self.place(counters)}"

    def statement(self, counters, depth):
        place, value = self.place(counters), self.value(counters)
        test = self.pick("d->few > 1", "d->few > 2", "isnan(d->y[i])", "d->x[i][1] > 0", "at == 1")
        if depth < 2 and self.random.random() < 0.5:
            self.names += 1
            k = f"k{self.names}"
            if self.pick(True, False):
                arms = self.block(counters, depth + 1), self.block(counters, depth + 1)
                return f"if ({test}) {{\n{arms[0]}\n}} else {{\n{self.pick(arms[1], '')}\n}}"
            end = self.pick("3", "3", "d->few", "d->group[i]")
            jump = self.pick("", "", f"if ({test}) break;", f"if ({test}) continue;")
            body = self.block([*counters, k], depth + 1)
            return f"for (int {k} = 0; {k} < {end}; {k}++) {{\n{jump}\n{body}\n}}"
        return self.pick(
            *[f"{place} = inv_logit({value});", f"total += inv_logit({value});"] * 4,
            f"at = (at + {self.index(counters)}) % 3;",
            f"piece = (Piece){{inv_logit({value}), {self.index(counters)}}};",
            f"if ({test}) return total + u;",
            self.pick(f"cursor = &a[{self.index(counters)}];", "total += bump(&v);"),
        )

    def block(self, counters, depth):
        count = self.random.randint(1, 2) if depth else 4
        return "\n".join(self.statement(counters, depth) for _ in range(count))

    def model(self):
        return f"""{HEAD}
        real log_likelihood(shared const Params *p, global const Data *d, int i) {{
            real total = 0, u = p->s, v = 0.2, spare = 0.1, *cursor = &spare;
            real a[3] = {{p->b[0], 0.5}};
            global const real *row = d->x[i];
            Piece piece = {{p->b[1], 2}};
            int at = 0;
            {self.block([], 0)}
            return total + u * v + a[1] * piece.x;
        }}"""


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_likelihoods(simrun, seed):
    config = simrun.configure(Writer(seed).model(), "[device]\nprecision = double", example_data())
    checked = simrun("check", config, "--only=gradient")
    assert checked.stdout.count("agrees with finite differences") == 4


@pytest.mark.parametrize("seed", range(100, 100 + PROGRAMS))
def test_random_likelihoods_with_pointers_and_tapes(simrun, seed):
    config = simrun.configure(random_likelihood(seed), "[device]\nprecision = double", DATA)
    assert "agrees with finite differences" in simrun("check", config, "--only=gradient").stdout


def test_a_gradient_by_hand_leads_the_same_way_as_the_derived_one(simrun):
    derived = f"""{HEAD}
    real log_prior(shared const Params *p, global const Data *d) {{
        return -dot_product(p->b, p->b, 3) - dot_product(p->m, p->m, 9) -
               dot_product(p->own, p->own, N) - 100 * p->s * p->s;
    }}
    real log_likelihood(shared const Params *p, global const Data *d, int i) {{
        return dot_product(d->x[i], p->b, 3) - p->m[d->group[i]][1] + p->own[i] * p->s;
    }}"""
    by_hand = f"""{derived}
    real log_likelihood_grad(shared const Params *p, global const Data *d, int i,
                             shared Params *grad) {{
        for (int k = 0; k < 3; k++)
            grad->b[k] += d->x[i][k];
        grad->m[d->group[i]][1] -= 1;
        grad->own[i] += p->s;
        grad->s = grad->s + p->own[i];
        return log_likelihood(p, d, i);
    }}"""
    ini = (
        "[device]\nprecision = double\n[mcmc]\nsampler = chees\nchains = 8\nwarmup = 20\ndraws = 4"
    )
    runs = [simrun.model(source, ini=ini, data=example_data()) for source in (derived, by_hand)]
    assert runs[0]["sample_stats/acceptance_rate"].mean() > 0.3
    np.testing.assert_allclose(runs[1]["sample_stats/lp"], runs[0]["sample_stats/lp"], rtol=1e-6)
    again = simrun.run(simrun.folder / "model.ini", "run.launch_length=3")
    assert again.datasets() == runs[1].datasets()


REGRESSION = """
#include <simrun/posterior.h>
typedef struct { real x[N][D], y[N] MISSING; int group[N]; real doubled[N][D] DERIVED; } Data;
typedef struct { real b[D], effect[3]; } Params;
#define OBSERVATIONS N
void prepare(global Data *d) {
    for (int i = 0; i < N; i++)
        for (int k = 0; k < D; k++)
            d->doubled[i][k] = 2 * d->x[i][k];
}
real log_prior(shared const Params *p, global const Data *d) {
    return -(dot_product(p->b, p->b, D) + dot_product(p->effect, p->effect, 3)) / 2;
}
real log_likelihood(shared const Params *p, global const Data *d, int i) {
    if (isnan(d->y[i]))
        return 0;
    real mean = dot_product(d->doubled[i], p->b, D) + p->effect[d->group[i]];
    real terms[2] = {normal_lpdf(d->y[i], mean, 1), normal_lpdf(d->y[i], mean, 3) - 2};
    return log_sum_exp_array(terms, 2);
}"""


def test_single_precision_sums_are_accurate(simrun):
    """The tiles, of a prepared table, take more than one write."""
    rng, count = np.random.default_rng(2), 30_011
    x = rng.normal(size=(count, 10)).astype(np.float32).astype(float)
    group = rng.integers(3, size=count)
    y = (x[:, 0] + group + rng.normal(size=count)).astype(np.float32).astype(float)
    known = np.arange(count) % 11 != 0
    data = {"x": x, "group": group, "y": np.where(known, y, None)}
    ini = "[mcmc]\nsampler = metropolis\nchains = 4\nwarmup = 10\ndraws = 5\n"
    run = simrun.model(REGRESSION, ini=ini, data=data)

    b, effect = run["posterior/b"].astype(float), run["posterior/effect"].astype(float)
    misfit = (y - 2 * b @ x.T - effect[..., group])[..., known]
    terms = special.logsumexp([stats.norm.logpdf(misfit), stats.norm.logpdf(misfit, 0, 3) - 2], 0)
    exact = terms.sum(axis=-1) - ((b * b).sum(axis=-1) + (effect * effect).sum(axis=-1)) / 2
    # The terms' own roundings average out, which those of a sum in single precision would not.
    np.testing.assert_allclose(run["sample_stats/lp"], exact, rtol=1e-7)
