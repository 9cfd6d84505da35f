"""Devices, options and what a run says on its way."""

import os
import pty
import re
import shutil
import subprocess

import pytest
from conftest import ROOT

QUICK = ["configs/model.ini", "mcmc.chains=16", "mcmc.draws=10"]


def test_devices_lists_and_tests_each_device(simrun):
    listing = simrun("devices", "--test").stdout
    devices = re.findall(r"^  device \d+: .+ [MG]B, (?:has|no) double precision\)$", listing, re.M)
    assert devices
    assert listing.count("passed the vector sum and Philox's known answers") == len(devices)


def test_a_run_names_its_device_even_when_quiet(simrun):
    run = simrun.run(*QUICK, "-q")
    name = run.attrs["device"]
    assert run.stderr.startswith(f"Device: {name} ")
    assert "Sampl" not in run.stderr
    assert "tau" in run.stdout
    assert simrun.run(*QUICK, "-d", name[1:9].upper()).attrs["device"] == name


@pytest.mark.parametrize("flag", ["-p", "-d"])
def test_a_wrong_number_prints_the_list(simrun, flag):
    assert simrun("devices").stdout in simrun.run(*QUICK, flag, "42", status=2).stderr


def without_platforms(simrun):
    return os.environ | {"OCL_ICD_VENDORS": str(simrun.folder), "OCL_ICD_FILENAMES": ""}


def test_no_platform_says_what_to_install(simrun):
    message = simrun("devices", env=without_platforms(simrun), status=1).stderr
    assert "no OpenCL platform" in message
    assert "pocl-opencl-icd" in message


def test_an_nvidia_driver_without_an_icd_file_says_how_to_add_one(simrun):
    if not shutil.which("cc"):
        pytest.skip("no C compiler to make a stand-in for the driver")
    stand_in = ["cc", "-shared", "-o", "libnvidia-opencl.so.1", simrun.write("empty.c", "int x;")]
    subprocess.run(stand_in, cwd=simrun.folder, check=True)
    environment = without_platforms(simrun) | {"LD_LIBRARY_PATH": str(simrun.folder)}
    message = simrun("devices", env=environment, status=1).stderr
    assert "echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd" in message


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name a configuration file"),
        ("a.ini --fast", "no option '--fast'"),
        ("a.ini --csv", "no option '--csv'"),
        ("a.ini -o", "a value must follow '-o'"),
        ("summary", "one result file"),
        ("missing.ini", "cannot read 'missing.ini'"),
        ("sumary a.h5", "no file or command 'sumary'; did you mean summary?"),
        ("go a.ini", "no file or command 'go'; see simrun --help"),
        ("run a.ini", "a run needs no command"),
        ("check a.cl", "a.cl: this is a model; give its configuration"),
        ("-q check a.ini", "options must follow the command 'check'"),
    ],
)
def test_bad_usage_exits_with_2(simrun, arguments, message):
    run = simrun(*arguments.split(), status=2)
    assert message in run.stderr
    assert not run.stdout


def test_a_terminal_gets_a_bar_and_a_log_gets_lines(simrun):
    assert "\r" not in simrun.run(*QUICK).stderr
    ours, theirs = pty.openpty()
    command = [simrun.binary, ROOT / "configs/model.ini", "mcmc.draws=1", "mcmc.thin=1e9"]
    with subprocess.Popen(command, cwd=simrun.folder, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        try:
            while not re.search(rb"\rSampling \[[# ]+\] +\d+%, \S+ transitions/s, .+ left", shown):
                shown += os.read(ours, 1000)
        finally:
            process.kill()
            os.close(ours)


def test_the_readmes_model_runs_as_printed(simrun):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "README.md").read_text(), re.S))
    simrun.write("line.cl", blocks["c"])
    simrun(simrun.write("line.ini", blocks["ini"]))
    slope = simrun("summary", "line.h5", "--csv").stdout.splitlines()[2].split(",")
    assert slope[0] == '"b"'
    assert float(slope[1]) == pytest.approx(1.99, abs=0.01)  # least squares
