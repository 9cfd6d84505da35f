"""The model that the tests of sweeps and of merging share, so that it compiles once."""

from conftest import Run

SCALED = """
#include <simrun/trial.h>

typedef struct { real scale; real shift[N]; real holes DEFAULT(0); int reach DEFAULT(1); } Data;
typedef struct { real x[N]; int die; real holey MISSING; } Outcome;

void trial(Outcome *out, global const Data *d, Context *c) {
    if (d->scale < 0) {
        fail_run(c, "the scale is negative");
        return;
    }
    real z = 0;
    for (int i = 0; i < d->reach; i++)
        z += rng_normal(c->rng);
    for (int i = 0; i < N; i++)
        out->x[i] = d->shift[i] + d->scale * (z + 0.25 * z * z);
    out->die = 1 + rng_int(c->rng, 6);
    out->holey = rng_uniform(c->rng) < d->holes ? NAN : z;
}
"""

SCALED_INI = "[data]\nscale = 1\nshift = 0, 10\n[trial]\ntrials = 2000\nsave = 2000\n"


def result(simrun, name):
    return Run(0, "", "", simrun.folder / name)


def tasks(simrun, count, stem="model"):
    return [result(simrun, f"{stem}.task{number}.h5") for number in range(count)]


def merge(simrun, runs, name="all.h5", *flags, **options):
    done = simrun("merge", "-o", name, *flags, *(run.path for run in runs), **options)
    done.path = simrun.folder / name
    return done
