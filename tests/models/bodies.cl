// Any scene of rigid bodies, from a table with a row for each. tests/support/bodies.py writes it.
#include <simrun/world.h>

#define BODIES (AGENTS + FIXTURES)

typedef struct {
    real dt, gravity[2];
    real x[BODIES], y[BODIES], heading[BODIES], vx[BODIES], vy[BODIES], spin[BODIES];
    real length[BODIES], width[BODIES],
        radius[BODIES]; // a disc has only the last, a box the others
    real mass[BODIES], restitution[BODIES], friction[BODIES];
    real force_x[BODIES], force_y[BODIES], torque[BODIES];
    real grip[BODIES], spin_grip[BODIES], drive_x[BODIES], drive_y[BODIES];
} Data;

typedef struct {
    real x, y, heading, vx, vy, spin;
    int contacts;
} Agent;

typedef struct {
    Agent agents[AGENTS];
} World;

Agent start_of(global const Data *d, int i) {
    return (Agent){d->x[i], d->y[i], d->heading[i], d->vx[i], d->vy[i], d->spin[i]};
}

Shape shape_of(Agent a, global const Data *d, int i) {
    if (d->length[i] == 0)
        return disc_shape(a.x, a.y, d->radius[i]);
    Shape shape = box_shape(a.x, a.y, a.heading, d->length[i], d->width[i]);
    shape.radius = d->radius[i];
    return shape;
}

Scene rigid_scene(shared const World *w, global const Data *d) {
    return (Scene){d->dt, (real2)(d->gravity[0], d->gravity[1])};
}

Body rigid_body(shared const World *w, global const Data *d, int i) {
    Agent a = i < AGENTS ? w->agents[i] : start_of(d, i);
    return (Body){shape_of(a, d, i),
                  (real2)(a.vx, a.vy),
                  a.spin,
                  d->mass[i],
                  .restitution = d->restitution[i],
                  .friction = d->friction[i],
                  .force = (real2)(d->force_x[i], d->force_y[i]),
                  .torque = d->torque[i],
                  .grip = d->grip[i],
                  .spin_grip = d->spin_grip[i],
                  .drive = (real2)(d->drive_x[i], d->drive_y[i])};
}

void rigid_motion(Agent *me, const Motion *m) {
    *me = (Agent){m->position.x, m->position.y, me->heading + m->turn, m->velocity.x, m->velocity.y,
                  m->spin,       m->contacts};
}

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    for (int i = 0; i < AGENTS; i++)
        w->agents[i] = start_of(d, i);
}

void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {}

real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return w->agents[0].x;
}
