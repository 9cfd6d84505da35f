// What the solver needs of the pose: the limits' rows, the shapes, and which sites are near.
#include <math.h>

#include "robot/code/writer.h"

static Term ball_distance(Listing *listing, const RobotJoint *joint, Triple *direction) {
    Triple turn = quaternion_rotation_vector(listing, quaternion_read(listing, joint->qpos));
    Term angle = term_apply(listing, triple_dot(turn, turn), term_of(0), "sqrt($)");
    *direction = triple_scale(turn, term_apply(listing, angle, term_of(0), "-1 / fmax($, 1e-15)"));
    return term_subtract(term_of(fmax(joint->range[0], joint->range[1])), angle);
}

static Term range_distance(Listing *listing, const RobotJoint *joint, Triple *direction) {
    Term position = term_read(listing, "qpos[%zu]", joint->qpos);
    Term below = term_subtract(position, term_of(joint->range[0]));
    Term above = term_subtract(term_of(joint->range[1]), position);
    direction->at[0] = term_apply(listing, below, above, "$ < $ ? 1.0 : -1.0");
    return term_apply(listing, below, above, "fmin($, $)");
}

// A row's residual starts as minus its reference acceleration.
static bool write_limit(Writer *writer, const RobotJoint *joint, Error *err) {
    Listing *listing = writer->listing;
    const Softness *soft = &joint->limit;
    LimitRow row = {.dof = joint->dof};
    Term distance = joint->type == JOINT_BALL ? ball_distance(listing, joint, &row.direction)
                                              : range_distance(listing, joint, &row.direction);
    Term gap = term_subtract(distance, term_of(soft->margin));
    Term impedance = term_apply(listing, gap, term_of(0), "simrun_impedance($, %s, %s, %s, %s, %s)",
                                real_text(soft->shallow).chars, real_text(soft->deep).chars,
                                real_text(1 / soft->width).chars, real_text(soft->midpoint).chars,
                                real_text(soft->power).chars);
    Term weight =
        term_apply(listing, impedance, term_of(writer->robot->dofs.items[row.dof].mobility),
                   "simrun_row_weight($, $)");
    Term speed = triple_dot(row.direction, triple_read(listing, "qvel", row.dof));
    Term spring = term_scale(term_multiply(impedance, gap), soft->stiffness);
    term_store(listing, term_apply(listing, gap, weight, "$ < 0 ? $ : 0"), "limits[%zu].weight",
               writer->limits.count);
    term_store(listing, term_add(spring, term_scale(speed, soft->damping)), "limits[%zu].residual",
               writer->limits.count);
    return LIST_PUSH(writer->arena, &writer->limits, row, err);
}

bool write_limits(Writer *writer, Error *err) {
    for (size_t i = 0; i < writer->robot->joints.count; i++) {
        const RobotJoint *joint = &writer->robot->joints.items[i];
        TRY((isinf(joint->range[0]) && isinf(joint->range[1])) || write_limit(writer, joint, err));
    }
    return true;
}

typedef struct {
    const RobotGeom *geom;
    Triple centre, axis; // a plane's axis is its normal
    Triple corner;       // from the middle of its box
} Placed;

static Placed place_shape(const Writer *writer, size_t number) {
    Shape shape = writer->shapes.items[number];
    const RobotGeom *geom = &writer->robot->geoms.items[shape.geom];
    const BodyState *body = &writer->bodies[geom->body];
    Matrix turn = matrix_of_quaternion(quaternion_of(geom->orientation));
    Placed placed = {geom, .axis = matrix_apply(&body->rotation, turn.columns[2])};
    placed.corner = matrix_apply(&body->rotation, matrix_apply(&turn, shape_corner(geom, shape)));
    Triple centre =
        triple_add(body->position, matrix_apply(&body->rotation, triple_of(geom->position)));
    centre = triple_add(centre, placed.corner);
    placed.centre = triple_add(centre, triple_subtract(body->origin, writer->contact_origin));
    return placed;
}

static double reach_of(const RobotGeom *geom) {
    return geom->size[0] + (geom->type == GEOM_CAPSULE ? geom->size[1] : 0);
}

// Below 0 if the site's shapes may touch. Only a box's lower corners do.
static Term clearance(const Writer *writer, const Site *site) {
    Placed a = place_shape(writer, site->shapes[0]), b = place_shape(writer, site->shapes[1]);
    double margin = site->pair->softness.margin;
    Triple apart = triple_subtract(b.centre, a.centre);
    if (a.geom->type != GEOM_PLANE) {
        double reach = reach_of(a.geom) + reach_of(b.geom) + margin;
        return triple_add_dot(term_of(-reach * reach), apart, apart);
    }
    apart = triple_add(apart, triple_scale(b.axis, term_of(site->end * b.geom->size[1])));
    if (b.geom->type != GEOM_BOX)
        return triple_add_dot(term_of(-margin - b.geom->size[0]), apart, a.axis);
    Term height = triple_add_dot(term_of(-margin), apart, a.axis);
    return term_apply(writer->listing, height, triple_dot(b.corner, a.axis), "fmax($, $)");
}

void store_motion(const Writer *writer, size_t body, Spatial motion) {
    bool is_used = false;
    for (const Site *site = writer->sites.items; site != LIST_END(writer->sites); site++)
        is_used |= site_weld(writer, site, 0) == body || site_weld(writer, site, 1) == body;
    if (!is_used)
        return;
    motion = motion_for_contacts(writer, body, motion);
    triple_store(writer->listing, motion.angular, "motions", body, 0);
    triple_store(writer->listing, motion.linear, "motions", body, 3);
}

// The first site has the highest bit of the first word.
void write_shapes(const Writer *writer) {
    Listing *listing = writer->listing;
    for (size_t i = 0; i < writer->shapes.count; i++) {
        Placed placed = place_shape(writer, i);
        triple_store(listing, placed.centre, "shapes", i, 0);
        triple_store(listing, placed.axis, "shapes", i, 3);
    }
    for (size_t i = 0; i < writer->sites.count; i++)
        listing_add(listing, clearance(writer, &writer->sites.items[i]),
                    "near[%zu] %s $ < 0 ? %#xu : 0;", i / 32, i % 32 ? "|=" : "=",
                    0x80000000U >> i % 32);
    for (size_t i = 0; i < writer->robot->bodies.count; i++)
        store_motion(writer, i, writer->bodies[i].velocity);
}
