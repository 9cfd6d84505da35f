"""Random models against the same text as C: the same numbers, and the same overruns."""

import random
import re
import shutil

import pytest
from c_language import Language
from c_overruns import Cells, Pointers, Ranges
from c_programs import INPUTS, Program
from conftest import LONG

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="the reference needs cc")


def seeds(usual, long):
    return pytest.mark.parametrize("seed", range(long if LONG else usual))


def run_cases(simrun, program, cases, call=None):
    ini = f"[trial]\ntrials = {len(cases)}\nsave = {len(cases)}\nbins = 0\n"
    data = program.data([case.number for case in cases])
    return simrun.model(program.model(call), ini=ini, data=data, status=None)


def named_line(run):
    found = re.search(r"model\.cl:(\d+): ", run.stderr)
    return found and int(found[1])


def assert_same_values(simrun, program, cases, call=None):
    run = run_cases(simrun, program, cases, call)
    assert run.status == 0, run.stderr
    values = run["samples/value"].tolist()
    wrong = [case for case, value in zip(cases, values, strict=True) if case.value != value]
    assert not wrong, f"{wrong[0]} differs:\n{program.functions[wrong[0].function]}"


def assert_same_overruns(simrun, program, cases, most):
    """A run shows one overrun, so each takes a run: one for each line that is first to overrun."""
    clean = [case for case in cases if not case.overruns]
    firsts = list(
        {(case.function, case.overruns[0]): case for case in cases if case.overruns}.values()
    )
    assert clean
    assert firsts
    assert_same_values(simrun, program, clean)
    for case in random.Random(0).sample(firsts, min(len(firsts), most)):
        run = run_cases(simrun, program, [case])
        line = program.model().splitlines()[case.overruns[0] - 1]
        report = f"{case} overruns in C, at\n{line}\n{run.stderr}"
        assert (run.status, named_line(run)) == (1, case.overruns[0]), report
        assert "overrun: " in run.stderr, report


@seeds(2, 20)
def test_the_language_means_what_it_does_in_c(simrun, seed):
    program = Language(seed).program(8)
    cases, _ = program.run_as_c(simrun.folder)
    assert len(cases) > 0.9 * program.size, "too many cases are undefined"
    assert_same_values(simrun, program, cases)


@seeds(1, 12)
@pytest.mark.parametrize(("kind", "share"), [(Ranges, 0.4), (Cells, 0.15)])
def test_a_subscript_one_past_its_array_is_never_proved(simrun, kind, share, seed):
    """Cells makes more probes, and some function must be left without an overrun."""
    writer = kind(seed)
    program = writer.program(20)
    writer.tune(program, program.run_as_c(simrun.folder)[1], share)
    cases, _ = program.run_as_c(simrun.folder)
    assert_same_overruns(simrun, program, cases, most=200 if LONG else 20)


@seeds(2, 12)
def test_pointers_overrun_where_they_do_in_c(simrun, seed):
    program = Pointers(seed).program(12)
    cases, _ = program.run_as_c(simrun.folder)
    assert_same_overruns(simrun, program, cases, most=200 if LONG else 10)


def direct_call(case):
    """Outside any branch and with constants, where the prover may be certain and refuse."""
    x, y = INPUTS[case.number % len(INPUTS)]
    return f"f{case.function}(d, {x}, {y})"


@seeds(1, 12)
def test_only_what_overruns_is_refused(simrun, seed):
    writer = Ranges(f"constants {seed}")
    program = writer.program(20)
    cases, _ = program.run_as_c(simrun.folder)
    writer.random.shuffle(cases)
    calls = {case.function: direct_call(case) for case in cases}
    every = f"return {' ^ '.join(calls.values())};"
    _, extremes = program.run_as_c(simrun.folder, every)

    writer.tune(program, extremes, share=0)
    assert_same_values(simrun, program, program.run_as_c(simrun.folder, every)[0][:1], every)

    writer.tune(program, extremes, share=0.5)
    for call in list(calls.values())[: 8 if LONG else 2]:
        alone = f"return {call};"
        case = program.run_as_c(simrun.folder, alone)[0][0]
        if case.overruns:
            run = run_cases(simrun, program, [case], alone)
            allowed = [(1, case.overruns[0]), *((2, line) for line in case.overruns)]
            assert (run.status, named_line(run)) in allowed, f"{call}: {case}\n{run.stderr}"


# What the generators do not write. Each overruns for some inputs.
CORNER_TABLES = """
const int SET_TWICE[4] = {1, 2, 3, [0] = 2};
const int ROW_SET_TWICE[2][2] = {{1, 1}, [0] = {1, 1}};
const bool FRACTIONS[4] = {0, 0, 0, 0.5};
"""
CORNERS = [
    "return a[IN(SET_TWICE[x & 3] - 1, 4)];",
    "return a[IN(ROW_SET_TWICE[x & 1][0] - 1, 4)];",
    "return a[IN(FRACTIONS[x & 3] + 3, 4)];",
    "int j = 2147483646, sum = 0;"
    " for (int n = 0; n < x; n++, j += 1u) if (j < 4) sum += a[IN(j, 4)]; return sum;",
    "POINTER p = NOTHING; if (x > 0) p = WHOLE(a); return GET(p);",
    "POINTER p = x > 0 ? WHOLE(a) : NOTHING; return AT(p, y & 3);",
    "POINTER slots[2] = {WHOLE(a)}; return GET(slots[x & 1]);",
]


def test_corners_overrun_where_they_do_in_c(simrun):
    head = "uint f{}(global const Data *d, int x, int y) {{ int a[4] = {{1, 2, 3, 4}}; {} }}"
    program = Program(CORNER_TABLES, [head.format(*corner) for corner in enumerate(CORNERS)])
    cases, _ = program.run_as_c(simrun.folder)
    assert len({case.function for case in cases if case.overruns}) == len(CORNERS)
    assert_same_overruns(simrun, program, cases, most=len(CORNERS))
