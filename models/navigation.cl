// A robot with a lidar crosses a room of pillars, crates and benches to a goal whose direction it
// knows. Touching anything ends the trial. Units are metres and seconds.
#include <simrun/world.h>

#define AGENTS 1
#ifndef OBSTACLES
#define OBSTACLES 9
#endif
#ifndef BEAMS
#define BEAMS 9
#endif

#define DT 0.1
#define WIDTH 6
#define HEIGHT 4
#define ROBOT_RADIUS 0.1
#define TOP_SPEED 0.6
#define GOAL_RADIUS 0.25
#define END 2.6 // the start lies at x = -END, and the goal at x = END

#define INPUTS (BEAMS + 2)
#define HIDDEN 4

const Lidar LIDAR = {.beams = BEAMS, .field = M_PI, .range = 1};

typedef struct {
    real noise LOWER(0) DEFAULT(0.01); // the standard deviation of a lidar distance
} Data;

typedef struct {
    real hidden_weights[HIDDEN][INPUTS] BETWEEN(-3, 3);
    real hidden_bias[HIDDEN] BETWEEN(-3, 3);
    real wheel_weights[2][INPUTS + HIDDEN] BETWEEN(-3, 3);
    real wheel_bias[2] BETWEEN(-3, 3);
} Genome;

typedef struct {
    real x, y, heading;
    real distances[BEAMS] DRAW_RAY(me->x, me->y, me->heading + M_PI * ((j + 0.5) / BEAMS - 0.5),
                                   me->distances[j], 0xe08a1e);
    bool crashed, arrived;
} Agent;

typedef struct {
    real x, y, heading;
} Obstacle;

// How `simrun report` draws it. A negative colour hides a shape.
#define ARM_X (0.25 * cos(me->heading))
#define ARM_Y (0.25 * sin(me->heading))
#define GREY_IF(kind) (i % 3 == kind ? 0x8a8f98 : -1)
#define PILLAR_CRATE_OR_BENCH                                  \
    DRAW_DISC(me->x, me->y, 0.25, GREY_IF(0))                  \
    DRAW_BOX(me->x, me->y, me->heading, 0.5, 0.35, GREY_IF(1)) \
    DRAW_CAPSULE(me->x - ARM_X, me->y - ARM_Y, me->x + ARM_X, me->y + ARM_Y, 0.1, GREY_IF(2))
#define ROBOT                          \
    DRAW_TRAIL(me->x, me->y, 0x2a78d6) \
    DRAW_DISC(me->x, me->y, ROBOT_RADIUS, me->crashed ? 0xd6403a : 0x2a78d6)

typedef struct {
    Agent agents[AGENTS] ROBOT;
    Obstacle obstacles[OBSTACLES] PILLAR_CRATE_OR_BENCH;
    real goal_y DRAW_ARENA(WIDTH, HEIGHT) DRAW_DISC(END, w->goal_y, GOAL_RADIUS, 0x2f9e63);
    real start_distance;
} World;

// The obstacles, then the four walls.
Shape obstacle(shared const World *w, int i) {
    if (i >= OBSTACLES)
        return arena_wall(WIDTH, HEIGHT, i - OBSTACLES);
    Obstacle o = w->obstacles[i];
    if (i % 3 == 0)
        return disc_shape(o.x, o.y, 0.25);
    if (i % 3 == 1)
        return box_shape(o.x, o.y, o.heading, 0.5, 0.35);
    real2 arm = 0.25 * direction_of(o.heading);
    return capsule_shape(o.x - arm.x, o.y - arm.y, o.x + arm.x, o.y + arm.y, 0.1);
}

real2 goal(shared const World *w) {
    return (real2)(END, w->goal_y);
}

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    Shape middle = box_shape(0, 0, 0, 2 * END - 1, HEIGHT);
    for (int i = 0; i < OBSTACLES; i++) {
        w->obstacles[i].heading = M_PI * rng_uniform(c->rng);
        real2 at = place_apart(c, obstacle(w, i), middle, i, obstacle, w);
        w->obstacles[i].x = at.x, w->obstacles[i].y = at.y;
    }
    real2 start = (real2)(-END, (HEIGHT - 1) * (rng_uniform(c->rng) - 0.5));
    w->agents[0].x = start.x, w->agents[0].y = start.y;
    w->goal_y = (HEIGHT - 1) * (rng_uniform(c->rng) - 0.5);
    w->start_distance = distance(start, goal(w));
}

// How close each beam's obstacle is, from 0 to 1, and the direction of the goal.
void sense(real *inputs, Agent *me, shared const World *w, global const Data *d, Context *c) {
    Pose pose = {me->x, me->y, me->heading};
    clear_lidar(me->distances, LIDAR);
    for (int i = 0; i < OBSTACLES + 4; i++)
        sense_lidar(me->distances, LIDAR, pose, obstacle(w, i));
    for (int k = 0; k < BEAMS; k++)
        inputs[k] =
            1 - noisy_reading(c->rng, me->distances[k], d->noise, LIDAR.range) / LIDAR.range;
    real2 towards_goal = normalize(seen_from(pose, goal(w)));
    inputs[BEAMS] = towards_goal.x, inputs[BEAMS + 1] = towards_goal.y;
}

void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    real signals[INPUTS + HIDDEN], wheels[2];
    sense(signals, me, w, d, c);
    dense_layer(signals + INPUTS, g->hidden_weights, g->hidden_bias, signals, HIDDEN, INPUTS,
                quick_tanh);
    dense_layer(wheels, g->wheel_weights, g->wheel_bias, signals, 2, INPUTS + HIDDEN, quick_tanh);
    Pose to = differential_drive((Pose){me->x, me->y, me->heading}, TOP_SPEED * wheels[0],
                                 TOP_SPEED * wheels[1], 2 * ROBOT_RADIUS, DT);
    me->x = to.x, me->y = to.y, me->heading = to.heading;

    for (int i = 0; i < OBSTACLES + 4; i++)
        me->crashed |= shapes_overlap(disc_shape(to.x, to.y, ROBOT_RADIUS), obstacle(w, i));
    me->arrived = sense_ground(to, 0, 0, disc_shape(END, w->goal_y, GOAL_RADIUS));
}

bool done(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    return w->agents[0].crashed || w->agents[0].arrived;
}

// 1 for arriving, and otherwise half of the share of the way that the robot has come.
real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    real left = distance((real2)(w->agents[0].x, w->agents[0].y), goal(w));
    return w->agents[0].arrived ? 1 : (1 - left / w->start_distance) / 2;
}
