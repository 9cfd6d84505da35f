#include "cli/arguments.h"

#include <getopt.h>

#include "base/numbers.h"

static const struct {
    const char *name;
    char letter;
    Flag flag;
    const char *key; // that the option's value sets
} options[] = {
    {"platform", 'p', FLAG_SETTINGS, "device.platform"},
    {"device", 'd', FLAG_SETTINGS, "device.device"},
    {"output", 'o', FLAG_OUTPUT, "output.file"},
    {"task", 0, FLAG_TASK, NULL},
    {"list-tasks", 0, FLAG_LIST_TASKS, NULL},
    {"count-tasks", 0, FLAG_COUNT_TASKS, NULL},
    {"world", 0, FLAG_WORLD, NULL},
    {"profile", 0, FLAG_PROFILE, NULL},
    {"overwrite", 0, FLAG_OVERWRITE, NULL},
    {"quiet", 'q', FLAG_QUIET, NULL},
    {"test", 0, FLAG_TEST, NULL},
    {"show-source", 0, FLAG_SHOW_SOURCE, NULL},
    {"csv", 0, FLAG_CSV, NULL},
    {"json", 0, FLAG_JSON, NULL},
    {"help", 'h', FLAG_HELP, NULL},
    {"help-config", 0, FLAG_HELP_CONFIG, NULL},
    {"version", 0, FLAG_VERSION, NULL},
};

enum { WITH_VALUE = FLAG_SETTINGS | FLAG_OUTPUT | FLAG_TASK | FLAG_WORLD };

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
    if (!options[option].key)
        return true;
    const char *setting = arena_printf(arena, err, "%s=%s", options[option].key, optarg);
    return setting && LIST_PUSH(arena, &arguments->settings, setting, err);
}

bool arguments_read(Arena *arena, int argc, char **argv, unsigned allowed, Arguments *arguments,
                    Error *err) {
    struct option known[LENGTH(options) + 1] = {0};
    for (size_t i = 0; i < LENGTH(options); i++)
        known[i] =
            (struct option){options[i].name, (options[i].flag & WITH_VALUE) != 0, NULL, code_of(i)};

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
    }
    for (; optind < argc; optind++)
        TRY(LIST_PUSH(arena, &arguments->words, argv[optind], err));
    return true;
}

bool arguments_config(Arena *arena, const Arguments *arguments, Config *config, Error *err) {
    if (arguments->words.count == 0)
        return refuse_usage(err, "name a configuration file", NULL);
    StringList overrides = {0};
    for (size_t i = 1; i < arguments->words.count; i++)
        TRY(LIST_PUSH(arena, &overrides, arguments->words.items[i], err));
    for (size_t i = 0; i < arguments->settings.count; i++)
        TRY(LIST_PUSH(arena, &overrides, arguments->settings.items[i], err));
    return config_read(arena, arguments->words.items[0], &overrides, config, err);
}
