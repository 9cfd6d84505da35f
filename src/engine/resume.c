// Opens a job's result: on the best stored work that is whole, or else anew.
#include "engine/resume.h"

#include <unistd.h>

#include "base/log.h"
#include "engine/observed_data.h"
#include "engine/provenance.h"
#include "store/committed.h"
#include "store/final_state.h"
#include "store/format_1.h"
#include "store/sealed.h"

// Each rank has read the files, and chosen a device, by itself.
static bool check_ranks_agree(Job *job, Error *err) {
    const char *own =
        arena_printf(job->arena, err, "%sdevice\t%s\ndriver\t%s\nnumerics\t%s\n", job->identity,
                     job->leg.device, job->leg.driver, job->leg.numerics);
    const char *roots = own, *changes;
    DifferenceList differences;
    TRY(own && job_share_text(job, &roots, err));
    TRY(identity_compare(job->arena, ALL_KEYS, roots, own, &differences, err));
    TRY(changes = identity_describe(job->arena, &differences, " there, but here ", err));
    return !*changes ||
           refuse(err, (Origin){0},
                  "this rank differs from rank 0:%s\nGive all ranks the same files, and devices of "
                  "one type",
                  changes);
}

static const Workplace *place_of(const Job *job) {
    return destination_workplace(job->destination);
}

static const char *values_path(const Job *job, const StoredRun *run) {
    return run->is_finished ? run->path : place_of(job)->result;
}

static bool find_damage(Job *job, Resumption *resumption, const char **damaged, Error *err) {
    const StoredRun *run = resumption->run;
    const char *path = values_path(job, run);
    if (checkpoint_format(resumption->checkpoint) == 1)
        return format_1_take_checksums(job->arena, run->path, path, &resumption->checksums, damaged,
                                       err);
    Error ignored;
    *damaged =
        checksums_parse(job->arena, run->checksums, (Origin){0}, &resumption->checksums, &ignored)
            ? committed_find_damage(path, &resumption->checksums)
            : "";
    return true;
}

// Opens the run's checkpoint, and makes it job->resumption if all that it counts is whole.
static bool try_run(Job *job, const StoredRun *run, const char *checkpoint, Error *err) {
    Resumption *resumption;
    const char *damaged;
    TRY(NEW(job->arena, resumption, 1, err));
    resumption->run = run;
    bool ok = checkpoint_open(job->arena, checkpoint, &resumption->checkpoint, err) &&
              find_damage(job, resumption, &damaged, err);
    if (ok && !damaged) {
        log_fact("Resuming from %s", run->path);
        job->resumption = resumption;
        job->checkpoints.count = checkpoint_number(checkpoint) - run->is_finished;
        return checkpoint_format(resumption->checkpoint) > 1 ||
               format_1_migrate(resumption->checkpoint, &job->model, &job->config, err);
    }
    checkpoint_close(resumption->checkpoint);
    if (ok)
        log_warning((Origin){.file = values_path(job, run)},
                    "/%s is damaged, missing, or older than the checkpoint in %s; what is lost is "
                    "made again",
                    damaged, run->path);
    return ok;
}

// The working file goes on only if it is sound, and has the very datasets that this job declares.
static bool reopen(Job *job, Error *err) {
    Resumption *resumption = job->resumption;
    Answer answer;
    Head head;
    TRY(stored_run_compare_settled(job, resumption->run, &answer, err));
    bool is_alike =
        leg_is_of_this_release(&resumption->run->leg) && !answer.is_longer && !job->result_grows;
    TRY(!is_alike || checkpoint_get(resumption->checkpoint, "head", &head, sizeof head, err));
    resumption->is_in_place = is_alike && sealed_has_head(place_of(job), head);
    return resumption->is_in_place
               ? sealed_reopen(job->arena, place_of(job), head, &job->result, err)
               : sealed_create_successor(job->arena, place_of(job), &job->result, err);
}

// Leaves job->resumption NULL if the folder's work is of no use.
static bool resume_stopped(Job *job, const StoredRun *run, double bytes, Error *err) {
    Answer answer;
    TRY(stored_run_compare_settled(job, run, &answer, err));
    if (answer.changes.count)
        return job_meet_changes(job, &answer.changes, err);
    TRY(destination_check_room(job->destination, bytes, err));
    TRY(destination_take_over(job->destination, OLD_WORK_CONTINUED, err));
    TRY(sealed_undo_finishing(place_of(job), err));
    for (; run && !run->is_finished; run = run->next) {
        TRY(try_run(job, run, run->path, err));
        if (job->resumption)
            return reopen(job, err);
    }
    return job->stored.is_set_aside = true;
}

static bool resume_finished(Job *job, const StoredRun *run, Error *err) {
    const Workplace *place = place_of(job);
    Answer answer;
    bool has_state;
    TRY(stored_run_compare_settled(job, run, &answer, err));
    if (answer.changes.count)
        return true;
    TRY(final_state_extract(run->path, place, &has_state, err));
    if (!has_state || !*run->checksums) {
        log_fact("%s has no state to go on from, so this run starts at the beginning", run->path);
        return true;
    }
    bool ok = try_run(job, run, place->draft, err);
    if (!job->resumption)
        unlink(place->draft);
    return ok;
}

static bool open_result(Job *job, double bytes, Error *err) {
    const StoredRun *run = job->stored.runs;
    TRY(!run || run->is_finished || resume_stopped(job, run, bytes, err));
    if (job->resumption)
        return true;
    TRY(destination_take_over(
        job->destination, job->stored.is_set_aside ? OLD_WORK_SET_ASIDE : OLD_WORK_REMOVED, err));
    TRY(destination_check_room(job->destination, bytes, err));
    while (run && !run->is_finished)
        run = run->next;
    TRY(!run || resume_finished(job, run, err));
    return sealed_create(job->arena, place_of(job), &job->result, err);
}

static bool put_inputs(Job *job, Error *err) {
    if (job_has_many_fits(job)) // which store their own data
        return result_put_model(job->result, &job->model, err);
    return result_put_model(job->result, &job->model, err) &&
           result_put_struct(job->result, "constant_data", model_struct(&job->model, "Data"),
                             job->data, err) &&
           observed_data_put(job, err);
}

bool job_create_result(Job *job, double bytes, Error *err) {
    const Layout *data = model_struct(&job->model, "Data");
    job->needs.disk_bytes += bytes + (double)data->bytes;
    if (job->only_measures)
        return true;
    TRY(job->identity = job_identity(job, err));
    TRY(check_ranks_agree(job, err) && cluster_meet(err));
    TRY(!cluster_is_root() || open_result(job, job->needs.disk_bytes, err));
    return put_inputs(job, err);
}

bool resume_count_draws(const Job *job, size_t *draws, Error *err) {
    *draws = job->resumption ? checksums_count_draws(&job->resumption->checksums) : 0;
    return job->only_measures || cluster_broadcast(draws, sizeof *draws, err);
}

// Until the rename the old file stands, and after it the new one has all that a checkpoint counts.
bool resume_in_longer_result(Job *job, Growth growth, Error *err) {
    const Workplace *place = place_of(job);
    ChecksumList written;
    job->needs.disk_bytes += growth.more_bytes;
    TRY(destination_check_room(job->destination, job->needs.disk_bytes, err));
    TRY(committed_list(job->arena, job->result, &written, err) && result_close(job->result, err));
    TRY(destination_check_owner(job->destination, err));
    TRY(sealed_create_successor(job->arena, place, &job->result, err) && put_inputs(job, err));
    TRY(growth.declare(growth.context, err) && sealed_seal(job->result, err));
    TRY(committed_copy(job->result, place->result, &written, NULL, err));
    return destination_check_owner(job->destination, err) &&
           sealed_succeed(job->result, place, err);
}

// What a finished run wrote outside `groups` belongs to its own end.
bool resume_values(Job *job, const char *groups, Error *err) {
    const Resumption *resumption = job->resumption;
    const StoredRun *run = resumption->run;
    if (resumption->is_in_place) {
        committed_adopt(job->result, &resumption->checksums);
        return true;
    }
    TRY(committed_copy(job->result, values_path(job, run), &resumption->checksums,
                       run->is_finished ? groups : NULL, err));
    return run->is_finished || (destination_check_owner(job->destination, err) &&
                                sealed_succeed(job->result, place_of(job), err));
}

void resume_close_checkpoint(const Job *job) {
    if (!job->resumption)
        return;
    checkpoint_close(job->resumption->checkpoint);
    if (job->resumption->run->is_finished)
        unlink(place_of(job)->draft);
}

// Damage to the index of the chunks that were still empty shows only once they are written.
bool resume_check_result(const Job *job, Error *err) {
    if (!job->resumption || !job->resumption->is_in_place ||
        result_verify(place_of(job)->result, err))
        return true;
    return fail(err, "'%s' is damaged; remove its folder to start again", place_of(job)->result);
}
