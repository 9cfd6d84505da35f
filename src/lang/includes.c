// The files that a unit includes: the model's own, and simrun's headers.
#include <sys/stat.h>

#include "base/embedded.h"
#include "base/files.h"
#include "base/source.h"
#include "lang/library.h"
#include "lang/parser.h"
#include "lang/preprocess.h"

static SourceFile *add_file(Unit *unit, const char *path, const char *text) {
    TokenRange tokens = tokenize(text, (Origin){.file = path, .line = 1, .text = text});
    PUSH(&unit->files, MAKE(SourceFile, path, text, .tokens = tokens));
    return unit->files.items[unit->files.count - 1];
}

static SourceFile *find_file(const Unit *unit, const char *path, const struct stat *status) {
    EACH_ITEM (SourceFile, file, unit->files)
        if (strcmp(file->path, path) == 0 ||
            (status && file->device == status->st_dev && file->inode == status->st_ino))
            return file;
    return NULL;
}

SourceFile *include_file(Unit *unit, const char *path, Origin named_at) {
    struct stat status = {0};
    bool exists = stat(path, &status) == 0;
    // By path too, so that both readings see the same text even if an editor replaces the file.
    SourceFile *file = find_file(unit, path, exists ? &status : NULL);
    if (file)
        return file;
    // Reading a pipe or a terminal could wait for ever.
    if (exists && unit->files.count && !S_ISREG(status.st_mode))
        give_up(named_at, "cannot include '%s': it is not a plain file", path);
    if (unit->files.count == MAX_FILES)
        give_up(named_at, "the model is past the limit of %d files", MAX_FILES);
    const char *text =
        file_read_text(unit->arena, path, named_at, MAX_FILE_BYTES, workspace_error());
    file = add_file(unit, path, checked_text(text));
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return file;
}

static bool is_simrun_header(const char *name) {
    return strncmp(name, "simrun/", strlen("simrun/")) == 0;
}

static _Noreturn void refuse_header(const char *header, Origin origin) {
    if (!is_simrun_header(header))
        give_up(origin,
                "there is no <%s>: OpenCL C has its maths built in, and a file of your own goes in "
                "quotes, as in #include \"%s\"",
                header, header);
    Nearest nearest = {.wanted = header};
    for (const EmbeddedFile *file = embedded_files; file->name; file++)
        if (is_simrun_header(file->name))
            nearest_offer(&nearest, file->name);
    give_up(origin, "there is no <%s>; did you mean <%s>?", header, nearest.name);
}

typedef struct {
    Unit *library;
    const char *name, *text;
} Reading;

static void read_into_library(void *context) {
    Reading *self = context;
    Unit *library = self->library;
    library->preprocessed.tokens = (TokenList){0};
    preprocess_file(library, add_file(library, FORMAT("%s", self->name), self->text));
    parse_file(library, tokens_all(&library->preprocessed.tokens));
}

bool library_read(const Unit *unit, const char *name, const char *text, Error *err) {
    return unit_run(unit->library, true, read_into_library, &(Reading){unit->library, name, text},
                    err);
}

bool library_complete(const Unit *unit, Error *err) {
    const char *header = "simrun/on_demand.h";
    return unit_macro(unit->library, "SIMRUN_ON_DEMAND_H") ||
           library_read(unit, header, embedded_text(header), err);
}

// The library reads each of its headers once, and none of Random123's.
SourceFile *include_line(Unit *unit, TokenRange line, Origin origin) {
    const char *text = checked_text(tokens_text(unit->arena, line, workspace_error()));
    size_t length = strlen(text);
    bool quoted = line.count == 1 && line.items[0].kind == TOKEN_STRING;
    if (length < 3 || !(quoted || (text[0] == '<' && text[length - 1] == '>')))
        give_up(origin, "#include needs <simrun/NAME.h> or \"a file\", and no more");
    const char *name = FORMAT("%.*s", (int)length - 2, text + 1);
    const char *header = is_simrun_header(name) ? embedded_text(name) : NULL;
    if (!unit->library)
        return header && !find_file(unit, name, NULL) ? add_file(unit, name, header) : NULL;
    if (!header && !quoted)
        refuse_header(name, origin);
    if (!header) {
        const char *path = path_beside(unit->arena, origin.file, name, workspace_error());
        return include_file(unit, checked_text(path), origin);
    }
    REQUIRE(unit->host->take_header(unit->context, name, origin, workspace_error()));
    PUSH(&unit->preprocessed.headers, name);
    REQUIRE(find_file(unit->library, name, NULL) ||
            library_read(unit, name, header, workspace_error()));
    return NULL;
}
