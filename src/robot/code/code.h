// The device's code for one robot. kernels/simrun/robot has the parts that all robots share.
#pragma once

#include "base/source.h"
#include "robot/robot.h"

// What a model asks of its robot, beyond plain steps.
typedef struct {
    bool changes, readings;
    size_t lanes; // that share its joints, by tables; 0 for straight code on one work-item
} RobotUses;

// What must come before <simrun/robot.h>: the sizes, the time step and the names. NULL on failure.
MUST_USE const char *robot_declarations(Arena *arena, const RobotModel *robot, Error *err);

// What must come before simrun/robot/stand_in.h. NULL on failure.
MUST_USE const char *robot_stand_in_tables(Arena *arena, const RobotModel *robot, Error *err);

// The memory that lanes need to share its joints.
typedef struct {
    size_t local_reals, global_reals;
} RobotRoom;

MUST_USE bool robot_measure_room(const RobotModel *robot, size_t lanes, RobotRoom *room,
                                 Error *err);

// What must come after <simrun/robot.h>.
MUST_USE bool robot_write_code(const RobotModel *robot, RobotUses uses, Source *source, Error *err);
