"""Gradients derived from the source, against the same models' hand-written ones."""

from collections.abc import Callable
from functools import partial

from harness import ROOT, Bench, Run, outcome, show, show_ratio
from problems import EIGHT_SCHOOLS, LOGISTIC, Problem, chains

SPEED_TARGET = 0.8
DERIVING_TARGET_MS = 50


def derived_against_by_hand(problem: Problem, bench: Bench) -> None:
    print(f"{problem.name}, {chains(bench)} chains: derived and hand-written gradients")
    twin = f"model.file={ROOT}/tests/models/{problem.name}_by_hand.cl"

    # Taking turns spreads any drift in the machine's speed over both.
    def run_both(seed: int) -> tuple[Run, Run]:
        return problem.thinned_run(bench, seed), problem.thinned_run(bench, seed, twin)

    derived, by_hand = zip(*bench.repeat(run_both), strict=True)
    print(f"both on {derived[0].device}")
    derived_rate = show("derived", [run.gradient_rate for run in derived], "gradients/s")
    hand_rate = show("hand-written", [run.gradient_rate for run in by_hand], "gradients/s")
    show_ratio("derived / hand-written", derived_rate / hand_rate, SPEED_TARGET)
    added = show("deriving", [1000 * run.attributes["seconds_derive"] for run in derived], "ms")
    print(f"  target for deriving, {DERIVING_TARGET_MS} ms: {outcome(added < DERIVING_TARGET_MS)}")


BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    "schools_derived": partial(derived_against_by_hand, EIGHT_SCHOOLS),
    "logistic_derived": partial(derived_against_by_hand, LOGISTIC),
}
