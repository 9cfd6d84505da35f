"""`pytest --gpu` runs the tests that exercise kernels, and only on a GPU."""

import re
import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent.parent

# These need no build tree, and skip what needs more than pytest, h5py, NumPy and SciPy.
NAMES = {
    "language": "gradients invalid_draws model_empty model_language subscripts",
    "library": "library_arrays library_draws library_elementary library_scalars "
    "library_distributions library_tails ode physics_geometry physics_robots",
    "posterior": "each examples funnels lengthening peaks precision modes reproducibility samplers "
    "sharing smc stiffness tensor_cores thinning warm_up whole_array_marks work_groups workflow",
    "world": "bodies champions contacts neighbours observations robot_examples studies swarm "
    "training_trials world world_control world_evolution",
    "robot": "robot_dynamics robot_kinds robot_readings robot_tasks",
    "trial": "trial trial_derivatives trial_examples trial_importance trial_sobol",
    "chain": "chain chain_models chain_tempering",
}
FILES = {
    TESTS / folder / f"test_{name}.py" for folder, names in NAMES.items() for name in names.split()
}


def is_imitated_on_cpu(item):
    """These are slow on a CPU, and matter most on a GPU."""
    return item.path.stem in ("test_tensor_cores", "test_work_groups")


def compiles_slowly(item):
    """NVIDIA's compiler takes a minute or more over a random program."""
    return item.name.startswith(("test_random_programs", "test_random_loops"))


def find(binary):
    """The name of the first GPU, which is the device that simrun takes by default."""
    if missing := sorted(str(path) for path in FILES if not path.exists()):
        raise pytest.UsageError(f"{__file__} lists files that do not exist: {', '.join(missing)}")
    try:
        done = subprocess.run([binary, "devices"], capture_output=True, text=True)
    except OSError as error:
        raise pytest.UsageError(f"cannot run simrun; name it with SIMRUN: {error}") from error
    first = re.search(r"^  device \d+: (.+) \(GPU, ", done.stdout, re.M)
    if not first or "llvmpipe" in first[1]:  # which can pose as a GPU
        raise pytest.UsageError(
            f"--gpu needs a GPU, and simrun would not run on one:\n{done.stdout}{done.stderr}"
        )
    return first[1]


def assert_used(name, notes):
    """If the GPU's driver fails to load for one run, simrun takes the CPU."""
    device = re.search(r"^Device: (.*)", notes, re.M)
    assert not device or device[1].startswith(name), f"ran on {device[1]}, not on {name}"
