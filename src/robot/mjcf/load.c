// From MuJoCo's model to simrun's.
#include <math.h>
#include <string.h>

#include "robot/mjcf/mjcf.h"

#define COPY_ROW(to, from, row) memcpy(to, (from) + (row) * (sizeof(to) / sizeof *(to)), sizeof(to))

static void set_range(double range[2], bool is_limited, double low, double high) {
    range[0] = is_limited ? low : -INFINITY;
    range[1] = is_limited ? high : INFINITY;
}

static bool add_name(const Mjcf *file, int address, StringList *names, Error *err) {
    const char *name = arena_printf(file->arena, err, "%s", file->model->names + address);
    return name && LIST_PUSH(file->arena, names, name, err);
}

static RobotOptions options_of(const Mjcf *file) {
    const mjOption *given = &file->model->opt;
    RobotOptions options = {.is_rk4 = given->integrator == mjINT_RK4,
                            .timestep = given->timestep,
                            .density = fmax(given->density, 0),
                            .viscosity = fmax(given->viscosity, 0),
                            .friction_hardness = given->impratio};
    options.damps_implicitly = !options.is_rk4 && !mjcf_disables(file, "eulerdamp");
    if (!mjcf_disables(file, "gravity"))
        COPY_ROW(options.gravity, given->gravity, 0);
    COPY_ROW(options.wind, given->wind, 0);
    return options;
}

// The current MuJoCo gives such a body, and its joints, the mobility of a free mass. Older versions
// work it out as for any other.
static bool only_slides(const mjModel *model, size_t body) {
    TRY(model->body_simple[body] && model->body_jntnum[body] > 0);
    for (int k = 0; k < model->body_jntnum[body]; k++)
        TRY(model->jnt_type[model->body_jntadr[body] + k] == mjJNT_SLIDE);
    return true;
}

static bool add_body(const Mjcf *file, size_t i, RobotModel *robot, Error *err) {
    const mjModel *model = file->model;
    RobotBody body = {.parent = (size_t)model->body_parentid[i],
                      .weld = (size_t)model->body_weldid[i],
                      .root = (size_t)model->body_rootid[i],
                      .last = i,
                      .joint_count = (size_t)model->body_jntnum[i],
                      .mass = model->body_mass[i],
                      .mobility = model->body_invweight0[2 * i],
                      .turning_mobility = model->body_invweight0[2 * i + 1]};
    body.first_joint = body.joint_count ? (size_t)model->body_jntadr[i] : 0;
    if (only_slides(model, i))
        body.mobility = 1 / body.mass;
    COPY_ROW(body.position, model->body_pos, i);
    COPY_ROW(body.orientation, model->body_quat, i);
    COPY_ROW(body.centre, model->body_ipos, i);
    COPY_ROW(body.principal_axes, model->body_iquat, i);
    COPY_ROW(body.inertia, model->body_inertia, i);
    TRY(LIST_PUSH(file->arena, &robot->bodies, body, err));
    for (size_t above = i; above > 0;) {
        above = robot->bodies.items[above].parent;
        robot->bodies.items[above].last = i;
    }
    return add_name(file, model->name_bodyadr[i], &robot->body_names, err);
}

static bool set_limit(const Mjcf *file, size_t i, RobotJoint *joint, Error *err) {
    const mjModel *model = file->model;
    bool is_limited = model->jnt_limited[i] && joint->type != JOINT_FREE &&
                      !mjcf_disables(file, "limit") && !mjcf_disables(file, "constraint");
    set_range(joint->range, is_limited, model->jnt_range[2 * i], model->jnt_range[2 * i + 1]);
    if (!is_limited)
        return true;
    Label owner = mjcf_label(file, "joint", i);
    if (joint->type != JOINT_BALL && 2 * model->jnt_margin[i] > joint->range[1] - joint->range[0])
        return mjcf_refuse(file, owner.chars, "a margin of over half its range", "narrow that",
                           err);
    return mjcf_softness(file, owner.chars, model->jnt_solref + mjNREF * i,
                         model->jnt_solimp + mjNIMP * i, model->jnt_margin[i], &joint->limit, err);
}

static bool add_joint(const Mjcf *file, size_t i, RobotModel *robot, Error *err) {
    static const size_t types[] = {[mjJNT_FREE] = JOINT_FREE,
                                   [mjJNT_BALL] = JOINT_BALL,
                                   [mjJNT_SLIDE] = JOINT_SLIDE,
                                   [mjJNT_HINGE] = JOINT_HINGE};
    const mjModel *model = file->model;
    RobotJoint joint = {.type = types[model->jnt_type[i]],
                        .body = (size_t)model->jnt_bodyid[i],
                        .qpos = (size_t)model->jnt_qposadr[i],
                        .dof = (size_t)model->jnt_dofadr[i],
                        .stiffness = model->jnt_stiffness[i]};
    COPY_ROW(joint.position, model->jnt_pos, i);
    COPY_ROW(joint.axis, model->jnt_axis, i);
    set_range(joint.force_range, mjcf_number(file, "jnt_actfrclimited", i, 0, 0) != 0,
              mjcf_number(file, "jnt_actfrcrange", i, 0, 0),
              mjcf_number(file, "jnt_actfrcrange", i, 1, 0));
    return set_limit(file, i, &joint, err) && LIST_PUSH(file->arena, &robot->joints, joint, err) &&
           add_name(file, model->name_jntadr[i], &robot->joint_names, err);
}

static bool add_dof(const Mjcf *file, size_t i, RobotModel *robot, Error *err) {
    const mjModel *model = file->model;
    RobotDof dof = {.body = (size_t)model->dof_bodyid[i],
                    .parent =
                        model->dof_parentid[i] < 0 ? NO_PARENT : (size_t)model->dof_parentid[i],
                    .armature = model->dof_armature[i],
                    .damping = model->dof_damping[i],
                    .mobility = model->dof_invweight0[i]};
    if (only_slides(model, dof.body))
        dof.mobility = robot->bodies.items[dof.body].mobility;
    return LIST_PUSH(file->arena, &robot->dofs, dof, err);
}

static size_t geom_type(int type) {
    static const int types[] = {
        [GEOM_PLANE] = mjGEOM_PLANE,       [GEOM_SPHERE] = mjGEOM_SPHERE,
        [GEOM_CAPSULE] = mjGEOM_CAPSULE,   [GEOM_BOX] = mjGEOM_BOX,
        [GEOM_CYLINDER] = mjGEOM_CYLINDER, [GEOM_ELLIPSOID] = mjGEOM_ELLIPSOID};
    size_t own = 0;
    while (own < GEOM_OTHER && types[own] != type)
        own++;
    return own;
}

static bool add_geom(const Mjcf *file, size_t i, RobotModel *robot, Error *err) {
    const mjModel *model = file->model;
    RobotGeom geom = {.type = geom_type(model->geom_type[i]),
                      .body = (size_t)model->geom_bodyid[i]};
    COPY_ROW(geom.position, model->geom_pos, i);
    COPY_ROW(geom.orientation, model->geom_quat, i);
    COPY_ROW(geom.size, model->geom_size, i);
    for (size_t k = 0; k < 4; k++)
        geom.colour[k] = model->geom_rgba[4 * i + k];
    return LIST_PUSH(file->arena, &robot->geoms, geom, err);
}

static bool add_actuator(const Mjcf *file, size_t i, RobotModel *robot, Error *err) {
    const mjModel *model = file->model;
    RobotActuator actuator = {.joint = (size_t)model->actuator_trnid[2 * i]};
    if (!mjcf_disables(file, "actuation"))
        COPY_ROW(actuator.gear, model->actuator_gear, i);
    for (size_t k = 0; k < 3; k++) {
        if (k == 0 || model->actuator_gaintype[i] == mjGAIN_AFFINE)
            actuator.gain[k] = model->actuator_gainprm[i * mjNGAIN + k];
        if (model->actuator_biastype[i] == mjBIAS_AFFINE)
            actuator.bias[k] = model->actuator_biasprm[i * mjNBIAS + k];
    }
    set_range(actuator.ctrl_range,
              model->actuator_ctrllimited[i] && !mjcf_disables(file, "clampctrl"),
              model->actuator_ctrlrange[2 * i], model->actuator_ctrlrange[2 * i + 1]);
    set_range(actuator.force_range, model->actuator_forcelimited[i],
              model->actuator_forcerange[2 * i], model->actuator_forcerange[2 * i + 1]);
    return LIST_PUSH(file->arena, &robot->actuators, actuator, err) &&
           add_name(file, model->name_actuatoradr[i], &robot->actuator_names, err);
}

static bool describe(const Mjcf *file, RobotModel *robot, Error *err) {
    const mjModel *model = file->model;
    *robot = (RobotModel){file->path, .options = options_of(file)};
    for (size_t i = 0; i < (size_t)model->nq; i++)
        TRY(LIST_PUSH(file->arena, &robot->rest_pose, model->qpos0[i], err) &&
            LIST_PUSH(file->arena, &robot->spring_pose, model->qpos_spring[i], err));
    for (size_t i = 0; i < (size_t)model->nbody; i++)
        TRY(add_body(file, i, robot, err));
    for (size_t i = 0; i < (size_t)model->njnt; i++)
        TRY(add_joint(file, i, robot, err));
    for (size_t i = 0; i < (size_t)model->nv; i++)
        TRY(add_dof(file, i, robot, err));
    for (size_t i = 0; i < (size_t)model->ngeom; i++)
        TRY(add_geom(file, i, robot, err));
    for (size_t i = 0; i < (size_t)model->nu; i++)
        TRY(add_actuator(file, i, robot, err));
    return mjcf_find_pairs(file, robot, err);
}

bool robot_load(Arena *arena, const char *path, Origin named_at, RobotModel *robot, Error *err) {
    Mjcf file;
    TRY(mjcf_open(arena, path, named_at, &file, err));
    bool is_loaded = mjcf_check_features(&file, err) && describe(&file, robot, err);
    mjcf_close(&file);
    return is_loaded;
}
