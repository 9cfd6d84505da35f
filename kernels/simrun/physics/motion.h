// How wheeled robots and sliding bodies move.
#ifndef SIMRUN_MOTION_H
#define SIMRUN_MOTION_H

#include <simrun/physics/plane.h>

// sin(x) / x. Near 0 its derivative would cancel, so a series gives that.
SIMRUN_INLINE real simrun_sinc_partials(real x, real *d_x) {
    real value = x == 0 ? 1 : direction_of(x).y / x, s = x * x;
    *d_x = s < 0.01 ? x * (-1.0 / 3 + s * (1.0 / 30 + s * (-1.0 / 840 + s / 45360)))
                    : (direction_of(x).x - value) / x;
    return value;
}

SIMRUN_INLINE real simrun_sinc(real x) {
    real unused;
    return simrun_sinc_partials(x, &unused);
}

// The pose after `dt` s on two wheels `track` m apart, whose rims move at `left` and `right` m/s.
// The path is the exact arc, so the step may be of any length.
SIMRUN_INLINE Pose differential_drive(Pose pose, real left, real right, real track, real dt) {
    real half_turn = 0.5 * (right - left) / track * dt;
    real chord_per_arc = simrun_sinc(half_turn);
    real2 chord =
        0.5 * (left + right) * dt * chord_per_arc * direction_of(pose.heading + half_turn);
    return (Pose){pose.x + chord.x, pose.y + chord.y, wrap_angle(pose.heading + 2 * half_turn)};
}

// Dry friction with the floor: `velocity` after it has moved towards `wanted` by at most `change`,
// all in m/s. A sliding box wants 0, and a robot the velocity of its wheels.
SIMRUN_INLINE real2 floor_grip(real2 velocity, real2 wanted, real change) {
    real2 slip = velocity - wanted;
    real speed = sqrt(squared_length(slip));
    return speed <= change ? wanted : velocity - change / speed * slip;
}

#endif
