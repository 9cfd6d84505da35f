#include "engine/pace.h"

#include <math.h>

#include "base/clock.h"
#include "base/numbers.h"

static const double TARGET_SECONDS = 0.1, UNEVEN_SECONDS = 0.5;

// A launch may be this many times the last, or as long as promises to take this share of the
// target.
static const double MOST_GROWTH = 8, SAFE_SHARE = 0.25;

Pace pace_new(size_t fixed_length) {
    return (Pace){.length = max_size(fixed_length, 1), .is_fixed = fixed_length > 0};
}

size_t pace_begin(Pace *pace, size_t steps_left) {
    pace->launched = clock_seconds();
    return min_size(pace->length, steps_left);
}

void pace_end(Pace *pace, size_t length) {
    if (pace->is_fixed)
        return;
    double target = pace->is_uneven ? UNEVEN_SECONDS : TARGET_SECONDS;
    double fitting = (double)length * target / (clock_seconds() - pace->launched);
    double most =
        fmax(fmax(MOST_GROWTH * (double)length, SAFE_SHARE * fitting), (double)pace->length);
    pace->length = (size_t)fmax(fmin(fitting, most), 1);
}
