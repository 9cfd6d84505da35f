// What the writers of a robot's functions share.
#pragma once

#include "robot/code/code.h"
#include "robot/code/spatial.h"

// Each tree of moving bodies has its own origin, at its first body, so that a float loses nothing
// however far the robot walks. Positions and spatial vectors are relative to it, along the world's
// axes. Contacts are relative to the first tree's.
typedef struct {
    Triple origin, position;
    Matrix rotation;
    Quaternion orientation;
    Triple centre; // of mass
    Matrix principal_axes;
    Inertia inertia;
    Spatial velocity;
    Spatial drift; // its acceleration if no joint accelerated, less gravity
} BodyState;

// A plane, a sphere, a capsule or the corner of a box.
typedef struct {
    size_t geom, corner;
} Shape;

// A place where two shapes may touch.
typedef struct {
    const RobotPair *pair;
    size_t shapes[2];
    int end; // of a capsule on a plane: -1 or 1; otherwise 0
} Site;

// Sites that share one function, since the same degrees of freedom move them.
typedef struct {
    size_t first, end; // among the sites
} Limb;

// A joint's limit, as a row of the constraints' Jacobian.
typedef struct {
    size_t dof;
    Triple direction; // over that degree of freedom and the next two
} LimitRow;

typedef struct {
    const RobotModel *robot;
    RobotUses uses;
    Arena *arena;
    Listing *listing;
    size_t dof_count;

    LIST(Shape) shapes;
    LIST(Site) sites;
    LIST(Limb) limbs;

    BodyState *bodies;
    Triple contact_origin;
    Spatial *axes; // [dofs]: the motion of a unit of each
    Term *mass;    // [dofs][dofs], below and on the diagonal
    Term *forces;  // [dofs]: all but the constraints'
    LIST(LimitRow) limits;
} Writer;

// In kinematics.c. Fills `bodies`, `contact_origin` and `axes` from qpos and qvel.
void write_kinematics(Writer *writer);

// Of a hinge or a slide, from the file's pose.
Term joint_travel(const Writer *writer, const RobotJoint *joint);

// A body's motion as it is at the origin of contacts.
Spatial motion_for_contacts(const Writer *writer, size_t body, Spatial motion);

// Writes simrun_robot_move and simrun_robot_unwind.
void write_move(Writer *writer);

// In dynamics.c. Fills `mass` and `forces`.
MUST_USE bool write_dynamics(Writer *writer, Error *err);

// A vector of `changes`, or zero if the model makes none.
Spatial outside_force(const Writer *writer, size_t body);

// A fluid's force along a principal axis is -(viscous + quadratic |speed|) speed. The first of each
// is against moving, and the second against turning.
typedef struct {
    double viscous[2], quadratic[2][3];
} Drag;

bool is_in_fluid(const RobotModel *robot);
Drag drag_of(const RobotModel *robot, const RobotBody *body);

// In drives.c. Each adds to forces[dofs].
void add_actuator_forces(const Writer *writer, Term *forces);
void add_spring_forces(const Writer *writer, Term *forces);

// Adds its damper's force, and any of `changes`.
Term with_passive_forces(const Writer *writer, size_t dof, Term force);

// In sites.c. Fills `shapes`, `sites` and `limbs`.
MUST_USE bool plan_sites(Writer *writer, Error *err);

// From the middle of its box; 0 for any other shape.
Triple shape_corner(const RobotGeom *geom, Shape shape);

// The body with joints that carries one of a site's two shapes, or 0.
size_t site_weld(const Writer *writer, const Site *site, size_t side);

// Whether the degree of freedom moves one of the site's shapes and not the other.
bool dof_moves_site(const Writer *writer, size_t dof, const Site *site);

// In tables.c. Writes what kernels/simrun/robot/contacts.h looks up.
MUST_USE bool write_tables(const Writer *writer, Source *source, Error *err);

// In constraints.c. These continue simrun_robot_prepare.
MUST_USE bool write_limits(Writer *writer, Error *err);
void write_shapes(const Writer *writer);

// Stores the motion of a body in `motions`, if it has contacts.
void store_motion(const Writer *writer, size_t body, Spatial motion);

// In newton.c. Writes the functions that kernels/simrun/robot/solver.h calls.
MUST_USE bool write_newton(Writer *writer, size_t *hessian_length, Error *err);

// In links.c, for lanes that share the joints. Writes the tables, and what they need.
MUST_USE bool write_links(const Writer *writer, Source *source, Error *err);

// Writes simrun_robot_drive. forces[dofs] is zeroed scratch.
void write_drive(const Writer *writer, Term *forces);

// Of the tree that starts with this body. It follows only the slides before any other joint.
Triple origin_on_tracks(const Writer *writer, size_t number);

// At least the size of a simrun_robot_room without its contacts.
size_t room_reals(const Writer *writer);

// In readings.c. Writes simrun_robot_describe.
MUST_USE bool write_readings(Writer *writer, Error *err);
