// The integrators, for a robot whose joints are shared among lanes.
#ifndef SIMRUN_ROBOT_JOINTS_STEP_H
#define SIMRUN_ROBOT_JOINTS_STEP_H

#include <simrun/robot/joints/solver.h>
#include <simrun/robot/standing.h>

// Munthe-Kaas's rate of a link's travel. The first stage has not turned yet.
SIMRUN_INLINE real simrun_heading_of(SIMRUN_IN_ROOM const simrun_robot_room *room,
                                     const simrun_link *link, int i, int number) {
    if (link->kind != SIMRUN_BALL || number == 0)
        return room->qvel[i];
    real spin[3], turn[3];
    simrun_put_triple(spin, simrun_shared_triple(room->qvel + i - link->part));
    simrun_put_triple(turn, simrun_shared_triple(room->travel + i - link->part));
    simrun_unwind(spin, turn);
    return simrun_part_of(simrun_triple_at(spin), link->part);
}

// How far the next stage, or the end of the step, is from the step's start.
typedef struct {
    real travel, qvel;
} simrun_goal;

SIMRUN_INLINE simrun_goal simrun_runge_kutta(SIMRUN_IN_ROOM const simrun_robot_room *room,
                                             simrun_dof *me, int i, int number) {
    real share = number == 0 || number == 3 ? 1.0 / 6 : 1.0 / 3;
    real time = number < 2 ? SIMRUN_ROBOT_TIMESTEP / 2 : SIMRUN_ROBOT_TIMESTEP;
    real heading = simrun_heading_of(room, &me->link, i, number);
    me->mean_qvel = (number ? me->mean_qvel : 0) + share * heading;
    me->mean_qacc = (number ? me->mean_qacc : 0) + share * me->rate;
    return (simrun_goal){time * (number == 3 ? me->mean_qvel : heading),
                         room->robot.qvel[i] + time * (number == 3 ? me->mean_qacc : me->rate)};
}

// The position follows the new velocity.
SIMRUN_INLINE simrun_goal simrun_euler(SIMRUN_IN_ROOM const simrun_robot_room *room,
                                       const simrun_dof *me, int i) {
    real qvel = room->robot.qvel[i] + SIMRUN_ROBOT_TIMESTEP * me->rate;
    return (simrun_goal){SIMRUN_ROBOT_TIMESTEP * qvel, qvel};
}

// Writes the link's part of the pose that lies `travel` from the robot's.
SIMRUN_INLINE void simrun_move_link(SIMRUN_IN_ROOM const simrun_robot_room *room,
                                    const simrun_link *link, int i, SIMRUN_IN_ROOM real *qpos) {
    if (link->kind != SIMRUN_BALL) {
        qpos[link->qpos] = room->robot.qpos[link->qpos] + room->travel[i];
    } else if (link->part == 0) {
        real q[4], turn[3];
        SIMRUN_UNROLLED_FOR (k, 4)
            q[k] = room->robot.qpos[link->qpos + k];
        simrun_put_triple(turn, simrun_shared_triple(room->travel + i));
        simrun_spin(q, turn, 1);
        SIMRUN_UNROLLED_FOR (k, 4)
            qpos[link->qpos + k] = q[k];
    }
}

// The last stage of a step moves the robot, and any other finds the next stage.
SIMRUN_INLINE void simrun_integrate(SIMRUN_IN_ROOM simrun_robot_room *room, simrun_dof *own,
                                    int number) {
    bool ends_step = number == SIMRUN_ROBOT_STAGES - 1;
    simrun_goal goals[SIMRUN_TURNS_FOR(SIMRUN_NV)];
    SIMRUN_EACH_DOF {
        goals[turn] = SIMRUN_ROBOT_STAGES == 1
                          ? simrun_euler(room, &own[turn], SIMRUN_DOF)
                          : simrun_runge_kutta(room, &own[turn], SIMRUN_DOF, number);
    }
    simrun_join_lanes();
    SIMRUN_EACH_DOF {
        room->travel[SIMRUN_DOF] = goals[turn].travel;
        (ends_step ? room->robot.qvel : room->qvel)[SIMRUN_DOF] = goals[turn].qvel;
    }
    simrun_join_lanes();
    SIMRUN_EACH_DOF {
        if (!SIMRUN_IS_SPARE)
            simrun_move_link(room, &own[turn].link, SIMRUN_DOF,
                             ends_step ? room->robot.qpos : room->qpos);
    }
    simrun_join_lanes();
}

SIMRUN_INLINE void simrun_take_first_stage(SIMRUN_IN_ROOM simrun_robot_room *room) {
    SIMRUN_SHARE_OF(i, SIMRUN_NQ) {
        room->qpos[i] = room->robot.qpos[i];
    }
    SIMRUN_SHARE_OF(i, SIMRUN_NV) {
        room->qvel[i] = room->robot.qvel[i];
    }
    simrun_join_lanes();
}

// Leaves in `loads` the force of each body's contacts.
SIMRUN_INLINE void simrun_sum_contact_forces(SIMRUN_IN_ROOM simrun_robot_room *room, int count) {
    SIMRUN_SHARE_OF(body, SIMRUN_NBODY) {
        simrun_spatial sum = {0};
        SIMRUN_STAYS_A_LOOP for (int c = 0; c < count; c++) {
            const simrun_contact contact = simrun_fetch_contact(room, c);
            const simrun_push load = simrun_push_of(&contact);
            int side = (simrun_shape_body(simrun_site_second(contact.site)) == body) -
                       (simrun_shape_body(simrun_site_first(contact.site)) == body);
            simrun_triple force = simrun_scaled(side, simrun_triple_at(load.force));
            if (side)
                sum = simrun_spatial_sum(sum, simrun_force_at(simrun_triple_at(contact.point),
                                                              force, (simrun_triple){0}));
        }
        room->loads[body].parts.force = sum;
    }
}

// The program's only copy of the dynamics. It leaves `qpos` and `qvel` at the last evaluation.
static __attribute__((noinline)) void simrun_robot_run(SIMRUN_IN_ROOM simrun_robot_room *room,
                                                       int steps, bool reads) {
#if SIMRUN_ROBOT_LANES > 1
    room = simrun_room_of_group(); // so that every address is a constant
#endif
    simrun_dof own[SIMRUN_TURNS_FOR(SIMRUN_NV)];
    SIMRUN_EACH_DOF {
        real guess = room->robot.qacc[SIMRUN_DOF];
        own[turn] = (simrun_dof){SIMRUN_TABLES.links[SIMRUN_DOF],
                                 .qacc = simrun_abs(guess) < SIMRUN_WILDEST ? guess : 0};
    }
    SIMRUN_SHARE_OF(touch, 2 * SIMRUN_ROBOT_SITES) {
        room->sides[touch] = 0;
    }
    int count, number = 0;
    SIMRUN_STAYS_A_LOOP for (bool goes_on = true; goes_on; goes_on = steps > 0) {
        if (number == 0)
            simrun_take_first_stage(room);
        count = simrun_accelerate(room, own);
        if (steps > 0)
            simrun_integrate(room, own, number);
        number = (number + 1) % SIMRUN_ROBOT_STAGES;
        steps = number == 0 && steps > 0 ? steps - 1 : steps;
    }
    simrun_join_lanes();
    SIMRUN_EACH_DOF {
        room->robot.qacc[SIMRUN_DOF] = own[turn].qacc;
    }
    if (SIMRUN_ROBOT_READINGS && reads)
        simrun_sum_contact_forces(room, count);
    simrun_join_lanes();
}

#if SIMRUN_ROBOT_READINGS

// Every lane works them all out, less those that the model never uses.
SIMRUN_INLINE void simrun_take_readings(SIMRUN_IN_ROOM const simrun_robot_room *room,
                                        const real *ctrl, simrun_array readings) {
    real qpos[SIMRUN_NQ], qvel[SIMRUN_NV];
    RobotChanges changes = room->changes;
    RobotReadings own;
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NQ)
        qpos[i] = room->qpos[i];
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NV)
        qvel[i] = room->qvel[i];
    SIMRUN_UNROLLED_FOR (body, SIMRUN_NBODY) {
        const simrun_spatial force = room->loads[body].parts.force;
        simrun_put_triple(own.cfrc_ext[body], force.angular);
        simrun_put_triple(own.cfrc_ext[body] + 3, force.linear);
    }
    simrun_robot_describe(qpos, qvel, ctrl, &changes, &own);
    SIMRUN_GPU_UNROLL for (int i = 0; i < SIMRUN_REALS_IN(RobotReadings); i++)
        simrun_set(readings, i, ((real *)&own)[i]);
}

#else
#define simrun_take_readings(room, ctrl, readings) (void)0
#endif

// Every lane comes here with the same arguments, and gets the same results.
SIMRUN_INLINE void simrun_robot_advance(simrun_array robot, simrun_array ctrl, int steps,
                                        simrun_array readings, bool reads, simrun_array changes,
                                        bool has_changes) {
#if SIMRUN_ROBOT_LANES > 1
    local simrun_robot_room *room = simrun_room_of_group();
#else
    simrun_robot_room own_room, *room = &own_room;
    simrun_open_room(room, 0);
#endif
    real own_ctrl[SIMRUN_NU + 1];
    SIMRUN_UNROLLED_FOR (i, SIMRUN_NU)
        own_ctrl[i] = simrun_get(ctrl, i);
    simrun_join_lanes();
    if (SIMRUN_ROBOT_LANE == 0) {
        SIMRUN_UNROLLED_FOR (i, SIMRUN_REALS_IN(Robot))
            ((SIMRUN_IN_ROOM real *)&room->robot)[i] = simrun_get(robot, i);
        SIMRUN_UNROLLED_FOR (i, SIMRUN_NU)
            room->ctrl[i] = own_ctrl[i];
        SIMRUN_UNROLLED_FOR (i, SIMRUN_ROBOT_CHANGES * SIMRUN_REALS_IN(RobotChanges))
            ((SIMRUN_IN_ROOM real *)&room->changes)[i] = has_changes ? simrun_get(changes, i) : 0;
    }
    simrun_join_lanes();
    simrun_robot_run(room, steps, reads);
    SIMRUN_UNROLLED_FOR (i, SIMRUN_REALS_IN(Robot))
        simrun_set(robot, i, ((SIMRUN_IN_ROOM real *)&room->robot)[i]);
    if (reads)
        simrun_take_readings(room, own_ctrl, readings);
}

#endif
