"""The MPI that the build found, and the MPICH that .ci/runtimes.sh unpacks."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from conftest import BINARY, ROOT

MPICH = ROOT / "build/runtimes/mpich/usr"


# For Open MPI, on one machine with few cores and perhaps as root.
ONE_MACHINE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


@dataclass
class Mpi:
    launcher: Path | str
    binary: Path


USUAL = Mpi("mpirun", BINARY.with_name("simrun-mpi"))


def mpich_library():
    return next(MPICH.glob("lib/*/libmpich.so"), None)


def why_no_mpich():
    if not mpich_library():
        return "needs the MPICH that .ci/runtimes.sh provides"
    if not BINARY.with_name("Makefile").exists():
        return "needs the folder in which simrun was built, to link it with MPICH"
    if "libpmix" in subprocess.check_output(["ldd", mpich_library()], text=True):
        return "this MPICH was built for PMIx, so its own launcher cannot join its ranks"
    return None


@cache
def link_with_mpich():
    folder = tempfile.TemporaryDirectory()
    binary, library = Path(folder.name) / "simrun-mpi", mpich_library()
    settings = [
        f"OUT={binary}",
        f"MPI_CFLAGS=-I{next(MPICH.glob('include/**/mpi.h')).parent}",
        f"MPI_LIBS={library} -Wl,-rpath,{library.parent}",
    ]
    command = ["make", "--silent", "-C", BINARY.parent, "other-mpi", *settings]
    subprocess.run(command, check=True, env={**os.environ, "MAKEFLAGS": ""})
    return binary, folder


def mpich():
    if reason := why_no_mpich():
        pytest.skip(reason)
    return Mpi(MPICH / "bin/mpiexec.hydra", link_with_mpich()[0])
