#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "cli/commands.h"

static const char usage[] =
    "Usage: simrun CONFIG.ini [section.key=value ...] [OPTION ...]\n"
    "  or:  simrun check CONFIG.ini [section.key=value ...] [--show-source]\n"
    "  or:  simrun summary FILE.h5 [--csv | --json]\n"
    "  or:  simrun devices [--test]\n"
    "Run a Monte Carlo model on an OpenCL device, and write the result as HDF5.\n"
    "\n"
    "  -p, --platform=P   the platform, by number or part of its name\n"
    "  -d, --device=D     the device, by number or part of its name\n"
    "  -o, --output=FILE  the result file\n"
    "      --overwrite    replace an earlier result instead of renaming it\n"
    "  -q, --quiet        show no progress\n"
    "  -h, --help         show this text\n"
    "      --help-config  list every key of a configuration file\n"
    "      --version      show the version\n"
    "\n"
    "check compiles the model and compares its gradient with finite differences;\n"
    "--show-source prints the derived gradient instead.\n"
    "summary prints the table of an earlier result.\n"
    "devices lists the OpenCL devices; --test runs a small kernel on each.\n"
    "\n"
    "Exit status: 0 done; 1 the run failed; 2 bad usage, configuration, model or data.\n";

// The first has no name, and runs when no other is named.
static const struct {
    const char *name;
    bool (*run)(Arena *arena, const Arguments *arguments, Error *err);
    unsigned flags;
} commands[] = {
    {"", command_run, FLAG_SETTINGS | FLAG_OUTPUT | FLAG_OVERWRITE | FLAG_TASK | FLAG_PROFILE | FLAG_LIST_TASKS | FLAG_COUNT_TASKS},
    {"check", command_check,
     FLAG_SETTINGS | FLAG_OUTPUT | FLAG_SHOW_SOURCE | FLAG_TASK | FLAG_WORLD},
    {"new", command_new, 0},
    {"report", command_report, FLAG_OUTPUT},
    {"merge", command_merge, FLAG_OUTPUT | FLAG_OVERWRITE},
    {"devices", command_devices, FLAG_TEST},
    {"summary", command_summary, FLAG_CSV | FLAG_JSON},
};

static bool dispatch(Arena *arena, int argc, char **argv, Error *err) {
    size_t command = LENGTH(commands) - 1;
    while (command > 0 && (argc < 2 || strcmp(argv[1], commands[command].name) != 0))
        command--;
    int skipped = command > 0;
    unsigned allowed =
        commands[command].flags | FLAG_QUIET | FLAG_HELP | FLAG_HELP_CONFIG | FLAG_VERSION;
    Arguments arguments;
    TRY(arguments_read(arena, argc - skipped, argv + skipped, allowed, &arguments, err));
    log_set_quiet(arguments.flags & FLAG_QUIET);

    if (arguments.flags & FLAG_HELP)
        fputs(usage, stdout);
    else if (arguments.flags & FLAG_HELP_CONFIG)
        config_write_reference(stdout);
    else if (arguments.flags & FLAG_VERSION)
        puts(PACKAGE_STRING);
    else
        TRY(commands[command].run(arena, &arguments, err));
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(err, "cannot write to standard output: %s", strerror(errno));
}

int main(int argc, char **argv) {
    Arena arena = {0};
    Error err = {0};
    bool done = dispatch(&arena, argc, argv, &err);
    if (!done)
        log_fact("simrun: %s", err.message);
    arena_free(&arena);
    return done ? STATUS_OK : (int)err.status;
}
