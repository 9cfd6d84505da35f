"""The page for posteriors, chain models and trials: its numbers, its size, and what it shows."""

import csv
import io
import json
import os
import resource
import signal
import subprocess
import sys

import h5py
import numpy as np
import pytest
from page_support import assert_plots, decode, make_page, write_result

FUNNEL = """
#include <simrun/posterior.h>
typedef struct { real v, x[2]; } Params;
real log_prior(shared const Params *p, global const Data *d) {
    real scale = exp(p->v / 2);
    return normal_lpdf(p->v, 0, 3) + normal_lpdf(p->x[0], 0, scale) +
           normal_lpdf(p->x[1], 0, scale);
}
"""

LABELS = ["</script><script>window.ran = 1</script>", "<!--<script>", '"><img src=x>', "=1+1;é\\"]
MARKUP = "// </pre></script><img src=x onerror='window.ran = 1'> &amp; %s%n \u2028"
LABELLED = f"""
#include <simrun/trial.h>
{MARKUP}
typedef struct {{ int group[N] CATEGORY(G); }} Data;
typedef struct {{ real y[G]; int die; real never MISSING; }} Outcome;
void trial(Outcome *out, global const Data *d, Context *c) {{
    for (int g = 0; g < G; g++)
        out->y[g] = g + rng_normal(c->rng);
    out->die = rng_int(c->rng, 6);
    out->never = NAN;
}}
"""


@pytest.fixture(scope="module")
def funnel(module_simrun):
    run = module_simrun.model(FUNNEL, ini="[mcmc]\nchains = 4\ndraws = 300\nwarmup = 0")
    return run, make_page(module_simrun, run.path)


@pytest.fixture(scope="module")
def trials(module_simrun):
    run = module_simrun.model(LABELLED, "trial.trials=40000", data={"group": LABELS})
    return run, make_page(module_simrun, run.path)


def test_the_table_and_its_warnings_are_the_summarys(module_simrun, funnel, browser):
    run, page = funnel
    browser.open(page.path)
    verdict, _, *table = run.stdout.splitlines()
    printed = [line.split() for line in table]
    assert browser.texts(".verdict") == [verdict]
    assert browser.texts("th") == ["name", *printed[0]]
    assert browser.texts("td") == [cell for row in printed[1:4] for cell in row]
    warnings = module_simrun.summary(run)["warnings"]
    assert warnings and browser.texts(".warning") == [f"Warning: {text}." for text in warnings]


def test_plots_hold_the_draws(funnel):
    run, page = funnel
    x, diverging = run["posterior/x"][..., 1], run["sample_stats/diverging"] > 0
    plots = page.run["draws"]["quantities"][2]
    assert plots["name"] == "x[1]"
    assert_plots(plots["traces"], x)
    assert_plots(plots["points"], x)
    assert_plots(plots["divergent"], x[diverging])
    assert page.run["draws"]["all_divergences"] == diverging.sum() > 0
    low, high = decode(plots["density"]["range"])
    counts = np.histogram(x.astype(float), 128, (low - 1e-9, high + 1e-9))[0]
    assert plots["density"]["counts"] == counts.tolist()


def test_every_plot_is_drawn_and_pairs_mark_divergences(funnel, browser):
    browser.open(funnel[1].path)
    drawn, red = browser.pixels("#draws canvas"), browser.pixels("#pairs canvas", "d6403a")
    assert len(drawn) == 9 and min(drawn) > 300  # at least a line across each
    assert len(red) == 3 and min(red) > 5
    browser.act(".choices button", "node.click()")
    assert browser.texts(".choices [aria-pressed=true]") == ["x[0]", "x[1]"]
    assert len(browser.pixels("#pairs canvas", "d6403a")) == 1


def test_pairs_of_whole_numbers_do_not_pile_up(simrun, browser):
    a, b = np.random.default_rng(3).integers(2, size=(2, 4, 250), dtype=np.int32)
    result = write_result(simrun.folder / "r.h5", {"posterior/a": a, "posterior/b": b})
    browser.open(make_page(simrun, result).path)
    assert browser.pixels("#pairs canvas")[0] > 2000  # four dots would cover under 100


def test_ranks_are_exact_and_share_out_ties(simrun):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(4, 500)) + np.array([[0], [0], [0], [1]])
    coin = np.tile([0, 0, 0, 1], (4, 125)).astype(np.int32)
    result = write_result(simrun.folder / "r.h5", {"posterior/a": x, "posterior/coin": coin})
    a, tied = make_page(simrun, result).run["draws"]["quantities"]
    ranks = x.ravel().argsort().argsort().reshape(x.shape)
    expected = [np.bincount(chain // 100, minlength=20) for chain in ranks]
    np.testing.assert_allclose(decode(a["ranks"]), np.ravel(expected), atol=0.01)
    np.testing.assert_allclose(decode(tied["ranks"]), 25)
    assert tied["density"]["counts"] == [1500, 500]


@pytest.mark.parametrize("shape", [(1, 1), (3, 50)])
def test_awkward_draws_make_a_page(simrun, browser, shape):
    z = np.random.default_rng(2).normal(size=shape)
    draws = {"far": 1e9 + z, "tiny": z * 1e-300, "huge": np.sign(z) * 1.7e308, "still": 0 * z + 0.1}
    draws |= {"gaps": np.where(z > 1, np.inf, z), "never": z * np.nan, "flag": np.int8(z > 0)}
    datasets = {f"posterior/{name}": values for name, values in draws.items()}
    page = make_page(simrun, write_result(simrun.folder / "r.h5", datasets, kind="chain"))
    browser.open(page.path)
    assert len(browser.texts(".quantity")) == len(draws)
    assert "No value is finite." in browser.texts(".quantity .note")
    assert_plots(page.run["draws"]["quantities"][0]["traces"], draws["far"])


@pytest.mark.parametrize(("shape", "shift", "scale"), [((64, 2048), 8, 1), ((3000, 100), 0, 9)])
def test_a_stray_chain_is_plotted_and_has_its_own_weight(simrun, browser, shape, shift, scale):
    rng = np.random.default_rng(shape)
    x, stray = rng.normal(size=shape), rng.integers(shape[0])
    x[stray] = shift + scale * x[stray]
    page = make_page(simrun, write_result(simrun.folder / "r.h5", {"posterior/x": x}))
    draws = page.run["draws"]
    plots = draws["quantities"][0]
    assert_plots(plots["traces"], x[draws["traced"], :: draws["trace_stride"]])
    ranks = np.reshape(decode(plots["ranks"]), (8, 20))[draws["traced"].index(stray)]
    assert ranks[[0, -1]].sum() > ranks.sum() / 2
    density = plots["density"]
    edges = np.linspace(*decode(density["range"]), 129)
    share = np.mean((x >= edges[96]) & (x <= edges[-1]))
    found = sum(density["counts"][96:]) / density["total"]
    assert abs(found - share) < 4 * np.sqrt(share / density["total"])
    browser.open(page.path)
    assert f"Chain {stray} is shown" in " ".join(browser.texts(".note"))


def test_100000_chains_show_a_stated_subset(simrun, browser):
    x = np.random.default_rng(3).normal(size=(100_000, 10)).astype(np.float32)
    datasets = {"posterior/x": x, "posterior/y": -x, "sample_stats/diverging": np.int8(x > 2.5)}
    page = make_page(simrun, write_result(simrun.folder / "r.h5", datasets))
    draws = page.run["draws"]
    assert_plots(draws["quantities"][0]["traces"], x[draws["traced"]])
    assert draws["traced"][-1] > 80_000
    marked = decode(draws["quantities"][0]["divergent"])
    assert 250 <= len(marked) <= 500 and marked.min() > 2.499
    browser.open(page.path)
    notes = " ".join(browser.texts(".note"))
    assert "evenly spaced chains of 100,000" in notes
    assert f"{len(marked)} of the {(x > 2.5).sum():,} saved draws" in notes


def test_10000_parameters_are_all_listed_and_the_worst_is_plotted(simrun, browser):
    x = np.random.default_rng(4).normal(size=(8, 200, 10_000)).astype(np.float32)
    x[0, :, 7777] += 5
    page = make_page(simrun, write_result(simrun.folder / "r.h5", {"posterior/x": x}))
    assert len(page.run["rows"]) == 10_000
    plots = {one["name"]: one for one in page.run["draws"]["quantities"]}
    assert_plots(plots["x[7777]"]["traces"], x[..., 7777])
    browser.open(page.path)
    assert f"{len(plots)} of 10,000 quantities" in browser.texts("#draws .note")[0]
    browser.act("th:last-child button", "node.click(); node.click()")
    assert browser.texts("td")[0] == "x[7777]"
    browser.set("[type=search]", "value = '[9999'")
    assert browser.texts("td:first-child") == ["x[9999]"]


# A child starts with its parent's peak, so a small process stands between pytest and simrun.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def test_memory_does_not_grow_with_the_draws(simrun):
    def peak_bytes(draws):
        x = np.tile(np.random.default_rng(5).random((16, 2**16), np.float32), draws // 2**16)
        result = write_result(simrun.folder / "r.h5", {"posterior/x": x})
        command = [sys.executable, "-c", MEASURE, simrun.binary, "report", result]
        return int(subprocess.run(command, capture_output=True, check=True).stdout)

    assert peak_bytes(2**20) - peak_bytes(2**17) < 8e6  # for 59 MB more of draws


def test_trials_show_their_histograms_and_convergence(trials, browser):
    run, page = trials
    plots = page.run["outcomes"][2]
    assert plots["histogram"]["counts"] == run["histogram/y"][2].tolist()
    assert_plots(plots["histogram"]["range"], run["histogram/y_edges"][[0, -1]])
    assert plots["trials"] == [2**power for power in range(4, 16)] + [40_000]
    assert_plots(plots["means"], [*run["running_mean/y"][2], run["mean/y"][2]])
    errors = [*run["running_standard_error/y"][2], run["standard_error/y"][2]]
    assert_plots(plots["errors"], errors)
    browser.open(page.path)
    bars = browser.pixels("#outcomes figure:first-child canvas", "2a78d6")
    bands = browser.pixels("#outcomes figure:last-child canvas", "cfe0f6")
    assert len(bars) == len(bands) == 6 and min(bars[:5] + bands[:5]) > 1000
    assert bars[5] == 0


def test_users_text_stays_text_in_the_page(module_simrun, trials, browser):
    result = module_simrun.folder / "<b>'&\".h5"
    result.write_bytes(trials[0].path.read_bytes())
    browser.open(make_page(module_simrun, result).path)
    names = [f"y[{label}]" for label in sorted(LABELS)]
    assert browser.texts("td:first-child")[:4] == browser.texts("h3")[:4] == names
    assert browser.texts("h1") == [result.name]
    assert browser.texts("pre") == [trials[0].attrs["configuration"], LABELLED.lstrip()]
    assert browser("[window.ran ?? 0, document.images.length, document.scripts.length]") == [
        0,
        0,
        2,
    ]


def test_long_and_mis_encoded_text_is_shown_within_the_limit(simrun, browser):
    draws = {f"posterior/{'é' * 900}{i}": np.ones((2, 4)) for i in range(3)}
    result = write_result(
        simrun.folder / "r.h5", draws, kind="posterior", model_source="<" * 1_000_000
    )
    with h5py.File(result, "a") as file:
        file.attrs.create("configuration", b"; caf\xe9", dtype=h5py.string_dtype())
    browser.open(make_page(simrun, result).path)
    configuration, source = browser.texts("pre")
    assert configuration == "; caf\ufffd"
    assert source == "<" * (len(source) - 1) + "…" and len(source) > 20_000
    assert set(browser.texts("h3")[0].split("…")[0]) == {"é"}


def test_users_text_stays_text_in_csv(simrun, trials):
    def names(result):
        return [
            row[0] for row in csv.reader(io.StringIO(simrun("summary", result, "--csv").stdout))
        ]

    assert names(trials[0].path)[1:5] == [f"y[{label}]" for label in sorted(LABELS)]
    formulas = sorted(["=1+1", "+1", "-1", "@A1", "\t=1"])
    draws = {f"posterior/{name}": np.ones((2, 4)) for name in formulas}
    assert names(write_result(simrun.folder / "r.h5", draws))[1:] == [f"'{f}" for f in formulas]


def test_a_page_replaces_only_a_page(simrun):
    result = write_result(simrun.folder / "r.h5", {"posterior/x": np.ones((2, 4))})
    before = result.read_bytes()
    os.link(result, simrun.folder / "hard.html")
    (simrun.folder / "r.html").symlink_to(result)
    for output in [["-o", "./r.h5"], ["-o", "hard.html"], []]:
        assert "would overwrite the result" in simrun("report", result, *output, status=2).stderr
    model = simrun.write("model.cl", "// mine")
    assert "is not a page" in simrun("report", result, "-o", model, status=2).stderr
    assert result.read_bytes() == before and model.read_text() == "// mine"


@pytest.fixture
def drawn(simrun):
    """The page of r.h5."""
    simrun("report", write_result(simrun.folder / "r.h5", {"posterior/x": np.ones((2, 4))}))
    return simrun.folder / "r.html"


@pytest.mark.parametrize("text", ["mine", "<!DOCTYPE html>\n<title>simrun report</title>\n"])
def test_the_users_own_page_survives(simrun, drawn, text):
    drawn.write_text(text)
    (simrun.folder / "link.html").symlink_to(drawn)
    (simrun.folder / "dangling.html").symlink_to("absent.html")
    for output in [[], ["-o", "link.html"], ["-o", "dangling.html"], ["-o", "."]]:
        assert "that simrun wrote" in simrun("report", "r.h5", *output, status=2).stderr
    assert drawn.read_text() == text
    assert (simrun.folder / "dangling.html").is_symlink()


# As the first release began its pages.
OLD_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>simrun report</title>
<noscript>This page draws its tables and plots with JavaScript.</noscript>
"""


def test_an_earlier_page_is_replaced_by_rename_behind_its_link(simrun, drawn):
    old = simrun.write("site/page", OLD_PAGE)
    old.chmod(0o640)
    os.link(old, simrun.folder / "backup")
    (simrun.folder / "link.html").symlink_to(old)
    simrun("report", "r.h5", "-o", "link.html")
    assert old.read_text() == drawn.read_text()
    assert old.stat().st_mode & 0o777 == 0o640
    assert (simrun.folder / "backup").read_text() == OLD_PAGE
    assert list(old.parent.iterdir()) == [old]
    assert simrun("report", "r.h5", "-o", "/dev/stdout").stdout == drawn.read_text()


def cut_short(simrun, action, *arguments):
    """Runs a command that is killed, or fails, once it has written 100 bytes to a file."""

    def limit():
        signal.signal(signal.SIGXFSZ, action)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    command = [simrun.binary, *arguments]
    assert subprocess.run(
        command, cwd=simrun.folder, preexec_fn=limit, capture_output=True
    ).returncode


@pytest.mark.parametrize("action", [signal.SIG_DFL, signal.SIG_IGN])
def test_a_write_cut_short_loses_nothing(simrun, drawn, action):
    simrun("new", "trial", "darts")
    commands = simrun.write("compile_commands.json", json.dumps([{"file": "a.c" * 99}]))
    before = drawn.read_text(), commands.read_text()
    cut_short(simrun, action, "report", "r.h5")
    cut_short(simrun, action, "check", "darts.ini", "--editor")
    assert (drawn.read_text(), commands.read_text()) == before


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("new trial other", "other.cl"),
        ("new trial other", "other.ini"),
        ("check darts.ini --editor", ".simrun/darts.cl.h"),
        ("check darts.ini --editor", ".simrun/simrun/trial.h"),
    ],
)
@pytest.mark.parametrize("is_link", [False, True])
def test_other_commands_spare_the_users_files(simrun, command, name, is_link):
    simrun("new", "trial", "darts")
    mine = simrun.write(name, "mine")
    if is_link:
        mine.rename(simrun.folder / "target")
        mine.symlink_to(simrun.folder / "target")
    for _ in range(2):
        assert name in simrun(*command.split(), status=2).stderr
    assert mine.read_text() == "mine"


def test_the_editors_files_replace_only_their_own(simrun):
    simrun("new", "trial", "darts")
    own = {"directory": str(simrun.folder), "file": "darts.cl", "command": "my-cc darts.cl"}
    shared = simrun.write("build/commands.json", json.dumps([own]))
    (simrun.folder / "compile_commands.json").symlink_to(shared)
    for _ in range(2):
        simrun("check", "darts.ini", "--editor")
    first, _ = json.loads(shared.read_text())
    assert first == own
    (header := simrun.folder / ".simrun/simrun/trial.h").unlink()
    header.symlink_to(mine := simrun.write("trial.h", "mine"))
    simrun("check", "darts.ini", "--editor", status=2)
    assert mine.read_text() == "mine"


def test_a_merge_overwrites_only_a_result(simrun):
    simrun("new", "trial", "darts")
    simrun("darts.ini", "trial.trials=100")
    simrun.write("notes.txt", "mine")
    for _ in range(2):
        simrun("merge", "--overwrite", "-o", "notes.txt", "darts.h5")
    assert [path.read_text() for path in simrun.folder.glob("notes.?.txt")] == ["mine"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "takes one result file"),
        (["absent.h5"], 2, "cannot read 'absent.h5'"),
        (["r.h5", "-o", "unfinished.h5"], 2, "is a name for a result"),
        (["r.h5", "-o", "absent/page.html"], 2, "cannot write 'absent/page.html'"),
        (["r.h5", "-o", "/dev/full"], 1, "No space left"),
    ],
)
def test_failures_name_their_cause(simrun, arguments, status, message):
    write_result(simrun.folder / "r.h5", {"posterior/x": np.ones((2, 4))})
    assert message in simrun("report", *arguments, status=status).stderr
    assert not list(simrun.folder.glob("*.html"))
