// Gymnasium's Ant-v5: run along x on four legs.
#include <simrun/world.h>

#if NQ != 15 || NU != 8
#error "this task is for Gymnasium's ant.xml"
#endif

#ifndef FRAME_SKIP
#define FRAME_SKIP 5
#endif

#define AGENTS 1
#define SEEN (NQ - 2 + NV + 6 * (NBODY - 1))
#define MOST_CTRL 1.0
#define ALIVE 1.0

#include "../robots/episode.h"

void start(Agent *me, Rng *rng) {
    disturb(&me->robot, 0.1, true, rng);
    see_joints(me, 2, INFINITY);
    me->x = me->robot.qpos[0];
}

real move(Agent *me) {
    RobotReadings now;
    robot_advance(&me->robot, me->ctrl, FRAME_SKIP, &now);
    see_joints(me, 2, INFINITY);
    real knocks = 0;
    for (int body = 1; body < NBODY; body++)
        for (int k = 0; k < 6; k++) {
            real felt = clamp(now.cfrc_ext[body][k], -1, 1);
            me->seen[NQ - 2 + NV + 6 * (body - 1) + k] = felt;
            knocks += felt * felt;
        }
    me->has_fallen = !(me->robot.qpos[2] >= 0.2 && me->robot.qpos[2] <= 1);
    return speed_to(now.xpos[BODY_torso][0], FRAME_SKIP, me) - 0.5 * effort(me) - 0.0005 * knocks;
}
