#include "harness.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/numbers.h"
#include "lang/preprocess.h"

enum { MAX_STRUCT_BYTES = 1 << 14 };

// run.sh has the linker send the program's calls of two functions here.
const char *path_in_scratch(Arena *arena, const char *file, const char *path,
                            Error *err) __asm__("__wrap_path_beside");
void open_with_library(Unit *unit, const char *path, Origin named_at) __asm__("__wrap_unit_open");
void open_plainly(Unit *unit, const char *path, Origin named_at) __asm__("__real_unit_open");

// No input can name a file outside the scratch folder.
const char *path_in_scratch(Arena *arena, const char *file, const char *path, Error *err) {
    (void)arena, (void)file, (void)err;
    return path_name(path);
}

static void start_library(void *library) {
    preprocess_start(library);
}

// Reading simrun's own headers again would take nearly all of each run.
void open_with_library(Unit *unit, const char *path, Origin named_at) {
    static const char *const headers[] = {"simrun/posterior.h", "simrun/world.h", "simrun/trial.h",
                                          "simrun/chain.h"};
    static Arena lasting;
    static Unit libraries[LENGTH(headers)];
    open_plainly(unit, path, named_at);
    size_t named = 0, kind = 0;
    for (size_t i = 0; i < LENGTH(headers); i++)
        if (strstr(unit->files.items[0]->text, headers[i]) && !named++)
            kind = i;
    if (named != 1)
        return;
    unit->library = &libraries[kind];
    if (unit->library->arena)
        return;
    *unit->library = (Unit){&lasting, unit->real, .parsed.is_measured = true};
    REQUIRE(unit_run(unit->library, true, start_library, unit->library, workspace_error()));
}

void require(bool holds, const char *promise, const char *detail) {
    if (holds)
        return;
    printf("broken promise: %s: %s\n", promise, detail);
    fflush(stdout);
    abort();
}

void write_file(const char *path, const char *text) {
    unlink(path); // some file systems flush a file that is truncated and written again
    FILE *file = fopen(path, "wb");
    require(file && fputs(text, file) >= 0 && fclose(file) == 0, "files can be written", path);
}

void *small_struct(Arena *arena, const Layout *layout, Error *err) {
    if (layout->bytes <= MAX_STRUCT_BYTES)
        return arena_alloc(arena, layout->bytes, 1, err);
    refuse(err, layout->origin, "too large to fuzz");
    return NULL;
}

bool offer_unknown_sizes(Model *model, size_t value, Error *err) {
    for (size_t i = 0; i < model->sizes.count; i++) {
        Size offer = {.name = model->sizes.items[i].name, .value = value, .reason = "the fuzzer"};
        TRY(model->sizes.items[i].known || model_offer_size(model, offer, err));
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    Arena arena = {0};
    Error err = {0};
    char *text = arena_strndup(&arena, (const char *)bytes, count, &err);
    require(text, "there is memory", err.message);
    char *cut = text + strcspn(text, "\f");
    Parts input = {text, cut + (*cut != '\0')};
    *cut = '\0';
    require(exercise(&arena, input, &err) || (err.status == STATUS_BAD_INPUT && *err.message),
            "only a refusal stops the reading", err.message);
    arena_free(&arena);
    return 0;
}
