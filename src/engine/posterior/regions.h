// The separate parts of a posterior that chains have settled in, and the mass of each.
#pragma once

#include "engine/posterior/tuner.h"
#include "engine/posterior/window.h"

enum { MOST_REGIONS = 32, NO_REGION = MOST_REGIONS };

typedef struct {
    size_t leader, members;               // chains
    Metric shape;                         // a normal distribution fitted to it
    double level;                         // the mean log density
    double log_mass;                      // up to a constant that all regions share
    double least_log_mass, most_log_mass; // allowing for the errors of the fit
    bool is_divided;                      // from the heaviest, by a valley in the density
} Region;

typedef struct {
    Region items[MOST_REGIONS];
    size_t count;
    size_t *of_chain; // NO_REGION for a chain that is stuck, or that found none with room
} Regions;

// Groups the chains that overlapped during the window. Sets neither shapes nor masses.
MUST_USE bool regions_group(const Window *window, Arena *arena, Regions *regions, Error *err);

// Lets every chain move with a step size of its own, finds the regions, and weighs them. The chains
// of a negligible one restart as copies of others. It leaves the rest, with the heaviest first. A
// lone region needs no weighing, so it gets a shape and a mass only if `fits_lone`.
MUST_USE bool regions_survey(Tuner *tuner, bool fits_lone, Arena *arena, Regions *regions,
                             Error *err);
