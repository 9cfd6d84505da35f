"""Configuration and data, from files that real tools write to the result's /constant_data."""

import os
import subprocess
import sys
import textwrap

import h5py
import numpy as np
import pytest
from conftest import ROOT

# One model with one set of sizes, so that the device compiles it once.
MODEL = """
    #include <simrun/posterior.h>

    typedef struct {
        real y[N] MISSING LOWER(-10);
        real X[N][K];
        int farm[N] CATEGORY(G);
        bool treated[N];
        real scale DEFAULT(2.5);
        real inverse_scale DERIVED UPPER(1);
    } Data;

    typedef struct { real effect[G]; } Params;

    void prepare(global Data *d) { d->inverse_scale = 1 / d->scale; }

    real log_prior(shared const Params *p, global const Data *d) {
        real lp = 0;
        for (int g = 0; g < G; g++)
            lp += normal_lpdf(p->effect[g], 0, d->scale);
        return lp;
    }

    real log_prior_grad(shared const Params *p, global const Data *d, shared Params *grad) {
        for (int g = 0; g < G; g++)
            grad->effect[g] -= p->effect[g] * d->inverse_scale * d->inverse_scale;
        return log_prior(p, d);
    }
"""
SHORT = "[mcmc]\nsampler = nuts\nchains = 4\nwarmup = 20\ndraws = 10\n"
DATA = {
    "y": [0.1, float("nan"), -3.25],
    "X": [[1.5, 2], [3, 4], [5, 6e-3]],
    "farm": ["Öland", "Brook, End", "Öland"],
    "treated": [True, False, True],
}
SPREADSHEET = (
    "\ufeffHarvests 2024;;;;\r\n\r\nFarm;Y;rain;sun;Treated\r\n"
    "Öland;0,1;1,5;2;TRUE\r\nBrook, End;;3;4;FALSE\r\nÖland;-3,25;5;0,006;TRUE\r\n;;;;\r\n"
)


@pytest.fixture(scope="module")
def reference(module_simrun):
    return module_simrun.model(MODEL, ini=SHORT, data=DATA)


def assert_same_run(run, reference, named_axis=None):
    expected = {name: data for name, data in reference.datasets().items() if name != named_axis}
    assert run.datasets() == expected
    assert [label.decode() for label in run["posterior/G"]] == ["Brook, End", "Öland"]


def test_the_result_holds_the_bound_data(reference):
    np.testing.assert_array_equal(reference["constant_data/y"], np.float32(DATA["y"]))
    np.testing.assert_array_equal(reference["constant_data/X"], np.float32(DATA["X"]))
    assert reference["constant_data/farm"].tolist() == [1, 0, 1]
    assert reference["constant_data/treated"].tolist() == [1, 0, 1]
    assert reference["constant_data/scale"] == 2.5
    assert reference["constant_data/inverse_scale"] == pytest.approx(0.4)


def test_a_spreadsheet_gives_the_same_run(simrun, reference):
    name = "données (copy 2)/harvests.CSV"
    simrun.write(name, "").write_bytes(SPREADSHEET.encode())
    run = simrun.model(MODEL, ini=f"data = {name}\n[data]\nX = @{name}:rain,sun\n{SHORT}")
    assert run["constant_data/K"].tolist() == [b"rain", b"sun"]
    assert_same_run(run, reference, named_axis="constant_data/K")


def test_inline_values_give_the_same_run(simrun, reference):
    inline = textwrap.dedent("""
        [data]
        X = 1.5, 2,   # first row
            3, 4,
            5, 6e-3
        farm = Öland, "Brook, End", Öland
        treated = yes, no, yes
    """)
    assert_same_run(simrun.model(MODEL, "data.y=0.1,NA,-3.25", ini=inline + SHORT), reference)


def test_h5py_gives_the_same_run(simrun, reference):
    with h5py.File(simrun.folder / "input.hdf5", "w") as file:
        file.update({name: DATA[name] for name in ("y", "farm", "treated")})
        file.create_dataset("more/design", data=DATA["X"], dtype=">f8", compression="gzip")
        file["unused"] = np.zeros(2, dtype=complex)
    run = simrun.model(MODEL, "model.data=input.hdf5", "data.X=@input.hdf5:/more/design", ini=SHORT)
    assert_same_run(run, reference)


def test_a_result_serves_as_data(simrun, reference):
    assert_same_run(simrun.model(MODEL, f"model.data={reference.path}", ini=SHORT), reference)


def test_the_stored_configuration_runs_from_another_folder(simrun, reference):
    again = simrun.write("again.ini", reference.attrs["configuration"])
    assert_same_run(simrun.run(again), reference)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("mcmc.chians=4", "command line: unknown key 'chians' in [mcmc]; did you mean 'chains'?"),
        ("mcmc.draws=1O", "draws must be a whole number"),
        ("sizes.N=4", "data.json:1: N is 3 from the length of y, but 4 from [sizes]"),
        ("data.y=@ragged.csv", "ragged.csv:3: this row has 2 cells, but line 1 has 1"),
        ("data.y=@low.csv:y", "low.csv:3: y[1] is -11, but it must be at least -10"),
        ("data.X=1,2,3,4,5,NaN", "X[2][1] is NaN"),
        ("data.scale=0.5", "inverse_scale is 2 after prepare, but it must be at most 1"),
        ("init.efect=0", "did you mean 'effect'?"),
    ],
)
def test_bad_input_is_named_and_harms_no_result(simrun, setting, message):
    simrun.write("ragged.csv", "1\n2\n3,4\n")
    simrun.write("low.csv", "y\n1\n-11\n3\n")
    earlier = simrun.write("model.h5", "an earlier result")
    config = simrun.configure(MODEL, SHORT, DATA)
    before = set(simrun.folder.iterdir())
    run = simrun(config, setting, "--overwrite", status=2)
    assert message in run.stderr
    assert earlier.read_text() == "an earlier result"
    assert set(simrun.folder.iterdir()) == before


@pytest.mark.parametrize(
    ("config", "setting"),
    [
        ("model.ini", "data.sigma=@input.csv"),
        ("model.ini", "init.z=@./input.csv:z"),
        ("cartpole.ini", "world.genomes=input.csv"),
    ],
)
def test_no_input_can_be_the_output(simrun, config, setting):
    text = "z\n" + "1\n" * 8
    path = simrun.write("input.csv", text)
    run = simrun(ROOT / "configs" / config, setting, "-o", path, "--overwrite", status=2)
    assert "input.csv' is an input of this run" in run.stderr
    assert path.read_text() == text


def test_help_config_prints_the_manuals_tables(simrun):
    manual = ROOT / "docs/reference/configuration.md"
    tables = simrun("--help-config").stdout
    assert "| `target_accept` |" in tables
    assert tables in manual.read_text()


# A child starts with its parent's peak, so a small process stands between pytest and simrun.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_bytes_to_read(simrun, rows):
    """The last value is out of bounds, so the run ends once all are bound. No driver loads."""
    simrun.write("rows.csv", "").write_text("y\n" + "1\n" * (rows - 1) + "-1\n")
    command = [sys.executable, "-c", MEASURE, simrun.binary, "model.ini", "model.data=rows.csv"]
    env = {**os.environ, "OCL_ICD_VENDORS": str(simrun.folder)}
    done = subprocess.run(
        command, cwd=simrun.folder, env=env, capture_output=True, text=True, check=True
    )
    assert f"rows.csv:{rows + 1}: y[{rows - 1}] is -1" in done.stderr
    return int(done.stdout) * 1024


def test_a_million_rows_need_little_more_than_their_bound_size(simrun):
    simrun.configure("""
        #include <simrun/posterior.h>
        typedef struct { real y[N] LOWER(0); } Data;
        typedef struct { real mu; } Params;
        real log_prior(shared const Params *p, global const Data *d) { return 0; }
    """)
    rows = 10**6
    assert peak_bytes_to_read(simrun, rows) - peak_bytes_to_read(simrun, 10) < 3 * 4 * rows
