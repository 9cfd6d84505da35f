"""The posteriors whose gradient rates are timed, and how long each is run."""

from collections.abc import Callable
from dataclasses import dataclass

import answers
from harness import Bench, Run, checked

DRAWS = 50


def chains(bench: Bench) -> int:
    return 64 if bench.cpu else 4096


@dataclass
class Problem:
    name: str
    config: str
    answer: Callable[[], dict[str, answers.Answer]]
    # Transitions for each kept draw: enough for sampling to last a good part of a second.
    gpu_thin: int
    cpu_thin: int

    def thin(self, bench: Bench) -> int:
        return self.cpu_thin if bench.cpu else self.gpu_thin

    def thinned_run(self, bench: Bench, seed: int, *settings: str) -> Run:
        sizes = f"mcmc.chains={chains(bench)} mcmc.draws={DRAWS} mcmc.thin={self.thin(bench)}"
        run = bench.simrun(self.config, [*sizes.split(), f"run.seed={seed}", *settings])
        return checked(run, self.answer())


EIGHT_SCHOOLS = Problem("eight_schools", "model.ini", answers.eight_schools, 2000, 400)
LOGISTIC = Problem("logistic", "logistic.ini", answers.logistic, 100, 10)
