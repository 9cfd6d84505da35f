// A task is wanted if a run's sweep lists it, if the numbering of the runs passes over it, or if it
// combines values that the runs have. Tasks are told apart by their settings, since their numbers
// may change as a sweep grows.
#include "merge/missing.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "config/sweep_values.h"
#include "merge/numbering.h"

typedef struct {
    const char *settings;
    const Run *run;
    bool is_listed; // by the sweep that some run records
} Present;

typedef struct {
    MissingTask missing;
    size_t order; // of discovery
    bool is_vague;
} Absent;

typedef struct {
    Arena *arena;
    const Runs *runs;
    Present *present; // [runs->count], by settings
    LIST(Absent) absent;
    Text settings; // those at hand
} Search;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_settings(const void *left, const void *right) {
    return strcmp(((const Present *)left)->settings, ((const Present *)right)->settings);
}

// Spells one value for each axis of the grid, and NULL as a question mark.
static const char *spell(Search *search, const char *const *values, Error *err) {
    const Stack *grid = &search->runs->grid;
    Arena scratch = {0};
    bool ok = true;
    search->settings.length = 0;
    for (int k = 0; ok && k < grid->rank; k++) {
        const char *value = values[k] ? sweep_value_canonical(&scratch, values[k], err) : "?";
        if ((ok = value != NULL))
            text_printf(&search->settings, "%s%s = %s", k ? "; " : "", grid->axes[k].key, value);
    }
    arena_free(&scratch);
    return ok ? text_finish(&search->settings, err) : NULL;
}

static const char *spell_place(Search *search, size_t place, Error *err) {
    const Stack *grid = &search->runs->grid;
    const char *values[MAX_STACKED_AXES] = {0};
    Arena scratch = {0};
    bool ok = true;
    for (int k = 0; ok && k < grid->rank; k++)
        ok = (values[k] = value_text(&scratch, stack_value(grid, place, k), err)) != NULL;
    const char *settings = ok ? spell(search, values, err) : NULL;
    arena_free(&scratch);
    return settings;
}

static bool list_present(Search *search, Error *err) {
    const Runs *runs = search->runs;
    TRY(NEW(search->arena, search->present, runs->count, err));
    for (size_t i = 0; i < runs->count; i++) {
        const char *settings = spell_place(search, runs->items[i].index, err);
        TRY(settings && (settings = arena_printf(search->arena, err, "%s", settings)));
        search->present[i] = (Present){settings, &runs->items[i], false};
    }
    qsort(search->present, runs->count, sizeof *search->present, by_settings);
    return true;
}

static Present *find_present(const Search *search, const char *settings) {
    return bsearch(&(Present){.settings = settings}, search->present, search->runs->count,
                   sizeof *search->present, by_settings);
}

static bool add_absent(Search *search, Value task, const char *settings, bool is_vague,
                       Error *err) {
    if (search->absent.count >= 4 * (size_t)MAX_TASKS)
        return refuse(err, (Origin){0},
                      "millions of combinations of these files' values are missing; merge each "
                      "sweep on its own");
    Absent absent = {
        {task, arena_printf(search->arena, err, "%s", settings)}, search->absent.count, is_vague};
    return absent.missing.settings && LIST_PUSH(search->arena, &search->absent, absent, err);
}

static int axis_of(const Stack *grid, const char *key) {
    int k = grid->rank - 1;
    while (k >= 0 && strcmp(grid->axes[k].key, key) != 0)
        k--;
    return k;
}

// A sweep that leaves the seed alone is wanted once for each seed of the runs.
static size_t repeats_of(const Runs *runs, const Sweep *sweep) {
    for (size_t i = 0; i < sweep->keys.count; i++)
        if (strcmp(sweep->keys.items[i].line.name, "run.seed") == 0)
            return 1;
    return runs->seeds;
}

static bool want_task(Search *search, const Sweep *sweep, size_t task, const char *seed,
                      Error *err) {
    const Stack *grid = &search->runs->grid;
    const char *values[MAX_STACKED_AXES] = {0};
    bool is_vague = false;
    values[grid->rank - 1] = seed;
    for (size_t i = 0; i < sweep->keys.count; i++) {
        const char *value = sweep_value_in_task(sweep, i, task);
        int k = axis_of(grid, sweep->keys.items[i].line.name);
        if (k >= 0)
            values[k] = value;
        is_vague |= !value;
    }
    const char *settings = spell(search, values, err);
    TRY(settings);
    Present *present = find_present(search, settings);
    if (!present)
        return add_absent(search, (Value){VALUE_COUNT, .count = task}, settings, is_vague, err);
    present->is_listed = true;
    return true;
}

static bool want_tasks(Search *search, const Sweep *sweep, size_t first, Error *err) {
    const Runs *runs = search->runs;
    for (size_t i = 0; i < repeats_of(runs, sweep); i++) {
        const char *seed =
            value_text(search->arena, runs->grid.axes[runs->grid.rank - 1].values[i], err);
        TRY(seed);
        for (size_t task = first; task < sweep->tasks; task++)
            TRY(want_task(search, sweep, task, seed, err));
    }
    return true;
}

typedef LIST(Sweep) SweepList;

static int by_falling_size(const void *left, const void *right) {
    return COMPARE(((const Sweep *)right)->tasks, ((const Sweep *)left)->tasks);
}

// The largest comes first: it is the latest form of a sweep that grew, and its numbers hold.
static bool read_sweeps(Arena *arena, const Runs *runs, SweepList *sweeps, Error *err) {
    StringList seen = {0};
    for (const Run *run = runs->items; run != LIST_END(*runs); run++) {
        size_t i = 0;
        while (run->sweep_lines && i < seen.count && strcmp(seen.items[i], run->sweep_lines) != 0)
            i++;
        if (!run->sweep_lines || i < seen.count)
            continue;
        Sweep sweep;
        TRY(sweep_of_lines(arena, run->sweep_lines, (Origin){.file = run->path}, &sweep, err));
        TRY(LIST_PUSH(arena, &seen, run->sweep_lines, err) && LIST_PUSH(arena, sweeps, sweep, err));
    }
    if (sweeps->count > 1)
        qsort(sweeps->items, sweeps->count, sizeof *sweeps->items, by_falling_size);
    return true;
}

// When a value is edited, its tasks run again under their numbers, while the others keep results
// that list the old value. So a sweep that lists every run has replaced the tasks, as far as its
// own numbers go, of one that does not.
static bool want_recorded(Search *search, Error *err) {
    SweepList sweeps = {0}, others = {0};
    size_t replaced = 0;
    TRY(read_sweeps(search->arena, search->runs, &sweeps, err));
    for (const Sweep *sweep = sweeps.items; sweep != LIST_END(sweeps); sweep++) {
        size_t before = search->absent.count;
        TRY(want_tasks(search, sweep, 0, err));
        size_t wanted = sweep->tasks * repeats_of(search->runs, sweep);
        if (wanted - (search->absent.count - before) == search->runs->count) {
            replaced = max_size(replaced, sweep->tasks);
        } else {
            search->absent.count = before;
            TRY(LIST_PUSH(search->arena, &others, *sweep, err));
        }
    }
    for (size_t i = 0; i < others.count; i++)
        TRY(want_tasks(search, &others.items[i], replaced, err));
    return true;
}

// For the tasks that record only their own number and settings.
static bool want_inferred(Search *search, bool *is_needed, Error *err) {
    const Runs *runs = search->runs;
    RunList unlisted = {0};
    for (const Present *one = search->present; one < search->present + runs->count; one++)
        if (!one->is_listed && one->run->settings.count > 0)
            TRY(LIST_PUSH(search->arena, &unlisted, one->run, err));
    if (!(*is_needed = unlisted.count > 0))
        return true;
    Sweep sweep;
    TRY(numbering_infer(search->arena, &unlisted, &sweep, err));
    if (sweep.keys.count > 0)
        return want_tasks(search, &sweep, 0, err);
    const char *settings = spell(search, (const char *[MAX_STACKED_AXES]){0}, err);
    TRY(settings);
    for (size_t task = 0; task < sweep.tasks; task++)
        TRY(add_absent(search, (Value){VALUE_COUNT, .count = task}, settings, true, err));
    return true;
}

static bool want_combinations(Search *search, Error *err) {
    const Runs *runs = search->runs;
    size_t next = 0;
    for (size_t place = 0; place < stack_layers(&runs->grid); place++) {
        if (next < runs->count && runs->items[next].index == place) {
            next++;
            continue;
        }
        const char *settings = spell_place(search, place, err);
        TRY(settings && add_absent(search, (Value){0}, settings, false, err));
    }
    return true;
}

static int by_settings_and_order(const void *left, const void *right) {
    const Absent *a = left, *b = right;
    int order = strcmp(a->missing.settings, b->missing.settings);
    return order ? order : COMPARE(a->order, b->order);
}

static int by_task(const void *left, const void *right) {
    const Absent *a = left, *b = right;
    int order = COMPARE(!a->missing.task.type, !b->missing.task.type);
    order = order ? order : value_compare(a->missing.task, b->missing.task);
    return order ? order : COMPARE(a->order, b->order);
}

static void drop_repeats(Search *search) {
    Absent *items = search->absent.items;
    size_t kept = 0;
    qsort(items, search->absent.count, sizeof *items, by_settings_and_order);
    for (size_t i = 0; i < search->absent.count; i++)
        if (kept == 0 || items[i].is_vague ||
            strcmp(items[kept - 1].missing.settings, items[i].missing.settings) != 0)
            items[kept++] = items[i];
    search->absent.count = kept;
    qsort(items, kept, sizeof *items, by_task);
}

// A task that is known only by its number is there if any run has that number.
static bool collect(Search *search, Missing *missing, Error *err) {
    const Runs *runs = search->runs;
    bool *is_taken;
    TRY(NEW(search->arena, is_taken, MAX_TASKS, err));
    for (const Run *run = runs->items; run != LIST_END(*runs); run++)
        is_taken[min_size(run->task, MAX_TASKS - 1)] = true;
    for (size_t i = 0; i < search->absent.count; i++) {
        const Absent *one = &search->absent.items[i];
        bool *taken = &is_taken[min_size(one->missing.task.count, MAX_TASKS - 1)];
        TRY((one->is_vague && *taken) ||
            LIST_PUSH(search->arena, &missing->tasks, one->missing, err));
        *taken |= one->missing.task.type != VALUE_NONE;
    }
    return true;
}

bool missing_find(Arena *arena, const Runs *runs, Missing *missing, Error *err) {
    Search search = {.arena = arena, .runs = runs, .settings.arena = arena};
    *missing = (Missing){0};
    TRY(list_present(&search, err) && want_recorded(&search, err));
    TRY(want_inferred(&search, &missing->end_is_unknown, err) && want_combinations(&search, err));
    if (search.absent.count == 0)
        return true;
    drop_repeats(&search);
    return collect(&search, missing, err);
}
