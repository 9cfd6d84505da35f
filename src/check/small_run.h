// The configured job, cut down to a few worlds. All that it computes is stored.
#pragma once

#include "check/probe.h"

typedef enum {
    EXTENT_TINY,  // for a simulator
    EXTENT_BRIEF, // too short for rounding to grow
    EXTENT_LONG,  // long enough to meet what is rare
} Extent;

// A probe that writes the result `name` in the bench's folder.
MUST_USE bool small_run(const Workbench *bench, const Job *job, Extent extent, const char *name,
                        Probe *probe, Error *err);

// Writes, for example, "8 chains of 2 sweeps".
void small_run_describe(const Job *job, FILE *out);

// Asks for an address space, and for the layout that it needs.
void small_run_place(Job *job, AddressSpace shared);
