// What each chain of all ranks did between two reviews of warm-up.
#pragma once

#include "engine/posterior/chains.h"
#include "stats/metric.h"

typedef struct {
    size_t chains, dimension;
    size_t length;              // in transitions
    double blocked;             // the share of all transitions that met a wall of the model's
    double *level, *acceptance; // each chain's mean log density, and mean acceptance
    double *mean, *variance;    // [coordinate][chain], in free coordinates
    double *distance;           // likewise: the mean distance from the metric's centre
} Window;

// Fewer blocked transitions than this may be overflows.
static inline bool window_has_walls(const Window *window) {
    return window->blocked >= 0.01;
}

// Adds the chains' present positions. `kernel` is simrun_extend_window.
MUST_USE bool window_extend(Chains *chains, Kernel *kernel, Error *err);

// Reads the sums, the last three only `with_vectors`, and starts a new window.
MUST_USE bool window_take(Chains *chains, Arena *arena, bool with_vectors, Window *window,
                          Error *err);

// The longest autocorrelation time of any coordinate or its distance from the centre, less what
// chance could add. It grows without limit for chains that do not overlap.
typedef struct {
    double of_all;
    double of_most; // which a few chains that linger in a tail cannot inflate
} MixingTimes;

MixingTimes window_mixing_times(const Window *window, const Metric *metric);

// Whether the chains as a whole lie clearly off the metric's centre, which was their mean before.
bool window_has_drifted(const Window *window, const Metric *metric);
