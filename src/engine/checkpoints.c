#include "engine/checkpoints.h"

#include <math.h>
#include <signal.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/numbers.h"
#include "engine/provenance.h"
#include "engine/resume.h"
#include "engine/stop.h"
#include "store/committed.h"
#include "store/sealed.h"

// Of the time limit, what is left for exiting.
static const double SPARE_SHARE = 0.05, MOST_SPARE_SECONDS = 30;

static const double MIDWAY_DELAY = 1.5, SECONDS_OWNED = 0.1;

enum { TIME_IS_UP = NSIG };

// Until then the time limit stops nothing, so that every process gets some work done.
static bool has_paused;

static bool keep_run(Job *job, Snapshot *snapshot, Error *err) {
    double total = job->seconds.earlier + clock_seconds() - job->started;
    TRY(KEEP(snapshot, "seconds_warmup", job->seconds.warmup, err));
    TRY(KEEP(snapshot, "seconds_sampling", job->seconds.sampling, err));
    TRY(KEEP(snapshot, "seconds_checkpoints", job->seconds.checkpoints, err));
    TRY(KEEP(snapshot, "seconds_total", total, err));
    TRY(KEEP(snapshot, "resumes", job->resumes, err));
    if (snapshot->is_loading) {
        job->seconds.earlier = total;
        job->resumes++;
    }
    return job->keeper->keep(job->keeper->run, snapshot, err);
}

// The draws reach the disk before the checkpoint that counts them.
static bool begin_draft(Job *job, Result *result, size_t committed, Error *err) {
    Head head;
    TRY(sealed_sync(result, &head, err));
    TRY(checkpoint_begin(job->arena, destination_workplace(job->destination), &job->result, err));
    return checkpoint_put(job->result, "head", &head, sizeof head, err) &&
           committed_describe(result, job->result, err) &&
           result_set_count(job->result, "committed", committed, err) &&
           result_set_text(job->result, "committed_groups", job->keeper->groups, err) &&
           result_set_text(job->result, "committed_axis", job->keeper->axis, err);
}

static bool write_checkpoint(Job *job, Result *result, size_t committed, Error *err) {
    TRY(!cluster_is_root() || begin_draft(job, result, committed, err));
    TRY(keep_run(job, &(Snapshot){.draft = job->result}, err));
    TRY(job->keeper->describe(job->keeper->run, err) && write_provenance(job, err));
    TRY(!cluster_is_root() ||
        (destination_check_owner(job->destination, err) &&
         checkpoint_commit(job->result, destination_workplace(job->destination),
                           job->checkpoints.count + 1, err)));
    job->checkpoints.count++;
    return true;
}

static bool save(Job *job, Error *err) {
    double start = clock_seconds();
    size_t committed;
    TRY(job->keeper->flush(job->keeper->run, &committed, err));
    Arena scratch = {0}, *arena = job->arena;
    Result *result = job->result;
    job->arena = &scratch;
    job->result = NULL;
    bool saved = write_checkpoint(job, result, committed, err);
    result_abandon(job->result);
    job->result = result;
    job->arena = arena;
    arena_free(&scratch);
    job->checkpoints.saved_at = clock_seconds();
    job->checkpoints.longest_save = fmax(job->checkpoints.longest_save, clock_seconds() - start);
    job->seconds.checkpoints += clock_seconds() - start;
    return saved;
}

// What the root tells the other ranks of the stored run.
typedef struct {
    uint64_t checkpoints;
    bool exists, is_elsewhere;
    bool has_new_file; // which the folder's checkpoints do not describe
} Handover;

static Handover hand_over(const Job *job) {
    const Resumption *resumption = job->resumption;
    if (!resumption)
        return (Handover){0};
    return (Handover){job->checkpoints.count, true, !leg_equals(&resumption->run->leg, &job->leg),
                      !resumption->is_in_place && !resumption->run->is_finished};
}

static bool continue_legs(Job *job, size_t committed, Error *err) {
    const StoredRun *run = job->resumption->run;
    job->legs = *run->legs ? run->legs : legs_append(job->arena, "", 0, &run->leg, err);
    if (!job->legs || leg_equals(&run->leg, &job->leg))
        return job->legs;
    leg_announce(&run->leg, &job->leg);
    return (job->legs = legs_append(job->arena, job->legs, committed, &job->leg, err));
}

static bool load(Job *job, Handover handover, Error *err) {
    Snapshot snapshot = {.is_loading = true, .is_elsewhere = handover.is_elsewhere};
    size_t committed;
    job->checkpoints.count = handover.checkpoints;
    if (job->resumption) {
        snapshot.checkpoint = job->resumption->checkpoint;
        TRY(resume_values(job, job->keeper->groups, err));
    }
    TRY(keep_run(job, &snapshot, err));
    resume_close_checkpoint(job);
    TRY(job->keeper->flush(job->keeper->run, &committed, err));
    TRY(!job->resumption || continue_legs(job, committed, err));
    return !handover.has_new_file || save(job, err);
}

bool job_begin(Job *job, Keeper keeper, Error *err) {
    job->needs.device_bytes = (double)device_bytes_taken(job->device);
    if (job->only_measures)
        return stop_here(err, "the run was only measured");
    TRY(NEW(job->arena, job->keeper, 1, err));
    *job->keeper = keeper;
    TRY(job->legs = legs_append(job->arena, "", 0, &job->leg, err));
    TRY(sealed_seal(job->result, err));
    Handover handover = hand_over(job);
    TRY(cluster_broadcast(&handover, sizeof handover, err));
    TRY(!handover.exists || load(job, handover, err));
    job->checkpoints.saved_at = job->checkpoints.paused_at = clock_seconds();
    return true;
}

// The next pause may be as far off as the last was, and its checkpoint may be slow.
static int reason_to_stop(const Job *job, double since_pause) {
    double limit = job->config.run.time_limit;
    double margin = fmin(SPARE_SHARE * limit, MOST_SPARE_SECONDS) + since_pause +
                    2 * job->checkpoints.longest_save;
    bool is_late = clock_seconds() - fmin(stop_clock_started(), job->started) + margin >= limit;
    return stop_requested() ? stop_requested() : has_paused && is_late ? TIME_IS_UP : 0;
}

static bool stop(const Job *job, int reason, Error *err) {
    const char *cause = reason == SIGINT    ? "SIGINT"
                        : reason == SIGTERM ? "SIGTERM"
                        : reason == SIGUSR1 ? "SIGUSR1"
                        : reason == SIGUSR2 ? "SIGUSR2"
                                            : "the time limit";
    return stop_here(err, "stopped by %s; the same command goes on with %s", cause,
                     job->config.output.file);
}

// An ousted run must soon stop writing draws, since the newcomer may share its file.
static bool check_owner_now_and_then(Job *job, double now, Error *err) {
    if (!job->destination || now - job->checkpoints.owned_at < SECONDS_OWNED)
        return true;
    job->checkpoints.owned_at = now;
    return destination_check_owner(job->destination, err);
}

static bool pause_job(Job *job, Pace *pace, bool *is_unfinished, Error *err) {
    double now = clock_seconds();
    double interval = job->config.run.checkpoint_every * (is_unfinished ? MIDWAY_DELAY : 1);
    has_paused = true;
    TRY(check_owner_now_and_then(job, now, err));
    enum { REASON, IS_DUE, IS_UNFINISHED, LESS_PACE };
    double votes[] = {
        [REASON] = reason_to_stop(job, now - job->checkpoints.paused_at),
        [IS_DUE] = now - job->checkpoints.saved_at >= interval,
        [IS_UNFINISHED] = is_unfinished && *is_unfinished,
        [LESS_PACE] = pace ? -(double)pace->length : 0,
    };
    job->checkpoints.paused_at = now;
    TRY(cluster_maximum(votes, LENGTH(votes), err));
    if (pace)
        pace->length = (size_t)-votes[LESS_PACE];
    if (is_unfinished && !(*is_unfinished = votes[IS_UNFINISHED] > 0))
        return true;
    if (votes[REASON] == 0 && votes[IS_DUE] == 0)
        return true;
    stop_set_saving(true);
    TRY(save(job, err));
    stop_set_saving(votes[REASON] > 0);
    return votes[REASON] == 0 || stop(job, (int)votes[REASON], err);
}

bool job_pause(Job *job, Pace *pace, Error *err) {
    return job->leader || pause_job(job, pace, NULL, err);
}

bool job_pause_midway(Job *job, bool *is_unfinished, Error *err) {
    return pause_job(job, NULL, is_unfinished, err);
}

// A checkpoint describes the file that it was made with, so there must be a new one.
bool job_grow_result(Job *job, Growth growth, Error *err) {
    TRY(cluster_is_root() ? resume_in_longer_result(job, growth, err)
                          : growth.declare(growth.context, err));
    return job->checkpoints.count == 0 || save(job, err);
}

bool job_may_start(Job *job, Error *err) {
    double reason = reason_to_stop(job, 0);
    stop_set_saving(false);
    TRY(cluster_maximum(&reason, 1, err));
    return reason == 0 || stop(job, (int)reason, err);
}

// The result's own attributes describe the run, so this checkpoint has only its state.
static bool write_final_state(Job *job, Error *err) {
    const Workplace *place = cluster_is_root() ? destination_workplace(job->destination) : NULL;
    Result *draft = NULL;
    bool written =
        (!place || checkpoint_begin(job->arena, place, &draft, err)) &&
        keep_run(job, &(Snapshot){.draft = draft}, err) &&
        (!place || checkpoint_close_draft(draft, place, job->checkpoints.count + 1, err));
    result_abandon(draft);
    return written;
}

bool job_conclude(Job *job, bool will_shorten, Error *err) {
    stop_set_saving(true);
    TRY(!cluster_is_root() ||
        (destination_check_owner(job->destination, err) &&
         sealed_unseal(job->result, destination_workplace(job->destination), will_shorten, err) &&
         destination_check_owner(job->destination, err)));
    return !job->config.output.resumable || write_final_state(job, err);
}
