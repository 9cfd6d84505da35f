// How often lowered loops run.
#pragma once

#include "lang/tree.h"

// The counter takes the values first + k * stride, for k below `trips`.
typedef struct {
    Expression *counter, *first, *trips;
    int stride;
} Count;

// False unless the loop's head is a plain count. Its body may still change what the head reads.
bool read_count(const Statement *loop, Count *count);

// A loop's trips, or a guess; and the statements that a block runs, by those.
double trips_in(const Statement *loop);
double work_in(Block block);
