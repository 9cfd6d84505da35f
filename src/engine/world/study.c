#include "engine/world/study.h"

#include <string.h>

#include "base/numbers.h"
#include "engine/world/figures.h"
#include "engine/world/optimizers/random.h"
#include "model/glue/world.h"
#include "store/committed.h"

enum { FIRST_AUTO_TRIALS = 8 };

bool study_plan(Job *job, Study *study, Error *err) {
    *study = (Study){.job = job, .rollouts = {.job = job}};
    TRY(world_plan(job, &study->rollouts.plan, err));
    TRY(genes_describe(&job->model, study->rollouts.plan.genome_bytes, &study->genes, err));
    TRY(figures_layout(&job->model, SCALAR_DOUBLE, &study->figures, err));
    return genome_file_read(job->arena, &job->config, &study->genes, &study->given, err);
}

bool study_open(Study *study, Demand demand, double result_bytes, Error *err) {
    Job *job = study->job;
    Source source = source_new(job->arena);
    TRY(world_plan_write(&job->model, &study->rollouts.plan, &source, err));
    TRY(trajectory_plan(job, &study->trajectory, &source, err));
    TRY(rollouts_open(&study->rollouts, &source, demand, err));
    return trajectory_open(job, &study->trajectory, result_bytes, err);
}

size_t study_first_trials(const Study *study) {
    size_t asked = study->job->config.world.trials;
    return asked ? asked : FIRST_AUTO_TRIALS;
}

void study_genome(const Study *study, size_t number, double *positions, void *genome) {
    const Genes *genes = &study->genes;
    if (study->given.count) {
        memcpy(genome, study->given.bytes + number * genes->bytes, genes->bytes);
        return;
    }
    random_genome(study->job->config.run.seed, number, positions, genes->count);
    genes_to_genome(genes, positions, genome);
}

bool study_save_score(Study *study, const char *name, double score, Error *err) {
    Variable *variable;
    Field field = {.name = name, .type = SCALAR_DOUBLE};
    return result_add(study->job->result, "best", NULL, &field, &variable, err) &&
           result_write(variable, 0, 1, &score, err);
}

bool study_save_figures(Study *study, const double *figures, Error *err) {
    return columns_put(study->job->arena, study->job->result, (Placing){.group = "best"},
                       &study->figures, (Rows){.bytes = figures}, err);
}

static bool name_metrics(const Study *study, Error *err) {
    Text text = {.arena = study->job->arena};
    for (size_t i = 1; i < study->figures.fields.count; i++)
        text_printf(&text, "%s%s", i > 1 ? " " : "", study->figures.fields.items[i].name);
    const char *names = text_finish(&text, err);
    return names && (!*names || result_set_text(study->job->result, "metrics", names, err));
}

bool study_name_first_nan(const Study *study, const char **text, Error *err) {
    Job *job = study->job;
    FirstNan first = study->rollouts.first_nan;
    *text = "";
    if (!first.field)
        return true;
    const Field *field = &model_struct(&job->model, "World")->fields.items[first.field - 1];
    *text = first.steps_run == 0
                ? arena_printf(job->arena, err, "%s after reset", field->name)
                : arena_printf(job->arena, err, "%s %s step %ju", field->name,
                               glue_steps_between_nan_tests(field) > 1 ? "by" : "after",
                               (uintmax_t)first.steps_run - 1);
    return *text != NULL;
}

static bool describe_first_nan(const Study *study, Error *err) {
    const char *text;
    return study_name_first_nan(study, &text, err) &&
           (!*text || result_set_text(study->job->result, "first_nan", text, err));
}

bool study_describe(const Study *study, Error *err) {
    Job *job = study->job;
    const Rollouts *rollouts = &study->rollouts;
    const NamedCount counts[] = {
        {"agents", job->model.agents},
        {"genes", study->genes.searched},
        {"sampling_trials", rollouts->counts.trials},
        {"sampling_steps", rollouts->counts.steps},
        {"sampling_non_finite", rollouts->counts.non_finite},
    };
    job->profile.work = (Work){(double)rollouts->counts.steps, "steps"};
    return result_set_counts(job->result, counts, LENGTH(counts), err) &&
           name_metrics(study, err) && describe_first_nan(study, err);
}

bool study_conclude(Study *study, Contest best, Error *err) {
    TRY(trajectory_record(&study->trajectory, &study->rollouts, best, err));
    TRY(job_conclude(study->job, false, err));
    TRY(result_put_struct(study->job->result, "best", study->genes.layout, best.genomes, err));
    return trajectory_describe(&study->rollouts, err);
}

bool study_keep(Study *study, Snapshot *snapshot, Error *err) {
    return rollouts_keep(&study->rollouts, snapshot, err) &&
           trajectory_keep(&study->trajectory, &study->rollouts, snapshot, err);
}

void study_rewind(Study *study, RolloutCounts counts) {
    study->rollouts.counts = counts;
    study->rollouts.backlog.extent = (BacklogExtent){0};
    if (study->rollouts.first_nan.trial_set < TRIALS_OF_GENERATIONS)
        study->rollouts.first_nan = (FirstNan){0};
    study->trajectory.steps = 0;
    committed_forget(study->job->result, "trajectory");
}

bool study_flush(Study *study, Error *err) {
    return recorder_wait(&study->trajectory.recorder, err);
}

void study_start_progress(Study *study, const char *stage, double trials) {
    Rollouts *rollouts = &study->rollouts;
    rollouts->progress = progress_start(stage, "trials", trials);
    progress_continue(&rollouts->progress,
                      (double)(rollouts->counts.trials + rollouts->backlog.extent.scored), NULL);
}

void study_expect_trials(Study *study, double trials) {
    study->rollouts.progress.total = (double)study->rollouts.counts.trials + trials;
}
