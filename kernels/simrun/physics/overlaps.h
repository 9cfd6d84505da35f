// Whether, where and by how much two shapes overlap.
#ifndef SIMRUN_OVERLAPS_H
#define SIMRUN_OVERLAPS_H

#include <simrun/physics/shapes.h>

typedef struct {
    real gap;     // m between the surfaces; if negative, the least move that parts them
    real2 normal; // the direction in which the first shape leaves the second
    real2 point;  // m: half-way between the surfaces
} Contact;

SIMRUN_INLINE Contact simrun_reverse_contact(Contact contact) {
    return (Contact){contact.gap, -contact.normal, contact.point};
}

// The contact of a disc with any shape.
SIMRUN_INLINE Contact simrun_disc_contact(real2 centre, real radius, Shape shape) {
    real2 away = simrun_from_core(shape, centre), normal;
    real distance = sqrt(squared_length(away));
    if (distance > 0) {
        normal = away * SIMRUN_QUICK_RECIPROCAL(distance);
    } else { // inside the core: leave by the nearest side
        real2 p = simrun_into_core(shape, centre);
        real2 gaps = (real2)(simrun_abs(p.x), simrun_abs(p.y)) - shape.extent;
        distance = simrun_greater(gaps.x, gaps.y);
        normal = gaps.x > gaps.y ? simrun_side_of(p.x) * shape.axis
                                 : simrun_side_of(p.y) * perpendicular(shape.axis);
    }
    real gap = distance - radius - shape.radius;
    return (Contact){gap, normal, centre - (radius + gap / 2) * normal};
}

// Half the length of the core's shadow on a direction.
SIMRUN_INLINE real simrun_reach(Shape shape, real2 direction) {
    real2 d = turn_back(direction, shape.axis);
    return simrun_abs(d.x) * shape.extent.x + simrun_abs(d.y) * shape.extent.y;
}

// The same shape, with length and width exchanged if need be, described so that its axis is as
// close to `direction` as it can be.
SIMRUN_INLINE Shape simrun_facing(Shape shape, real2 direction) {
    real2 d = turn_back(direction, shape.axis);
    bool lengthwise = simrun_abs(d.x) >= simrun_abs(d.y);
    shape.axis = lengthwise ? simrun_side_of(d.x) * shape.axis
                            : simrun_side_of(d.y) * perpendicular(shape.axis);
    shape.extent = lengthwise ? shape.extent : shape.extent.yx;
    return shape;
}

// The side of a core that another core lies furthest beyond. By the separating axis theorem, two
// cores overlap if the gap is negative both ways round.
typedef struct {
    real gap;
    real2 outwards;
} simrun_face;

SIMRUN_INLINE simrun_face simrun_clearest_face(Shape shape, Shape other) {
    real2 p = simrun_into_core(shape, other.centre), across = perpendicular(shape.axis);
    real end = simrun_abs(p.x) - shape.extent.x - simrun_reach(other, shape.axis);
    real flank = simrun_abs(p.y) - shape.extent.y - simrun_reach(other, across);
    return end > flank ? (simrun_face){end, simrun_side_of(p.x) * shape.axis}
                       : (simrun_face){flank, simrun_side_of(p.y) * across};
}

// Where an edge from p to q presses on the segment x = 0, |y| <= reach: between the ends of the
// part that faces it, weighted by their depths, so that a box pressed flat feels no torque.
SIMRUN_INLINE real simrun_pressure_centre(real2 p, real2 q, real reach) {
    real slope = p.y == q.y ? 0 : (q.x - p.x) / (q.y - p.y);
    real p_y = simrun_limited(p.y, reach), q_y = simrun_limited(q.y, reach);
    real p_depth = slope * (p.y - p_y) - p.x, q_depth = slope * (q.y - q_y) - q.x;
    if (p_depth <= 0 || q_depth <= 0)
        return p_depth > q_depth ? p_y : q_y;
    return (p_depth * p_y + q_depth * q_y) / (p_depth + q_depth);
}

// The contact of a shape whose core has entered a face of `entered`.
SIMRUN_INLINE Contact simrun_face_contact(Shape shape, Shape entered, simrun_face face) {
    entered = simrun_facing(entered, face.outwards);
    shape = simrun_facing(shape, face.outwards);
    real2 middle = entered.centre + entered.extent.x * face.outwards;
    real2 p = turn_back(simrun_corner(shape, 1) - middle, face.outwards);
    real2 q = turn_back(simrun_corner(shape, 2) - middle, face.outwards);
    real gap = face.gap - shape.radius - entered.radius;
    real2 point = (real2)(entered.radius + gap / 2, simrun_pressure_centre(p, q, entered.extent.y));
    return (Contact){gap, face.outwards, middle + turn_by(point, face.outwards)};
}

SIMRUN_INLINE Contact simrun_nearest_corner(Shape shape, Shape other) {
    real2 nearest = shape.centre;
    real least = INFINITY;
    for (int k = 0; k < 4; k++) {
        real2 corner = simrun_corner(shape, k);
        real square = squared_length(simrun_from_core(other, corner));
        nearest = square < least ? corner : nearest;
        least = simrun_lesser(square, least);
    }
    return simrun_disc_contact(nearest, shape.radius, other);
}

// Cores that lie apart are closest at a corner of one of them.
SIMRUN_INLINE Contact simrun_corner_contact(Shape a, Shape b) {
    Contact of_a = simrun_nearest_corner(a, b), of_b = simrun_nearest_corner(b, a);
    return of_a.gap <= of_b.gap ? of_a : simrun_reverse_contact(of_b);
}

// Where two shapes come closest, or overlap most.
SIMRUN_INLINE Contact find_contact(Shape a, Shape b) {
    if (a.is_disc)
        return simrun_disc_contact(a.centre, a.radius, b);
    if (b.is_disc)
        return simrun_reverse_contact(simrun_disc_contact(b.centre, b.radius, a));
    simrun_face of_a = simrun_clearest_face(a, b), of_b = simrun_clearest_face(b, a);
    if (of_a.gap > 0 || of_b.gap > 0)
        return simrun_corner_contact(a, b);
    return of_b.gap >= of_a.gap ? simrun_face_contact(a, b, of_b)
                                : simrun_reverse_contact(simrun_face_contact(b, a, of_a));
}

// Whether the gap is 0 or less. This is much cheaper than find_contact.
SIMRUN_INLINE bool shapes_overlap(Shape a, Shape b) {
    if (a.is_disc)
        return simrun_is_within(b, a.centre, a.radius);
    if (b.is_disc)
        return simrun_is_within(a, b.centre, b.radius);
    real gap = simrun_greater(simrun_clearest_face(a, b).gap, simrun_clearest_face(b, a).gap);
    return gap <= 0 || (gap <= a.radius + b.radius && simrun_corner_contact(a, b).gap <= 0);
}

// The mean of simrun_limited(x, limit) as x runs evenly from a to b.
SIMRUN_INLINE real simrun_mean_limited(real a, real b, real limit) {
    real first = simrun_limited(a, limit), last = simrun_limited(b, limit);
    real below = simrun_abs(simrun_lesser(a, -limit) - simrun_lesser(b, -limit));
    real above = simrun_abs(simrun_greater(a, limit) - simrun_greater(b, limit));
    real within = simrun_abs(last - first), span = below + within + above;
    return span > 0 ? (limit * (above - below) + within * (first + last) / 2) / span : first;
}

// The area, in m^2, that two boxes share. Squeezing b's outline into a leaves the outline of that
// area, which is then the integral of x dy. No case is special, not even edges that coincide.
SIMRUN_INLINE real box_overlap_area(Shape a, Shape b) {
    if (!shapes_overlap(a, b))
        return 0;
    b.centre = simrun_into_core(a, b.centre);
    b.axis = turn_back(b.axis, a.axis);
    real area = 0;
    for (int k = 0; k < 4; k++) {
        real2 p = simrun_corner(b, k), q = simrun_corner(b, (k + 1) & 3);
        real from = simrun_limited(p.y, a.extent.y), to = simrun_limited(q.y, a.extent.y);
        if (from == to)
            continue;
        real2 x = p.x + (real2)(from - p.y, to - p.y) / (q.y - p.y) * (q.x - p.x);
        area += (to - from) * simrun_mean_limited(x.s0, x.s1, a.extent.x);
    }
    return simrun_greater(area, 0);
}

#endif
