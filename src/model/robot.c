#include "model/robot.h"

#include <string.h>

#include "base/numbers.h"
#include "base/source.h"
#include "base/spelling.h"
#include "lang/library.h"
#include "model/reading.h"
#include "robot/code/code.h"

static const char HEADER[] = "simrun/robot.h", PARTS[] = "simrun/robot/";
static const char STAND_IN[] = "simrun/robot/stand_in.h";

static bool offer_sizes(Model *model, Error *err) {
    const RobotModel *robot = model->robot;
    const Size sizes[] = {
        {"NQ", .value = robot->rest_pose.count, .reason = "the robot's positions"},
        {"NV", .value = robot->dofs.count, .reason = "the robot's degrees of freedom"},
        {"NU", .value = robot->actuators.count, .reason = "the robot's actuators"},
        {"NBODY", .value = robot->bodies.count, .reason = "the robot's bodies"},
    };
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        Size size = sizes[i];
        size.origin = (Origin){.file = robot->path};
        TRY(model_offer_size(model, size, err));
    }
    return true;
}

bool robot_attach(Model *model, const Config *config, Error *err) {
    if (!config->model.robot)
        return true;
    RobotModel *robot;
    TRY(NEW(model->arena, robot, 1, err));
    TRY(robot_load(model->arena, config->model.robot, config_origin(config, "model.robot"), robot,
                   err));
    model->robot = robot;
    const char *text = model->reading->robot_declarations =
        robot_declarations(model->arena, robot, err);
    return text && library_read(unit_of(model), robot->path, text, err) && offer_sizes(model, err);
}

bool robot_take_header(Model *model, const char *header, Origin origin, Error *err) {
    if (strncmp(header, PARTS, strlen(PARTS)) == 0)
        return refuse(err, origin, "<%s> is only a part; include <%s>", header, HEADER);
    if (strcmp(header, HEADER) != 0)
        return true;
    model->reading->has_robot_header = true;
    return model->robot ||
           refuse(err, origin, "<%s> needs a robot; name its file with [model] robot", HEADER);
}

bool robot_check_used(const Model *model, const Config *config, Error *err) {
    return !model->robot || model->reading->has_robot_header ||
           refuse(err, config_origin(config, "model.robot"),
                  "%s has no use for a robot; remove this key, or #include <%s> there",
                  config->model.file, HEADER);
}

bool robot_stand_in(const Model *model, Error *err) {
    if (!model->robot)
        return true;
    const char *tables = robot_stand_in_tables(model->arena, model->robot, err);
    return tables && library_read(unit_of(model), model->robot->path, tables, err) &&
           library_read(unit_of(model), STAND_IN, embedded_text(STAND_IN), err);
}

static bool takes_steps(const Function *function, Map *seen) {
    static const char steps[] = "robot_step robot_step_with robot_advance robot_advance_with";
    if (function->kind != FUNCTION_AUTHOR)
        return word_among(function->name, steps);
    if (map_find(*seen, function))
        return false;
    map_set(seen, function, seen);
    EACH (Expression, use, every_node(function->body))
        if (use->callee && takes_steps(use->callee, seen))
            return true;
    return false;
}

typedef struct {
    const Tree *tree;
    const char *obstacle;
} Inquiry;

static void find_other_steps(void *context) {
    Inquiry *inquiry = context;
    Map seen = {0};
    EACH_ITEM (Function, function, inquiry->tree->functions)
        if (function->device_name == function->name && // as only a hook's is
            !word_among(function->name, "act interact") && takes_steps(function, &seen))
            inquiry->obstacle = "a model that steps its robot only in act and interact";
}

bool robot_obstacle_to_lanes(const Model *model, const char **obstacle, Error *err) {
    Inquiry inquiry = {&unit_of(model)->parsed.tree, NULL};
    TRY(unit_run(unit_of(model), false, find_other_steps, &inquiry, err));
    *obstacle = !model->robot                        ? "a [model] robot"
                : model->agents > 1 || model->bodies ? "one agent, and no rigid bodies"
                : unit_of(model)->parsed.prints      ? "a model without printf"
                                                     : inquiry.obstacle;
    return true;
}

bool robot_write(const Model *model, Source *source, Error *err) {
    if (!model->robot)
        return true;
    bool has_both = model_borrowed(model, "robot_advance_with");
    RobotUses uses = {.changes = has_both || model_borrowed(model, "robot_step_with"),
                      .readings = has_both || model_borrowed(model, "robot_advance") ||
                                  model_borrowed(model, "robot_read"),
                      .lanes = model->robot_lanes};
    source_include(source, HEADER);
    source->origin = (Origin){0};
    return robot_write_code(model->robot, uses, source, err);
}
