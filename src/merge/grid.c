#include "merge/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/parse.h"
#include "config/sweep.h"
#include "merge/mismatch.h"

// A run's value on one axis.
typedef struct {
    Value value;
    Run *run;
    uint64_t first_task; // of all runs with this value
} Mark;

static bool is_whole_text(const char *text, double number) {
    return fabs(number) < 0x1p53 && number == round(number) && !strchr(text, '.');
}

// An axis is of whole numbers, or else of numbers, if all its values are.
static void read_numbers(Mark *marks, size_t count) {
    bool is_whole = true;
    double number;
    for (size_t i = 0; i < count; i++) {
        if (!parse_number(marks[i].value.text, &number) || isnan(number))
            return;
        is_whole &= is_whole_text(marks[i].value.text, number);
    }
    for (size_t i = 0; i < count && parse_number(marks[i].value.text, &number); i++)
        marks[i].value = is_whole ? (Value){VALUE_WHOLE, .whole = (int64_t)number}
                                  : (Value){VALUE_NUMBER, .number = number};
}

static int compare_counts(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int by_value(const void *left, const void *right) {
    const Mark *a = left, *b = right;
    int order = value_compare(a->value, b->value);
    return order ? order : compare_counts(a->run->task, b->run->task);
}

static int by_first_task(const void *left, const void *right) {
    const Mark *a = left, *b = right;
    int order = compare_counts(a->first_task, b->first_task);
    return order ? order : by_value(a, b);
}

static bool repeats(const Mark *marks, size_t i) {
    return i > 0 && value_compare(marks[i - 1].value, marks[i].value) == 0;
}

// Numbers rise, and words keep the order that the sweep gave them.
static void sort_marks(Mark *marks, size_t count) {
    qsort(marks, count, sizeof *marks, by_value);
    if (marks[0].value.type != VALUE_TEXT)
        return;
    for (size_t i = 0; i < count; i++)
        marks[i].first_task = repeats(marks, i) ? marks[i - 1].first_task : marks[i].run->task;
    qsort(marks, count, sizeof *marks, by_first_task);
}

static bool add_axis(Arena *arena, Runs *runs, const char *key, Mark *marks, Error *err) {
    int k = runs->grid.rank++;
    StackedAxis *axis = &runs->grid.axes[k];
    char *name = arena_printf(arena, err, "%s", key);
    TRY(name && NEW(arena, axis->values, runs->count, err));
    for (char *dot = name; (dot = strpbrk(dot, ". /"));)
        *dot = '_';
    axis->key = key;
    axis->name = name;
    sort_marks(marks, runs->count);
    for (size_t i = 0; i < runs->count; i++) {
        if (!value_is_storable(marks[i].value))
            return refuse(err, (Origin){.file = marks[i].run->path},
                          "the swept value of %s is not UTF-8; save the configuration as UTF-8",
                          key);
        if (!repeats(marks, i))
            axis->values[axis->length++] = marks[i].value;
        marks[i].run->place[k] = axis->length - 1;
    }
    return true;
}

static bool find_axes(Arena *arena, Runs *runs, Error *err) {
    const AttributeList *keys = &runs->items[0].swept;
    Mark *marks;
    TRY(NEW(arena, marks, runs->count, err));
    for (const Attribute *key = keys->items; key != LIST_END(*keys); key++) {
        for (size_t i = 0; i < runs->count; i++)
            marks[i] =
                (Mark){attribute_named(&runs->items[i].swept, key->name), &runs->items[i], 0};
        read_numbers(marks, runs->count);
        TRY(add_axis(arena, runs, key->name, marks, err));
    }
    for (size_t i = 0; i < runs->count; i++)
        marks[i] = (Mark){{VALUE_COUNT, .count = runs->items[i].seed}, &runs->items[i], 0};
    return add_axis(arena, runs, "run.seed", marks, err);
}

// The number of leading axes on which two places agree.
static int shared_axes(const size_t *a, const size_t *b) {
    int k = 0;
    while (k < MAX_STACKED_AXES && a[k] == b[k])
        k++;
    return k;
}

static int by_place(const void *left, const void *right) {
    const Run *a = left, *b = right;
    int k = shared_axes(a->place, b->place);
    return k < MAX_STACKED_AXES ? compare_counts(a->place[k], b->place[k])
                                : strcmp(a->path, b->path);
}

static bool check_neighbours(const Runs *runs, const Run *before, const Run *run, Error *err) {
    int shared = shared_axes(before->place, run->place);
    TRY(shared < runs->grid.rank - 1 || check_same_point(before, run, err));
    return shared < runs->grid.rank ||
           refuse(err, (Origin){0},
                  "'%s' and '%s' are duplicates: both have seed %ju and the same settings, so "
                  "their numbers would count twice; leave one out",
                  before->path, run->path, (uintmax_t)run->seed);
}

static bool number_places(Runs *runs, Error *err) {
    double places = 1;
    for (int k = 0; k < runs->grid.rank; k++)
        places *= (double)runs->grid.axes[k].length;
    if (places > (double)runs->count + MAX_TASKS)
        return refuse(err, (Origin){0},
                      "the files hold only %zu of the %.0f combinations of their values; merge "
                      "each sweep on its own",
                      runs->count, places);
    for (Run *run = runs->items; run != LIST_END(*runs); run++)
        for (int k = 0; k < runs->grid.rank; k++)
            run->index = run->index * runs->grid.axes[k].length + run->place[k];
    return true;
}

bool grid_arrange(Arena *arena, Runs *runs, Error *err) {
    TRY(find_axes(arena, runs, err));
    qsort(runs->items, runs->count, sizeof *runs->items, by_place);
    for (size_t i = 1; i < runs->count; i++)
        TRY(check_neighbours(runs, &runs->items[i - 1], &runs->items[i], err));
    return number_places(runs, err);
}
