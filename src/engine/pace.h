// How many steps to put in a launch: enough to hide its cost, few enough for a desktop GPU's
// watchdog. This looks at the clock, so it may never change the numbers.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t length;
    bool is_fixed;
    bool is_uneven; // a launch waits long for its slowest chain, so there should be fewer
    double launched;
} Pace;

// `fixed_length` is [run] launch_length.
Pace pace_new(size_t fixed_length);

// The length of the launch that starts now.
size_t pace_begin(Pace *pace, size_t steps_left);

// That launch, of `length` steps, has finished.
void pace_end(Pace *pace, size_t length);
