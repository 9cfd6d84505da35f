#include "engine/world/world.h"

#include <string.h>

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

bool world_prepare(Job *job, Study *study, size_t *genomes, Error *err) {
    const Config *config = &job->config;
    TRY(prepare_study(job, study, err));
    *genomes = evolves(config) ? config->evolve.population : config->world.population;
    return true;
}

bool world_first_contest(Study *study, size_t genome, Contest *contest, Error *err) {
    const Job *job = study->job;
    const Config *config = &job->config;
    char *bytes;
    double *positions;
    TRY(NEW(job->arena, bytes, study->genes.bytes, err));
    TRY(NEW(job->arena, positions, study->genes.count, err));
    *contest = (Contest){bytes,
                         genome,
                         1,
                         study_first_trials(study),
                         evolves(config) ? TRIALS_OF_GENERATIONS : config->world.trial_set,
                         .steps = config->world.steps};
    if (evolves(config))
        return study_first_member(study, genome, bytes, err);
    study_genome(study, genome, positions, bytes);
    return true;
}
