// Vectors, directions and poses in the plane. A direction is a vector of length 1.
#ifndef SIMRUN_PLANE_H
#define SIMRUN_PLANE_H

#include <simrun/math/elementary.h>

typedef struct {
    real x, y;    // m
    real heading; // rad
} Pose;

// Plain comparisons, which PoCL compiles to single instructions where it would call fmin.
SIMRUN_INLINE real simrun_lesser(real a, real b) {
    return SIMRUN_GPU ? fmin(a, b) : a < b ? a : b;
}

SIMRUN_INLINE real simrun_greater(real a, real b) {
    return SIMRUN_GPU ? fmax(a, b) : a > b ? a : b;
}

// x, kept between -limit and limit.
SIMRUN_INLINE real simrun_limited(real x, real limit) {
    return simrun_lesser(simrun_greater(x, -limit), limit);
}

SIMRUN_INLINE real simrun_side_of(real x) {
    return x < 0 ? -1 : 1;
}

SIMRUN_INLINE real simrun_nearest_whole(real x) {
#ifdef SIMRUN_HOST // which shows that the derivative is 0
    return rint(x);
#else
    real rounder = 1.5 / REAL_EPSILON; // adding it leaves no bits for a fraction
    return (x + rounder) - rounder;
#endif
}

SIMRUN_INLINE real simrun_dot_2d(real2 a, real2 b) {
    return a.x * b.x + a.y * b.y;
}

// Positive when b points to the left of a.
SIMRUN_INLINE real cross_2d(real2 a, real2 b) {
    return a.x * b.y - a.y * b.x;
}

SIMRUN_INLINE real squared_length(real2 v) {
    return simrun_dot_2d(v, v);
}

// v, turned a quarter to the left.
SIMRUN_INLINE real2 perpendicular(real2 v) {
    return (real2)(-v.y, v.x);
}

// v, turned by the angle of `direction`.
SIMRUN_INLINE real2 turn_by(real2 v, real2 direction) {
    return (real2)(v.x * direction.x - v.y * direction.y, v.x * direction.y + v.y * direction.x);
}

// v as (ahead, left) for someone who faces `direction`. It undoes turn_by.
SIMRUN_INLINE real2 turn_back(real2 v, real2 direction) {
    return (real2)(simrun_dot_2d(direction, v), cross_2d(direction, v));
}

// The first part of pi / 2 is short enough for its product with `quarters` to be exact.
SIMRUN_INLINE real simrun_less_quarter_turns(real angle, real quarters) {
    return angle - quarters * 1.5703125 - quarters * 4.8382679489661923e-4;
}

// The same angle, between -pi and pi.
SIMRUN_INLINE real wrap_angle(real angle) {
    return simrun_less_quarter_turns(angle, 4 * simrun_nearest_whole(angle * (0.5 / SIMRUN_PI)));
}

// 1 - x^2 / (k (k + 1)) (1 - x^2 / ((k + 2) (k + 3)) (...)) for |x| <= pi / 4. From k = 1 it is
// cos x, and from k = 2 it is sin x / x.
SIMRUN_INLINE real simrun_circular_series(real x, int first) {
    real sum = 1;
#pragma unroll
    for (int k = first + (SIMRUN_DOUBLE ? 14 : 6); k >= first; k -= 2)
        sum = 1 - x * x * ((real)1 / (k * (k + 1))) * sum;
    return sum;
}

// (cos, sin) of an angle, within 2 REAL_EPSILON up to 1000 rad. Being plain arithmetic, it costs
// nothing for a constant angle, and repeated calls with one angle are merged.
SIMRUN_INLINE real2 direction_of(real angle) {
#ifdef SIMRUN_HOST // so that the derivative is not that of the series
    return (real2)(simrun_cosine(angle), simrun_sine(angle));
#else
    real quarters = simrun_nearest_whole(angle * (2 / SIMRUN_PI));
    real rest = simrun_less_quarter_turns(angle, quarters);
    real cosine = simrun_circular_series(rest, 1), sine = rest * simrun_circular_series(rest, 2);
    int quadrant = (int)simrun_limited(quarters, 1e9);
    real sign = quadrant & 2 ? -1 : 1;
    return sign * (real2)(quadrant & 1 ? -sine : cosine, quadrant & 1 ? cosine : sine);
#endif
}

SIMRUN_INLINE real simrun_cosine_partials(real angle, real *d_angle) {
    *d_angle = -direction_of(angle).y;
    return direction_of(angle).x;
}

SIMRUN_INLINE real simrun_cosine(real angle) {
    return direction_of(angle).x;
}

SIMRUN_INLINE real simrun_sine_partials(real angle, real *d_angle) {
    *d_angle = direction_of(angle).x;
    return direction_of(angle).y;
}

SIMRUN_INLINE real simrun_sine(real angle) {
    return direction_of(angle).y;
}

// The point that lies `ahead` and `left` of a pose, in m.
SIMRUN_INLINE real2 point_at(Pose pose, real ahead, real left) {
    return (real2)(pose.x, pose.y) + turn_by((real2)(ahead, left), direction_of(pose.heading));
}

// A point as (ahead, left) of a pose. It undoes point_at.
SIMRUN_INLINE real2 seen_from(Pose pose, real2 point) {
    return turn_back(point - (real2)(pose.x, pose.y), direction_of(pose.heading));
}

#endif
