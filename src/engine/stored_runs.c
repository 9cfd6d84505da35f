#include "engine/stored_runs.h"

#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/numbers.h"
#include "config/setting.h"
#include "engine/precision/precision.h"
#include "engine/provenance.h"
#include "store/committed.h"
#include "store/format_1.h"

static bool read_attributes(Reader *reader, StoredRun *run, Error *err) {
    const struct {
        const char *name, **text;
    } attributes[] = {
        {"request", &run->request},
        {"identity", &run->identity},
        {"configuration", &run->configuration},
        {"precision_reason", &run->precision_reason},
        {"simrun_version", &run->leg.version},
        {"device", &run->leg.device},
        {"driver", &run->leg.driver},
        {"legs", &run->legs},
        {"checksums", &run->checksums},
    };
    for (size_t i = 0; i < LENGTH(attributes); i++) {
        *attributes[i].text = "";
        TRY(reader_get_text(reader, attributes[i].name, attributes[i].text, err));
    }
    run->leg.numerics = FORMAT_1_NUMERICS;
    uint64_t merged = 0;
    TRY(reader_get_count(reader, "merged_runs", &merged, err));
    return (merged == 0 ||
            refuse(err, (Origin){.file = run->path}, "this is a merge, not a run")) &&
           reader_get_text(reader, "numerics", &run->leg.numerics, err);
}

bool stored_run_read(Arena *arena, const char *path, StoredRun *run, Error *err) {
    Reader *reader = NULL;
    *run = (StoredRun){.path = path};
    bool read = reader_open(arena, path, &reader, err) && read_attributes(reader, run, err);
    reader_close(reader);
    return read;
}

// Damaged checksums are reported when the run is resumed.
static size_t draws_of(Arena *arena, const StoredRun *run) {
    ChecksumList checksums;
    Error ignored;
    return checksums_parse(arena, run->checksums, (Origin){0}, &checksums, &ignored)
               ? checksums_count_draws(&checksums)
               : 0;
}

static bool compare_to(const Job *job, const StoredRun *run, StoredSettings stored,
                       const char *request, Answer *answer, Error *err) {
    stored.reached = draws_of(job->arena, run);
    TRY(request_compare(job->arena, ALL_KEYS, stored, request, &job->config, answer, err));
    // A number of draws leaves the target without effect.
    if (job->config.mcmc.draws && answer->changes.count == 1 &&
        difference_in(&answer->changes, "mcmc.target_ess"))
        answer->changes.count = 0;
    // The fits that are done have no state to go on from.
    Difference longer = {"the length of each fit", "shorter", "longer"};
    return !job->sets || !answer->is_longer || LIST_PUSH(job->arena, &answer->changes, longer, err);
}

static bool compare(const Job *job, const StoredRun *run, bool is_elsewhere, Answer *answer,
                    Error *err) {
    StoredSettings stored = {run->request, run->identity, .is_elsewhere = is_elsewhere};
    return compare_to(job, run, stored, job->request, answer, err);
}

bool stored_run_compare_settled(const Job *job, const StoredRun *run, Answer *answer, Error *err) {
    StoredSettings stored = {run->identity, run->identity, .is_elsewhere = true};
    return compare_to(job, run, stored, job->identity, answer, err);
}

// A file that cannot be read is no finished run, and is kept like any other.
static bool read_finished(const Job *job, StoredRun *run) {
    Error ignored;
    TRY(stored_run_read(job->arena, job->config.output.file, run, &ignored));
    run->is_finished = true;
    return true;
}

// Whoever names another device than last time wants to see it run.
static bool names_other_device(const Job *job, const StoredRun *run, bool *is_other, Error *err) {
    static const char *const names[] = {"device.platform", "device.device"};
    *is_other = false;
    for (size_t i = 0; i < LENGTH(names); i++) {
        Text line = {.arena = job->arena};
        text_printf(&line, "\n");
        TRY(setting_write(&line, key_named(ALL_KEYS, names[i]), &job->config, "", err) &&
            text_finish(&line, err));
        *is_other |= config_has(&job->config, names[i]) && !strstr(run->configuration, line.chars);
    }
    return true;
}

// A later release may give a better answer, so it makes a single run again. It lets a sweep's
// finished tasks stand, since the sweep as a whole may be unfinished.
static bool find_finished(Job *job, Error *err) {
    StoredRun run;
    Answer answer;
    bool is_other_device;
    if (!read_finished(job, &run))
        return true;
    TRY(compare(job, &run, !leg_is_of_this_release(&run.leg), &answer, err));
    TRY(names_other_device(job, &run, &is_other_device, err));
    bool is_task = job->config.task.settings.count > 0;
    if (answer.changes.count || answer.is_longer || answer.is_reworded ||
        (!is_task && (is_other_device || !leg_is_of_this_release(&run.leg))))
        return true;
    bool has_precision;
    TRY(precision_matches(job, run.request, run.identity, leg_is_of_this_release(&run.leg),
                          &has_precision, err));
    if (!has_precision)
        return true;
    Error damage;
    job->was_finished = result_verify(run.path, &damage);
    if (!job->was_finished)
        log_warning((Origin){.file = run.path},
                    "this result no longer matches its checksums, so the run is made again");
    return true;
}

// A run that was killed just after publishing leaves its checkpoints. Otherwise, checkpoints
// without a working file are stored work that has lost it.
static bool is_published(Arena *arena, const Workplace *place, const char *path) {
    StoredRun stopped, finished;
    Error ignored;
    const char *checkpoint = access(place->result, F_OK) != 0 ? checkpoint_find(place).path : NULL;
    return checkpoint && stored_run_read(arena, checkpoint, &stopped, &ignored) &&
           stored_run_read(arena, path, &finished, &ignored) &&
           strcmp(stopped.identity, finished.identity) == 0;
}

static void remove_leftovers(const Job *job) {
    const char *path = job->config.output.file;
    Error ignored;
    Workplace place;
    Destination *destination = NULL;
    const char *folder = arena_printf(job->arena, &ignored, "%s.part", path);
    if (folder && workplace_name(job->arena, folder, &place, &ignored) &&
        is_published(job->arena, &place, path) &&
        destination_claim(job->arena, path, (Origin){0}, false, &destination, &ignored) &&
        access(place.result, F_OK) != 0)
        (void)!destination_take_over(destination, OLD_WORK_REMOVED, &ignored);
    destination_release(destination);
}

bool job_look_for_finished(Job *job, Error *err) {
    TRY(!job->skips_finished || !cluster_is_root() || find_finished(job, err));
    if (job->was_finished)
        remove_leftovers(job);
    return cluster_broadcast(&job->was_finished, sizeof job->was_finished, err);
}

bool job_meet_changes(Job *job, const DifferenceList *changes, Error *err) {
    Origin folder = {.file = destination_workplace(job->destination)->folder};
    const char *lines = identity_describe(job->arena, changes, ", now ", err);
    TRY(lines);
    if (!job->overwrites)
        return refuse(err, folder,
                      "an unfinished run is here, but this has changed since it stopped:%s\nUndo "
                      "the changes to resume it, add --overwrite to set it aside and start again, "
                      "or choose another file with -o",
                      lines);
    log_warning(folder, "starting again, since this has changed:%s", lines);
    return job->stored.is_set_aside = true;
}

// The runs to go on from, best first, and the choices of the first.
typedef struct {
    Job *job;
    StoredRun **end;
    const char *choices;
} Search;

static bool compare_here(const Job *job, const StoredRun *run, Answer *answer, Error *err) {
    return compare(job, run, !leg_equals(&run->leg, &job->leg), answer, err);
}

static bool enlist(Search *search, StoredRun run, const Answer *answer, Error *err) {
    TRY(NEW(search->job->arena, *search->end, 1, err));
    **search->end = run;
    search->end = &(*search->end)->next;
    search->choices = search->choices ? search->choices : answer->choices;
    return true;
}

static bool read_checkpoint(const Job *job, const char *path, StoredRun *run, Answer *answer,
                            Error *err) {
    Checkpoint *checkpoint = NULL;
    bool is_known = checkpoint_open(job->arena, path, &checkpoint, err);
    checkpoint_close(checkpoint);
    return is_known && stored_run_read(job->arena, path, run, err) &&
           compare_here(job, run, answer, err);
}

static bool find_stopped(Search *search, Error *err) {
    Job *job = search->job;
    const Workplace *place = destination_workplace(job->destination);
    if (is_published(job->arena, place, job->config.output.file))
        return true;
    LatestCheckpoint latest = checkpoint_find(place);
    if (latest.damaged)
        log_warning((Origin){.file = latest.damaged}, "this checkpoint is damaged, %s",
                    latest.path ? "so the other is used" : "and no other is whole: starting again");
    job->stored.is_set_aside = latest.damaged && !latest.path;
    StoredRun run;
    Answer answer;
    if (!latest.path)
        return true;
    TRY(read_checkpoint(job, latest.path, &run, &answer, err));
    if (answer.changes.count)
        return job_meet_changes(job, &answer.changes, err);
    TRY(enlist(search, run, &answer, err));
    if (!latest.previous)
        return true;
    TRY(read_checkpoint(job, latest.previous, &run, &answer, err));
    return answer.changes.count || enlist(search, run, &answer, err);
}

static bool find_shorter(Search *search, Error *err) {
    StoredRun run;
    Answer answer;
    if (search->job->overwrites || !read_finished(search->job, &run))
        return true;
    TRY(compare_here(search->job, &run, &answer, err));
    return answer.changes.count || !answer.is_longer || enlist(search, run, &answer, err);
}

bool job_look_for_unfinished(Job *job, Error *err) {
    Search search = {job, &job->stored.runs, NULL};
    if (job->only_measures)
        return true;
    TRY(!cluster_is_root() || (find_stopped(&search, err) && find_shorter(&search, err)));
    const char *choices = search.choices ? search.choices : "";
    return job_share_text(job, &choices, err) &&
           request_adopt(job->arena, ALL_KEYS, choices, &job->config, err);
}
