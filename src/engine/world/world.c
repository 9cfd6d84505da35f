#include "engine/world/world.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "engine/world/study.h"

enum { CHECKED_STEPS = 10 };

// What those steps may make of rounding, as a share of the fitness, or of 1 if that is more.
static const double ROUNDING = 1e-3;

static const char *const space_names[] = {
    [SPACE_PRIVATE] = "private", [SPACE_LOCAL] = "local", [SPACE_GLOBAL] = "global"};

typedef struct {
    AddressSpace space; // SPACE_AUTO until one has run
    double fitness;
} Reading;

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

// The first steps of the first genome's first trial.
static bool try_model(Study *study, double *fitness, Error *err) {
    Job *job = study->job;
    Rollouts *rollouts = &study->rollouts;
    Source source = source_new(job->arena);
    world_plan_write(&job->model, &rollouts->plan, &source);
    TRY(rollouts_open(rollouts, &source, 1, 1, err));
    char *genome;
    double *positions;
    TRY(NEW(job->arena, genome, study->genes.bytes, err));
    TRY(NEW(job->arena, positions, study->genes.count, err));
    study_genome(study, 0, positions, genome);
    rollouts->wave.steps = (unsigned)min_size(job->config.world.steps, CHECKED_STEPS);
    Contest contest = {genome, 0, 1, 1, TRIALS_FOR_TESTING};
    return rollouts_score(rollouts, contest, fitness, NULL, err);
}

static bool check_reading(const Job *job, Reading now, Reading before, Error *err) {
    Origin origin = {job->config.model.file, 0};
    if (!isfinite(now.fitness))
        return refuse(err, origin,
                      "the first genome's fitness is not finite with shared = %s; look for a "
                      "division by zero, an unstable step or an index out of range",
                      space_names[now.space]);
    return before.space == SPACE_AUTO ||
           fabs(now.fitness - before.fitness) <= ROUNDING * fmax(fabs(now.fitness), 1) ||
           refuse(err, origin,
                  "the same trial has fitness %.6g with shared = %s, but %.6g with shared = %s; "
                  "look for an index out of range, or a variable that is read before it is set",
                  before.fitness, space_names[before.space], now.fitness, space_names[now.space]);
}

static bool check_space(Study *study, AddressSpace space, Reading *last, FILE *out, Error *err) {
    Job *job = study->job;
    job->config.device.shared = space;
    job->config.world.layout = space == SPACE_LOCAL ? LAYOUT_AGENTS : LAYOUT_WORLDS;
    study->rollouts = (Rollouts){.job = job};
    // The model has been planned once, so only the room in this space can be lacking.
    if (!world_plan(job, &study->rollouts.plan, err)) {
        fprintf(out, "shared = %s: too large, so not built\n", space_names[space]);
        return true;
    }
    double fitness;
    if (!try_model(study, &fitness, err)) {
        error_append(err, "\nThis was with shared = %s", space_names[space]);
        return false;
    }
    fprintf(out, "shared = %s: compiles; fitness %.6g after %zu steps\n", space_names[space],
            fitness, (size_t)study->rollouts.steps_run);
    Reading before = *last;
    *last = (Reading){space, fitness};
    return check_reading(job, *last, before, err);
}

bool world_check(Job *job, FILE *out, Error *err) {
    Study study;
    TRY(prepare_study(job, &study, err));
    Reading last = {.space = SPACE_AUTO};
    for (AddressSpace space = SPACE_PRIVATE; space <= SPACE_GLOBAL; space++)
        TRY(check_space(&study, space, &last, out, err));
    fprintf(out, "%s compiles; agents: %zu; genes: %zu\n", job->config.model.file,
            job->model.agents, study.genes.count);
    return true;
}
