// Spares most draws the search for their bin, and the comparisons with the quantiles' bounds. An
// even grid covers most of the draws, and in most of its cells all numbers have the same answers.
#pragma once

#include "stats/score_table.h"
#include "stats/selection.h"

enum { SHORTCUT_CELLS = 2048, MIXED_CELL = SCORE_BINS };

typedef struct {
    double origin, scale;
    double first, last; // cells; were they constants, GCC would clamp with branches
} CellGrid;

typedef struct {
    CellGrid grid;
    uint16_t bins[SHORTCUT_CELLS]; // or MIXED_CELL
    size_t counts[SHORTCUT_CELLS];
} Shortcut;

void shortcut_fill(Shortcut *shortcut, const ScoreTable *table, Sorted sample);

// Makes mixed cells of all that may hold a number within the bounds.
void shortcut_exclude(Shortcut *shortcut, Bounds bounds);

// Counts the numbers and gives their bins. Lists the places of those in mixed cells, and returns
// how many they are.
size_t shortcut_take(Shortcut *shortcut, const double *values, size_t count, uint16_t *bins,
                     uint16_t *mixed);

// Of the numbers taken, how many are below excluded bounds and not in mixed cells.
size_t shortcut_count_below(const Shortcut *shortcut, Bounds bounds);
