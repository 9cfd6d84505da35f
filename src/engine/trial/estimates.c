#include "engine/trial/estimates.h"

#include <math.h>

#include "engine/trial/datasets.h"
#include "engine/trial/protocol.h"

bool estimates_open(const Batch *batch, Estimates *estimates, Error *err) {
    *estimates = (Estimates){
        .batch = batch, .blocks = {.width = SIMRUN_MOMENTS, .group = batch->plan.moment_group}};
    TRY(NEW(batch->job->arena, estimates->tallies, batch->plan.numbers, err));
    TRY(NEW(batch->job->arena, estimates->pilot, batch->plan.numbers, err));
    TRY(running_open(batch, &estimates->running, err));
    return block_results_open(batch, "simrun_find_moments", &estimates->blocks, err);
}

static size_t trials_per_unit(const Estimates *estimates) {
    return estimates->batch->job->config.trial.antithetic ? 2 : 1;
}

// `index` counts through [block][number].
static Tally read_block(const Estimates *estimates, size_t index) {
    double moments[SIMRUN_MOMENTS];
    for (size_t k = 0; k < SIMRUN_MOMENTS; k++)
        moments[k] = block_result(estimates->batch, &estimates->blocks, index * SIMRUN_MOMENTS + k);
    long double count = moments[SIMRUN_MOMENT_COUNT];
    long double scale = ldexp(1, (int)moments[SIMRUN_MOMENT_EXPONENT]);
    long double sum = (long double)moments[SIMRUN_MOMENT_SUM_HIGH] + moments[SIMRUN_MOMENT_SUM_LOW];
    // The squares were taken about the rounded mean.
    long double miss = sum / count - moments[SIMRUN_MOMENT_CENTRE], excess = count * miss * miss;
    return (Tally){
        .count = (size_t)moments[SIMRUN_MOMENT_COUNT],
        .sum = sum * scale,
        .squares = (moments[SIMRUN_MOMENT_SQUARES] - excess) * scale * scale,
        .pair_squares =
            (moments[SIMRUN_MOMENT_PAIR_SQUARES] - excess / trials_per_unit(estimates)) * scale *
            scale,
        .minimum = moments[SIMRUN_MOMENT_MINIMUM],
        .maximum = moments[SIMRUN_MOMENT_MAXIMUM],
    };
}

static double tally_mean(const Tally *tally) {
    return tally->count
               ? fmin(fmax((double)(tally->sum / tally->count), tally->minimum), tally->maximum)
               : NAN;
}

static void keep_running_point(Estimates *estimates, size_t trials) {
    RunningEstimate *point = running_point(&estimates->running, trials);
    for (size_t number = 0; point && number < estimates->batch->plan.numbers; number++)
        point[number] = (RunningEstimate){tally_mean(&estimates->tallies[number]),
                                          estimates_standard_error(estimates, number)};
}

bool estimates_add(Estimates *estimates, Error *err) {
    const Batch *batch = estimates->batch;
    size_t numbers = batch->plan.numbers;
    TRY(block_results_make(batch, &estimates->blocks, &BUFFER_ARGUMENT(estimates->blocks.buffer), 1,
                           err));
    TRY(batch->first > 0 || !cluster_is_root() ||
        running_add_first_block(&estimates->running, err));
    for (size_t block = 0; block < batch_blocks(batch); block++) {
        for (size_t number = 0; number < numbers; number++) {
            Tally part = read_block(estimates, block * numbers + number);
            tally_merge(&estimates->tallies[number], &part, trials_per_unit(estimates));
            if (batch->first == 0 && block == 0)
                estimates->pilot[number] = part;
        }
        keep_running_point(estimates,
                           batch->first + min_size((block + 1) * batch->plan.block, batch->count));
    }
    estimates->trials += batch->count;
    return true;
}

double estimates_standard_error(const Estimates *estimates, size_t number) {
    return tally_standard_error(&estimates->tallies[number], trials_per_unit(estimates));
}

bool estimates_write(const Estimates *estimates, Error *err) {
    Job *job = estimates->batch->job;
    size_t numbers = estimates->batch->plan.numbers;
    double *values;
    TRY(NEW(job->arena, values, numbers, err));
    for (TallyFigure which = 0; which < TALLY_FIGURES; which++) {
        for (size_t number = 0; number < numbers; number++)
            values[number] = tally_figure(&estimates->tallies[number], estimates->trials,
                                          trials_per_unit(estimates), which);
        Datasets datasets;
        TRY(datasets_declare(job, tally_figure_names[which], "", NULL, &datasets, err));
        TRY(datasets_write(&datasets, values, err));
    }
    TRY(running_write(&estimates->running, estimates->trials, err));
    TRY(result_set_count(job->result, "trials", estimates->trials, err));
    return result_set_count(job->result, "antithetic", job->config.trial.antithetic, err);
}

bool estimates_keep(Estimates *estimates, Snapshot *snapshot, Error *err) {
    size_t bytes = estimates->batch->plan.numbers * sizeof(Tally);
    const Running *running = &estimates->running;
    return KEEP(snapshot, "trials", estimates->trials, err) &&
           keep_bytes(snapshot, "tallies", estimates->tallies, bytes, err) &&
           keep_bytes(snapshot, "pilot", estimates->pilot, bytes, err) &&
           keep_bytes(snapshot, "running", running->estimates,
                      running->count * sizeof *running->estimates, err);
}
