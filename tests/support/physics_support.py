"""Runs the physics library over a table of cases, and describes its shapes to Shapely."""

import numpy as np
from library_support import REALS, compute

DISC, CAPSULE, BOX, WALL = KINDS = range(4)

# A shape is six numbers: its kind, then its constructor's arguments.
DEFINITIONS = """
#include <simrun/physics.h>

Shape read_shape(global const real *s) {
    return s[0] == 0   ? disc_shape(s[1], s[2], s[3])
           : s[0] == 1 ? capsule_shape(s[1], s[2], s[3], s[4], s[5])
           : s[0] == 2 ? box_shape(s[1], s[2], s[3], s[4], s[5])
                       : wall_shape(s[1], s[2], s[3], s[4]);
}
"""


def random_shape(rng, kind):
    x, y, x2, y2 = rng.uniform(-1, 1, 4)
    radius, heading, sides = rng.uniform(0.05, 0.6), rng.uniform(-7, 7), rng.uniform(0.1, 1.6, 2)
    arguments = {
        DISC: [radius, 0, 0],
        CAPSULE: [x2, y2, radius / 2],
        BOX: [heading, *sides],
        WALL: [x2, y2, 0],
    }
    return as_single([kind, x, y, *arguments[kind]])


def as_single(numbers):
    """The same numbers in both precisions."""
    return np.array(numbers, np.float32).astype(float)


def direction(angle):
    return np.stack([np.cos(angle), np.sin(angle)], -1)


def core(shape):
    """The corners of a shape's core, and the radius around it."""
    kind, x, y, a, b, c = shape
    if kind == DISC:
        return np.array([[x, y]]), a
    if kind == BOX:
        signs = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
        cosine, sine = direction(a)
        axes = np.array([[b * cosine, b * sine], [-c * sine, c * cosine]]) / 2
        return [x, y] + signs @ axes, 0
    return np.array([[x, y], [a, b]]), c


def tolerance(precision):
    """For a few dozen operations on numbers of about 1."""
    return 100 * float(np.finfo(REALS[precision]).eps)


def tabulate(simrun, precision, cases, results, definitions="", statements=""):
    """Evaluates expressions of `in`, a row of `cases`. `results` maps a name to one or a list."""
    lists = {name: np.atleast_1d(value) for name, value in results.items()}
    expressions = np.concatenate(list(lists.values()))
    rows, width = np.shape(cases)
    stores = "\n".join(f"out[{i}] = {value};" for i, value in enumerate(expressions))
    body = f"""for (int row = 0; row < {rows}; row++) {{
        global const real *in = d->input + row * {width};
        global real *out = d->output + row * {len(expressions)};
        {statements}
        {stores}
    }}"""
    outputs = rows * len(expressions)
    table = compute(simrun, precision, body, np.ravel(cases), outputs, DEFINITIONS + definitions)
    ends = np.cumsum([len(value) for value in lists.values()])
    columns = np.split(table.reshape(rows, -1), ends[:-1], axis=1)
    return {name: column.squeeze() for name, column in zip(lists, columns, strict=True)}


def vector(expression):
    return [f"({expression}).x", f"({expression}).y"]
