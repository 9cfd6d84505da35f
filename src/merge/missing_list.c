#include "merge/missing_list.h"

#include "base/numbers.h"
#include "store/stacked_array.h"

enum { TASKS_SHOWN = 10, RANGES_SHOWN = 40 };

// "3,9-11", as sbatch --array takes them. Numbered tasks come first in the list.
static void append_ranges(const Missing *missing, Error *err) {
    const MissingTask *next = missing->tasks.items, *end = next + missing->tasks.count;
    for (size_t ranges = 0; next < end && next->task.type; ranges++) {
        if (ranges == RANGES_SHOWN) {
            error_append(err, ",...");
            return;
        }
        uint64_t first = next->task.count, last = first;
        for (; next < end && next->task.type && next->task.count <= last + 1; next++)
            last = next->task.count;
        error_append(err, "%s%ju", ranges ? "," : ": ", (uintmax_t)first);
        if (last > first)
            error_append(err, "-%ju", (uintmax_t)last);
    }
}

bool refuse_missing(const Missing *missing, Error *err) {
    size_t count = missing->tasks.count;
    error_set(err, STATUS_BAD_INPUT, (Origin){0}, "%s%zu %s missing",
              missing->end_is_unknown ? "at least " : "", count,
              count == 1 ? "task of the sweep is" : "tasks of the sweep are");
    append_ranges(missing, err);
    for (size_t i = 0; i < min_size(count, TASKS_SHOWN); i++) {
        const MissingTask *one = &missing->tasks.items[i];
        if (one->task.type)
            error_append(err, "\n  task %ju: %.400s", (uintmax_t)one->task.count, one->settings);
        else
            error_append(err, "\n  %.400s", one->settings);
    }
    if (count > TASKS_SHOWN)
        error_append(err, "\n  and %zu more", count - TASKS_SHOWN);
    error_append(err,
                 "\nRun the sweep again to finish it, or give --partial to merge what there is");
    return false;
}

bool record_missing(Arena *arena, const Missing *missing, Result *result, Error *err) {
    size_t count = missing->tasks.count;
    if (count == 0)
        return true;
    Stack *list;
    Value *rows, *tasks, *settings;
    TRY(NEW(arena, list, 1, err) && NEW(arena, rows, count, err));
    TRY(NEW(arena, tasks, count, err) && NEW(arena, settings, count, err));
    for (size_t i = 0; i < count; i++) {
        Value text = {VALUE_TEXT, .text = missing->tasks.items[i].settings};
        rows[i] = (Value){VALUE_WHOLE, .whole = (int64_t)i};
        tasks[i] = missing->tasks.items[i].task;
        settings[i] = value_is_storable(text) ? text : value_gap(VALUE_TEXT);
    }
    *list = (Stack){.rank = 1, .axes = {{"row", "row", rows, count}}};
    TRY(stacked_put_table(result, MISSING_GROUP, list, "task", tasks, err));
    TRY(stacked_put_table(result, MISSING_GROUP, list, "settings", settings, err));
    return result_set_count(result, MISSING_TASKS, count, err);
}
