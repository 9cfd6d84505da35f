#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cluster/cluster.h"

static bool flush_output(Error *err) {
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(err, "cannot write to standard output: %s", strerror(errno));
}

static Status conclude(bool done, const Error *err) {
    if (done)
        return STATUS_OK;
    log_fact("simrun: %s", err->message);
    return err->status;
}

int main(int argc, char **argv) {
    Arena arena = {0};
    Error err = {0};
    bool done = command_dispatch(&arena, argc, argv, &err) && flush_output(&err);
    Status status = conclude(done, &err);
    Status leaving = conclude(cluster_leave(&err), &err);
    arena_free(&arena);
    return (int)(status == STATUS_OK ? leaving : status);
}
