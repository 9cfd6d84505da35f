// The results to be merged, known by their root attributes, and the grid that they fill.
#pragma once

#include "model/kind.h"
#include "store/inventory.h"
#include "store/stack.h"

typedef struct {
    const char *path;
    const char *identity, *request; // with "auto" settled, and as asked for
    uint64_t seed, task;
    AttributeList attributes;
    const char *sweep_lines;        // NULL unless it records its whole sweep
    AttributeList settings;         // its values of the keys of its sweep, as text
    AttributeList swept;            // the same without the seed
    size_t place[MAX_STACKED_AXES]; // on the grid
    size_t index;                   // of that place, with the last axis varying fastest
    size_t chains;                  // 0 for a kind that has none
} Run;

// A point is one combination of the swept values, and has a place for each seed. A layer of the
// merged result is a point, or a single place where seeds lie side by side. Places may be empty.
typedef struct {
    Kind kind;
    Run *items; // in the grid's order
    size_t count;
    Stack grid; // the swept keys, and last the seed
    size_t seeds;
    Stack stack;      // the layers' axes: the grid's, with or without the seed
    size_t per_layer; // places
    size_t *starts;   // [layers + 1]: the first run of each
} Runs;

// Refuses runs that do not belong together, or that fill a place twice.
MUST_USE bool runs_read(Arena *arena, const StringList *paths, Runs *runs, Error *err);

static inline size_t runs_layers(const Runs *runs) {
    return stack_layers(&runs->stack);
}

static inline bool runs_lie_side_by_side(const Runs *runs) {
    return runs->kind == KIND_WORLD && runs->seeds > 1;
}

static inline Run *runs_of_layer(const Runs *runs, size_t layer) {
    return runs->items + runs->starts[layer];
}

static inline size_t runs_in_layer(const Runs *runs, size_t layer) {
    return runs->starts[layer + 1] - runs->starts[layer];
}

static inline size_t run_layer(const Runs *runs, const Run *run) {
    return run->index / runs->per_layer;
}

static inline bool run_starts_point(const Runs *runs, const Run *run) {
    return run == runs->items || run[-1].index / runs->seeds != run->index / runs->seeds;
}

static inline bool runs_leave_holes(const Runs *runs) {
    return runs->count < stack_layers(&runs->grid);
}

// Opens a run's file for one piece of work, which may use `scratch` until it returns.
typedef bool RunVisitor(void *context, Run *run, Reader *reader, Arena *scratch, Error *err);
MUST_USE bool run_visit(Run *run, RunVisitor *visit, void *context, Error *err);

// The same for `count` runs in turn.
MUST_USE bool runs_visit(Run *first, size_t count, RunVisitor *visit, void *context, Error *err);
MUST_USE bool runs_visit_layer(const Runs *runs, size_t layer, RunVisitor *visit, void *context,
                               Error *err);
