// The quadruped of quadruped.xml earns its speed along x, until it sinks or tips over.
#include <simrun/world.h>

#define AGENTS 1
#define FRAME_SKIP 4
#define SEEN (NQ - 2 + NV)
#define MOST_CTRL 1.0
#define ALIVE 1.0

#include "episode.h"

void start(Agent *me, Rng *rng) {
    disturb(&me->robot, 0.02, false, rng);
    see_joints(me, 2, INFINITY);
    me->x = me->robot.qpos[0];
}

// qpos starts with the torso's position and its quaternion.
real move(Agent *me) {
    for (int i = 0; i < FRAME_SKIP; i++)
        robot_step(&me->robot, me->ctrl);
    see_joints(me, 2, INFINITY);
    const real *qpos = me->robot.qpos;
    real uprightness = 1 - 2 * (qpos[4] * qpos[4] + qpos[5] * qpos[5]);
    me->has_fallen = qpos[2] < 0.15 || uprightness < 0.5;
    return speed_to(qpos[0], FRAME_SKIP, me) - 0.05 * effort(me);
}
