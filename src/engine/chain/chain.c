#include "engine/chain/chain.h"

bool chain_run(Job *job, Error *err) {
    return refuse(err, (Origin){job->config.model.file, 0},
                  "this version of simrun cannot run chain models");
}

bool chain_check(Job *job, FILE *out, Error *err) {
    (void)out;
    return chain_run(job, err);
}
