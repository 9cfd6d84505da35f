#include "engine/posterior/lengthening.h"

#include <math.h>

#include "engine/posterior/tuner.h"

// With fewer, the slow coordinates have their say.
enum { FEWEST_DIMENSIONS = 101 };

// In transitions. Below the time that is aimed for, a walk is no longer random, and gains less.
static const double SLOW_TIME = 6, WANTED_TIME = 3;

static const double LARGEST_FACTOR = 4;

static bool is_applicable(const Tuner *tuner) {
    const Plan *plan = &tuner->chains->plan;
    return plan->space.dimension >= FEWEST_DIMENSIONS && plan->move->learns_length &&
           tuner_trusts_gradients(tuner) && !plan->is_tempered &&
           tuner->tuning.trajectory_length < NEARLY_NORMAL_LENGTH;
}

void lengthening_try(Tuner *tuner, double time) {
    simrun_tuning *tuning = &tuner->tuning;
    // Half of max_steps leaves room for the jitter, and for steps that shrink.
    double room = (double)tuner->chains->job->config.mcmc.max_steps / 2 * tuning->step_size /
                  tuning->trajectory_length;
    double factor = fmin(sqrt(time / WANTED_TIME), fmin(room, LARGEST_FACTOR));
    if (!is_applicable(tuner) || !(time > SLOW_TIME) || factor <= 1)
        return;
    tuner->lengthening = (Lengthening){factor, time};
    tuning->trajectory_length *= (float)factor;
}

double lengthening_judge(Tuner *tuner, double time) {
    Lengthening trial = tuner->lengthening;
    if (trial.factor == 0 || trial.factor * time < trial.time_before)
        return time;
    lengthening_undo(tuner);
    return fmax(time, trial.time_before);
}

void lengthening_undo(Tuner *tuner) {
    float factor = (float)tuner->lengthening.factor;
    if (factor == 0)
        return;
    tuner->tuning.trajectory_length /= factor;
    tuner->tuning.settling.log_length -= logf(factor);
    tuner->lengthening = (Lengthening){0};
}

bool lengthening_keep(Lengthening *lengthening, Snapshot *snapshot, Error *err) {
    bool is_stored;
    TRY(snapshot_has(snapshot, "lengthening", &is_stored, err));
    return !is_stored || KEEP(snapshot, "lengthening", *lengthening, err);
}
