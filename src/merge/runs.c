#include "merge/runs.h"

#include <string.h>

#include "merge/grid.h"
#include "merge/mismatch.h"
#include "merge/superseded.h"
#include "store/committed.h"

bool run_visit(Run *run, RunVisitor *visit, void *context, Error *err) {
    Arena scratch = {0};
    Reader *reader = NULL;
    // The first visit finds a run that is still in its folder, so as to say that it is unfinished.
    bool ok = (run->identity ? reader_open : reader_open_even_unfinished)(&scratch, run->path,
                                                                          &reader, err) &&
              visit(context, run, reader, &scratch, err);
    reader_close(reader);
    arena_free(&scratch);
    return ok;
}

bool runs_visit(Run *first, size_t count, RunVisitor *visit, void *context, Error *err) {
    for (size_t i = 0; i < count; i++)
        TRY(run_visit(first + i, visit, context, err));
    return true;
}

bool runs_visit_layer(const Runs *runs, size_t layer, RunVisitor *visit, void *context,
                      Error *err) {
    return runs_visit(runs_of_layer(runs, layer), runs_in_layer(runs, layer), visit, context, err);
}

typedef struct {
    Arena *arena;
    const Run *first;
} Reading;

// What the first run has too, such as the model's source, is held once.
static bool keep_attribute(const Reading *reading, Run *run, Attribute found, Error *err) {
    Arena *arena = reading->arena;
    const AttributeList *known = &reading->first->attributes;
    Attribute kept = {.value = found.value};
    for (size_t i = 0; !kept.name && i < known->count; i++) {
        if (strcmp(known->items[i].name, found.name) != 0)
            continue;
        if (value_compare(known->items[i].value, found.value) == 0) {
            kept = known->items[i];
            return LIST_PUSH(arena, &run->attributes, kept, err);
        }
        kept.name = known->items[i].name;
    }
    TRY(kept.name || (kept.name = arena_printf(arena, err, "%s", found.name)));
    if (kept.value.type == VALUE_TEXT)
        TRY(kept.value.text = arena_printf(arena, err, "%s", found.value.text));
    return LIST_PUSH(arena, &run->attributes, kept, err);
}

static bool read_swept(Arena *arena, Run *run, const char *lines, Error *err) {
    char *rest = arena_printf(arena, err, "%s", lines);
    TRY(rest);
    for (char *value; (value = strsep(&rest, "\n"));) {
        const char *key = strsep(&value, "\t");
        Attribute setting = {key, {VALUE_TEXT, .text = value}};
        TRY(!value || LIST_PUSH(arena, &run->settings, setting, err));
        if (value && strcmp(key, "run.seed") != 0)
            TRY(LIST_PUSH(arena, &run->swept, setting, err));
    }
    return run->swept.count < MAX_STACKED_AXES ||
           refuse(err, (Origin){.file = run->path},
                  "its sweep has %zu keys beside the seed, and the most that can be stacked is %d",
                  run->swept.count, MAX_STACKED_AXES - 1);
}

static bool check_is_run(const Run *run, const Reader *reader, Error *err) {
    Origin file = {.file = run->path};
    if (attribute_named(&run->attributes, "merged_runs").type)
        return refuse(err, file, "this is itself a merge; name the runs that it was made from");
    if (reader_is_unfinished(reader) ||
        attribute_named(&run->attributes, "seconds_total").type == VALUE_NONE)
        return refuse(err, file, "this run has not finished; merge it when it has");
    return (attribute_named(&run->attributes, "identity").type == VALUE_TEXT &&
            attribute_named(&run->attributes, "kind").type == VALUE_TEXT &&
            attribute_named(&run->attributes, "seed").type == VALUE_COUNT) ||
           refuse(err, file,
                  "the result lacks the attribute identity, kind or seed, so it cannot be compared "
                  "with others; run it again");
}

static bool read_run(void *context, Run *run, Reader *reader, Arena *scratch, Error *err) {
    (void)scratch;
    const Reading *reading = context;
    AttributeList found;
    TRY(reader_list_attributes(reader, &found, err));
    for (size_t i = 0; i < found.count; i++)
        TRY(keep_attribute(reading, run, found.items[i], err));
    TRY(check_is_run(run, reader, err) && reader_verify(reader, err));
    run->identity = attribute_named(&run->attributes, "identity").text;
    Value request = attribute_named(&run->attributes, "request");
    run->request = request.type == VALUE_TEXT ? request.text : run->identity;
    run->seed = attribute_named(&run->attributes, "seed").count;
    run->task = attribute_named(&run->attributes, "task").count;
    Value lines = attribute_named(&run->attributes, "sweep_lines");
    run->sweep_lines = lines.type == VALUE_TEXT ? lines.text : NULL;
    Value sweep = attribute_named(&run->attributes, "sweep");
    return sweep.type != VALUE_TEXT || read_swept(reading->arena, run, sweep.text, err);
}

static bool find_kind(const Run *run, Kind *kind, Error *err) {
    const char *name = attribute_named(&run->attributes, "kind").text;
    for (*kind = KIND_POSTERIOR; *kind <= KIND_CHAIN; ++*kind)
        if (strcmp(kind_rules(*kind)->name, name) == 0)
            return true;
    return refuse(err, (Origin){.file = run->path},
                  "the result's kind is '%.60s', which needs a newer simrun", name);
}

static bool find_layers(Arena *arena, Runs *runs, Error *err) {
    runs->seeds = runs->grid.axes[runs->grid.rank - 1].length;
    bool side_by_side = runs_lie_side_by_side(runs);
    runs->per_layer = side_by_side ? 1 : runs->seeds;
    runs->stack = runs->grid;
    runs->stack.rank -= !side_by_side;
    TRY(NEW(arena, runs->starts, runs_layers(runs) + 1, err));
    for (size_t i = 0; i < runs->count; i++)
        runs->starts[run_layer(runs, &runs->items[i]) + 1]++;
    for (size_t layer = 0; layer < runs_layers(runs); layer++)
        runs->starts[layer + 1] += runs->starts[layer];
    return true;
}

bool runs_read(Arena *arena, const StringList *paths, Runs *runs, Error *err) {
    *runs = (Runs){.count = paths->count};
    TRY(NEW(arena, runs->items, runs->count, err));
    for (size_t i = 0; i < runs->count; i++) {
        Run *run = &runs->items[i];
        run->path = paths->items[i];
        TRY(run_visit(run, read_run, &(Reading){arena, runs->items}, err));
    }
    TRY(drop_superseded(arena, runs, err));
    for (size_t i = 1; i < runs->count; i++)
        TRY(check_same_sweep(runs->items, &runs->items[i], err));
    return find_kind(runs->items, &runs->kind, err) && grid_arrange(arena, runs, err) &&
           find_layers(arena, runs, err);
}
