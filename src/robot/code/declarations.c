// The sizes and names that <simrun/robot.h> starts from.
#include <ctype.h>
#include <string.h>

#include "robot/code/code.h"
#include "robot/code/terms.h"

enum { LONGEST_NAME = 64 };

// Only letters, digits and underscores of the user's text reach the source.
static char plain_letter(char letter) {
    return isascii(letter) && isalnum(letter) ? letter : '_';
}

static bool look_alike(const char *a, const char *b) {
    for (; *a && *b; a++, b++)
        TRY(plain_letter(*a) == plain_letter(*b));
    return *a == *b;
}

// A name that could be mistaken for another gets no constant.
static void write_name(Text *text, const char *prefix, const StringList *names, size_t i,
                       size_t value) {
    const char *name = names->items[i];
    bool is_clear = *name && strlen(name) <= LONGEST_NAME;
    for (size_t k = 0; k < names->count; k++)
        is_clear &= k == i || !look_alike(name, names->items[k]);
    if (!is_clear)
        return;
    text_printf(text, "enum { %s_", prefix);
    for (; *name; name++)
        text_printf(text, "%c", plain_letter(*name));
    text_printf(text, " = %zu };\n", value);
}

const char *robot_declarations(Arena *arena, const RobotModel *robot, Error *err) {
    Text text = {.arena = arena};
    text_printf(&text,
                "#define SIMRUN_NQ %zu\n#define SIMRUN_NV %zu\n#define SIMRUN_NU %zu\n"
                "#define SIMRUN_NBODY %zu\n#define SIMRUN_ROBOT_TIMESTEP %s\n",
                robot->rest_pose.count, robot->dofs.count, robot->actuators.count,
                robot->bodies.count, real_text(robot->options.timestep).chars);
    for (size_t i = 0; i < robot->bodies.count; i++)
        write_name(&text, "BODY", &robot->body_names, i, i);
    for (size_t i = 0; i < robot->joints.count; i++) {
        write_name(&text, "QPOS", &robot->joint_names, i, robot->joints.items[i].qpos);
        write_name(&text, "QVEL", &robot->joint_names, i, robot->joints.items[i].dof);
    }
    for (size_t i = 0; i < robot->actuators.count; i++)
        write_name(&text, "CTRL", &robot->actuator_names, i, i);
    return text_finish(&text, err);
}

const char *robot_stand_in_tables(Arena *arena, const RobotModel *robot, Error *err) {
    Text text = {.arena = arena};
    text_printf(&text, "#ifndef SIMRUN_ROBOT_STAND_IN_H\nconstant real simrun_rest_pose[] = {");
    for (size_t i = 0; i < robot->rest_pose.count; i++)
        text_printf(&text, "%s, ", real_text(robot->rest_pose.items[i]).chars);
    text_printf(&text, "};\nconstant int simrun_speed_of_place[] = {");
    for (const RobotJoint *joint = robot->joints.items; joint != LIST_END(robot->joints); joint++) {
        for (size_t k = 0; k < joint_straight_count(joint); k++)
            text_printf(&text, "%zu, ", joint->dof + k);
        if (joint_straight_count(joint) < joint_dof_count(joint))
            text_printf(&text, "-1, -1, -1, -1, ");
    }
    text_printf(&text, "};\n#endif\n");
    return text_finish(&text, err);
}
