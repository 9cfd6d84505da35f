// From the sites that are near to a list of contacts. A shape is a centre and an axis. The macros
// simrun_site_*, simrun_shape_* and simrun_material_* are the robot's tables.
#ifndef SIMRUN_ROBOT_CONTACTS_H
#define SIMRUN_ROBOT_CONTACTS_H

#include <simrun/robot/rows.h>
#include <simrun/robot/turns.h>

// MuJoCo's thresholds, as squared sines: under the first, two capsules are parallel and touch
// twice; under the second, a capsule stands upright on a plane.
#define SIMRUN_PARALLEL 1e-8
#define SIMRUN_UPRIGHT 6.25e-12

typedef struct {
    simrun_triple centre, axis;
    real half_length;
} simrun_segment;

typedef struct {
    simrun_triple point, normal;
    real distance;
    simrun_triple heading; // the first tangent is the nearest to this
    bool is_double;        // there is another, at the other end
} simrun_touch;

SIMRUN_INLINE simrun_segment simrun_segment_of(const real (*shapes)[6], int shape) {
    return (simrun_segment){simrun_triple_at(shapes[shape]), simrun_triple_at(shapes[shape] + 3),
                            simrun_shape_half_length(shape)};
}

SIMRUN_INLINE simrun_triple simrun_usual_heading(simrun_triple normal) {
    bool is_y = normal.y > -0.5 && normal.y < 0.5;
    return (simrun_triple){0, is_y, !is_y};
}

// Friction follows a capsule's length.
SIMRUN_INLINE simrun_touch simrun_touch_plane(simrun_segment plane, simrun_segment other, int end,
                                              real radius) {
    simrun_triple centre = simrun_along(other.centre, end * other.half_length, other.axis);
    simrun_touch touch = {.normal = plane.axis, .heading = simrun_usual_heading(plane.axis)};
    touch.distance = simrun_inner(simrun_along(centre, -1, plane.centre), plane.axis) - radius;
    touch.point = simrun_along(centre, -radius - touch.distance / 2, plane.axis);
    simrun_triple flat =
        simrun_along(other.axis, -simrun_inner(other.axis, plane.axis), plane.axis);
    if (end && simrun_inner(flat, flat) >= SIMRUN_UPRIGHT)
        touch.heading = flat;
    else if (end && plane.axis.x * plane.axis.x < 1 - 1e-6)
        touch.heading = (simrun_triple){1, 0, 0};
    return touch;
}

// How far along the segment's line the point is, from its centre.
SIMRUN_INLINE real simrun_place_along(simrun_segment segment, simrun_triple point) {
    return simrun_inner(simrun_along(point, -1, segment.centre), segment.axis);
}

SIMRUN_INLINE simrun_triple simrun_point_along(simrun_segment segment, real place) {
    return simrun_along(segment.centre,
                        simrun_confine(place, -segment.half_length, segment.half_length),
                        segment.axis);
}

// Spheres and capsules. `end` is 1 or -1, and chooses between the two touches of parallel ones.
SIMRUN_INLINE simrun_touch simrun_touch_rounded(simrun_segment a, simrun_segment b, int end,
                                                real first_radius, real second_radius) {
    simrun_triple across = simrun_outer(a.axis, b.axis);
    real sine_squared = simrun_inner(across, across);
    bool is_parallel = sine_squared <= SIMRUN_PARALLEL;
    simrun_touch touch = {.is_double = is_parallel && a.half_length > 0 && b.half_length > 0};
    real crossing =
        simrun_inner(simrun_outer(simrun_along(b.centre, -1, a.centre), b.axis), across);
    simrun_triple on_a =
        simrun_point_along(a, is_parallel ? end * a.half_length : crossing / sine_squared);
    real place = simrun_place_along(b, on_a);
    simrun_triple on_b = simrun_point_along(b, place);
    if (place <= -b.half_length || place >= b.half_length)
        on_a = simrun_point_along(a, simrun_place_along(a, on_b));

    simrun_triple apart = simrun_along(on_b, -1, on_a);
    real square = simrun_inner(apart, apart);
    touch.distance = sqrt(square) - first_radius - second_radius;
    if (square < 16 * REAL_EPSILON * REAL_EPSILON) { // the centre lines meet
        apart = is_parallel ? (simrun_triple){1, 0, 0} : across;
        square = simrun_inner(apart, apart);
    }
    touch.normal = simrun_scaled(rsqrt(square), apart);
    touch.point = simrun_along(on_a, first_radius + touch.distance / 2, touch.normal);
    touch.heading = simrun_usual_heading(touch.normal);
    return touch;
}

// How the second body moves against the first at a contact, along its frame.
SIMRUN_INLINE void simrun_relative_motion(const simrun_contact *contact, const real first[6],
                                          const real second[6], real *along) {
    simrun_triple spin = simrun_along(simrun_triple_at(second), -1, simrun_triple_at(first));
    simrun_triple slide =
        simrun_along(simrun_triple_at(second + 3), -1, simrun_triple_at(first + 3));
    slide = simrun_along(slide, 1, simrun_outer(spin, simrun_triple_at(contact->point)));
#pragma unroll
    for (int k = 0; k < 3; k++)
        along[k] = simrun_inner(simrun_triple_at(contact->frame[k]), slide);
}

// A pyramid grows harder as it narrows, and a float cannot solve for a very narrow one.
SIMRUN_INLINE real simrun_changed_friction(real friction) {
    if (SIMRUN_DOUBLE)
        return simrun_confine(friction, 1e-5, INFINITY);
    return friction < 0.02 ? NAN : friction;
}

// The residual starts as minus the reference acceleration.
SIMRUN_INLINE simrun_contact simrun_make_contact(int site, simrun_touch touch, real grip,
                                                 const real first_velocity[6],
                                                 const real second_velocity[6]) {
    int first = simrun_site_first(site), second = simrun_site_second(site);
    int material = simrun_site_material(site);
    simrun_contact contact = {.site = site,
                              .welds = {simrun_shape_weld(first), simrun_shape_weld(second)}};
    simrun_triple tangent =
        simrun_along(touch.heading, -simrun_inner(touch.heading, touch.normal), touch.normal);
    tangent = simrun_scaled(rsqrt(simrun_inner(tangent, tangent)), tangent);
    real friction = simrun_material_friction(material);
    real cross_friction = simrun_material_cross_friction(material);
    if (SIMRUN_ROBOT_CHANGES && friction > 0 && grip != 1) {
        friction = simrun_changed_friction(grip * friction);
        cross_friction = simrun_changed_friction(grip * cross_friction);
    }
    simrun_put_triple(contact.point, touch.point);
    simrun_put_triple(contact.frame[0], touch.normal);
    simrun_put_triple(contact.frame[1], simrun_scaled(friction, tangent));
    simrun_put_triple(contact.frame[2],
                      simrun_scaled(cross_friction, simrun_outer(touch.normal, tangent)));

    real gap = touch.distance - simrun_material_margin(material), squared = friction * friction;
    real impedance =
        simrun_impedance(gap, simrun_material_shallow(material), simrun_material_deep(material),
                         simrun_material_steepness(material), simrun_material_midpoint(material),
                         simrun_material_power(material));
    real each_edge =
        friction > 0 ? 2 / SIMRUN_ROBOT_FRICTION_HARDNESS * squared * (1 + squared) : 4;
    contact.weight = simrun_row_weight(
        impedance, each_edge * (simrun_shape_mobility(first) + simrun_shape_mobility(second)));
    simrun_relative_motion(&contact, first_velocity, second_velocity, contact.residual);
#pragma unroll
    for (int k = 0; k < 3; k++)
        contact.residual[k] *= simrun_material_damping(material);
    contact.residual[0] += simrun_material_stiffness(material) * impedance * gap;
    return contact;
}

#define SIMRUN_ROBOT_WORDS ((SIMRUN_ROBOT_SITES + 31) / 32)

// Returns how many there are, even if that is more than there is room for. Each pass takes every
// work-item's next site, whichever that is, so that a warp makes only as many as its busiest world.
SIMRUN_INLINE int simrun_find_contacts(const uint *near, const real (*shapes)[6], real grip,
                                       const real (*velocities)[6], simrun_contact *contacts) {
    int count = 0, word = -1, end = 1;
    SIMRUN_STAYS_A_LOOP for (uint bits = 0;;) {
        while (!bits && word + 1 < SIMRUN_ROBOT_WORDS)
            bits = near[++word];
        if (!bits)
            return count;
        int bit = clz(bits), site = 32 * word + bit;
        int first = simrun_site_first(site), second = simrun_site_second(site);
        simrun_segment a = simrun_segment_of(shapes, first), b = simrun_segment_of(shapes, second);
        real radius = simrun_shape_radius(second);
        simrun_touch touch =
            !SIMRUN_ROBOT_ROUNDED_SITES || simrun_shape_is_plane(first)
                ? simrun_touch_plane(a, b, simrun_site_end(site), radius)
                : simrun_touch_rounded(a, b, end, simrun_shape_radius(first), radius);
        if (touch.distance < simrun_material_margin(simrun_site_material(site)) &&
            count++ < SIMRUN_ROBOT_CONTACTS)
            contacts[count - 1] =
                simrun_make_contact(site, touch, grip, velocities[simrun_shape_weld(first)],
                                    velocities[simrun_shape_weld(second)]);
        end = touch.is_double ? -end : 1;
        if (end == 1)
            bits ^= 0x80000000u >> bit;
    }
}

#endif
