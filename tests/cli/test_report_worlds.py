"""The page for worlds: fitness, the marks that draw them, and the replay's controls."""

import json

import numpy as np
import pytest
from page_support import assert_plots, decode, make_page, write_result

INPUTS = "shared const Genome *g, global const Data *d, Context *c)"

# In trial t, agent i goes right along y = i + t / 2. The first is red and the other is hidden.
RACE = f"""
#include <simrun/world.h>
#define AGENTS 2
enum {{ RED = 0xff0000 }};
typedef struct {{ real r[2] DEFAULT(0.25) DRAW_DISC(4 * i - 2, -2, d->r[i], 0x00ff00); }} Data;
typedef struct {{ real speed BETWEEN(0, 1); }} Genome;
typedef struct {{ real x, y DRAW_DISC(me->x, me->y, 0.5, i ? -1 : RED); }} Agent;
typedef struct {{ Agent agents[AGENTS]; real width DRAW_ARENA(w->width, 6); }} World;
void reset(shared World *w, {INPUTS} {{
    w->width = 10;
    for (int i = 0; i < AGENTS; i++)
        w->agents[i] = (Agent){{-4, i + 0.5 * c->trial}};
}}
void act(Agent *me, shared const World *w, {INPUTS} {{ me->x += 0.02; }}
bool done(shared const World *w, {INPUTS} {{ return c->trial == 1 && c->step == 9; }}
real fitness(shared const World *w, {INPUTS} {{ return g->speed + rng_normal(c->rng); }}
"""
SETTINGS = "[world]\nsteps = 400\nrecord = 2\n"

# The centre of the red pixels, in the units of the arena, which fills the picture's height.
RED_CENTRE = """(() => {
  const canvas = document.getElementById("world"), { width, height } = canvas;
  const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
  let x = 0, y = 0, count = 0;
  for (let i = 0; i < width * height; i++) {
    if (data[4 * i] < 250 || data[4 * i + 1] > 5) continue;
    x += (i % width) + 0.5, y += Math.floor(i / width) + 0.5, count++;
  }
  const unit = (6 * 1.08) / height;
  return [(x / count - width / 2) * unit, (height / 2 - y / count) * unit];
})()"""


@pytest.fixture(scope="module")
def race(module_simrun):
    run = module_simrun.model(RACE, "evolve.generations=5", "evolve.population=16", ini=SETTINGS)
    return run, make_page(module_simrun, run.path)


def recorded(folder, fields, marks=None):
    """A result that has recorded these fields, each of shape (trial, step, ...)."""
    trials, steps = next(iter(fields.values())).shape[:2]
    datasets = {f"trajectory/{name}": values for name, values in fields.items()}
    datasets["trajectory/steps_run"] = np.full(trials, steps, np.int32)
    datasets["evaluation/fitness"] = np.zeros((1, trials))
    drawing = {} if marks is None else {"drawing": json.dumps(marks)}
    return write_result(folder / "r.h5", datasets, kind="world", **drawing)


def mark(name, lengths, *arguments):
    return {"mark": name, "field": "f", "lengths": lengths, "arguments": arguments}


def test_fitness_over_generations(race, browser):
    run, page = race
    fitness, plots = run["evolution/fitness"], page.run["evolution"]
    assert_plots(plots["mean"], fitness.mean(axis=1))
    for name, share in [("lower", 0.25), ("median", 0.5), ("upper", 0.75), ("best", 1)]:
        assert_plots(plots[name], np.quantile(fitness, share, axis=1))
    assert plots["champion"] == pytest.approx(run["best/test_fitness"])
    browser.open(page.path)
    assert browser.pixels("#fitness canvas", "e08a1e")[0] > 100


def test_the_champions_genes_are_listed(race, browser):
    run, page = race
    browser.open(page.path)
    name, value = browser.texts("#genome td")
    assert (name, float(value)) == ("speed", pytest.approx(run["best/speed"], rel=1e-5))


def test_a_large_genome_shows_the_first_genes_of_each_field(simrun):
    weights = np.arange(600.0).reshape(20, 30)
    best = {"best/w": weights, "best/z": np.int32(7), "best/fitness": 0.0}
    datasets = {"evaluation/fitness": np.zeros((1, 2)), **best}
    run = make_page(simrun, write_result(simrun.folder / "r.h5", datasets, kind="world")).run
    genes = dict(run["genes"])
    assert (run["all_genes"], len(genes), genes["w[1][2]"], genes["z"]) == (601, 200, 32, 7)


def test_the_slider_and_the_chooser_move_the_picture(race, browser):
    browser.open(race[1].path)
    assert browser(RED_CENTRE) == pytest.approx([-3.98, 0], abs=0.01)
    disc = browser.pixels("#world", "ff0000")[0]
    assert browser.pixels("#world", "00ff00")[0] == pytest.approx(disc / 2, rel=0.1)
    browser.set("[type=range]", "value = 299")
    assert browser(RED_CENTRE) == pytest.approx([2, 0], abs=0.01)
    assert browser.texts("output") == ["step 299 of 399"]
    browser.set("[aria-label=Trial]", "selectedIndex = 1")
    assert browser(RED_CENTRE) == pytest.approx([-3.98, 0.5], abs=0.01)
    assert browser.texts("output") == ["step 0 of 9"]


def test_play_and_pause(race, browser):
    frame = "document.querySelector('[type=range]').valueAsNumber"
    browser.open(race[1].path)
    browser.act(".play", "node.click()")
    assert browser.texts(".play") == ["Pause"]
    browser.wait_until(f"{frame} > 2")
    browser.act(".play", "node.click()")
    paused = browser(frame)
    browser("new Promise(done => setTimeout(done, 200))")
    assert browser(frame) == paused and browser.texts(".play") == ["Play"]
    assert browser(RED_CENTRE) == pytest.approx([-3.98 + 0.02 * paused, 0], abs=0.01)
    browser.set("[type=range]", "value = 396")
    browser.act(".play", "node.click()")
    browser.wait_until(f"{frame} === 399")
    assert browser.texts(".play") == ["Play"]


def test_merged_seeds_share_a_page(module_simrun, race, browser):
    settings = ["evolve.generations=5", "evolve.population=16", "run.seed=7"]
    runs = [race[0], module_simrun.model(RACE, *settings, ini=SETTINGS)]
    merged = module_simrun.folder / "merged.h5"
    module_simrun("merge", "-o", merged, *(run.path for run in runs))
    page = make_page(module_simrun, merged)
    for run, shown in zip(runs, page.data["runs"], strict=True):
        assert_plots(shown["evolution"]["best"], run["evolution/fitness"].max(axis=1))
        assert shown["replay"]["trials"] == race[1].run["replay"]["trials"]
    browser.open(page.path)
    assert browser.texts("#runs option")[1].startswith("run.seed = 7")
    assert "".join(browser.texts("#runs option")).count("best seed") == 1
    browser.set("#runs select", "selectedIndex = 1")
    assert f"{runs[1]['best/test_fitness']:.6g}" in browser.texts("#summary .footer")[0]


def test_an_evaluation_without_a_recording(simrun, browser):
    fitness = np.random.default_rng(1).normal(size=(5, 30))
    fitness[3, 0] = np.nan
    result = write_result(simrun.folder / "r.h5", {"evaluation/fitness": fitness}, kind="world")
    page = make_page(simrun, result)
    assert_plots(page.run["evaluation"]["mean"], fitness.mean(axis=1))
    errors = decode(page.run["evaluation"]["error"])
    assert errors[:3] == pytest.approx(fitness[:3].std(axis=1, ddof=1) / np.sqrt(30))
    browser.open(page.path)
    assert min(browser.pixels("#fitness canvas", "2a78d6")) > 20
    assert "Set record = 1" in browser.texts("#replay .note")[0]


@pytest.mark.parametrize(("other", "has_picture"), [("agents_y", True), ("agents_speed", False)])
def test_a_model_without_marks(simrun, browser, other, has_picture):
    x = np.random.default_rng(2).normal(size=(1, 20, 3))
    page = make_page(simrun, recorded(simrun.folder, {"agents_x": x, other: -x}, []))
    browser.open(page.path)
    assert "no marks" in browser.texts("#replay .note")[0]
    assert [count > 50 for count in browser.pixels("#world", "2a78d6")] == [True] * has_picture
    assert sorted(browser.texts("#replay figcaption")) == sorted(["agents_x", other])
    assert_plots(page.run["replay"]["trials"][0]["fields"][0], x if has_picture else -x)


def test_each_shape_has_its_area(simrun, browser):
    marks = [
        mark("DRAW_ARENA", [], "10", "10"),
        mark("DRAW_DISC", [], "-3", "3", "1", "0xff0000"),
        mark("DRAW_BOX", [], "3", "3", "w->t", "3", "1", "0x00ff00"),
        mark("DRAW_CAPSULE", [], "-4", "-3", "0", "0", "0.5", "0x0000ff"),
        mark("DRAW_RAY", [], "1", "-3", "0", "3", "0xff00ff"),
    ]
    browser.open(make_page(simrun, recorded(simrun.folder, {"t": np.ones((1, 2))}, marks)).path)
    unit = 10 * 1.08 / 480
    for colour, area in [("ff0000", np.pi), ("00ff00", 3), ("0000ff", 5 + np.pi / 4)]:
        assert browser.pixels("#world", colour)[0] * unit**2 == pytest.approx(area, rel=0.04)
    assert 1 <= browser.pixels("#world", "ff00ff")[0] * unit / 3 <= 2.1


def test_a_runaway_agent_leaves_the_others_their_precision(simrun):
    x = np.random.default_rng(4).random((1, 50, 20))
    x[0, :, 7] = 1.5 ** np.arange(50)
    marks = [mark("DRAW_DISC", [20], "w->x[i]", "0", "1", "0")]
    (trial,) = make_page(simrun, recorded(simrun.folder, {"x": x}, marks)).run["replay"]["trials"]
    np.testing.assert_allclose(decode(trial["marks"][0][0]), x.ravel(), rtol=1e-5, atol=1e-3)


def test_marks_that_cannot_be_drawn_are_explained(simrun):
    marks = [
        mark("DRAW_DISC", [], "w->unsaved", "0", "1", "0"),
        mark("DRAW_DISC", [3], "w->x[i]", "0", "1", "0"),
    ]
    result = recorded(simrun.folder, {"x": np.ones((1, 4, 2))}, marks)
    unsaved, outside = make_page(simrun, result).run["replay"]["notes"]
    assert "[output] save" in unsaved and "'x' has no index 2" in outside
    for damaged in [{}, [mark("DRAW_DISC", [], "1")], [mark("DRAW_ARENA", [0], "1", "1")]]:
        result = recorded(simrun.folder, {"x": np.ones((1, 4))}, damaged)
        assert "'drawing' is damaged" in simrun("report", result, status=2).stderr


@pytest.mark.parametrize(
    ("shape", "notes"),
    [
        ((12, 3000, 50), ["of 12 recorded trials", "frames for 3,000 steps"]),
        ((1, 12, 100_000), ["Each mark draws only its first"]),
    ],
)
def test_large_recordings_show_a_stated_subset(simrun, browser, shape, notes):
    x = np.random.default_rng(3).random(shape, np.float32)
    marks = [mark("DRAW_DISC", [shape[2]], "w->x[i]", "i", "0", "0xffffff * w->x[i]")]
    page = make_page(simrun, recorded(simrun.folder, {"x": x}, marks))
    replay = page.run["replay"]
    last = replay["trials"][-1]
    assert last["steps"][-1] == shape[1] - 1
    shown = x[len(replay["trials"]) - 1, last["steps"], : replay["most_shapes"]]
    assert_plots(last["marks"][0][0], shown)
    browser.open(page.path)
    assert all(note in " ".join(browser.texts("#replay .note")) for note in notes)


def test_the_replay_has_every_agent_of_the_largest_swarm(simrun, browser):
    x = np.random.default_rng(3).random((1, 12, 4096), np.float32)
    marks = 8 * [mark("DRAW_DISC", [4096], "w->x[i]", "2 * w->x[i]", "0", "0xffffff * w->x[i]")]
    page = make_page(simrun, recorded(simrun.folder, {"x": x}, marks))
    (trial,) = page.run["replay"]["trials"]
    assert_plots(trial["marks"][7][0], x[0, trial["steps"]])
    assert_plots(trial["fields"][0], np.quantile(x[0, trial["steps"]], np.linspace(0, 1, 5), 1).T)
    browser.open(page.path)
    assert browser.texts("#replay .legend span") == ["median", "middle half", "all 4,096"]
