// Stands in for mjcf/ in a build without MuJoCo.
#include "robot/robot.h"

bool robot_load(Arena *arena, const char *path, Origin named_at, RobotModel *robot, Error *err) {
    (void)arena, (void)robot;
    return refuse(err, named_at,
                  "this simrun was built without MuJoCo's library, which it needs to read '%s'; "
                  "install that (libmujoco-dev on Debian), and run ./bootstrap again",
                  path);
}
