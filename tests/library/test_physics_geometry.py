"""Shapes, overlaps and rays, against Shapely on seeded random cases."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from library_support import REALS
from numpy.testing import assert_allclose
from physics_support import (
    BOX,
    KINDS,
    WALL,
    as_single,
    core,
    random_shape,
    tabulate,
    tolerance,
    vector,
)

shapely = pytest.importorskip("shapely")

CASES_PER_PAIR = 150
FAR = 10  # past every shape
RESULTS = {
    "gap": "contact.gap",
    "normal": vector("contact.normal"),
    "point": vector("contact.point"),
    "overlap": "shapes_overlap(a, b)",
    "area": "box_overlap_area(a, b)",
    "contains": "shape_contains(a, eye)",
    "hit": "ray_cast(eye, sight, a)",
    "blocks": "blocks_sight(a, eye, eye + sight)",
    "inertia": "moment_of_inertia(a, 1)",
}
STATEMENTS = """
    Shape a = read_shape(in), b = read_shape(in + 6);
    real2 eye = (real2)(in[12], in[13]), sight = (real2)(in[14], in[15]);
    Contact contact = find_contact(a, b);
"""


def aligned_shape(rng):
    """On a coarse grid, where edges coincide, corners meet and rays run along sides."""
    x, y, x2, y2 = rng.integers(-2, 3, 4) / 2
    if rng.random() < 0.8:
        return [BOX, x, y, 0, *rng.integers(1, 3, 2)]
    return [WALL, x, y, x2, y, 0] if rng.random() < 0.5 else [WALL, x, y, x, y2, 0]


def make_cases():
    rng = np.random.default_rng(1)
    pairs = list(itertools.product(KINDS, KINDS)) * CASES_PER_PAIR + [(BOX, BOX)] * 500
    cases = [
        [*random_shape(rng, a), *random_shape(rng, b), *rng.uniform(-1.5, 1.5, 4)] for a, b in pairs
    ]
    for _ in range(500):
        sight = rng.permutation([0, rng.choice([-1, 1])])
        cases.append(
            [*aligned_shape(rng), *aligned_shape(rng), *rng.integers(-4, 5, 2) / 2, *sight]
        )
    return as_single(cases)


def hull(points):
    return shapely.MultiPoint(points).convex_hull


def signed_distance(convex, point):
    point = shapely.Point(point)
    inside = convex.area > 0 and convex.contains(point)
    return -convex.boundary.distance(point) if inside else convex.distance(point)


def describe(case):
    (a, a_radius), (b, b_radius) = core(case[:6]), core(case[6:12])
    # Two shapes are as far apart as the origin is from the set of their differences.
    differences = hull((a[:, None] - b).reshape(-1, 2))
    return SimpleNamespace(
        kinds=(case[0], case[6]),
        a=hull(a),
        b=hull(b),
        a_radius=a_radius,
        b_radius=b_radius,
        differences=differences,
        gap=signed_distance(differences, (0, 0)) - a_radius - b_radius,
        eye=case[12:14],
        sight=case[14:],
    )


@pytest.fixture(scope="module", params=REALS)
def table(module_simrun, request):
    """Each case as Shapely sees it, with the library's results in `ours`."""
    cases = make_cases()
    results = tabulate(module_simrun, request.param, cases, RESULTS, statements=STATEMENTS)
    rows = [describe(case) for case in cases]
    for i, row in enumerate(rows):
        row.ours = SimpleNamespace(**{name: column[i] for name, column in results.items()})
        row.tolerance = tolerance(request.param)
    return rows


def test_gaps_and_depths(table):
    gaps = np.array([row.gap for row in table])
    assert 0.2 < np.mean(gaps < 0) < 0.8
    assert_allclose([row.ours.gap for row in table], gaps, rtol=0, atol=table[0].tolerance)


def test_overlap(table):
    for row in table:
        assert row.ours.overlap == (row.a.distance(row.b) <= row.a_radius + row.b_radius)


def test_moving_along_the_normal_widens_the_gap_by_as_much(table):
    for row in table:
        moved = signed_distance(row.differences, -(1 - row.gap) * row.ours.normal)
        assert moved - row.a_radius - row.b_radius == pytest.approx(1, abs=10 * row.tolerance)


def test_the_point_of_contact_lies_between_the_surfaces(table):
    for row in table:
        outside_a = signed_distance(row.a, row.ours.point) - row.a_radius
        outside_b = signed_distance(row.b, row.ours.point) - row.b_radius
        # A point that is spread along an overlap may leave a thin shape, by less than the depth.
        limit = row.gap / 2 if row.gap > 0 else -row.gap
        assert max(outside_a, outside_b) <= limit + 10 * row.tolerance


def test_overlap_area(table):
    boxes = [row for row in table if row.kinds == (BOX, BOX)]
    areas = [row.a.intersection(row.b).area for row in boxes]
    assert np.count_nonzero(areas) > 300
    assert_allclose([row.ours.area for row in boxes], areas, rtol=0, atol=table[0].tolerance)


def test_containment(table):
    for row in table:
        assert row.ours.contains == (row.a.distance(shapely.Point(row.eye)) <= row.a_radius)


def clearance(row, share):
    """Between the first shape and the ray, as far as `share` times its direction."""
    return row.a.distance(hull([row.eye, row.eye + share * row.sight])) - row.a_radius


def test_rays_stop_at_the_first_point_of_the_surface(table):
    assert sum(0 < row.ours.hit < np.inf for row in table) > 300
    for row in table:
        hit, length = row.ours.hit, np.linalg.norm(row.sight)
        assert np.isfinite(hit) == (clearance(row, FAR / length) <= 0)
        assert (hit == 0) == row.ours.contains
        if 0 < hit < np.inf:
            end = shapely.Point(row.eye + hit * row.sight)
            assert row.a.distance(end) == pytest.approx(row.a_radius, abs=row.tolerance)
            assert clearance(row, max(hit - 1e-3 / length, 0)) > 0


def test_lines_of_sight(table):
    for row in table:
        assert row.ours.blocks == (clearance(row, 1) <= 0)


def test_moments_of_inertia(table):
    for row in table[:64]:
        if row.kinds[0] == WALL:
            assert row.ours.inertia == pytest.approx(row.a.length**2 / 12, rel=1e-5)
            continue
        outline = row.a.buffer(row.a_radius, quad_segs=256)
        points = shapely.get_coordinates(outline) - shapely.get_coordinates(outline.centroid)
        p, q = points[:-1], points[1:]
        areas = p[:, 0] * q[:, 1] - p[:, 1] * q[:, 0]  # of the triangles around the centre
        expected = np.average(np.sum(p * p + p * q + q * q, axis=1) / 6, weights=areas)
        assert row.ours.inertia == pytest.approx(expected, rel=1e-4)
