#include "stats/shortcut.h"

#include <math.h>

// Never falls as the value rises, whatever the rounding. So a number in a lower cell than a knot is
// below that knot.
static inline size_t cell_of(CellGrid grid, double value) {
    double place = (value - grid.origin) * grid.scale;
    place = place > grid.first ? place : grid.first;
    return (size_t)(int)(place < grid.last ? place : grid.last);
}

void shortcut_fill(Shortcut *shortcut, const ScoreTable *table, Sorted sample) {
    double origin = sorted_quantile(sample, 0.005);
    double scale = SHORTCUT_CELLS / (sorted_quantile(sample, 0.995) - origin);
    *shortcut = (Shortcut){.grid = {origin, isfinite(scale) ? scale : 0, 0, SHORTCUT_CELLS - 1}};
    for (size_t cell = 0, knots = 0; cell < SHORTCUT_CELLS; cell++) {
        size_t before = knots;
        while (knots < KNOTS && cell_of(shortcut->grid, table->knots[knots]) == cell)
            knots++;
        shortcut->bins[cell] = knots > before ? MIXED_CELL : (uint16_t)(2 * knots);
    }
}

void shortcut_exclude(Shortcut *shortcut, Bounds bounds) {
    size_t last = cell_of(shortcut->grid, bounds.high);
    for (size_t cell = cell_of(shortcut->grid, bounds.low); cell <= last; cell++)
        shortcut->bins[cell] = MIXED_CELL;
}

size_t shortcut_take(Shortcut *shortcut, const double *values, size_t count, uint16_t *bins,
                     uint16_t *mixed) {
    CellGrid grid = shortcut->grid;
    size_t found = 0;
    // Arithmetic in place of a branch that would be mispredicted.
    for (size_t i = 0; i < count; i++) {
        size_t cell = cell_of(grid, values[i]);
        uint16_t bin = bins[i] = shortcut->bins[cell];
        shortcut->counts[cell]++;
        mixed[found] = (uint16_t)i;
        found += bin == MIXED_CELL;
    }
    return found;
}

size_t shortcut_count_below(const Shortcut *shortcut, Bounds bounds) {
    size_t below = 0, end = cell_of(shortcut->grid, bounds.low);
    for (size_t cell = 0; cell < end; cell++)
        below += shortcut->bins[cell] == MIXED_CELL ? 0 : shortcut->counts[cell];
    return below;
}
