"""Reading long CSV files: how time and memory grow with the rows."""

from collections.abc import Iterator

from harness import Bench, BenchError, Run
from table import AtMost, Figure, Row

MODEL = """
#include <simrun/trial.h>
typedef struct { real y[N]; int farm[N] CATEGORY(G); } Data;
typedef struct { real y, farm; } Outcome;
void trial(Outcome *out, global const Data *d, Context *c) {
    out->y = d->y[N - 1];
    out->farm = d->farm[N - 1];
}
"""
BOUND_BYTES_PER_ROW = 8
BLOCK = [f"2024-01-02,{i * 1.125},farm {i % 10}\n" for i in range(1000)]


def read_rows(bench: Bench, rows: int) -> list[Run]:
    with (bench.scratch / "rows.csv").open("w") as file:
        file.write("date,y,farm\n")
        file.writelines(["".join(BLOCK)] * (rows // len(BLOCK)))
    (bench.scratch / "rows.cl").write_text(MODEL)
    config = bench.scratch / "rows.ini"
    config.write_text("[model]\nfile = rows.cl\ndata = rows.csv\n[trial]\ntrials = 64\n")

    def run_once(_seed: int) -> Run:
        run = bench.simrun(config, [])
        if run.datasets["mean/y"] != 999 * 1.125 or run.datasets["mean/farm"] != 9:
            raise BenchError("the last row was misread")
        return run

    run_once(0)  # fills the driver's cache
    return bench.repeat(run_once)


def long_csv(bench: Bench) -> Iterator[Row]:
    """Whole runs are measured, less one of 1,000 rows."""
    few, million, most = (read_rows(bench, rows) for rows in (10**3, 10**6, 10**7))
    device = most[0].short_device
    least_seconds = min(run.cpu_seconds for run in few)
    least_bytes = min(run.peak_bytes for run in few)
    seconds = [run.cpu_seconds - least_seconds for run in most]
    tenth = Figure([run.cpu_seconds - least_seconds for run in million]).median
    yield Row("CSV of 1e7 rows, a real and a label: processor time", device, Figure(seconds, "s"))
    growth = Figure([each / tenth / 10 for each in seconds])
    yield Row("Time for each row, over that with 1e6 rows", device, growth, target=AtMost(1.5))
    shares = [(run.peak_bytes - least_bytes) / (BOUND_BYTES_PER_ROW * 10**7) for run in most]
    yield Row("Peak memory over the bound data's", device, Figure(shares), target=AtMost(3))


BENCHMARKS = {"long_csv": long_csv}
