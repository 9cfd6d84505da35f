// Gymnasium's InvertedPendulum-v5: keep a pole upright on a cart.
#include <simrun/world.h>

#if NQ != 2 || NU != 1
#error "this task is for Gymnasium's inverted_pendulum.xml"
#endif

#ifndef FRAME_SKIP
#define FRAME_SKIP 2
#endif

#define AGENTS 1
#define SEEN 4
#define MOST_CTRL 3.0
#define ALIVE 1.0

#include "../robots/episode.h"

void start(Agent *me, Rng *rng) {
    disturb(&me->robot, 0.01, false, rng);
    see_joints(me, 0, INFINITY);
}

real move(Agent *me) {
    for (int i = 0; i < FRAME_SKIP; i++)
        robot_step(&me->robot, me->ctrl);
    see_joints(me, 0, INFINITY);
    me->has_fallen = !(fabs(me->robot.qpos[1]) <= 0.2);
    return 0;
}
