// Fills a RobotReadings. As in MuJoCo, the members whose names start with c are taken at the centre
// of mass of the body's whole tree.
#include <stdio.h>

#include "robot/code/writer.h"

static Triple in_world(const BodyState *body, Triple position) {
    return triple_add(body->origin, position);
}

// Of the bodies from `first` to `last`, relative to `origin`.
static Triple centre_of_mass(const Writer *writer, size_t first, size_t last, Triple origin) {
    Term mass = term_of(0);
    Triple moment = {0};
    for (const BodyState *body = writer->bodies + first; body <= writer->bodies + last; body++) {
        Triple centre = triple_add(body->centre, triple_subtract(body->origin, origin));
        mass = term_add(mass, body->inertia.mass);
        moment = triple_add(moment, triple_scale(centre, body->inertia.mass));
    }
    if (term_is_zero(mass))
        return writer->bodies[first].centre;
    return triple_scale(moment, term_apply(writer->listing, mass, term_of(0), "1 / $"));
}

static void store_pose(const Writer *writer, size_t number) {
    Listing *listing = writer->listing;
    const BodyState *body = &writer->bodies[number];
    triple_store(listing, in_world(body, body->position), "out->xpos", number, 0);
    term_store(listing, body->orientation.w, "out->xquat[%zu][0]", number);
    triple_store(listing, body->orientation.v, "out->xquat", number, 1);
    triple_store(listing, in_world(body, body->centre), "out->xipos", number, 0);
    triple_store(listing, spatial_at(body->velocity, body->position), "out->velocity", number, 0);
}

static void store_inertia(const Writer *writer, size_t number, Triple centre) {
    static const size_t entries[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    const RobotBody *body = &writer->robot->bodies.items[number];
    const BodyState *state = &writer->bodies[number];
    Inertia inertia = inertia_of(body->mass, body->inertia, &state->principal_axes,
                                 triple_subtract(state->centre, centre));
    if (body->mass > 0)
        inertia = inertia_scale(inertia, term_scale(state->inertia.mass, 1 / body->mass));
    for (size_t k = 0; k < 6; k++)
        term_store(writer->listing, inertia.rotational.columns[entries[k][0]].at[entries[k][1]],
                   "out->cinert[%zu][%zu]", number, k);
    triple_store(writer->listing, inertia.moment, "out->cinert", number, 6);
    term_store(writer->listing, inertia.mass, "out->cinert[%zu][9]", number);
}

// On entry, cfrc_ext has the contacts' forces, with their torques about the origin of contacts.
static void store_force(const Writer *writer, size_t number, Triple centre) {
    Listing *listing = writer->listing;
    char row[64];
    snprintf(row, sizeof row, "out->cfrc_ext[%zu]", number);
    Triple torque = triple_read(listing, row, 0), force = triple_read(listing, row, 3);
    Triple point = triple_subtract(writer->contact_origin, writer->bodies[number].origin);
    Spatial sum = spatial_force_at(point, force, torque);
    sum = spatial_add(sum, outside_force(writer, number));
    sum = number ? spatial_force_at(triple_scale(centre, term_of(-1)), sum.linear, sum.angular)
                 : (Spatial){0};
    triple_store(listing, sum.angular, "out->cfrc_ext", number, 0);
    triple_store(listing, sum.linear, "out->cfrc_ext", number, 3);
}

bool write_readings(Writer *writer, Error *err) {
    const RobotModel *robot = writer->robot;
    Listing *listing = writer->listing;
    Term *driven;
    TRY(NEW(writer->arena, driven, writer->dof_count, err));
    listing_open(listing, "void simrun_robot_describe(const real *qpos, const real *qvel, "
                          "const real *ctrl, const RobotChanges *changes, RobotReadings *out)");
    write_kinematics(writer);
    for (size_t i = 0; i < robot->bodies.count; i++) {
        const BodyState *body = &writer->bodies[i];
        size_t root = robot->bodies.items[i].root;
        Triple centre =
            i ? centre_of_mass(writer, root, robot->bodies.items[root].last, body->origin)
              : (Triple){0};
        store_pose(writer, i);
        triple_store(listing, body->velocity.angular, "out->cvel", i, 0);
        triple_store(listing, spatial_at(body->velocity, centre), "out->cvel", i, 3);
        store_inertia(writer, i, centre);
        store_force(writer, i, centre);
    }
    Triple centre = centre_of_mass(writer, 0, robot->bodies.count - 1, writer->contact_origin);
    centre = triple_add(centre, writer->contact_origin);
    for (size_t k = 0; k < 3; k++)
        term_store(listing, centre.at[k], "out->centre_of_mass[%zu]", k);
    add_actuator_forces(writer, driven);
    for (size_t i = 0; i < writer->dof_count; i++)
        term_store(listing, driven[i], "out->qfrc_actuator[%zu]", i);
    return true;
}
