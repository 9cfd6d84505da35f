"""CmdStan's NUTS. $CMDSTAN names its folder, as conda-forge's package sets it."""

import json
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from answers import Array
from harness import Bench, BenchError, NoFigureError, Run, metered

PROGRAMS = Path(__file__).parent / "cmdstan_programs"
# Beyond the installation's own flags. The sampler is compiled with them too, in our own folder.
OPTIONS = [
    "STAN_NO_RANGE_CHECKS=true",
    "STANCFLAGS=--O1",
    "CXXFLAGS_OPTIM=-march=native",
]
WARMUP = 1000  # its default


def build(bench: Bench, name: str) -> Path:
    """The first build takes minutes, so programs are kept in the user's cache."""
    if "all" in bench.skipped:
        raise NoFigureError("not run")
    if "CMDSTAN" not in os.environ:
        raise NoFigureError("not run, since CMDSTAN is not set")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "simrun-bench" / "cmdstan"
    folder.mkdir(parents=True, exist_ok=True)
    source, text = folder / f"{name}.stan", (PROGRAMS / f"{name}.stan").read_text()
    if not source.exists() or source.read_text() != text:
        source.write_text(text)
    command = ["make", "-C", os.environ["CMDSTAN"], *OPTIONS, f"CMDSTAN_MAIN_O={folder}/main.o"]
    made = subprocess.run([*command, str(folder / name)], capture_output=True, text=True)
    if made.returncode:
        raise BenchError(f"CmdStan could not build {name}:\n{made.stderr[-2000:]}")
    return folder / name


def read_draws(path: Path) -> dict[str, Array]:
    """By field, as (draw,) or (draw, element). A column is named like `theta.3`."""
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    fields = np.array([column.partition(".")[0] for column in lines[0].split(",")])
    table = np.loadtxt(lines[1:], delimiter=",")
    names = [name for name in dict.fromkeys(fields) if not name.endswith("__")]
    return {name: table[:, fields == name].squeeze() for name in names}


def split_seconds(paths: list[Path], cpu_seconds: float) -> dict[str, float]:
    """Stan's own clock gives the shares of warm-up and sampling in the processor's time."""
    text = "".join(path.read_text()[-1000:] for path in paths)
    warming, sampling = (
        sum(map(float, re.findall(rf"(\S+) seconds \({phase}\)", text)))
        for phase in ("Warm-up", "Sampling")
    )
    ready = cpu_seconds * warming / (warming + sampling)
    return {"seconds_ready": ready, "seconds_sampling": cpu_seconds - ready}


def sample(
    bench: Bench,
    program: Path,
    data: Mapping[str, Array | int],
    *,
    chains: int,
    draws: int,
    metric: str,
    seed: int,
) -> Run:
    """One process runs the chains in turn."""
    given, output = bench.scratch / "stan.json", bench.scratch / "stan.csv"
    given.write_text(json.dumps({name: np.asarray(value).tolist() for name, value in data.items()}))
    arguments = f"sample num_chains={chains} num_warmup={WARMUP} num_samples={draws}"
    arguments += f" algorithm=hmc metric={metric} random seed={seed}"
    files = ["data", f"file={given}", "output", "refresh=0", f"file={output}"]
    cost = metered([str(program), *arguments.split(), *files], None, bench.peer_seconds)
    numbered = [output.with_stem(f"stan_{chain + 1}") for chain in range(chains)]
    paths = numbered if chains > 1 else [output]
    each = [*map(read_draws, paths)]
    attributes = {"software": "CmdStan", **split_seconds(paths, cost.cpu_seconds)}
    fields = {name: np.stack([own[name] for own in each]) for name in each[0]}
    costs = cost.seconds, cost.cpu_seconds, cost.peak_bytes
    return Run(*costs, 0, attributes, chains, fields, {}, log=cost.log)
