#include "model/includes.h"

#include <string.h>
#include <sys/stat.h>

#include "base/embedded.h"
#include "base/files.h"
#include "base/spelling.h"
#include "model/reading.h"

static bool read_file(Model *model, const char *path, Origin named_at, SourceFile *file,
                      Error *err) {
    if (model->files.count == MAX_FILES)
        return refuse(err, named_at, "the model is past the limit of %d files", MAX_FILES);
    ModelFile read = {path, file_read_text(model->arena, path, named_at, MAX_FILE_BYTES, err)};
    TRY(read.text && LIST_PUSH(model->arena, &model->files, read, err));
    TRY(tokenize(model->arena, read.text, (Origin){path, 1}, &file->tokens, err));
    return LIST_PUSH(model->arena, &model->reading->files, file, err);
}

SourceFile *include_file(Model *model, const char *path, Origin named_at, Error *err) {
    const Reading *reading = model->reading;
    struct stat status = {0};
    bool exists = stat(path, &status) == 0;
    // By path too, so that both passes see the same text even if an editor replaces the file.
    for (size_t i = 0; i < reading->files.count; i++) {
        SourceFile *file = reading->files.items[i];
        if (strcmp(model->files.items[i].path, path) == 0 ||
            (exists && file->device == status.st_dev && file->inode == status.st_ino))
            return file;
    }
    // Reading a pipe or a terminal could wait for ever.
    if (exists && reading->files.count && !S_ISREG(status.st_mode)) {
        refuse(err, named_at, "cannot include '%s': it is not a plain file", path);
        return NULL;
    }
    SourceFile *file;
    if (!NEW(model->arena, file, 1, err))
        return NULL;
    *file = (SourceFile){.device = status.st_dev, .inode = status.st_ino};
    return read_file(model, path, named_at, file, err) ? file : NULL;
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

static bool include_header(Model *model, const char *header, Origin origin, Error *err) {
    Preprocessed *preprocessed = &model->reading->preprocessed;
    if (!is_simrun_header(header) || !embedded_text(header))
        return refuse_header(header, origin, err);
    Kind kind;
    if (kind_of_header(header, &kind)) {
        if (preprocessed->has_kind && kind != model->kind)
            return refuse(err, origin, "a model has one kind, and this one is already %s",
                          kind_rules(model->kind)->name);
        model->kind = kind;
        preprocessed->has_kind = true;
    }
    TRY(LIST_PUSH(model->arena, &preprocessed->headers, header, err));
    return library_learn(model->arena, &model->reading->library, header, err);
}

bool include_line(Model *model, TokenRange line, Origin origin, SourceFile **file, Error *err) {
    *file = NULL;
    const char *text = tokens_text(model->arena, line, err);
    TRY(text);
    size_t length = strlen(text);
    bool quoted = line.count == 1 && line.items[0].kind == TOKEN_STRING;
    if (length < 3 || !(quoted || (text[0] == '<' && text[length - 1] == '>')))
        return refuse(err, origin, "#include needs <simrun/NAME.h> or \"a file\", and no more");
    const char *name = arena_strndup(model->arena, text + 1, length - 2, err);
    TRY(name);
    if (!quoted || (is_simrun_header(name) && embedded_text(name)))
        return include_header(model, name, origin, err);
    const char *path = path_beside(model->arena, origin.file, name, err);
    return path && (*file = include_file(model, path, origin, err));
}
