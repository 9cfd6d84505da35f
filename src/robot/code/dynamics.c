// The mass matrix, by composite bodies, and the forces of motion, by Newton and Euler.
#include <math.h>
#include <stdio.h>

#include "robot/code/writer.h"

Spatial outside_force(const Writer *writer, size_t body) {
    if (!writer->uses.changes)
        return (Spatial){0};
    char row[64];
    snprintf(row, sizeof row, "changes->xfrc_applied[%zu]", body);
    Triple force = triple_read(writer->listing, row, 0);
    return spatial_force_at(writer->bodies[body].centre, force,
                            triple_read(writer->listing, row, 3));
}

// -(linear + quadratic |speed|) speed
static Term resistance(Listing *listing, Term speed, double linear, double quadratic) {
    if (term_is_zero(speed))
        return speed;
    Term size = term_apply(listing, speed, term_of(0), "fabs($)");
    return term_multiply(speed, term_add(term_of(-linear), term_scale(size, -quadratic)));
}

bool is_in_fluid(const RobotModel *robot) {
    return robot->options.density != 0 || robot->options.viscosity != 0;
}

// The fluid meets a box of the body's inertia, with the half sides r. Its viscous part is that of a
// sphere of their mean.
Drag drag_of(const RobotModel *robot, const RobotBody *body) {
    const RobotOptions *options = &robot->options;
    if (body->mass < 1e-15)
        return (Drag){0};
    const double *moments = body->inertia;
    double r[3];
    for (size_t k = 0; k < 3; k++)
        r[k] = sqrt(1.5 * fmax(moments[(k + 1) % 3] + moments[(k + 2) % 3] - moments[k], 1e-15) /
                    body->mass);
    double radius = (r[0] + r[1] + r[2]) / 3, viscous = M_PI * options->viscosity * radius;
    Drag drag = {.viscous = {6 * viscous, 8 * viscous * radius * radius}};
    for (size_t k = 0; k < 3; k++) {
        double a = r[(k + 1) % 3], b = r[(k + 2) % 3];
        drag.quadratic[0][k] = 2 * options->density * a * b;
        drag.quadratic[1][k] = options->density * r[k] * (pow(a, 4) + pow(b, 4)) / 2;
    }
    return drag;
}

static Spatial fluid_force(const Writer *writer, const RobotBody *body, const BodyState *state) {
    if (!is_in_fluid(writer->robot))
        return (Spatial){0};
    Drag drag = drag_of(writer->robot, body);
    const Matrix *axes = &state->principal_axes;
    Triple flow = spatial_at(state->velocity, state->centre);
    flow = triple_subtract(flow, triple_of(writer->robot->options.wind));
    Triple force = matrix_apply_transpose(axes, flow);
    Triple torque = matrix_apply_transpose(axes, state->velocity.angular);
    for (size_t k = 0; k < 3; k++) {
        force.at[k] =
            resistance(writer->listing, force.at[k], drag.viscous[0], drag.quadratic[0][k]);
        torque.at[k] =
            resistance(writer->listing, torque.at[k], drag.viscous[1], drag.quadratic[1][k]);
    }
    force = matrix_apply(axes, force);
    return spatial_force_at(state->centre, force, matrix_apply(axes, torque));
}

// Of a body with joints: what is welded to it, and then all that it carries.
typedef struct {
    Inertia own, carried;
    Spatial force;
} Load;

static void add_rows(Writer *writer, size_t body, const Load *load) {
    const RobotDof *dofs = writer->robot->dofs.items;
    for (size_t i = 0; i < writer->dof_count; i++) {
        if (dofs[i].body != body)
            continue;
        Term *row = writer->mass + i * writer->dof_count;
        Spatial momentum = inertia_apply(&load->carried, writer->axes[i]);
        for (size_t j = i; j != NO_PARENT; j = dofs[j].parent)
            row[j] = spatial_dot(writer->axes[j], momentum);
        row[i] = term_add(row[i], term_of(dofs[i].armature));
        writer->forces[i] = spatial_dot(writer->axes[i], load->force);
    }
}

static void add_body(Writer *writer, size_t number, Load *loads) {
    const RobotBody *bodies = writer->robot->bodies.items, *body = &bodies[number];
    const BodyState *state = &writer->bodies[number];
    Load *load = &loads[body->weld], *above = &loads[bodies[body->parent].weld];
    inertia_add(&load->own, &state->inertia);
    load->force = spatial_add(load->force, fluid_force(writer, body, state));
    load->force = spatial_add(load->force, outside_force(writer, number));
    if (body->weld != number)
        return;
    Spatial needed =
        spatial_cross_force(state->velocity, inertia_apply(&load->own, state->velocity));
    needed = spatial_add(needed, inertia_apply(&load->own, state->drift));
    load->force = spatial_add(load->force, spatial_scale(needed, term_of(-1)));
    inertia_add(&load->carried, &load->own);
    add_rows(writer, number, load);
    inertia_add(&above->carried, &load->carried);
    above->force = spatial_add(above->force, load->force);
}

bool write_dynamics(Writer *writer, Error *err) {
    const RobotModel *robot = writer->robot;
    Load *loads;
    TRY(NEW(writer->arena, loads, robot->bodies.count, err) &&
        NEW(writer->arena, writer->mass, writer->dof_count * writer->dof_count, err) &&
        NEW(writer->arena, writer->forces, writer->dof_count, err));
    for (size_t i = robot->bodies.count; i-- > 1;)
        if (robot->bodies.items[i].weld)
            add_body(writer, i, loads);
    Term *driven;
    TRY(NEW(writer->arena, driven, writer->dof_count, err));
    add_actuator_forces(writer, driven);
    add_spring_forces(writer, driven);
    for (size_t i = 0; i < writer->dof_count; i++)
        writer->forces[i] = with_passive_forces(writer, i, term_add(writer->forces[i], driven[i]));
    return true;
}
