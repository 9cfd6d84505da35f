// The table of commands, which drives dispatch and --help.
#include "cli/commands.h"

#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/numbers.h"
#include "base/spelling.h"

typedef struct {
    const char *name;
    bool (*run)(Arena *arena, const Arguments *arguments, Error *err);
    unsigned flags;
    const char *operands;
    const char *purpose; // one line, in lower case
    const char *details;
} Command;

enum { COMMON_FLAGS = FLAG_QUIET | FLAG_HELP | FLAG_HELP_CONFIG | FLAG_VERSION };

// The first has no name, and runs when no other is named.
static const Command commands[] = {
    {"", command_run,
     FLAG_SETTINGS | FLAG_OUTPUT | FLAG_OVERWRITE | FLAG_TASK | FLAG_LIST_TASKS | FLAG_COUNT_TASKS |
         FLAG_PROFILE,
     "CONFIG.ini [section.key=value]...", NULL,
     "Run a Monte Carlo model on an OpenCL device, and write the result as HDF5.\n"
     "A section.key=value wins over CONFIG.ini. The same command resumes a run that\n"
     "was stopped, and more draws, trials or generations go on from a finished one."},
    {"new", command_new, 0, "KIND NAME", "write a small model to start from",
     "Write NAME.cl and NAME.ini, a small model that runs as it is. KIND is posterior,\n"
     "world, trial or chain. No file is overwritten."},
    {"check", command_check,
     FLAG_SETTINGS | FLAG_OUTPUT | FLAG_SHOW_SOURCE | FLAG_TASK | FLAG_WORLD | FLAG_ONLY |
         FLAG_EDITOR,
     "CONFIG.ini [section.key=value]...", "look for faults in a model, before a long run",
     "Check a model, its configuration and its data, and say what a run would need.\n"
     "No result is written."},
    {"predict", command_predict, FLAG_SETTINGS | FLAG_OUTPUT | FLAG_OVERWRITE,
     "FIT.h5 CONFIG.ini [section.key=value]...", "predict from the draws of a fit",
     "Run derive, predict and the likelihood over the draws in FIT.h5, with the model\n"
     "and the data of CONFIG.ini. The result is FIT.predictions.h5, unless -o names\n"
     "another."},
    {"calibrate", command_calibrate, FLAG_SETTINGS | FLAG_OUTPUT | FLAG_OVERWRITE,
     "CONFIG.ini [section.key=value]...", "test a model on data that it has simulated",
     "Draw parameters from the prior, simulate data by predict, fit every data set,\n"
     "and test the ranks of the true values. The result is CONFIG.calibration.h5,\n"
     "unless -o names another."},
    {"summary", command_summary, FLAG_FIELDS | FLAG_EACH | FLAG_CSV | FLAG_JSON, "FILE.h5",
     "print the table of a result",
     "Print a result's verdict, its table with every row, and its warnings.\n"
     "A merged sweep has a row for each setting."},
    {"report", command_report, FLAG_OUTPUT, "FILE.h5", "draw a result as one HTML page",
     "Draw a result as one HTML page that needs no network. The page is FILE.html,\n"
     "unless -o names another."},
    {"merge", command_merge, FLAG_OUTPUT | FLAG_OVERWRITE | FLAG_PARTIAL, "-o OUT.h5 FILE.h5...",
     "join the results of several seeds, or of a sweep",
     "Pool results that differ only in their seed, or stack those of a sweep.\n"
     "A sweep with tasks missing is refused, and they are listed."},
    {"devices", command_devices, FLAG_TEST, "", "list the OpenCL devices",
     "List the OpenCL platforms and devices, with the numbers that -p and -d take."},
};

static void print_help(const Command *command) {
    bool is_main = command == commands;
    printf("Usage: simrun%s%s [OPTION]...%s%s\n", is_main ? "" : " ", command->name,
           *command->operands ? " " : "", command->operands);
    if (is_main)
        puts("  or:  simrun COMMAND [OPTION]... [ARGUMENT]...");
    printf("%s\n\nOptions:\n", command->details);
    arguments_describe(command->flags | COMMON_FLAGS);
    if (is_main) {
        puts("\nCommands, each with its own --help:");
        for (size_t i = 1; i < LENGTH(commands); i++)
            printf("  %-10s %s\n", commands[i].name, commands[i].purpose);
        puts("\nExit status:\n"
             "   0  done\n"
             "   1  the run failed\n"
             "   2  bad usage, configuration, model or data\n"
             "  75  stopped early; the same command resumes");
    }
    puts("\n'man simrun' leads to the examples and the full manual.");
}

static void print_version(void) {
    puts(PACKAGE_STRING);
    puts("Copyright (C) 2026 The simrun authors\n"
         "License MIT: this is free software, which you may change and redistribute.\n"
         "There is NO WARRANTY, to the extent permitted by law.");
}

static const Command *find_command(const char *word) {
    for (size_t i = 1; i < LENGTH(commands); i++)
        if (strcmp(word, commands[i].name) == 0)
            return &commands[i];
    return commands;
}

// A first word that is no file, and does not look like one, was meant as a command.
static bool refuse_stray_command(const char *word, Error *err) {
    if (strpbrk(word, "./=") || access(word, F_OK) == 0)
        return true;
    if (find_command(word) != commands)
        return refuse_usage(err, "options must follow the command", word);
    if (strcmp(word, "run") == 0)
        return refuse_usage(err, "a run needs no command, as in: simrun line.ini", NULL);
    Nearest nearest = {.wanted = word};
    for (size_t i = 1; i < LENGTH(commands); i++)
        nearest_offer(&nearest, commands[i].name);
    if (spelling_distance(word, nearest.name) > 2)
        return refuse_usage(err, "there is no file or command", word);
    return refuse(err, (Origin){0}, "there is no file or command '%s'; did you mean %s?", word,
                  nearest.name);
}

bool command_dispatch(Arena *arena, int argc, char **argv, Error *err) {
    const Command *command = find_command(argc > 1 ? argv[1] : "");
    int skipped = command != commands;
    Arguments arguments;
    TRY(arguments_read(arena, argc - skipped, argv + skipped, command->flags | COMMON_FLAGS,
                       &arguments, err));
    log_set_quiet(arguments.flags & FLAG_QUIET);

    if (arguments.flags & FLAG_HELP)
        print_help(command);
    else if (arguments.flags & FLAG_HELP_CONFIG)
        config_write_reference(stdout);
    else if (arguments.flags & FLAG_VERSION)
        print_version();
    else if (command == commands && arguments.words.count > 0)
        return refuse_stray_command(arguments.words.items[0], err) &&
               command->run(arena, &arguments, err);
    else
        return command->run(arena, &arguments, err);
    return true;
}
