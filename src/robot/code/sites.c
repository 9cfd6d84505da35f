// The places where the robot may touch something, in the order in which the solver takes them.
#include "robot/code/writer.h"

enum { BOX_CORNERS = 8 };

static size_t geom_weld(const RobotModel *robot, size_t geom) {
    return robot->bodies.items[robot->geoms.items[geom].body].weld;
}

size_t site_weld(const Writer *writer, const Site *site, size_t side) {
    return geom_weld(writer->robot, site->pair->geoms[side]);
}

bool dof_moves_site(const Writer *writer, size_t dof, const Site *site) {
    return dof_moves_body(writer->robot, dof, site_weld(writer, site, 0)) !=
           dof_moves_body(writer->robot, dof, site_weld(writer, site, 1));
}

Triple shape_corner(const RobotGeom *geom, Shape shape) {
    Triple corner = {0};
    for (size_t k = 0; geom->type == GEOM_BOX && k < 3; k++)
        corner.at[k] = term_of(shape.corner >> k & 1 ? geom->size[k] : -geom->size[k]);
    return corner;
}

static bool find_shape(Writer *writer, Shape shape, size_t *number, Error *err) {
    for (*number = 0; *number < writer->shapes.count; ++*number)
        if (writer->shapes.items[*number].geom == shape.geom &&
            writer->shapes.items[*number].corner == shape.corner)
            return true;
    return LIST_PUSH(writer->arena, &writer->shapes, shape, err);
}

static bool add_sites(Writer *writer, const RobotPair *pair, Error *err) {
    const RobotGeom *geoms = writer->robot->geoms.items;
    bool is_box = geoms[pair->geoms[1]].type == GEOM_BOX;
    bool has_ends =
        geoms[pair->geoms[0]].type == GEOM_PLANE && geoms[pair->geoms[1]].type == GEOM_CAPSULE;
    for (size_t k = 0; k < (is_box ? BOX_CORNERS : has_ends ? 2 : 1); k++) {
        Site site = {pair, .end = has_ends ? 1 - 2 * (int)k : 0};
        TRY(find_shape(writer, (Shape){pair->geoms[0], 0}, &site.shapes[0], err) &&
            find_shape(writer, (Shape){pair->geoms[1], is_box ? k : 0}, &site.shapes[1], err) &&
            LIST_PUSH(writer->arena, &writer->sites, site, err));
    }
    return true;
}

// A contact with something fixed belongs to the first limb that runs through its body, and a limb
// is named by the last body with joints on it. Contacts between moving bodies belong to 0.
static size_t limb_of(const RobotModel *robot, const RobotPair *pair) {
    size_t first = geom_weld(robot, pair->geoms[0]), second = geom_weld(robot, pair->geoms[1]);
    if (first && second)
        return 0;
    size_t tip = first + second;
    for (size_t body = tip + 1; body <= robot->bodies.items[tip].last; body++)
        if (robot->bodies.items[body].joint_count)
            tip = body;
    return tip;
}

bool plan_sites(Writer *writer, Error *err) {
    const RobotModel *robot = writer->robot;
    for (size_t tip = 0; tip < robot->bodies.count; tip++) {
        Limb limb = {.first = writer->sites.count};
        for (size_t i = 0; i < robot->pairs.count; i++)
            TRY(limb_of(robot, &robot->pairs.items[i]) != tip ||
                add_sites(writer, &robot->pairs.items[i], err));
        limb.end = writer->sites.count;
        TRY(limb.end == limb.first || LIST_PUSH(writer->arena, &writer->limbs, limb, err));
    }
    return true;
}
