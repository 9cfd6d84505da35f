// Evaluation: scores each genome on the same trials, a batch at a time.
#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "engine/ranking.h"
#include "engine/world/figures.h"
#include "engine/world/study.h"

enum { USUAL_POPULATION = 100, USUAL_TRIALS = 100, BATCH_BYTES = 128 << 20 };

typedef struct {
    Study *study;
    size_t batch_length;
    char *genomes; // of one batch
    double *means; // [batch_length][figures]
    double *positions;
    Layout trial_figures;
    Columns stored;
    size_t scored, best;
    double *best_means; // [figures]
} Evaluation;

bool study_settle_evaluation(Study *study, Error *err) {
    Config *config = &study->job->config;
    size_t asked = config->world.population;
    if (study->given.count && asked && asked != study->given.count)
        log_warning(config_origin(config, "world.population"),
                    "[world] population is ignored, since [world] genomes gives %zu; it counts "
                    "only with genomes = random",
                    study->given.count);
    if (study->given.count)
        config->world.population = study->given.count;
    if (config->world.population == 0)
        config->world.population = study->genes.searched ? USUAL_POPULATION : 1;
    if (config->world.trials == 0)
        config->world.trials = USUAL_TRIALS;
    return trajectory_check(study->job, config->world.trials, err);
}

static Contest contest_of(const Evaluation *evaluation, size_t first, size_t count) {
    const Config *config = &evaluation->study->job->config;
    return (Contest){
        evaluation->genomes,         first, count, config->world.trials, config->world.trial_set,
        .steps = config->world.steps};
}

static bool open_evaluation(Evaluation *evaluation, Error *err) {
    Study *study = evaluation->study;
    Job *job = study->job;
    size_t population = job->config.world.population, trials = job->config.world.trials;
    size_t figures = study->rollouts.plan.figures;
    size_t row_bytes = trials * figures * scalar_size(job->model.real);
    size_t fitting =
        min_size(rollouts_largest_wave(job, &study->rollouts.plan) * cluster_size() / trials,
                 BATCH_BYTES / study->genes.bytes);
    size_t length = divide_up(population, divide_up(population, max_size(fitting, 1)));
    evaluation->batch_length = length;
    Demand demand = {length, length * trials, length * trials, trials};
    TRY(study_open(study, demand, (double)population * (double)row_bytes, err));

    TRY(NEW(job->arena, evaluation->genomes, length * study->genes.bytes, err));
    TRY(NEW(job->arena, evaluation->means, length * figures, err));
    TRY(NEW(job->arena, evaluation->best_means, figures, err));
    TRY(NEW(job->arena, evaluation->positions, study->genes.count, err));
    LeadingAxes axes = {1, {"genome"}, {population}, length};
    Placing placing = {"evaluation", &axes, &(Axis){.name = "trial", .length = trials}, .rank = 1};
    return figures_layout(&job->model, job->model.real, &evaluation->trial_figures, err) &&
           columns_add(job->arena, job->result, placing, &evaluation->trial_figures,
                       &evaluation->stored, err);
}

static bool score_batch(Evaluation *evaluation, Error *err) {
    Study *study = evaluation->study;
    size_t first = evaluation->scored;
    size_t count = min_size(evaluation->batch_length, study->job->config.world.population - first);
    for (size_t i = 0; i < count; i++)
        study_genome(study, first + i, evaluation->positions,
                     evaluation->genomes + i * study->genes.bytes);
    TRY(rollouts_score(&study->rollouts, contest_of(evaluation, first, count), evaluation->means,
                       err));
    for (size_t i = 0; i < count; i++) {
        const double *means = evaluation->means + i * study->rollouts.plan.figures;
        if (first + i == 0 || ranks_above(means[0], evaluation->best_means[0])) {
            evaluation->best = first + i;
            memcpy(evaluation->best_means, means, study->figures.bytes);
        }
    }
    evaluation->scored += count;
    Rows rows = {study->rollouts.all_scores, .stride = evaluation->trial_figures.bytes};
    return columns_write(&evaluation->stored, first, count, rows, err);
}

static bool flush(void *run, size_t *committed, Error *err) {
    Evaluation *evaluation = run;
    *committed = evaluation->scored;
    return study_flush(evaluation->study, err);
}

static bool keep(void *run, Snapshot *snapshot, Error *err) {
    Evaluation *evaluation = run;
    return KEEP(snapshot, "genomes_scored", evaluation->scored, err) &&
           KEEP(snapshot, "best_genome", evaluation->best, err) &&
           keep_bytes(snapshot, "best_fitness", evaluation->best_means,
                      evaluation->study->figures.bytes, err) &&
           study_keep(evaluation->study, snapshot, err);
}

static bool describe_run(void *run, Error *err) {
    const Evaluation *evaluation = run;
    Study *study = evaluation->study;
    return study_save_figures(study, evaluation->best_means, err) &&
           result_set_count(study->job->result, "trials", study->job->config.world.trials, err) &&
           result_set_count(study->job->result, "best_genome", evaluation->best, err) &&
           study_describe(study, err);
}

bool study_evaluate(Study *study, Error *err) {
    Job *job = study->job;
    Evaluation evaluation = {.study = study};
    TRY(open_evaluation(&evaluation, err));
    TRY(job_begin(job, (Keeper){&evaluation, flush, "evaluation", "genome", keep, describe_run},
                  err));
    size_t population = job->config.world.population, trials = job->config.world.trials;
    log_note("Agents: %zu; genes: %zu; genomes: %zu; trials: %zu", job->model.agents,
             study->genes.searched, population, trials);

    study_start_progress(study, "Evaluating", (double)population * (double)trials);
    while (evaluation.scored < population)
        TRY(score_batch(&evaluation, err) && job_pause(job, NULL, err));
    progress_finish(&study->rollouts.progress);

    study_genome(study, evaluation.best, evaluation.positions, evaluation.genomes);
    TRY(study_conclude(study, contest_of(&evaluation, evaluation.best, 1), err));
    return describe_run(&evaluation, err);
}
