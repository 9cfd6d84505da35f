// Robots push a box to a goal. A robot pushes with 2 N and the floor holds the box with 3 N, so one
// alone can only nudge it. The box is agent 0, since all that moves is an agent.
// Units are metres, seconds and kilograms.
#include <simrun/world.h>

#ifndef ROBOTS
#define ROBOTS 4
#endif
#define AGENTS (ROBOTS + 1)
#define BOX 0
#define FIXTURES 4 // the walls

#define DT 0.05
#define SIDE 4 // of the square arena
#define BOX_LENGTH 0.6
#define BOX_WIDTH 0.45
#define BOX_MASS 2
#define BOX_GRIP 3         // N
#define BOX_SPIN_GRIP 0.75 // N m
#define ROBOT_RADIUS 0.1
#define ROBOT_MASS 1
#define TRACTION 2 // N
#define TOP_SPEED 0.6
#define GOAL_DISTANCE 1.2

#define FEELERS 2
#define INPUTS (FEELERS + 6)
#define HIDDEN 4

const real BEARINGS[FEELERS] = {-0.6, 0.6};
const Proximity FEELER = {.radius = ROBOT_RADIUS, .range = 0.2, .focus = 1};

typedef struct {
    real hidden_weights[HIDDEN][INPUTS] BETWEEN(-3, 3);
    real hidden_bias[HIDDEN] BETWEEN(-3, 3);
    real wheel_weights[2][INPUTS + HIDDEN] BETWEEN(-3, 3);
    real wheel_bias[2] BETWEEN(-3, 3);
} Genome;

typedef struct {
    real x, y, heading;
    real velocity_x, velocity_y, spin;
    real speed; // of a robot's wheels, on average
} Agent;

// How `simrun report` draws it. A negative colour hides a shape.
#define BOX_OR_ROBOT                                                                     \
    DRAW_TRAIL(me->x, me->y, i == BOX ? 0xe08a1e : 0x2a78d6)                             \
    DRAW_BOX(me->x, me->y, me->heading, BOX_LENGTH, BOX_WIDTH, i == BOX ? 0xe08a1e : -1) \
    DRAW_DISC(me->x, me->y, ROBOT_RADIUS, i == BOX ? -1 : 0x2a78d6)                      \
    DRAW_RAY(me->x, me->y, me->heading, ROBOT_RADIUS, i == BOX ? -1 : 0xffffff)

typedef struct {
    Agent agents[AGENTS] BOX_OR_ROBOT;
    real goal_x, goal_y DRAW_ARENA(SIDE, SIDE) DRAW_DISC(w->goal_x, w->goal_y, 0.12, 0x2f9e63);
} World;

Shape shape_of(shared const World *w, int i) {
    shared const Agent *a = &w->agents[i];
    return i == BOX ? box_shape(a->x, a->y, a->heading, BOX_LENGTH, BOX_WIDTH)
                    : disc_shape(a->x, a->y, ROBOT_RADIUS);
}

Scene rigid_scene(shared const World *w, global const Data *d) {
    return (Scene){.dt = DT};
}

// The agents, then the four walls. Wheels keep a robot from being turned by a contact.
Body rigid_body(shared const World *w, global const Data *d, int i) {
    if (i >= AGENTS)
        return (Body){arena_wall(SIDE, SIDE, i - AGENTS), .friction = 0.2};
    shared const Agent *a = &w->agents[i];
    Body body = {shape_of(w, i), (real2)(a->velocity_x, a->velocity_y), a->spin, .friction = 0.2};
    if (i == BOX) {
        body.mass = BOX_MASS;
        body.grip = BOX_GRIP, body.spin_grip = BOX_SPIN_GRIP;
    } else {
        body.mass = ROBOT_MASS, body.inertia = INFINITY;
        body.grip = TRACTION, body.drive = a->speed * direction_of(a->heading);
    }
    return body;
}

void rigid_motion(Agent *me, const Motion *m) {
    me->x = m->position.x, me->y = m->position.y;
    me->heading = wrap_angle(me->heading + m->turn);
    me->velocity_x = m->velocity.x, me->velocity_y = m->velocity.y;
    me->spin = m->spin;
}

real2 box_to_goal(shared const World *w) {
    return (real2)(w->goal_x - w->agents[BOX].x, w->goal_y - w->agents[BOX].y);
}

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    real2 goal = GOAL_DISTANCE * direction_of(2 * M_PI * rng_uniform(c->rng));
    w->goal_x = goal.x, w->goal_y = goal.y;
    for (int i = 0; i < AGENTS; i++)
        w->agents[i].heading = M_PI * (2 * rng_uniform(c->rng) - 1);
    for (int i = 1; i < AGENTS; i++) {
        real2 at = place_apart(c, shape_of(w, i), box_shape(0, 0, 0, 2.5, 2.5), i, shape_of, w);
        w->agents[i].x = at.x, w->agents[i].y = at.y;
    }
}

// A robot feels its neighbours, and knows where the box is and which way it has to go.
void sense(real *inputs, const Agent *me, shared const World *w, int self) {
    Pose pose = {me->x, me->y, me->heading};
    for (int i = 1; i < AGENTS; i++)
        if (i != self)
            sense_proximity(inputs, BEARINGS, FEELERS, FEELER, pose, shape_of(w, i));
    real2 box = seen_from(pose, (real2)(w->agents[BOX].x, w->agents[BOX].y));
    real2 towards_box = normalize(box);
    real2 push = turn_back(normalize(box_to_goal(w)), direction_of(me->heading));
    real2 alignment = turn_back(push, towards_box); // (1, 0) right behind the box
    real *sight = inputs + FEELERS;
    sight[0] = towards_box.x, sight[1] = towards_box.y, sight[2] = length(box);
    sight[3] = alignment.x, sight[4] = alignment.y, sight[5] = length(box_to_goal(w));
}

void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    if (c->agent == BOX)
        return;
    real signals[INPUTS + HIDDEN] = {0}, wheels[2];
    sense(signals, me, w, c->agent);
    dense_layer(signals + INPUTS, g->hidden_weights, g->hidden_bias, signals, HIDDEN, INPUTS,
                quick_tanh);
    dense_layer(wheels, g->wheel_weights, g->wheel_bias, signals, 2, INPUTS + HIDDEN, quick_tanh);

    me->speed = TOP_SPEED * (wheels[0] + wheels[1]) / 2;
    me->spin = TOP_SPEED * (wheels[1] - wheels[0]) / (2 * ROBOT_RADIUS);
}

// The share of the way that the box has come: 0 where it began, and 1 at the goal.
real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return 1 - length(box_to_goal(w)) / GOAL_DISTANCE;
}
