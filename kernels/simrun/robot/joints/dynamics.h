// From the joints' positions and velocities to the mass matrix, by composite bodies, and to the
// forces of motion, by Newton and Euler. Each tree has its own origin.
#ifndef SIMRUN_ROBOT_JOINTS_DYNAMICS_H
#define SIMRUN_ROBOT_JOINTS_DYNAMICS_H

#include <simrun/robot/joints/room.h>
#include <simrun/robot/turns.h>

SIMRUN_INLINE simrun_quaternion simrun_unit_quaternion(SIMRUN_IN_ROOM const real *numbers) {
    simrun_triple v = simrun_shared_triple(numbers + 1);
    real shrink = rsqrt(numbers[0] * numbers[0] + simrun_inner(v, v));
    return (simrun_quaternion){shrink * numbers[0], simrun_scaled(shrink, v)};
}

// Relative to the frame above.
SIMRUN_INLINE simrun_frame simrun_frame_of_joint(SIMRUN_IN_ROOM const simrun_robot_room *room,
                                                 const simrun_link *link, int i) {
    real travel = room->qpos[link->qpos] - link->rest;
    real half_angle = link->kind == SIMRUN_HINGE ? travel / 2 : 0;
    simrun_frame frame = {
        {link->kind == SIMRUN_HINGE ? simrun_joint_cosine(half_angle) : 1,
         simrun_scaled(simrun_joint_sine(half_angle), link->axis)},
        simrun_along(link->offset, link->kind == SIMRUN_SLIDE ? travel : 0, link->axis)};
    if (link->kind == SIMRUN_BALL && link->part == 0) {
        simrun_quaternion own = simrun_unit_quaternion(room->qpos + link->qpos);
        frame.turn.w = own.w;
        SIMRUN_UNROLLED_FOR (k, 3) {
            const simrun_triple axis = SIMRUN_TABLES.links[i + k].axis;
            frame.turn.v = simrun_along(frame.turn.v, simrun_part_of(own.v, k), axis);
        }
    }
    return frame;
}

// Each round doubles the length of the path that a link's frame has taken in.
SIMRUN_INLINE void simrun_place_links(SIMRUN_IN_ROOM simrun_robot_room *room, simrun_dof *own) {
    SIMRUN_EACH_DOF {
        own[turn].frame = simrun_frame_of_joint(room, &own[turn].link, SIMRUN_DOF);
        room->frames[SIMRUN_DOF] = own[turn].frame;
    }
    SIMRUN_UNROLLED_FOR (round, SIMRUN_ROBOT_JUMPS) {
        simrun_join_lanes();
        SIMRUN_EACH_DOF {
            simrun_dof *me = &own[turn];
            const simrun_frame above = room->frames[me->link.jumps[round]];
            me->frame = simrun_frame_within(above, me->frame);
        }
        simrun_join_lanes();
        SIMRUN_EACH_DOF {
            room->frames[SIMRUN_DOF] = own[turn].frame;
        }
    }
    SIMRUN_EACH_DOF {
        simrun_dof *me = &own[turn];
        simrun_triple along = simrun_turned(me->frame.turn, me->link.axis);
        me->axis = me->link.kind >= SIMRUN_HINGE
                       ? (simrun_spatial){along, simrun_outer(me->frame.position, along)}
                       : (simrun_spatial){.linear = along};
    }
}

SIMRUN_INLINE void simrun_find_velocities(SIMRUN_IN_ROOM simrun_robot_room *room,
                                          const simrun_dof *own) {
    SIMRUN_EACH_DOF {
        simrun_put_motion(room->velocities, SIMRUN_DOF,
                          simrun_spatial_scaled(room->qvel[SIMRUN_DOF], own[turn].axis));
    }
    simrun_sum_paths(room->velocities);
}

// Leaves in `motions` each link's acceleration if no joint accelerated.
SIMRUN_INLINE void simrun_find_drifts(SIMRUN_IN_ROOM simrun_robot_room *room,
                                      const simrun_dof *own) {
    SIMRUN_EACH_DOF {
        simrun_spatial carried = simrun_motion_of(room->velocities, own[turn].link.carrier);
        simrun_spatial added = simrun_spatial_scaled(room->qvel[SIMRUN_DOF], own[turn].axis);
        simrun_put_motion(room->motions, SIMRUN_DOF, simrun_cross_motion(carried, added));
    }
    simrun_sum_paths(room->motions);
}

#if SIMRUN_ROBOT_FLUID
// -(viscous + quadratic |speed|) speed, along each principal axis
SIMRUN_INLINE simrun_triple simrun_resistance(const simrun_triple axes[3], simrun_triple velocity,
                                              real viscous, simrun_triple quadratic) {
    simrun_triple sum = {0};
    SIMRUN_UNROLLED_FOR (k, 3) {
        real speed = simrun_inner(axes[k], velocity);
        real drag = viscous + simrun_part_of(quadratic, k) * simrun_abs(speed);
        sum = simrun_along(sum, -drag * speed, axes[k]);
    }
    return sum;
}
#endif

SIMRUN_INLINE void simrun_weigh_body(SIMRUN_IN_ROOM simrun_robot_room *room, int body) {
    const simrun_solid solid = SIMRUN_TABLES.solids[body];
    const simrun_frame seat = room->frames[solid.link],
                       frame = simrun_frame_within(seat, solid.principal);
    simrun_triple axes[3], push = {0}, twist = {0};
    simrun_axes_of(frame.turn, axes);
    real share = SIMRUN_ROBOT_CHANGES ? 1 + room->changes.extra_mass[body] : 1;
    simrun_inertia inertia = simrun_inertia_of(
        share * solid.mass, simrun_scaled(share, solid.moments), axes, frame.position);

    simrun_spatial velocity = simrun_motion_of(room->velocities, solid.link);
    simrun_spatial drift = simrun_motion_of(room->motions, solid.link);
    drift.linear = simrun_along(drift.linear, -1, SIMRUN_ROBOT_GRAVITY);
    simrun_spatial force = simrun_spatial_scaled(
        -1, simrun_spatial_sum(simrun_cross_force(velocity, simrun_momentum_of(inertia, velocity)),
                               simrun_momentum_of(inertia, drift)));
#if SIMRUN_ROBOT_FLUID
    simrun_triple flow =
        simrun_along(simrun_velocity_at(velocity, frame.position), -1, SIMRUN_ROBOT_WIND);
    push = simrun_resistance(axes, flow, solid.viscous[0], solid.quadratic[0]);
    twist = simrun_resistance(axes, velocity.angular, solid.viscous[1], solid.quadratic[1]);
#endif
    if (SIMRUN_ROBOT_CHANGES) {
        push = simrun_plus(push, simrun_shared_triple(room->changes.xfrc_applied[body]));
        twist = simrun_plus(twist, simrun_shared_triple(room->changes.xfrc_applied[body] + 3));
    }
    if (SIMRUN_ROBOT_FLUID || SIMRUN_ROBOT_CHANGES)
        force = simrun_spatial_sum(force, simrun_force_at(frame.position, push, twist));
    room->loads[body].parts.inertia = inertia;
    room->loads[body].parts.force = force;
}

// Adds to each body's load those of the bodies that it carries. A lane takes one component.
SIMRUN_INLINE void simrun_sum_subtrees(SIMRUN_IN_ROOM simrun_robot_room *room) {
    simrun_join_lanes();
    SIMRUN_SHARE_OF(k, SIMRUN_LOAD_REALS) {
        real sums[SIMRUN_NBODY];
        SIMRUN_UNROLLED_FOR (body, SIMRUN_NBODY)
            sums[body] = room->loads[body].at[k];
        SIMRUN_UNROLLED_FOR (n, SIMRUN_NBODY) {
            int body = SIMRUN_NBODY - 1 - n, parent = simrun_body_parents[body];
            if (parent) {
                sums[parent] += sums[body];
                room->loads[parent].at[k] = sums[parent];
            }
        }
    }
    simrun_join_lanes();
}

// Fills `mass`, and each link's frame, axis and force.
SIMRUN_INLINE void simrun_find_dynamics(SIMRUN_IN_ROOM simrun_robot_room *room, simrun_dof *own) {
    if (SIMRUN_ROBOT_LANE == 0)
        simrun_robot_drive(room->qpos, room->qvel, room->ctrl, &room->changes, room->driven,
                           room->origins);
    simrun_place_links(room, own);
    simrun_find_velocities(room, own);
    simrun_find_drifts(room, own);
    SIMRUN_EACH_TURN(SIMRUN_NBODY) {
        if (SIMRUN_ITEM_OF_TURN < SIMRUN_NBODY)
            simrun_weigh_body(room, SIMRUN_ITEM_OF_TURN);
    }
    simrun_sum_subtrees(room);
    SIMRUN_EACH_DOF {
        simrun_dof *me = &own[turn];
        const simrun_load_of_body carried = room->loads[me->link.body];
        me->force = room->driven[SIMRUN_DOF] + simrun_power(me->axis, carried.parts.force);
        room->axes[SIMRUN_DOF] = (simrun_wide_spatial){me->axis};
        room->momenta[SIMRUN_DOF] =
            (simrun_wide_spatial){simrun_momentum_of(carried.parts.inertia, me->axis)};
    }
    simrun_join_lanes();
    // All loads come before the stores, so that they overlap.
    simrun_two places[SIMRUN_TURNS_FOR(SIMRUN_ROBOT_ENTRIES)];
    real entries[SIMRUN_TURNS_FOR(SIMRUN_ROBOT_ENTRIES)];
    SIMRUN_EACH_TURN(SIMRUN_ROBOT_ENTRIES) {
        simrun_two at = places[turn] =
            SIMRUN_TABLES.entries[SIMRUN_ITEM_AMONG(SIMRUN_ROBOT_ENTRIES)];
        const simrun_wide_spatial axis = room->axes[at.second], momentum = room->momenta[at.first];
        entries[turn] = simrun_power(axis.value, momentum.value);
    }
    SIMRUN_EACH_TURN(SIMRUN_ROBOT_ENTRIES) {
        simrun_two at = places[turn];
        room->mass[at.first].at[at.second] = room->mass[at.second].at[at.first] = entries[turn];
    }
    simrun_join_lanes();
}

#endif
