#include "engine/precision/pilot.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "engine/precision/episodes.h"
#include "engine/precision/precision.h"

enum {
    MOST_TRIALS = 256,
    TRIALS_PER_PILOT_TRIAL = 20000,
    MOST_EPISODES = 8, // of worlds and chains
    MOST_STEPS = 16,   // few, so that chaos has no time to part the precisions
    FEWEST_FOR_SPREAD = 4,
    USUAL_WORK = 250000, // after this much, no further trial or step begins
    MOST_WORK = 1500000, // and after this much, one is cut off
    MOST_REMOTE = 10000, // sizes of a body, at which a float places it to a thousandth of one
    LONG_RUN = 200000,   // steps, after which a float that counts them is off by a percent
};

// Shares of a standard deviation, and of a value that does not vary or has too few samples to tell.
static const double TOLERATED_NOISE = 0.02, EARLY_NOISE = 0.1;
static const double TOLERATED_ERROR = 1e-5, LONE_ERROR = 1e-3;

// What one arithmetic makes of the pilot.
typedef struct {
    size_t count, steps; // episodes that ended, and the most steps in each
    char *reports;       // [count], in wide memory
    size_t report_bytes;
    const Field *growing; // of the state: a real that grew steadily in every episode
    Episode episode;
} Pilot;

static size_t most_episodes(const Job *job) {
    size_t trials = job->config.trial.trials;
    return job->model.kind != KIND_TRIAL ? MOST_EPISODES
           : trials                      ? min_size(trials, MOST_TRIALS)
                                         : MOST_TRIALS;
}

static double all_trials(const Job *job) {
    return job->config.trial.trials ? (double)job->config.trial.trials : 1e7;
}

// A run of many trials affords a longer pilot, and has the more use for it.
static bool affords_another(const Job *job, size_t count, size_t work) {
    bool is_wanted =
        count < FEWEST_FOR_SPREAD ||
        (job->model.kind == KIND_TRIAL && (double)count * TRIALS_PER_PILOT_TRIAL < all_trials(job));
    return work < (is_wanted ? MOST_WORK / 2 : USUAL_WORK);
}

// `states` has those after 0, 1 and 2 halves of the steps.
static const Field *find_growing(const Layout *layout, const char *states, size_t bytes) {
    for (const Field *field = layout->fields.items; field != LIST_END(layout->fields); field++)
        for (size_t i = 0; field->type == SCALAR_FLOAT && i < field->count; i++) {
            double at[3];
            for (size_t k = 0; k < LENGTH(at); k++)
                at[k] = wide_load(field->type, states + k * bytes, field_offset(field, i));
            double early = at[1] - at[0], late = at[2] - at[1];
            if (at[0] == 0 && late / early > 0.5)
                return field;
        }
    return NULL;
}

// The first episode of the first pilot settles how many steps all take.
static bool run_steps(Pilot *pilot, bool settles, char *states, Error *err) {
    Episode *episode = &pilot->episode;
    size_t bytes = episode->state.size, start = interpreter_work(episode->replica.code);
    for (bool is_done = false; !is_done && episode->step < pilot->steps;) {
        if (episode->step % (MOST_STEPS / 2) == 0)
            memcpy(states + episode->step / (MOST_STEPS / 2) * bytes, episode->state.bytes, bytes);
        TRY(episode_step(episode, &is_done, err));
        if (settles && interpreter_work(episode->replica.code) - start > USUAL_WORK / 4)
            pilot->steps = episode->step;
    }
    memcpy(states + 2 * bytes, episode->state.bytes, bytes);
    const Field *growing =
        episode->step == MOST_STEPS
            ? find_growing(episode_state_layout(&episode->replica.job->model), states, bytes)
            : NULL;
    pilot->growing = pilot->count == 0 || growing == pilot->growing ? growing : NULL;
    return true;
}

// Follows `leader`, or else goes on while the work allows.
static bool run_episodes(Pilot *pilot, const Pilot *leader, Error *err) {
    Episode *episode = &pilot->episode;
    Replica *replica = &episode->replica;
    size_t start = interpreter_work(replica->code), bytes = episode->report.size;
    size_t bulk = (bytes + episode->state.size + episode->genome.size) / sizeof(Word) + 1;
    size_t most =
        leader ? leader->count : min_size(most_episodes(replica->job), MOST_WORK / bulk + 1);
    char *states;
    pilot->steps = leader ? leader->steps : MOST_STEPS;
    pilot->report_bytes = bytes;
    TRY(NEW(replica->arena, pilot->reports, most * bytes, err) &&
        NEW(replica->arena, states, 3 * episode->state.size, err));
    interpreter_allow(replica->code, (size_t)MOST_WORK * (leader ? 4 : 1));
    for (size_t work = 0;
         pilot->count < most && (leader || affords_another(replica->job, pilot->count, work));) {
        TRY(episode_begin(episode, pilot->count, err));
        TRY(!episode->state.bytes || run_steps(pilot, !leader && !pilot->count, states, err));
        TRY(episode_end(episode, err));
        memcpy(pilot->reports + pilot->count++ * bytes, episode->report.bytes, bytes);
        work = interpreter_work(replica->code) - start + pilot->count * bulk;
    }
    return true;
}

// What the interpreter cannot finish leaves the count short.
static bool run_pilot(const Job *job, Arena *arena, Rounded rounded, const Pilot *leader,
                      Pilot *pilot, Error *err) {
    *pilot = (Pilot){0};
    return (episode_open(job, arena, rounded, &pilot->episode, err) &&
            run_episodes(pilot, leader, err)) ||
           is_inconclusive(err);
}

// One number of the reports, over the episodes in which double gives it a finite value.
typedef struct {
    double count, lost; // `lost` are those in which single gives none
    double size, spread;
    double bias, noise; // the mean and the standard deviation of single less double
} Differences;

static double reported(const Pilot *pilot, size_t episode, const Field *field, size_t index) {
    return wide_load(field->type, pilot->reports + episode * pilot->report_bytes,
                     field_offset(field, index));
}

static Differences differences_in(const Pilot *single, const Pilot *exact, const Field *field,
                                  size_t index) {
    Differences found = {0};
    double mean = 0;
    for (size_t i = 0; i < min_size(single->count, exact->count); i++) {
        double value = reported(exact, i, field, index);
        double error = reported(single, i, field, index) - value;
        found.lost += isfinite(value) && !isfinite(error);
        if (!isfinite(error))
            continue;
        double deviation = value - mean, surprise = error - found.bias;
        found.count++;
        mean += deviation / found.count;
        found.bias += surprise / found.count;
        found.spread += deviation * (value - mean);
        found.noise += surprise * (error - found.bias);
    }
    found.spread = sqrt(found.spread / fmax(found.count - 1, 1));
    found.noise = sqrt(found.noise / fmax(found.count - 1, 1));
    found.size = hypot(mean, found.spread);
    return found;
}

// The error that one episode may have. Within a few steps of its start, a world or a chain has not
// spread out yet, and a value may be 0 but for the rounding of numbers near 1.
static double tolerance_for(const Pilot *exact, Differences found) {
    const Episode *episode = &exact->episode;
    bool is_cut_short = exact->steps < episode->steps;
    bool varies = found.spread > 1e-3 * hypot(found.bias, found.noise);
    if (is_cut_short && found.size > 1e-20 && found.size < 1e-13)
        return INFINITY;
    if (found.count >= FEWEST_FOR_SPREAD && varies)
        return (is_cut_short ? EARLY_NOISE : TOLERATED_NOISE) * found.spread;
    bool is_constant = !is_cut_short && found.count > 1 && !varies;
    return fmax((is_constant ? TOLERATED_ERROR : LONE_ERROR) * found.size,
                TOLERATED_NOISE * found.spread);
}

// The least bias that would show in a mean. Sobol points and control variates resolve far more
// than independent trials, down to a few units in the last place.
static double least_bias_of(const Episode *episode, Differences found) {
    const Job *job = episode->replica.job;
    const Config *config = &job->config;
    double plain = fmax(0.3 * found.spread / sqrt(all_trials(job)), TOLERATED_ERROR * found.size);
    if (config->trial.sequence != SEQUENCE_SOBOL && !layout_has_controls(&episode->report_layout))
        return plain;
    double error = isnan(config->trial.target_error) ? found.spread / all_trials(job)
                                                     : 0.3 * config->trial.target_error;
    return fmin(plain, fmax(error, 4 * FLT_EPSILON * found.size));
}

// Rounding may tip a decision in the odd episode, which changes no distribution. So what counts is
// an error in most episodes, or one that is clearly to one side and would show in the mean.
static bool number_differs(const Pilot *single, const Pilot *exact, const Field *field,
                           size_t index) {
    const Job *job = exact->episode.replica.job;
    Differences found = differences_in(single, exact, field, index);
    double tolerance = tolerance_for(exact, found);
    double differing = 0;
    for (size_t i = 0; i < min_size(single->count, exact->count); i++)
        differing +=
            fabs(reported(single, i, field, index) - reported(exact, i, field, index)) > tolerance;
    bool is_biased = job->model.kind == KIND_TRIAL && found.count >= 2 * FEWEST_FOR_SPREAD &&
                     fabs(found.bias) > fmax(5 * found.noise / sqrt(found.count),
                                             least_bias_of(&exact->episode, found));
    return found.lost > 0 || 2 * differing > found.count || is_biased;
}

static bool lack_metrics(const Pilot *single, const Pilot *exact) {
    return single->episode.lacks_metrics || exact->episode.lacks_metrics;
}

static const Field *find_difference(const Pilot *single, const Pilot *exact) {
    const Layout *layout = &exact->episode.report_layout;
    size_t count = min_size(layout->fields.count, lack_metrics(single, exact) ? 1 : SIZE_MAX);
    for (const Field *field = layout->fields.items; count-- > 0; field++)
        for (size_t i = 0; i < field->count; i++)
            if (number_differs(single, exact, field, i))
                return field;
    return NULL;
}

static bool blame(const Job *job, Arena *arena, const Pilot *exact, const Field *changed,
                  Error *err) {
    const Layout *data = model_struct(&job->model, "Data");
    for (const Field *field = data->fields.items; field != LIST_END(data->fields); field++) {
        Pilot pilot;
        if (!field_is_inexact(job, field))
            continue;
        TRY(run_pilot(job, arena, (Rounded){.field = field}, exact, &pilot, err));
        if (find_difference(&pilot, exact))
            return precision_demand(job, err, "rounding the data in %s to single changes %s",
                                    field->name, changed->name);
    }
    return precision_demand(job, err, "single changes %s in a pilot run", changed->name);
}

static bool compare(Job *job, Arena *arena, Error *err) {
    Pilot single, exact;
    TRY(run_pilot(job, arena, (Rounded){.everything = true}, NULL, &single, err));
    if (single.episode.remoteness > MOST_REMOTE)
        return precision_demand(job, err, "a body lies %.0f times its own size from the origin",
                                single.episode.remoteness);
    if (single.count == 0) {
        TRY(replica_judge_sums(&single.episode.replica, err));
        precision_confirm(job, interpreter_is_spent(single.episode.replica.code)
                                   ? "it holds the data, and the sums at the start of a pilot run"
                                   : UNTESTED_REASON);
        return true;
    }
    TRY(run_pilot(job, arena, (Rounded){0}, &single, &exact, err));
    const Field *changed = find_difference(&single, &exact);
    if (changed)
        return blame(job, arena, &exact, changed, err);
    Origin test = interpreter_chance_near_one(exact.episode.replica.code);
    if (test.file)
        return precision_demand(job, err, "the chance at %s:%d is too near 1 for single", test.file,
                                test.line);
    if (exact.growing && exact.episode.steps > LONG_RUN)
        return precision_demand(job, err, "%s grows over more steps than single can add up",
                                exact.growing->name);
    precision_confirm(
        job, lack_metrics(&single, &exact)
                 ? "a pilot run gives the same fitness as in double; the host cannot run measure"
                 : "a pilot run gives the same as in double");
    return true;
}

bool pilot_compare(Job *job, Error *err) {
    Arena scratch = {0};
    bool agrees = compare(job, &scratch, err);
    arena_free(&scratch);
    return agrees;
}

static bool replay(const Job *job, Arena *arena, Rounded rounded, size_t trial, Episode *episode) {
    Error ignored;
    TRY(episode_open(job, arena, rounded, episode, &ignored));
    interpreter_allow(episode->replica.code, (size_t)100 * MOST_WORK);
    return episode_begin(episode, trial, &ignored);
}

static bool goes_otherwise(const Job *job, Arena *arena, size_t trial) {
    Episode single, exact;
    TRY(replay(job, arena, (Rounded){0}, trial, &exact));
    if (!replay(job, arena, (Rounded){.everything = true}, trial, &single))
        return true;
    const Layout *layout = &exact.report_layout;
    for (const Field *field = layout->fields.items; field != LIST_END(layout->fields); field++)
        for (size_t i = 0; i < field->count; i++) {
            double value = wide_load(field->type, exact.report.bytes, field_offset(field, i));
            double other = wide_load(field->type, single.report.bytes, field_offset(field, i));
            if (isfinite(value) && !(fabs(other - value) <= TOLERATED_NOISE * fabs(value)))
                return true;
        }
    return false;
}

// The host neither mirrors its random numbers nor makes Sobol points, so such a trial gets the
// benefit of the doubt.
void pilot_retry_failure(const Job *job, size_t trial, Error *err) {
    Arena scratch = {0};
    if (job->precision.may_change &&
        (job->config.trial.antithetic || job->config.trial.sequence == SEQUENCE_SOBOL ||
         goes_otherwise(job, &scratch, trial)))
        error_blame_single(err, "a trial fails in single");
    arena_free(&scratch);
}
