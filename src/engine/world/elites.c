#include "engine/world/elites.h"

#include <ctype.h>
#include <string.h>

#include "base/numbers.h"
#include "engine/world/final.h"

enum { TRAINING_PER_TEST = 8 }; // how many times more trials training takes

static size_t room_of(const Search *search) {
    return search->optimizer->keeping ? search->optimizer->keeping->room(search) : 0;
}

bool elites_open(Study *study, const Search *search, Elites *elites, Demand *demand, Error *err) {
    size_t room = room_of(search), trials = room ? final_first_trials(study) : 0;
    *elites = (Elites){.study = study, .search = search};
    demand->worlds = max_size(demand->worlds, min_size(room, search->size) * trials);
    elites->most_worlds = min_size(demand->worlds, demand->trials);
    return NEW(study->job->arena, elites->position, study->genes.searched, err) &&
           NEW(study->job->arena, elites->genomes, room * study->genes.bytes, err) &&
           NEW(study->job->arena, elites->means, room * study->rollouts.plan.figures, err);
}

bool elites_gather(Elites *elites, Error *err) {
    const Study *study = elites->study;
    const Search *search = elites->search;
    size_t room = room_of(search);
    elites->count = 0;
    for (size_t place = 0; place < room; place++) {
        const double *figures;
        TRY(search->optimizer->keeping->elite(search, place, elites->position, &figures, err));
        if (!figures)
            continue;
        genes_to_genome(&study->genes, elites->position,
                        elites->genomes + elites->count * study->genes.bytes);
        memcpy(elites->means + elites->count++ * study->rollouts.plan.figures, figures,
               study->figures.bytes);
    }
    return true;
}

// The final's first round would miss most rare events, so the trials go beyond it as far as memory
// allows. Those count at their full length, where training's were cut short.
static size_t most_trials(const Elites *elites, size_t affordable) {
    const Config *config = &elites->study->job->config;
    size_t first = final_first_trials(elites->study), unit = study_first_trials(elites->study);
    if (config->evolve.test_trials)
        return first;
    if (config->evolve.steps && config->evolve.steps < config->world.steps)
        affordable = (size_t)((double)affordable * (double)config->evolve.steps /
                              (double)config->world.steps);
    size_t fitting = elites->most_worlds / clamp_size(elites->count, 1, elites->search->size);
    return max_size(first,
                    min_size(min_size(affordable, fitting), SIMRUN_MOST_TRIALS) / unit * unit);
}

bool elites_begin_test(Elites *elites, RolloutCounts training, Error *err) {
    size_t unit = study_first_trials(elites->study);
    TRY(elites_gather(elites, err));
    size_t affordable = training.trials / TRAINING_PER_TEST / max_size(elites->count, 1);
    elites->trials =
        min_size(elites->search->is_noisy ? max_size(affordable / unit, 1) * unit : unit,
                 most_trials(elites, affordable));
    elites->scored = 0;
    return true;
}

bool elites_score_batch(Elites *elites, Error *err) {
    Study *study = elites->study;
    size_t first = elites->scored;
    Contest batch = {.genomes = elites->genomes + first * study->genes.bytes,
                     .first = first,
                     .count = min_size(elites->count - first, elites->search->size),
                     .trials = elites->trials,
                     .trial_set = TRIALS_FOR_TESTING,
                     .steps = study->job->config.world.steps,
                     .skips_voids = true};
    study_expect_trials(study, (double)((elites->count - first) * elites->trials));
    TRY(rollouts_score(&study->rollouts, batch,
                       elites->means + first * study->rollouts.plan.figures, err));
    elites->scored += batch.count;
    return true;
}

bool elites_keep(Elites *elites, Snapshot *snapshot, Error *err) {
    return elites->count == 0 || (KEEP(snapshot, "elites_scored", elites->scored, err) &&
                                  keep_bytes(snapshot, "elite_means", elites->means,
                                             elites->scored * elites->study->figures.bytes, err));
}

// "contact[2]" gives contact_2_cell. The descriptor's own name is that of a dataset.
static const char *name_axis(Arena *arena, const char *descriptor, Error *err) {
    Text text = {.arena = arena};
    for (const char *c = descriptor; *c; c++)
        if (*c != ']')
            text_append(&text, isalnum((unsigned char)*c) ? c : "_", 1);
    text_printf(&text, "_cell");
    return text_finish(&text, err);
}

// A line for each criterion: its name, and after tabs a descriptor's bounds.
static bool name_criteria(const Elites *elites, Error *err) {
    const Problem *problem = &elites->search->problem;
    Job *job = elites->study->job;
    Text text = {.arena = job->arena};
    for (const Criterion *one = problem->criteria;
         one < problem->criteria + problem->criterion_count; one++) {
        text_printf(&text, "%s", one->name);
        if (one->cells)
            text_printf(&text, "\t%.17g\t%.17g", one->low, one->high);
        text_printf(&text, "\n");
    }
    const char *lines = text_finish(&text, err);
    return lines &&
           result_set_text(job->result, problem->criteria->cells ? "descriptors" : "objectives",
                           lines, err);
}

bool elites_describe(const Elites *elites, Error *err) {
    const Keeping *keeping = elites->search->optimizer->keeping;
    const Problem *problem = &elites->search->problem;
    const Study *study = elites->study;
    Job *job = study->job;
    if (!keeping || !job->result)
        return true;
    Arrangement shown;
    TRY(keeping->arrange(job->arena, problem, elites->means, elites->count, &shown, err));
    Axis axes[MAX_RANK] = {{.name = "genome", .length = shown.count}};
    bool is_grid = problem->criteria->cells > 0;
    for (size_t k = 0; is_grid && k < problem->criterion_count; k++) {
        axes[k].length = problem->criteria[k].cells;
        TRY(axes[k].name = name_axis(job->arena, problem->criteria[k].name, err));
    }
    Placing placing = {keeping->group, NULL, axes, is_grid ? (int)problem->criterion_count : 1,
                       .has_gaps = is_grid};
    Rows genomes = {elites->genomes, study->genes.bytes, shown.rows};
    Rows means = {elites->means, study->figures.bytes, shown.rows};
    return columns_put(job->arena, job->result, placing, study->genes.layout, genomes, err) &&
           columns_put(job->arena, job->result, placing, &study->figures, means, err) &&
           name_criteria(elites, err) &&
           (!elites->scored || result_set_count(job->result, "elite_trials", elites->trials, err));
}
