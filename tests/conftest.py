"""Fixtures that run the real binary, which $SIMRUN names, in an empty folder."""

import json
import os
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import further_set
import gpu
import h5py
import long_set
import pytest
from browser import CHROMIUM, Browser

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("SIMRUN", ROOT / "simrun")).resolve()

# `make check-long` sets this. Tests then try every case that they otherwise sample or skip.
LONG = os.environ.get("SIMRUN_LONG", "") not in ("", "0")


def pytest_addoption(parser):
    parser.addoption("--further", action="store_true", help="run only the further set")
    parser.addoption("--gpu", action="store_true", help="test the kernels; fail without a GPU")


def pytest_configure(config):
    if config.getoption("gpu"):
        Simrun.gpu_name = gpu.find(BINARY)


def pytest_ignore_collect(collection_path, config):
    """Files that the command line names are collected whatever this says."""
    if config.getoption("gpu") and collection_path.is_file():
        return collection_path.resolve() not in gpu.FILES
    return None


def pytest_collection_modifyitems(config, items):
    def is_left_out(item):
        is_slow, is_further = long_set.is_slow(item), further_set.is_further(item)
        if config.getoption("gpu") and gpu.is_imitated_on_cpu(item):
            is_slow, is_further = item.name.startswith("test_random_c_"), False
        is_further |= config.getoption("gpu") and gpu.compiles_slowly(item)
        return not LONG and (is_slow or is_further != config.getoption("further"))

    config.hook.pytest_deselected(items=[item for item in items if is_left_out(item)])
    items[:] = [item for item in items if not is_left_out(item)]


def pytest_report_header():
    return [f"GPU: {Simrun.gpu_name}"] if Simrun.gpu_name else []


def pytest_terminal_summary(terminalreporter):
    for line in pytest_report_header():
        terminalreporter.write_line(line)


@dataclass
class Run:
    """A finished simrun process. `run["posterior/mu"]` reads a dataset of its result."""

    status: int
    stdout: str
    stderr: str
    path: Path

    def __getitem__(self, name):
        with h5py.File(self.path) as file:
            return file[name][()]

    @property
    def attrs(self):
        with h5py.File(self.path) as file:
            return dict(file.attrs)

    def datasets(self):
        """Every numeric dataset's bytes, by name."""
        found = {}

        def keep(name, item):
            if isinstance(item, h5py.Dataset) and item.dtype.kind in "fiu":
                found[name] = item[()].tobytes()

        with h5py.File(self.path) as file:
            file.visititems(keep)
        return found


class Simrun:
    """Each call asserts the exit status: 0, unless `status` gives another or is None."""

    binary = BINARY
    gpu_name = None  # under --gpu, the device that every run must use

    def __init__(self, folder):
        self.folder = folder
        self.results = 0

    def __call__(self, *arguments, status=0, **options):
        """Runs `simrun ARGUMENTS`; `options` go to subprocess.run."""
        command = [str(part) for part in (BINARY, *arguments)]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, check=False, **options
        )
        if self.gpu_name:
            gpu.assert_used(self.gpu_name, done.stderr)
        if "built without MuJoCo" in done.stderr:
            pytest.skip("simrun was built without MuJoCo")
        assert status in (None, done.returncode), f"status {done.returncode}:\n{done.stderr}"
        return Run(done.returncode, done.stdout, done.stderr, self.folder)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    def configure(self, source, ini="", data=None):
        """Writes model.cl, model.ini and, from a dict, data.json. Returns the INI file."""
        self.write("model.cl", source)
        head = "[model]\nfile = model.cl\n"
        if data is not None:
            self.write("data.json", json.dumps(data, default=lambda array: array.tolist()))
            head += "data = data.json\n"
        return self.write("model.ini", head + textwrap.dedent(ini))

    def run(self, config, *settings, **options):
        """Runs a configuration, given as a path or from the project's root, into a new file."""
        self.results += 1
        path = self.folder / f"result{self.results}.h5"
        run = self(ROOT / config, *settings, "-o", path, **options)
        run.path = path
        return run

    def model(self, source, *settings, ini="", data=None, **options):
        """Runs a model given as text."""
        return self.run(self.configure(source, ini, data), *settings, **options)

    def summary(self, run):
        return json.loads(self("summary", run.path, "--json").stdout)


@pytest.fixture
def simrun(tmp_path):
    return Simrun(tmp_path)


@pytest.fixture
def work_group_runtime(monkeypatch):
    """Debian's PoCL cannot compile the barriers of a work-group for each chain."""
    vendors = ROOT / "build/runtimes/pocl/vendors"
    if Simrun.gpu_name:
        return
    if not vendors.exists():
        pytest.skip("needs a GPU, or the PoCL that .ci/runtimes.sh provides")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(vendors))


@pytest.fixture
def oclgrind(simrun, monkeypatch):
    """It sees a missing barrier that no CPU would show, and reports it on standard error."""
    driver = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
    if Simrun.gpu_name or not driver.exists():
        pytest.skip("needs Oclgrind")
    icd = simrun.write("vendors/oclgrind.icd", f"{driver}\n")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(icd.parent))
    options = "-cl-opt-disable -Drestrict= -Dalways_inline= -D__builtin_constant_p(x)=0"
    monkeypatch.setenv("OCLGRIND_BUILD_OPTIONS", options)
    monkeypatch.setenv("OCLGRIND_DATA_RACES", "1")
    monkeypatch.setenv("OCLGRIND_UNIFORM_WRITES", "1")


@pytest.fixture(scope="module")
def module_simrun(tmp_path_factory):
    """For runs that the tests of one file share."""
    return Simrun(tmp_path_factory.mktemp("shared"))


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("the page's tests need chromium")
    tab = Browser(tmp_path_factory.mktemp("chromium"))
    yield tab
    tab.close()
