"""`draws = auto` samples until the target is met, in a result that grows."""

import signal

import h5py
import numpy as np
import pytest
from cluster_support import Job, assert_same, checkpoint_ends, sample

STOPPING_POINTS = sorted(start << k for start in (32, 48) for k in range(12))


def least_ess(summary):
    return min(min(row["ess_bulk"], row["ess_tail"]) for row in summary["quantities"])


def greatest_rhat(summary):
    return max(row["rhat"] for row in summary["quantities"])


def length(run):
    return run["posterior/mu"].shape[1]


def assert_same_draws(run, other):
    assert run.datasets() == other.datasets()


def test_sampling_ends_at_the_first_point_that_meets_the_target(simrun):
    job = Job(simrun, "auto", "mcmc.target_ess=10000")
    run = job.reference()
    summary = simrun.summary(run)
    assert least_ess(summary) >= 10000 and greatest_rhat(summary) < 1.01

    before = STOPPING_POINTS[STOPPING_POINTS.index(length(run)) - 1]
    shorter = simrun.summary(job.run(f"mcmc.draws={before}"))
    assert least_ess(shorter) < 10000 or greatest_rhat(shorter) >= 1.01
    assert_same_draws(job.run(f"mcmc.draws={length(run)}"), run)


def test_many_chains_write_a_small_result_whose_plain_rhat_is_good(simrun):
    arviz = pytest.importorskip("arviz")
    run = simrun.run("configs/model.ini", "mcmc.chains=4096")
    assert run.path.stat().st_size < 20e6
    rhats = arviz.rhat(arviz.from_netcdf(run.path))
    assert max(float(rhats[name].max()) for name in ("mu", "tau", "z", "theta")) < 1.01


def test_a_larger_target_goes_on_and_equals_one_long_run(simrun):
    job = Job(simrun, "auto")
    reference = job.set_aside(job.run("mcmc.target_ess=20000"))
    assert length(job.run()) < length(reference)
    longer = job.run("mcmc.target_ess=20000")
    assert longer.attrs["resumes"] == 1
    assert_same(longer, reference)
    assert "finished already" in job.run("mcmc.target_ess=20000").stderr


def test_a_number_of_draws_goes_on_unless_the_run_has_passed_it(simrun):
    job = Job(simrun, "auto", "mcmc.thin=auto")
    run = job.run()
    first, thin = run["posterior/mu"], run.attrs["thin"]
    made = first.shape[1]
    longer = job.run(f"mcmc.draws={made + 7}", "mcmc.target_ess=1")
    assert longer.attrs["resumes"] == 1 and length(longer) == made + 7
    assert longer.attrs["thin"] == thin > 1
    np.testing.assert_array_equal(longer["posterior/mu"][:, :made], first)

    job.run("--overwrite")
    shorter = job.run(f"mcmc.draws={made - 1}")
    assert shorter.attrs["resumes"] == 0 and length(shorter) == made - 1
    assert shorter.attrs["thin"] == 1


def test_a_kill_while_the_result_grows_changes_no_bit(simrun):
    job = Job(simrun, "auto")
    reference, calls = job.trace()
    ends = checkpoint_ends(calls)
    growths = 1 + np.flatnonzero([call == "rename result.h5" for call in calls[: ends[-1]]])
    assert len(growths) >= 2
    last = growths[-1]
    before, after = ends[ends < last][-1], ends[ends > last][0]
    for at in [last, last + 1, after + 1, *sample(range(before, after), 2, "growth")]:
        job.strike(at, signal.SIGKILL, status=-signal.SIGKILL)
        resumed = job.run("run.launch_length=13")
        assert "Resuming" in resumed.stderr and "damaged" not in resumed.stderr
        assert_same(resumed, reference)
        job.path.unlink()


def test_a_stopped_run_that_has_grown_can_be_summarised(simrun):
    job = Job(simrun, "auto")
    reference, calls = job.trace()
    job.strike(checkpoint_ends(calls)[-1], signal.SIGKILL, status=-signal.SIGKILL)
    with h5py.File(job.part / "result.h5") as file:
        assert file["posterior/mu"].shape[1] == length(reference)
    assert "unfinished" in simrun("summary", job.part).stderr


def test_sampling_ends_when_its_budget_is_spent(simrun):
    """With one proposal for each draw, a random walk is far from an R-hat of 1.01 by then."""
    settings = "mcmc.sampler=metropolis", "mcmc.max_steps=1", "mcmc.thin=1", "mcmc.target_ess=1000"
    run = Job(simrun, "auto", "mcmc.warmup=2000", *settings).run()
    assert length(run) == next(point for point in STOPPING_POINTS if 71 * point >= 100 * 1000)
    assert "spent its budget" in run.stderr


def test_a_merge_leaves_out_what_a_number_of_draws_went_on_from(simrun):
    arguments = Job(simrun, "auto").arguments
    simrun(*arguments("sweep.run.seed=1..2"))
    simrun(*arguments("sweep.run.seed=1..2", "mcmc.draws=600"))
    results = sorted(simrun.folder.glob("out.task*.h5"))
    assert "2 in all" in simrun("merge", "-o", "all.h5", *results).stderr
    with h5py.File(simrun.folder / "all.h5") as file:
        assert file["posterior/mu"].shape == (2 * 71, 600)


def test_looks_that_end_early_stop_where_whole_ones_would(simrun):
    """So many quantities are measured in several groups, and only the last mixes slowly."""
    source = """
        #include <simrun/posterior.h>
        typedef struct { real quick[3000], a, b; } Params;
        real log_prior(shared const Params *p, global const Data *d) {
            real total = normal_lpdf(p->a, 0, 1) + normal_lpdf(p->b, p->a * p->a, 2);
            return total - dot_product(p->quick, p->quick, 3000) / 2;
        }
    """
    config = simrun.configure(source, "[mcmc]\nchains = 64\ntarget_ess = 4000\nthin = 1\n")
    run = simrun.run(config)
    draws, summary = run["posterior/a"].shape[1], simrun.summary(run)
    assert least_ess(summary) >= 4000 and greatest_rhat(summary) < 1.01
    assert f"at least {int(least_ess(summary))}," in run.stdout
    means = [row["mean"] for row in summary["quantities"][:3000]]
    np.testing.assert_allclose(means, run["posterior/quick"].mean((0, 1), float), atol=1e-12)

    before = STOPPING_POINTS[STOPPING_POINTS.index(draws) - 1]
    assert before > 64
    shorter = simrun.summary(simrun.run(config, f"mcmc.draws={before}"))
    assert least_ess(shorter) < 4000 or greatest_rhat(shorter) >= 1.01


@pytest.mark.parametrize(
    "storage",
    [{"compression": "gzip"}, {"chunks": (2, 5, 3)}, {"chunks": (3, 7, 8)}, {"dtype": ">f4"}, {}],
    ids=str,
)
def test_draws_that_another_program_stored_anew_have_the_same_summary(simrun, storage):
    run = simrun.run("configs/model.ini", "mcmc.chains=8", "mcmc.draws=50")
    before = simrun.summary(run)["quantities"]
    with h5py.File(run.path, "r+") as file:
        del file.attrs["checksums"]
        values = file["posterior"].pop("theta")[:]
        chunks = {"chunks": values.shape} if storage else {}
        file["posterior"].create_dataset("theta", data=values, **chunks | storage)
    assert simrun.summary(run)["quantities"] == before
