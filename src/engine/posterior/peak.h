// Parts of a posterior that chains do not find, or cannot enter and leave freely.
#pragma once

#include "engine/posterior/tuner.h"

enum { MOST_PEAKS = 16 };

// A weight of 1 is that of all the known modes.
typedef struct {
    Component items[MOST_PEAKS];
    size_t count;
    bool is_any_missed; // it holds far more mass than the chains give it
    bool are_shelves;
} Peaks;

// Once the list is full, it replaces the lightest.
void peaks_add(Peaks *peaks, Component peak);

// The chains must be draws from the density as far as they can tell. They are left where they are.
MUST_USE bool peak_look(Tuner *tuner, Arena *arena, Peaks *peaks, Error *err);
