// Ray casts and lines of sight.
#ifndef SIMRUN_RAYS_H
#define SIMRUN_RAYS_H

#include <simrun/physics/shapes.h>

// Against a disc at the origin. The cross product keeps a distant, small disc accurate.
SIMRUN_INLINE real simrun_cast_at_disc(real2 start, real2 direction, real radius) {
    real outside = squared_length(start) - radius * radius;
    real closing = -simrun_dot_2d(start, direction), miss = cross_2d(start, direction);
    real discriminant = radius * radius * squared_length(direction) - miss * miss;
    if (outside <= 0)
        return 0;
    return closing > 0 && discriminant >= 0 ? outside / (closing + sqrt(discriminant)) : INFINITY;
}

// When start + t speed enters and leaves the interval from -extent to extent.
SIMRUN_INLINE real2 simrun_crossing(real start, real speed, real extent) {
    if (speed == 0)
        return (real2)(simrun_abs(start) <= extent ? 0 : INFINITY, INFINITY);
    real ahead = simrun_side_of(speed) * extent;
    return (real2)(-ahead - start, ahead - start) * SIMRUN_QUICK_RECIPROCAL(speed);
}

// Against an upright box at the origin.
SIMRUN_INLINE real simrun_cast_at_box(real2 start, real2 direction, real2 extent) {
    real2 x = simrun_crossing(start.x, direction.x, extent.x);
    real2 y = simrun_crossing(start.y, direction.y, extent.y);
    real enters = simrun_greater(simrun_greater(x.s0, y.s0), 0);
    return enters <= simrun_lesser(x.s1, y.s1) ? enters : INFINITY;
}

// The least t >= 0 at which start + t direction is in the shape, or INFINITY. For a direction of
// length 1, that is the distance in m.
SIMRUN_INLINE real ray_cast(real2 start, real2 direction, Shape shape) {
    if (shape.is_disc)
        return simrun_cast_at_disc(start - shape.centre, direction, shape.radius);
    start = simrun_into_core(shape, start);
    direction = turn_back(direction, shape.axis);
    real flank = simrun_cast_at_box(start, direction, shape.extent + (real2)(0, shape.radius));
    if (shape.radius == 0)
        return flank;
    real front = simrun_cast_at_disc(start - shape.extent, direction, shape.radius);
    real back = simrun_cast_at_disc(start + shape.extent, direction, shape.radius);
    return simrun_lesser(flank, simrun_lesser(front, back));
}

// Whether the shape meets the straight line from `eye` to `point`.
SIMRUN_INLINE bool blocks_sight(Shape shape, real2 eye, real2 point) {
    real2 sight = point - eye, centre = shape.centre - eye;
    if (!shape.is_disc)
        return ray_cast(eye, sight, shape) <= 1;
    // Cameras ask this of every neighbour, so it has no root or branch.
    real share = simrun_dot_2d(centre, sight) * SIMRUN_QUICK_RECIPROCAL(squared_length(sight));
    real2 nearest = simrun_lesser(simrun_greater(share, 0), 1) * sight;
    return squared_length(centre - nearest) <= shape.radius * shape.radius;
}

#endif
