"""--help, --version, the man page, bash completion and the manual's links."""

import re
import shutil
import subprocess

import pytest
from conftest import BINARY, ROOT
from manual import links

COMMANDS = ["new", "check", "predict", "calibrate", "summary", "report", "merge", "devices"]
MAN_PAGE = ROOT / "share/simrun.1"


def options(simrun, *command):
    return set(re.findall(r"^  .{4}(--[\w-]+)", simrun(*command, "--help").stdout, re.M))


def every_option(simrun):
    return options(simrun).union(*(options(simrun, command) for command in COMMANDS))


def test_help_lists_the_commands(simrun):
    assert re.findall(r"^  ([a-z]+)  ", simrun("--help").stdout, re.M) == COMMANDS


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_a_command_takes_the_options_that_its_help_lists(simrun, command):
    words = command.split()
    shown = simrun(*words, "--help")
    assert shown.stdout.startswith(" ".join(["Usage: simrun", *words, "[OPTION]..."]))
    assert not shown.stderr
    assert max(map(len, shown.stdout.splitlines())) <= 80
    listed = options(simrun, *words)
    for option in every_option(simrun):
        status = 0 if option in listed else 2
        simrun(*words, option, "1", "--help", status=status)


def test_help_and_version_ignore_the_rest(simrun):
    assert simrun("missing.ini", "--help", "--fast").stdout == simrun("-h").stdout
    assert re.match(r"simrun \d+\.\d+\.\d+\nCopyright ", simrun("--version", "--fast").stdout)
    assert "target_accept" in simrun("--help-config").stdout


def test_help_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "w") as full:
        done = subprocess.run([BINARY, "--help"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert "cannot write to standard output" in done.stderr


def test_the_manual_page_has_every_command_and_option(simrun):
    page = MAN_PAGE.read_text().replace("\\-", "-")
    headings = re.findall(r"^\.T[PQ]\n(.*)", page, re.M)
    assert set(re.findall(r"--[\w-]+", " ".join(headings))) == every_option(simrun)
    assert re.findall(r'^\.BI? "?([a-z]+)', "\n".join(headings), re.M) == COMMANDS


def test_the_manual_page_formats_without_warnings():
    if not shutil.which("groff"):
        pytest.skip("groff is missing")
    assert not subprocess.run(["groff", "-man", "-ww", "-z", MAN_PAGE], capture_output=True).stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("re", ["report", "results"]),
        ("my", ["my line.ini"]),
        ("new t", ["trial"]),
        ("new trial ", []),
        ("check ", ["my line.ini", "results"]),
        ("summary ", ["my line.h5", "results"]),
        ("summary --c", ["--csv"]),
        ("--o", ["--output=", "--overwrite"]),
        ("a.ini --output = my", ["my line.cl", "my line.h5", "my line.ini"]),
        ("a.ini --task ", []),
        ("a.ini mcmc.ta", ["mcmc.target_accept=", "mcmc.target_ess="]),
        ("check a.ini mcmc.sampler = n", ["nuts"]),
        ("a.ini device.precision =", ["auto", "double", "single"]),
        ("a.ini trial.antithetic = y", ["yes"]),
    ],
)
def test_completion(simrun, typed, offered):
    """`typed` has a space wherever bash would split it."""
    for name in ("my line.ini", "my line.cl", "my line.h5", "results/old.h5"):
        simrun.write(name, "")
    script = """
        source "$0"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _simrun "$1" "${COMP_WORDS[-1]#=}" "${COMP_WORDS[-2]}"
        for word in "${COMPREPLY[@]}"; do echo "$word"; done
    """
    command = ["bash", "-c", script, ROOT / "share/completion.bash", BINARY, *typed.split(" ")]
    found = subprocess.check_output(command, cwd=simrun.folder, text=True)
    assert sorted(found.splitlines()) == offered


def test_the_manuals_links_lead_somewhere_and_to_every_page():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}

    pages = set((ROOT / "docs").rglob("*.md"))
    reached = set()
    for page in [*ROOT.glob("*.md"), *pages]:
        for target, anchor in links(page):
            assert target.exists(), f"{page.name} links to {target}"
            assert not anchor or anchor in anchors(target), f"{page.name}: no {target}#{anchor}"
            if target != page:
                reached.add(target)
    assert pages <= reached
