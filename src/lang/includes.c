#include "lang/includes.h"

#include <string.h>
#include <sys/stat.h>

#include "base/embedded.h"
#include "base/files.h"
#include "base/source.h"
#include "base/spelling.h"
#include "lang/library.h"
#include "lang/limits.h"
#include "lang/parser.h"
#include "lang/preprocess.h"

static SourceFile *add_file(Unit *unit, SourceFile wanted, Error *err) {
    SourceFile *file;
    if (!wanted.text || !NEW(unit->arena, file, 1, err))
        return NULL;
    *file = wanted;
    Origin start = {.file = file->path, .line = 1, .text = file->text};
    bool ok = tokenize(unit->arena, file->text, start, &file->tokens, err) &&
              LIST_PUSH(unit->arena, &unit->files, file, err);
    return ok ? file : NULL;
}

static SourceFile *find_file(const Unit *unit, const char *path, const struct stat *status) {
    EACH_ITEM (SourceFile, file, unit->files)
        if (strcmp(file->path, path) == 0 ||
            (status && file->device == status->st_dev && file->inode == status->st_ino))
            return file;
    return NULL;
}

SourceFile *include_file(Unit *unit, const char *path, Origin named_at, Error *err) {
    struct stat status = {0};
    bool exists = stat(path, &status) == 0;
    // By path too, so that both readings see the same text even if an editor replaces the file.
    SourceFile *file = find_file(unit, path, exists ? &status : NULL);
    if (file)
        return file;
    // Reading a pipe or a terminal could wait for ever.
    if (exists && unit->files.count && !S_ISREG(status.st_mode))
        refuse(err, named_at, "cannot include '%s': it is not a plain file", path);
    else if (unit->files.count == MAX_FILES)
        refuse(err, named_at, "the model is past the limit of %d files", MAX_FILES);
    else
        file = add_file(
            unit,
            (SourceFile){path, file_read_text(unit->arena, path, named_at, MAX_FILE_BYTES, err),
                         status.st_dev, .inode = status.st_ino},
            err);
    return file;
}

static bool is_simrun_header(const char *name) {
    return strncmp(name, "simrun/", strlen("simrun/")) == 0;
}

static bool refuse_header(const char *header, Origin origin, Error *err) {
    if (!is_simrun_header(header))
        return refuse(err, origin,
                      "there is no <%s>: OpenCL C has its maths built in, and a file of your own "
                      "goes in quotes, as in #include \"%s\"",
                      header, header);
    Nearest nearest = {.wanted = header};
    for (const EmbeddedFile *file = embedded_files; file->name; file++)
        if (is_simrun_header(file->name))
            nearest_offer(&nearest, file->name);
    return refuse(err, origin, "there is no <%s>; did you mean <%s>?", header, nearest.name);
}

// The library reads each of its headers once, and none of Random123's.
static bool open_header(Unit *library, const char *header, SourceFile **file, Error *err) {
    if (!is_simrun_header(header) || find_file(library, header, NULL))
        return true;
    const char *name = arena_printf(library->arena, err, "%s", header);
    return name &&
           (*file = add_file(library, (SourceFile){name, .text = embedded_text(header)}, err));
}

static bool include_header(Unit *unit, const char *header, Origin origin, Error *err) {
    if (!is_simrun_header(header) || !embedded_text(header))
        return refuse_header(header, origin, err);
    TRY(unit->host->take_header(unit->context, header, origin, err));
    TRY(LIST_PUSH(unit->arena, &unit->preprocessed.headers, header, err));
    Unit *library = unit->library;
    SourceFile *file = NULL;
    library->preprocessed.tokens = (TokenList){0};
    TRY(open_header(library, header, &file, err));
    return !file || (preprocess_file(library, file, err) &&
                     read_declarations(library, tokens_all(&library->preprocessed.tokens), err));
}

bool include_line(Unit *unit, TokenRange line, Origin origin, SourceFile **file, Error *err) {
    *file = NULL;
    const char *text = tokens_text(unit->arena, line, err);
    TRY(text);
    size_t length = strlen(text);
    bool quoted = line.count == 1 && line.items[0].kind == TOKEN_STRING;
    if (length < 3 || !(quoted || (text[0] == '<' && text[length - 1] == '>')))
        return refuse(err, origin, "#include needs <simrun/NAME.h> or \"a file\", and no more");
    const char *name = arena_strndup(unit->arena, text + 1, length - 2, err);
    TRY(name);
    if (!unit->library)
        return open_header(unit, name, file, err);
    if (!quoted || (is_simrun_header(name) && embedded_text(name)))
        return include_header(unit, name, origin, err);
    const char *path = path_beside(unit->arena, origin.file, name, err);
    return path && (*file = include_file(unit, path, origin, err));
}
