#!/usr/bin/env python3
"""Run simrun beside its peers, check every timed answer, and print medians and ratios."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from families import chain, gradients, posterior, swarm, trial, world
from harness import ROOT, Bench, BenchError

FAMILIES = (posterior, gradients, trial, world, swarm, chain)
BENCHMARKS = {name: run for family in FAMILIES for name, run in family.BENCHMARKS.items()}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--simrun", type=Path, default=ROOT / "simrun", metavar="PATH")
    parser.add_argument("--cpu", action="store_true", help="small sizes, with peers on the CPU")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each (default 3)")
    parser.add_argument(
        "--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="passed to simrun"
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is named {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not os.access(arguments.simrun, os.X_OK):
        parser.error(f"cannot run {arguments.simrun}; build it, or name it with --simrun")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    status = 0
    with tempfile.TemporaryDirectory(prefix="simrun-bench-") as scratch:
        bench = Bench(
            arguments.simrun.resolve(),
            Path(scratch),
            arguments.cpu,
            arguments.repeats,
            arguments.set,
        )
        for name in arguments.names or BENCHMARKS:
            start = time.monotonic()
            print(f"== {name}", flush=True)
            try:
                BENCHMARKS[name](bench)
            except BenchError as error:
                print(f"FAILED: {error}")
                status = 1
            print(f"({time.monotonic() - start:.0f} s)\n", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
