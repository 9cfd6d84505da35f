// Whether a float can solve for this robot's accelerations. The error of a step is about a float's
// rounding times the worst of the ratios below.
#include <math.h>

#include "robot/robot.h"

// Steps begin to miss MuJoCo's by 0.001 at a few times this.
static const double MOST_RATIO = 3e4;

static double length_of(const double vector[3]) {
    return sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
}

// The most that the body's centre of mass can be from its tree's origin, slides apart.
static double reach_of(const RobotModel *robot, const RobotBody *body) {
    const RobotBody *bodies = robot->bodies.items;
    double reach = length_of(body->centre);
    for (; bodies[body->parent].weld; body = &bodies[body->parent])
        reach += length_of(body->position);
    return reach;
}

// The inertia that is summed for a degree of freedom, over what it really has to move.
static double inertia_ratio(const RobotModel *robot, const RobotJoint *joint, size_t k) {
    const RobotBody *bodies = robot->bodies.items;
    bool slides = joint->type == JOINT_SLIDE || (joint->type == JOINT_FREE && k < 3);
    double sum = 0;
    for (const RobotBody *body = bodies + joint->body; body <= bodies + bodies[joint->body].last;
         body++)
        sum += slides ? body->mass
                      : body->mass * pow(reach_of(robot, body), 2) + length_of(body->inertia);
    return sum * robot->dofs.items[joint->dof + k].mobility;
}

// A contact's stiffness along its normal, over the mass that it holds.
static double contact_ratio(const RobotModel *robot, const RobotPair *pair) {
    double impedance = fmax(pair->softness.shallow, pair->softness.deep);
    double squared = pair->friction[0] * pair->friction[0];
    return impedance / (1 - impedance) *
           (squared > 0 ? 2 * robot->options.friction_hardness / (squared * (1 + squared)) : 1);
}

// A contact yields by the mobility of its bodies' centres, so a wheel on a fixed axle has no give.
static bool is_rigid(const RobotModel *robot, const RobotPair *pair) {
    double at_centres = 0, at_surfaces = 0;
    for (size_t side = 0; side < 2; side++) {
        const RobotGeom *geom = &robot->geoms.items[pair->geoms[side]];
        const RobotBody *body = &robot->bodies.items[geom->body];
        at_centres += body->mobility;
        at_surfaces += body->turning_mobility * pow(length_of(geom->size), 2);
    }
    return at_surfaces > MOST_RATIO * at_centres;
}

// The worst among the degrees of freedom that move the pair's geoms, or among all without a pair.
static double worst_inertia_ratio(const RobotModel *robot, const RobotPair *pair) {
    const RobotGeom *geoms = robot->geoms.items;
    double worst = 1;
    for (const RobotJoint *joint = robot->joints.items; joint != LIST_END(robot->joints); joint++) {
        bool counts = !pair || dof_moves_body(robot, joint->dof, geoms[pair->geoms[0]].body) ||
                      dof_moves_body(robot, joint->dof, geoms[pair->geoms[1]].body);
        for (size_t k = 0; counts && k < joint_dof_count(joint); k++)
            worst = fmax(worst, inertia_ratio(robot, joint, k));
    }
    return worst;
}

// Whether a tree starts so far from the origin that a float cannot place one of its geoms.
static bool is_remote(const RobotModel *robot) {
    const RobotBody *bodies = robot->bodies.items;
    for (const RobotGeom *geom = robot->geoms.items; geom != LIST_END(robot->geoms); geom++) {
        double distance = 0;
        for (size_t body = geom->body; body; body = bodies[body].parent)
            distance += length_of(bodies[body].position);
        if (bodies[geom->body].weld && distance > MOST_RATIO * fmax(length_of(geom->size), 1e-3))
            return true;
    }
    return false;
}

const char *robot_strain_on_single(const RobotModel *robot) {
    if (is_remote(robot))
        return "the robot lies too far from the origin for single";
    if (worst_inertia_ratio(robot, NULL) > MOST_RATIO)
        return "the robot's inertias differ too much for single";
    for (const RobotPair *pair = robot->pairs.items; pair != LIST_END(robot->pairs); pair++)
        if (contact_ratio(robot, pair) * worst_inertia_ratio(robot, pair) > MOST_RATIO ||
            is_rigid(robot, pair))
            return "a contact of the robot is too hard, or too slippery, for single";
    return NULL;
}
