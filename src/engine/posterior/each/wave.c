#include "engine/posterior/each/wave.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/parallel.h"
#include "engine/stop.h"

typedef struct {
    Job *job;
    Squad *squad;
    Fit *fits;
    size_t count;
    FitStage stage; // of the fits that have their turn
    Error *fatal;   // which ends the wave
    bool has_ended;
} Wave;

static void take_step(void *context, size_t member) {
    Wave *wave = context;
    Fit *fit = &wave->fits[member];
    Error error;
    if (fit->stage != wave->stage ||
        (fit->stage == FIT_FRESH ? fit_warm_up : fit_sample)(fit, &error))
        return;
    fit->stage = FIT_DONE;
    bool is_curable = error.against_single[0] && wave->job->precision.may_change &&
                      wave->job->device_info->has_double;
    if (!is_curable && NEW(&fit->arena, fit->error, 1, &error)) {
        *fit->error = error;
    } else if (!wave->has_ended) {
        *wave->fatal = error;
        wave->has_ended = true;
    }
}

static bool should_stop(void *context) {
    return ((Wave *)context)->has_ended || stop_requested();
}

static bool take_turn(Wave *wave, FitStage stage, double *seconds, Error *err) {
    double start = clock_seconds();
    wave->stage = stage;
    bool ok = squad_run(wave->squad, wave->count, (Mission){take_step, should_stop, wave}, err);
    *seconds += clock_seconds() - start;
    if (wave->has_ended)
        *err = *wave->fatal;
    return ok && !wave->has_ended;
}

static bool judge_fit(void *context, size_t thread, size_t index, Error *err) {
    Fit *fit = &((Wave *)context)->fits[index];
    return fit->stage != FIT_SAMPLED || fit_judge(fit, thread, err);
}

static bool is_done(const Wave *wave) {
    for (size_t i = 0; i < wave->count; i++)
        TRY(wave->fits[i].stage == FIT_DONE);
    return true;
}

static bool run_fits(Wave *wave, Error *err) {
    Job *job = wave->job;
    while (!is_done(wave)) {
        TRY(take_turn(wave, FIT_FRESH, &job->seconds.warmup, err) &&
            take_turn(wave, FIT_TUNED, &job->seconds.sampling, err));
        double start = clock_seconds();
        TRY(parallel_for(wave->fits->pattern->threads, wave->count, judge_fit, wave, err));
        job->seconds.diagnostics += clock_seconds() - start;
    }
    for (size_t i = 0; i < wave->count; i++)
        TRY(fit_finish(&wave->fits[i], err));
    return squad_dismiss(wave->squad, err);
}

bool wave_run(const FitPattern *pattern, Squad *squad, size_t first, size_t count, char *records,
              Error *err) {
    Arena scratch = {0};
    Error fatal;
    Wave wave = {pattern->job, squad, .count = count, .fatal = &fatal};
    TRY(NEW(&scratch, wave.fits, count, err));
    for (size_t i = 0; i < count; i++) {
        wave.fits[i] = (Fit){pattern, .number = first + i};
        wave.fits[i].record = records + i * pattern->records.bytes;
    }
    bool was_muted = log_set_muted(true);
    cluster_set_alone(true);
    bool ok = run_fits(&wave, err);
    cluster_set_alone(false);
    log_set_muted(was_muted);
    for (size_t i = 0; i < count; i++)
        arena_free(&wave.fits[i].arena);
    arena_free(&scratch);
    return ok;
}
