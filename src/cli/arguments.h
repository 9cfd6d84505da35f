// The command line, taken apart.
#pragma once

#include "config/config.h"

typedef enum {
    FLAG_SETTINGS = 1 << 0, // -p and -d
    FLAG_OVERWRITE = 1 << 1,
    FLAG_QUIET = 1 << 2,
    FLAG_TEST = 1 << 3,
    FLAG_SHOW_SOURCE = 1 << 4,
    FLAG_CSV = 1 << 5,
    FLAG_JSON = 1 << 6,
    FLAG_HELP = 1 << 7,
    FLAG_HELP_CONFIG = 1 << 8,
    FLAG_VERSION = 1 << 9,
    FLAG_OUTPUT = 1 << 10,
    FLAG_TASK = 1 << 11,
    FLAG_WORLD = 1 << 12,
    FLAG_PROFILE = 1 << 13,
    FLAG_LIST_TASKS = 1 << 14,
    FLAG_COUNT_TASKS = 1 << 15,
    FLAG_ONLY = 1 << 16,
    FLAG_EDITOR = 1 << 17,
    FLAG_PARTIAL = 1 << 18,
    FLAG_FIELDS = 1 << 19,
    FLAG_EACH = 1 << 20,
} Flag;

typedef struct {
    unsigned flags;
    StringList words;                                  // all that is no option
    StringList settings;                               // -p, -d and -o, as "section.key=value"
    const char *output, *task, *world, *only, *fields; // the values of those options, or NULL
} Arguments;

// Refuses a flag that is not among `allowed`. argv[0] is passed over.
MUST_USE bool arguments_read(Arena *arena, int argc, char **argv, unsigned allowed,
                             Arguments *arguments, Error *err);

// Prints a line of --help for each option among `allowed`.
void arguments_describe(unsigned allowed);

// Reads the configuration that the first word names, with the other words as overrides.
MUST_USE bool arguments_config(Arena *arena, const Arguments *arguments, Config *config,
                               Error *err);

// Always false.
MUST_USE bool refuse_usage(Error *err, const char *problem, const char *word);
