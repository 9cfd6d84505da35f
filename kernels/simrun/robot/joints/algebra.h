// Poses and spatial algebra (Featherstone, Rigid Body Dynamics Algorithms, 2008).
#ifndef SIMRUN_ROBOT_JOINTS_ALGEBRA_H
#define SIMRUN_ROBOT_JOINTS_ALGEBRA_H

#include <simrun/robot/rows.h>

// One load fetches four floats of such a struct.
#define SIMRUN_WIDE __attribute__((aligned(16)))

typedef struct {
    real w;
    simrun_triple v;
} simrun_quaternion;

typedef struct SIMRUN_WIDE {
    simrun_quaternion turn;
    simrun_triple position;
    real unused; // padding would be copied byte by byte
} simrun_frame;

// A motion, with the velocity of the point at the origin; or a force, with the torque about it.
typedef struct {
    simrun_triple angular, linear;
} simrun_spatial;

// About the origin.
typedef struct {
    real mass;
    simrun_triple moment;          // the mass times its centre
    simrun_triple diagonal, mixed; // xx, yy and zz; yz, zx and xy
} simrun_inertia;

SIMRUN_INLINE simrun_triple simrun_plus(simrun_triple a, simrun_triple b) {
    return (simrun_triple){a.x + b.x, a.y + b.y, a.z + b.z};
}

SIMRUN_INLINE simrun_triple simrun_each_times(simrun_triple a, simrun_triple b) {
    return (simrun_triple){a.x * b.x, a.y * b.y, a.z * b.z};
}

SIMRUN_INLINE real simrun_part_of(simrun_triple a, int k) {
    return k == 0 ? a.x : k == 1 ? a.y : a.z;
}

// sum + a x b
SIMRUN_INLINE simrun_triple simrun_add_outer(simrun_triple sum, simrun_triple a, simrun_triple b) {
    return (simrun_triple){sum.x + a.y * b.z - a.z * b.y, sum.y + a.z * b.x - a.x * b.z,
                           sum.z + a.x * b.y - a.y * b.x};
}

// a + 2 v x (v x a + w a)
SIMRUN_INLINE simrun_triple simrun_turned(simrun_quaternion q, simrun_triple a) {
    return simrun_along(a, 2, simrun_outer(q.v, simrun_add_outer(simrun_scaled(q.w, a), q.v, a)));
}

SIMRUN_INLINE simrun_quaternion simrun_both_turns(simrun_quaternion a, simrun_quaternion b) {
    simrun_triple v = simrun_along(simrun_scaled(a.w, b.v), b.w, a.v);
    return (simrun_quaternion){a.w * b.w - simrun_inner(a.v, b.v), simrun_add_outer(v, a.v, b.v)};
}

SIMRUN_INLINE simrun_triple simrun_point_of(simrun_frame frame, simrun_triple point) {
    return simrun_plus(frame.position, simrun_turned(frame.turn, point));
}

// `inner` is relative to `outer`.
SIMRUN_INLINE simrun_frame simrun_frame_within(simrun_frame outer, simrun_frame inner) {
    return (simrun_frame){simrun_both_turns(outer.turn, inner.turn),
                          simrun_point_of(outer, inner.position)};
}

// The columns of its matrix.
SIMRUN_INLINE void simrun_axes_of(simrun_quaternion q, simrun_triple axes[3]) {
    real w = q.w, x = q.v.x, y = q.v.y, z = q.v.z, a = 2 * x, b = 2 * y, c = 2 * z;
    axes[0] = (simrun_triple){1 - b * y - c * z, a * y + c * w, a * z - b * w};
    axes[1] = (simrun_triple){a * y - c * w, 1 - a * x - c * z, b * z + a * w};
    axes[2] = (simrun_triple){a * z + b * w, b * z - a * w, 1 - a * x - b * y};
}

SIMRUN_INLINE simrun_spatial simrun_spatial_sum(simrun_spatial a, simrun_spatial b) {
    return (simrun_spatial){simrun_plus(a.angular, b.angular), simrun_plus(a.linear, b.linear)};
}

SIMRUN_INLINE simrun_spatial simrun_spatial_scaled(real factor, simrun_spatial a) {
    return (simrun_spatial){simrun_scaled(factor, a.angular), simrun_scaled(factor, a.linear)};
}

SIMRUN_INLINE real simrun_power(simrun_spatial motion, simrun_spatial force) {
    return simrun_inner(motion.angular, force.angular) + simrun_inner(motion.linear, force.linear);
}

SIMRUN_INLINE simrun_triple simrun_velocity_at(simrun_spatial motion, simrun_triple point) {
    return simrun_add_outer(motion.linear, motion.angular, point);
}

SIMRUN_INLINE simrun_spatial simrun_force_at(simrun_triple point, simrun_triple force,
                                             simrun_triple torque) {
    return (simrun_spatial){simrun_add_outer(torque, point, force), force};
}

SIMRUN_INLINE simrun_spatial simrun_cross_motion(simrun_spatial velocity, simrun_spatial motion) {
    simrun_triple linear = simrun_outer(velocity.angular, motion.linear);
    return (simrun_spatial){simrun_outer(velocity.angular, motion.angular),
                            simrun_add_outer(linear, velocity.linear, motion.angular)};
}

SIMRUN_INLINE simrun_spatial simrun_cross_force(simrun_spatial velocity, simrun_spatial force) {
    simrun_triple angular = simrun_outer(velocity.angular, force.angular);
    return (simrun_spatial){simrun_add_outer(angular, velocity.linear, force.linear),
                            simrun_outer(velocity.angular, force.linear)};
}

// `axes` are the principal ones, and `moments` the inertias about them.
SIMRUN_INLINE simrun_inertia simrun_inertia_of(real mass, simrun_triple moments,
                                               const simrun_triple axes[3], simrun_triple centre) {
    simrun_triple c = centre, m = simrun_scaled(mass, c), s = simrun_each_times(m, c);
    simrun_inertia sum = {
        mass, m, {s.y + s.z, s.z + s.x, s.x + s.y}, {-m.y * c.z, -m.z * c.x, -m.x * c.y}};
    SIMRUN_UNROLLED_FOR (k, 3) {
        simrun_triple a = axes[k], b = simrun_scaled(simrun_part_of(moments, k), a);
        sum.diagonal = simrun_plus(sum.diagonal, simrun_each_times(a, b));
        sum.mixed = simrun_plus(sum.mixed, (simrun_triple){a.y * b.z, a.z * b.x, a.x * b.y});
    }
    return sum;
}

SIMRUN_INLINE simrun_spatial simrun_momentum_of(simrun_inertia body, simrun_spatial motion) {
    simrun_triple w = motion.angular, d = body.diagonal, m = body.mixed;
    simrun_triple spin = {d.x * w.x + m.z * w.y + m.y * w.z, m.z * w.x + d.y * w.y + m.x * w.z,
                          m.y * w.x + m.x * w.y + d.z * w.z};
    return (simrun_spatial){
        simrun_add_outer(spin, body.moment, motion.linear),
        simrun_add_outer(simrun_scaled(body.mass, motion.linear), w, body.moment)};
}

#endif
