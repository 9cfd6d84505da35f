#include "engine/world/world.h"

#include <string.h>

#include "engine/world/study.h"

static bool evolves(const Config *config) {
    return config_has(config, "evolve") && strcmp(config->evolve.optimizer, "none") != 0;
}

static bool prepare_study(Job *job, Study *study, Error *err) {
    TRY(study_plan(job, study, err));
    return evolves(&job->config) ? study_settle_evolution(study, err)
                                 : study_settle_evaluation(study, err);
}

bool world_run(Job *job, Error *err) {
    Study study;
    TRY(prepare_study(job, &study, err));
    return evolves(&job->config) ? study_evolve(&study, err) : study_evaluate(&study, err);
}
