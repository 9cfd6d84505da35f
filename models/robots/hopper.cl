// The hopper of hopper.xml earns its speed, until it sinks or tips over.
#include <simrun/world.h>

#define AGENTS 1
#define FRAME_SKIP 4
#define SEEN (NQ - 1 + NV)
#define MOST_CTRL 1.0
#define ALIVE 1.0

#include "episode.h"

void start(Agent *me, Rng *rng) {
    disturb(&me->robot, 0.01, false, rng);
    see_joints(me, QPOS_height, INFINITY);
    me->x = me->robot.qpos[QPOS_forward];
}

real move(Agent *me) {
    for (int i = 0; i < FRAME_SKIP; i++)
        robot_step(&me->robot, me->ctrl);
    see_joints(me, QPOS_height, INFINITY);
    me->has_fallen = me->robot.qpos[QPOS_height] < 0.35 || fabs(me->robot.qpos[QPOS_pitch]) > 0.8;
    return speed_to(me->robot.qpos[QPOS_forward], FRAME_SKIP, me) - 0.05 * effort(me);
}
