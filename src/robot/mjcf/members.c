// MuJoCo lists the members of mjModel in macros, which here become tables.
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "robot/mjcf/mjcf.h"

#include <mujoco/mjxmacro.h>

typedef enum { OF_OTHER, OF_REALS, OF_INTS, OF_BYTES } Element;

typedef struct {
    const char *name;
    Element element;
    const void *start;
    size_t rows, columns;
} Array;

#define ELEMENT_OF(pointer)           \
    _Generic(*(pointer), double       \
             : OF_REALS, int          \
             : OF_INTS, unsigned char \
             : OF_BYTES, bool         \
             : OF_BYTES, default      \
             : OF_OTHER)

#undef MJ_M
#define MJ_M(count) model->count
#define XMJV X
#undef XNV
#define XNV X

static Array find_array(const mjModel *model, const char *wanted) {
#define X(type, name, rows, columns) \
    {#name, ELEMENT_OF(model->name), model->name, (size_t)model->rows, (size_t)(columns)},
    const Array arrays[] = {MJMODEL_POINTERS};
#undef X
    for (size_t i = 0; i < LENGTH(arrays); i++)
        if (strcmp(arrays[i].name, wanted) == 0)
            return arrays[i];
    return (Array){0};
}

static double element_at(const Array *array, size_t index) {
    return array->element == OF_REALS  ? ((const double *)array->start)[index]
           : array->element == OF_INTS ? ((const int *)array->start)[index]
                                       : ((const unsigned char *)array->start)[index];
}

double mjcf_number(const Mjcf *file, const char *array, size_t row, size_t column,
                   double otherwise) {
    Array found = find_array(file->model, array);
    return row < found.rows ? element_at(&found, row * found.columns + column) : otherwise;
}

bool mjcf_find_unusual(const Mjcf *file, const char *array, double usual, size_t *row) {
    Array found = find_array(file->model, array);
    for (*row = 0; *row < found.rows; ++*row)
        for (size_t k = 0; k < found.columns; k++)
            if (element_at(&found, *row * found.columns + k) != usual)
                return true;
    return false;
}

#ifndef MJMODEL_SIZES
#define MJMODEL_SIZES MJMODEL_INTS
#endif

size_t mjcf_count(const Mjcf *file, const char *name) {
#define X(count) {#count, (size_t)file->model->count},
    const struct {
        const char *name;
        size_t value;
    } counts[] = {MJMODEL_SIZES};
#undef X
    for (size_t i = 0; i < LENGTH(counts); i++)
        if (strcmp(counts[i].name, name) == 0)
            return counts[i].value;
    return 0;
}

bool mjcf_disables(const Mjcf *file, const char *flag) {
    for (int bit = 0; bit < mjNDISABLE; bit++)
        if (strcasecmp(file->disable_names[bit], flag) == 0)
            return file->model->opt.disableflags >> bit & 1;
    return false;
}

Label mjcf_label(const Mjcf *file, const char *kind, size_t number) {
    const mjModel *model = file->model;
    const struct {
        const char *kind;
        const int *addresses;
    } tables[] = {{"body", model->name_bodyadr},         {"joint", model->name_jntadr},
                  {"geom", model->name_geomadr},         {"tendon", model->name_tendonadr},
                  {"actuator", model->name_actuatoradr}, {"equality", model->name_eqadr},
                  {"pair", model->name_pairadr}};
    const char *name = "";
    for (size_t i = 0; i < LENGTH(tables); i++)
        if (strcmp(tables[i].kind, kind) == 0)
            name = model->names + tables[i].addresses[number];
    Label label;
    if (*name)
        snprintf(label.chars, sizeof label.chars, "%s '%.60s'", kind, name);
    else
        snprintf(label.chars, sizeof label.chars, "%s %zu", kind, number);
    for (char *letter = label.chars; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            *letter = '?';
    return label;
}
