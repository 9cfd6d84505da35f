// Finds the bodies near a point, in a hierarchical hash grid (Mirtich, 1997). A body lies in the
// cell of its centre, on the lowest level whose cells are as wide as the body.
#ifndef SIMRUN_GRID_H
#define SIMRUN_GRID_H

#include <simrun/physics/shapes.h>

// A search under way.
typedef struct {
    int body; // the one last found
    real2 simrun_point;
    real simrun_range;
    uint simrun_levels; // that are left, a bit for each; or SIMRUN_SCAN
    int simrun_last, simrun_x, simrun_y;
    int simrun_left, simrun_right, simrun_top;
} Nearby;

#ifndef SIMRUN_HOST

// The cells of level k are 2^(k + SIMRUN_FINEST_CELL) m wide. A search of the last level, whose
// bodies may be of any size, looks at every body in turn.
#define SIMRUN_FINEST_CELL (-14)
#define SIMRUN_LAST_LEVEL 31
#define SIMRUN_SCAN (1u << SIMRUN_LAST_LEVEL)

// Bodies count from 1 in the buckets' lists, which end at 0.
typedef struct {
    Shape shape;
    int level, x, y;
    int next;
    int buckets[2]; // two of the table's, which have nothing to do with this body
} simrun_place;

typedef struct {
    uint levels; // that have a body
    uint bodies;
    simrun_place places[1]; // [bodies]
} simrun_grid;

// The radius of the circle around a shape.
SIMRUN_INLINE real simrun_bound(Shape shape) {
    return shape.is_disc ? shape.radius : shape.radius + sqrt(squared_length(shape.extent));
}

SIMRUN_INLINE int simrun_level_of(Shape shape) {
    int level = ((as_int((float)simrun_bound(shape)) >> 23) & 255) - 125 - SIMRUN_FINEST_CELL;
    return level < 0 ? 0 : level < SIMRUN_LAST_LEVEL ? level : SIMRUN_LAST_LEVEL;
}

SIMRUN_INLINE int simrun_cell_of(real x, int level) {
    real cells = simrun_limited(x * simrun_power_of_two(-SIMRUN_FINEST_CELL - level), 1e9);
    return (int)cells - ((int)cells > cells);
}

// In NVIDIA's drivers 575 and 580, a very long function that calls one which returns a pointer can
// make the compiler loop for ever. So these are macros.
#define simrun_place_of(grid, body) ((global simrun_place *)(grid)->places + (uint)(body))
#define simrun_bucket(grid, number) (simrun_place_of(grid, (number) / 2)->buckets[(number) % 2])

SIMRUN_INLINE uint simrun_bucket_of(global simrun_grid *grid, int level, int x, int y) {
    uint hash = (uint)x * 0x9e3779b1u + (uint)y * 0x6c8e9cf5u + (uint)level * 0x85ebca6bu;
    return (ulong)hash * (2 * grid->bodies) >> 32;
}

SIMRUN_INLINE int simrun_top_level(uint levels) {
    return (as_int((float)(levels & ~(levels >> 1))) >> 23) - 127;
}

// Moves to the first cell of the highest level that is left, and says how many are in reach there.
SIMRUN_INLINE real simrun_enter_level(Nearby *search) {
    int level = simrun_top_level(search->simrun_levels);
    real reach = search->simrun_range + simrun_power_of_two(level + SIMRUN_FINEST_CELL - 1);
    real2 low = search->simrun_point - reach, high = search->simrun_point + reach;
    search->simrun_x = search->simrun_left = simrun_cell_of(low.x, level);
    search->simrun_y = simrun_cell_of(low.y, level);
    search->simrun_right = simrun_cell_of(high.x, level);
    search->simrun_top = simrun_cell_of(high.y, level);
    return (real)(search->simrun_right - search->simrun_x + 1) *
           (search->simrun_top - search->simrun_y + 1);
}

SIMRUN_INLINE void simrun_leave_level(Nearby *search) {
    search->simrun_levels ^= 1u << simrun_top_level(search->simrun_levels);
}

// It may leave out bodies below the level `lowest`. It scans where cells would outnumber bodies.
SIMRUN_INLINE Nearby simrun_search(global simrun_grid *grid, real2 point, real range, int lowest) {
    uint levels = grid->levels >> lowest << lowest;
    Nearby search = {-1, point, range, levels};
    real cells = levels & SIMRUN_SCAN || !(range >= 0) ? INFINITY : 0;
    for (; search.simrun_levels && cells < grid->bodies; simrun_leave_level(&search))
        cells += simrun_enter_level(&search);
    search.simrun_levels = cells < grid->bodies ? levels : SIMRUN_SCAN;
    if (cells < grid->bodies && levels)
        simrun_enter_level(&search);
    return search;
}

// A bucket's order depends on which lane came first, so its bodies are taken by their numbers.
SIMRUN_INLINE int simrun_next_in_cell(global simrun_grid *grid, const Nearby *search) {
    int level = simrun_top_level(search->simrun_levels), x = search->simrun_x, y = search->simrun_y;
    uint bucket = simrun_bucket_of(grid, level, x, y);
    int found = 0;
    for (int i = simrun_bucket(grid, bucket); i; i = simrun_place_of(grid, i - 1)->next) {
        global const simrun_place *place = simrun_place_of(grid, i - 1);
        if (i > search->simrun_last && (!found || i < found) && place->x == x && place->y == y &&
            place->level == level)
            found = i;
    }
    return found;
}

SIMRUN_INLINE void simrun_leave_cell(Nearby *search) {
    if (search->simrun_x++ < search->simrun_right)
        return;
    search->simrun_x = search->simrun_left;
    if (search->simrun_y++ < search->simrun_top)
        return;
    simrun_leave_level(search);
    if (search->simrun_levels)
        simrun_enter_level(search);
}

SIMRUN_INLINE bool simrun_find_next(global simrun_grid *grid, Nearby *search) {
    while (search->simrun_levels && search->simrun_range >= 0) {
        uint found = search->simrun_last = search->simrun_levels & SIMRUN_SCAN
                                               ? search->simrun_last + 1
                                               : simrun_next_in_cell(grid, search);
        if (found > grid->bodies)
            break;
        if (!found) {
            simrun_leave_cell(search);
            continue;
        }
        Shape shape = simrun_place_of(grid, found - 1)->shape; // NVIDIA loads an argument by bytes
        if (simrun_is_within(shape, search->simrun_point, search->simrun_range))
            return search->body = found - 1, true;
    }
    return false;
}

#endif

#endif
