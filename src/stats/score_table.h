// Gives any number the normal score of its rank within a sample, and that of its distance from the
// median. Knots part the line into bins that are narrow in both scores, and each knot has a bin to
// itself, so that ties keep the score of their mean rank.
#pragma once

#include "stats/lanes.h"
#include "stats/sort.h"

enum { KNOTS = 255, SCORE_BINS = 2 * KNOTS + 1 };

// The series whose effective sample sizes the summary gives.
typedef enum {
    LANE_BULK,      // the normal score
    LANE_LOW_TAIL,  // whether the draw is at most the 5% quantile
    LANE_HIGH_TAIL, // the same for 95%
    LANE_MEAN,      // the draw itself, which the table leaves at 0
} Lane;

typedef struct {
    double knots[KNOTS + 1]; // rising, and last infinity
    Lanes scores[SCORE_BINS];
    float folded[SCORE_BINS];
} ScoreTable;

void score_table_fill(ScoreTable *table, Sorted sample);

// Finds the bins of finite numbers.
void score_table_search(const ScoreTable *table, const double *values, size_t count,
                        uint16_t *bins);
