"""The posteriors whose gradient rates are timed, and how long each is run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil

import answers
import h5py
from ceilings import Work
from harness import Bench, Run, checked


@dataclass
class Size:
    chains: int
    draws: int
    thin: int = 1  # enough for sampling to last a good part of a second, with little output
    peer_thin: int = 1  # a rate does not depend on a run's length, so a slow peer's is shorter
    warmup: int = 500


@dataclass
class Problem:
    name: str
    title: str
    config: str
    answer: Callable[[], dict[str, answers.Answer]]
    work: Work  # of a gradient and its leapfrog step
    gpu_size: Size
    cpu_size: Size
    generated_rows: int = 0  # of logistic data, in place of the example's

    def size(self, bench: Bench) -> Size:
        return self.cpu_size if bench.cpu else self.gpu_size

    def data_settings(self, bench: Bench) -> list[str]:
        if not self.generated_rows:
            return []
        path = bench.scratch / f"logistic-{self.generated_rows}.h5"
        if not path.exists():
            with h5py.File(path, "w") as file:
                file["X"], file["y"] = answers.generated_logistic_data(self.generated_rows)
        return [f"model.data={path}"]

    def thinned_run(
        self, bench: Bench, seed: int, *settings: str, launcher: Sequence[str] = ()
    ) -> Run:
        size = self.size(bench)
        sizes = [
            f"mcmc.{key}={getattr(size, key)}" for key in ("chains", "warmup", "draws", "thin")
        ]
        common = [*sizes, *self.data_settings(bench), f"run.seed={seed}"]
        run = bench.simrun(self.config, [*common, *settings], launcher=launcher)
        return checked(run, self.answer())

    def sized(self, size: Size) -> "Problem":
        return replace(self, gpu_size=size, cpu_size=size)

    def lasting(self, bench: Bench, seconds: float) -> "Problem":
        """With the default 1,000 draws, thinned by what a short run says will take so long."""
        size, draws = self.size(bench), 1000
        each = self.thinned_run(bench, 0).attributes["seconds_sampling"] / (size.draws * size.thin)
        return self.sized(replace(size, draws=draws, thin=ceil(seconds / (each * draws))))


def regression_work(rows: int, columns: int) -> Work:
    """Two products with the design matrix, and a few operations on each row's result."""
    return Work(rows * (4 * columns + 4))


def generated_logistic(rows: int, gpu_size: Size, cpu_size: Size) -> Problem:
    answer, work = partial(answers.generated_logistic, rows), regression_work(rows, 25)
    title = f"Logistic {rows:,} × 25"
    return Problem("logistic", title, "logistic.ini", answer, work, gpu_size, cpu_size, rows)


EIGHT_SCHOOLS = Problem(
    "eight_schools",
    "Eight schools",
    "model.ini",
    answers.eight_schools,
    Work(8 * 9 + 10 + 10 * 4),  # the schools, the priors, and the leapfrog step
    gpu_size=Size(4096, 50, 4000, 200),
    cpu_size=Size(64, 50, 400, 400),
)
LOGISTIC = Problem(
    "logistic",
    "Logistic 1000 × 25",
    "logistic.ini",
    answers.logistic,
    regression_work(1000, 25),
    gpu_size=Size(4096, 50, 100, 33),
    cpu_size=Size(64, 50, 10, 10),
)
WIDE_SCHOOLS = replace(
    EIGHT_SCHOOLS, gpu_size=Size(65536, 8, 16000, 800), cpu_size=Size(1024, 8, 160, 160)
)
WIDE_LOGISTIC = replace(LOGISTIC, gpu_size=Size(65536, 8, 50, 16), cpu_size=Size(1024, 8, 4, 4))
TALL_LOGISTIC = generated_logistic(100_000, Size(256, 50, 8, 4, 200), Size(32, 20, 1, 1, 200))
