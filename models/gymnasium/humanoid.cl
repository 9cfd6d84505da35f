// Gymnasium's Humanoid-v5: run along x on two legs.
#include <simrun/world.h>

#if NQ != 24 || NU != 17
#error "this task is for Gymnasium's humanoid.xml"
#endif

#ifndef FRAME_SKIP
#define FRAME_SKIP 5
#endif

#define AGENTS 1
#define SEEN (NQ - 2 + NV + (10 + 6 + 6) * (NBODY - 1) + NV - 6)
#define MOST_CTRL 0.4
#define ALIVE 5.0

#include "../robots/episode.h"

// Where each part of `seen` begins, after the joints.
enum {
    INERTIAS = NQ - 2 + NV,
    VELOCITIES = INERTIAS + 10 * (NBODY - 1),
    DRIVES = VELOCITIES + 6 * (NBODY - 1),
    KNOCKS = DRIVES + NV - 6,
};

void see(Agent *me, const RobotReadings *now) {
    see_joints(me, 2, INFINITY);
    for (int i = 0; i < NBODY - 1; i++) {
        for (int k = 0; k < 10; k++)
            me->seen[INERTIAS + 10 * i + k] = now->cinert[i + 1][k];
        for (int k = 0; k < 6; k++) {
            me->seen[VELOCITIES + 6 * i + k] = now->cvel[i + 1][k];
            me->seen[KNOCKS + 6 * i + k] = now->cfrc_ext[i + 1][k];
        }
    }
    for (int i = 6; i < NV; i++)
        me->seen[DRIVES + i - 6] = now->qfrc_actuator[i];
}

void start(Agent *me, Rng *rng) {
    disturb(&me->robot, 0.01, false, rng);
    RobotReadings now;
    robot_read(&me->robot, &now);
    see(me, &now);
    me->x = now.centre_of_mass[0];
}

real move(Agent *me) {
    RobotReadings now;
    robot_advance(&me->robot, me->ctrl, FRAME_SKIP, &now);
    see(me, &now);
    me->has_fallen = !(me->robot.qpos[2] > 1 && me->robot.qpos[2] < 2);
    real knocks = dot_product(now.cfrc_ext, now.cfrc_ext, 6 * NBODY);
    return 1.25 * speed_to(now.centre_of_mass[0], FRAME_SKIP, me) - 0.1 * effort(me) -
           fmin(5e-7 * knocks, 10);
}
