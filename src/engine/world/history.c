#include "engine/world/history.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

enum { BATCH_BYTES = 1 << 20 };

static size_t row_bytes(const Study *study) {
    return (study->job->config.evolve.population + 1) * study->figures.bytes + study->genes.bytes;
}

double history_bytes(const Study *study) {
    return (double)study->job->config.evolve.generations * (double)row_bytes(study);
}

static bool declare(History *history, Error *err) {
    const Study *study = history->study;
    Job *job = study->job;
    LeadingAxes axes = {1, {"generation"}, {job->config.evolve.generations}, history->batch_length};
    Axis genomes = {.name = "genome", .length = job->config.evolve.population};
    Placing all = {"evolution", &axes, &genomes, .rank = 1};
    Placing best = {"generation_best", .batched = &axes};
    Field trials = {.name = "trials", .type = SCALAR_UINT};
    return columns_add(job->arena, job->result, all, &study->figures, &history->stored_means,
                       err) &&
           result_add(job->result, "evolution", &axes, &trials, &history->stored_trials, err) &&
           columns_add(job->arena, job->result, best, study->genes.layout, &history->stored_genomes,
                       err) &&
           columns_add(job->arena, job->result, best, &study->figures, &history->stored_best, err);
}

bool history_open(const Study *study, History *history, Error *err) {
    Arena *arena = study->job->arena;
    const Config *config = &study->job->config;
    size_t length = clamp_size(BATCH_BYTES / row_bytes(study), 1, config->evolve.generations);
    *history = (History){.study = study, .batch_length = length};
    return NEW(arena, history->means,
               length * config->evolve.population * study->rollouts.plan.figures, err) &&
           NEW(arena, history->trials, length, err) &&
           NEW(arena, history->best_rows, length, err) &&
           NEW(arena, history->best_genomes, length * study->genes.bytes, err) &&
           declare(history, err);
}

bool history_flush(History *history, Error *err) {
    size_t first = history->written, count = history->held;
    Rows means = {history->means, .stride = history->study->figures.bytes};
    Rows best = {means.bytes, means.stride, history->best_rows};
    Rows genomes = {history->best_genomes, .stride = history->study->genes.bytes};
    history->written += count;
    history->held = 0;
    return count == 0 ||
           (columns_write(&history->stored_means, first, count, means, err) &&
            result_write(history->stored_trials, first, count, history->trials, err) &&
            columns_write(&history->stored_genomes, first, count, genomes, err) &&
            columns_write(&history->stored_best, first, count, best, err));
}

bool history_add(History *history, Contest contest, const double *means, size_t best, Error *err) {
    const Study *study = history->study;
    size_t row = history->held++, bytes = study->genes.bytes, end = history->written + row + 1;
    memcpy(history->means + row * contest.count * study->rollouts.plan.figures, means,
           contest.count * study->figures.bytes);
    memcpy(history->best_genomes + row * bytes, (const char *)contest.genomes + best * bytes,
           bytes);
    history->trials[row] = (uint32_t)contest.trials;
    history->best_rows[row] = row * contest.count + best;
    return (end % history->batch_length != 0 && end < study->job->config.evolve.generations) ||
           history_flush(history, err);
}

static void blank_row(History *history, size_t row, size_t trials) {
    const Genes *genes = &history->study->genes;
    for (const Gene *gene = genes->items; gene < genes->items + genes->count; gene++)
        scalar_store(gene->field->type, history->best_genomes + row * genes->bytes + gene->offset,
                     scalar_is_real(gene->field->type) ? NAN : 0);
    history->trials[row] = (uint32_t)trials;
    history->best_rows[row] = NO_ROW;
}

// What a dataset has already stays as it is.
bool history_resume(History *history, size_t generations, size_t trials, bool is_whole,
                    Error *err) {
    history->written = is_whole ? generations : 0;
    while (history->written < generations) {
        history->held = min_size(history->batch_length, generations - history->written);
        for (size_t row = 0; row < history->held; row++)
            blank_row(history, row, trials);
        TRY(history_flush(history, err));
    }
    return true;
}
