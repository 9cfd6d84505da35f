#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "cli/commands.h"

static bool flush_output(Error *err) {
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(err, "cannot write to standard output: %s", strerror(errno));
}

int main(int argc, char **argv) {
    Arena arena = {0};
    Error err = {0};
    bool done = command_dispatch(&arena, argc, argv, &err) && flush_output(&err);
    if (!done)
        log_fact("simrun: %s", err.message);
    arena_free(&arena);
    return done ? STATUS_OK : (int)err.status;
}
