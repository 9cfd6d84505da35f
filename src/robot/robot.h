// A jointed robot as plain constants, with MuJoCo's conventions: SI units, quaternions as w, x, y,
// z, and parents before their children. Body 0 is the world.
//
// The parts have only members of eight bytes, so that they can be hashed as they lie.
#pragma once

#include "base/arena.h"

#define NO_PARENT SIZE_MAX

enum { JOINT_FREE, JOINT_BALL, JOINT_SLIDE, JOINT_HINGE };
enum { GEOM_PLANE, GEOM_SPHERE, GEOM_CAPSULE, GEOM_BOX, GEOM_CYLINDER, GEOM_ELLIPSOID, GEOM_OTHER };

// How a limit or a contact yields.
typedef struct {
    double stiffness, damping;     // of the reference acceleration: 1/s², 1/s
    double shallow, deep;          // the impedance at the surface, and from `width` on
    double width, midpoint, power; // of the curve between them
    double margin;                 // the distance at which it begins to act
} Softness;

typedef struct {
    size_t parent;
    size_t weld; // the nearest body with joints, from this one up; 0 if it cannot move
    size_t root; // its ancestor among the world's children
    size_t last; // its last descendant; those between are descendants too
    size_t first_joint, joint_count;
    double position[3], orientation[4];  // in the parent's frame
    double centre[3], principal_axes[4]; // of its mass, in its own frame
    double mass, inertia[3];
    double mobility; // the mean acceleration of its centre by a unit force, in the file's pose
    double turning_mobility; // likewise, by a unit torque
} RobotBody;

typedef struct {
    size_t type, body;
    size_t qpos, dof; // its first of each
    double position[3], axis[3];
    double stiffness;
    double range[2], force_range[2]; // infinite if there is no limit; the second is the actuators'
    Softness limit;
} RobotJoint;

// A degree of freedom.
typedef struct {
    size_t body, parent;
    double armature, damping;
    double mobility; // as a body's
} RobotDof;

typedef struct {
    size_t type, body;
    double position[3], orientation[4], size[3];
    double colour[4];
} RobotGeom;

// Two geoms that may touch. The first has the lower type.
typedef struct {
    size_t geoms[2];
    double friction[2]; // along the two tangents; 0 without friction
    Softness softness;
} RobotPair;

// force = (gain . t) ctrl + bias . t, where t is 1, the length and the velocity.
typedef struct {
    size_t joint;
    double gear[6], gain[3], bias[3];
    double ctrl_range[2], force_range[2];
} RobotActuator;

typedef struct {
    size_t is_rk4, damps_implicitly;
    double timestep, gravity[3];
    double wind[3], density, viscosity;
    double friction_hardness; // MuJoCo's impratio
} RobotOptions;

typedef struct {
    const char *path;
    RobotOptions options;
    LIST(double) rest_pose, spring_pose; // qpos at the start, and where the springs are slack
    LIST(RobotBody) bodies;
    LIST(RobotJoint) joints;
    LIST(RobotDof) dofs;
    LIST(RobotGeom) geoms;
    LIST(RobotPair) pairs;
    LIST(RobotActuator) actuators;
    StringList body_names, joint_names, actuator_names; // the user's text; "" if it has none
} RobotModel;

// Reads an MJCF or URDF file, and refuses it if its motion needs something that is not built.
MUST_USE bool robot_load(Arena *arena, const char *path, Origin named_at, RobotModel *robot,
                         Error *err);

// A hash of all its numbers, whichever files they came from.
uint64_t robot_fingerprint(const RobotModel *robot);

// What a replay needs to draw it from its qpos, as a JSON object. NULL on failure.
MUST_USE const char *robot_outline(Arena *arena, const RobotModel *robot, Error *err);

// Why single precision cannot solve for its motion, to complete "double, since"; or NULL.
const char *robot_strain_on_single(const RobotModel *robot);

static inline size_t joint_dof_count(const RobotJoint *joint) {
    return joint->type == JOINT_FREE ? 6 : joint->type == JOINT_BALL ? 3 : 1;
}

// Those before any quaternion, whose positions simply add up.
static inline size_t joint_straight_count(const RobotJoint *joint) {
    return joint->type == JOINT_FREE ? 3 : joint->type != JOINT_BALL;
}

static inline bool dof_moves_body(const RobotModel *robot, size_t dof, size_t body) {
    size_t own = robot->dofs.items[dof].body;
    return own <= body && body <= robot->bodies.items[own].last;
}
