#include "base/source.h"

#include <stdio.h>
#include <string.h>

#include "base/embedded.h"

Source source_new(Arena *arena) {
    return (Source){.text = {.arena = arena}};
}

static const EmbeddedFile *find_embedded(const char *name) {
    for (const EmbeddedFile *file = embedded_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

const char *embedded_text(const char *name) {
    const EmbeddedFile *file = find_embedded(name);
    return file ? file->text : NULL;
}

void source_printf(Source *source, const char *format, ...) {
    Text *text = &source->text;
    size_t start = text->length;
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
    Error ignored;
    for (size_t i = start; i < text->length; i++)
        if (text->chars[i] == '\n' &&
            !LIST_PUSH(text->arena, &source->lines, source->origin, &ignored))
            text->out_of_memory = true;
}

// Random123's own includes serve other compilers, so they are dropped.
static void join_line(Source *source, const char *line, int length) {
    char name[128];
    if (strncmp(line, "#include", strlen("#include")) != 0)
        source_printf(source, "%.*s\n", length, line);
    else if (strncmp(source->origin.file, "Random123/", strlen("Random123/")) != 0 &&
             sscanf(line, "#include <%127[^>]", name) == 1)
        source_include(source, name);
}

void source_define(Source *source, const SourceMacro *macros, size_t count) {
    for (size_t i = 0; i < count; i++)
        source_printf(source, "#define SIMRUN_%s %zu\n", macros[i].name, macros[i].value);
}

void source_include(Source *source, const char *name) {
    Error ignored;
    Arena *arena = source->text.arena;
    const EmbeddedFile *file = find_embedded(name);
    if (!file) {
        source->missing = arena_printf(arena, &ignored, "%s", name);
        source->text.out_of_memory |= !source->missing;
        return;
    }
    for (size_t i = 0; i < source->included.count; i++)
        if (source->included.items[i] == file->name)
            return;
    if (!LIST_PUSH(arena, &source->included, file->name, &ignored)) {
        source->text.out_of_memory = true;
        return;
    }
    Origin outer = source->origin;
    int number = 1;
    for (const char *line = file->text; *line; number++) {
        size_t length = strcspn(line, "\n");
        source->origin = (Origin){.file = file->name, .line = number};
        join_line(source, line, (int)length);
        line += length + (line[length] == '\n');
    }
    source->origin = outer;
}

const char *source_finish(const Source *source, Error *err) {
    if (source->missing) {
        fail(err, "this build of simrun lacks the kernel file <%s>", source->missing);
        return NULL;
    }
    return text_finish(&source->text, err);
}

Origin source_origin(const Source *source, size_t line) {
    return line >= 1 && line <= source->lines.count ? source->lines.items[line - 1] : (Origin){0};
}
