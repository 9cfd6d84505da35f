#include "cli/arguments.h"

#include <getopt.h>
#include <string.h>

#include "base/numbers.h"

static const struct {
    const char *name;
    char letter;
    Flag flag;
    const char *value; // its name in --help, if the option takes one
    const char *key;   // that the value sets
    const char *meaning;
} options[] = {
    {"platform", 'p', FLAG_SETTINGS, "P", "device.platform",
     "use platform P: a number, or part of a name"},
    {"device", 'd', FLAG_SETTINGS, "D", "device.device",
     "use device D: a number, or part of a name"},
    {"output", 'o', FLAG_OUTPUT, "FILE", "output.file", "name the output"},
    {"overwrite", 0, FLAG_OVERWRITE, .meaning = "run again, and replace an earlier result"},
    {"partial", 0, FLAG_PARTIAL, .meaning = "merge a sweep although some tasks are missing"},
    {"task", 0, FLAG_TASK, "K", .meaning = "take only task K of the [sweep], counting from 0"},
    {"list-tasks", 0, FLAG_LIST_TASKS, .meaning = "list each task's number, result and settings"},
    {"count-tasks", 0, FLAG_COUNT_TASKS, .meaning = "print the number of tasks"},
    {"world", 0, FLAG_WORLD, "K", .meaning = "run world K alone, to read what it prints"},
    {"only", 0, FLAG_ONLY, "PARTS", .meaning = "check only these parts, as in run,gradient"},
    {"editor", 0, FLAG_EDITOR, .meaning = "write the files that let an editor read the model"},
    {"profile", 0, FLAG_PROFILE, .meaning = "show where the time went"},
    {"test", 0, FLAG_TEST, .meaning = "run a small kernel on each device"},
    {"show-source", 0, FLAG_SHOW_SOURCE, .meaning = "print the derived gradient instead"},
    {"fields", 0, FLAG_FIELDS, "LIST", .meaning = "show only these fields, as in mu,theta"},
    {"each", 0, FLAG_EACH, .meaning = "print the table of each run of a merged sweep"},
    {"csv", 0, FLAG_CSV, .meaning = "print CSV, at full precision"},
    {"json", 0, FLAG_JSON, .meaning = "print one JSON object"},
    {"quiet", 'q', FLAG_QUIET, .meaning = "show no progress"},
    {"help", 'h', FLAG_HELP, .meaning = "show this help and exit"},
    {"help-config", 0, FLAG_HELP_CONFIG, .meaning = "list every key of a configuration and exit"},
    {"version", 0, FLAG_VERSION, .meaning = "show the version and exit"},
};

// Whatever follows one of these is ignored.
enum { FINAL_FLAGS = FLAG_HELP | FLAG_HELP_CONFIG | FLAG_VERSION };

// getopt's code for an option: its letter, or else a number past all letters.
static int code_of(size_t option) {
    return options[option].letter ? options[option].letter : 256 + (int)option;
}

bool refuse_usage(Error *err, const char *problem, const char *word) {
    return word ? refuse(err, (Origin){0}, "%s '%s'; see simrun --help", problem, word)
                : refuse(err, (Origin){0}, "%s; see simrun --help", problem);
}

static bool take_option(Arena *arena, size_t option, Arguments *arguments, Error *err) {
    arguments->flags |= options[option].flag;
    if (options[option].flag == FLAG_OUTPUT)
        arguments->output = optarg;
    else if (options[option].flag == FLAG_TASK)
        arguments->task = optarg;
    else if (options[option].flag == FLAG_WORLD)
        arguments->world = optarg;
    else if (options[option].flag == FLAG_ONLY)
        arguments->only = optarg;
    else if (options[option].flag == FLAG_FIELDS)
        arguments->fields = optarg;
    if (!options[option].key)
        return true;
    const char *setting = arena_printf(arena, err, "%s=%s", options[option].key, optarg);
    return setting && LIST_PUSH(arena, &arguments->settings, setting, err);
}

bool arguments_read(Arena *arena, int argc, char **argv, unsigned allowed, Arguments *arguments,
                    Error *err) {
    struct option known[LENGTH(options) + 1] = {0};
    for (size_t i = 0; i < LENGTH(options); i++)
        known[i] = (struct option){options[i].name, options[i].value != NULL, NULL, code_of(i)};

    *arguments = (Arguments){0};
    // The leading "-" hands over plain words in their place, with the code 1.
    for (int code, at = 1; (code = getopt_long(argc, argv, "-:p:d:o:qh", known, NULL)) != -1;
         at = optind) {
        size_t option = 0;
        while (option < LENGTH(options) && code != code_of(option))
            option++;
        if (code == 1)
            TRY(LIST_PUSH(arena, &arguments->words, optarg, err));
        else if (code == ':')
            return refuse_usage(err, "a value must follow", argv[at]);
        else if (option == LENGTH(options) || !(options[option].flag & allowed))
            return refuse_usage(err, "this command has no option", argv[at]);
        else
            TRY(take_option(arena, option, arguments, err));
        if (arguments->flags & FINAL_FLAGS)
            return true;
    }
    for (; optind < argc; optind++)
        TRY(LIST_PUSH(arena, &arguments->words, argv[optind], err));
    return true;
}

void arguments_describe(unsigned allowed) {
    enum { MEANING_COLUMN = 21 };
    for (size_t i = 0; i < LENGTH(options); i++) {
        if (!(options[i].flag & allowed))
            continue;
        int width = options[i].letter ? printf("  -%c, ", options[i].letter) : printf("      ");
        width += printf("--%s", options[i].name);
        if (options[i].value)
            width += printf("=%s", options[i].value);
        printf("%*s%s\n", MEANING_COLUMN - width, "", options[i].meaning);
    }
}

bool arguments_config(Arena *arena, const Arguments *arguments, Config *config, Error *err) {
    if (arguments->words.count == 0)
        return refuse_usage(err, "name a configuration file", NULL);
    const char *path = arguments->words.items[0], *ending = strrchr(path, '.');
    if (ending && strcmp(ending, ".cl") == 0)
        return refuse(err, (Origin){.file = path},
                      "this is a model; give its configuration, the INI file that names it under "
                      "[model] file");
    StringList overrides = {0};
    for (size_t i = 1; i < arguments->words.count; i++)
        TRY(LIST_PUSH(arena, &overrides, arguments->words.items[i], err));
    for (size_t i = 0; i < arguments->settings.count; i++)
        TRY(LIST_PUSH(arena, &overrides, arguments->settings.items[i], err));
    return config_read(arena, arguments->words.items[0], &overrides, config, err);
}
