// Opens a job's result: that of a stopped run if there is one, and otherwise a new one.
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "cluster/cluster.h"
#include "engine/provenance.h"
#include "store/identity.h"
#include "store/sealed.h"

static bool find_changes(Arena *arena, const char *before, const char *after, const char *link,
                         const char **changes, Error *err) {
    DifferenceList differences;
    return identity_compare(arena, before, after, &differences, err) &&
           (*changes = identity_describe(arena, &differences, link, err));
}

// Each rank has read the files, and chosen a device, by itself.
static bool check_ranks_agree(Job *job, const char *identity, Error *err) {
    size_t bytes = strlen(identity) + 1;
    char *roots;
    const char *changes;
    TRY(cluster_broadcast(&bytes, sizeof bytes, err) && NEW(job->arena, roots, bytes, err));
    if (cluster_is_root())
        memcpy(roots, identity, bytes);
    TRY(cluster_broadcast(roots, bytes, err));
    TRY(find_changes(job->arena, roots, identity, " there, but here ", &changes, err));
    return !*changes ||
           refuse(err, (Origin){0},
                  "this rank differs from rank 0:%s\nGive all ranks the same files, and devices of "
                  "one type",
                  changes);
}

static bool start_anew(Job *job, OldWork old_work, double bytes, Error *err) {
    TRY(destination_take_over(job->destination, old_work, err));
    TRY(destination_check_room(job->destination, bytes, err));
    return sealed_create(job->arena, destination_workplace(job->destination), &job->result, err);
}

static bool resume(Job *job, LatestCheckpoint latest, double bytes, Error *err) {
    size_t head_bytes;
    TRY(checkpoint_get(job->checkpoints.resumed, "head_bytes", &head_bytes, sizeof head_bytes,
                       err));
    TRY(destination_check_room(job->destination, bytes, err));
    TRY(destination_take_over(job->destination, OLD_WORK_CONTINUED, err));
    log_fact("Resuming from %s", latest.path);
    if (!sealed_reopen(job->arena, destination_workplace(job->destination), head_bytes,
                       &job->result, err)) {
        error_append(err, "\nIf that file is damaged, remove its folder to start again");
        return false;
    }
    job->checkpoints.count = latest.number;
    return true;
}

static bool open_result(Job *job, const char *identity, double bytes, Error *err) {
    const Workplace *place = destination_workplace(job->destination);
    // A run that was killed just after publishing leaves checkpoints of no result.
    if (access(place->result, F_OK) != 0)
        return start_anew(job, OLD_WORK_REMOVED, bytes, err);
    LatestCheckpoint latest = checkpoint_find(place);
    if (latest.damaged)
        log_warning((Origin){latest.damaged, 0}, "this checkpoint is damaged, %s",
                    latest.path ? "so the other is used" : "and no other is whole: starting again");
    if (!latest.path)
        return start_anew(job, latest.damaged ? OLD_WORK_SET_ASIDE : OLD_WORK_REMOVED, bytes, err);

    TRY(checkpoint_open(job->arena, latest.path, &job->checkpoints.resumed, err));
    const char *before = checkpoint_get_text(job->checkpoints.resumed, "identity", err), *changes;
    TRY(before && find_changes(job->arena, before, identity, ", now ", &changes, err));
    if (!*changes)
        return resume(job, latest, bytes, err);
    checkpoint_close(job->checkpoints.resumed);
    if (!job->overwrites)
        return refuse(err, (Origin){place->folder, 0},
                      "an unfinished run is here, but this has changed since it stopped:%s\nUndo "
                      "the changes to resume it, add --overwrite to set it aside and start again, "
                      "or choose another file with -o",
                      changes);
    log_warning((Origin){place->folder, 0}, "starting again, since this has changed:%s", changes);
    return start_anew(job, OLD_WORK_SET_ASIDE, bytes, err);
}

bool job_create_result(Job *job, double bytes, Error *err) {
    const Layout *data = model_struct(&job->model, "Data");
    job->needs.disk_bytes += bytes + (double)data->bytes;
    if (job->only_measures)
        return true;
    TRY(job->identity = job_identity(job, err));
    const char *identity = job_full_identity(job, err);
    TRY(identity && check_ranks_agree(job, identity, err) && cluster_meet(err));
    TRY(!cluster_is_root() || open_result(job, identity, job->needs.disk_bytes, err));
    return result_put_model(job->result, &job->model, err) &&
           result_put_struct(job->result, "constant_data", data, job->data, err);
}
