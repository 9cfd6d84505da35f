#include "engine/world/world.h"

bool world_run(Job *job, Error *err) {
    return refuse(err, (Origin){job->config.model.file, 0},
                  "this version of simrun cannot run world models");
}

bool world_check(Job *job, FILE *out, Error *err) {
    (void)out;
    return world_run(job, err);
}
