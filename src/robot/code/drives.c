// The forces that act in the joints: actuators, springs and dampers.
#include <math.h>

#include "robot/code/writer.h"

static Term within(Listing *listing, Term value, const double range[2]) {
    if (isinf(range[0]) && isinf(range[1]))
        return value;
    return term_apply(listing, value, term_of(0), "simrun_confine($, %s, %s)",
                      real_text(range[0]).chars, real_text(range[1]).chars);
}

static Term actuator_length(const Writer *writer, const RobotActuator *actuator) {
    Listing *listing = writer->listing;
    const RobotJoint *joint = &writer->robot->joints.items[actuator->joint];
    if (joint->type == JOINT_FREE)
        return term_of(0);
    if (joint->type != JOINT_BALL)
        return term_scale(term_read(listing, "qpos[%zu]", joint->qpos), actuator->gear[0]);
    return triple_dot(quaternion_rotation_vector(listing, quaternion_read(listing, joint->qpos)),
                      triple_of(actuator->gear));
}

static Term actuator_force(const Writer *writer, size_t number) {
    Listing *listing = writer->listing;
    const RobotActuator *actuator = &writer->robot->actuators.items[number];
    const RobotJoint *joint = &writer->robot->joints.items[actuator->joint];
    Triple state = {{term_of(1), actuator_length(writer, actuator)}};
    for (size_t k = 0; k < joint_dof_count(joint); k++)
        state.at[2] = term_add_product(state.at[2], term_read(listing, "qvel[%zu]", joint->dof + k),
                                       term_of(actuator->gear[k]));
    Term ctrl = within(listing, term_read(listing, "ctrl[%zu]", number), actuator->ctrl_range);
    Term bias = triple_dot(triple_of(actuator->bias), state);
    Term force = term_add_product(bias, triple_dot(triple_of(actuator->gain), state), ctrl);
    force = within(listing, force, actuator->force_range);
    return writer->uses.changes
               ? term_multiply(force,
                               term_read(listing, "1 + changes->extra_strength[%zu]", number))
               : force;
}

void add_actuator_forces(const Writer *writer, Term *forces) {
    const RobotModel *robot = writer->robot;
    for (size_t j = 0; j < robot->joints.count; j++) {
        const RobotJoint *joint = &robot->joints.items[j];
        Term sums[6] = {0};
        for (size_t i = 0; i < robot->actuators.count; i++) {
            const RobotActuator *actuator = &robot->actuators.items[i];
            Term force = actuator->joint == j ? actuator_force(writer, i) : term_of(0);
            for (size_t k = 0; k < joint_dof_count(joint); k++)
                sums[k] = term_add(sums[k], term_scale(force, actuator->gear[k]));
        }
        if (joint_dof_count(joint) == 1)
            sums[0] = within(writer->listing, sums[0], joint->force_range);
        for (size_t k = 0; k < joint_dof_count(joint); k++)
            forces[joint->dof + k] = term_add(forces[joint->dof + k], sums[k]);
    }
}

static void add_spring(const Writer *writer, const RobotJoint *joint, Term *forces) {
    Listing *listing = writer->listing;
    const double *slack = writer->robot->spring_pose.items + joint->qpos;
    size_t straight = joint_straight_count(joint);
    Term stretch[6] = {0};
    for (size_t k = 0; k < straight; k++)
        stretch[k] =
            term_subtract(term_read(listing, "qpos[%zu]", joint->qpos + k), term_of(slack[k]));
    if (straight < joint_dof_count(joint)) {
        Quaternion back = quaternion_of(slack + straight);
        back.v = triple_scale(back.v, term_of(-1));
        Triple turn = quaternion_rotation_vector(
            listing, quaternion_multiply(back, quaternion_read(listing, joint->qpos + straight)));
        for (size_t k = 0; k < 3; k++)
            stretch[straight + k] = turn.at[k];
    }
    for (size_t k = 0; k < joint_dof_count(joint); k++)
        forces[joint->dof + k] =
            term_add(forces[joint->dof + k], term_scale(stretch[k], -joint->stiffness));
}

void add_spring_forces(const Writer *writer, Term *forces) {
    for (size_t i = 0; i < writer->robot->joints.count; i++)
        add_spring(writer, &writer->robot->joints.items[i], forces);
}

Term with_passive_forces(const Writer *writer, size_t dof, Term force) {
    if (writer->uses.changes)
        force = term_add(force, term_read(writer->listing, "changes->qfrc_applied[%zu]", dof));
    return term_add_product(force, term_read(writer->listing, "qvel[%zu]", dof),
                            term_of(-writer->robot->dofs.items[dof].damping));
}
