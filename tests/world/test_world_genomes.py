"""Genomes from files, and random ones."""

import json

import h5py
import numpy as np
import pytest
from scipy import stats
from world_support import world_model

# Trial t reports gene t.
MIXED = world_model(
    genome="real w[2][2] BETWEEN(-5, 5); uchar n BETWEEN(1, 4); real scale LOWER(3); bool on;",
    fitness="""real genes[] = {g->w[0][0], g->w[0][1], g->w[1][0], g->w[1][1],
                               g->n, g->scale, g->on};
               return genes[c->trial];""",
)
ROWS = np.array([[1, 2, 3, 4, 1, 3, 0], [-5, 0.5, 0, 5, 4, 9.25, 1], [0, 0, 0, 0, 2, 4, 1]])
FIELDS = {"w": ROWS[:, :4].reshape(3, 2, 2), "n": ROWS[:, 4], "scale": ROWS[:, 5], "on": ROWS[:, 6]}


def evaluate(simrun, genomes, *settings, **options):
    fixed = [f"world.genomes={genomes}", "world.trials=7", "world.steps=1"]
    return simrun.model(MIXED, *fixed, *settings, **options)


def as_json(fields):
    return json.dumps({name: np.asarray(values).tolist() for name, values in fields.items()})


def as_csv(header=""):
    return header + "".join(",".join(map(str, row)) + "\n" for row in ROWS)


def test_every_format_gives_the_same_genomes(simrun):
    simrun.write("g.json", as_json(FIELDS))
    simrun.write("bare.csv", as_csv())
    simrun.write("headed.csv", as_csv("w1,w2,w3,w4,n,scale,on\n"))
    with h5py.File(simrun.folder / "g.h5", "w") as file:
        file.update(FIELDS)
    for name in ("g.json", "bare.csv", "headed.csv", "g.h5"):
        run = evaluate(simrun, name)
        assert np.array_equal(run["evaluation/fitness"], ROWS), name

    simrun.write("one.json", as_json({name: values[1] for name, values in FIELDS.items()}))
    for name in ("one.json", run.path):
        assert np.array_equal(evaluate(simrun, name)["evaluation/fitness"], ROWS[1:2])


def test_single_numbers_take_csv_columns_by_name(simrun):
    simrun.write("g.csv", "note,b,a\nx,1,2\ny,3,4\n")
    source = world_model(genome="real a, b;", fitness="return 10 * g->a + g->b;")
    run = simrun.model(source, "world.genomes=g.csv", "world.trials=1")
    assert run["evaluation/fitness"].ravel().tolist() == [21, 43]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.json", as_json(FIELDS | {"n": [1, 2]}), "number of genomes is 2 in n, but 3 in w"),
        ("g.json", as_json(FIELDS | {"w": np.zeros((3, 2, 3))}), "w[2][2] for each genome"),
        ("g.json", as_json(FIELDS | {"scale": [3, 2, 3]}), "at least 3 (genome 1)"),
        ("g.json", as_json(FIELDS | {"n": [1, 1, 1.5]}), "(genome 2)"),
        ("g.json", as_json(FIELDS).replace("scale", "scales"), "nothing named 'scale'"),
        ("g.csv", "1,2,3\n4,5,6\n", "a row has 3 numbers, but a Genome has 7"),
        ("g.csv", as_csv("w1,w2,w3,w4,scale,n,on\n"), "n must be column 5"),
        ("g.csv", as_csv().replace("9.25", "NA"), "g.csv:2"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_genomes_are_refused(simrun, name, text, message):
    simrun.write(name, text)
    assert message in evaluate(simrun, name, status=2).stderr


def test_random_genomes_are_uniform_over_each_range(simrun):
    genes = evaluate(simrun, "random", "world.population=4000")["evaluation/fitness"]
    assert stats.kstest(genes[:, :4].ravel(), "uniform", (-5, 10)).pvalue > 1e-4
    assert stats.kstest(genes[:, 5], "uniform", (3, 2)).pvalue > 1e-4
    for column, values in ((4, [1, 2, 3, 4]), (6, [0, 1])):
        found, counts = np.unique(genes[:, column], return_counts=True)
        assert found.tolist() == values
        assert stats.chisquare(counts).pvalue > 1e-4
    fewer = evaluate(simrun, "random", "world.population=10")["evaluation/fitness"]
    assert np.array_equal(fewer, genes[:10])
