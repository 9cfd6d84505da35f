// A cluster over MPI. Every exchange opens with a roll call, which is where a rank that has failed
// meets the others: so all unwind together, and none waits for ever.
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "cluster/share.h"

// Before cluster_start it is a cluster of one, as `simrun-mpi check` needs.
static struct {
    int rank, size, local_rank;
    int *counts, *firsts;    // [size], of the share being exchanged
    bool has_failed;         // all ranks know of a failure in the present piece of work
    bool has_lost_a_member;  // one failed on its way to cluster_finish
    bool has_lost_transport; // MPI itself failed
} cluster = {.size = 1};

static bool mpi_ok(int code, Error *err) {
    if (code == MPI_SUCCESS)
        return true;
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length;
    cluster.has_lost_transport = true;
    return fail(err, "MPI failed on rank %d: %s", cluster.rank,
                MPI_Error_string(code, reason, &length) == MPI_SUCCESS ? reason : "no reason");
}

static bool find_local_rank(Error *err) {
    MPI_Comm machine;
    return mpi_ok(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                                      &machine),
                  err) &&
           mpi_ok(MPI_Comm_rank(machine, &cluster.local_rank), err) &&
           mpi_ok(MPI_Comm_free(&machine), err);
}

// No signal to the launcher serves every MPI: MPICH's dies of SIGUSR2, and Open MPI's may swallow
// SIGUSR1 and kills the ranks a second after SIGTERM. So the user needs to know a rank's process.
static bool say_how_to_stop(Error *err) {
    char machine[MPI_MAX_PROCESSOR_NAME] = "";
    int length;
    TRY(mpi_ok(MPI_Get_processor_name(machine, &length), err));
    log_note("To stop at a checkpoint, run this on %s: kill -USR1 %d", machine, (int)getpid());
    return true;
}

bool cluster_start(Error *err) {
    int provided;
    TRY(mpi_ok(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided), err));
    TRY(mpi_ok(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), err));
    TRY(mpi_ok(MPI_Comm_rank(MPI_COMM_WORLD, &cluster.rank), err));
    TRY(mpi_ok(MPI_Comm_size(MPI_COMM_WORLD, &cluster.size), err));
    TRY(find_local_rank(err));
    log_set_muted(!cluster_is_root());
    cluster.counts = calloc(2 * cluster_size(), sizeof *cluster.counts);
    if (!cluster.counts)
        return fail(err, "out of memory");
    cluster.firsts = cluster.counts + cluster.size;
    return say_how_to_stop(err);
}

static void name_rank(Error *err) {
    char machine[MPI_MAX_PROCESSOR_NAME] = "";
    int length;
    Error plain = *err;
    error_set(err, plain.status, (Origin){0}, "rank %d on %s: %s", cluster.rank,
              MPI_Get_processor_name(machine, &length) == MPI_SUCCESS ? machine : "?",
              plain.message);
    error_blame_single(err, "%s", plain.against_single);
}

static bool has_met_for_the_last_time(void) {
    return cluster.has_lost_a_member || cluster.has_lost_transport;
}

static bool call_roll(bool ok, bool is_leaving, Error *err) {
    if (cluster.size == 1)
        return ok;
    // A sweep goes on after a failure, and would wait here for a rank that has gone.
    if (has_met_for_the_last_time())
        return fail(err, "the ranks can no longer reach each other");
    int least[] = {ok ? cluster.size : cluster.rank, !is_leaving};
    TRY(mpi_ok(MPI_Allreduce(MPI_IN_PLACE, least, 2, MPI_INT, MPI_MIN, MPI_COMM_WORLD), err));
    int culprit = least[0];
    if (culprit == cluster.size)
        return true;
    cluster.has_failed = true;
    cluster.has_lost_a_member = !least[1];
    if (culprit == cluster.rank && !cluster_is_root())
        name_rank(err);
    TRY(mpi_ok(MPI_Bcast(err, sizeof *err, MPI_BYTE, culprit, MPI_COMM_WORLD), err));
    return false;
}

bool cluster_agree(bool ok, Error *err) {
    ok = !cluster.has_failed && !has_met_for_the_last_time() && call_roll(ok, false, err);
    cluster.has_failed = false;
    return ok;
}

bool cluster_finish(bool ok, Error *err) {
    ok = !has_met_for_the_last_time() && call_roll(ok, true, err);
    if (cluster.has_lost_transport)
        log_set_muted(false);
    return ok;
}

// Without MPI_Finalize, the launcher ends the other ranks when this one exits.
bool cluster_leave(Error *err) {
    bool has_started = cluster.counts != NULL;
    free(cluster.counts);
    return !has_started || cluster.has_lost_transport ||
           (mpi_ok(MPI_Barrier(MPI_COMM_WORLD), err) && mpi_ok(MPI_Finalize(), err));
}

void cluster_set_alone(bool is_alone) {
    static int rank, size;
    if (is_alone) {
        rank = cluster.rank;
        size = cluster.size;
    }
    cluster.rank = is_alone ? 0 : rank;
    cluster.size = is_alone ? 1 : size;
}

size_t cluster_rank(void) {
    return (size_t)cluster.rank;
}

size_t cluster_size(void) {
    return (size_t)cluster.size;
}

size_t cluster_local_rank(void) {
    return (size_t)cluster.local_rank;
}

Share cluster_share(size_t all, size_t unit) {
    return share_of_rank(all, unit, cluster_rank(), cluster_size());
}

// MPI counts in int, so a long array travels in pieces.
enum { MOST_AT_ONCE = 1 << 27 };

bool cluster_broadcast(void *bytes, size_t count, Error *err) {
    TRY(call_roll(true, false, err));
    for (size_t done = 0; cluster.size > 1 && done < count; done += MOST_AT_ONCE)
        TRY(mpi_ok(MPI_Bcast((char *)bytes + done, (int)min_size(count - done, MOST_AT_ONCE),
                             MPI_BYTE, 0, MPI_COMM_WORLD),
                   err));
    return true;
}

static bool reduce(void *values, size_t count, MPI_Datatype type, MPI_Op operation, Error *err) {
    enum { VALUE_BYTES = 8 };
    TRY(call_roll(true, false, err));
    for (size_t done = 0; cluster.size > 1 && done < count; done += MOST_AT_ONCE)
        TRY(mpi_ok(MPI_Allreduce(MPI_IN_PLACE, (char *)values + done * VALUE_BYTES,
                                 (int)min_size(count - done, MOST_AT_ONCE), type, operation,
                                 MPI_COMM_WORLD),
                   err));
    return true;
}

bool cluster_maximum(double *values, size_t count, Error *err) {
    return reduce(values, count, MPI_DOUBLE, MPI_MAX, err);
}

bool cluster_sum(uint64_t *values, size_t count, Error *err) {
    return reduce(values, count, MPI_UINT64_T, MPI_SUM, err);
}

typedef enum { GATHER, SCATTER, GATHER_EVERYWHERE } Route;

static int move_items(Route route, void *items, MPI_Datatype item) {
    const int *counts = cluster.counts, *firsts = cluster.firsts;
    void *own = cluster_is_root() ? MPI_IN_PLACE : items;
    int count = counts[cluster.rank];
    switch (route) {
    case GATHER:
        return MPI_Gatherv(own, count, item, items, counts, firsts, item, 0, MPI_COMM_WORLD);
    case SCATTER:
        return MPI_Scatterv(items, counts, firsts, item, own, count, item, 0, MPI_COMM_WORLD);
    default:
        return MPI_Allgatherv(MPI_IN_PLACE, 0, item, items, counts, firsts, item, MPI_COMM_WORLD);
    }
}

static bool exchange(Route route, Share share, size_t item_bytes, void *items, Error *err) {
    if (cluster.size == 1 || item_bytes == 0)
        return true;
    if (share.all > INT_MAX || item_bytes > INT_MAX)
        return fail(err, "%zu items of %zu bytes are past what MPI can send; use a single rank",
                    share.all, item_bytes);
    TRY(call_roll(true, false, err));
    for (size_t rank = 0; rank < cluster_size(); rank++) {
        Share theirs = share_of_rank(share.all, share.unit, rank, cluster_size());
        cluster.firsts[rank] = (int)theirs.first;
        cluster.counts[rank] = (int)theirs.count;
    }
    MPI_Datatype item;
    return mpi_ok(MPI_Type_contiguous((int)item_bytes, MPI_BYTE, &item), err) &&
           mpi_ok(MPI_Type_commit(&item), err) && mpi_ok(move_items(route, items, item), err) &&
           mpi_ok(MPI_Type_free(&item), err);
}

bool cluster_gather(Share share, size_t item_bytes, void *items, Error *err) {
    return exchange(GATHER, share, item_bytes, items, err);
}

bool cluster_scatter(Share share, size_t item_bytes, void *items, Error *err) {
    return exchange(SCATTER, share, item_bytes, items, err);
}

bool cluster_gather_everywhere(Share share, size_t item_bytes, void *items, Error *err) {
    return exchange(GATHER_EVERYWHERE, share, item_bytes, items, err);
}
