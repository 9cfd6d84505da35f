// Gymnasium's Reacher-v5: bring the tip of a two-jointed arm to a target.
#include <simrun/world.h>

#if NQ != 4 || NU != 2
#error "this task is for Gymnasium's reacher.xml"
#endif

#ifndef FRAME_SKIP
#define FRAME_SKIP 2
#endif

#define AGENTS 1
#define SEEN 10
#define MOST_CTRL 1.0
#define ALIVE 0.0

#include "../robots/episode.h"

// Returns the distance to the target.
real see(Agent *me, const RobotReadings *now) {
    real apart[3];
    for (int k = 0; k < 3; k++)
        apart[k] = now->xpos[BODY_fingertip][k] - now->xpos[BODY_target][k];
    for (int k = 0; k < 2; k++) {
        me->seen[k] = cos(me->robot.qpos[k]);
        me->seen[2 + k] = sin(me->robot.qpos[k]);
        me->seen[4 + k] = me->robot.qpos[2 + k];
        me->seen[6 + k] = me->robot.qvel[k];
        me->seen[8 + k] = apart[k];
    }
    return sqrt(dot_product(apart, apart, 3));
}

// The target is anywhere within 0.2 m.
void start(Agent *me, Rng *rng) {
    for (int k = 0; k < 2; k++) {
        me->robot.qpos[k] += within(0.1, rng);
        me->robot.qvel[k] = within(0.005, rng);
    }
    real distance = 0.2 * sqrt(rng_uniform(rng)), bearing = within(M_PI, rng);
    me->robot.qpos[2] = distance * cos(bearing);
    me->robot.qpos[3] = distance * sin(bearing);
    RobotReadings now;
    robot_read(&me->robot, &now);
    see(me, &now);
}

real move(Agent *me) {
    RobotReadings now;
    robot_advance(&me->robot, me->ctrl, FRAME_SKIP, &now);
    return -see(me, &now) - effort(me);
}
