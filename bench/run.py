#!/usr/bin/env python3
"""Run simrun beside its peers, check every timed answer, and print the rows of a Markdown table."""

import argparse
import os
import sys
import tempfile
import time
from fnmatch import filter as matching
from pathlib import Path

import ceilings
from families import (
    chain,
    cluster,
    cpu,
    crowd,
    evolution,
    gradients,
    large,
    posterior,
    reading,
    references,
    resources,
    robots,
    sites,
    swarm,
    trial,
    world,
)
from harness import ROOT, Bench, BenchError, SkippedError
from table import HEADING, with_rows

FAMILIES = (
    ceilings,
    posterior,
    references,
    large,
    cpu,
    gradients,
    trial,
    world,
    crowd,
    robots,
    evolution,
    sites,
    swarm,
    chain,
    resources,
    reading,
    cluster,
)
BENCHMARKS = {name: run for family in FAMILIES for name, run in family.BENCHMARKS.items()}
PEERS = sorted(
    path.stem for path in ROOT.glob("bench/peers/*.py") if "__main__" in path.read_text()
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"or a pattern: {', '.join(BENCHMARKS)}")
    add("--simrun", type=Path, default=ROOT / "simrun", metavar="PATH")
    add("--cpu", action="store_true", help="small sizes, with peers on the CPU")
    add("--repeats", type=int, default=3, help="timed runs of each (default 3)")
    add("--patience", type=float, default=30, metavar="SECONDS", help="no repeat starts later (30)")
    add("--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="passed to simrun")
    add("--peer-limit", type=float, default=120, metavar="SECONDS", help="default 120; 0 for none")
    add("--skip", action="append", default=[], choices=["all", *PEERS], help="a peer to leave out")
    add("--into", type=Path, metavar="PAGE.md", help="a page whose rows are replaced as they come")
    add("--scale", type=float, default=1, help="of the large posteriors' rows and parameters")
    add("--verbose", action="store_true", help="show every peer's progress, once it has ended")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if not matching(BENCHMARKS, name)]:
        parser.error(f"no benchmark is named {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    if arguments.repeats < 1 or not arguments.peer_limit >= 0:
        parser.error("--repeats must be at least 1, and --peer-limit at least 0")
    if not 0.01 <= arguments.scale <= 10:
        parser.error("--scale must be from 0.01 to 10")
    if not os.access(arguments.simrun, os.X_OK):
        parser.error(f"cannot run {arguments.simrun}; build it, or name it with --simrun")
    if arguments.into and not os.access(arguments.into, os.W_OK):
        parser.error(f"cannot write {arguments.into}; name a page that exists")
    return arguments


def measure(bench: Bench, name: str, page: Path | None) -> None:
    """Print rows as they come, and put them in the page once the benchmark has passed."""
    lines = []
    if page:
        bench.page = page.read_text(encoding="utf-8").splitlines()
    for row in BENCHMARKS[name](bench):
        lines.append(row.markdown(bench.arguments(name)))
        print(lines[-1], flush=True)
    bench.page = with_rows(bench.page, lines)
    if page:
        page.write_text("\n".join(bench.page) + "\n", encoding="utf-8")


def main() -> int:
    arguments = parse_arguments()
    names = [name for pattern in arguments.names or ["*"] for name in matching(BENCHMARKS, pattern)]
    status = 0
    print(*HEADING, sep="\n", flush=True)
    with tempfile.TemporaryDirectory(prefix="simrun-bench-") as scratch:
        bench = Bench(
            arguments.simrun.resolve(),
            Path(scratch),
            arguments.cpu,
            arguments.repeats,
            arguments.set,
            arguments.peer_limit,
            arguments.skip,
            arguments.verbose,
            arguments.patience,
            arguments.scale,
        )
        for name in dict.fromkeys(names):
            start = time.monotonic()
            try:
                measure(bench, name, arguments.into)
            except SkippedError as reason:
                print(f"{name} was skipped: {reason}", file=sys.stderr)
            except BenchError as error:
                print(f"{name} FAILED: {error}", file=sys.stderr)
                status = 1
            print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
