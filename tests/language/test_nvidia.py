"""The programs that a GPU would get pass through NVIDIA's own compiler, which can also hang."""

import os
import subprocess

import pytest
from bodies import crowd
from conftest import BINARY, ROOT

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


@pytest.mark.parametrize(
    "example", ["box_pushing", "heston", "hopper", "ising", "logistic", "quadruped", "swarm"]
)
def test_examples(compile_for_gpu, example):
    assert ".entry simrun_" in compile_for_gpu(ROOT / f"configs/{example}.ini")


@pytest.mark.parametrize("precision", ["single", "double"])
def test_a_warp_shares_a_robots_joints(compile_for_gpu, precision):
    settings = "world.layout=joints", f"device.precision={precision}"
    assert "bar.warp.sync" in compile_for_gpu(ROOT / "configs/quadruped.ini", *settings)
