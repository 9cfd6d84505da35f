// From the joints' positions and velocities to the bodies'.
#include "robot/code/writer.h"

// While a body's joints are followed, the linear part of each turning axis holds its anchor.
typedef struct {
    Writer *writer;
    BodyState *state;
    bool is_first; // of its tree, whose origin moves with it
    size_t first_dof, end_dof;
} Mover;

static bool turns(Spatial axis) {
    return !term_is_zero(axis.angular.at[0]) || !term_is_zero(axis.angular.at[1]) ||
           !term_is_zero(axis.angular.at[2]);
}

static void shift(Mover *mover, Triple by) {
    BodyState *state = mover->state;
    if (!mover->is_first) {
        state->position = triple_add(state->position, by);
        return;
    }
    state->origin = triple_add(state->origin, by);
    for (Spatial *axis = mover->writer->axes + mover->first_dof;
         axis < mover->writer->axes + mover->end_dof; axis++)
        if (turns(*axis))
            axis->linear = triple_subtract(axis->linear, by);
}

static void add_axis(Mover *mover, Triple angular, Triple linear) {
    mover->writer->axes[mover->end_dof++] = (Spatial){angular, linear};
}

static void follow_free_joint(Mover *mover, const RobotJoint *joint) {
    Listing *listing = mover->writer->listing;
    BodyState *state = mover->state;
    state->origin = triple_read(listing, "qpos", joint->qpos);
    state->orientation = quaternion_read(listing, joint->qpos + 3);
    state->rotation = matrix_of_quaternion(state->orientation);
    Matrix world = matrix_of_quaternion((Quaternion){.w = term_of(1)});
    for (size_t k = 0; k < 3; k++)
        add_axis(mover, (Triple){0}, world.columns[k]);
    for (size_t k = 0; k < 3; k++)
        add_axis(mover, state->rotation.columns[k], (Triple){0});
}

Term joint_travel(const Writer *writer, const RobotJoint *joint) {
    return term_subtract(term_read(writer->listing, "qpos[%zu]", joint->qpos),
                         term_of(writer->robot->rest_pose.items[joint->qpos]));
}

static Matrix hinge_turn(const Writer *writer, const RobotJoint *joint, Quaternion *turn) {
    Listing *listing = writer->listing;
    Term angle = joint_travel(writer, joint), half = term_scale(angle, 0.5), none = term_of(0);
    Triple axis = triple_of(joint->axis);
    turn->w = term_apply(listing, half, none, "simrun_joint_cosine($)");
    turn->v = triple_scale(axis, term_apply(listing, half, none, "simrun_joint_sine($)"));
    Term cosine = term_apply(listing, angle, none, "simrun_joint_cosine($)");
    return matrix_of_turn(axis, cosine, term_apply(listing, angle, none, "simrun_joint_sine($)"));
}

static void follow_turning_joint(Mover *mover, const RobotJoint *joint) {
    BodyState *state = mover->state;
    Triple offset = triple_of(joint->position), before = matrix_apply(&state->rotation, offset);
    Triple anchor = triple_add(state->position, before);
    Quaternion turn;
    Matrix rotation;
    if (joint->type == JOINT_HINGE) {
        add_axis(mover, matrix_apply(&state->rotation, triple_of(joint->axis)), anchor);
        rotation = hinge_turn(mover->writer, joint, &turn);
    } else {
        turn = quaternion_read(mover->writer->listing, joint->qpos);
        rotation = matrix_of_quaternion(turn);
    }
    state->rotation = matrix_product(&state->rotation, &rotation);
    state->orientation = quaternion_multiply(state->orientation, turn);
    for (size_t k = 0; joint->type == JOINT_BALL && k < 3; k++)
        add_axis(mover, state->rotation.columns[k], anchor);
    Triple after = matrix_apply(&state->rotation, offset);
    if (mover->is_first)
        shift(mover, triple_subtract(before, after));
    else
        state->position = triple_subtract(anchor, after);
}

static void follow_joint(Mover *mover, const RobotJoint *joint) {
    if (joint->type == JOINT_FREE) {
        follow_free_joint(mover, joint);
    } else if (joint->type == JOINT_SLIDE) {
        Triple axis = matrix_apply(&mover->state->rotation, triple_of(joint->axis));
        shift(mover, triple_scale(axis, joint_travel(mover->writer, joint)));
        add_axis(mover, (Triple){0}, axis);
    } else {
        follow_turning_joint(mover, joint);
    }
}

// The axes of `count` degrees of freedom are fixed in the body that they move.
static void add_velocity(Writer *writer, BodyState *state, size_t first, size_t count) {
    Spatial own = {0};
    for (size_t dof = first; dof < first + count; dof++)
        own = spatial_add(
            own, spatial_scale(writer->axes[dof], term_read(writer->listing, "qvel[%zu]", dof)));
    state->drift = spatial_add(state->drift, spatial_cross_motion(state->velocity, own));
    state->velocity = spatial_add(state->velocity, own);
}

static void follow_joints(Writer *writer, const RobotBody *body, BodyState *state) {
    const RobotJoint *joints = writer->robot->joints.items + body->first_joint;
    Mover mover = {writer, state, writer->robot->bodies.items[body->parent].weld == 0, joints->dof,
                   joints->dof};
    if (mover.is_first) {
        state->origin = state->position;
        state->position = (Triple){0};
    }
    for (size_t i = 0; i < body->joint_count; i++)
        follow_joint(&mover, &joints[i]);
    for (Spatial *axis = writer->axes + mover.first_dof; axis < writer->axes + mover.end_dof;
         axis++)
        if (turns(*axis))
            axis->linear = triple_cross(axis->linear, axis->angular);
    for (size_t i = 0; i < body->joint_count; i++)
        for (size_t k = 0, count = joint_dof_count(&joints[i]); k < count; k += 3)
            add_velocity(writer, state, joints[i].dof + k, count == 1 ? 1 : 3);
}

static void place_mass(const Writer *writer, size_t number, BodyState *state) {
    const RobotBody *body = &writer->robot->bodies.items[number];
    Matrix axes = matrix_of_quaternion(quaternion_of(body->principal_axes));
    state->centre =
        triple_add(state->position, matrix_apply(&state->rotation, triple_of(body->centre)));
    state->principal_axes = matrix_product(&state->rotation, &axes);
    state->inertia = inertia_of(body->mass, body->inertia, &state->principal_axes, state->centre);
    if (writer->uses.changes)
        state->inertia = inertia_scale(
            state->inertia, term_read(writer->listing, "1 + changes->extra_mass[%zu]", number));
}

void write_kinematics(Writer *writer) {
    const RobotModel *robot = writer->robot;
    BodyState *world = &writer->bodies[0];
    *world = (BodyState){.orientation.w = term_of(1)};
    world->rotation = matrix_of_quaternion(world->orientation);
    world->drift.linear = triple_scale(triple_of(robot->options.gravity), term_of(-1));
    for (size_t i = 1; i < robot->bodies.count; i++) {
        const RobotBody *body = &robot->bodies.items[i];
        BodyState *state = &writer->bodies[i];
        Quaternion turn = quaternion_of(body->orientation);
        Matrix rotation = matrix_of_quaternion(turn);
        *state = writer->bodies[body->parent];
        state->position =
            triple_add(state->position, matrix_apply(&state->rotation, triple_of(body->position)));
        state->rotation = matrix_product(&state->rotation, &rotation);
        state->orientation = quaternion_multiply(state->orientation, turn);
        if (body->joint_count)
            follow_joints(writer, body, state);
        place_mass(writer, i, state);
    }
    size_t first = robot->dofs.items[0].body;
    writer->contact_origin =
        writer->uses.lanes ? origin_on_tracks(writer, first) : writer->bodies[first].origin;
}

Spatial motion_for_contacts(const Writer *writer, size_t body, Spatial motion) {
    motion.linear =
        spatial_at(motion, triple_subtract(writer->contact_origin, writer->bodies[body].origin));
    return motion;
}

static void write_unwind(const Writer *writer) {
    listing_open(writer->listing, "void simrun_robot_unwind(real *qvel, const real *travel)");
    for (size_t i = 0; i < writer->robot->joints.count; i++) {
        const RobotJoint *joint = &writer->robot->joints.items[i];
        size_t first = joint->dof + joint_straight_count(joint);
        if (joint_dof_count(joint) > 1)
            listing_add(writer->listing, term_of(0), "simrun_unwind(qvel + %zu, travel + %zu);",
                        first, first);
    }
}

void write_move(Writer *writer) {
    Listing *listing = writer->listing;
    listing_open(listing, "void simrun_robot_move(real *qpos, const real *qvel, real time)");
    for (size_t i = 0; i < writer->robot->joints.count; i++) {
        const RobotJoint *joint = &writer->robot->joints.items[i];
        size_t straight = joint_straight_count(joint);
        for (size_t k = 0; k < straight; k++)
            listing_add(listing, term_of(0), "qpos[%zu] += time * qvel[%zu];", joint->qpos + k,
                        joint->dof + k);
        if (straight < joint_dof_count(joint))
            listing_add(listing, term_of(0), "simrun_spin(qpos + %zu, qvel + %zu, time);",
                        joint->qpos + straight, joint->dof + straight);
    }
    write_unwind(writer);
}
