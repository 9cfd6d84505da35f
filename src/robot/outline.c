// docs/guide/report.md describes the rows.
#include <math.h>

#include "base/numbers.h"
#include "base/text.h"
#include "robot/robot.h"

static void write_numbers(Text *text, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        text_printf(text, ",%.7g", isfinite(numbers[i]) ? numbers[i] : 0);
}

#define WRITE_ALL(text, array) write_numbers(text, array, LENGTH(array))

const char *robot_outline(Arena *arena, const RobotModel *robot, Error *err) {
    Text text = {.arena = arena};
    text_printf(&text, "{\"nq\":%zu,\"bodies\":[", robot->rest_pose.count);
    for (size_t i = 0; i < robot->bodies.count; i++) {
        const RobotBody *body = &robot->bodies.items[i];
        text_printf(&text, "%s[%zu", i ? "," : "", body->parent);
        WRITE_ALL(&text, body->position);
        WRITE_ALL(&text, body->orientation);
        text_printf(&text, "]");
    }
    text_printf(&text, "],\"joints\":[");
    for (size_t i = 0; i < robot->joints.count; i++) {
        const RobotJoint *joint = &robot->joints.items[i];
        text_printf(&text, "%s[%zu,%zu,%zu", i ? "," : "", joint->type, joint->body, joint->qpos);
        write_numbers(&text, robot->rest_pose.items + joint->qpos, 1);
        WRITE_ALL(&text, joint->position);
        WRITE_ALL(&text, joint->axis);
        text_printf(&text, "]");
    }
    text_printf(&text, "],\"geoms\":[");
    for (size_t i = 0; i < robot->geoms.count; i++) {
        const RobotGeom *geom = &robot->geoms.items[i];
        text_printf(&text, "%s[%zu,%zu", i ? "," : "", geom->type, geom->body);
        WRITE_ALL(&text, geom->position);
        WRITE_ALL(&text, geom->orientation);
        WRITE_ALL(&text, geom->size);
        WRITE_ALL(&text, geom->colour);
        text_printf(&text, "]");
    }
    text_printf(&text, "]}");
    return text_finish(&text, err);
}
