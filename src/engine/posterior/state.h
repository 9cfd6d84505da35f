// A posterior's part of a checkpoint. It lists each chain's own numbers, in the order of the
// chains, and so means the same however a kernel lays them out.
#pragma once

#include "engine/posterior/tuner.h"

MUST_USE bool posterior_keep(Tuner *tuner, Snapshot *snapshot, Error *err);
