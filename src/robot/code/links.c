// The robot as the tables of kernels/simrun/robot/joints/links.h, for lanes that share its joints.
#include <math.h>

#include "base/numbers.h"
#include "robot/code/writer.h"

enum { LINK_TRACK, LINK_SLIDE, LINK_HINGE, LINK_BALL };

typedef struct {
    int kind;
    size_t part, qpos, tree;
    size_t above; // the nearest link over it that moves a frame
    Triple offset, axis;
    const RobotJoint *joint;
} Link;

// Where a body is fixed in its link's frame.
typedef struct {
    Quaternion turn;
    Triple position;
    size_t link, tree;
} Seat;

typedef struct {
    const RobotModel *robot;
    Link *links;
    Seat *seats;
    size_t world; // its number as a link
    size_t trees; // the world's comes last
} Linkage;

static bool starts_tree(const RobotModel *robot, size_t body) {
    const RobotBody *own = &robot->bodies.items[body];
    return own->joint_count && robot->bodies.items[own->parent].weld == 0;
}

// How many of a tree's first links are tracks.
static size_t track_count(const RobotModel *robot, const RobotBody *body) {
    const RobotJoint *joints = robot->joints.items + body->first_joint;
    size_t count = 0;
    while (count < body->joint_count && joints[count].type == JOINT_SLIDE)
        count++;
    return joints->type == JOINT_FREE ? 3 : count;
}

static Triple turned(Quaternion turn, Triple a) {
    Matrix rotation = matrix_of_quaternion(turn);
    return matrix_apply(&rotation, a);
}

static Seat seat_within(Seat outer, const double position[3], const double orientation[4]) {
    outer.position = triple_add(outer.position, turned(outer.turn, triple_of(position)));
    outer.turn = quaternion_multiply(outer.turn, quaternion_of(orientation));
    return outer;
}

// In the file's pose.
static Seat seat_in_world(const RobotModel *robot, size_t number) {
    const RobotBody *body = &robot->bodies.items[number];
    return number
               ? seat_within(seat_in_world(robot, body->parent), body->position, body->orientation)
               : (Seat){.turn.w = term_of(1)};
}

Triple origin_on_tracks(const Writer *writer, size_t number) {
    const RobotModel *robot = writer->robot;
    const RobotBody *body = &robot->bodies.items[number];
    const RobotJoint *joints = robot->joints.items + body->first_joint;
    if (joints->type == JOINT_FREE)
        return triple_read(writer->listing, "qpos", joints->qpos);
    Seat seat = seat_in_world(robot, number);
    for (const RobotJoint *joint = joints; joint < joints + track_count(robot, body); joint++)
        seat.position =
            triple_add(seat.position, triple_scale(turned(seat.turn, triple_of(joint->axis)),
                                                   joint_travel(writer, joint)));
    return seat.position;
}

void write_drive(const Writer *writer, Term *forces) {
    Listing *listing = writer->listing;
    listing_open(listing,
                 "void simrun_robot_drive(SIMRUN_IN_ROOM const real *qpos, SIMRUN_IN_ROOM const "
                 "real *qvel, SIMRUN_IN_ROOM const real *ctrl, SIMRUN_IN_ROOM const RobotChanges "
                 "*changes, SIMRUN_IN_ROOM real *driven, SIMRUN_IN_ROOM real (*origins)[3])");
    add_actuator_forces(writer, forces);
    add_spring_forces(writer, forces);
    for (size_t i = 0; i < writer->dof_count; i++)
        forces[i] = with_passive_forces(writer, i, forces[i]);
    size_t tree = 0;
    for (size_t body = 1; body < writer->robot->bodies.count; body++)
        if (starts_tree(writer->robot, body))
            triple_store(listing, origin_on_tracks(writer, body), "origins", tree++, 0);
    triple_store(listing, (Triple){0}, "origins", tree, 0);
    for (size_t i = 0; i < writer->dof_count; i++)
        term_store(listing, forces[i], "driven[%zu]", i);
}

// The link itself, if it moves its frame.
static size_t mover_of(const Linkage *self, size_t number) {
    if (number == self->world)
        return number;
    const Link *link = &self->links[number];
    return link->kind == LINK_TRACK || link->part > 0 ? link->above : number;
}

static void add_link(Linkage *self, const RobotJoint *joint, size_t k, bool is_track, Seat *seat) {
    size_t straight = joint_straight_count(joint);
    Link link = {.qpos = joint->qpos + min_size(k, straight),
                 .tree = seat->tree,
                 .above = mover_of(self, seat->link),
                 .axis = triple_of(joint->axis),
                 .joint = joint};
    link.kind = is_track                     ? LINK_TRACK
                : joint->type == JOINT_SLIDE ? LINK_SLIDE
                : joint->type == JOINT_HINGE ? LINK_HINGE
                                             : LINK_BALL;
    link.part = link.kind == LINK_BALL ? k - straight : 0;
    if (joint_dof_count(joint) > 1) {
        link.axis = (Triple){0};
        link.axis.at[k % 3] = term_of(1);
    }
    link.axis = turned(seat->turn, link.axis);
    if (link.kind >= LINK_HINGE && link.part == 0 && joint->type != JOINT_FREE) {
        Triple anchor = turned(seat->turn, triple_of(joint->position));
        link.offset = triple_add(seat->position, anchor);
        seat->position = triple_scale(anchor, term_of(-1));
    }
    seat->link = joint->dof + k;
    self->links[seat->link] = link;
}

static void seat_body(Linkage *self, size_t number, size_t *trees) {
    const RobotModel *robot = self->robot;
    const RobotBody *body = &robot->bodies.items[number];
    const RobotJoint *joints = robot->joints.items + (body->joint_count ? body->first_joint : 0);
    Seat seat = seat_within(self->seats[body->parent], body->position, body->orientation);
    size_t tracks_end = 0;
    if (starts_tree(robot, number)) {
        seat.tree = (*trees)++;
        seat.position = (Triple){0};
        seat.turn = joints->type == JOINT_FREE ? self->seats[0].turn : seat.turn;
        tracks_end = joints->dof + track_count(robot, body);
    }
    for (const RobotJoint *joint = joints; joint < joints + body->joint_count; joint++)
        for (size_t k = 0; k < joint_dof_count(joint); k++)
            add_link(self, joint, k, joint->dof + k < tracks_end, &seat);
    self->seats[number] = seat;
}

static size_t frame_above(const Linkage *self, size_t link, size_t levels) {
    for (; levels > 0 && link != self->world; levels--)
        link = self->links[link].above;
    return link;
}

static size_t jump_count(const Linkage *self) {
    size_t jumps = 0;
    for (size_t i = 0; i < self->world; i++)
        while (frame_above(self, i, (size_t)1 << jumps) != self->world)
            jumps++;
    return jumps;
}

static size_t parent_link(const Linkage *self, size_t link) {
    size_t parent = self->robot->dofs.items[link].parent;
    return parent == NO_PARENT ? self->world : parent;
}

static void print_reals(Source *source, const double *numbers, size_t count) {
    for (size_t k = 0; k < count; k++)
        source_printf(source, "%s, ", real_text(numbers[k]).chars);
}

static void print_triple(Source *source, Triple a) {
    source_printf(source, "{");
    for (size_t k = 0; k < 3; k++)
        print_reals(source, &a.at[k].factor, 1);
    source_printf(source, "}, ");
}

static void print_link(const Linkage *self, size_t i, Source *source) {
    const RobotModel *robot = self->robot;
    const Link *link = &self->links[i];
    const RobotDof *dof = &robot->dofs.items[i];
    source_printf(source, "{%d, %zu, %zu, %zu, %zu, %zu, %zu, {", link->kind, link->part,
                  link->qpos, link->tree, dof->body, robot->bodies.items[dof->body].last,
                  parent_link(self, i - link->part));
    for (size_t k = 0, jumps = jump_count(self); k <= jumps; k++)
        source_printf(source, "%zu, ", frame_above(self, i, (size_t)1 << k));
    source_printf(source, "}, ");
    print_triple(source, link->offset);
    print_triple(source, link->axis);
    const double numbers[] = {robot->rest_pose.items[link->qpos], dof->armature,
                              robot->options.timestep * dof->damping};
    print_reals(source, numbers, LENGTH(numbers));
    source_printf(source, "},\n");
}

static bool is_limited(const RobotJoint *joint) {
    return !isinf(joint->range[0]) || !isinf(joint->range[1]);
}

static void print_range(const Linkage *self, const RobotJoint *joint, Source *source) {
    const Softness *soft = &joint->limit;
    bool is_ball = joint->type == JOINT_BALL;
    const double numbers[] = {is_ball ? -INFINITY : joint->range[0],
                              is_ball ? fmax(joint->range[0], joint->range[1]) : joint->range[1],
                              soft->margin,
                              soft->stiffness,
                              soft->damping,
                              soft->shallow,
                              soft->deep,
                              1 / soft->width,
                              soft->midpoint,
                              soft->power,
                              self->robot->dofs.items[joint->dof].mobility};
    source_printf(source, "{");
    print_reals(source, numbers, is_limited(joint) ? LENGTH(numbers) : 2);
    source_printf(source, "},\n");
}

static void print_solid(const Linkage *self, size_t number, Source *source) {
    const RobotBody *body = &self->robot->bodies.items[number];
    Seat seat = seat_within(self->seats[number], body->centre, body->principal_axes);
    source_printf(source, "{{{%s, ", real_text(seat.turn.w.factor).chars);
    print_triple(source, seat.turn.v);
    source_printf(source, "}, ");
    print_triple(source, seat.position);
    source_printf(source, "}, %zu, %s, ", seat.link, real_text(body->mass).chars);
    print_triple(source, triple_of(body->inertia));
    if (is_in_fluid(self->robot)) {
        Drag drag = drag_of(self->robot, body);
        source_printf(source, "{");
        print_reals(source, drag.viscous, 2);
        source_printf(source, "}, {");
        print_triple(source, triple_of(drag.quadratic[0]));
        print_triple(source, triple_of(drag.quadratic[1]));
        source_printf(source, "}");
    }
    source_printf(source, "},\n");
}

static void print_shape(const Linkage *self, Shape shape, Source *source) {
    const RobotGeom *geom = &self->robot->geoms.items[shape.geom];
    Seat seat = seat_within(self->seats[geom->body], geom->position, geom->orientation);
    bool is_box = geom->type == GEOM_BOX;
    Triple axis =
        turned(seat.turn, is_box ? shape_corner(geom, shape) : (Triple){.at[2] = term_of(1)});
    source_printf(source, "{{");
    print_triple(source, is_box ? triple_add(seat.position, axis) : seat.position);
    print_reals(source, &(double){geom->type == GEOM_PLANE ? -1 : is_box ? 0 : geom->size[0]}, 1);
    print_triple(source, axis);
    print_reals(source, &(double){geom->type == GEOM_CAPSULE ? geom->size[1] : 0}, 1);
    source_printf(source, "}, %zu, %zu},\n", seat.link, seat.tree);
}

static size_t entry_count(const RobotModel *robot) {
    size_t count = 0;
    for (size_t i = 0; i < robot->dofs.count; i++)
        for (size_t j = i; j != NO_PARENT; j = robot->dofs.items[j].parent)
            count++;
    return count;
}

static void print_tables(const Linkage *self, const Writer *writer, Source *source) {
    const RobotModel *robot = self->robot;
    source_printf(source, "constant simrun_robot_tables simrun_tables = {{\n");
    for (size_t i = 0; i < self->world; i++)
        print_link(self, i, source);
    source_printf(source, "}, {\n");
    for (size_t i = 0; i < self->world; i++)
        print_range(self, self->links[i].joint, source);
    source_printf(source, "}, {\n");
    for (size_t i = 0; i < robot->bodies.count; i++)
        print_solid(self, i, source);
    source_printf(source, "}, {\n");
    for (size_t i = 0; i < writer->shapes.count; i++)
        print_shape(self, writer->shapes.items[i], source);
    source_printf(source, "{.link = 0}}, {\n");
    for (const Site *site = writer->sites.items; site != LIST_END(writer->sites); site++)
        source_printf(source, "{%zu, %zu},\n", site->shapes[0], site->shapes[1]);
    source_printf(source, "{0}}, {\n");
    for (size_t i = 0; i < self->world; i++)
        for (size_t j = i; j != NO_PARENT; j = robot->dofs.items[j].parent)
            source_printf(source, "{%zu, %zu},\n", i, j);
    source_printf(source, "}};\nconstant short simrun_link_parents[] = {");
    for (size_t i = 0; i < self->world; i++)
        source_printf(source, "%zu, ", parent_link(self, i));
    // A body that cannot move needs no sum.
    source_printf(source, "};\nconstant short simrun_body_parents[] = {");
    for (const RobotBody *body = robot->bodies.items; body != LIST_END(robot->bodies); body++)
        source_printf(source, "%zu, ", robot->bodies.items[body->parent].weld ? body->parent : 0);
    source_printf(source, "};\n");
}

static void print_macros(const Linkage *self, Source *source) {
    const RobotModel *robot = self->robot;
    bool limits_balls = false, is_damped = false;
    double margin = 0;
    for (size_t i = 0; i < self->world; i++) {
        limits_balls |= self->links[i].kind == LINK_BALL && is_limited(self->links[i].joint);
        is_damped |= robot->dofs.items[i].damping != 0;
    }
    for (const RobotPair *pair = robot->pairs.items; pair != LIST_END(robot->pairs); pair++)
        margin = fmax(margin, pair->softness.margin);
    const SourceMacro macros[] = {
        {"ROBOT_TREES", self->trees},
        {"ROBOT_JUMPS", jump_count(self)},
        {"ROBOT_ENTRIES", entry_count(robot)},
        {"ROBOT_BALL_LIMITS", limits_balls},
        {"ROBOT_DAMPS", is_damped && robot->options.damps_implicitly},
        {"ROBOT_FLUID", is_in_fluid(robot)},
    };
    source_define(source, macros, LENGTH(macros));
    source_printf(source, "#define SIMRUN_ROBOT_WIDEST_MARGIN %s\n", real_text(margin).chars);
    source_printf(source, "#define SIMRUN_ROBOT_GRAVITY (simrun_triple){");
    print_reals(source, robot->options.gravity, 3);
    source_printf(source, "}\n#define SIMRUN_ROBOT_WIND (simrun_triple){");
    print_reals(source, robot->options.wind, 3);
    source_printf(source, "}\n");
}

bool write_links(const Writer *writer, Source *source, Error *err) {
    const RobotModel *robot = writer->robot;
    Linkage self = {robot, .world = robot->dofs.count, .trees = 1};
    TRY(NEW(writer->arena, self.links, self.world, err) &&
        NEW(writer->arena, self.seats, robot->bodies.count, err));
    for (size_t i = 1; i < robot->bodies.count; i++)
        self.trees += starts_tree(robot, i);
    self.seats[0] = (Seat){.turn.w = term_of(1), .link = self.world, .tree = self.trees - 1};
    for (size_t i = 1, trees = 0; i < robot->bodies.count; i++)
        seat_body(&self, i, &trees);
    print_macros(&self, source);
    source_include(source, "simrun/robot/joints/links.h");
    print_tables(&self, writer, source);
    return true;
}

// By the structs of links.h and room.h. Whole numbers count as reals, and 128 pay for alignment.
size_t room_reals(const Writer *writer) {
    const RobotModel *robot = writer->robot;
    size_t links = robot->dofs.count, column = ((links / 4 + 1) | 1) * 4;
    return 128 + (links + 15) * column + 2 * robot->rest_pose.count + 66 * links +
           (is_in_fluid(robot) ? 51 : 43) * robot->bodies.count + 2 * robot->actuators.count +
           20 * writer->shapes.count + 2 * writer->sites.count + entry_count(robot);
}
