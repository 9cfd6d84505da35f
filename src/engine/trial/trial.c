#include "engine/trial/trial.h"

bool trial_run(Job *job, Error *err) {
    return refuse(err, (Origin){job->config.model.file, 0},
                  "this version of simrun cannot run trial models");
}

bool trial_check(Job *job, FILE *out, Error *err) {
    (void)out;
    return trial_run(job, err);
}
