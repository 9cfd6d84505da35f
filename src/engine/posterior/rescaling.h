// Where many effects have one scale, a trajectory changes its logarithm by only 1 / sqrt(effects).
// A neck that holds a little of the mass may then go unvisited for a whole run. So the host also
// proposes to change the scale and the effects together, which is a move of the non-centred form
// (Yu and Meng, 2011). It is accepted by the Metropolis rule, so it is exact for any model.
#pragma once

#include "engine/posterior/points.h"

typedef struct Tuner Tuner;

// In free coordinates. The effects' spread is proportional to exp(rate * scale).
typedef struct {
    size_t scale, first, count;
    double rate;
} Funnel;

enum { MOST_FUNNELS = 8 };

typedef struct {
    Funnel items[MOST_FUNNELS];
    size_t count;
} Funnels;

// Chains are rescaled before each transition whose number is a multiple of this.
enum { RESCALING_PERIOD = 8 };

// Points that are to be rescaled.
typedef struct {
    const Tuner *tuner;
    Funnel funnel;
    size_t count;
    Points points;
    double *centres; // [point][effect]: what the effects shrink towards, or NaN
    double *changes; // [point]: proposed, in the logarithm of their spread
} Rescaling;

// Takes `count` of the chains.
MUST_USE bool rescaling_open(Tuner *tuner, Funnel funnel, size_t count, Arena *arena,
                             Rescaling *rescaling, Error *err);

// The logarithm of each point's Metropolis ratio, for its change.
MUST_USE bool rescaling_weigh(const Rescaling *rescaling, double *log_ratios, Error *err);

// A few moves of every chain, for each of the tuner's funnels.
MUST_USE bool rescale_chains(Tuner *tuner, Error *err);
