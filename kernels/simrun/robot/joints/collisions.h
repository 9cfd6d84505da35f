// The constraints that the pose meets: a limit for each link, and a list of contacts. Contacts are
// relative to the first tree's origin.
#ifndef SIMRUN_ROBOT_JOINTS_COLLISIONS_H
#define SIMRUN_ROBOT_JOINTS_COLLISIONS_H

#include <simrun/robot/contacts.h>
#include <simrun/robot/joints/dynamics.h>

SIMRUN_INLINE bool simrun_limits_ball(const simrun_dof *me) {
    return SIMRUN_ROBOT_BALL_LIMITS && me->link.kind == SIMRUN_BALL;
}

// Of its limit's row, where the links have these rates.
SIMRUN_INLINE real simrun_limit_rate(const simrun_dof *me, int i,
                                     SIMRUN_IN_ROOM const real *rates) {
    return simrun_limits_ball(me)
               ? simrun_inner(me->ball_row, simrun_shared_triple(rates + i - me->link.part))
               : me->limit_part * rates[i];
}

// The parts of a ball each hold a copy of its one row. The residual starts as minus the reference
// acceleration.
SIMRUN_INLINE void simrun_find_limit(SIMRUN_IN_ROOM const simrun_robot_room *room, simrun_dof *me,
                                     int i) {
    const simrun_joint_range range = SIMRUN_TABLES.ranges[i];
    real position = room->qpos[me->link.qpos];
    real below = position - range.low, above = range.high - position;
    real gap = (below < above ? below : above) - range.margin;
    me->limit_part = below < above ? 1 : -1;
    if (simrun_limits_ball(me)) {
        simrun_quaternion q = simrun_unit_quaternion(room->qpos + me->link.qpos);
        simrun_triple turn =
            simrun_scaled(simrun_angle_over_sine(q.w, simrun_inner(q.v, q.v)), q.v);
        real angle = sqrt(simrun_inner(turn, turn));
        me->ball_row = simrun_scaled(-1 / fmax(angle, 1e-15), turn);
        me->limit_part = simrun_part_of(me->ball_row, me->link.part);
        gap = range.high - angle - range.margin;
    }
    me->limit = (simrun_limit){0};
    if (gap < 0) {
        real impedance = simrun_impedance(gap, range.shallow, range.deep, range.steepness,
                                          range.midpoint, range.power);
        me->limit.weight = simrun_row_weight(impedance, range.mobility);
        me->limit.residual = range.stiffness * impedance * gap +
                             range.damping * simrun_limit_rate(me, i, room->qvel);
    }
}

SIMRUN_INLINE simrun_triple simrun_origin_from_first(SIMRUN_IN_ROOM const simrun_robot_room *room,
                                                     int tree) {
    return simrun_along(simrun_shared_triple(room->origins[tree]), -1,
                        simrun_shared_triple(room->origins[0]));
}

// From here on, axes and velocities too are relative to the origin of contacts.
SIMRUN_INLINE void simrun_gather_trees(SIMRUN_IN_ROOM simrun_robot_room *room, simrun_dof *own) {
    if (SIMRUN_ROBOT_TREES == 2)
        return;
    SIMRUN_EACH_DOF {
        simrun_dof *me = &own[turn];
        simrun_triple origin = simrun_origin_from_first(room, me->link.tree);
        me->axis.linear = simrun_velocity_at(me->axis, simrun_scaled(-1, origin));
    }
    simrun_find_velocities(room, own);
}

SIMRUN_INLINE void simrun_place_shapes(SIMRUN_IN_ROOM simrun_robot_room *room) {
    SIMRUN_EACH_TURN(SIMRUN_ROBOT_SHAPES) {
        int i = SIMRUN_ITEM_AMONG(SIMRUN_ROBOT_SHAPES);
        simrun_fixed_outline shape = SIMRUN_TABLES.shapes[i];
        simrun_frame frame = room->frames[shape.link];
        shape.outline.centre = simrun_plus(simrun_point_of(frame, shape.outline.centre),
                                           simrun_origin_from_first(room, shape.tree));
        shape.outline.axis = simrun_turned(frame.turn, shape.outline.axis);
        room->shapes[i] = shape.outline;
    }
    simrun_join_lanes();
}

// Only a box's lower corners touch.
SIMRUN_INLINE bool simrun_may_touch(simrun_outline a, simrun_outline b) {
    simrun_triple apart = simrun_along(b.centre, -1, a.centre);
    real reach = b.radius + b.half_length + SIMRUN_ROBOT_WIDEST_MARGIN;
    real both = reach + a.radius + a.half_length;
    bool is_low = (simrun_inner(apart, a.axis) < reach) &
                  ((b.radius > 0) | (simrun_inner(b.axis, a.axis) < 0));
    return a.radius < 0 ? is_low : simrun_inner(apart, apart) < both * both;
}

// Returns how many there are.
SIMRUN_INLINE int simrun_list_near_sites(SIMRUN_IN_ROOM simrun_robot_room *room) {
    bool is_near[SIMRUN_TURNS_FOR(SIMRUN_ROBOT_SITES) + 1];
    int count = 0;
    SIMRUN_EACH_TURN(SIMRUN_ROBOT_SITES) {
        simrun_two site = SIMRUN_TABLES.sites[SIMRUN_ITEM_AMONG(SIMRUN_ROBOT_SITES)];
        const simrun_outline a = room->shapes[site.first], b = room->shapes[site.second];
        is_near[turn] = (SIMRUN_ITEM_OF_TURN < SIMRUN_ROBOT_SITES) & simrun_may_touch(a, b);
    }
    SIMRUN_EACH_TURN(SIMRUN_ROBOT_SITES) {
        int place = simrun_enlist(is_near[turn], &count);
        if (is_near[turn])
            room->near[place] = SIMRUN_ITEM_OF_TURN;
    }
    simrun_join_lanes();
    return count;
}

SIMRUN_INLINE simrun_touch simrun_touch_at(SIMRUN_IN_ROOM const simrun_robot_room *room, int site,
                                           int end) {
    simrun_two shapes = SIMRUN_TABLES.sites[site];
    simrun_outline a = room->shapes[shapes.first], b = room->shapes[shapes.second];
    simrun_segment first = {a.centre, a.axis, a.half_length};
    simrun_segment second = {b.centre, b.axis, b.half_length};
    if (!SIMRUN_ROBOT_ROUNDED_SITES || a.radius < 0)
        return simrun_touch_plane(first, second, simrun_site_end(site), b.radius);
    return simrun_touch_rounded(first, second, end, a.radius, b.radius);
}

SIMRUN_INLINE void simrun_fetch_motion(SIMRUN_IN_ROOM const simrun_column *motions, int link,
                                       real motion[6]) {
    SIMRUN_UNROLLED_FOR (k, 6)
        motion[k] = motions[k].at[link];
}

SIMRUN_INLINE simrun_contact simrun_contact_at(SIMRUN_IN_ROOM const simrun_robot_room *room,
                                               int site, simrun_touch touch) {
    simrun_two shapes = SIMRUN_TABLES.sites[site];
    real first[6], second[6], grip = SIMRUN_ROBOT_CHANGES ? 1 + room->changes.extra_friction : 1;
    simrun_fetch_motion(room->velocities, SIMRUN_TABLES.shapes[shapes.first].link, first);
    simrun_fetch_motion(room->velocities, SIMRUN_TABLES.shapes[shapes.second].link, second);
    return simrun_make_contact(site, touch, grip, first, second);
}

// Returns how many there are, even if that is more than there is room for.
SIMRUN_INLINE int simrun_list_contacts(SIMRUN_IN_ROOM simrun_robot_room *room) {
    simrun_place_shapes(room);
    int near = simrun_list_near_sites(room), count = 0;
    SIMRUN_STAYS_A_LOOP for (int first = 0, end = 1; first < near;) {
        bool exists = first + SIMRUN_ROBOT_LANE < near;
        int site = room->near[exists ? first + SIMRUN_ROBOT_LANE : first];
        simrun_touch touch = simrun_touch_at(room, site, end);
        bool touches = exists && (end == 1 || touch.is_double) &&
                       touch.distance < SIMRUN_ROBOT_WIDEST_MARGIN &&
                       touch.distance < simrun_material_margin(simrun_site_material(site));
        int place = simrun_enlist(touches, &count);
        if (touches && place < SIMRUN_ROBOT_CONTACTS) {
            simrun_store_contact(room, place, simrun_contact_at(room, site, touch));
            room->touches[place] = 2 * site + (end < 0);
        }
        end = simrun_poll(touch.is_double) ? -end : 1;
        first += end == 1 ? SIMRUN_ROBOT_LANES : 0;
    }
    simrun_join_lanes();
    return count;
}

#endif
