// A narrow peak on top of a wide mode, whose basin is too small for any chain to find.
#pragma once

#include "engine/posterior/tuner.h"

typedef struct {
    bool is_missed; // it holds far more mass than the chains give it
    Metric shape;   // if so, a normal distribution of about its size
} Peak;

// The chains must be draws from the density as far as they can tell. They are left where they are.
MUST_USE bool peak_look(Tuner *tuner, Arena *arena, Peak *peak, Error *err);
