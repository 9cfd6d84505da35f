// Gymnasium's Hopper-v5: hop forwards on one leg, in a plane.
#include <simrun/world.h>

#if NQ != 6 || NU != 3
#error "this task is for Gymnasium's hopper.xml"
#endif

#ifndef FRAME_SKIP
#define FRAME_SKIP 4
#endif

#define AGENTS 1
#define SEEN 11
#define MOST_CTRL 1.0
#define ALIVE 1.0

#include "../robots/episode.h"

bool is_healthy(const Robot *robot) {
    bool is_tame = true;
    for (int i = 2; i < NQ; i++)
        is_tame &= fabs(robot->qpos[i]) < 100;
    for (int i = 0; i < NV; i++)
        is_tame &= fabs(robot->qvel[i]) < 100;
    return is_tame && robot->qpos[1] > 0.7 && fabs(robot->qpos[2]) < 0.2;
}

void start(Agent *me, Rng *rng) {
    disturb(&me->robot, 0.005, false, rng);
    see_joints(me, 1, 10);
    me->x = me->robot.qpos[0];
}

real move(Agent *me) {
    for (int i = 0; i < FRAME_SKIP; i++)
        robot_step(&me->robot, me->ctrl);
    see_joints(me, 1, 10);
    me->has_fallen = !is_healthy(&me->robot);
    return speed_to(me->robot.qpos[0], FRAME_SKIP, me) - 0.001 * effort(me);
}
