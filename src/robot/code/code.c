#include "base/numbers.h"
#include "robot/code/writer.h"

// With more contacts than this at once, a robot's state becomes NaN.
enum { MOST_CONTACTS = 128 };

// A simrun_contact's size, and how many of them a warp keeps in local memory.
enum { CONTACT_REALS = 24, NEAR_CONTACTS = 16 };

// Two capsules that lie side by side touch twice.
static size_t contact_room(const Writer *writer) {
    const RobotGeom *geoms = writer->robot->geoms.items;
    size_t count = writer->sites.count;
    for (const Site *site = writer->sites.items; site != LIST_END(writer->sites); site++)
        count += geoms[site->pair->geoms[0]].type == GEOM_CAPSULE;
    return clamp_size(count, 1, MOST_CONTACTS);
}

static bool has_rounded_sites(const RobotModel *robot) {
    for (const RobotPair *pair = robot->pairs.items; pair != LIST_END(robot->pairs); pair++)
        if (robot->geoms.items[pair->geoms[0]].type != GEOM_PLANE)
            return true;
    return false;
}

static bool write_prepare(Writer *writer, Error *err) {
    listing_open(writer->listing,
                 "void simrun_robot_prepare(const real *qpos, const real *qvel, const real *ctrl, "
                 "const RobotChanges *changes, real *kept, simrun_limit *limits, "
                 "real (*shapes)[6], uint *near, real (*motions)[6])");
    write_kinematics(writer);
    write_shapes(writer);
    return write_dynamics(writer, err) && write_limits(writer, err);
}

static void write_rest_pose(const Writer *writer) {
    listing_open(writer->listing, "void simrun_robot_rest(real *qpos)");
    for (size_t i = 0; i < writer->robot->rest_pose.count; i++)
        term_store(writer->listing, term_of(writer->robot->rest_pose.items[i]), "qpos[%zu]", i);
}

static void write_macros(const Writer *writer, Source *source) {
    const RobotOptions *options = &writer->robot->options;
    const SourceMacro macros[] = {
        {"ROBOT_STAGES", options->is_rk4 ? 4 : 1},
        {"ROBOT_SHAPES", writer->shapes.count},
        {"ROBOT_SITES", writer->sites.count},
        {"ROBOT_ROUNDED_SITES", has_rounded_sites(writer->robot)},
        {"ROBOT_CONTACTS", contact_room(writer)},
        {"ROBOT_CHANGES", writer->uses.changes},
        {"ROBOT_READINGS", writer->uses.readings},
    };
    source_define(source, macros, LENGTH(macros));
    source_printf(source, "#define SIMRUN_ROBOT_FRICTION_HARDNESS %s\n",
                  real_text(options->friction_hardness).chars);
}

static bool write_straight(Writer *writer, Source *source, Error *err) {
    size_t hessian_length;
    TRY(write_prepare(writer, err) && write_newton(writer, &hessian_length, err));
    write_move(writer);
    const SourceMacro macros[] = {
        {"ROBOT_LIMITS", writer->limits.count},
        {"ROBOT_HESSIAN", hessian_length},
    };
    source_define(source, macros, LENGTH(macros));
    return true;
}

static size_t contacts_in_room(const Writer *writer) {
    return min_size(contact_room(writer), writer->uses.lanes > 1 ? NEAR_CONTACTS : MOST_CONTACTS);
}

static RobotRoom measure_room(const Writer *writer) {
    size_t all = contact_room(writer), near = contacts_in_room(writer);
    return (RobotRoom){room_reals(writer) + near * CONTACT_REALS + all / 2,
                       (all - near) * CONTACT_REALS};
}

static bool write_for_lanes(Writer *writer, Source *source, Error *err) {
    TRY(NEW(writer->arena, writer->forces, writer->dof_count, err));
    write_drive(writer, writer->forces);
    const SourceMacro macros[] = {
        {"ROBOT_LANES", writer->uses.lanes},
        {"ROBOT_ROOM_REALS", measure_room(writer).local_reals},
        {"ROBOT_CONTACT_REALS", CONTACT_REALS},
        {"ROBOT_CONTACTS_IN_ROOM", contacts_in_room(writer)},
    };
    source_define(source, macros, LENGTH(macros));
    source_include(source, "simrun/robot/joints/lanes.h");
    return write_links(writer, source, err);
}

static bool write_all(Writer *writer, Source *source, Error *err) {
    TRY(NEW(writer->arena, writer->bodies, writer->robot->bodies.count, err) &&
        NEW(writer->arena, writer->axes, writer->dof_count, err) && plan_sites(writer, err));
    write_macros(writer, source);
    TRY(write_tables(writer, source, err));
    TRY((writer->uses.lanes ? write_for_lanes : write_straight)(writer, source, err));
    TRY(!writer->uses.readings || write_readings(writer, err));
    write_rest_pose(writer);

    source_include(source, "simrun/robot/contacts.h");
    TRY(listing_print(writer->listing, source, err));
    source_include(source,
                   writer->uses.lanes ? "simrun/robot/joints/step.h" : "simrun/robot/step.h");
    return true;
}

bool robot_measure_room(const RobotModel *robot, size_t lanes, RobotRoom *room, Error *err) {
    Arena scratch = {0};
    Writer writer = {robot, .uses.lanes = lanes, .arena = &scratch};
    bool is_planned = plan_sites(&writer, err);
    *room = is_planned ? measure_room(&writer) : (RobotRoom){0};
    arena_free(&scratch);
    return is_planned;
}

bool robot_write_code(const RobotModel *robot, RobotUses uses, Source *source, Error *err) {
    Arena scratch = {0};
    Listing listing = {.arena = &scratch};
    Writer writer = {robot, uses, &scratch, &listing, .dof_count = robot->dofs.count};
    bool is_written = write_all(&writer, source, err);
    arena_free(&scratch);
    return is_written;
}
