// Gymnasium's HalfCheetah-v5: run forwards on two legs, in a plane.
#include <simrun/world.h>

#if NQ != 9 || NU != 6
#error "this task is for Gymnasium's half_cheetah.xml"
#endif

#ifndef FRAME_SKIP
#define FRAME_SKIP 5
#endif

#define AGENTS 1
#define SEEN 17
#define MOST_CTRL 1.0
#define ALIVE 0.0

#include "../robots/episode.h"

void start(Agent *me, Rng *rng) {
    disturb(&me->robot, 0.1, true, rng);
    see_joints(me, 1, INFINITY);
    me->x = me->robot.qpos[0];
}

real move(Agent *me) {
    for (int i = 0; i < FRAME_SKIP; i++)
        robot_step(&me->robot, me->ctrl);
    see_joints(me, 1, INFINITY);
    return speed_to(me->robot.qpos[0], FRAME_SKIP, me) - 0.1 * effort(me);
}
