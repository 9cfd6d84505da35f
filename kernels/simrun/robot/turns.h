// Angles and quaternions.
#ifndef SIMRUN_ROBOT_TURNS_H
#define SIMRUN_ROBOT_TURNS_H

#include <simrun/math/elementary.h>
#include <simrun/robot/rows.h>

#if SIMRUN_DOUBLE

#define simrun_joint_sine(x) sin(x)
#define simrun_joint_cosine(x) cos(x)

#else

// The built-ins have a long branch for huge angles, and a robot would hold a copy for each joint.
// This takes out whole half turns, in three parts of pi whose first two multiply exactly.
SIMRUN_INLINE real simrun_within_half_turn(real x, real *sign) {
    const real rounder = 1.5 / REAL_EPSILON; // adding it leaves no bits for a fraction
    real rounded = x * (1 / SIMRUN_PI) + rounder, turns = rounded - rounder;
    *sign = SIMRUN_BITS_OF(rounded) & 1 ? -1 : 1;
    return x - turns * 3.140625 - turns * 0.000967502593994140625 - turns * 1.509957990978376e-7;
}

SIMRUN_INLINE real simrun_joint_sine(real angle) {
    real sign, x = simrun_within_half_turn(angle, &sign), s = x * x;
    real tail = 1.0 / 362880 + s * (-1.0 / 39916800 + s * (1.0 / 6227020800.0));
    return sign * (x + x * s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 + s * tail))));
}

SIMRUN_INLINE real simrun_joint_cosine(real angle) {
    real sign, x = simrun_within_half_turn(angle, &sign), s = x * x;
    real tail = 1.0 / 40320 + s * (-1.0 / 3628800 + s * (1.0 / 479001600.0));
    return sign * (1 + s * (-0.5 + s * (1.0 / 24 + s * (-1.0 / 720 + s * tail))));
}

#endif

// What takes the vector part of a unit quaternion to its axis times its angle, the short way round.
SIMRUN_INLINE real simrun_angle_over_sine(real cosine, real sine_squared) {
    real sine = sqrt(fmax(sine_squared, 1e-30));
    return copysign(2 * atan2(sine, fabs(cosine)) / sine, cosine);
}

// Turns a quaternion by an angular velocity in its own frame, and makes it a unit.
SIMRUN_INLINE void simrun_spin(real *q, const real *spin, real time) {
    real speed = sqrt(spin[0] * spin[0] + spin[1] * spin[1] + spin[2] * spin[2] + 1e-30);
    real shrink = rsqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    real w = shrink * simrun_joint_cosine(time * speed / 2);
    real along = shrink * simrun_joint_sine(time * speed / 2) / speed;
    real x = along * spin[0], y = along * spin[1], z = along * spin[2];
    real a = q[0], b = q[1], c = q[2], d = q[3];
    q[0] = a * w - b * x - c * y - d * z;
    q[1] = a * x + b * w + c * z - d * y;
    q[2] = a * y - b * z + c * w + d * x;
    q[3] = a * z + b * y - c * x + d * w;
}

// Replaces an angular velocity by the rate of the rotation vector `turn` that it causes, as
// Munthe-Kaas's form of RK4 needs. The series is that of (1 - a cot a) / 4a², for half the angle.
SIMRUN_INLINE void simrun_unwind(real *spin, const real *turn) {
    simrun_triple axis = simrun_triple_at(turn), rate = simrun_triple_at(spin);
    simrun_triple once = simrun_outer(axis, rate), twice = simrun_outer(axis, once);
    real s = simrun_inner(axis, axis), tail = 1.0 / 1209600 + s * (1.0 / 47900160);
    real share = 1.0 / 12 + s * (1.0 / 720 + s * (1.0 / 30240 + s * tail));
    simrun_put_triple(spin, simrun_along(simrun_along(rate, 0.5, once), share, twice));
}

#endif
