"""What goes wrong in a run gives one clear message, the right status, and leaves nothing behind."""

import pytest


def density(body, fields="real x;", rest=""):
    return f"""
        #include <simrun/posterior.h>
        typedef struct {{ {fields} }} Params;
        real log_prior(shared const Params *p, global const Data *d) {{
            {body}
        }}
        {rest}
    """


def assert_one_message(simrun, run, *parts):
    assert run.stderr.count("simrun: ") == 1
    for part in parts:
        assert part in run.stderr
    assert not list(simrun.folder.glob("result*"))


@pytest.mark.parametrize("sampler", ["auto", "metropolis"])
def test_a_compiler_error_points_at_the_authors_line(simrun, sampler):
    simrun.write("helpers.h", "// Helpers.\n\nreal square(real x) {\n    return x * y;\n}\n")
    source = density("return -square(p->x);").replace("typedef", '#include "helpers.h"\ntypedef')
    run = simrun.model(source, f"mcmc.sampler={sampler}", status=2)
    assert_one_message(simrun, run, "helpers.h:4: ", "'y'")
    assert "warning" not in run.stderr


def test_a_failed_start_names_the_observation_and_the_values(simrun):
    likelihood = """
        #define OBSERVATIONS 5
        real log_likelihood(shared const Params *p, global const Data *d, int i) {
            return normal_lpdf(0, p->x, i == 3 ? -1 : 1);
        }
    """
    run = simrun.model(density("return 0;", rest=likelihood), status=1)
    assert_one_message(simrun, run, "log_likelihood is nan for observation 3", "x = ", "[init]")


def test_a_failed_start_names_the_gradient(simrun):
    hook = """
        real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad) {
            grad->z[1] += NAN;
            return 0;
        }
    """
    run = simrun.model(density("return 0;", "real x, z[2];", hook), status=1)
    assert_one_message(simrun, run, "the gradient for z[1] is not finite")


def test_a_starting_value_outside_its_constraint_is_refused(simrun):
    source = density("return -p->x;", "real x LOWER(0);")
    run = simrun.model(source, ini="[init]\nx = -1\n", status=2)
    assert_one_message(simrun, run, "model.ini:4: the starting value of x", "model.cl:2")


def test_steps_lost_in_rounding_are_a_loud_error(simrun):
    source = density(
        "real z = (p->x - 1000) * 1e6; return -0.5 * (z * z + p->y * p->y);", "real y, x;"
    )
    run = simrun.model(source, "mcmc.chains=32", "device.precision=single", status=1)
    assert_one_message(simrun, run, "the step size collapsed", " in x", ", x = ", "= auto")
    assert simrun.model(source, "mcmc.chains=32").attrs["precision"] == "double"


def test_check_catches_a_wrong_hand_gradient(simrun):
    hook = """
        real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad) {
            grad->x -= 2 * p->x;
            grad->y -= 2.01 * p->y;
            return log_prior(p, d);
        }
    """
    config = simrun.configure(density("return -p->x * p->x - p->y * p->y;", "real x, y;", hook))
    run = simrun("check", config, "--only=gradient", status=2)
    assert "x: gradient agrees" in run.stdout
    assert "y: gradient is WRONG" in run.stdout


def test_auto_falls_back_when_there_is_no_gradient_and_says_why(simrun):
    source = density("return -0.5 * as_float(as_uint((float)(p->x * p->x)) & ~1u);")
    run = simrun.model(source, "mcmc.draws=10")
    assert run.attrs["sampler"] == "metropolis"
    assert "using metropolis" in run.stderr
    assert "model.cl:4: " in run.stderr
    assert "model.cl:4: " in simrun.model(source, "mcmc.sampler=nuts", status=2).stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("mcmc.chains=2e9", "of device memory"),
        ("mcmc.chains=65536 mcmc.draws=2e9", "the disk has room for"),
        ("mcmc.draws=1e9 mcmc.thin=1e9", "over the limit"),
        ("mcmc.sampler=nutz", "did you mean 'nuts'"),
        ("mcmc.sampler=ensemble mcmc.chains=8", "at least 24 chains"),
        ("output.save=thetta", "did you mean 'theta'"),
        ("init.theta=0", "theta is DERIVED"),
    ],
)
def test_impossible_settings_are_refused_before_sampling(simrun, settings, message):
    run = simrun.run("configs/model.ini", *settings.split(), status=2)
    assert_one_message(simrun, run, "command line: ", message)
    assert "Sampler" not in run.stderr


def test_a_failed_run_leaves_an_earlier_result_alone(simrun):
    simrun(simrun.configure(density("return -p->x * p->x;")), "mcmc.draws=10")
    earlier = (simrun.folder / "model.h5").read_bytes()
    simrun(simrun.configure(density("return NAN;")), "--overwrite", status=1)
    assert (simrun.folder / "model.h5").read_bytes() == earlier
    assert [path.name for path in simrun.folder.glob("model*h5*")] == ["model.h5"]


@pytest.mark.parametrize("name", ["model.cl", "./model.ini", "data.json"])
def test_a_result_never_replaces_an_input(simrun, name):
    config = simrun.configure(density("return -p->x * p->x;"), data={})
    before = (simrun.folder / name).read_bytes()
    assert "is an input of this run" in simrun(config, "-o", name, "--overwrite", status=2).stderr
    assert (simrun.folder / name).read_bytes() == before


def test_a_plain_mistake_is_not_blamed_on_the_gradient(simrun):
    run = simrun.model(density("return normal_lpdf(p->x, 1);"), status=2)
    assert_one_message(simrun, run, "model.cl:4: ")
    assert "metropolis" not in run.stderr


@pytest.mark.parametrize("mark", ["", "LOWER(0)"])
def test_an_improper_posterior_is_named(simrun, mark):
    config = simrun.configure(density("return -p->y * p->y;", f"real x {mark}, y;"))
    for seed in range(4) if mark else [1]:  # some chains stop at single's largest number
        run = simrun.run(config, "mcmc.chains=64", f"run.seed={seed}")
        assert "run off without limit" in run.stderr


def test_local_arrays_that_would_overflow_a_cpus_stack_are_refused(simrun):
    if "(GPU" in simrun("devices").stdout:
        pytest.skip("the stack is a CPU runtime's")
    source = """
        #include <simrun/trial.h>
        typedef struct { real x; } Outcome;
        void trial(Outcome *out, global const Data *d, Context *c) {
            real table[20000000] = {1};
            out->x = table[rng_int(c->rng, 20000000)];
        }
    """
    assert_one_message(simrun, simrun.model(source, status=2), "local arrays take 80 MB")
