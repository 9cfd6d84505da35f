"""After `simrun check --editor`, clang and clangd read a model as simrun does."""

import json
import shutil
import subprocess

import pytest
from conftest import BINARY, ROOT

OWN_NAMES = """
    #include <simrun/chain.h>
    typedef struct { real x[R], max; } State;
    typedef struct { real x; } Draw;
    real inv_logit(real x, real y) { return fmax(x, 0) + sqrt(R) + y; }
    void start(shared State *s, global const Data *d, Context *c) {}
    void sweep(shared State *s, global const Data *d, Context *c) { s->max = max(s->x[0], 0); }
    void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
        out->x = inv_logit(s->max, c->step);
    }
"""


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is missing")


def complaints(folder):
    """What clang says of each entry of the folder's compile_commands.json."""
    found = {}
    for entry in json.loads((folder / "compile_commands.json").read_text()):
        command = [tool("clang"), *entry["arguments"][1:], "-fsyntax-only"]
        done = subprocess.run(command, cwd=entry["directory"], capture_output=True, text=True)
        found[entry["file"]] = done.stderr
    return found


def test_every_example(simrun):
    for folder in ("configs", "models"):
        shutil.copytree(ROOT / folder, simrun.folder / folder)
    for config in simrun.folder.glob("configs/*.ini"):
        simrun("check", config, "--editor")
    found = complaints(simrun.folder / "models")
    assert found == {path.name: "" for path in (ROOT / "models").glob("*.cl")}
    assert complaints(simrun.folder / "models/robots") == dict.fromkeys(
        ("gaits.cl", "hopper.cl", "quadruped.cl"), ""
    )


def test_own_names_pass_and_a_mistake_does_not(simrun):
    simrun("check", simrun.configure(OWN_NAMES, "[sizes]\nR = 3"), "--editor")
    assert complaints(simrun.folder) == {"model.cl": ""}
    simrun.write("model.cl", OWN_NAMES.replace("c->step", "c->stepp"))
    assert "no member named 'stepp'" in complaints(simrun.folder)["model.cl"]


def test_clangd_with_a_binary_that_is_far_from_its_source(simrun):
    (folder := simrun.folder / "my ü work").mkdir()
    binary = shutil.copy(BINARY, simrun.folder)
    subprocess.run([binary, "new", "posterior", "line"], cwd=folder, check=True)
    command = [tool("clangd"), f"--check={folder / 'line.cl'}", "--check-lines=1"]
    assert subprocess.run(command, capture_output=True).returncode != 0
    subprocess.run([binary, "check", "line.ini", "--editor"], cwd=folder, check=True)
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_other_commands_are_kept(simrun):
    simrun("new", "trial", "darts")
    other = {"directory": "/", "file": "main.c", "command": "cc main.c"}
    path = simrun.write("compile_commands.json", json.dumps([other]))
    for _ in range(2):
        simrun("check", "darts.ini", "--editor")
    first, second = json.loads(path.read_text())
    assert (first, second["file"]) == (other, "darts.cl")
    path.write_text("precious")
    assert "move it away" in simrun("check", "darts.ini", "--editor", status=2).stderr
    assert path.read_text() == "precious"
