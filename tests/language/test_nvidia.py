"""The programs that a GPU would get pass through NVIDIA's own compiler, which can also hang."""

import os
import subprocess

import pytest
from bodies import MODEL, crowd
from conftest import BINARY, ROOT
from ptx import undefined_registers

LIBRARY = ROOT / "build/runtimes/nvidia/cuda-compat/libnvidia-nvvm.so.4"


@pytest.fixture(scope="module")
def compile_for_gpu(tmp_path_factory):
    if not LIBRARY.exists():
        pytest.skip("needs NVIDIA's compiler, which .ci/runtimes.sh provides")
    folder = tmp_path_factory.mktemp("nvidia")
    source, poser = ROOT / "tests/support/pose_as_nvidia.c", folder / "poser.so"
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-DCL_TARGET_OPENCL_VERSION=120"]
    subprocess.run(
        ["cc", *flags, source, LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}", "-o", poser], check=True
    )

    def ptx(config, *settings):
        command = [BINARY, config, *settings, "-o", folder / "unused.h5", "--overwrite"]
        environment = {**os.environ, "LD_PRELOAD": str(poser)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return ptx


@pytest.mark.parametrize("layout", ["agents", "worlds"])
def test_rigid_bodies(simrun, compile_for_gpu, layout):
    assert "simrun_advance" in compile_for_gpu(
        crowd(20).configure(simrun), f"world.layout={layout}"
    )


def test_a_private_world_is_whole_at_its_first_step(simrun, compile_for_gpu):
    """The compiler has lost the first number of every second agent, where a step ended by reading
    them all."""
    done = """
    bool done(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
        real sum = 0;
        for (int i = 0; i < AGENTS; i++) sum += w->agents[i].x;
        return sum > 1e4;
    }"""
    config = crowd(20).configure(simrun, MODEL + done)
    ptx = compile_for_gpu(config, "world.layout=worlds", "device.precision=double")
    assert not undefined_registers(ptx, "simrun_advance")


def test_breeding(compile_for_gpu):
    assert ".entry simrun_breed" in compile_for_gpu(
        ROOT / "configs/acrobot.ini", "evolve.breeding=device"
    )


@pytest.mark.parametrize(
    "example", ["box_pushing", "heston", "hopper", "ising", "logistic", "quadruped", "swarm"]
)
def test_examples(compile_for_gpu, example):
    assert ".entry simrun_" in compile_for_gpu(ROOT / f"configs/{example}.ini")


def test_sobol_points_controls_and_derivatives(compile_for_gpu):
    settings = ["trial.sequence=sobol", "sizes.CONTROLS=1", "trial.derivatives=spot,sigma"]
    assert "brev.b32" in compile_for_gpu(ROOT / "tests/models/calls.ini", *settings)


def test_the_headers_that_come_on_demand(simrun, compile_for_gpu):
    """This compiler lacks things that the others have, such as variadic macros."""
    source = """
        #include <simrun/trial.h>
        #include <simrun/on_demand.h>
        typedef struct { real x; } Outcome;
        void trial(Outcome *out, global const Data *d, Context *c) {
            out->x = student_t_lcdf(rng_von_mises(c->rng, 0, 1), 3, 0, 1);
        }"""
    assert ".entry simrun_" in compile_for_gpu(simrun.configure(source))


@pytest.mark.parametrize("precision", ["single", "double"])
def test_a_warp_shares_a_robots_joints(compile_for_gpu, precision):
    settings = "world.layout=joints", f"device.precision={precision}"
    assert "bar.warp.sync" in compile_for_gpu(ROOT / "configs/quadruped.ini", *settings)
