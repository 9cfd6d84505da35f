// Gymnasium's Swimmer-v5: swim forwards through a thick fluid.
#include <simrun/world.h>

#if NQ != 5 || NU != 2
#error "this task is for Gymnasium's swimmer.xml"
#endif

#ifndef FRAME_SKIP
#define FRAME_SKIP 4
#endif

#define AGENTS 1
#define SEEN 8
#define MOST_CTRL 1.0
#define ALIVE 0.0

#include "../robots/episode.h"

void start(Agent *me, Rng *rng) {
    disturb(&me->robot, 0.1, false, rng);
    see_joints(me, 2, INFINITY);
    me->x = me->robot.qpos[0];
}

real move(Agent *me) {
    for (int i = 0; i < FRAME_SKIP; i++)
        robot_step(&me->robot, me->ctrl);
    see_joints(me, 2, INFINITY);
    return speed_to(me->robot.qpos[0], FRAME_SKIP, me) - 0.0001 * effort(me);
}
