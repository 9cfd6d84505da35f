// A colony of rod-shaped cells on a plane, grown from one. A cell doubles its length over a life of
// gamma-distributed span, then divides. Cells that overlap push and turn each other, without
// inertia. Lengths are in cell widths, and times in mean life spans.
#include <simrun/trial.h>

#ifndef CAPACITY
#define CAPACITY 128
#endif

typedef struct {
    real duration LOWER(0);
    real shape LOWER(1);                      // of the life span; 1 makes it exponential
    real birth_length LOWER(1) DEFAULT(2);    // from tip to tip
    real wobble LOWER(0) DEFAULT(0.05);       // the sd of a newborn's turn, in radians
    real mobility BETWEEN(0, 1) DEFAULT(0.7); // the share of an overlap that one step removes
    int steps LOWER(1) DEFAULT(300);
} Data;

typedef struct {
    int cells;
    real radius;    // of gyration, of the cells' centres
    real alignment; // the nematic order: 1 if all cells are parallel
    real overlap;   // the deepest, in the last step
} Outcome;

typedef struct {
    real2 centre, axis; // the axis has length 1
    real length;
    real born, divides; // times
} Cell;

typedef struct {
    Cell cells[CAPACITY];
    int count;
} Colony;

real2 turned(real2 axis, real angle) {
    return normalize(axis + angle * (real2)(-axis.y, axis.x));
}

Cell newborn(real2 centre, real2 axis, real time, global const Data *d, Context *c) {
    axis = turned(axis, d->wobble * rng_normal(c->rng));
    real life = rng_gamma(c->rng, d->shape, d->shape);
    return (Cell){centre, axis, d->birth_length, time, time + life};
}

// Births keep their exact times, so the count does not depend on the steps. False when full.
bool grow(Colony *colony, real time, global const Data *d, Context *c) {
    for (int i = 0; i < colony->count; i++) {
        Cell *cell = &colony->cells[i];
        while (cell->divides <= time) {
            if (colony->count == CAPACITY)
                return false;
            Cell mother = *cell;
            real2 offset = mother.axis * d->birth_length / 2;
            *cell = newborn(mother.centre - offset, mother.axis, mother.divides, d, c);
            colony->cells[colony->count++] =
                newborn(mother.centre + offset, mother.axis, mother.divides, d, c);
        }
        cell->length = d->birth_length * exp2((time - cell->born) / (cell->divides - cell->born));
    }
    return true;
}

// A cell is all that lies within 1/2 of its spine. This is the spine's point nearest to `point`,
// as a distance along the axis.
real nearest_along(const Cell *cell, real2 point) {
    real reach = (cell->length - 1) / 2;
    return clamp(dot(point - cell->centre, cell->axis), -reach, reach);
}

real2 spine_point(const Cell *cell, real along) {
    return cell->centre + along * cell->axis;
}

// A rod's drag against turning is length^2 / 12 times its drag against moving.
real turn_per_push(const Cell *cell, real along, real2 normal) {
    real lever = along * (cell->axis.x * normal.y - cell->axis.y * normal.x);
    return 12 * lever / (cell->length * cell->length);
}

// How far the point of contact gives way, for a push that moves the centre by 1.
real compliance(const Cell *cell, real turn) {
    return 1 + turn * turn * cell->length * cell->length / 12;
}

// Returns the overlap that it found.
real push_apart(Cell *a, Cell *b, real mobility) {
    real2 between = b->centre - a->centre;
    if (4 * dot(between, between) >= pow(a->length + b->length, 2))
        return 0;
    // Start where the two axes cross, or midway if they are parallel, and clamp to each spine.
    real cosine = dot(a->axis, b->axis), sine_squared = 1 - cosine * cosine;
    real on_a = dot(between, a->axis) / 2;
    if (sine_squared > 1e-4)
        on_a = dot(between, a->axis - cosine * b->axis) / sine_squared;
    on_a = nearest_along(a, spine_point(a, on_a));
    real on_b = nearest_along(b, spine_point(a, on_a));
    on_a = nearest_along(a, spine_point(b, on_b));

    real2 gap = spine_point(b, on_b) - spine_point(a, on_a);
    real overlap = 1 - length(gap);
    if (overlap <= 0)
        return 0;
    real2 normal = normalize(overlap < 0.999 ? gap : between); // crossed spines have no gap
    real turn_a = turn_per_push(a, on_a, normal), turn_b = turn_per_push(b, on_b, normal);
    real push = mobility * overlap / (compliance(a, turn_a) + compliance(b, turn_b));
    a->centre -= push * normal;
    b->centre += push * normal;
    a->axis = turned(a->axis, -push * turn_a);
    b->axis = turned(b->axis, push * turn_b);
    return overlap;
}

void describe(Outcome *out, const Colony *colony) {
    real2 centre = 0, doubled_angle = 0;
    real squares = 0;
    for (int i = 0; i < colony->count; i++) {
        real2 axis = colony->cells[i].axis;
        centre += colony->cells[i].centre / colony->count;
        doubled_angle += (real2)(axis.x * axis.x - axis.y * axis.y, 2 * axis.x * axis.y);
    }
    for (int i = 0; i < colony->count; i++)
        squares += pow(distance(colony->cells[i].centre, centre), 2);
    out->cells = colony->count;
    out->radius = sqrt(squares / colony->count);
    out->alignment = length(doubled_angle) / colony->count;
}

void trial(Outcome *out, global const Data *d, Context *c) {
    Colony colony;
    colony.cells[0] = newborn((real2)(0, 0), (real2)(1, 0), 0, d, c);
    colony.count = 1;
    for (int step = 1; step <= d->steps; step++) {
        if (!grow(&colony, d->duration * step / d->steps, d, c)) {
            fail_run(c, "the colony has outgrown its room; raise CAPACITY under [sizes]");
            return;
        }
        out->overlap = 0;
        for (int i = 0; i < colony.count; i++)
            for (int j = 0; j < i; j++)
                out->overlap =
                    fmax(out->overlap, push_apart(&colony.cells[i], &colony.cells[j], d->mobility));
    }
    describe(out, &colony);
}
