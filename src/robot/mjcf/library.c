// MuJoCo's library is opened only when a robot is read. Linked, it would bring the system's C++
// library into every run, and keep out an OpenCL runtime that needs a newer one.
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/log.h"
#include "robot/mjcf/mjcf.h"

enum { MOST_FILE_BYTES = 64 << 20, MESSAGE_BYTES = 1000 };

static void *library;

#define FUNCTION(name) ((__typeof__(&name))dlsym(library, #name))

static void pass_warning(const char *message) {
    log_warning((Origin){0}, "MuJoCo: %s", message);
}

static bool has_symbols(void) {
    static const char *const names[] = {"mj_version",       "mj_loadXML",      "mj_deleteModel",
                                        "mju_user_warning", "mjDISABLESTRING", "mjENABLESTRING"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        TRY(dlsym(library, names[i]));
    return FUNCTION(mj_version)() == mjVERSION_HEADER;
}

// A bundle has it beside its other libraries, so the bare name comes first.
static bool open_library(const char *path, Error *err) {
    if (!library && !(library = dlopen(path_name(MUJOCO_LIBRARY), RTLD_NOW)) &&
        !(library = dlopen(MUJOCO_LIBRARY, RTLD_NOW)))
        return fail(err, "cannot read '%s' without MuJoCo's library; install it again: %s", path,
                    dlerror());
    if (!has_symbols())
        return fail(err, "%s is not the MuJoCo that simrun was built with; build simrun again",
                    MUJOCO_LIBRARY);
    // Otherwise it would write MUJOCO_LOG.TXT into the working directory.
    *(void (**)(const char *))dlsym(library, "mju_user_warning") = pass_warning;
    return true;
}

#if mjVERSION_HEADER < 300

static void append_escaped(Text *text, const char *name) {
    for (; *name; name++)
        if (strchr("&<>\"", *name))
            text_printf(text, "&#%d;", *name);
        else
            text_append(text, name, 1);
}

// Reads a file that exists only in memory, which has these attributes of <compiler> and includes
// the user's. Since 3.0 a range implies its limit, and this version needs telling.
static bool load_within(const Mjcf *file, const char *settings, mjModel **model, char *message,
                        Error *err) {
    static const char name[] = "simrun-defaults.xml";
    Text text = {.arena = file->arena};
    text_printf(&text, "<mujoco><compiler autolimits=\"true\" %s/><include file=\"", settings);
    append_escaped(&text, path_name(file->path));
    text_printf(&text, "\"/></mujoco>");
    const char *path = path_beside(file->arena, file->path, name, err);
    TRY(path && text_finish(&text, err));
    __typeof__(&mj_makeEmptyFileVFS) make_file = FUNCTION(mj_makeEmptyFileVFS);
    __typeof__(&mj_deleteVFS) delete_files = FUNCTION(mj_deleteVFS);
    mjVFS *files = calloc(1, sizeof *files);
    bool is_made =
        files && make_file && delete_files && make_file(files, name, (int)text.length) == 0;
    if (is_made) {
        memcpy(files->filedata[0], text.chars, text.length);
        *model = FUNCTION(mj_loadXML)(path, files, message, MESSAGE_BYTES);
        delete_files(files);
    }
    free(files);
    return is_made || fail(err, "out of memory while reading '%s'", file->path);
}

static bool weigh_alike(const mjModel *a, const mjModel *b, int body) {
    for (int k = 3 * body; k < 3 * body + 3; k++)
        TRY(fabs(a->body_inertia[k] - b->body_inertia[k]) <= 1e-7 * a->body_inertia[k]);
    return true;
}

// This version weighs a mesh otherwise than later ones. A body's mass comes from its mesh if it
// changes with the method. If the other method fails, that cannot be ruled out.
static bool check_meshes_are_weightless(const Mjcf *file, Error *err) {
    const mjModel *model = file->model;
    mjModel *other = NULL;
    char message[MESSAGE_BYTES];
    TRY(model->nmesh == 0 || load_within(file, "exactmeshinertia=\"true\"", &other, message, err));
    int heavy = 0;
    for (int i = 0; !heavy && i < model->ngeom; i++) {
        int body = model->geom_bodyid[i];
        if (model->geom_type[i] == mjGEOM_MESH && model->body_weldid[body] &&
            !(other && weigh_alike(model, other, body)))
            heavy = body;
    }
    FUNCTION(mj_deleteModel)(other);
    return !heavy ||
           refuse(err, (Origin){.file = file->path},
                  "%s may take its mass from a mesh, which MuJoCo 2 weighs wrongly; give it an "
                  "<inertial>, or %s",
                  mjcf_label(file, "body", (size_t)heavy).chars, LATER_MUJOCO);
}

static bool load(Mjcf *file, char *message, Error *err) {
    file->model = FUNCTION(mj_loadXML)(file->path, NULL, message, MESSAGE_BYTES);
    if (!file->model && strstr(message, "autolimits"))
        TRY(load_within(file, "", &file->model, message, err));
    if (!file->model || check_meshes_are_weightless(file, err))
        return true;
    mjcf_close(file);
    return false;
}

#else

static bool load(Mjcf *file, char *message, Error *err) {
    (void)err;
    file->model = FUNCTION(mj_loadXML)(file->path, NULL, message, MESSAGE_BYTES);
    return true;
}

#endif

static void tidy_message(char *message) {
    size_t length = strlen(message);
    while (length > 0 && strchr("\n. ", message[length - 1]))
        message[--length] = '\0';
}

const char *mjcf_read_text(Arena *arena, const char *path, Origin named_at, Error *err) {
    struct stat status;
    bool is_plain =
        stat(path, &status) != 0 || S_ISREG(status.st_mode) ||
        refuse(err, named_at, "cannot read the robot '%s': it is not a plain file", path);
    return is_plain ? file_read_text(arena, path, named_at, MOST_FILE_BYTES, err) : NULL;
}

bool mjcf_open(Arena *arena, const char *path, Origin named_at, Mjcf *file, Error *err) {
    const char *text = mjcf_read_text(arena, path, named_at, err);
    TRY(text && open_library(path, err));
    *file = (Mjcf){arena, path, .disable_names = dlsym(library, "mjDISABLESTRING"),
                   .enable_names = dlsym(library, "mjENABLESTRING")};
    char message[MESSAGE_BYTES] = "";
    TRY(mjVERSION_HEADER >= 300 || mjcf_check_misread(file, text, err));
    TRY(load(file, message, err));
    tidy_message(message);
    if (file->model)
        return true;
    refuse(err, (Origin){.file = path}, "MuJoCo cannot read this robot: %s", message);
    if (mjVERSION_HEADER < 300)
        error_append(err, "\nThis simrun has MuJoCo 2. If the file needs a later one, %s",
                     LATER_MUJOCO);
    return false;
}

void mjcf_close(Mjcf *file) {
    FUNCTION(mj_deleteModel)(file->model);
    file->model = NULL;
}
