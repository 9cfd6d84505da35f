// The distribution that tempering and smc start from. See SIMRUN_COMPONENT_SHARE for its form.
#pragma once

#include "device/program.h"
#include "engine/posterior/sampler.h"
#include "engine/snapshot.h"
#include "stats/metric.h"

typedef struct {
    Metric shape;
    double weight; // on any scale
} Component;

typedef struct {
    double *reals; // as the device has them; launch.components says how many
    size_t room;   // in components, there and here
    Kernel *draw;
} Reference;

// Makes the chains' density a blend of the model's and this mixture, by launch.model_power.
MUST_USE bool reference_set(Tuner *tuner, const Component *components, size_t count, Error *err);

// Moves each chain to a draw from it, for transition launch.first, and evaluates it there.
MUST_USE bool reference_draw(Tuner *tuner, Error *err);

MUST_USE bool reference_keep(Tuner *tuner, Snapshot *snapshot, Error *err);
