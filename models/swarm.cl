// Swarm path formation, after Sperati, Trianni and Nolfi, Swarm Intelligence 5(2):97-119, 2011.
// Identical robots shuttle between two targets that lie further apart than they can see, and score
// the energy that they have left on each arrival. Units are metres and seconds.
#include <simrun/world.h>

#ifndef AGENTS
#define AGENTS 10
#endif
#ifndef HIDDEN
#define HIDDEN 3
#endif
#ifndef DISTANCES
#define DISTANCES 1
#endif
#ifndef ANGLES
#define ANGLES 1
#endif

#define DT 0.1
#define HEIGHT 2.5
#define TARGET_RADIUS 0.16
#define ROBOT_RADIUS 0.035
#define MAST 0.04 // from the centre to the camera and front light, and to the rear light
#define TOP_SPEED 0.0984
#define FULL_ENERGY 2

#define INFRARED 8
#define SIGHTS 4 // a front light to the right and to the left, then a rear light
#define INPUTS (INFRARED + SIGHTS + 1)
#define OUTPUTS 4

enum { LEFT_WHEEL, RIGHT_WHEEL, FRONT_LIGHT, REAR_LIGHT };
enum { FIXED, RANDOM_SYMMETRIC, RANDOM_FREE };

#define DEGREE (M_PI / 180)
const real BEARINGS[INFRARED] = {68 * DEGREE,  41 * DEGREE,  6 * DEGREE,    -17 * DEGREE,
                                 -46 * DEGREE, -77 * DEGREE, -170 * DEGREE, 165 * DEGREE};
const Proximity TO_WALLS = {
    .radius = ROBOT_RADIUS, .range = 0.0432, .saturation = 0.0172, .nearest = 0.005, .focus = 4.1};
const Proximity TO_ROBOTS = {
    .radius = ROBOT_RADIUS, .range = 0.0332, .saturation = 0.0133, .nearest = 0.005, .focus = 9.4};
const Camera CAMERA = {.sectors = 2, .field = 144 * DEGREE, .range = 0.35, .offset = MAST};

// Trials take the distances in turn, and the next angle after each round of them.
typedef struct {
    int layout BETWEEN(0, 2) DEFAULT(0);                        // as in the enum above
    real distances[DISTANCES] BETWEEN(0.32, 2.18) DEFAULT(1.2); // between the targets
    real angles[ANGLES] DEFAULT(135);                           // in degrees, of a fixed layout
    int unscored_steps LOWER(0) DEFAULT(600);
} Data;

typedef struct {
    real hidden_weights[HIDDEN][INPUTS] BETWEEN(-5, 5);
    real hidden_bias[HIDDEN] BETWEEN(-5, 5);
    real retention[HIDDEN] BETWEEN(0, 1);
    real output_weights[OUTPUTS][INPUTS + HIDDEN] BETWEEN(-5, 5);
    real output_bias[OUTPUTS] BETWEEN(-5, 5);
} Genome;

typedef struct {
    real x, y, heading;
    real old_x, old_y, old_heading; // before this step's move
    real mast_x, mast_y;            // from the centre to the front light
    real hidden[HIDDEN], outputs[OUTPUTS];
    bool sights[SIGHTS];
    int last_target; // -1 before the first visit
    real energy, score;
} Agent;

// How `simrun report` draws it. A negative colour hides a shape.
#define LIGHT(side, output, colour)                                \
    DRAW_DISC(me->x side me->mast_x, me->y side me->mast_y, 0.015, \
              me->outputs[output] > 0.5 ? colour : -1)
#define ROBOT_WITH_LIGHTS                           \
    DRAW_TRAIL(me->x, me->y, 0x8a8f98)              \
    DRAW_DISC(me->x, me->y, ROBOT_RADIUS, 0x5b6270) \
    LIGHT(+, FRONT_LIGHT, 0x2a78d6) LIGHT(-, REAR_LIGHT, 0xd6403a)

typedef struct {
    Agent agents[AGENTS] ROBOT_WITH_LIGHTS;
    real width DRAW_ARENA(w->width, HEIGHT), distance;
    real target_x[2],
        target_y[2] DRAW_DISC(w->target_x[i], w->target_y[i], TARGET_RADIUS, 0x9fd4b4);
} World;

Pose pose_of(const Agent *me) {
    return (Pose){me->x, me->y, me->heading};
}

void set_pose(Agent *me, real x, real y, real heading) {
    real2 mast = MAST * direction_of(heading);
    me->x = x, me->y = y, me->heading = heading;
    me->mast_x = mast.x, me->mast_y = mast.y;
}

Shape robot(shared const World *w, int i) {
    return disc_shape(w->agents[i].x, w->agents[i].y, ROBOT_RADIUS);
}

Shape target(shared const World *w, int k) {
    return disc_shape(w->target_x[k], w->target_y[k], TARGET_RADIUS);
}

// The one under a robot's centre, or -1.
int target_under(const Agent *me, shared const World *w) {
    for (int k = 0; k < 2; k++)
        if (shape_contains(target(w, k), (real2)(me->x, me->y)))
            return k;
    return -1;
}

// A coordinate of the first target that leaves room for the second on the far side of the origin.
real free_coordinate(real side, real distance, Context *c) {
    real limit = side / 2 - TARGET_RADIUS, drawn = limit * (2 * rng_uniform(c->rng) - 1);
    return copysign(fmax(fabs(drawn), distance - limit), drawn);
}

void lay_out_targets(shared World *w, global const Data *d, Context *c) {
    real distance = d->distances[c->trial % DISTANCES];
    real angle = d->angles[c->trial / DISTANCES % ANGLES] * DEGREE;
    if (d->layout == RANDOM_SYMMETRIC) {
        distance = 0.8 + 0.6 * rng_uniform(c->rng);
        angle = M_PI * rng_uniform(c->rng);
    }
    real2 first = distance / 2 * direction_of(angle), second = -first;
    if (d->layout == RANDOM_FREE) {
        first.x = free_coordinate(w->width, distance, c);
        first.y = free_coordinate(HEIGHT, distance, c);
        second = first - copysign(distance * direction_of(M_PI_2 * rng_uniform(c->rng)), first);
    }
    w->distance = distance;
    w->target_x[0] = first.x, w->target_y[0] = first.y;
    w->target_x[1] = second.x, w->target_y[1] = second.y;
}

Shape target_or_robot(shared const World *w, int i) {
    return i < 2 ? target(w, i) : robot(w, i - 2);
}

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {
    w->width = 2.5 + 0.4 * rng_uniform(c->rng);
    lay_out_targets(w, d, c);
    Shape arena = box_shape(0, 0, 0, w->width, HEIGHT);
    for (int i = 0; i < AGENTS; i++) {
        real2 at = place_apart(c, disc_shape(0, 0, ROBOT_RADIUS), arena, 2 + i, target_or_robot, w);
        Agent new = {.last_target = -1, .energy = FULL_ENERGY};
        set_pose(&new, at.x, at.y, M_PI * (2 * rng_uniform(c->rng) - 1));
        w->agents[i] = new;
    }
}

// The other robots that are close enough to be seen, or to be in the way.
typedef struct {
    int count;
    ushort robots[AGENTS];
} Neighbours;

void find_neighbours(Neighbours *near, shared const World *w, int self) {
    Shape reach = disc_shape(w->agents[self].x, w->agents[self].y, CAMERA.range + 2 * MAST);
    near->count = 0;
    for (int i = 0; i < AGENTS; i++) {
        near->robots[near->count] = i;
        near->count += shape_contains(reach, robot(w, i).centre) && i != self;
    }
}

// A bit for the side on which a robot sees a light: 1 to its right, 2 to its left, or else 0.
int side_seen(real2 light, Pose pose, const Neighbours *near, shared const World *w) {
    int sector = camera_sector(CAMERA, pose, light);
    if (sector < 0)
        return 0;
    for (int k = 0; k < near->count; k++)
        if (blocks_sight(robot(w, near->robots[k]), point_at(pose, MAST, 0), light))
            return 0;
    return 1 << sector;
}

// A target's centre looks like a rear light.
void look(Agent *me, const Neighbours *near, shared const World *w) {
    int front = 0, rear = 0;
    for (int k = 0; k < near->count; k++) {
        shared const Agent *other = &w->agents[near->robots[k]];
        real2 centre = (real2)(other->x, other->y), mast = (real2)(other->mast_x, other->mast_y);
        if (other->outputs[FRONT_LIGHT] > 0.5)
            front |= side_seen(centre + mast, pose_of(me), near, w);
        if (other->outputs[REAR_LIGHT] > 0.5)
            rear |= side_seen(centre - mast, pose_of(me), near, w);
    }
    for (int k = 0; k < 2; k++)
        rear |= side_seen(target(w, k).centre, pose_of(me), near, w);
    me->sights[0] = front & 1, me->sights[1] = front & 2;
    me->sights[2] = rear & 1, me->sights[3] = rear & 2;
}

void sense(real *inputs, Agent *me, shared const World *w, int self) {
    Neighbours near;
    find_neighbours(&near, w, self);
    for (int side = 0; side < 4; side++)
        sense_proximity(inputs, BEARINGS, INFRARED, TO_WALLS, pose_of(me),
                        arena_wall(w->width, HEIGHT, side));
    for (int k = 0; k < near.count; k++)
        sense_proximity(inputs, BEARINGS, INFRARED, TO_ROBOTS, pose_of(me),
                        robot(w, near.robots[k]));
    look(me, &near, w);
    for (int k = 0; k < SIGHTS; k++)
        inputs[INFRARED + k] = me->sights[k];
    inputs[INFRARED + SIGHTS] = target_under(me, w) >= 0;
}

// `signals` holds the inputs, and has room for the hidden units after them.
void think(Agent *me, real *signals, shared const Genome *g) {
    leaky_layer(me->hidden, g->hidden_weights, g->hidden_bias, g->retention, signals, HIDDEN,
                INPUTS, quick_logistic);
    for (int k = 0; k < HIDDEN; k++)
        signals[INPUTS + k] = me->hidden[k];
    dense_layer(me->outputs, g->output_weights, g->output_bias, signals, OUTPUTS, INPUTS + HIDDEN,
                quick_logistic);
}

// Each wheel has 25 speeds. The robot moves along its old heading, then turns.
void move(Agent *me) {
    int left = 24 * me->outputs[LEFT_WHEEL] + 0.5, right = 24 * me->outputs[RIGHT_WHEEL] + 0.5;
    real2 to = point_at(pose_of(me), TOP_SPEED / 24 * DT * (left + right - 24), 0);
    me->old_x = me->x, me->old_y = me->y, me->old_heading = me->heading;
    set_pose(me, to.x, to.y, wrap_angle(me->heading + 0.151843645 * DT * (right - left)));
}

// The outputs start at 0, so the first move is full reverse.
void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    if (c->step > 0) {
        real signals[INPUTS + HIDDEN] = {0};
        sense(signals, me, w, c->agent);
        think(me, signals, g);
    }
    move(me);
}

bool has_collided(const Agent *me, shared const World *w, int self) {
    Shape body = disc_shape(me->x, me->y, ROBOT_RADIUS);
    bool hit = fabs(me->x) > w->width / 2 - ROBOT_RADIUS || fabs(me->y) > HEIGHT / 2 - ROBOT_RADIUS;
    for (int i = 0; i < AGENTS; i++)
        hit |= shapes_overlap(body, robot(w, i)) && i != self;
    return hit;
}

// Driving straight from one target to the other at top speed costs 1.
real energy_spent(const Agent *me, shared const World *w) {
    real effort = fabs(2 * me->outputs[LEFT_WHEEL] - 1) + fabs(2 * me->outputs[RIGHT_WHEEL] - 1);
    return effort * (TOP_SPEED * DT / 2) / w->distance;
}

void interact(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
              Context *c) {
    bool is_scored = c->step > d->unscored_steps;
    if (has_collided(me, w, c->agent))
        set_pose(me, me->old_x, me->old_y, me->old_heading);
    else if (is_scored)
        me->energy = fmax(me->energy - energy_spent(me, w), 0);

    int visited = target_under(me, w);
    if (visited < 0 || visited == me->last_target)
        return;
    if (is_scored && me->last_target >= 0) {
        me->score += me->energy;
        me->energy = FULL_ENERGY;
    }
    me->last_target = visited;
}

// The mean score, over the number of trips that a robot could make at top speed.
real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    real total = 0;
    for (int i = 0; i < AGENTS; i++)
        total += w->agents[i].score;
    real trips = floor(TOP_SPEED * DT * (c->steps - d->unscored_steps) / w->distance);
    return total / AGENTS / fmax(trips, 1);
}
