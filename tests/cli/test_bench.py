"""What the benchmarks' verdicts rest on. Nothing here is timed."""

import sys

import answers
import h5py
import numpy as np
import pytest
from agreement import worst_difference
from families.references import CASES, mean_ratio
from families.resources import cores_while_waiting
from harness import (
    Bench,
    Cost,
    NoFigureError,
    SkippedError,
    WrongAnswerError,
    checked,
    metered,
    take_run,
)
from table import AtLeast, Figure, Peer, Row, cells_of, has_every_peer, number, with_rows


def row(*peers, name="a", share=1e-7):
    return Row("Speed", "H100", Figure([9, 30, 12]), peers, AtLeast(2), share).markdown(name)


@pytest.mark.parametrize(
    ("value", "text"), [(0.01234, "0.0123"), (1, "1.00"), (99.96, "100"), (999.6, "1.00e3")]
)
def test_numbers_have_three_digits(value, text):
    assert number(value) == text


@pytest.mark.parametrize(
    ("figures", "ratio", "verdict"),
    [
        ([Figure([1]), Figure([4])], "3.00", "met"),
        ([Figure([8]), Figure([4])], "1.50", "**missed**"),
        ([Figure([4]), "not run"], "3.00", "open"),
        ([Figure([8]), "not run"], "1.50", "**missed**"),
        (["not run"], "", "open"),
    ],
)
def test_a_target_is_met_only_against_every_peer(figures, ratio, verdict):
    cells = cells_of(row(*(Peer("peer", figure) for figure in figures)))
    assert (cells["Ratio"], cells["Target"]) == (ratio, f"≥ 2: {verdict}")
    assert has_every_peer(cells) == ("not run" not in figures)


def test_rows_replace_their_own_and_no_others():
    new, other = row(Peer("peer", Figure([1]))), row(name="--cpu a")
    page = ["# Title", row(), row(), other, "", "Prose"]
    assert with_rows(page, [new]) == ["# Title", new, other, "", "Prose"]
    assert with_rows(page, [row(name="b")]) == [*page[:4], row(name="b"), *page[4:]]


def test_the_mean_ratio_comes_from_all_the_rows_of_the_page(tmp_path):
    bench = Bench(tmp_path, tmp_path, cpu=False, repeats=1, settings=[])
    first, *others = (f"reference_{name}" for name in CASES)
    bench.page = [row(Peer("peer", Figure([12 / 20])), name=name) for name in others]
    with pytest.raises(SkippedError, match="only 10 of the 11"):
        next(mean_ratio(bench))
    peers = Peer("one", Figure([12 / 2000])), Peer("two", "not run")
    bench.page.append(row(*peers, name=first, share=0.1))
    (mean,) = mean_ratio(bench)
    assert mean.ours.median == pytest.approx(20 * 100 ** (1 / 11))
    assert mean.ceiling_share == pytest.approx(1e-7 * 1e6 ** (1 / 11))
    assert mean.verdict() == "≥ 20: open"


def test_peak_memory_is_the_commands_own():
    ballast = np.ones(25_000_000)
    cost = metered([sys.executable, "-IS", "-c", "b'x' * 50_000_000"])
    assert 50e6 < cost.peak_bytes < ballast.nbytes / 2


def test_a_time_limit_is_reported_with_the_progress_so_far(capsys):
    with pytest.raises(NoFigureError, match=r"^stopped unfinished at 0\.5 s$"):
        metered(["sh", "-c", "echo stage $((1 + 2)) >&2; exec sleep 60"], seconds_allowed=0.5)
    assert capsys.readouterr().err.endswith("at 0.5 s:\nstage 3\n")


def test_a_wrong_answer_is_reported_with_the_runs_progress(tmp_path):
    with h5py.File(tmp_path / "peer.h5", "w") as file:
        file["posterior/x"] = np.random.default_rng(1).normal(1, 1, size=(16, 100))
    run = take_run(tmp_path / "peer.h5", metered(["sh", "-c", "echo stage 3 >&2"]))
    with pytest.raises(WrongAnswerError, match=r"x\[0\].*\nstage 3$"):
        checked(run, {"x": answers.Answer(np.zeros(1), np.ones(1))})


@pytest.mark.parametrize("cores", [0, 1])
def test_fixed_costs_neither_look_like_spinning_nor_hide_it(cores):
    short, long = (Cost(1 + waited, 3 + cores * waited, 0) for waited in (0.5, 6))
    assert cores_while_waiting(short, long) == cores


def test_a_stuck_chain_cannot_hide_in_its_own_standard_error():
    draws = np.random.default_rng(1).normal(size=(256, 100))
    exact = {"x": answers.Answer(np.zeros(1), np.ones(1))}
    assert answers.worst_gap({"x": draws}, exact, 0.06, 0.08)[0] < 1
    draws[0] = 100
    assert answers.worst_gap({"x": draws}, exact, 0.06, 0.08)[0] > 1


@pytest.mark.parametrize(
    ("shift", "scale", "agrees"), [(0, 1, True), (0.3, 1, False), (0, 1.4, False)]
)
def test_samples_with_heavy_tails_are_compared_by_their_quantiles(shift, scale, agrees):
    rng = np.random.default_rng(1)
    ours, theirs = rng.standard_cauchy((64, 200, 3)), rng.standard_cauchy((1, 8000, 3))
    theirs[..., 2] = shift + scale * theirs[..., 2]
    assert (worst_difference({"x": ours}, {"x": theirs})[0] < 1) == agrees


def test_laplace_with_skew_agrees_with_importance_sampling():
    sampled = answers.logistic()["beta"]
    laplace = answers.logistic_by_laplace(*answers.logistic_data())
    left_out = 25 / 1000  # the order of the next term: predictors over rows
    assert np.abs((laplace.mean - sampled.mean) / sampled.sd).max() < left_out
    assert np.abs(laplace.sd / sampled.sd - 1).max() < left_out + 5 / sampled.effective_draws**0.5
