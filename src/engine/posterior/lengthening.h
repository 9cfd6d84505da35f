// ChEES chooses the length that suits most coordinates. Among hundreds, a few slow ones such as
// the scales of a hierarchy have no say in it, though they set the length of the run. If they move
// as a random walk, trajectories k times as long cut their autocorrelation time by k squared. So
// the last part of a round of warm-up tries that, and sampling keeps it if it paid.
#pragma once

#include "engine/snapshot.h"

typedef struct Tuner Tuner;

// Zeroed while ChEES has its way.
typedef struct {
    double factor;
    double time_before; // the longest autocorrelation time, in transitions
} Lengthening;

// Lengthens the trajectories, and holds them so, if `time` is long and they are short.
void lengthening_try(Tuner *tuner, double time);

// Undoes a trial that did not pay. Returns the time that goes with the length that is left.
double lengthening_judge(Tuner *tuner, double time);

void lengthening_undo(Tuner *tuner);

MUST_USE bool lengthening_keep(Lengthening *lengthening, Snapshot *snapshot, Error *err);
