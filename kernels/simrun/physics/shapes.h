// Discs, capsules, boxes and walls. Each is the set of points within `radius` of a rectangle, its
// core, which may have shrunk to a segment or a point. Lengths are in m.
#ifndef SIMRUN_SHAPES_H
#define SIMRUN_SHAPES_H

#include <simrun/physics/plane.h>

// Make one with the functions below, which let the compiler drop the other shapes' code.
typedef struct {
    real2 centre;
    real2 axis;   // the direction of the core's length
    real2 extent; // half of the core's length and width
    real radius;
    bool is_disc;
} Shape;

SIMRUN_INLINE Shape disc_shape(real x, real y, real radius) {
    return (Shape){(real2)(x, y), (real2)(1, 0), (real2)(0, 0), radius, true};
}

// Its length lies along `heading`, in rad.
SIMRUN_INLINE Shape box_shape(real x, real y, real heading, real length, real width) {
    return (Shape){(real2)(x, y), direction_of(heading), (real2)(length / 2, width / 2), 0, false};
}

// The points within `radius` of the segment from (x1, y1) to (x2, y2).
SIMRUN_INLINE Shape capsule_shape(real x1, real y1, real x2, real y2, real radius) {
    real2 span = (real2)(x2 - x1, y2 - y1);
    real length = sqrt(squared_length(span));
    real2 axis = length > 0 ? span / length : (real2)(1, 0);
    return (Shape){(real2)(x1 + x2, y1 + y2) / 2, axis, (real2)(length / 2, 0), radius, false};
}

// A segment without thickness.
SIMRUN_INLINE Shape wall_shape(real x1, real y1, real x2, real y2) {
    return capsule_shape(x1, y1, x2, y2, 0);
}

// Side 0 to 3 (+x, +y, -x, -y) of a rectangular arena centred on the origin. Each is a block as
// thick as the arena, so that nothing slips through a wall or a corner.
SIMRUN_INLINE Shape arena_wall(real width, real height, int side) {
    real sign = side & 2 ? -1 : 1;
    return side & 1 ? box_shape(0, sign * height, 0, 3 * width, height)
                    : box_shape(sign * width, 0, 0, width, 3 * height);
}

SIMRUN_INLINE real simrun_half_thickness(Shape shape) {
    return shape.radius + simrun_lesser(shape.extent.x, shape.extent.y);
}

SIMRUN_INLINE real2 simrun_into_core(Shape shape, real2 point) {
    return turn_back(point - shape.centre, shape.axis);
}

// Corner 0 to 3 of the core, anticlockwise.
SIMRUN_INLINE real2 simrun_corner(Shape shape, int corner) {
    real2 signs = (real2)((corner + 1) & 2 ? -1 : 1, corner & 2 ? -1 : 1);
    return shape.centre + turn_by(signs * shape.extent, shape.axis);
}

// The vector to a point from the nearest point of the core, which is exactly 0 inside it.
SIMRUN_INLINE real2 simrun_from_core(Shape shape, real2 point) {
    if (shape.is_disc)
        return point - shape.centre;
    real2 p = simrun_into_core(shape, point);
    real2 nearest =
        (real2)(simrun_limited(p.x, shape.extent.x), simrun_limited(p.y, shape.extent.y));
    return turn_by(p - nearest, shape.axis);
}

SIMRUN_INLINE bool simrun_is_within(Shape shape, real2 point, real distance) {
    real reach = shape.radius + distance;
    return squared_length(simrun_from_core(shape, point)) <= reach * reach;
}

SIMRUN_INLINE bool shape_contains(Shape shape, real2 point) {
    return simrun_is_within(shape, point, 0);
}

// In kg m^2, about the centre, for `mass` kg spread evenly.
SIMRUN_INLINE real moment_of_inertia(Shape shape, real mass) {
    real h = shape.extent.x, r = shape.radius;
    if (r == 0)
        return mass * squared_length(shape.extent) / 3;
    // A rectangle and two half discs, weighted by their areas over r.
    real middle = 4 * h, ends = SIMRUN_PI * r;
    real of_ends = r * r / 2 + h * h + 8 / (3 * SIMRUN_PI) * h * r;
    return mass * (middle * (h * h + r * r) / 3 + ends * of_ends) / (middle + ends);
}

#endif
