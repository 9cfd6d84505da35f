"""Chances of 1e-12 in single precision.

No test can wait for such an event. But each lies within one value of the first random word, so the
model sets that word, and the event must then be 2^32 times as likely.
"""

import numpy as np
import pytest
from scipy import stats

CHANCE, TRIALS = 1e-12, 1_000_000
LOW, MIDDLE, HIGH = "0", "0x80000000", "0xffffffff"
FAR = stats.norm.isf(CHANCE)

# From an event to the word that it needs, and its chance as a multiple of CHANCE.
EVENTS = {
    "rng_uniform(c->rng) < d->p": (LOW, 1),
    "rng_uniform(c->rng, 0, 4) < d->p": (LOW, 0.25),
    "rng_bernoulli(c->rng, d->p)": (LOW, 1),
    "rng_bernoulli_logit(c->rng, log(d->p))": (LOW, 1),
    "!rng_bernoulli_logit(c->rng, -log(d->p))": (HIGH, 1),
    "rng_exponential(c->rng, 1) > -log(d->p)": (LOW, 1),
    "rng_exponential(c->rng, d->p) < 1": (HIGH, 1),
    "rng_weibull(c->rng, 2, 1) < sqrt(d->p)": (HIGH, 1),
    "rng_logistic(c->rng, 0, 1) < log(d->p)": (LOW, 1),
    "rng_logistic(c->rng, 0, 1) > -log(d->p)": (HIGH, 1),
    "rng_double_exponential(c->rng, 0, 1) < log(d->p)": (LOW, 0.5),
    "rng_double_exponential(c->rng, 0, 1) > -log(d->p)": (HIGH, 0.5),
    "rng_cauchy(c->rng, 0, 1) < -1 / d->p": (LOW, 1 / np.pi),
    "rng_cauchy(c->rng, 0, 1) > 1 / d->p": (HIGH, 1 / np.pi),
    "rng_poisson(c->rng, d->p) > 0": (HIGH, 1),
    "rng_binomial(c->rng, 10, d->p / 10) > 0": (HIGH, 1),
    "rng_binomial_logit(c->rng, 1, -log(d->p)) < 1": (HIGH, 1),
    "rng_categorical(c->rng, theta, 3) == 1": (MIDDLE, 0.5),
    "rng_categorical_logit(c->rng, beta, 2) == 1": (HIGH, 1),
}
# Mirroring turns a normal draw round, and leaves its radius to the same word.
NORMAL_EVENTS = [f"rng_normal(c->rng) > {FAR}", f"rng_normal(c->rng, 1, 2) < 1 - 2 * {FAR}"]

MODEL = """
#include <simrun/trial.h>
typedef struct { real p; } Data;
typedef struct { bool event[EVENTS], at_an_end; } Outcome;

void set_word(Context *c, uint word) {
    simrun_refill(c->rng);
    c->rng->words.x = word;
    c->rng->has_normal = false;
}

void trial(Outcome *out, global const Data *d, Context *c) {
    uint mirror = c->world % 2 ? 0xffffffff : 0;
    real theta[3] = {0.5, d->p, 0.5}, beta[2] = {0, log(d->p)};
    BODY
    set_word(c, 0);
    real u = rng_uniform(c->rng);
    out->at_an_end = u <= 0 || u >= 1;
}
"""


@pytest.fixture(scope="module")
def forced(module_simrun):
    """In antithetic pairs, where the second trial reaches each tail from the opposite word."""
    cases = [(f"{word} ^ mirror", event) for event, (word, _) in EVENTS.items()]
    cases += [(LOW, event) for event in NORMAL_EVENTS]
    body = "\n".join(
        f"set_word(c, {word}); out->event[{i}] = {event};" for i, (word, event) in enumerate(cases)
    )
    source = MODEL.replace("BODY", body).replace("EVENTS", str(len(cases)))
    settings = [f"trial.trials={TRIALS}", f"trial.save={TRIALS}", "trial.antithetic=yes"]
    run = module_simrun.model(source, *settings, f"data.p={CHANCE}", "device.precision=single")
    assert run["maximum/at_an_end"] == 0
    return dict(zip([*EVENTS, *NORMAL_EVENTS], run["samples/event"].T, strict=True))


@pytest.mark.parametrize("event", [*EVENTS, *NORMAL_EVENTS])
def test_an_event_of_one_in_1e12_has_its_chance(forced, event):
    chance = CHANCE * 2**32 * (EVENTS[event][1] if event in EVENTS else 1)
    for twin in (0, 1):
        count = int(forced[event][twin::2].sum())
        assert stats.binomtest(count, TRIALS // 2, chance).pvalue > 1e-5, f"twin {twin}: {count}"


def test_rare_uniforms_come_by_themselves(simrun):
    """Both chances lie within the first of 2^23 cells."""
    source = """
    #include <simrun/trial.h>
    typedef struct { int below[2]; } Outcome;
    void trial(Outcome *out, global const Data *d, Context *c) {
        for (int t = 0; t < 1000; t++) {
            real u = rng_uniform(c->rng);
            out->below[0] += u < 5e-8;
            out->below[1] += u < 6.2e-8;
        }
    }"""
    run = simrun.model(source, "trial.trials=1e6", "device.precision=single")
    for chance, mean in zip([5e-8, 6.2e-8], run["mean/below"], strict=True):
        assert stats.binomtest(round(mean * 1e6), 10**9, chance).pvalue > 1e-4
