#include "check/outputs.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "store/reader.h"

// As a share of a number, or of its field's mean size if that is more.
static const double ROUNDING = 1e-3;

typedef enum { NO_STEPS, STEPS, TRIALS } SecondAxis;

static const struct {
    const char *name;
    const char *only; // the one dataset that counts, if any
    SecondAxis second;
    bool is_main;
} groups[] = {
    {"sample_stats", "lp", STEPS, false},         {"posterior", NULL, STEPS, true},
    {"posterior_predictive", NULL, STEPS, false}, {"samples", NULL, NO_STEPS, true},
    {"trajectory", NULL, STEPS, false},           {"evaluation", NULL, TRIALS, true},
};

// Returns its length; 1 for the trajectory's steps_run, which has none.
static size_t remove_first_axis(Field *field) {
    if (field->rank == 0)
        return 1;
    size_t length = field->axes[0].length;
    field->rank--;
    field->count /= length;
    memmove(field->axes, field->axes + 1, (size_t)field->rank * sizeof *field->axes);
    return length;
}

static bool add_output(Arena *arena, size_t group, const StoredArray *array, Outputs *outputs,
                       Error *err) {
    double *values;
    TRY(reader_read_all(array, &values, err));
    Output output = {array->field, array->leading[0], 1, values, groups[group].is_main};
    if (groups[group].second == STEPS)
        output.steps = remove_first_axis(&output.field);
    else if (groups[group].second == TRIALS) // each trial of a genome is a world
        output.worlds *= remove_first_axis(&output.field);
    return LIST_PUSH(arena, &outputs->all, output, err);
}

static bool read_groups(Arena *arena, Reader *reader, Outputs *outputs, Error *err) {
    for (size_t group = 0; group < LENGTH(groups); group++) {
        StoredArrayList arrays = {0};
        TRY(reader_list_arrays(reader, groups[group].name, 1, &arrays, err));
        for (size_t i = 0; i < arrays.count; i++)
            if (!groups[group].only || strcmp(groups[group].only, arrays.items[i].field.name) == 0)
                TRY(add_output(arena, group, &arrays.items[i], outputs, err));
    }
    return reader_get_count(reader, "best_genome", &outputs->best_genome, err);
}

bool outputs_read(Arena *arena, const char *path, Outputs *outputs, Error *err) {
    Reader *reader = NULL;
    *outputs = (Outputs){0};
    bool read = reader_open(arena, path, &reader, err) && read_groups(arena, reader, outputs, err);
    reader_close(reader);
    return read;
}

static size_t world_length(const Output *output) {
    return output->steps * output->field.count;
}

static double mean_size(const Output *output) {
    size_t count = output->worlds * world_length(output);
    double mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += isfinite(output->values[i]) ? fabs(output->values[i]) / (double)count : 0;
    return mean;
}

static bool agree(double a, double b, double usual) {
    if (!isfinite(a) || !isfinite(b))
        return a == b || (isnan(a) && isnan(b));
    return fabs(a - b) <= ROUNDING * fmax(fmax(fabs(a), fabs(b)), usual);
}

static bool compare(Arena *arena, const Output *a, const Output *b, Difference *worst, Error *err) {
    size_t length = world_length(a), example = 0;
    double usual = mean_size(a);
    Difference found = {.worlds = min_size(a->worlds, b->worlds)};
    for (size_t world = 0; world < found.worlds; world++) {
        size_t at = world * length, end = at + length;
        while (at < end && agree(a->values[at], b->values[at], usual))
            at++;
        if (at < end && found.differing++ == 0)
            example = at;
    }
    if (found.differing * worst->worlds <= worst->differing * found.worlds)
        return true;
    found.first = a->values[example];
    found.second = b->values[example];
    found.name = field_element_name(arena, &a->field, example % a->field.count, err);
    *worst = found;
    return found.name != NULL;
}

// `#if SIMRUN_DOUBLE` can change a struct, so fields are matched by name and shape.
static bool are_comparable(const Output *a, const Output *b) {
    return strcmp(a->field.name, b->field.name) == 0 && a->is_main == b->is_main &&
           a->field.count == b->field.count && a->steps == b->steps;
}

bool outputs_compare(Arena *arena, const Outputs *first, const Outputs *second, Difference *worst,
                     Error *err) {
    *worst = (Difference){.worlds = 1};
    for (size_t i = 0; i < first->all.count; i++) {
        const Output *a = &first->all.items[i];
        if (!a->is_main && first->best_genome != second->best_genome)
            continue;
        for (size_t k = 0; k < second->all.count; k++)
            if (are_comparable(a, &second->all.items[k]))
                TRY(compare(arena, a, &second->all.items[k], worst, err));
    }
    return true;
}

bool outputs_find_gap(Arena *arena, const Outputs *outputs, Gap *worst, Error *err) {
    *worst = (Gap){0};
    for (size_t i = 0; i < outputs->all.count; i++) {
        const Output *output = &outputs->all.items[i];
        size_t rows = output->worlds * output->steps, width = output->field.count;
        for (size_t k = 0; output->is_main && k < width; k++) {
            size_t count = 0;
            for (size_t row = 0; row < rows; row++)
                count += !isfinite(output->values[row * width + k]);
            if (count <= worst->count)
                continue;
            *worst = (Gap){field_element_name(arena, &output->field, k, err), count, rows};
            TRY(worst->name);
        }
    }
    return true;
}
