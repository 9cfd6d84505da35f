// Gymnasium's Walker2d-v5: walk forwards upright, in a plane.
#include <simrun/world.h>

#if NQ != 9 || NU != 6
#error "this task is for Gymnasium's walker2d_v5.xml"
#endif

#ifndef FRAME_SKIP
#define FRAME_SKIP 4
#endif

#define AGENTS 1
#define SEEN 17
#define MOST_CTRL 1.0
#define ALIVE 1.0

#include "../robots/episode.h"

void start(Agent *me, Rng *rng) {
    disturb(&me->robot, 0.005, false, rng);
    see_joints(me, 1, 10);
    me->x = me->robot.qpos[0];
}

real move(Agent *me) {
    for (int i = 0; i < FRAME_SKIP; i++)
        robot_step(&me->robot, me->ctrl);
    see_joints(me, 1, 10);
    real height = me->robot.qpos[1], pitch = me->robot.qpos[2];
    me->has_fallen = !(height > 0.8 && height < 2 && fabs(pitch) < 1);
    return speed_to(me->robot.qpos[0], FRAME_SKIP, me) - 0.001 * effort(me);
}
