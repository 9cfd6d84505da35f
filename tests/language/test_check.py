"""`simrun check` finds planted faults at the author's line, and passes sound models."""

import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from conftest import BINARY, LONG, ROOT
from world_support import world_model

needs_oclgrind = pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is missing")


def trial_model(body, outcome="real x;", head=""):
    return f"""#include <simrun/trial.h>
        {head}
        typedef struct {{ {outcome} }} Outcome;
        void trial(Outcome *out, global const Data *d, Context *c) {{
            {body}
        }}"""


def chain_model(sweep):
    return f"""#include <simrun/chain.h>
        #define LANES 4
        typedef struct {{ real x[LANES], total; }} State;
        typedef struct {{ real total; }} Draw;
        void start(shared State *s, global const Data *d, Context *c) {{}}
        void sweep(shared State *s, global const Data *d, Context *c) {{
            {sweep}
        }}
        void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {{
            out->total = s->total + s->x[0];
        }}"""


def posterior_model(prior, hooks=""):
    return f"""#include <simrun/posterior.h>
        typedef struct {{ real a[3], b; }} Params;
        real log_prior(shared const Params *p, global const Data *d) {{
            {prior}
        }}
        {hooks}"""


def fault(simrun, source, parts, ini="", **options):
    """The message, which must name just the lines that end in `// here`."""
    config = simrun.configure(source, ini, **options)
    run = simrun("check", config.name, f"--only={parts}", status=2)
    message = run.stderr[run.stderr.index("simrun: ") :]
    lines = enumerate(source.splitlines(), 1)
    planted = {number for number, line in lines if "// here" in line}
    assert set(map(int, re.findall(r"model\.cl:(\d+)", message))) == planted, message
    assert "No fault" not in run.stdout
    return message


# The tutorials check a posterior.
@pytest.mark.parametrize("kind", ["world", "trial"])
def test_a_new_model_passes_every_part_and_leaves_nothing(simrun, kind):
    simrun("new", kind, "mine")
    (temporary := simrun.folder / "temporary").mkdir()
    run = simrun("check", "mine.ini", env=os.environ | {"TMPDIR": str(temporary)})
    assert "warning" not in run.stderr
    assert "single agrees with double\nNo fault found.\n" in run.stdout
    assert run.stdout.count("agrees with private") == (0 if kind == "trial" else 2)
    assert "Needs: " in run.stdout
    assert ("Oclgrind: no overrun" in run.stdout) == bool(shutil.which("oclgrind"))
    left = sorted(path.name for path in simrun.folder.rglob("*"))
    assert left == ["mine.cl", "mine.ini", "temporary"]


QUICK_ON_OCLGRIND = ["model", "epidemic", "swarm", "box_pushing", "heston", "ising", "hmm_gibbs"]


@needs_oclgrind
@pytest.mark.parametrize("name", QUICK_ON_OCLGRIND)
def test_oclgrind_runs_the_examples(simrun, name):
    run = simrun("check", ROOT / f"configs/{name}.ini", "--only=sizes,oclgrind")
    assert "Oclgrind: no overrun or race in" in run.stdout


@pytest.mark.skipif(not LONG, reason="takes minutes: make check-long runs it")
@pytest.mark.parametrize("config", sorted((ROOT / "configs").glob("*.ini")), ids=lambda p: p.stem)
def test_every_example_passes(simrun, config):
    run = simrun("check", config)
    assert "warning" not in run.stderr
    assert "single agrees with double" in run.stdout
    assert "Oclgrind: did not" not in run.stdout


def test_sizes_come_with_their_sources(simrun):
    head = """
        #ifndef K
        #define K 3
        #endif
        #define P (K + 1)
        typedef struct { real y[N], w[P], v[WIDTH] DEFAULT(0); } Data;"""
    ini = "[sizes]\nWIDTH = 1e2\n[data]\ny = 1, 2\nw = 1, 2, 3, 4"
    simrun.configure(trial_model("out->x = K;", head=head), ini)
    lines = simrun("check", "model.ini", "--only", "sizes").stdout.splitlines()
    assert sorted(line for line in lines if line.startswith("  ")) == [
        "  K     = 3, from the length of w, as P = 4 (model.ini:7)",
        "  N     = 2, from the length of y (model.ini:6)",
        "  P     = 4, from its #define (model.cl:6)",
        "  WIDTH = 100, from [sizes] (model.ini:4)",
    ]


def test_the_needs_match_the_run(simrun):
    ini = "[trial]\ntrials = 1e5\nsave = 1e5"
    config = simrun.configure(trial_model("", "real x[25];"), ini)
    checked = simrun("check", config, "--only=needs", "-o", "absent/a.h5")
    memory, disk = map(float, re.findall(r"([\d.]+) MB of", checked.stdout))
    assert memory >= 10
    assert disk == pytest.approx(simrun.run(config).path.stat().st_size / 1e6, rel=0.1)
    assert "warning: a run could not write 'absent/a.h5'" in checked.stderr
    huge = simrun("check", config, "--only=needs", "trial.trials=1e12", "trial.save=1e12")
    assert "108 TB of disk" in huge.stdout  # with the trials' numbers
    assert "the disk has room for only" in huge.stderr


def test_a_misspelt_hook(simrun):
    source = world_model(fitness="return 0;", interact="").replace("void interact", "void interakt")
    assert "name it interact" in fault(simrun, source + " // here", "sizes")
    source = world_model(fitness="return 0;", advance="").replace("void advance", "void grow")
    assert "the hook advance?" in simrun("check", simrun.configure(source), "--only=sizes").stderr


def test_a_wrong_hand_gradient_is_named_by_field(simrun):
    source = posterior_model(
        "return -p->a[0] * p->a[0] - p->a[1] * p->a[1] - p->a[2] * p->a[2] - p->b * p->b;",
        """real log_prior_grad(shared const Params *p, global const Data *d, shared Params *g) {
            for (int k = 0; k < 2; k++)
                g->a[k] -= 2 * p->a[k];
            g->b -= 2 * p->b;
            return log_prior(p, d);
        }""",
    )
    run = simrun("check", simrun.configure(source), "--only=gradient", status=2)
    assert "a: gradient is WRONG: 0 for a[2]" in run.stdout
    assert "b: gradient agrees" in run.stdout

    source = source.replace("k < 2", "k < 4").replace("p->a[k];", "p->a[k % 3]; // here")
    assert "k reaches 3, but that axis of a has length 3" in fault(simrun, source, "gradient")


OVERRUNS = {
    "within a struct": trial_model(
        "for (int k = 0; k <= 2; k++)\n out->a[k] = 1; // here", "real a[2], b;"
    ),
    "in a helper": trial_model(
        "real x[2] = {0}; out->x = at(x, 2);",
        head="real at(const real *x, int k) {\n return x[k]; // here\n}",
    ),
    "in the library": trial_model("real x[2] = {0};\n out->x = dot_product(x, x, 3); // here"),
    "below 0": world_model(
        "real x, y[2];", fitness="return 0;", act="\n me->x = me->y[c->step - 1]; // here\n"
    ),
    "in a density": posterior_model(
        "real s = 0;\n for (int k = 1; k <= 3; k++)\n s -= p->a[k] * p->a[k]; // here\n return s;"
    ),
}


@pytest.mark.parametrize("place", OVERRUNS)
def test_an_overrun_is_the_models_fault(simrun, place):
    assert re.search("reaches|needs 3 elements", fault(simrun, OVERRUNS[place], "run"))


def test_an_overrun_in_an_included_file(simrun):
    simrun.write('my "own" ü/at.h', "real at(const real *x, int k) {\n return x[k];\n}")
    source = trial_model("real x[2] = {0}; out->x = at(x, 2);", head='#include "at.h"')
    simrun.write('my "own" ü/a.cl', source)
    config = simrun.write('my "own" ü/a.ini', "[model]\nfile = a.cl")
    assert 'my "own" ü/at.h:2: overrun' in simrun("check", config, status=2).stderr


@needs_oclgrind
@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("s->total += rng_uniform(c->rng); // here", "race"),
        ("s->x[c->lane] += 1; // here\n if (!c->lane) s->total = s->x[1]; // here", "race"),
        ("if (c->lane < 2)\n sync_lanes(); // here", "only some lanes reach"),
        ("for (int k = c->lane; k < 6; k += LANES)\n sync_lanes(); // here", "only some lanes"),
    ],
)
def test_oclgrind_finds_lanes_that_do_not_keep_step(simrun, sweep, message):
    assert message in fault(simrun, chain_model(sweep), "oclgrind")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("mcmc.slices=2", "chees with 32 chains has the density and gradient"),
        ("mcmc.tensor_cores=yes", "on tensor cores has the density and gradient"),
        ("mcmc.sampler=metropolis", "metropolis with 32 chains has the density of"),
    ],
)
def test_the_samplers_own_program_is_compared_with_a_plain_loop(simrun, settings, said):
    config = ROOT / "configs/logistic.ini"
    assert said in simrun("check", config, "--only=sampler", "mcmc.chains=32", settings).stdout


def test_a_gradient_by_hand_may_use_the_librarys_adjoints(simrun):
    source = """#include <simrun/posterior.h>
        typedef struct { real X[N][3]; } Data;
        typedef struct { real a[3]; } Params;
        #define OBSERVATIONS N
        real log_likelihood(shared const Params *p, global const Data *d, int i) {
            return -pown(dot_product(d->X[i], p->a, 3), 2);
        }
        real log_likelihood_grad(shared const Params *p, global const Data *d, int i,
                                 shared Params *g) {
            real seed = -2 * dot_product(d->X[i], p->a, 3);
            dot_product_adjoint(d->X[i], p->a, 3, SIMRUN_NO_ADJOINT, g->a, seed);
            return log_likelihood(p, d, i);
        }"""
    data = {"X": [[1, k / 50, k % 3] for k in range(70)]}
    simrun("check", simrun.configure(source, data=data), "--only=gradient,sampler")
    source = source.replace("g->a, seed);", "g->a + 1, seed); // here")
    assert "argument 5" in fault(simrun, source, "run,gradient", data=data)


def test_a_sampler_that_computes_another_density_is_a_fault(simrun):
    source = posterior_model(
        "return -dot_product(p->a, p->a, 3) - p->b * p->b;",
        """real log_prior_grad(shared const Params *p, global const Data *d, shared Params *g) {
            return 0;
        }""",
    )
    assert "a plain loop over the hooks differ at 9 of 9" in fault(simrun, source, "sampler")


def test_a_rare_overrun_is_found_without_oclgrind(simrun):
    body = "out->count[1][(int)(rng_uniform(c->rng) * 4.01)]++; // here"
    simrun.configure(trial_model(body, "int count[3][4];"))
    (simrun.folder / "ld").symlink_to(shutil.which("ld") or "absent")  # PoCL needs it
    run = simrun("check", "model.ini", status=2, env=os.environ | {"PATH": str(simrun.folder)})
    assert "Oclgrind: not installed" in run.stdout
    assert "model.cl:5: overrun" in run.stderr
    assert "reaches 4, but those of out->count[1] run from 0 to 3" in run.stderr


def test_an_overrun_at_the_last_of_many_observations(simrun):
    source = """#include <simrun/posterior.h>
        typedef struct { real y[N], after; } Data;
        typedef struct { real mu; } Params;
        #define OBSERVATIONS N
        real log_likelihood(shared const Params *p, global const Data *d, int i) {
            return normal_lpdf(d->y[i + 1], p->mu, 1); // here
        }"""
    data = {"y": [1] * 4096, "after": 0}
    assert "i + 1 reaches 4096" in fault(simrun, source, "run", data=data)


def test_guards_change_nothing_in_sound_code(simrun):
    head = """
        const int TABLE[] = {2, 0, 1};
        typedef struct { real v[2]; } Pair;
        real last(const real x[], const real *end) { return end[-1] + x[1]; }"""
    body = """
        real x[3] = {[1] = 5, [2] = 7}, y[sizeof x / sizeof x[0]], (*rows)[3] = &x;
        Pair pairs[2] = {{{1, 2}}, {{3, 4}}};
        int k = 0;
        y[k++] = pairs[TABLE[2]].v[TABLE[TABLE[1]] - 1];
        real2 vector = (real2)(1, 8);
        out->x = last(x, &x[3]) + rows[0][2] + y[0] + vector[1] + (pairs + 1)->v[0];
        if (out->x != 34 || k != 1)
            fail_run(c, "wrong");"""
    run = simrun("check", simrun.configure(trial_model(body, head=head)), "--only=run")
    assert "no subscript out of range in 4096 trials" in run.stdout


def test_a_helper_that_breaks_in_another_address_space(simrun):
    source = world_model(fitness="\n return first(w); // here\n")
    source = source.replace(
        "real fitness", "real first(const World *w) { return 1; }\nreal fitness"
    )
    message = fault(simrun, source, "spaces")
    assert "This was with shared = local. A helper must" in message


def test_numbers_that_depend_on_the_address_space(simrun):
    source = world_model(fitness="return get_local_size(0);")
    message = fault(simrun, source, "spaces", "[sizes]\nAGENTS = 7")
    assert "fitness is 1 with shared = private, but" in message


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (trial_model("out->x = log((real)c->world);", "real x; // here\n"), "sets x to -infinity"),
        (trial_model('if (c->world == 5) fail_run(c, "no");'), "trial 5 failed: no"),
        (world_model(fitness="return NAN;"), "fitness is not finite in 32 of 32 trials"),
        (posterior_model("return log(-1 - p->b * p->b);"), "log_prior is nan"),
    ],
    ids=["trial", "fail_run", "world", "posterior"],
)
def test_a_run_that_goes_wrong_is_the_models_fault(simrun, source, message):
    assert message in fault(simrun, source, "run")


def test_a_missing_outcome_is_no_fault(simrun):
    source = trial_model("out->x = c->world % 2 ? NAN : 1;", "real x MISSING;")
    assert "No fault" in simrun("check", simrun.configure(source), "--only=run").stdout


def test_a_crash_is_the_models_fault(simrun):
    """The bits of a union hide this pointer's origin."""
    body = """union { ulong bits[3]; global real *x; } u = {{(c->world + 1) << 50, 0, 1}};
              out->x = *u.x;"""
    run = simrun("check", simrun.configure(trial_model(body)), "--only=run", status=None)
    if run.status == 1:
        pytest.skip("on this device or build, a stray read ends in another way")
    assert run.status == 2
    assert "the model crashed" in run.stderr


def test_digits_that_single_precision_loses(simrun):
    head = "typedef struct { real start; } Data;"
    body = "out->fine = rng_normal(c->rng); out->wait = d->start + rng_uniform(c->rng) - d->start;"
    config = simrun.configure(trial_model(body, "real fine, wait;", head), "[data]\nstart = 1e8")
    run = simrun("check", config, "--only=precision")
    assert "Precision: double, since single changes wait" in run.stderr
    assert "warning" not in run.stderr
    run = simrun("check", config, "--only=precision", "device.precision=single")
    assert "wait is 0 in single but 0." in run.stdout
    assert "warning: single precision changes wait" in run.stderr
    assert "agrees" in simrun("check", config, "--only=precision", "data.start=1").stdout


def test_an_interrupted_check_cleans_up(simrun):
    config = simrun.configure(trial_model("for (volatile int k = 1; k;) {}"))
    (temporary := simrun.folder / "temporary").mkdir()
    command = [BINARY, "check", config, "--only=run"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(temporary)}) as process:
        while process.poll() is None and not list(temporary.glob("*/*")):
            time.sleep(0.01)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert not list(temporary.iterdir())


@pytest.mark.parametrize(
    ("example", "arguments", "reason"),
    [
        ("heston", "--only=spaces,gradient", "shares nothing\n"),
        ("swarm", "--only=gradient", "only a posterior has one\n"),
        ("model", "--only=gradient mcmc.sampler=metropolis", "the sampler uses none\n"),
        ("heston", "--only=oclgrind", "stray pointers go unseen\n"),
    ],
)
def test_a_check_that_tests_nothing_does_not_pass(simrun, example, arguments, reason):
    command = ["check", ROOT / f"configs/{example}.ini", *arguments.split()]
    run = simrun(*command, status=1, env=os.environ | {"PATH": str(simrun.folder)})
    assert run.stdout.endswith(reason)
    assert "nothing was checked" in run.stderr


def test_one_part_with_something_to_test_is_enough(simrun):
    run = simrun("check", ROOT / "configs/heston.ini", "--only=sizes,gradient")
    assert run.stdout.endswith("only a posterior has one\nNo fault found.\n")


def test_an_unknown_part(simrun):
    run = simrun("check", ROOT / "configs/model.ini", "--only=sizes,gradients", status=2)
    assert "no part 'gradients'; --only takes sizes, " in run.stderr
