"""What `make install` and `make bundle` leave works on its own."""

import os
import shutil
import subprocess

import pytest
from conftest import BINARY, ROOT
from manual import links

BUILD = BINARY.parent
PREFIX = "/my tools/größe"
QUICK = ["mcmc.chains=16", "mcmc.draws=10"]

pytestmark = pytest.mark.skipif(
    not (BUILD / "Makefile").exists(), reason="$SIMRUN is not in the folder where it was built"
)


def make(target, stage):
    """Under DESTDIR, so that no folder given to configure is touched."""
    command = ["make", "--silent", target, f"DESTDIR={stage}", f"prefix={PREFIX}"]
    subprocess.run(command, cwd=BUILD, env=os.environ | {"MAKEFLAGS": ""}, check=True)
    return stage / PREFIX.lstrip("/")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return make("install", tmp_path_factory.mktemp("stage"))


def run_without_the_source(command, folder):
    """In a mount namespace where the source and build trees are empty."""
    private = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("no mount namespace can be made, in which to hide the source")
    if folder.is_relative_to(ROOT) or folder.is_relative_to(BUILD):
        pytest.skip("the temporary folder is inside the source, which cannot then be hidden")
    hide = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
    command = [*private, "sh", "-c", hide, "sh", BUILD, ROOT, *command]
    subprocess.run(command, cwd=folder, check=True)


def test_an_installed_example_runs_with_the_source_gone(prefix, simrun):
    example = prefix / "share/simrun/configs/model.ini"
    run_without_the_source([prefix / "bin/simrun", example, *QUICK], simrun.folder)
    installed = simrun("summary", "eight_schools.h5", "--csv").stdout
    assert (
        installed == simrun("summary", simrun.run("configs/model.ini", *QUICK).path, "--csv").stdout
    )


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("configs", "share/simrun/configs"),
        ("models", "share/simrun/models"),
        ("slurm", "share/simrun/slurm"),
        ("docs", "share/doc/simrun/docs"),
        ("kernels/simrun", "include/simrun"),
    ],
)
def test_whole_folders_are_installed(prefix, source, target):
    def names(folder):
        files = (path for path in folder.rglob("[!.]*") if path.is_file())
        return {path.relative_to(folder) for path in files if path.suffix not in (".mk", ".pyc")}

    assert names(prefix / target) == names(ROOT / source) != set()


def test_the_installed_manuals_links_lead_somewhere(prefix):
    targets = {target for page in prefix.rglob("*.md") for target, _ in links(page)}
    assert {target for target in targets if target.exists()} == targets != set()


def test_each_installed_program_has_a_manual_page_and_completion(prefix):
    programs = {path.name for path in (prefix / "bin").iterdir()}
    assert programs == {name for name in ("simrun", "simrun-mpi") if (BUILD / name).exists()}
    for name in programs:
        assert (prefix / f"share/man/man1/{name}.1").is_file()
        assert (prefix / "share/bash-completion/completions" / name).is_file()


def test_uninstall_removes_only_what_was_installed(tmp_path):
    prefix = make("install", tmp_path)
    own = prefix / "share/simrun/configs/own.ini"
    own.touch()
    make("uninstall", tmp_path)
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == [own]
    assert list(prefix.rglob("simrun*")) == [prefix / "share/simrun"]


def test_a_bundle_runs_on_its_own_libraries(tmp_path):
    if not shutil.which("patchelf"):
        pytest.skip("patchelf is missing")
    script = ROOT / "build-aux/bundle.sh"
    subprocess.run(["sh", script, tmp_path / "made", BINARY.name], cwd=BUILD, check=True)
    bundle = (tmp_path / "made").rename(tmp_path / "moved here")
    libraries = subprocess.check_output(["ldd", bundle / "simrun"], text=True)
    for name in ("libhdf5", "libOpenCL", "liblapack"):
        assert f"=> {bundle}/lib/{name}" in libraries
    run_without_the_source([bundle / "simrun", "devices", "--test"], tmp_path)
