#define XXH_INLINE_ALL
#include <xxhash.h>

#include "robot/robot.h"

#define HASH_LIST(list, seed) \
    XXH3_64bits_withSeed((list).items, (list).count * sizeof *(list).items, seed)

static uint64_t hash_names(const StringList *names, uint64_t hash) {
    for (size_t i = 0; i < names->count; i++)
        hash = XXH3_64bits_withSeed(names->items[i], strlen(names->items[i]), hash);
    return hash;
}

uint64_t robot_fingerprint(const RobotModel *robot) {
    uint64_t hash = XXH3_64bits(&robot->options, sizeof robot->options);
    hash = HASH_LIST(robot->rest_pose, hash);
    hash = HASH_LIST(robot->spring_pose, hash);
    hash = HASH_LIST(robot->bodies, hash);
    hash = HASH_LIST(robot->joints, hash);
    hash = HASH_LIST(robot->dofs, hash);
    hash = HASH_LIST(robot->geoms, hash);
    hash = HASH_LIST(robot->pairs, hash);
    hash = HASH_LIST(robot->actuators, hash);
    hash = hash_names(&robot->body_names, hash);
    hash = hash_names(&robot->joint_names, hash);
    return hash_names(&robot->actuator_names, hash);
}
