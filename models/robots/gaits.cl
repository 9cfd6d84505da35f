// The quadruped of quadruped.xml swings every joint at one pace, each with its own reach and phase.
// It earns its distance along x, and its metrics say how it walked.
#include <simrun/world.h>

#include <simrun/robot.h>

#define AGENTS 1
#define FEET 4
#define FRAME_SKIP 4
#define DT (FRAME_SKIP * ROBOT_TIMESTEP)

const int SHINS[FEET] = {BODY_front_left_shin, BODY_front_right_shin, BODY_hind_left_shin,
                         BODY_hind_right_shin};

typedef struct {
    Robot robot;
    int contacts[FEET]; // steps that each foot has spent on the ground
    real work;          // J, of the motors, whether they drive or brake
    bool has_fallen;
} Agent;

typedef struct {
    Agent agents[AGENTS];
} World;

typedef struct {
    real pace BETWEEN(0.5, 3);          // Hz
    real middle[NU] BETWEEN(-0.5, 0.5); // radians
    real reach[NU] BETWEEN(0, 0.6);
    real phase[NU] BETWEEN(0, 1); // turns
} Genome;

typedef struct {
    real contact[FEET] BETWEEN(0, 1); // the share of the time that each foot is on the ground
    real speed;                       // m/s
    real thrift;                      // minus the motors' mean power, in W
} Metrics;

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    robot_reset(&w->agents[0].robot);
}

void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    real ctrl[NU], turns = g->pace * c->step * DT;
    for (int k = 0; k < NU; k++)
        ctrl[k] = g->middle[k] + g->reach[k] * sin(2 * M_PI * (turns + g->phase[k]));
    RobotReadings readings;
    robot_advance(&me->robot, ctrl, FRAME_SKIP, &readings);
    for (int foot = 0; foot < FEET; foot++)
        me->contacts[foot] += readings.cfrc_ext[SHINS[foot]][5] > 0;
    for (int i = 0; i < NV; i++)
        me->work += DT * fabs(readings.qfrc_actuator[i] * me->robot.qvel[i]);

    // qpos starts with the torso's position and its quaternion.
    const real *qpos = me->robot.qpos;
    real uprightness = 1 - 2 * (qpos[4] * qpos[4] + qpos[5] * qpos[5]);
    me->has_fallen = qpos[2] < 0.15 || uprightness < 0.5;
}

bool done(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return w->agents[0].has_fallen;
}

// A robot that falls has not walked at all.
real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return w->agents[0].has_fallen ? 0 : w->agents[0].robot.qpos[0];
}

void measure(Metrics *out, shared const World *w, shared const Genome *g, global const Data *d,
             Context *c) {
    for (int foot = 0; foot < FEET; foot++)
        out->contact[foot] = (real)w->agents[0].contacts[foot] / c->step;
    out->speed = fitness(w, g, d, c) / (c->step * DT);
    out->thrift = -w->agents[0].work / (c->step * DT);
}
