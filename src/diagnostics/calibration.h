// Simulation-based calibration (Talts and others, 2018). If a fit is right, the rank of each true
// value among its draws is uniform. The log likelihood is ranked too, since it shows faults that no
// parameter does alone (Modrak and others, 2023).
#pragma once

#include "store/reader.h"

#define RANKS_GROUP "ranks"
#define TOTAL_LIKELIHOOD "total_log_likelihood"

enum { CALIBRATION_BINS = 20 };

typedef struct {
    const char *name;
    size_t count; // of fits that rank it
    double bins[CALIBRATION_BINS];
    double coverage_50, coverage_90; // of the central intervals
    double shift, spread;            // of the ranks' normal scores, which should be 0 and 1
    const char *fault;               // or NULL
} RankedQuantity;

typedef struct Calibration {
    LIST(RankedQuantity) quantities;
    bool is_calibrated;
    const char *verdict; // one sentence
} Calibration;

MUST_USE bool calibration_judge(Arena *arena, Reader *reader, Calibration *calibration, Error *err);
