// `simrun new`: a model and its configuration, from kernels/templates.
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/log.h"
#include "cli/commands.h"
#include "config/value.h"
#include "model/kind.h"

static bool find_kind(const char *word, const char **name, Error *err) {
    Nearest nearest = {.wanted = word};
    for (Kind kind = KIND_POSTERIOR; kind <= KIND_CHAIN; kind++)
        nearest_offer(&nearest, kind_rules(kind)->name);
    *name = nearest.name;
    if (strcasecmp(word, *name) == 0)
        return true;
    refuse(err, (Origin){0}, "there is no kind '%s'; ", word);
    if (spelling_distance(word, *name) <= 2)
        error_append(err, "did you mean %s?", *name);
    else
        error_append(err, "the kinds are posterior (a log density, for MCMC), chain (your own "
                          "Markov kernel), trial (independent trials) and world (agents)");
    return false;
}

// The name without an ending that the user has added to it.
static const char *stem_of(Arena *arena, const char *name, Error *err) {
    const char *dot = strrchr(name, '.');
    size_t length = dot && word_among(dot, ".cl .ini") ? (size_t)(dot - name) : strlen(name);
    const char *stem = arena_strndup(arena, name, length, err);
    if (stem &&
        (word_among(path_name(stem), ". ..") || !*path_name(stem) || strpbrk(stem, "\r\n"))) {
        refuse(err, (Origin){0}, "'%s' cannot name a model; give a file's name, such as line",
               name);
        return NULL;
    }
    return stem;
}

static const char *template_text(Arena *arena, const char *kind, const char *ending, Error *err) {
    const char *name = arena_printf(arena, err, "templates/%s%s", kind, ending);
    return name ? embedded_text(name) : NULL;
}

// A template's configuration continues the [model] section.
static const char *config_for(Arena *arena, const char *kind, const char *model, Error *err) {
    const char *rest = template_text(arena, kind, ".ini", err);
    if (!rest)
        return NULL;
    Text text = {.arena = arena};
    text_printf(&text, "; simrun --help-config lists every key.\n\n[model]\nfile = ");
    value_write(&text, path_name(model), "");
    text_printf(&text, "\n%s", rest);
    return text_finish(&text, err);
}

static bool create(const char *path, const char *text, Error *err) {
    FILE *file = fopen(path, "wx");
    if (!file && errno == EEXIST)
        return refuse(err, (Origin){0},
                      "'%s' exists already, so nothing was written; choose "
                      "another name",
                      path);
    if (!file)
        return refuse(err, (Origin){0}, "cannot create '%s': %s", path, strerror(errno));
    bool written = fputs(text, file) >= 0;
    if (fclose(file) == 0 && written)
        return true;
    fail(err, "cannot write '%s': %s", path, strerror(errno));
    unlink(path);
    return false;
}

bool command_new(Arena *arena, const Arguments *arguments, Error *err) {
    if (arguments->words.count != 2)
        return refuse_usage(err, "name a kind and a model, as in: simrun new posterior line", NULL);
    const char *kind;
    TRY(find_kind(arguments->words.items[0], &kind, err));
    const char *stem = stem_of(arena, arguments->words.items[1], err);
    TRY(stem);
    const char *model = arena_printf(arena, err, "%s.cl", stem);
    const char *config = arena_printf(arena, err, "%s.ini", stem);
    TRY(model && config);
    const char *source = template_text(arena, kind, ".cl", err);
    const char *settings = config_for(arena, kind, model, err);
    TRY(source && settings && create(model, source, err));
    if (!create(config, settings, err)) {
        unlink(model);
        return false;
    }
    log_note("Wrote %s and %s. Give the second to simrun check, and then to simrun.", model,
             config);
    return true;
}
